"""The gradient climb to a maximum of ln L, in log rates, within their limits.

It is BFGS (Nocedal & Wright 2006, ch. 6) with a dense matrix, since there are few rates. No step changes the rates by
more than a few e-folds, so the climb stays on the hill where it began, and it backs away from points where the
likelihood cannot be computed.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from core.inference.surface import Surface
from core.types import Json, Mask, Matrix, Vector

TOLERANCE = 1e-7
"""The climb ends when its quadratic model promises less than this gain in ln L."""
LONGEST_STEP = 1.0
LEAST_CURVATURE = 1e-8
DIFFERENCE = 1e-4
NEARLY_FLAT = 0.25
FIRST_PROBE, LAST_PROBE = 0.2, 45.0
WORTHWHILE = 1e-3
SAME_HEIGHT = 0.02
"""Points whose ln L differ by less than this are equally high."""
ROUNDS = 20


@dataclass(frozen=True, eq=False)
class Peak:
    """Where a climb ended. `information` is minus the Hessian of ln L by the log rates `y`, or a model of it."""

    y: Vector
    value: float
    gradient: Vector
    information: Matrix
    iterations: int = 0
    converged: bool = False

    def to_json(self) -> Json:
        return {key: np.asarray(value).tolist() for key, value in vars(self).items()}

    @classmethod
    def from_json(cls, saved: Json) -> Self:
        y, gradient = np.array(saved["y"]), np.array(saved["gradient"])
        information = np.reshape(saved["information"], (len(y), len(y)))
        return cls(y, saved["value"], gradient, information, saved["iterations"], saved["converged"])


def summit(surface: Surface, y: Vector, budget: int = 20000) -> Peak:
    """Climb from `y` to a maximum, using at most about `budget` evaluations, and measure the Hessian there.

    A vanishing gradient is not enough. A symmetric guess leads to a saddle, and a rate that has strayed too far has no
    pull on the likelihood at all. So the climb goes on while the measured Hessian, or a probe along a direction in
    which it is flat or curves upwards, finds more to gain. One that is stopped on a slope, by points where the
    likelihood cannot be computed, has not converged.
    """
    information, spent, before = None, 0, -math.inf
    for _ in range(ROUNDS):
        peak = climb(surface, y, budget - spent, information)
        spent += peak.iterations
        peak = measured(surface, replace(peak, iterations=spent))
        if peak.value == -math.inf or spent >= budget:
            break
        # A ridge that bends promises gains that it does not deliver, so the last round must have gained as well.
        promised = promised_gain(surface, peak)
        promising = min(promised, peak.value - before) > WORTHWHILE / 100
        if (start := peak.y if promising else _probe(surface, peak)) is None:
            return replace(peak, converged=promised < SAME_HEIGHT)
        y, information, before = start, positive(peak.information), peak.value
    return replace(peak, converged=False)


def climb(
    surface: Surface,
    y: Vector,
    budget: int,
    information: Matrix | None = None,
    held: int | None = None,
    tolerance: float = TOLERANCE,
) -> Peak:
    """BFGS from `y`, starting with a model of the `information` if there is one, and never moving the rate `held`."""
    value, gradient = surface(y)
    model = np.eye(len(y)) * max(1.0, np.abs(gradient).max(initial=0)) if information is None else information
    radius, spent = LONGEST_STEP, 1
    while spent < budget and value > -math.inf:
        step = _step(surface, y, gradient, model, radius, held)
        if (slope := float(gradient @ step)) < 2 * tolerance:
            return Peak(y, value, gradient, model, spent, converged=True)
        trial, share = _within_limits(surface, y, step)
        new_value, new_gradient = surface(trial)
        spent += 1
        if new_value > -math.inf and share > 1e-3:
            model = _updated(model, trial - y, gradient - new_gradient)
        if new_value > value + (1e-4 * slope if share == 1 else -tolerance):
            y, value, gradient, radius = trial, new_value, new_gradient, min(2 * radius, LONGEST_STEP)
        else:
            radius = min(radius, math.sqrt(step @ step)) / 3
    return Peak(y, value, gradient, model, spent)


def measured(surface: Surface, peak: Peak) -> Peak:
    """The same peak, with its information from central differences of the gradient.

    Beside a flat ridge that bends, what is left of the gradient shows as a curvature along the ridge of about the same
    size. If that could matter, the information is measured again on the crest, one small Newton step away.
    """
    if peak.value == -math.inf:
        return peak
    information, inside = _information(surface, peak.y, peak.gradient), ~on_limits(surface, peak.y)
    curvatures, axes = np.linalg.eigh(information[inside][:, inside])
    along, steep = peak.gradient[inside] @ axes, curvatures > NEARLY_FLAT
    left = math.sqrt(along[steep] @ along[steep])
    if peak.converged and left > 1e-3 and np.any(np.abs(curvatures) < 10 * left):
        crest = peak.y.copy()
        crest[inside] += axes[:, steep] @ (along[steep] / curvatures[steep])
        value, gradient = surface(crest)
        if peak.value - 1e-6 < value < peak.value + SAME_HEIGHT:
            information = _information(surface, crest, gradient)
    return replace(peak, information=information)


def _information(surface: Surface, y: Vector, gradient: Vector) -> Matrix:
    """A difference is one-sided where the likelihood cannot be computed on the other side."""
    rows = np.zeros((len(y), len(y)))
    for i, move in enumerate(DIFFERENCE * np.eye(len(y))):
        sides = [(sign, *surface(y + sign * move)) for sign in (1, -1)]
        slopes = [sign * (gradient - there) for sign, value, there in sides if value > -math.inf]
        rows[i] = sum(slopes) / (DIFFERENCE * max(len(slopes), 1))
    return (rows + rows.T) / 2


def promised_gain(surface: Surface, peak: Peak) -> float:
    """About how much ln L would rise in one more Newton step."""
    return float(peak.gradient @ _step(surface, peak.y, peak.gradient, peak.information, LONGEST_STEP, None)) / 2


def on_limits(surface: Surface, y: Vector) -> Mask:
    return (y <= surface.lower) | (y >= surface.upper)


def _step(surface: Surface, y: Vector, gradient: Vector, model: Matrix, radius: float, held: int | None) -> Vector:
    """The step for the rates that can move: not `held`, and not on a limit that they would cross."""
    low, high = y <= surface.lower, y >= surface.upper
    if held is None and not (low | high).any():
        return _newton(gradient, model, radius)
    moving = ~((low & (gradient <= 0)) | (high & (gradient >= 0))) & (np.arange(len(y)) != held)
    while True:
        step = np.zeros(len(y))
        step[moving] = _newton(gradient[moving], model[moving][:, moving], radius)
        if not (blocked := (low & (step < 0)) | (high & (step > 0))).any():
            return step
        moving &= ~blocked


def _within_limits(surface: Surface, y: Vector, step: Vector) -> tuple[Vector, float]:
    """Where a step ends if it stops at the first limit in its way, and the share of it that is taken."""
    end = surface.clip(y + step)
    if not (crossing := np.flatnonzero(end != y + step)).size:
        return end, 1.0
    shares = (end - y)[crossing] / step[crossing]
    first, share = crossing[shares.argmin()], float(shares.min())
    return np.where(np.arange(len(y)) == first, end, surface.clip(y + share * step)), share


def _newton(gradient: Vector, model: Matrix, radius: float) -> Vector:
    """Newton's step, cut to `radius` along each principal axis, so that a flat direction holds back no other."""
    curvatures, axes = np.linalg.eigh(model)
    along = gradient @ axes
    return np.asarray(axes @ (along / np.maximum(np.abs(curvatures), np.abs(along) / radius + LEAST_CURVATURE)))


def _updated(model: Matrix, step: Vector, change: Vector) -> Matrix:
    """The BFGS update with Powell's damping, which keeps the model positive definite where ln L curves upwards."""
    predicted = model @ step
    expected, found = float(step @ predicted), float(step @ change)
    if expected <= 0:
        return model
    if found < 0.2 * expected:
        weight = 0.8 * expected / (expected - found)
        change, found = weight * change + (1 - weight) * predicted, 0.2 * expected
    return model + change[:, None] * (change / found) - predicted[:, None] * (predicted / expected)


def positive(information: Matrix) -> Matrix:
    """A measured information as a model to climb with: the same, but curving downwards along every axis."""
    curvatures, axes = np.linalg.eigh(information)
    return np.asarray((axes * (np.abs(curvatures) + LEAST_CURVATURE)) @ axes.T)


def _probe(surface: Surface, peak: Peak) -> Vector | None:
    """A better point along a direction in which ln L is nearly flat or curves upwards, if there is one."""
    curvatures, axes = np.linalg.eigh(peak.information)
    rays = (_along(surface, peak, sign * axis) for axis in axes.T[curvatures < NEARLY_FLAT] for sign in (1, -1))
    return next((y for y in rays if y is not None), None)


def _along(surface: Surface, peak: Peak, direction: Vector) -> Vector | None:
    """Stride out until ln L falls, then close in on the edge of the plateau, where any rise must be."""
    flat, fallen, distance = 0.0, math.inf, FIRST_PROBE
    while fallen - flat > 0.5 and flat < LAST_PROBE:
        value = surface.value(y := surface.clip(peak.y + distance * direction))
        if value > peak.value + WORTHWHILE:
            return y
        flat, fallen = (flat, distance) if value < peak.value - WORTHWHILE else (distance, fallen)
        distance = min(3 * distance, (flat + fallen) / 2)
    return None
