"""The `compare` job: mechanisms fitted to the same groups, by likelihood, evidence and cross-validation."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from core.analysis import earlier, ranking
from core.analysis.candidate import Candidate, concentrations, fingerprint
from core.analysis.parts import Arrays, Part, complete, runner
from core.analysis.predict import Seed
from core.analysis.steps import Job
from core.channel.record import Record
from core.errors import InputError
from core.inference.journal import Journal
from core.posterior import posterior_of
from core.spec import Name
from core.types import Json, Matrix
from core.validation import Section, Whole, validated

MOST_MECHANISMS = 20
FEWEST_DRAWS = 100
_ALIKE = {
    "dead times": lambda record: record.tres,
    "critical times": lambda record: record.cut,
    "vectors": lambda record: "equilibrium" if record.tcrit is None else "chs",
    "concentrations": concentrations,
    "numbers of intervals": lambda record: record.n_intervals,
    "intervals, by checksum": lambda record: fingerprint(record)[:16],
}


class Options(Section):
    names: Annotated[tuple[Name, ...], Field(max_length=MOST_MECHANISMS)] = ()
    draws: Annotated[Whole, Field(ge=FEWEST_DRAWS, le=100_000)] = 4000
    seed: Seed = 0


def compare(fitted: Sequence[Candidate] | Sequence[str | Path], **options: Any) -> Json:
    """Compare `Candidate`s, or the result files of `openshut fit` and `openshut sample`. `options` are the job's."""
    from core.analysis.saved import load_job

    candidates = [each for each in fitted if isinstance(each, Candidate)]
    if len(candidates) == len(fitted):
        return complete(Comparison(candidates, validated(Options, options)))
    inputs = tuple(load_job(Path(str(each))) for each in fitted)
    job = Job("compare", inputs[0][0].spec, inputs[0][0].read, options, inputs)
    check(job)
    return complete(_build(job, _prepare(job)))


class Comparison:
    def __init__(self, candidates: Sequence[Candidate], options: Options) -> None:
        _check_count(len(candidates))
        for i, candidate in enumerate(candidates):
            _check_alike(candidates[0], candidate, f"inputs[{i}]")
        self.candidates, self.options = candidates, options

    @cached_property
    def _own_parts(self) -> list[list[Part]]:
        return [candidate.parts(self.options.seed) for candidate in self.candidates]

    @property
    def parts(self) -> list[Part]:
        return [part for parts in self._own_parts for part in parts]

    def result(self, summaries: list[Json]) -> Json:
        remaining = iter(summaries)
        own = [list(islice(remaining, len(parts))) for parts in self._own_parts]
        return ranking.rank(self.candidates, own) | {"options": self.options.model_dump()}


def _check_count(count: int) -> None:
    if not 1 <= count <= MOST_MECHANISMS:
        raise InputError("inputs", f"give from 1 to {MOST_MECHANISMS} finished fits or posteriors, not {count}")


def _check_alike(first: Candidate, other: Candidate, place: str) -> None:
    def refuse(what: str, ours: object, theirs: object) -> None:
        if ours != theirs:
            reason = f"{other.name!r} and {first.name!r} have different {what}: {theirs} and {ours}"
            raise InputError(place, f"{reason}. Likelihoods can be compared only on the same groups.")

    def each(records: list[Record], what: str) -> list[object]:
        return list(map(_ALIKE[what], records))

    refuse("numbers of records", len(first.records), len(other.records))
    for what in _ALIKE:
        refuse(what, each(first.records, what), each(other.records, what))
    refuse("nmax", first.nmax, other.nmax)


def _names(inputs: list[earlier.Earlier], given: Sequence[str]) -> list[str]:
    if given and not len(given) == len(set(given)) == len(inputs):
        raise InputError("options.names", f"must be {len(inputs)} different names, one for each input")
    titles = list(given) or [each.job.spec.title or "Mechanism" for each in inputs]
    return titles if len(set(titles)) == len(titles) else [f"{i}: {title}" for i, title in enumerate(titles, 1)]


def _candidate(name: str, source: earlier.Earlier, chains: Matrix | None) -> Candidate:
    result, problem = source.result, source.job.problem
    others = [maximum["ln_likelihood"] for maximum in result.get("maxima") or () if not maximum["estimate"]]
    converged = bool(result.get("converged")) if source.job.kind == "sample" else result["fit"]["success"]
    ln_likelihood = result["fit"]["ln_likelihood"]
    return Candidate(name, posterior_of(problem), ln_likelihood, chains, others, converged, source.estimate())


def check(job: Job) -> None:
    """A result on disk names its records by path, so they may have changed since it was made."""
    for i, (candidate, source) in enumerate(zip(_build(job, {}).candidates, earlier.inputs_of(job), strict=True)):
        now = candidate.posterior.log_likelihood(source.estimate())
        if not abs(now - candidate.ln_likelihood) < 0.05:
            reason = f"has ln L = {candidate.ln_likelihood:.2f}, but its rates now give {now:.2f}"
            raise InputError(f"inputs[{i}]", f"{reason}. Its files have changed since: fit it again.")


def _prepare(job: Job, _: Journal | None = None) -> Arrays:
    draws, inputs = validated(Options, job.options, "options").draws, earlier.inputs_of(job)
    chains = {str(i): each.chains(draws) for i, each in enumerate(inputs) if each.job.kind == "sample"}
    return {i: each for i, each in chains.items() if each[..., 0].size >= FEWEST_DRAWS and each.shape[1] >= 10}


def _build(job: Job, chains: Arrays) -> Comparison:
    _check_count(len(job.inputs))
    options, inputs = validated(Options, job.options, "options"), earlier.inputs_of(job)
    for i, each in enumerate(inputs):
        if not each.result["fit"]:
            raise InputError(f"inputs[{i}]", 'has no maximum of the likelihood. Sample it with start = "fit".')
    named = enumerate(zip(_names(inputs, options.names), inputs, strict=True))
    return Comparison([_candidate(name, each, chains.get(str(i))) for i, (name, each) in named], options)


run = runner(_prepare, _build)
