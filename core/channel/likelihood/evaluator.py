"""ln L of several records and its gradient: in one call or, for large records, in segments shared among threads."""

import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise

import numpy as np

from core.channel.likelihood import kernels
from core.channel.likelihood.lanes import WIDE
from core.channel.likelihood.plan import Plan, Workspace
from core.types import Indices, Vector

_SEGMENT_ROWS = 65_536 // WIDE
_LARGE = 250_000
"""Intervals from which threads gain more than handing them the work costs."""
_ALL = kernels.FORWARD | kernels.JOIN | kernels.BACKWARD


def thread_count() -> int:
    """OPENSHUT_THREADS, or else every core that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, int(os.environ.get("OPENSHUT_THREADS", cores)))


def _segments(record: int, chunk_rows: Indices) -> list[tuple[int, int, int]]:
    cuts = np.flatnonzero(np.diff(chunk_rows[:-1] // _SEGMENT_ROWS, prepend=-1, append=-1))
    return [(record, first, end) for first, end in pairwise(cuts.tolist())]


class Evaluator:
    """The segments depend on the data alone and are added up in order, so the number of threads changes no bit."""

    def __init__(self, plans: Sequence[Plan], n_rates: int) -> None:
        self.plans, self.workspace, self._n_rates = plans, Workspace(), n_rates
        self._possible = all(plan.possible for plan in plans)
        self._directory = np.concatenate([plan.directory for plan in plans])
        self._records = np.array([(n, 0, plan.chunk_rows.size - 1) for n, plan in enumerate(plans)])
        self._large = sum(plan.groups.durations.size for plan in plans) >= _LARGE
        self._unused = np.zeros(n_rates)
        if self._large:
            self._segments = np.array([task for n, plan in enumerate(plans) for task in _segments(n, plan.chunk_rows)])
            self._workspaces = [self.workspace] + [Workspace() for _ in range(thread_count() - 1)]
            self._pool = ThreadPoolExecutor(len(self._workspaces))

    def value(self, rates: Vector) -> float:
        """ln L, or −inf where it cannot be computed."""
        return self._run(rates, 0, self._unused)

    def value_and_gradient(self, rates: Vector) -> tuple[float, Vector]:
        """ln L and d ln L / d rates; or −inf and zeros."""
        gradient = np.zeros(self._n_rates)
        value = self._run(rates, kernels.GRADIENT, gradient)
        if value > -math.inf and math.isfinite(gradient @ gradient):
            return value, gradient
        return -math.inf, np.zeros(self._n_rates)

    def gradients(self, rates: Vector) -> Vector:
        """Each record's own gradient, as a row. ArithmeticError where it cannot be computed."""
        rates, rows = self.checked(rates), np.zeros((len(self.plans), self._n_rates))
        if not self._possible:
            raise ArithmeticError("at equilibrium the channel does not both open and shut")
        for n, out in enumerate(rows):
            self.workspace.run(self._directory, self._records[n : n + 1], _ALL | kernels.GRADIENT, rates, out)
        return rows

    def checked(self, rates: Vector) -> Vector:
        """The kernels check no index, and would be compiled afresh for another type of array."""
        rates = np.array(rates, dtype=float)
        if rates.shape != (self._n_rates,):
            raise ValueError(f"expected {self._n_rates} rates, not an array of shape {rates.shape}")
        return rates

    def _run(self, rates: Vector, mode: int, gradient: Vector) -> float:
        rates = self.checked(rates)
        if not self._possible:
            return -math.inf
        try:
            if self._large:
                value = self._run_in_segments(rates, mode, gradient)
            else:
                value = self.workspace.run(self._directory, self._records, _ALL | mode, rates, gradient)
        except ArithmeticError:
            return -math.inf
        return value if math.isfinite(value) else -math.inf

    def _run_in_segments(self, rates: Vector, mode: int, gradient: Vector) -> float:
        phases = [(kernels.FORWARD, self._segments), (kernels.JOIN, self._records), (kernels.BACKWARD, self._segments)]
        value = 0.0
        for phase, tasks in phases if mode else phases[:2]:
            rows = np.zeros((len(tasks), 1 + self._n_rates))
            share = partial(self._run_share, tasks, phase | mode, rates, rows, iter(range(len(tasks))))
            failures = [future.exception() for future in [self._pool.submit(share, each) for each in self._workspaces]]
            for failure in filter(None, failures):
                raise failure
            value += rows[:, 0].sum()
            gradient += rows[:, 1:].sum(axis=0)
        return float(value)

    def _run_share(
        self, tasks: Indices, mode: int, rates: Vector, rows: Vector, queue: Iterator[int], workspace: Workspace
    ) -> None:
        for n in queue:
            rows[n, 0] = workspace.run(self._directory, tasks[n : n + 1], mode, rates, rows[n, 1:])
