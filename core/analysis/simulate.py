"""The `simulate` job: seeded records under a specification's conditions, to keep or to refit."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from core.analysis.documents import numbers
from core.analysis.earlier import Basis, GivenRates
from core.analysis.parts import Arrays, Part, complete, document, runner
from core.analysis.predict import FAILURES, Rates, Seed
from core.analysis.refit import refit
from core.analysis.steps import RESULT, Control, Files, Job, Progress, Slice, Task
from core.channel.formats import write_recording
from core.channel.formats.names import WRITABLE
from core.channel.predict.expected import Groups, groups_at
from core.channel.predict.replicate import grouped_like, raw_length, simulate_for
from core.channel.recording import MAX_INTERVALS, Recording
from core.errors import InputError
from core.inference.journal import Journal
from core.inference.recovery import recovery
from core.problem import Problem
from core.spec import Name, parse_spec, section_json
from core.types import Json, Vector
from core.validation import Section, Whole, suggestion, validated

MOST_TASKS = 32


class Options(Section):
    rates: Rates = Field(default_factory=dict)
    intervals: Annotated[Whole, Field(ge=1, le=MAX_INTERVALS)] | None = None
    seed: Seed = 0
    format: Name = "scn"
    refits: Annotated[Whole, Field(ge=0, le=10_000)] = 0


def simulate_records(problem: Problem, rates: GivenRates = None, **options: Any) -> list[Recording]:
    """A raw recording for each of the problem's records, at free `rates` or the guess. `options`: intervals, seed."""
    simulation = _of(problem, rates, options)
    return [simulation.recording(r) for r in range(len(problem.records))]


def simulate_and_refit(problem: Problem, refits: int, rates: GivenRates = None, **options: Any) -> Json:
    """Repeat the problem's experiment `refits` times, and give each rate's bias, spread and coverage."""
    return complete(_of(problem, rates, options | {"refits": refits}))


def _of(problem: Problem, rates: GivenRates, options: Json) -> "Simulation":
    basis = Basis.given(problem.mechanism, rates)
    if len(basis.rates) > 1:
        raise InputError("rates", "must be one vector of free rates")
    return Simulation(problem, basis, validated(Options, options))


class Simulation:
    """Experiment 0, the first that is refitted, is also the one that is written out with the same seed."""

    def __init__(self, problem: Problem, basis: Basis, options: Options) -> None:
        self.problem, self.basis, self.truth, self.options = problem, basis, basis.rates[0], options
        if self.options.format not in WRITABLE:
            raise InputError("options.format", f"cannot be written. {suggestion(self.options.format, WRITABLE)}")
        mechanism = self.problem.mechanism
        if self.options.refits and (beyond := (self.truth < mechanism.lower) | (self.truth > mechanism.upper)).any():
            name = mechanism.free_names[int(beyond.argmax())]
            raise InputError(
                f"mechanism.limits.{name}", "exclude the true rate, so no refit could find it. Widen them."
            )
        self.sizes = [self.options.intervals or record.n_intervals for record in self.problem.records]
        self.groups = [self._groups(r) for r in range(len(self.sizes))]
        self.lengths = [raw_length(*pair) for pair in zip(self.groups, self.sizes, strict=True)]

    def _groups(self, r: int) -> Groups:
        try:
            return groups_at(
                self.problem.mechanism, self.truth, self.problem.records[r], self.problem.spec.likelihood.nmax
            )
        except FAILURES as error:
            raise InputError(f"data[{r}]", f"cannot be simulated at these rates: {error}") from None

    def recording(self, r: int, experiment: int = 0) -> Recording:
        return simulate_for(self.groups[r], self.sizes[r], (self.options.seed, r, experiment))

    def file(self, r: int) -> str:
        return f"record{r + 1}{WRITABLE[self.options.format]}"

    @cached_property
    def parts(self) -> list[Part]:
        n = self.options.refits
        batches = np.array_split(np.arange(n), min(n, MOST_TASKS)) if n else []
        return [
            Part(
                f"refits from {batch[0] + 1}",
                len(batch),
                partial(self._refit, int(batch[0])),
                lambda rows: {"rows": rows},
            )
            for batch in batches
        ]

    def _refit(self, first: int, i: int, journal: Journal) -> Vector | None:
        """The estimates, their standard errors, and which of them ended on a limit."""
        try:
            records = [grouped_like(each, self.recording(r, first + i)) for r, each in enumerate(self.problem.records)]
            fit = refit(replace(self.problem, records=tuple(records)), self.truth, journal)
        except FAILURES:
            return None
        at_limit = np.isin(self.problem.mechanism.free_names, fit.at_limits)
        return np.concatenate([fit.free_values, fit.standard_errors, at_limit]) if fit.success else None

    def result(self, summaries: list[Json]) -> Json:
        refits = self._refits([row for summary in summaries for row in summary["rows"]]) if summaries else None
        return {
            "notes": [*self.basis.cautions, *(_notes(refits) if refits else ())],
            "at": self.basis.at,
            "free_names": self.problem.mechanism.free_names,
            "free_values": self.truth,
            "records": [self._entry(r) for r in range(len(self.sizes))],
            "refits": refits,
            "simulated_spec": None if refits else self._spec(),
            "options": self.options.model_dump(),
        }

    def _entry(self, r: int) -> Json:
        row = self.problem.records[r].summary()
        sizes = {"intervals": self.sizes[r], "raw_intervals": self.lengths[r]}
        file = None if self.options.refits else self.file(r)
        return {key: row[key] for key in ("conc", "tres", "tcrit", "cut")} | sizes | {"file": file}

    def _refits(self, rows: list[list[float | None]]) -> Json:
        if not rows:
            raise InputError("options.refits", "no simulated experiment could be fitted. Simulate more intervals.")
        mechanism = self.problem.mechanism
        estimates, errors, at_limit = np.split(numbers(rows), 3, axis=1)
        summary = [
            {"name": name, "unit": mechanism.units[mechanism.free[i]], "at_limit": int(at_limit[:, i].sum())}
            | recovery(self.truth[i], estimates[:, i], errors[:, i])
            for i, name in enumerate(mechanism.free_names)
        ]
        n = self.options.refits
        return {"n": n, "failed": n - len(rows), "summary": summary, "estimates": estimates}

    def _spec(self) -> Json:
        """A specification of the written records, with the true rates as its guess."""
        spec, mechanism = self.problem.spec, self.problem.mechanism.with_guess(self.truth)
        data = [
            entry.model_dump(include={"conc", "tres", "vectors", "max_open"})
            | {"record": self.file(r), "tcrit": record.cut}
            for r, (entry, record) in enumerate(zip(spec.data, self.problem.records, strict=True))
        ]
        changes = {"title": f"Simulated: {spec.title}"[:1000], "mechanism": section_json(mechanism.written_out())}
        return parse_spec(spec.to_json() | changes | {"data": data}).to_json()


def _notes(refits: Json) -> list[str]:
    notes = []
    if refits["failed"]:
        notes.append(f"{refits['failed']} of {refits['n']} experiments could not be fitted, and are left out.")
    for flag, sentence in (
        ("often_undetermined", "More than one experiment in ten gives no error for"),
        ("biased", "The bias is over a quarter of the spread, and beyond chance, for"),
        ("undercovered", "The 95% intervals hold the true rate too seldom for"),
    ):
        if names := [row["name"] for row in refits["summary"] if row[flag]]:
            notes.append(f"{sentence}: {', '.join(names)}.")
    return notes


def check(job: Job) -> None:
    _build(job, _prepare(job))


def _prepare(job: Job, _: Journal | None = None) -> Arrays:
    return Basis.of_job(job, validated(Options, job.options, "options").rates)._asdict()


def _build(job: Job, arrays: Arrays) -> Simulation:
    return Simulation(job.problem, Basis.stored(arrays), validated(Options, job.options, "options"))


def run(job: Job, task: Task, state: bytes | None, files: Files, control: Control) -> Slice:
    """Without refits, each slice writes one record, and the state is the number written."""
    if job.options.get("refits"):
        return runner(_prepare, _build)(job, task, state, files, control)
    simulation, r = _build(job, _prepare(job)), int(state or 0)
    written = {simulation.file(r): write_recording(simulation.recording(r), simulation.options.format)}
    control.report(Progress("records", r + 1, len(simulation.sizes)))
    if r + 1 < len(simulation.sizes):
        return Slice(written, state=b"%d" % (r + 1))
    return Slice(written | {RESULT: document(job, simulation.result([]))})
