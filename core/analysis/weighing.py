"""The parts of a comparison that give a mechanism's evidence, under its own prior and under the log-uniform one."""

from functools import partial

import numpy as np
from scipy.special import softmax

from core.analysis.parts import Part
from core.errors import InputError
from core.inference.evidence import BoundedBridge, prior_change
from core.inference.fresh_evidence import fresh_evidence
from core.inference.journal import Journal
from core.inference.priors import LogUniformPrior
from core.inference.target import Target
from core.posterior import LogPosterior
from core.types import Json, Matrix, Vector

FRESH_CHAINS = 4
# Reweighting is far too low where the draws miss the other posterior, and a Pareto k can pass by chance. So it must
# pass by more than the usual 0.7, and the weights must also be even enough to keep this share of the draws.
LARGEST_REWEIGHTING_K = 0.5
LEAST_SHARE = 0.5


def own_prior(label: str, posterior: LogPosterior, chains: Matrix, seed: int) -> Part:
    """Its summary is `ln_evidence` and `error`, or the reason for a `failure`."""
    try:
        bridge = BoundedBridge(chains, posterior.prior.lower, posterior.prior.upper, seed)
    except ArithmeticError as error:
        return _settled(label, {"failure": str(error)})

    def summarise(rows: Matrix) -> Json:
        try:
            return dict(zip(("ln_evidence", "error"), bridge.evidence(rows[:, 0]), strict=True))
        except ArithmeticError as error:
            return {"failure": str(error)}

    return Part(label, len(bridge.points), lambda i, _: np.array([posterior(bridge.points[i])]), summarise)


def log_uniform(label: str, posterior: LogPosterior, chains: Matrix, estimate: Vector | None, seed: int) -> Part:
    """The `change` by reweighting the draws where that is sound, or else `ln_evidence` from chains of its own.

    Its summary is empty where there is neither, as with a bound of zero.
    """
    prior, draws = posterior.prior, np.concatenate(chains)
    if (prior.lower <= 0).any() or not np.ptp(draws, axis=0).all():
        return _settled(label, {})
    other = LogUniformPrior(prior.lower, prior.upper)
    ln_ratios = other.logpdfs(draws) - prior.logpdfs(draws)
    (change, error), k = prior_change(ln_ratios.reshape(len(chains), -1))
    share = 1 / (len(draws) * (softmax(ln_ratios) ** 2).sum())
    if k < LARGEST_REWEIGHTING_K and share > LEAST_SHARE:
        return _settled(label, {"method": "reweighted", "pareto_k": k, "change": change, "error": error})
    start = draws[ln_ratios.argmax()] if estimate is None else estimate

    def row(i: int, journal: Journal) -> Vector | None:
        target = Target.of_posterior(LogPosterior(posterior.mechanism, posterior.records, other, posterior.solver))
        try:
            return np.array(fresh_evidence(target, start, (seed + i) % 2**63, journal))
        except (ArithmeticError, InputError):
            return None

    return Part(label, FRESH_CHAINS, row, partial(pooled, k))


def pooled(k: float, rows: Matrix) -> Json:
    """Rows of estimate and error, weighted by precision. If they disagree, the error is their whole scatter."""
    if len(rows) < FRESH_CHAINS:
        return {}
    values, errors = rows.T
    value, precision = np.average(values, weights=errors**-2, returned=True)
    error = precision**-0.5 if (abs(values - value) < 4 * errors).all() else values.std(ddof=1)
    return {"method": "sampled", "pareto_k": k, "ln_evidence": value, "error": error}


def _settled(label: str, summary: Json) -> Part:
    return Part(label, 0, lambda *_: None, lambda _: summary)
