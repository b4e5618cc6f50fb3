"""Targets whose moments are known, and the one statistical test that every sampler takes on them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from arviz_stats.base import array_stats

from core.inference.samplers import sample
from core.posterior import posterior_of
from tests.core.analysis.small_jobs import two_state_job

LENGTHS = {"auto": None, "nuts": 1200, "mala": 4000, "smmala": 2000, "rwm": 8000, "adaptive": 10000, "mwg": 6000}
WORST_Z = 4.0


@dataclass
class Known:
    """`means` are those of x, then of x², and `options` go to `sample`."""

    log_density: object
    start: list
    means: list
    options: dict


def known(both, start, means, **options):
    return Known(lambda x: both(x)[1], start, means, {"gradient": both, **options})


def gaussian():
    mean, sd = np.array([8.0, 300.0]), np.array([0.5, 20.0])
    precision = np.linalg.inv(np.array([[1, 0.8], [0.8, 1]]) * np.outer(sd, sd))

    def both(x):
        slope = precision @ (mean - x)
        return slope, slope @ (x - mean) / 2

    return known(both, mean, [*mean, *(mean**2 + sd**2)])


def skewed():
    """a ~ Gamma(4), and b ~ Gamma(3) with scale a."""

    def both(x):
        a, b = x.tolist()
        if min(a, b) <= 0:
            return np.zeros(2), -np.inf
        return np.array([b / a / a - 1, 2 / b - 1 / a]), 2 * np.log(b) - a - b / a

    return known(both, [3.0, 6.0], [4, 12, 20, 12 * 20], lower=0)


def bounded():
    """a has density 2a on (0, 1), and b is uniform on (0.01, 100): both are densest at a bound."""

    def both(x):
        a, b = x.tolist()
        return (np.array([1 / a, 0.0]), np.log(a)) if 0 < a <= 1 and 0.01 <= b <= 100 else (np.zeros(2), -np.inf)

    squares = [1 / 2, (100**3 - 0.01**3) / 3 / 99.99]
    return known(both, [1.0, 30.0], [2 / 3, 50.005, *squares], lower=[0, 0.01], upper=[1, 100])


@cache
def channel():
    """A two-state channel seen for a dozen openings, with moments by Gauss-Legendre quadrature in log rates."""

    posterior = posterior_of(two_state_job(intervals=30).problem)
    nodes, weights = np.polynomial.legendre.leggauss(48)
    low, high = np.log(posterior.prior.lower), np.log(posterior.prior.upper)
    axes = np.exp(low + np.outer(nodes + 1, high - low) / 2)
    rates = np.array([[a, b] for a in axes[:, 0] for b in axes[:, 1]])
    log_density = np.array([posterior(row) for row in rates])
    mass = np.exp(log_density - log_density.max()) * rates.prod(axis=1) * np.outer(weights, weights).ravel()
    means = mass @ np.hstack([rates, rates**2]) / mass.sum()
    return Known(posterior, rates[log_density.argmax()], means, {})


TARGETS = {make.__name__: make for make in (gaussian, skewed, bounded, channel)}


def run(sampler, target, seed=1):
    n = LENGTHS[sampler]
    settings = {"ess": 2000} if n is None else {"n": n, "burnin": n // 5}
    return sample(target.log_density, target.start, sampler, chains=2, rng=seed, **settings, **target.options)


def worst_z(samples, target):
    """The largest error of a mean or a variance, in Monte Carlo standard errors."""
    draws = np.stack([chain.kept() for chain in samples.chains])
    mean, square = np.split(np.array(target.means), 2)
    series = np.concatenate([draws - mean, (draws - mean) ** 2 - (square - mean**2)], axis=2).transpose(2, 0, 1)
    errors = np.array([array_stats.mcse(values, method="mean") for values in series])
    return np.abs(series.mean(axis=(1, 2)) / errors).max()
