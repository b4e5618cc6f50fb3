"""The likelihood of records under a mechanism."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from core.channel.likelihood.evaluator import Evaluator
from core.channel.likelihood.exported import interval_terms
from core.channel.likelihood.plan import Groups, Plan, Scheme, scheme_of
from core.types import Matrix, Vector

if TYPE_CHECKING:
    from core.channel.mechanism import Mechanism
    from core.channel.record import Record


def _groups(record: "Record") -> Groups:
    record.check()
    durations, offsets = np.array(record.durations, dtype=float), np.array(record.offsets, dtype=np.int64)
    return Groups(durations, offsets, float(record.tres), None if record.tcrit is None else abs(float(record.tcrit)))


def _blocks(groups: Groups, size: int) -> Iterator[Groups]:
    """Runs of about `size` intervals.

    A group that is longer is cut at shut times, and its parts start at equilibrium.
    """
    durations, offsets, tres, tcrit = groups
    lengths, size = np.diff(offsets), size | 1
    for begin, end in zip(offsets[:-1][lengths > size], offsets[1:][lengths > size], strict=True):
        for first in range(begin, end, size + 1):
            part = durations[first : min(first + size, end)]
            yield Groups(part, np.array([0, part.size]), tres, None)
    durations, offsets = durations[np.repeat(lengths <= size, lengths)], np.cumsum([0, *lengths[lengths <= size]])
    for first, end in pairwise(np.flatnonzero(np.diff(offsets[:-1] // size, prepend=-1, append=-1)).tolist()):
        yield Groups(durations[offsets[first] : offsets[end]], offsets[first : end + 1] - offsets[first], tres, tcrit)


class Likelihood(Evaluator):
    """The exact missed-events likelihood, as a function of all the mechanism's rates.

    One thread at a time may use it.
    """

    def __init__(self, mechanism: "Mechanism", records: Sequence["Record"], nmax: int = 3) -> None:
        self.mechanism, self.records, self.nmax = mechanism, tuple(records), nmax
        source, target, live = mechanism.source, mechanism.target, mechanism.solution.factors > 0
        self._schemes = [
            Scheme(len(mechanism.states), mechanism.n_open, source, target, live * mechanism.scale(record.conc))
            for record in records
        ]
        plans = [Plan(scheme, _groups(record), nmax) for scheme, record in zip(self._schemes, records, strict=True)]
        super().__init__(plans, source.size)

    def __reduce__(self) -> tuple[Any, ...]:
        """The plans hold addresses, so a copy lays the records out again."""
        return Likelihood, (self.mechanism, self.records, self.nmax)

    def by_interval(self, rates: Vector) -> list[Vector]:
        """For each record, ln of each interval's density given those before it in its group."""
        return [interval_terms(plan, self.checked(rates), self.workspace) for plan in self.plans]

    def by_group(self, rates: Vector) -> list[Vector]:
        """For each record, ln L of each group."""
        pairs = zip(self.by_interval(rates), self.plans, strict=True)
        return [np.add.reduceat(terms, plan.groups.offsets[:-1]) for terms, plan in pairs]

    def block_scores(self, rates: Vector) -> Matrix:
        """d ln L / d rates for each short block of intervals. SᵀS estimates the Fisher information."""
        return self._by_block.gradients(rates)

    @cached_property
    def _by_block(self) -> Evaluator:
        size = max(15, sum(plan.groups.durations.size for plan in self.plans) // max(64, 4 * self._n_rates))
        pairs = zip(self._schemes, self.plans, strict=True)
        return Evaluator(
            [Plan(scheme, block, self.nmax) for scheme, plan in pairs for block in _blocks(plan.groups, size)],
            self._n_rates,
        )


def ln_likelihood(q: Matrix, n_open: int, record: "Record", nmax: int = 3) -> float:
    """ln L of one record under one Q matrix, whose first `n_open` states are open; −inf where it cannot be computed."""
    scheme, rates = scheme_of(q, n_open)
    return Evaluator([Plan(scheme, _groups(record), nmax)], rates.size).value(rates)
