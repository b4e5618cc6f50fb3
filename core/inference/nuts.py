"""The No-U-Turn sampler (Hoffman & Gelman 2014), with multinomial choice along the trajectory (Betancourt 2017)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from core.inference.moves import Move, accepts, chance
from core.inference.target import Point, Walk
from core.types import Matrix, Vector

MAX_DEPTH = 9
DIVERGENT_ENERGY = 1000.0


class _Phase(NamedTuple):
    """A point with its momentum and the force on it, both in the coordinates that the metric makes round."""

    point: Point
    momentum: Vector
    force: Vector


class _Tree(NamedTuple):
    """A stretch of trajectory from `near` to `far`, the point chosen from it, and its total weight and momentum."""

    near: _Phase
    far: _Phase
    choice: Point
    log_weight: float
    momentum: Vector


def nuts_move(walk: Walk, point: Point, step_size: float, factor: Matrix, rng: Generator) -> Move:
    """One trajectory, doubled until it turns back. The inverse of the mass matrix is `factor @ factor.T`."""
    start = _Phase(point, rng.standard_normal(len(point.y)), walk.gradient(point) @ factor)
    path = _Trajectory(walk, factor, rng, _log_joint(start))
    tree, step = _Tree(start, start, point, 0.0, start.momentum), step_size
    for depth in range(MAX_DEPTH):
        if rng.random() < 0.5:
            tree, step = tree._replace(near=tree.far, far=tree.near), -step
        if (branch := path.grow(tree.far, depth, step)) is None:
            break
        choice = branch.choice if accepts(branch.log_weight - tree.log_weight, rng) else tree.choice
        tree, turned = _join(tree, branch, choice)
        if turned:
            break
    moved = tree.choice is not point
    return Move(tree.choice, tree.choice.x, moved, step_size, path.chances / path.steps, path.divergent)


class _Trajectory:
    def __init__(self, walk: Walk, factor: Matrix, rng: Generator, log_joint: float) -> None:
        self._walk, self._factor, self._rng, self._log_joint = walk, factor, rng, log_joint
        self.steps, self.chances, self.divergent = 0, 0.0, False

    def grow(self, start: _Phase, depth: int, step: float) -> _Tree | None:
        """The next 2**depth leapfrog steps, or None if any part of them turns back or diverges."""
        if depth == 0:
            return self._leaf(start, step)
        if (first := self.grow(start, depth - 1, step)) is None:
            return None
        if (second := self.grow(first.far, depth - 1, step)) is None:
            return None
        tree, turned = _join(first, second, first.choice)
        if turned:
            return None
        return tree._replace(choice=second.choice) if accepts(second.log_weight - tree.log_weight, self._rng) else tree

    def _leaf(self, start: _Phase, step: float) -> _Tree | None:
        halfway = start.momentum + step / 2 * start.force
        point = self._walk.with_gradient(start.point.y + step * (self._factor @ halfway))
        force = self._walk.gradient(point) @ self._factor
        phase = _Phase(point, halfway + step / 2 * force, force)
        log_weight = _log_joint(phase) - self._log_joint
        self.steps += 1
        self.chances += chance(log_weight)
        if not log_weight > -DIVERGENT_ENERGY:
            self.divergent = True
            return None
        return _Tree(phase, phase, point, log_weight, phase.momentum)


def _log_joint(phase: _Phase) -> float:
    return phase.point.log_walked - float(phase.momentum @ phase.momentum) / 2


def _join(first: _Tree, second: _Tree, choice: Point) -> tuple[_Tree, bool]:
    """Two stretches as one, and whether it turns back: as a whole, or either half with the first step of the other."""
    high, low = max(first.log_weight, second.log_weight), min(first.log_weight, second.log_weight)
    log_weight = high + math.log1p(math.exp(low - high))
    tree = _Tree(first.near, second.far, choice, log_weight, first.momentum + second.momentum)
    turned = _turns(tree.momentum, tree.near, tree.far)
    if not turned and first.near is not first.far:
        turned = _turns(first.momentum + second.near.momentum, first.near, second.near) or _turns(
            second.momentum + first.far.momentum, first.far, second.far
        )
    return tree, turned


def _turns(momentum: Vector, one_end: _Phase, other_end: _Phase) -> bool:
    return bool(np.dot(momentum, one_end.momentum) <= 0 or np.dot(momentum, other_end.momentum) <= 0)
