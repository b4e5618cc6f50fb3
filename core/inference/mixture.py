"""A mixture of multivariate Student-t densities, fitted to draws, for use as an independence proposal."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from core.inference.adaptation import matrix_power
from core.inference.stored import Array
from core.types import Matrix, Vector

FREEDOM = 15.0
GUARD_FREEDOM = 3.0
GUARD_WEIGHT = 0.1
EM_STEPS = 10


@dataclass
class Mixture:
    """Component j has weight `weights[j]`, scale matrix `factors[j] @ factors[j].T`, and `freedom[j]` degrees."""

    weights: Array
    centres: Array
    factors: Array
    freedom: Array

    def sample(self, n: int, rng: Generator) -> Matrix:
        which = self._cumulative.searchsorted(rng.random(n))
        freedom = self.freedom[which]
        stretch = np.sqrt(freedom / [rng.chisquare(degrees) for degrees in freedom.tolist()])
        noise = self.factors[which] @ rng.standard_normal((n, self.centres.shape[1], 1))
        draws: Matrix = self.centres[which] + stretch[:, None] * noise[:, :, 0]
        return draws

    def log_density(self, rows: Matrix) -> Vector:
        densities: Vector = np.logaddexp.reduce(self.log_terms(rows), axis=1)
        return densities

    def log_terms(self, rows: Matrix) -> Matrix:
        """ln(weight × density) of each component, for each row."""
        whiteners, origins, constants, powers = self._terms
        z = (rows @ whiteners - origins).reshape(len(rows), *self.centres.shape)
        terms: Matrix = constants - powers * np.log1p(np.vecdot(z, z))
        return terms

    def blended(self, other: "Mixture", share: float) -> "Mixture":
        """Both mixtures' components, with `share` of the weight on the other's."""
        weights = np.concatenate([(1 - share) * self.weights, share * other.weights])
        centres, factors = np.vstack([self.centres, other.centres]), np.vstack([self.factors, other.factors])
        return Mixture(weights, centres, factors, np.concatenate([self.freedom, other.freedom]))

    @cached_property
    def _cumulative(self) -> Vector:
        return np.cumsum(self.weights)[:-1]

    @cached_property
    def _terms(self) -> tuple[Matrix, Vector, Vector, Vector]:
        k = self.centres.shape[1]
        whiteners = np.linalg.inv(self.factors) / np.sqrt(self.freedom)[:, None, None]
        gammas = [math.lgamma((nu + k) / 2) - math.lgamma(nu / 2) for nu in self.freedom]
        constants = np.log(self.weights) + gammas + np.linalg.slogdet(whiteners)[1] - k / 2 * math.log(math.pi)
        origins = (whiteners @ self.centres[:, :, None]).ravel()
        return whiteners.reshape(-1, k).T, origins, constants, (self.freedom + k) / 2


def fit_mixture(draws: Matrix, log_target: Vector, worth: float, covariance: Matrix) -> Mixture:
    """Fit by EM, splitting components as far as draws worth `worth` independent ones can support.

    A proposal that is too thin anywhere traps the chain there. So the last steps weight each draw by the root of how
    far the mixture falls short of the target at it, and each component gets a heavy-tailed twin. `covariance` is
    about that of the draws, and positive definite.
    """
    n, k = draws.shape
    centre, factor = draws.mean(axis=0), matrix_power(covariance, 0.5)
    z, weights = np.linalg.solve(factor, (draws - centre).T).T, np.full(n, worth / n)
    mixture = _maximise(z, weights[:, None])
    for _ in range(_splits(worth, k)):
        mixture = _maximise(z, _split(z, _shares(mixture, z) * weights[:, None]))
        for _ in range(EM_STEPS):
            mixture = _maximise(z, _shares(mixture, z) * weights[:, None])
    weights = _stress(weights, log_target - mixture.log_density(z))
    for _ in range(3):
        mixture = _maximise(z, _shares(mixture, z) * weights[:, None])
    mixture = replace(mixture, centres=centre + mixture.centres @ factor.T, factors=factor @ mixture.factors)
    return mixture.blended(replace(mixture, freedom=np.full(len(mixture.weights), GUARD_FREEDOM)), GUARD_WEIGHT)


def _splits(worth: float, k: int) -> int:
    """How often the components can be doubled, up to 16 of them, and leave two draws for each number fitted."""
    return min(4, int(math.log2(max(1.0, worth / ((k + 1) * (k + 2) + 50)))))


def _shares(mixture: Mixture, z: Matrix) -> Matrix:
    terms = mixture.log_terms(z)
    shares: Matrix = np.exp(terms - terms.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def _maximise(z: Matrix, shares: Matrix) -> Mixture:
    """Each component's moments, shrunk towards those of all the draws, about 0 and I, as if by two more draws."""
    sizes = shares.sum(axis=0) + 2
    centres = shares.T @ z / sizes[:, None]
    scatters = [((z - centre).T * share) @ (z - centre) for centre, share in zip(centres, shares.T, strict=True)]
    covariances = (np.array(scatters) + 2 * np.eye(z.shape[1])) / sizes[:, None, None]
    return Mixture(sizes / sizes.sum(), centres, np.linalg.cholesky(covariances), np.full(len(sizes), FREEDOM))


def _split(z: Matrix, shares: Matrix) -> Matrix:
    """Cut each component in two across the direction of its skewness, E[u |u|²] (Móri, Rohatgi & Székely 1994)."""
    mixture, sides = _maximise(z, shares), []
    for centre, factor, share in zip(mixture.centres, mixture.factors, shares.T, strict=True):
        u = (z - centre) @ np.linalg.inv(factor).T
        sides.append(u @ ((share * np.vecdot(u, u)) @ u) > 0)
    return np.hstack([shares * np.transpose(sides), shares * ~np.transpose(sides)])


def _stress(weights: Vector, log_shortfall: Vector) -> Vector:
    stressed: Vector = np.exp(np.clip((log_shortfall - np.median(log_shortfall)) / 2, -3, 3))
    return stressed * float(weights.sum() / stressed.sum())
