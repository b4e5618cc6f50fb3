"""What warm-up learns for a kernel: a step size, and a metric that makes the target round."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.inference.stored import Array
from core.types import Matrix, Vector


@dataclass
class Moments:
    """The running mean of vectors, and the sum of their outer products about it (Welford 1962)."""

    n: int
    mean: Array
    scatter: Array

    @classmethod
    def empty(cls, k: int) -> "Moments":
        return cls(0, np.zeros(k), np.zeros((k, k)))

    def add(self, vector: Vector) -> None:
        self.n += 1
        offset = vector - self.mean
        self.mean = self.mean + offset / self.n
        self.scatter = self.scatter + offset[:, None] * offset * (1 - 1 / self.n)

    @classmethod
    def pooled(cls, parts: Sequence["Moments"]) -> "Moments":
        """The scatter within each part, added up."""
        n, scatter = sum(part.n for part in parts), np.sum([part.scatter for part in parts], axis=0)
        return cls(n, np.mean([part.mean for part in parts], axis=0), scatter)

    def covariance(self) -> Matrix:
        return self.scatter / max(self.n - 1, 1)


@dataclass
class StepSize:
    """Dual averaging towards a mean acceptance probability of `goal` (Hoffman & Gelman 2014, algorithm 5).

    `trial` is the size to use while tuning, and `settled` the average to use afterwards.
    """

    goal: float
    anchor: float
    trial: float
    settled: float
    n: int = 0
    shortfall: float = 0.0

    @classmethod
    def around(cls, size: float, goal: float) -> "StepSize":
        return cls(goal, size, size, size)

    def restarted(self) -> "StepSize":
        return self.around(self.settled, self.goal)

    def learn(self, probability: float) -> None:
        self.n += 1
        self.shortfall += (self.goal - probability - self.shortfall) / (self.n + 10)
        wanted = math.log(self.anchor) - 5 * math.sqrt(self.n) * self.shortfall
        self.trial = math.exp(min(max(wanted, -50.0), 50.0))
        self.settled *= math.pow(self.trial / self.settled, self.n**-0.75)


def window_ends(first: int, burnin: int) -> list[int]:
    """When to renew the metric: after windows that grow by half, leaving a fifth of the burn-in for the step size."""
    last, ends, length = burnin - burnin // 5, [0], first
    while ends[-1] + 2 * length <= last:
        ends.append(ends[-1] + length)
        length += length // 2
    return [*ends[1:], last] if last >= first else []


def renewed_factor(factor: Matrix, draws: Moments, gradients: Moments) -> Matrix:
    """A factor L of the metric L Lᵀ, from a window's draws and, if it has them, gradients, shrunk towards the old one.

    With gradients the metric is the geometric mean of the draws' covariance and the inverse of the gradients'. That is
    exact for a normal target from any k + 1 points, however little they have mixed.
    """
    k, whiten = len(factor), np.linalg.inv(factor)
    prior_weight = 1 if gradients.n else 5 * k
    spread = (whiten @ draws.scatter @ whiten.T + prior_weight * np.eye(k)) / (draws.n + prior_weight)
    if not gradients.n:
        return factor @ matrix_power(spread, 0.5)
    stiffness = (factor.T @ gradients.scatter @ factor + np.eye(k)) / (gradients.n + 1)
    root = matrix_power(spread, 0.5)
    return factor @ root @ matrix_power(root @ stiffness @ root, -0.25)


def matrix_power(matrix: Matrix, power: float) -> Matrix:
    """A power of a symmetric matrix that is positive definite but for rounding."""
    values, vectors = np.linalg.eigh(matrix)
    return np.ascontiguousarray((vectors * np.maximum(values, 1e-15 * values[-1]) ** power) @ vectors.T)
