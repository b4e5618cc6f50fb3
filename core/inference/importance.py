"""Pareto-smoothed importance sampling (Vehtari, Gelman & Gabry 2017), and cross-validation by it."""

from typing import NamedTuple

import numpy as np
from arviz_stats.base import array_stats
from scipy.special import logsumexp

from core.types import Matrix, Vector


class Pointwise(NamedTuple):
    """For each unit of data: its log predictive density when left out and when left in, and the Pareto k."""

    left_out: Vector
    left_in: Vector
    pareto_k: Vector


def effective_size(values: Matrix) -> float:
    """The effective sample size of the mean of `values`, which has a row for each chain."""
    return float(array_stats.ess(values, method="mean"))


def largest_trusted_k(n_draws: int) -> float:
    """Above this Pareto k, an estimate from `n_draws` has no usable error (Vehtari et al. 2024)."""
    return min(1 - 1 / float(np.log10(n_draws)), 0.7)


def smooth(ln_ratios: Vector) -> tuple[Vector, float]:
    """Normalised log weights with their tail smoothed, and its Pareto k: infinite where it cannot be fitted."""
    if np.ptp(ln_ratios) < 1e-9:  # equal weights have no tail
        return np.full(len(ln_ratios), -np.log(len(ln_ratios))), 0.0
    try:
        with np.errstate(all="ignore"):
            ln_weights, k = array_stats.psislw(-ln_ratios)  # it takes log likelihoods, which it negates
    except ValueError:  # the tail is one repeated draw
        return ln_ratios - logsumexp(ln_ratios), np.inf
    return ln_weights, float(k) if np.isfinite(k) else np.inf


def leave_one_out(ln_likelihoods: Matrix) -> Pointwise:
    """Leave out each column in turn. Rows are posterior draws, and columns independent units of data."""
    units = np.ascontiguousarray(ln_likelihoods.T)
    weights, k = zip(*(smooth(-unit) for unit in units), strict=True)
    left_in = logsumexp(units, axis=1) - np.log(units.shape[1])
    return Pointwise(logsumexp(units + np.array(weights), axis=1), left_in, np.array(k))


def total(terms: Vector) -> tuple[float, float]:
    """The sum of independent terms and its standard error, which one term alone does not have."""
    return float(terms.sum()), float(np.sqrt(len(terms) * terms.var(ddof=1))) if len(terms) > 1 else np.nan
