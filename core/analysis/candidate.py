"""One mechanism in a comparison: its evidence, and how well it predicts groups that are left out."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from core.analysis.parts import Part
from core.channel.likelihood import Likelihood
from core.channel.record import Record
from core.channel.symmetry import Symmetry
from core.inference.evidence import Bridge, prior_change
from core.inference.importance import largest_trusted_k, leave_one_out
from core.inference.journal import Journal
from core.inference.priors import LogUniformPrior
from core.inference.transforms import Image, unbounded
from core.posterior import LogPosterior
from core.types import Json, Matrix, Vector

GROUPS_A_TASK = 2000
CROSS_VALIDATION_DRAWS = 1000
LARGEST_ERROR = 0.2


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
    """

    name: str
    posterior: LogPosterior
    ln_likelihood: float
    chains: Matrix | None = None
    other_maxima: Sequence[float] = ()
    converged: bool = True
    nmax: int = 3

    @cached_property
    def records(self) -> list[Record]:
        """In an order that does not depend on the specification's."""
        return sorted(self.posterior.records, key=lambda record: (concentrations(record), fingerprint(record)))

    @property
    def copies(self) -> int:
        """How many copies each mode has, itself included, that differ only by swapping equivalent states."""
        return len(Symmetry(self.posterior.mechanism).swaps)

    def parts(self, seed: int) -> list[Part]:
        """The evidence, then cross-validation of each batch of groups."""
        if self.chains is None:
            return []
        draws = np.concatenate(self.chains[:, :: max(1, self.chains[..., 0].size // CROSS_VALIDATION_DRAWS)])
        batches = [(record, first) for record in self.records for first in range(0, record.n_groups, GROUPS_A_TASK)]
        return [
            _Evidence(self, self.chains, seed).part(),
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


class _Evidence:
    """Bridge sampling in the logit of each rate between its limits, where the posterior has no edges."""

    def __init__(self, candidate: Candidate, chains: Matrix, seed: int) -> None:
        self.candidate, self.chains, self.prior = candidate, chains, candidate.posterior.prior
        self.transform = unbounded(self.prior.lower, self.prior.upper)
        inside = np.clip(chains, self.prior.lower * (1 + 1e-9), self.prior.upper * (1 - 1e-9))
        try:
            self.bridge = Bridge.from_chains(self.transform.inverse(inside), seed)
        except ArithmeticError as error:
            self.bridge, self.failure = Bridge(np.empty((0, self.prior.k)), np.empty(0), 0), str(error)

    @cached_property
    def image(self) -> Image:
        with np.errstate(all="ignore"):
            return self.transform.forward(self.bridge.points)

    def part(self) -> Part:
        return Part(f"{self.candidate.name}: evidence", len(self.bridge.points), self._row, self._summarise)

    def _row(self, i: int, _: Journal) -> Vector:
        return np.array([self.candidate.posterior(self.image.x[i]) + self.image.log_jacobian[i]])

    def _summarise(self, rows: Matrix) -> Json:
        if not len(rows):
            return {"failure": self.failure}
        try:
            value, error = self.bridge.evidence(np.where(np.isnan(rows[:, 0]), -np.inf, rows[:, 0]))
        except ArithmeticError as failure:
            return {"failure": str(failure)}
        reliable = bool(self.candidate.converged and error < LARGEST_ERROR)
        return {
            "ln_evidence": value,
            "error": error,
            "reliable": reliable,
            "log_uniform": self._log_uniform(value, error),
        }

    def _log_uniform(self, value: float, error: float) -> Json | None:
        """The evidence under the log-uniform prior with the same bounds, which a bound of zero does not allow."""
        if (self.prior.lower <= 0).any():
            return None
        draws, other = np.concatenate(self.chains), LogUniformPrior(self.prior.lower, self.prior.upper)
        change, k = prior_change((other.logpdfs(draws) - self.prior.logpdfs(draws)).reshape(len(self.chains), -1))
        return {
            "ln_evidence": value + change.value,
            "change": change.value,
            "error": np.hypot(error, change.error),
            "pareto_k": k,
            "reliable": self.candidate.converged and k < largest_trusted_k(len(draws)),
        }
