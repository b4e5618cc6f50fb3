"""What some chains show: the summary and verdict of a `sample` result, and its diagnostics."""

from collections.abc import Sequence

import numpy as np

from core.analysis.documents import from_json, numbers, to_json
from core.analysis.verdict import sample_verdict
from core.channel.quantities import Quantities
from core.errors import InputError
from core.inference.chain import Chain
from core.inference.diagnostics import FEWEST_DRAWS, convergence, effective_sample_size, potential_scale_reduction
from core.inference.influence import prior_influence
from core.inference.laplace import correlation_of
from core.inference.views import correlogram, histogram, pooled, rounded, thinning
from core.posterior import LogPosterior
from core.types import Json, Vector
from core.validation import suggestion

TRACE_POINTS = 2000
"""Over all chains, for each rate."""
PAIR_POINTS = 2000
DERIVED_DRAWS = 5000
WEIGHED_DRAWS = 50_000
MOMENTS = ("mean", "sd", "q2.5", "median", "q97.5")


def documents(
    chains: Sequence[Chain], fit: Json | None, posterior: LogPosterior, *, ess: float = 400, stopped: str | None = None
) -> tuple[Json, Json]:
    """The fields of the result that come from the draws and the fit, and the diagnostics.

    `fit` is the result of the fit that the chains started from, if any. `stopped` is None for a complete run, and
    otherwise `running`, `cancelled` or `max_seconds`.
    """
    report = _Report(chains, fit, posterior, ess, stopped)
    return report.result(), report.diagnostics(None)


def diagnostics(
    chains: Sequence[Chain],
    fit: Json | None,
    posterior: LogPosterior,
    *,
    ess: float = 400,
    stopped: str | None = None,
    pair: tuple[str, str] | None = None,
) -> Json:
    """The diagnostics alone. `pair` names the rates whose proposals to show; by default, the most correlated two."""
    for name in pair or ():
        if name not in posterior.names:
            raise InputError("pair", f"{name!r} is not a free rate. {suggestion(name, posterior.names)}")
    return _Report(chains, fit, posterior, ess, stopped).diagnostics(pair)


class _Report:
    """Until every chain has kept a few draws, whatever would be computed from them is null."""

    def __init__(
        self, chains: Sequence[Chain], fit: Json | None, posterior: LogPosterior, ess: float, stopped: str | None
    ) -> None:
        self.chains, self.fit, self.posterior, self.names = chains, fit, posterior, posterior.names
        self.kept = [chain.kept() for chain in chains]
        self.ready = min(map(len, self.kept)) >= FEWEST_DRAWS
        self.columns = [np.ascontiguousarray(draws.T) for draws in self.kept]
        self.judged = convergence(self.kept, ess)
        self.estimate = numbers(fit["fit"]["free_values"] if fit else [None] * posterior.k)
        self.errors = numbers(fit["standard_errors"] if fit else [None] * posterior.k)
        self.summary = self._summary()
        self.chain_rows = [self._chain_row(i) for i in range(len(chains))]
        self.correlation = correlation_of(np.atleast_2d(np.cov(np.hstack(self.columns)))) if self.ready else None
        self.shared = {
            "verdict": sample_verdict(self.judged, self.summary, self.chain_rows, fit, stopped),
            "free_names": self.names,
            "draws": sum(map(len, self.kept)),
            "ranked_every": self.judged.stride,
            "correlation": self.correlation,
            **self._quantities(),
        }

    def result(self) -> Json:
        fit, verdict = self.fit or {}, self.shared["verdict"]
        return _plain(
            {"verdict": verdict, "converged": verdict["converged"], "local": verdict["local"]}
            | {"higher_maximum": fit.get("higher_maximum"), "summary": self.summary}
            | self.shared
            | {
                "fit": fit.get("fit"),
                "hessian_sd": self.errors if np.isfinite(self.errors).any() else None,
                "maxima": fit.get("maxima", []),
                "worst_intervals": fit.get("worst_intervals", []),
                "priors": self.posterior.prior.describe(),
                "chains": self.chain_rows,
                "notes": fit.get("notes", []),
            }
        )

    def diagnostics(self, pair: tuple[str, str] | None) -> Json:
        shown = [thinning(chain.n, max(100, min(500, TRACE_POINTS // len(self.chains)))) for chain in self.chains]
        traces = [rounded(chain.samples[rows]) for chain, rows in zip(self.chains, shown, strict=True)]
        rates = [
            row | self._views(i) | {"trace": [each[:, i] for each in traces]} for i, row in enumerate(self.summary)
        ]
        chains = [
            row | {"iterations": np.arange(0, chain.n, rows.step), "log_posterior": chain.log_posterior[rows].round(2)}
            for row, chain, rows in zip(self.chain_rows, self.chains, shown, strict=True)
        ]
        views = {"rates": rates, "chains": chains, "pair": self._pair(pair)}
        return _plain({"openshut_diagnostics": 1} | self.shared | views)

    def _series(self, rate: int) -> list[Vector]:
        return [columns[rate] for columns in self.columns]

    def _summary(self) -> list[Json]:
        mechanism, judged = self.posterior.mechanism, self.judged
        peak = np.where(np.isnan(self.errors), np.nan, self.estimate)
        reasons = prior_influence(pooled(self.kept, WEIGHED_DRAWS), self.posterior.prior, peak) if self.ready else None
        return [
            {"name": name, "unit": mechanism.units[mechanism.free[i]]}
            | (_estimators(self._series(i)) if self.ready else dict.fromkeys((*MOMENTS, "ess", "rhat")))
            | {"ess_bulk": judged.ess_bulk[i], "ess_tail": judged.ess_tail[i]}
            | {"rhat_rank": judged.rhat[i], "mcse": judged.mcse[i]}
            | {"determined_by": reasons and ("prior" if reasons[i] else "data"), "why": reasons and reasons[i]}
            for i, name in enumerate(self.names)
        ]

    def _chain_row(self, i: int) -> Json:
        chain = self.chains[i]
        return {key: getattr(chain, key) for key in ("n", "burnin", "seconds", "nevals", "nfailures", "sampler")} | {
            "acceptance": np.atleast_1d(chain.acceptance_rate(after_burnin=chain.n > chain.burnin)),
            "divergences": chain.divergences,
            "stuck": i in self.judged.stuck,
            "mean_log_posterior": chain.log_posterior[chain.burnin :].mean() if self.ready else None,
        }

    def _quantities(self) -> Json:
        quantities = Quantities(self.posterior.mechanism)
        if not self.ready:
            return quantities.tables([dict.fromkeys(MOMENTS)] * len(quantities))
        values = np.array([quantities.values(draw) for draw in pooled(self.kept, DERIVED_DRAWS)])
        return quantities.tables([_moments(column) for column in values.T])

    def _views(self, rate: int) -> Json:
        series, estimate = self._series(rate), self.estimate[rate]
        return {
            "estimate": estimate,
            "histogram": histogram(np.concatenate(series), estimate, self.errors[rate]) if self.ready else None,
            "autocorrelation": correlogram(series, self.judged.ess_bulk[rate]) if self.ready else None,
        }

    def _pair(self, pair: tuple[str, str] | None) -> Json | None:
        if self.correlation is None or len(self.names) < 2:
            return None
        strength = np.nan_to_num(np.abs(self.correlation)) - 2 * np.eye(len(self.names))
        chosen = list(map(self.names.index, pair) if pair else np.unravel_index(strength.argmax(), strength.shape))
        proposals = [chain.proposals[chain.burnin :] for chain in self.chains]
        return {
            "names": [self.names[i] for i in chosen],
            "samples": rounded(pooled(self.kept, PAIR_POINTS)[:, chosen].T),
            "proposals": rounded(pooled(proposals, PAIR_POINTS)[:, chosen].T),
        }


def _moments(draws: Vector) -> Json:
    figures = draws.mean(), draws.std(ddof=1), *np.quantile(draws, [0.025, 0.5, 0.975])
    return dict(zip(MOMENTS, figures, strict=True))


def _estimators(series: list[Vector]) -> Json:
    """The moments of one rate over all chains, with hjcfit's ESS, added over the chains that move, and its R-hat."""
    ess = sum(effective_sample_size(each) for each in series if np.ptp(each) > 0)
    return _moments(np.concatenate(series)) | {"ess": ess, "rhat": potential_scale_reduction(series)}


def _plain(document: Json) -> Json:
    return from_json(to_json(document))
