"""Long thin tails, which chains enter too seldom to learn from their draws, found by walking out along them.

Where the data bound a rate only weakly on one side, the density has a curved ridge. It may hold a thousandth of the
probability and most of the variance. A proposal that covers it lets chains in and out at a single jump.
"""

from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import NamedTuple

import numpy as np

from core.inference.adaptation import matrix_power
from core.inference.mixture import FREEDOM, Mixture
from core.inference.target import Point, Walk
from core.types import Mask, Matrix, Vector

STRIDE = 1.5
"""In standard deviations of the coordinate that is walked along."""

FARTHEST_FALL = 9.0
HIGHEST_RISE = 3.0
MOST_COMPONENTS = 32
NEWTON_STEPS = 3


class _Station(NamedTuple):
    """A normal approximation to a stretch of ridge, whose crest is `fall` below the centre in log density."""

    fall: float
    centre: Vector
    factor: Matrix


def trace_tails(walk: Walk, centre: Vector, covariance: Matrix) -> Mixture | None:
    """Components along each coordinate's profile, both ways, from 4.5 SD out. A normal target needs none."""
    k, precision = len(centre), matrix_power(covariance, -1)
    top = _settle(walk, centre, precision, np.ones(k, dtype=np.bool_))
    strides = STRIDE * np.diag(np.sqrt(covariance.diagonal()))
    ridges = [_ridge(walk, centre, precision, stride, top.log_walked) for stride in (*strides, *-strides)]
    abreast = (station for stations in zip_longest(*ridges) for station in stations if station)
    if not (stations := list(islice(abreast, MOST_COMPONENTS))):
        return None
    falls, centres, factors = map(np.array, zip(*stations, strict=True))
    weights = np.exp(-falls / 2)
    return Mixture(weights / weights.sum(), centres, factors, np.full(len(weights), FREEDOM))


def _ridge(walk: Walk, centre: Vector, precision: Matrix, stride: Vector, top: float) -> Iterator[_Station]:
    """Stop where the ridge has fallen away, or has risen towards another mode, which is not the chains' to sample."""
    others = stride == 0
    point = _settle(walk, centre + 2 * _tangent(precision, stride), precision, others)
    while True:
        point = _settle(walk, point.y + _tangent(precision, stride), precision, others)
        if not -HIGHEST_RISE < top - point.log_walked < FARTHEST_FALL:
            return
        precision = walk.curvature(point.y)
        point = _settle(walk, point.y, precision, others)
        factor = np.outer(_tangent(precision, stride) / STRIDE, ~others)
        if others.any():
            factor[np.ix_(others, others)] = matrix_power(precision[np.ix_(others, others)], -0.5)
        yield _Station(top - point.log_walked, point.y, factor)


def _tangent(precision: Matrix, stride: Vector) -> Vector:
    """`stride` along its one coordinate, with the others keeping to the crest."""
    return stride - _solve(precision, precision @ stride, stride == 0)


def _settle(walk: Walk, y: Vector, precision: Matrix, free: Mask) -> Point:
    """Newton steps in the `free` coordinates, for as long as they climb."""
    point = walk.with_gradient(y)
    for _ in range(NEWTON_STEPS):
        trial = walk.with_gradient(point.y + _solve(precision, walk.gradient(point), free))
        if not trial.log_walked > point.log_walked + 0.05:
            break
        point = trial
    return point


def _solve(precision: Matrix, force: Vector, free: Mask) -> Vector:
    shift = np.zeros(len(force))
    shift[free] = np.linalg.solve(precision[np.ix_(free, free)], force[free])
    return shift
