"""How much chains are worth, and whether they agree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from core.types import Matrix, Vector

RHAT_CONVERGED = 1.01
RHAT_FAILED = 1.1
FEWEST_DRAWS = 8
RANKED_DRAWS = 100_000


def autocorrelation(x: ArrayLike, max_lag: int) -> Vector:
    """Autocorrelations at lags 0 … `max_lag`, by the biased estimator: each sum of products over that at lag 0.

    Lags stop short of the series' length. A series that never changes has none: that raises ValueError.
    """
    series = np.asarray(x, dtype=float)
    if series.ndim != 1 or not series.size or max_lag < 0:
        raise ValueError(f"expected one series and a lag of 0 or more, not shape {series.shape} and lag {max_lag}")
    if series.min() == series.max():
        raise ValueError(f"the series stays at {series[0]:g}, so it has no autocorrelation")
    max_lag = min(max_lag, len(series) - 1)
    size = 1 << (len(series) + max_lag).bit_length()
    spectrum = np.fft.rfft(series - series.mean(), size)
    sums = np.fft.irfft(spectrum.real**2 + spectrum.imag**2, size)[: max_lag + 1]
    return np.asarray(sums / sums[0])


def significant_lags(x: ArrayLike, max_lag: int = 200, nsd: float = 2.0) -> int:
    """The first lag whose autocorrelation is below nsd/√N, or `max_lag` if there is none (Epstein et al. 2016)."""
    series = np.asarray(x, dtype=float)
    return _first_small(autocorrelation(series, max_lag), len(series), nsd)


def _first_small(correlations: Vector, n: int, nsd: float = 2.0) -> int:
    small = np.flatnonzero(correlations[1:] < nsd / math.sqrt(n))
    return int(small[0]) + 1 if small.size else len(correlations) - 1


def effective_sample_size(x: ArrayLike, max_lag: int | None = None) -> float | Vector:
    """Geyer's (1992) initial monotone sequence estimate, for a series or for each column of a matrix.

    `ESS = N / max(1, −1 + 2 Σ Γₘ)`, where the Γₘ = ρ₂ₘ + ρ₂ₘ₊₁ are made non-increasing and summed while positive, up to
    `max_lag`: by default the series' own `significant_lags`. That is at most 200, so the estimate never falls below
    about N/400, however slow the chain. `convergence` has no such floor.
    """
    series = np.asarray(x, dtype=float)
    if series.ndim == 2:
        return np.array([effective_sample_size(column, max_lag) for column in series.T])
    correlations = autocorrelation(series, 200 if max_lag is None else max_lag)
    if max_lag is None:
        correlations = correlations[: _first_small(correlations, len(series)) + 1]
    pairs = np.minimum.accumulate(correlations[0:-1:2] + correlations[1::2])
    return len(series) / max(1.0, 2 * float(pairs[pairs > 0].sum()) - 1)


def potential_scale_reduction(chains: Sequence[ArrayLike]) -> float:
    """Split-R̂ of one parameter (Gelman et al. 2013), from one series per chain, cut to the shortest.

    With halves of n draws, mean variance W within them and variance B/n between their means,
    `R̂ = √(((n − 1) W + B) / nW)`. It is not finite if no chain moves.
    """
    series = [np.asarray(chain, dtype=float) for chain in chains]
    n = min((len(chain) for chain in series), default=0) // 2
    if n < 2:
        raise ValueError("R-hat needs at least one chain, and four draws in each")
    halves = np.concatenate([chain[: 2 * n].reshape(2, n) for chain in series])
    between = float(halves.mean(axis=1).var(ddof=1))
    if (halves == halves[:, :1]).all():
        return math.nan if (halves == halves[0, 0]).all() else math.inf
    return math.sqrt((n - 1) / n + between / float(halves.var(axis=1, ddof=1).mean()))


@dataclass(frozen=True, eq=False)
class Convergence:
    """Rank-normalised diagnostics of each parameter (Vehtari et al. 2021), NaN where they cannot be had.

    `stuck` lists the chains in which some parameter never moved. `stride` is how far the draws were thinned first.
    """

    ess_bulk: Vector
    ess_tail: Vector
    rhat: Vector
    mcse: Vector
    stuck: tuple[int, ...]
    wanted: float
    stride: int = 1

    @property
    def ess(self) -> Vector:
        """The lesser of each parameter's bulk and tail ESS."""
        return np.minimum(self.ess_bulk, self.ess_tail)

    @property
    def least_ess(self) -> float:
        return float(np.nan_to_num(self.ess).min())

    @property
    def failed(self) -> bool:
        """Whether the chains plainly disagree, or cannot be compared."""
        return bool(self.stuck) or not np.all(self.rhat <= RHAT_FAILED)

    @property
    def converged(self) -> bool:
        return not self.failed and bool(np.all(self.rhat <= RHAT_CONVERGED)) and self.least_ess >= self.wanted


def convergence(chains: Sequence[Matrix], ess: float = 400, most: int = RANKED_DRAWS) -> Convergence:
    """Judge the kept draws of some chains, each (n, k) and cut to the shortest, against a wanted ESS.

    Ranking is the cost, so long runs are thinned evenly to `most` draws, or to 25 times the wanted ESS if that is more.
    Thinned draws are worth no more than all of them, so the verdict errs towards running longer.
    """
    n, k = min(len(chain) for chain in chains), chains[0].shape[1]
    table = np.full((4, k), np.nan)
    if n < FEWEST_DRAWS:
        return Convergence(table[0], table[1], table[2], table[3], (), ess)
    stride = max(1, min(math.ceil(n * len(chains) / max(most, 25 * ess)), n // FEWEST_DRAWS))
    draws = np.stack([chain[:n:stride].T for chain in chains], axis=1)
    still = np.ptp(draws, axis=2) == 0
    for i in np.flatnonzero(~still.all(axis=1)):
        table[:, i] = _ranked(draws[i])
    stuck = tuple(np.flatnonzero(still.any(axis=0)).tolist())
    return Convergence(table[0], table[1], table[2], table[3], stuck, ess, stride)


def _ranked(draws: Matrix) -> tuple[float, float, float, float]:
    """Bulk ESS, tail ESS, R̂ and the MCSE of the mean, from (chains, n) draws. One chain is compared half with half."""
    from arviz_stats.base import array_stats

    compared = draws if len(draws) > 1 else draws[0, : draws.size // 2 * 2].reshape(2, -1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return (
            float(array_stats.ess(draws, method="bulk")),
            float(array_stats.ess(draws, method="tail", prob=(0.05, 0.95))),
            float(array_stats.rhat(compared, method="rank")),
            float(array_stats.mcse(draws, method="mean")),
        )
