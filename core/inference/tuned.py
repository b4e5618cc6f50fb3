"""`rwm`, `mala`, `smmala` and `nuts`: a kernel, and the warm-up that tunes it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from core.inference.adaptation import Moments, StepSize, renewed_factor, window_ends
from core.inference.kernels import Kernel, MALAKernel, RWMKernel, smMALAKernel
from core.inference.moves import Move, chance
from core.inference.nuts import nuts_move
from core.inference.stored import Array
from core.inference.target import Point, Space, Walk
from core.types import Json, Matrix, Vector

KernelName = Literal["rwm", "mala", "smmala", "nuts"]


class _Neighbourhood:
    """The target as a function of z, where y = point.y + factor @ z, for a kernel that takes one step from z = 0.

    The whole density counts as the kernel's likelihood, and its prior is flat.
    """

    def __init__(self, walk: Walk, point: Point, factor: Matrix) -> None:
        self._walk, self._origin, self._factor, self._latest = walk, point, factor, point
        self._zero = np.zeros(len(point.y))

    def value(self, z: Vector) -> float:
        return self._visit(z, self._walk.at).log_walked

    def gradient(self, z: Vector) -> Vector:
        return self.gradient_and_value(z)[0]

    def gradient_and_value(self, z: Vector) -> tuple[Vector, float]:
        point = self._visit(z, self._walk.with_gradient)
        return self._walk.gradient(point) @ self._factor, point.log_walked

    def information(self, _: Vector) -> Matrix:
        """At the point just evaluated, which is where a kernel asks for it."""
        return self._factor.T @ self._walk.information(self._latest) @ self._factor

    def step(self, kernel: Kernel[Any], step_size: float) -> Move:
        outcome: tuple[Any, ...] = kernel.one_step(self._zero, kernel.get_params(self._zero), return_info=True)
        log_ratio, accepted = outcome[2:]
        point = self._latest if accepted else self._origin
        return Move(point, self._latest.x, bool(accepted), step_size, chance(log_ratio))

    def _visit(self, z: Vector, evaluate: Callable[[Vector], Point]) -> Point:
        self._latest = self._origin if z is self._zero else evaluate(self._origin.y + self._factor @ z)
        return self._latest


def _flat(_: Vector) -> float:
    return 0.0


def rwm_move(walk: Walk, point: Point, step_size: float, factor: Matrix, rng: Generator) -> Move:
    near = _Neighbourhood(walk, point, factor)
    return near.step(RWMKernel((near.gradient, near.value), _flat, step_size, rng=rng), step_size)


def mala_move(walk: Walk, point: Point, step_size: float, factor: Matrix, rng: Generator) -> Move:
    near = _Neighbourhood(walk, point, factor)
    return near.step(MALAKernel(step_size, near.gradient_and_value, _flat, np.zeros_like, rng=rng), step_size)


def smmala_move(walk: Walk, point: Point, step_size: float, factor: Matrix, rng: Generator) -> Move:
    near = _Neighbourhood(walk, point, factor)
    prior = _flat, np.zeros_like, lambda _: np.zeros(factor.shape)
    kernel = smMALAKernel(step_size, near.gradient_and_value, *prior, rng=rng, fisher_information=near.information)
    return near.step(kernel, step_size)


class _Recipe(NamedTuple):
    """A kernel, its best acceptance, a first step size in k dimensions, and its first window in units of k."""

    move: Callable[[Walk, Point, float, Matrix, Generator], Move]
    acceptance: float
    first_step: Callable[[int], float]
    window: int


RECIPES: dict[str, _Recipe] = {
    "rwm": _Recipe(rwm_move, 0.25, lambda k: 2.38 * k**-0.5, 20),
    "mala": _Recipe(mala_move, 0.57, lambda k: 2 * k ** (-1 / 3), 8),
    "smmala": _Recipe(smmala_move, 0.57, lambda k: 2 * k ** (-1 / 3), 8),
    "nuts": _Recipe(nuts_move, 0.8, lambda k: k**-0.25, 1),
}


@dataclass
class Tuned:
    """A kernel whose step size and dense metric are learnt during the burn-in and fixed after it."""

    name: KernelName
    burnin: int
    factor: Array
    step_size: StepSize
    renewals: list[int]
    draws: Moments
    gradients: Moments
    space: ClassVar[Space] = "unbounded"

    @classmethod
    def starting(cls, name: KernelName, burnin: int, factor: Matrix) -> "Tuned":
        k, recipe = len(factor), RECIPES[name]
        step_size = StepSize.around(recipe.first_step(k), recipe.acceptance)
        renewals = window_ends(recipe.window * (k + 5), burnin)
        return cls(name, burnin, factor, step_size, renewals, Moments.empty(k), Moments.empty(k))

    def step(self, walk: Walk, point: Point, iteration: int, rng: Generator) -> Move:
        if iteration >= self.burnin:
            return RECIPES[self.name].move(walk, point, self.step_size.settled, self.factor, rng)
        move = RECIPES[self.name].move(walk, point, self.step_size.trial, self.factor, rng)
        self.step_size.learn(move.probability)
        self.draws.add(move.point.y)
        if move.point.gradient is not None:
            self.gradients.add(move.point.gradient)
        if iteration + 1 in self.renewals:
            self.renew(renewed_factor(self.factor, self.draws, self.gradients))
        return move

    def renew(self, factor: Matrix) -> None:
        self.factor, self.step_size = factor, self.step_size.restarted()
        self.draws, self.gradients = Moments.empty(len(factor)), Moments.empty(len(factor))

    def settings(self) -> Json:
        return {"step_size": self.step_size.settled, "acceptance": self.step_size.goal}

    def proposal_covariance(self) -> Matrix:
        return self.factor @ self.factor.T
