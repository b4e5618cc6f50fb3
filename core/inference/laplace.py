"""The Hessian of a log density from its values, and the normal distribution that it defines at a mode."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from core.types import Matrix, Vector

Function = Callable[[Vector], float]


def correlation_of(covariance: Matrix) -> Matrix:
    """Correlations; NaN in the row and column of anything that has no variance."""
    sd = np.sqrt(np.diag(covariance))
    sd = np.where(sd > 0, sd, np.nan)
    return np.asarray(np.clip(covariance / np.outer(sd, sd), -1, 1))


def normal_pdf(x: ArrayLike, mean: float, sd: float) -> Vector:
    z = (np.asarray(x, dtype=float) - mean) / sd
    return np.asarray(np.exp(-z * z / 2) / (sd * math.sqrt(2 * math.pi)))


@dataclass(frozen=True, eq=False)
class GaussianApproximation:
    """The normal distribution with mean `mode` and covariance (−H)⁻¹, where H is the log density's Hessian there.

    Under a flat prior it is the asymptotic distribution of the estimate (Colquhoun, Hatton & Hawkes 2003).
    """

    mode: Vector
    covariance: Matrix
    hessian: Matrix
    hessian_error: Matrix
    log_density: float
    names: tuple[str, ...] | None = None

    @property
    def sd(self) -> Vector:
        return np.sqrt(np.diag(self.covariance))

    @property
    def correlation(self) -> Matrix:
        return correlation_of(self.covariance)

    @property
    def relative_error(self) -> float:
        """max εᵢⱼ / √|Hᵢᵢ Hⱼⱼ|. Near 1, some direction is so flat that rounding decides its curvature."""
        scale = np.sqrt(np.abs(np.diag(self.hessian)))
        return float(np.max(self.hessian_error / np.outer(scale, scale)))

    def marginal_pdf(self, parameter: int | str, x: ArrayLike) -> Vector:
        """The density at `x` of one parameter, given by index or by name."""
        if isinstance(parameter, str):
            if parameter not in (self.names or ()):
                raise ValueError(f"no parameter is named {parameter!r}; the names are {self.names}")
            parameter = (self.names or ()).index(parameter)
        return normal_pdf(x, self.mode[parameter], self.sd[parameter])

    def sample(self, rng: np.random.Generator, size: int | None = None) -> Vector:
        """One draw, or `size` of them as rows. Factoring the correlations keeps rates of any sizes accurate."""
        k = len(self.mode)
        normal = rng.standard_normal(k if size is None else (size, k))
        return np.asarray(self.mode + self.sd * (normal @ np.linalg.cholesky(self.correlation).T))


def hessian(
    f: Function, x: ArrayLike, rel_step: float = 0.003, steps: ArrayLike | None = None
) -> tuple[Matrix, Matrix]:
    """The Hessian of `f` at `x`, and an estimate of each element's error.

    Central differences D with steps h and h/2 give `H = (4 D(h/2) − D(h)) / 3`, whose error is O(h⁴); `|H − D(h/2)|` is
    the estimate. h is `rel_step × |x|`, or `steps`. Raises ValueError if `f` is not finite at a point that is needed.
    """
    return _derivatives(f, np.asarray(x, dtype=float), rel_step, steps)[2:]


def gaussian_approximation(
    log_density: Function, mode: ArrayLike, rel_step: float = 0.003, steps: ArrayLike | None = None
) -> GaussianApproximation:
    """The normal distribution that matches `log_density` at `mode`.

    Raises ValueError if the point is not a maximum: the curvature is wrong, or the Newton step is longer than √k + 3
    standard deviations. Draws from a k-dimensional normal lie about √k from its mode, so a chain's best sample passes.
    """
    x = np.array(mode, dtype=float)
    value, gradient, curvature, error = _derivatives(log_density, x, rel_step, steps)
    covariance = _inverse(-curvature)
    distance, allowed = math.sqrt(max(float(gradient @ covariance @ gradient), 0)), math.sqrt(len(x)) + 3
    if distance > allowed:
        raise ValueError(
            f"the point is not a maximum: the density rises for about {distance:.3g} standard deviations from it, "
            f"and {allowed:.3g} are allowed. Fit first, or use a chain's best sample"
        )
    names = getattr(log_density, "names", None)
    return GaussianApproximation(x, covariance, curvature, error, value, None if names is None else tuple(names))


def _inverse(information: Matrix) -> Matrix:
    """Invert with a unit diagonal, since the elements span as many decades as the rates' squares."""
    scale = np.sqrt(np.abs(np.diag(information)))
    scales = np.outer(*[np.where(scale > 0, scale, 1.0)] * 2)
    values, vectors = np.linalg.eigh(information / scales)
    if values[0] <= 0:
        raise ValueError(
            f"the point is not a maximum: the negative Hessian is not positive definite, "
            f"with {np.count_nonzero(values <= 0)} of {len(values)} eigenvalues at or below zero"
        )
    return np.asarray((vectors / values) @ vectors.T / scales)


def _derivatives(
    f: Function, x: Vector, rel_step: float, steps: ArrayLike | None
) -> tuple[float, Vector, Matrix, Matrix]:
    """The value, the gradient, the Hessian and its error."""
    h = rel_step * np.abs(x) if steps is None else np.broadcast_to(np.asarray(steps, dtype=float), x.shape)
    if x.ndim != 1 or not np.all((h > 0) & np.isfinite(h)):
        raise ValueError("x must be a vector and every step positive: give `steps` where a coordinate is zero")

    def finite(point: Vector) -> float:
        if not math.isfinite(value := float(f(point))):
            raise ValueError(f"the function is not finite at {point}: the point may be within a step of a bound")
        return value

    centre = finite(x)
    (_, coarse), (gradient, fine) = (_differences(finite, x, centre, step) for step in (h, h / 2))
    extrapolated = (4 * fine - coarse) / 3
    return centre, gradient, extrapolated, np.abs(extrapolated - fine)


def _differences(f: Function, x: Vector, centre: float, h: Vector) -> tuple[Vector, Matrix]:
    """Central first and second differences."""
    moves = np.diag(h)
    up, down = (np.array([f(x + sign * move) for move in moves]) - centre for sign in (1, -1))
    second = np.diag(up + down)
    for i, j in combinations(range(len(x)), 2):
        both, apart = moves[i] + moves[j], moves[i] - moves[j]
        second[i, j] = second[j, i] = (f(x + both) - f(x + apart) + (f(x - both) - f(x - apart))) / 4
    return (up - down) / (2 * h), second / np.outer(h, h)
