"""`mwg` and `adaptive`: the two samplers of Epstein, Calderhead, Girolami & Sivilotti (2016), Biophys J 111:333."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from core.errors import InputError
from core.inference.adaptation import Moments
from core.inference.moves import Move, accepts
from core.inference.stored import Array
from core.inference.target import Point, Space, Walk
from core.types import Json, Mask, Matrix, Vector

OPTIMAL_SCALE = 2.38
"""A random walk on a normal target in k dimensions does best with steps of this many SD over √k."""


@dataclass
class Scales:
    """Step multipliers. In burn-in, each changes by `tune_step` when a window's acceptance leaves `acceptance`."""

    values: Array
    moves: Array
    burnin: int
    tune_every: int
    acceptance: tuple[float, float]
    tune_step: float

    @classmethod
    def starting(
        cls,
        values: Vector,
        burnin: int,
        tune_every: int = 50,
        acceptance: tuple[float, float] = (0.1, 0.5),
        tune_step: float = 0.1,
    ) -> "Scales":
        require(tune_every >= 1, "tune_every", tune_every, "at least 1")
        require(0 <= acceptance[0] <= acceptance[1] <= 1, "acceptance", acceptance, "a range between 0 and 1")
        require(0 <= tune_step < 1, "tune_step", tune_step, "at least 0 and below 1")
        return cls(values, np.zeros(len(values)), burnin, tune_every, (acceptance[0], acceptance[1]), tune_step)

    def learn(self, iteration: int, accepted: Mask | bool) -> None:
        if iteration >= self.burnin:
            return
        self.moves = self.moves + accepted
        if (iteration + 1) % self.tune_every == 0:
            rate, (low, high) = self.moves / self.tune_every, self.acceptance
            self.values = self.values * (1 + self.tune_step * (rate > high) - self.tune_step * (rate < low))
            self.moves = np.zeros(len(rate))

    def settings(self) -> Json:
        return {"tune_every": self.tune_every, "acceptance": list(self.acceptance), "tune_step": self.tune_step}


@dataclass
class Gibbs:
    """Metropolis within Gibbs: each iteration offers every coordinate in turn a normal step of its own."""

    scales: Scales
    initial_scale: Array
    space: Space
    name: Literal["mwg"] = "mwg"

    @classmethod
    def starting(cls, scales: Scales, log_space: bool = True) -> "Gibbs":
        usable = bool(np.all((scales.values > 0) & np.isfinite(scales.values)))
        require(usable, "initial_scale", scales.values.tolist(), "positive")
        return cls(scales, scales.values, "log" if log_space else "own")

    @property
    def burnin(self) -> int:
        return self.scales.burnin

    def step(self, walk: Walk, point: Point, iteration: int, rng: Generator) -> Move:
        scales, k = self.scales.values, len(point.y)
        proposal, accepted = np.empty(k), np.zeros(k, dtype=np.bool_)
        for i, jump in enumerate(scales * rng.standard_normal(k)):
            y = point.y.copy()
            y[i] += jump
            trial = walk.at(y)
            proposal[i] = trial.x[i]
            if accepts(trial.log_walked - point.log_walked, rng):
                point, accepted[i] = trial, True
        self.scales.learn(iteration, accepted)
        return Move(point, proposal, accepted, scales)

    def settings(self) -> Json:
        initial = {"initial_scale": self.initial_scale.tolist()}
        return initial | self.scales.settings() | {"log_space": self.space == "log"}

    def proposal_covariance(self) -> None:
        return None


@dataclass
class AdaptiveMetropolis:
    """A random walk whose covariance is that of the chain so far (Haario et al. 2001), mixed with a small step."""

    scales: Scales
    history: Moments
    initial_factor: Array | None
    adapt_start: int
    beta: float
    initial_step: float
    mixture: str
    space: Space
    name: Literal["adaptive"] = "adaptive"

    @classmethod
    def starting(
        cls,
        k: int,
        scales: Scales,
        adapt_start: int = 100,
        beta: float = 0.05,
        initial_step: float = 0.1,
        initial_covariance: ArrayLike | None = None,
        mixture: str = "sum",
        log_space: bool = False,
    ) -> "AdaptiveMetropolis":
        require(adapt_start >= 0, "adapt_start", adapt_start, "at least 0")
        require(0 <= beta <= 1, "beta", beta, "between 0 and 1")
        require(0 < initial_step < math.inf, "initial_step", initial_step, "positive")
        require(mixture in ("sum", "choice"), "mixture", mixture, "'sum' or 'choice'")
        factor = None if initial_covariance is None else _initial_factor(initial_covariance, k)
        space: Space = "log" if log_space else "own"
        return cls(scales, Moments.empty(k), factor, adapt_start, beta, initial_step, mixture, space)

    @property
    def burnin(self) -> int:
        return self.scales.burnin

    def step(self, walk: Walk, point: Point, iteration: int, rng: Generator) -> Move:
        if not self.history.n:
            self.history.add(point.y)
        trial = walk.at(point.y + self._jump(iteration, rng))
        accepted = accepts(trial.log_walked - point.log_walked, rng)
        move = Move(trial if accepted else point, trial.x, accepted, self.scales.values[0])
        self.history.add(move.point.y)
        self.scales.learn(iteration, accepted)
        return move

    def settings(self) -> Json:
        own = {key: getattr(self, key) for key in ("adapt_start", "beta", "initial_step", "mixture")}
        flags = {"log_space": self.space == "log", "initial_covariance": self.initial_factor is not None}
        return own | self.scales.settings() | flags

    def proposal_covariance(self) -> Matrix:
        return float(OPTIMAL_SCALE**2 / len(self.history.mean) * self.scales.values[0]) * self.history.covariance()

    def _jump(self, iteration: int, rng: Generator) -> Vector:
        k = len(self.history.mean)
        small = self.initial_step / math.sqrt(k) * rng.standard_normal(k)
        if self.initial_factor is not None:
            small = self.initial_factor @ small
        if iteration < self.adapt_start or (self.mixture == "choice" and rng.random() < self.beta):
            return small
        learnt = _factor(self.proposal_covariance()) @ rng.standard_normal(k)
        return learnt if self.mixture == "choice" else (1 - self.beta) * learnt + self.beta * small


def require(holds: bool, name: str, value: object, wanted: str) -> None:
    if not holds:
        raise InputError(name, f"it is {value!r}, and must be {wanted}.")


def _factor(covariance: Matrix) -> Matrix:
    """L with L Lᵀ = covariance, which is singular until the chain has moved in every direction."""
    try:
        return np.asarray(np.linalg.cholesky(covariance), dtype=np.float64)
    except np.linalg.LinAlgError:
        sd = np.sqrt(covariance.diagonal())
        values, vectors = np.linalg.eigh(covariance / np.maximum(np.outer(sd, sd), np.finfo(float).tiny))
        factor: Matrix = sd[:, None] * vectors * np.sqrt(np.maximum(values, 0))
        return factor


def _initial_factor(covariance: ArrayLike, k: int) -> Matrix:
    matrix = np.atleast_2d(np.asarray(covariance, dtype=np.float64))
    require(matrix.shape == (k, k), "initial_covariance", matrix.shape, f"{k} by {k}")
    try:
        return np.ascontiguousarray(np.linalg.cholesky(np.asarray_chkfinite(matrix)), dtype=np.float64)
    except ValueError:
        raise InputError("initial_covariance", "it is not positive definite.") from None
