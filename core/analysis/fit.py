"""The `fit` job, which is also the first step of a `sample` job: run the search, and write up what it found."""

import math
import time

import numpy as np

from core.analysis.documents import from_json, provenance, to_json
from core.analysis.fit_verdict import fit_verdict
from core.analysis.steps import RESULT, Control, Files, Job, Progress, Slice, Task
from core.channel.mechanism import Mechanism
from core.channel.misfit import improved_classes, most_improved, worst_intervals
from core.channel.quantities import Quantities
from core.fitter import search_options
from core.inference.journal import Journal, Paused
from core.inference.laplace import correlation_of
from core.inference.maxima import Maximum
from core.inference.optimize import promised_gain
from core.inference.profile import LEVEL
from core.inference.uncertainty import Uncertainty
from core.search import Outcome, Search
from core.types import Json, Vector


def check(job: Job) -> None:
    """`auto` has no options, but accepts the simplex's, which a specification written for hjcfit may hold."""
    search = job.spec.search
    method = "scipy" if search.method == "scipy" else "simplex"
    search_options(method, search.options, search.log_params, "search.options")


def run(job: Job, task: Task, state: bytes | None, files: Files, control: Control) -> Slice:
    result, state = fit_slice(job, state, control)
    return Slice(state=state) if result is None else Slice({RESULT: to_json(result)})


def fit_slice(job: Job, state: bytes | None, control: Control) -> tuple[Json | None, bytes | None]:
    """Either the fit's result, as plain JSON, or the state to go on from."""
    journal = Journal(state, control.should_stop)
    search = Search(job.problem, journal, lambda *progress: control.report(Progress(*progress)))
    began = time.perf_counter()
    try:
        outcome = search.run()
    except Paused:
        outcome = None
    seconds = journal.add("seconds", time.perf_counter() - began)
    if outcome is None:
        return None, journal.save()
    return from_json(to_json(_Account(job, search, outcome).document(seconds))), None


class _Account:
    """The parts of a fit's result."""

    def __init__(self, job: Job, search: Search, outcome: Outcome) -> None:
        self.job, self.outcome, self.surface = job, outcome, search.surface
        self.mechanism, self.records = job.problem.mechanism, job.problem.records
        self.likelihood = search.fitter.posterior.likelihood
        self.peak = outcome.estimate.peak
        self.free = self.surface.rates(self.peak.y)
        self.rates = self.mechanism.rates(self.free)
        self.ln_densities = self.likelihood.by_interval(self.rates)

    def document(self, seconds: float) -> Json:
        outcome, spec = self.outcome, self.job.spec
        body = {
            "hjcfit_result": 1,
            "openshut_fit": 1,
            "spec": spec.to_json(),
            "fit": self._fit(seconds),
            "records": [record.summary() for record in self.records],
            "at_limits": _at_limits(self.mechanism, self.free),
            **self._errors(),
            "intervals": self._intervals(),
            "maxima": [self._maximum(each) | {"estimate": each is outcome.estimate} for each in outcome.maxima],
            "starts": {"tried": outcome.tried, "failed": outcome.failed},
            "worst_intervals": worst_intervals(self.records, self.ln_densities),
            "notes": self.job.problem.notes,
            "provenance": provenance(self.job, spec.search.seed),
        }
        higher = {"higher_maximum": outcome.higher and self._higher(outcome.higher)}
        return higher | {"verdict": fit_verdict(higher | body)} | body

    def _fit(self, seconds: float) -> Json:
        return {
            "log10_likelihood": self.peak.value / math.log(10),
            "ln_likelihood": self.peak.value,
            "free_names": self.mechanism.free_names,
            "free_values": self.free,
            "rates": dict(zip(self.mechanism.rate_names, self.rates, strict=True)),
            "nevals": self.surface.nevals,
            "niter": self.peak.iterations,
            "nfailures": self.surface.nfailures,
            "seconds": seconds,
            "success": self.peak.converged,
            "message": self.outcome.message,
            "method": self.job.spec.search.method,
            "gain_left": promised_gain(self.surface, self.peak),
        }

    def _errors(self) -> Json:
        mechanism, spread = self.mechanism, Uncertainty.at(self.surface, self.peak)
        quantities = Quantities(mechanism)
        values, errors = quantities.values(self.free), spread.relative_errors_of(quantities.log_slopes(self.free))
        tables = quantities.tables([{"value": x, "standard_error": x * e} for x, e in zip(values, errors, strict=True)])
        outside = mechanism.outside_limits(self.rates)
        return {
            "units": [mechanism.units[i] for i in mechanism.free],
            "standard_errors": self.free * spread.relative_errors,
            "correlation": correlation_of(spread.covariance(self.free)),
            "undetermined": [mechanism.free_names[i] for i in np.flatnonzero(spread.undetermined)],
            "derived": [row | {"outside_limits": row["name"] in outside} for row in tables["derived"]],
            "equilibrium_constants": tables["equilibrium_constants"],
        }

    def _intervals(self) -> list[Json] | None:
        if self.outcome.bounds is None:
            return None
        ends = [[None if end is None else math.exp(end) for end in pair] for pair in self.outcome.bounds]
        pairs = zip(self.mechanism.free_names, ends, strict=True)
        return [{"name": name, "level": LEVEL, "lower": lower, "upper": upper} for name, (lower, upper) in pairs]

    def _maximum(self, maximum: Maximum) -> Json:
        free = self.surface.rates(maximum.peak.y)
        return {
            "ln_likelihood": maximum.peak.value,
            "free_values": free,
            "at_limits": _at_limits(self.mechanism, free),
            "starts": maximum.starts,
            "from_guess": maximum.from_guess,
            "converged": maximum.peak.converged,
        }

    def _higher(self, maximum: Maximum) -> Json:
        row = self._maximum(maximum)
        theirs = self.likelihood.by_interval(self.mechanism.rates(row["free_values"]))
        gains = [new - old for new, old in zip(theirs, self.ln_densities, strict=True)]
        rates = dict(zip(self.mechanism.free_names, row["free_values"], strict=True))
        return row | {
            "gain": maximum.peak.value - self.peak.value,
            "explains": improved_classes(self.records, gains),
            "intervals": most_improved(self.records, gains),
            "spec": self.job.spec.starting_at(rates).to_json(),
        }


def _at_limits(mechanism: Mechanism, free: Vector) -> list[Json]:
    return [
        {"rate": name, "value": value, "which": which, "limit": limit}
        for name, value, *limits in zip(mechanism.free_names, free, mechanism.lower, mechanism.upper, strict=True)
        for which, limit in zip(("lower", "upper"), limits, strict=True)
        if value == limit
    ]
