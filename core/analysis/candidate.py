"""One mechanism in a comparison: its evidence, and how well it predicts groups that are left out."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from core.analysis import weighing
from core.analysis.parts import Part
from core.channel.likelihood import Likelihood
from core.channel.record import Record
from core.channel.symmetry import Symmetry
from core.inference.importance import largest_trusted_k, leave_one_out
from core.posterior import LogPosterior
from core.types import Json, Matrix, Vector

GROUPS_A_TASK = 2000
CROSS_VALIDATION_DRAWS = 1000


def fingerprint(record: Record) -> str:
    return hashlib.sha256(record.durations.tobytes() + record.offsets.tobytes()).hexdigest()


def concentrations(record: Record) -> list[float]:
    """Without their names, which each mechanism chooses for itself."""
    values = record.conc.values() if isinstance(record.conc, Mapping) else [record.conc]
    return sorted(value for value in values if value)


@dataclass
class Candidate:
    """A fitted mechanism. `chains` holds draws after burn-in, with shape (chains, draws of each, free rates).

    `other_maxima` are the ln L of its other known maxima, and `converged` is the verdict on the fit or the chains.
    `estimate` holds the free rates at which it has `ln_likelihood`.
    """

    name: str
    posterior: LogPosterior
    ln_likelihood: float
    chains: Matrix | None = None
    other_maxima: Sequence[float] = ()
    converged: bool = True
    estimate: Vector | None = None

    @property
    def nmax(self) -> int:
        return int(self.posterior.solver.get("nmax", 3))

    @cached_property
    def records(self) -> list[Record]:
        """In an order that does not depend on the specification's."""
        return sorted(self.posterior.records, key=lambda record: (concentrations(record), fingerprint(record)))

    @cached_property
    def copies(self) -> int:
        """How many copies each mode has, itself included, that differ only by swapping equivalent states."""
        return len(Symmetry(self.posterior.mechanism).swaps)

    def parts(self, seed: int) -> list[Part]:
        """The evidence under each prior, then cross-validation of each batch of groups."""
        if self.chains is None:
            return []
        draws = np.concatenate(self.chains[:, :: max(1, self.chains[..., 0].size // CROSS_VALIDATION_DRAWS)])
        batches = [(record, first) for record in self.records for first in range(0, record.n_groups, GROUPS_A_TASK)]
        return [
            weighing.own_prior(f"{self.name}: evidence", self.posterior, self.chains, seed),
            weighing.log_uniform(f"{self.name}: log-uniform prior", self.posterior, self.chains, self.estimate, seed),
            *(self._left_out(f"{self.name}: groups {i + 1}", draws, *batch) for i, batch in enumerate(batches)),
        ]

    def _left_out(self, label: str, draws: Matrix, record: Record, first: int) -> Part:
        mechanism, offsets = self.posterior.mechanism, record.offsets[first : first + GROUPS_A_TASK + 1]

        @cache
        def likelihood() -> Likelihood:
            durations = record.durations[offsets[0] : offsets[-1]]
            batch = Record.from_arrays(record.conc, durations, offsets - offsets[0], record.tres, record.tcrit)
            return Likelihood(mechanism, [batch], self.nmax)

        def summarise(rows: Matrix) -> Json:
            return leave_one_out(rows)._asdict() | {"trusted_k": largest_trusted_k(len(rows))}

        return Part(label, len(draws), lambda i, _: likelihood().by_group(mechanism.rates(draws[i]))[0], summarise)
