"""Whether a posterior can be used, why not, and what to do next."""

from collections.abc import Iterator

import numpy as np

from core.analysis.fit_verdict import Finding, on_higher_maximum, on_stray_intervals, verdict_of
from core.inference.diagnostics import RHAT_CONVERGED, RHAT_FAILED, Convergence
from core.types import Json, Mask, Vector
from core.validation import listed

_STOPPED = {
    "cancelled": Finding("The run was cancelled.", "Retry the job: it goes on from its last draws."),
    "max_seconds": Finding("The run used up its time.", "Allow it more time (mcmc.max_seconds), or extend the job."),
}
_LONGER = "Run the chains for longer: extend the job, or use the auto sampler, which stops when it has converged."


def sample_verdict(
    judged: Convergence, summary: list[Json], chains: list[Json], fit: Json | None, stopped: str | None
) -> Json:
    """`summary` and `chains` are a result's rows. `stopped` says why a run is not complete, if it is not."""
    higher = list(on_higher_maximum(fit)) if fit else []
    findings = [*higher]
    if not judged.converged:
        findings += [_STOPPED[stopped]] if stopped in _STOPPED else []
        findings += _on_agreement(judged, [row["name"] for row in summary], "" if stopped else _LONGER)
    findings += [*_on_chains(chains), *_on_priors(summary), *(on_stray_intervals(fit) if fit else ())]
    headline = "This is not the whole posterior: the likelihood has a higher maximum elsewhere. " * bool(higher)
    flags = {"converged": judged.converged, "failed": judged.failed, "local": bool(higher)}
    return flags | verdict_of(headline + _headline(judged, bool(higher), stopped), findings)


def _headline(judged: Convergence, local: bool, stopped: str | None) -> str:
    if judged.converged:
        figures = f"R-hat is at most {judged.rhat.max(initial=1):.3f} and ESS at least {judged.least_ess:,.0f}"
        return f"The chains have converged{' around the estimate' * local}: {figures}."
    if stopped == "running":
        return "The chains are still running, and have not converged yet."
    return "The chains have not converged: do not use these numbers."


def _on_agreement(judged: Convergence, names: list[str], longer: str) -> Iterator[Finding]:
    if judged.stuck:
        reason = f"Stuck: a rate never moved in chain {listed([str(i) for i in judged.stuck])}."
        yield Finding(reason, "Use the auto sampler, or a longer burn-in, so that the steps can be tuned.")
    elif np.isnan(judged.rhat).all():
        yield Finding("There are too few draws after the warm-up to judge.", longer)
    if (apart := judged.rhat > RHAT_FAILED).any():
        yield Finding(
            f"The chains plainly disagree on {_named(names, apart, judged.rhat, 'R-hat {:.2f}')}.",
            "Look at the traces. Chains that stay apart are in different modes: narrow the limits to one of them.",
        )
    if (unsettled := (judged.rhat > RHAT_CONVERGED) & ~apart).any():
        yield Finding(f"R-hat is above {RHAT_CONVERGED} for {_named(names, unsettled, judged.rhat, '{:.3f}')}.", longer)
    if (few := judged.ess < judged.wanted).any():
        yield Finding(
            f"The ESS is below {judged.wanted:,g} for {_named(names, few, np.floor(judged.ess), '{:.0f}')}.", longer
        )


def _on_chains(chains: list[Json]) -> Iterator[Finding]:
    draws = sum(chain["n"] - chain["burnin"] for chain in chains)
    if divergences := sum(chain["divergences"] for chain in chains):
        advice = "Tails may be under-sampled: compare with a longer run, or narrow the limits of poorly known rates."
        yield Finding(f"{divergences:,} of {draws:,} iterations diverged.", advice * (divergences > draws / 100))
    if failures := sum(chain["nfailures"] for chain in chains):
        yield Finding(f"Proposals rejected because their likelihood was zero or could not be computed: {failures:,}.")


def _on_priors(summary: list[Json]) -> Iterator[Finding]:
    if names := [row["name"] for row in summary if row["determined_by"] == "prior"]:
        yield Finding(
            f"The prior determines {listed(names)}, not the data alone.",
            "State the prior beside any rate that it determines, or add records that bear on that rate.",
        )


def _named(names: list[str], chosen: Mask, figures: Vector, form: str) -> str:
    return listed([f"{names[i]} ({form.format(figures[i])})" for i in np.flatnonzero(chosen)])
