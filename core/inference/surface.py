"""A log likelihood as searches see it: a function of the logarithms of the rates, within a box."""

import math
from typing import Protocol

import numpy as np

from core.inference.journal import Journal
from core.types import Vector


class Source(Protocol):
    def log_likelihood(self, rates: Vector) -> float: ...

    def grad_and_log_likelihood(self, rates: Vector) -> tuple[Vector, float]: ...


class Surface:
    """ln L at y = ln rates, with `lower` ≤ y ≤ `upper`. Evaluations are counted, and kept in any `journal`."""

    def __init__(self, source: Source, lower: Vector, upper: Vector, journal: Journal | None = None) -> None:
        self._source, self._journal = source, journal
        self._limits = lower, upper
        self.lower, self.upper = np.log(lower), np.log(upper)
        self._totals = journal.totals if journal else {}

    @property
    def nevals(self) -> int:
        return int(self._totals.get("nevals", 0))

    @property
    def nfailures(self) -> int:
        return int(self._totals.get("nfailures", 0))

    def __call__(self, y: Vector) -> tuple[float, Vector]:
        """ln L, and its gradient by y."""
        row = self._journal.evaluate(b"g", y, self._gradient) if self._journal else self._gradient(y)
        return float(row[-1]), row[:-1]

    def value(self, y: Vector) -> float:
        return float((self._journal.evaluate(b"v", y, self._value) if self._journal else self._value(y))[0])

    def clip(self, y: Vector) -> Vector:
        return np.minimum(np.maximum(y, self.lower), self.upper)

    def logs(self, rates: Vector) -> Vector:
        """The point for some rates, with any that lie beyond a limit put back on it."""
        return np.log(np.clip(rates, *self._limits))

    def rates(self, y: Vector) -> Vector:
        """The rates at a point in the box. One that is on a limit equals it exactly."""
        return np.where(y <= self.lower, self._limits[0], np.where(y >= self.upper, self._limits[1], np.exp(y)))

    def _value(self, y: Vector) -> Vector:
        return np.array([self._counted(self._source.log_likelihood(np.exp(y)))])

    def _gradient(self, y: Vector) -> Vector:
        rates, row = np.exp(y), np.empty(len(y) + 1)
        gradient, value = self._source.grad_and_log_likelihood(rates)
        row[:-1], row[-1] = gradient * rates, self._counted(value)
        return row

    def _counted(self, value: float) -> float:
        self._totals["nevals"] = self.nevals + 1
        if value == -math.inf:
            self._totals["nfailures"] = self.nfailures + 1
        return value
