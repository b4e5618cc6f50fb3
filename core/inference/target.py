"""The density that a chain samples, and the same density in the coordinates that a sampler walks."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from core.inference.stored import Array
from core.inference.transforms import Identity, Log, Transform, unbounded
from core.types import Matrix, Vector

Space = Literal["own", "log", "unbounded"]

LEAST_INFORMATION = 0.5
"""What bounds alone say about a logit: the curvature of the logistic density at its peak."""


@dataclass(frozen=True)
class Target:
    """A log density on the box from `lower` to `upper`, whose sides may be infinite.

    `gradient` returns the gradient and the log density. `information` returns a positive semi-definite measure of the
    curvature. Where either is missing and a sampler needs it, it is found by differences.
    """

    log_density: Callable[[Vector], float]
    lower: Vector
    upper: Vector
    gradient: Callable[[Vector], tuple[Vector, float]] | None = None
    information: Callable[[Vector], Matrix] | None = None

    @classmethod
    def of_posterior(cls, posterior: Any) -> "Target":
        """The target of a `LogPosterior`, with its prior's bounds, its gradient and its Fisher information."""
        prior = posterior.prior

        def information(rates: Vector) -> Matrix:
            # The prior's curvature is taken in log rates: there it is zero for flat priors and constant for log-normal.
            return np.asarray(
                posterior.fisher_information(rates) - prior.hessian(rates) - np.diag(prior.gradient(rates) / rates)
            )

        return cls(posterior, prior.lower, prior.upper, posterior.grad_and_log_posterior, information)

    @property
    def names(self) -> tuple[str, ...] | None:
        return tuple(getattr(self.log_density, "names", None) or ()) or None

    @property
    def nfailures(self) -> int:
        return getattr(self.log_density, "nfailures", 0)


@dataclass(slots=True)
class Point:
    """A place in both coordinates. `log_density` is the target's; `log_walked` adds the Jacobian.

    The gradient and the information are of `log_walked` in y, and are there only if a kernel asked for them.
    """

    y: Array
    x: Array
    log_density: float
    log_walked: float
    gradient: Array | None = None
    information: Array | None = None


class Walk:
    """A target as a density in y. Where it is not a finite number it counts as zero. `nevals` counts calls to it."""

    def __init__(self, target: Target, space: Space) -> None:
        self.target = target
        self.nevals = 0
        self.transform: Transform = (
            unbounded(target.lower, target.upper) if space == "unbounded" else Log() if space == "log" else Identity()
        )

    def at(self, y: Vector) -> Point:
        image = self.transform.forward(y)
        return self._point(y, image.x, self.target.log_density(image.x), float(image.log_jacobian))

    def at_own(self, x: Vector) -> Point:
        """The point whose x is exactly `x`, which a round trip through y could carry over a bound."""
        y = self.transform.inverse(x)
        return self._point(y, x, self.target.log_density(x), float(self.transform.forward(y).log_jacobian))

    def with_gradient(self, y: Vector) -> Point:
        if self.target.gradient is None:
            point = self.at(y)
            gradient = central_differences(lambda near: self.at(near).log_walked, y, 1e-6)
        else:
            image = self.transform.forward(y)
            own_gradient, log_density = self.target.gradient(image.x)
            point = self._point(y, image.x, log_density, float(image.log_jacobian))
            gradient = own_gradient * image.slope + image.pull
        point.gradient = gradient if math.isfinite(gradient.sum()) else np.zeros(len(y))
        return point

    def gradient(self, point: Point) -> Vector:
        if point.gradient is None:
            point.gradient = self.with_gradient(point.y).gradient
        assert point.gradient is not None
        return point.gradient

    def information(self, point: Point) -> Matrix:
        """A positive definite curvature: the target's information if it has one, or else `curvature`."""
        if point.information is not None:
            return point.information
        if self.target.information is None:
            point.information = self.curvature(point.y)
        else:
            slope = self.transform.forward(point.y).slope
            own = self.target.information(point.x)
            point.information = own * np.outer(slope, slope) + LEAST_INFORMATION * np.eye(len(slope))
        return point.information

    def curvature(self, y: Vector) -> Matrix:
        """The Hessian with each eigenvalue replaced by its size, as in SoftAbs (Betancourt 2013), and kept off zero."""
        hessian = central_differences(lambda near: self.gradient(self.with_gradient(near)), y, 1e-4)
        values, vectors = np.linalg.eigh((hessian + hessian.T) / 2)
        bounded = np.isfinite(self.target.lower) | np.isfinite(self.target.upper)
        sizes = np.abs(values) + 1e-12 * (np.abs(values).max() or 1e12)
        curvature: Matrix = (vectors * sizes) @ vectors.T + LEAST_INFORMATION * np.diag(bounded)
        return curvature

    def _point(self, y: Vector, x: Vector, log_density: float, log_jacobian: float) -> Point:
        self.nevals += 1
        log_walked = float(log_density) + log_jacobian
        if math.isfinite(log_walked):
            return Point(y, x, float(log_density), log_walked)
        return Point(y, x, -math.inf, -math.inf)


def central_differences(function: Callable[[Vector], Vector | float], at: Vector, step: float) -> Matrix:
    """Row i is the derivative along coordinate i, from steps of `step` times its size, or times 1 if that is more."""
    steps = np.diag(step * np.maximum(1.0, np.abs(at)))
    return np.array([(function(at + h) - function(at - h)) / (2 * h[i]) for i, h in enumerate(steps)])
