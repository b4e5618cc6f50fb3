"""The evidence, or marginal likelihood, of a target from draws of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import brentq
from scipy.special import expit, logsumexp

from core.inference.importance import effective_size, smooth
from core.inference.transforms import unbounded
from core.types import Matrix, Vector


class Evidence(NamedTuple):
    """A natural logarithm and its Monte Carlo standard error."""

    value: float
    error: float


@dataclass(frozen=True)
class Bridge:
    """Bridge sampling (Meng & Wong 1996) between a target on all of ℝᵏ and a Gaussian fitted to it.

    The first half of each chain fits the Gaussian and the second half is bridged, since draws used for both bias the
    estimate. `points` holds those second halves, then as many draws of the Gaussian.
    """

    points: Matrix
    ln_gaussian: Vector
    n_chains: int

    @classmethod
    def from_chains(cls, chains: Matrix, seed: int | Sequence[int] = 0) -> "Bridge":
        """`chains` has shape (chains, draws, k). ArithmeticError if the draws do not spread in every direction."""
        n_chains, n, k = chains.shape
        first, second = chains[:, : n // 2].reshape(-1, k), chains[:, n // 2 :].reshape(-1, k)
        try:
            if not (np.ptp(first, axis=0).all() and np.ptp(second, axis=0).all()):
                raise np.linalg.LinAlgError
            centre, factor = first.mean(axis=0), np.linalg.cholesky(np.atleast_2d(np.cov(first.T)))
        except np.linalg.LinAlgError:
            raise ArithmeticError("the chains did not move in every direction") from None
        points = np.vstack([second, centre + np.random.default_rng(seed).standard_normal(second.shape) @ factor.T])
        whitened = solve_triangular(factor, (points - centre).T, lower=True)
        constant = np.log(np.diag(factor)).sum() + k / 2 * np.log(2 * np.pi)
        return cls(points, -(whitened**2).sum(axis=0) / 2 - constant, n_chains)

    def evidence(self, ln_target: Vector) -> Evidence:
        """The evidence, given the unnormalised log density at each of `points`.

        The optimal bridge weighs the chains by their effective size. The error is Frühwirth-Schnatter's (2004).
        """
        own, gaussian = np.split(ln_target - self.ln_gaussian, 2)
        if not (np.isfinite(own).all() and np.isfinite(gaussian).any()):
            raise ArithmeticError("the density is zero at the chains' own draws, or at all the points around them")
        odds = np.log(len(gaussian) / min(len(own), effective_size(own.reshape(self.n_chains, -1))))

        def terms(ln_z: float) -> tuple[Vector, Vector]:
            return expit(gaussian - ln_z - odds), np.exp(-odds) * expit(ln_z + odds - own)

        def imbalance(ln_z: float) -> float:
            return float(np.subtract(*(term.mean() for term in terms(ln_z))))

        ln_z = brentq(imbalance, min(own.min(), gaussian.max()) - 50, max(own.max(), gaussian.max()) + 50)
        a, b = terms(ln_z)
        variance = a.var() / a.mean() ** 2 / len(a) + _relative_variance(b.reshape(self.n_chains, -1))
        return Evidence(ln_z, float(np.sqrt(variance)))


class BoundedBridge:
    """The same for a target on a box, bridged where the box is opened out. `points` are in the target's coordinates."""

    def __init__(self, chains: Matrix, lower: Vector, upper: Vector, seed: int = 0) -> None:
        transform = unbounded(lower, upper)
        inside = np.clip(chains, np.nextafter(lower, upper), np.nextafter(upper, lower))
        self._bridge = Bridge.from_chains(transform.inverse(inside), seed)
        with np.errstate(all="ignore"):
            image = transform.forward(self._bridge.points)
        self.points, self._ln_jacobian = np.clip(image.x, lower, upper), image.log_jacobian

    def evidence(self, ln_target: Vector) -> Evidence:
        walked = ln_target + self._ln_jacobian
        return self._bridge.evidence(np.where(np.isnan(walked), -np.inf, walked))


def _relative_variance(values: Matrix) -> float:
    """The squared relative error of the mean of `values`, which has a row for each chain."""
    return float(values.var() / values.mean() ** 2 / effective_size(values))


def bridge_sampling(ln_target: Callable[[Vector], float], chains: Matrix, seed: int = 0) -> Evidence:
    """ln ∫ exp(ln_target) over ℝᵏ, from chains of shape (chains, draws, k) that have sampled it."""
    bridge = Bridge.from_chains(np.asarray(chains, dtype=float), seed)
    return bridge.evidence(np.array([ln_target(point) for point in bridge.points]))


def prior_change(ln_ratios: Matrix) -> tuple[Evidence, float]:
    """How far ln evidence moves under another prior, and the Pareto k of that estimate.

    It is ln of the posterior mean of new prior / old prior. `ln_ratios` has a row for each chain.
    """
    change = float(logsumexp(ln_ratios) - np.log(ln_ratios.size))
    error = np.sqrt(_relative_variance(np.exp(ln_ratios - change)))
    return Evidence(change, float(error)), smooth(ln_ratios.ravel())[1]
