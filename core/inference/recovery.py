"""How well repeated estimates recover a positive quantity whose true value is known."""

import numpy as np
from scipy.special import bdtr, ndtri, stdtrit

from core.types import Json, Vector

LEVEL = 0.95


def recovery(true: float, estimates: Vector, errors: Vector) -> Json:
    """Bias, spread and coverage. `errors` are standard errors, NaN where a fit gave none.

    The bias and `cv` are fractions of the true value. An interval is the estimate times exp(± 1.96 error / estimate),
    and coverage counts only the fits that have one. Each flag allows for the number of repeats.
    """
    n, known = len(estimates), np.isfinite(errors)
    sd = estimates.std(ddof=1) if n > 1 else np.nan
    bias, bias_error = estimates.mean() / true - 1, sd / true / np.sqrt(n)
    covered = (abs(np.log(estimates / true)) <= ndtri((1 + LEVEL) / 2) * errors / estimates)[known]
    coverage = covered.mean() if known.any() else np.nan
    return {
        "true": true,
        "mean": estimates.mean(),
        **dict(zip(("q2.5", "median", "q97.5"), np.quantile(estimates, [0.025, 0.5, 0.975]), strict=True)),
        "sd": sd,
        "cv": sd / true,
        "bias": bias,
        "bias_error": bias_error,
        "median_error": np.median(errors[known]) if known.any() else np.nan,
        "coverage": coverage,
        "coverage_error": np.sqrt(coverage * (1 - coverage) / max(len(covered), 1)),
        "undetermined": int(n - known.sum()),
        "often_undetermined": bool(known.mean() < 0.9),
        "biased": bool(abs(bias) > max(stdtrit(n - 1, 0.999) * bias_error, sd / true / 4)),
        "undercovered": bool(coverage < 0.9 and bdtr(int(covered.sum()), len(covered), LEVEL) < 0.005),
    }
