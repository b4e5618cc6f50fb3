"""Chains reduced to what a plot can show, at a size that does not grow with the run."""

import math
from collections.abc import Sequence

import numpy as np

from core.inference.diagnostics import autocorrelation
from core.inference.laplace import normal_pdf
from core.types import Json, Matrix, Vector

BINS = 40
LAGS = 100
CORRELATED_DRAWS = 50_000


def thinning(n: int, most: int) -> slice:
    """Evenly spaced rows, at most `most` of `n`."""
    return slice(0, n, max(1, math.ceil(n / most)))


def pooled(chains: Sequence[Matrix], most: int) -> Matrix:
    """At most about `most` rows, taken evenly from all the chains."""
    stride = thinning(sum(map(len, chains)), most).step
    return np.concatenate([chain[::stride] for chain in chains])


def rounded(values: Vector) -> Vector:
    """Six figures, which halves the JSON. Dividing by an exact power of ten gives the short decimal."""
    with np.errstate(divide="ignore", invalid="ignore"):
        places = np.clip(np.nan_to_num(5 - np.floor(np.log10(np.abs(values)))), 0, 22)
    return np.asarray(np.round(values * 10**places) / 10**places)


def histogram(draws: Vector, mean: float, sd: float) -> Json:
    """The density of some draws, beside the normal density with the given mean and SD if they are finite.

    The bins span all but the outer 0.2% of the draws. If that is over two decades they are even in ln x, and both
    densities are per unit of ln x.
    """
    low, high = np.quantile(draws, [0.001, 0.999])
    if high - low <= 1e-9 * high:
        low, high = 0.99 * low, 1.01 * high
    logs = bool(high > 100 * low > 0)
    even = np.linspace(math.log(low), math.log(high), BINS + 1) if logs else np.linspace(low, high, BINS + 1)
    counts = np.histogram(np.log(draws) if logs else draws, BINS, (even[0], even[-1]))[0]
    centres = (even[1:] + even[:-1]) / 2
    gaussian = normal_pdf(np.exp(centres), mean, sd) * np.exp(centres) if logs else normal_pdf(centres, mean, sd)
    return {
        "scale": "log" if logs else "linear",
        "edges": np.exp(even) if logs else even,
        "density": counts / (len(draws) * (even[1] - even[0])),
        "gaussian": gaussian if math.isfinite(sd) else None,
    }


def correlogram(chains: Sequence[Vector], ess: float) -> Json | None:
    """The mean autocorrelation of the chains that move, out to several times the lag that the ESS implies."""
    n = min(map(len, chains))
    memory = n * len(chains) / ess if ess > 0 else n
    reach = min(max(40, round(4 * memory)), n // 2)
    stride = max(1, math.ceil(reach / LAGS))
    series = [chain[:n:stride][-CORRELATED_DRAWS:] for chain in chains]
    curves = [autocorrelation(each, reach // stride) for each in series if each.size and np.ptp(each) > 0]
    if not curves:
        return None
    return {"lags": stride * np.arange(len(curves[0])), "values": np.mean(curves, axis=0).round(4)}
