"""Whether the data or the prior determine each rate, judged from the posterior's draws."""

import math

import numpy as np

from core.inference.priors import Prior
from core.types import Matrix, Vector


def prior_influence(draws: Matrix, prior: Prior, estimate: Vector | None = None) -> list[str | None]:
    """For each rate, a sentence on how the prior determines it, or None if the data do.

    `estimate` is the maximum of the likelihood, with NaN for any rate that has no standard error there.
    """
    least, low, lowish, highish, high, most = np.quantile(draws, [0.0005, 0.01, 0.05, 0.95, 0.99, 0.9995], axis=0)
    other, shifts = _shifts(draws, prior)
    peak = np.full(prior.k, np.nan) if estimate is None else estimate
    signs = {
        # Draws thin out before a bound that they do not reach. A normal cut off 2.7 SD out is the borderline.
        "The posterior reaches the lower limit.": low - prior.lower < (lowish - low) / 2,
        "The posterior reaches the upper limit.": prior.upper - high < (high - highish) / 2,
        f"Under a {other} prior the mean moves by more than an SD.": shifts > 1,
        "The data narrow the prior very little.": np.log(draws).var(axis=0) * prior.log_precision > 0.5,
        "The posterior lies away from the maximum of the likelihood.": (peak < least) | (peak > most),
    }
    return [next((why for why, shown in signs.items() if shown[i]), None) for i in range(prior.k)]


def _shifts(draws: Matrix, prior: Prior) -> tuple[str, Vector]:
    """How many SDs each mean moves under the log-uniform prior, or under the uniform if that is the one in use.

    The draws are reweighted. Weights are cut off at √n times their mean (Ionides 2008), so that no single draw makes a
    well-determined rate seem to move. That can only understate a shift to where there are no draws.
    """
    flat = set(prior.kinds) == {"loguniform"}
    ln_ratios = (0 if flat else -np.log(draws).sum(axis=1)) - prior.logpdfs(draws)
    weights = np.exp(ln_ratios - ln_ratios.max())
    weights = np.minimum(weights, weights.mean() * math.sqrt(len(draws)))
    moved = np.abs(weights @ draws / weights.sum() - draws.mean(axis=0))
    sd = draws.std(axis=0)
    return "uniform" if flat else "log-uniform", moved / np.where(sd > 0, sd, np.inf)
