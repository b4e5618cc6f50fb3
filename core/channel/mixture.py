"""The maximum-likelihood mixture of exponentials for a set of open or shut times."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from core.channel.histogram import log_edges
from core.channel.record import SINGLE_PRECISION
from core.types import Json, Matrix, Vector

#: Bins this narrow lose under 0.1% of the information, and make a fit's cost independent of the record's length.
BINS_PER_DECADE = 50
MOST_COMPONENTS = 8
FEWEST_DURATIONS = 10
#: A component that is this much faster than the dead time has under 1% of its events seen.
FASTEST = 5.0


@dataclass(frozen=True, eq=False)
class Mixture:
    """Exponentials with time constants `taus` (s), fastest first, fitted to `count` durations from `low` to `high`."""

    taus: Vector
    #: Each component's share of those durations.
    shares: Vector
    low: float
    high: float
    count: int
    #: Of the counts in the bins, so it compares fits to the same durations only.
    ln_likelihood: float

    @property
    def bic(self) -> float:
        return float((2 * len(self.taus) - 1) * np.log(self.count) - 2 * self.ln_likelihood)

    @property
    def areas(self) -> Vector:
        """The aᵢ of the density Σ (aᵢ/τᵢ) exp(−t/τᵢ) from t = 0, which includes the events too brief to be seen."""
        areas = self.shares / self._masses(np.array([self.low, self.high]))[0]
        return np.asarray(areas / areas.sum())

    def expected(self, edges: Vector) -> Vector:
        """The number of durations in each bin."""
        seen = self._masses(np.array([self.low, self.high]))[0]
        return np.asarray(self.count * self._masses(np.clip(edges, self.low, self.high)) @ (self.shares / seen))

    def describe(self) -> Json:
        rows = zip(self.taus.tolist(), self.areas.tolist(), self.shares.tolist(), strict=True)
        components = [{"tau": tau, "area": area, "observed_area": share} for tau, area, share in rows]
        return {"components": components, "ln_likelihood": self.ln_likelihood, "bic": self.bic}

    def _masses(self, edges: Vector) -> Matrix:
        return -np.diff(np.exp(-edges[:, None] / self.taus), axis=0)


def fit_mixture(durations: Vector, tres: float, longest: float | None = None) -> Mixture | None:
    """Add components for as long as each lowers the BIC. Only durations from `tres` to `longest` could be seen."""
    if len(durations) < FEWEST_DURATIONS:
        return None
    bins = _Bins(durations, tres, np.inf if longest is None else longest)
    best = bins.climb(np.array([durations.mean() - bins.low]), np.ones(1))
    while len(best.taus) < MOST_COMPONENTS:
        fits = (bins.climb(np.append(best.taus, tau), np.append(best.shares, 0.05)) for tau in bins.trial_taus(best))
        larger = min(fits, key=lambda fit: fit.bic)
        if larger.bic >= best.bic:
            break
        best = larger
    return best


class _Bins:
    """The likelihood of counts in logarithmic bins (Sigworth & Sine 1987). It holds for sampled durations too."""

    def __init__(self, durations: Vector, tres: float, longest: float) -> None:
        limit = max(longest, durations.max()) * (1 + SINGLE_PRECISION)
        edges = np.unique(np.minimum(log_edges(durations, BINS_PER_DECADE, start=tres), limit))
        counts = np.histogram(durations, edges)[0]
        self.low, self.high, self.count = float(edges[0]), max(longest, float(edges[-1])), len(durations)
        self.fractions = counts[counts > 0] / self.count
        self.offsets, self.widths = (edges[:-1] - self.low)[counts > 0, None], np.diff(edges)[counts > 0, None]
        self.log_range = np.log(self.low / FASTEST), np.log(10 * edges[-1])

    def trial_taus(self, fit: Mixture) -> Vector:
        """Where another component may lie: between any two, and beyond both ends."""
        nodes = np.clip(np.log(fit.taus), *self.log_range)
        nodes = np.concatenate(([self.log_range[0]], nodes, [self.log_range[1]]))
        return np.asarray(np.exp((nodes[1:] + nodes[:-1]) / 2))

    def climb(self, taus: Vector, shares: Vector) -> Mixture:
        from scipy.optimize import minimize

        bounds = [self.log_range] * len(taus) + [(-40.0, 10.0)] * len(taus)
        start = np.log(np.maximum(np.concatenate((taus, shares)), 1e-300))
        options: Any = {"ftol": 1e-13, "gtol": 1e-9, "maxcor": 20, "maxiter": 400}
        found = minimize(self._cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        taus, shares = np.exp(found.x).reshape(2, -1)
        order = np.argsort(taus)
        ln_likelihood = -float(found.fun) * self.count
        return Mixture(taus[order], shares[order] / shares.sum(), self.low, self.high, self.count, ln_likelihood)

    def _cost(self, x: Vector) -> tuple[float, Vector]:
        """−ln L for each duration, and its gradient in the logarithms of the time constants and of the shares."""
        log_taus, logits = x.reshape(2, -1)
        rates, log_shares = np.exp(-log_taus), logits - np.logaddexp.reduce(logits)
        within, within_slope = _log_mass(self.widths * rates)
        seen, seen_slope = _log_mass((self.high - self.low) * rates)
        terms = log_shares - self.offsets * rates + within - seen
        largest = terms.max(axis=1, keepdims=True)
        parts = np.exp(terms - largest)
        totals = parts.sum(axis=1, keepdims=True)
        owned = self.fractions[:, None] * parts / totals
        by_tau = (owned * (self.offsets * rates + within_slope - seen_slope)).sum(axis=0)
        gradient = np.concatenate((by_tau, owned.sum(axis=0) - np.exp(log_shares)))
        return -float(self.fractions @ (largest + np.log(totals)).ravel()), -gradient


def _log_mass(spans: Vector) -> tuple[Vector, Vector]:
    """ln(1 − e⁻ˣ) for spans x = t/τ, and its derivative in ln τ."""
    spans = np.minimum(spans, 700.0)
    return np.log(-np.expm1(-spans)), -spans / np.expm1(spans)
