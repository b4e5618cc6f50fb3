"""Profile-likelihood intervals: how far one rate can go, with the others refitted, before ln L falls too far."""

import math

import numpy as np

from core.inference.optimize import Peak, climb, positive
from core.inference.surface import Surface
from core.inference.uncertainty import Uncertainty

LEVEL = 0.95
ROOT = 1.959963984540054
"""At a bound, √(2 × the fall in ln L) equals this normal quantile."""
LONGEST_STRIDE = 2.0
BUDGET = 1000


def profile_bound(surface: Surface, peak: Peak, rate: int, side: int) -> float | None:
    """The ln rate at which the interval ends, below (`side` = −1) or above (+1); None if the rate's limit comes first.

    It walks out from the peak by Newton's method on the root of the fall, which is nearly linear, refitting from the
    last point inside the interval. The slope is free: at a refitted point it is the gradient's element for this rate.
    """
    room = float(side * ((surface.upper if side > 0 else surface.lower)[rate] - peak.y[rate]))
    distance = min(ROOT * float(np.linalg.norm(Uncertainty.at(surface, peak).axes[rate])), 0.5) or 0.01
    inside, near, far = peak, 0.0, math.inf
    while near < room:
        distance = min(distance, room)
        point = _refit(surface, inside, rate, peak.y[rate] + side * distance)
        root = math.sqrt(2 * max(peak.value - point.value, 0))
        if abs(root - ROOT) < 1e-3 or far - near < 1e-6:
            return float(point.y[rate])
        if root < ROOT:
            inside, near = point, distance
        else:
            far = distance
        slope = -side * point.gradient[rate]
        distance = _next(near, far, distance + (ROOT - root) * root / slope if slope > 0 else math.inf)
    return None


def _next(near: float, far: float, newton: float) -> float:
    """Newton's proposal, kept to a stride before the bound is bracketed, and well within the bracket afterwards."""
    if far == math.inf:
        return min(max(newton, 1.001 * near), 4 * near, near + LONGEST_STRIDE)
    margin = (far - near) / 100
    return newton if near + margin < newton < far - margin else (near + far) / 2


def _refit(surface: Surface, start: Peak, rate: int, value: float) -> Peak:
    y = np.where(np.arange(len(start.y)) == rate, value, start.y)
    return climb(surface, surface.clip(y), BUDGET, positive(start.information), held=rate, tolerance=1e-6)
