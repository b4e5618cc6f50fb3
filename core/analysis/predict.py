"""The `predict` job: what a mechanism predicts of each record, at one set of rates or over a posterior."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from core import limits
from core.analysis import earlier
from core.analysis.earlier import Basis, GivenRates
from core.analysis.parts import Arrays, Part, complete, runner
from core.analysis.steps import Job
from core.channel.predict import dose_response, replicate
from core.channel.predict.bands import bands, flatten, merged
from core.channel.predict.expected import Groups, expected, groups_at
from core.channel.predict.ideal import between_bursts
from core.channel.predict.observed import Observed
from core.errors import InputError
from core.inference.journal import Journal
from core.problem import Problem
from core.spec import Name, Span, States
from core.types import Json, Matrix, Vector
from core.validation import NonNegative, Section, Whole, validated

Seed = Annotated[Whole, Field(ge=0, le=2**63 - 1)]
Rates = Annotated[dict[Name, NonNegative], Field(max_length=limits.MAX_RATES)]
FAILURES = (ArithmeticError, np.linalg.LinAlgError, InputError)


class Options(Section):
    rates: Rates = Field(default_factory=dict)
    draws: Annotated[Whole, Field(ge=2, le=10_000)] = 500
    replicates: Annotated[Whole, Field(ge=0, le=10_000)] = 100
    seed: Seed = 0
    shut_ranges: Annotated[tuple[Span, ...], Field(max_length=12)] | None = None
    ligand: Name | None = None
    between: States | None = None


def predict(problem: Problem, rates: GivenRates = None, **options: Any) -> Json:
    """Predictions at the guess, at one vector of free `rates`, or with bands over rows of them.

    `options` are those of the job, and the result is its document.
    """
    settings = validated(Options, options)
    basis = Basis.given(problem.mechanism, rates)
    return complete(Prediction(problem, basis._replace(rates=earlier.spaced(basis.rates, settings.draws)), settings))


class Prediction:
    def __init__(self, problem: Problem, basis: Basis, options: Options) -> None:
        self.problem, self.basis, self.draws, self.options = problem, basis, basis.rates, options
        self.between = between_bursts(self.problem.mechanism, self.options.between)
        self.ligand = dose_response.ligand_of(self.problem.mechanism, self.options.ligand)
        self._observed: dict[int, Observed] = {}

    @cached_property
    def central(self) -> Vector:
        """The draw nearest to the medians. Unlike the medians themselves, it is sure to be a possible set of rates."""
        ranks = self.draws.argsort(axis=0).argsort(axis=0) - (len(self.draws) - 1) / 2
        return np.asarray(self.draws[(ranks**2).sum(axis=1).argmin()])

    @cached_property
    def parts(self) -> list[Part]:
        parts = [self._dose_response()]
        for r, record in enumerate(self.problem.records):
            parts.append(self._banded(f"record {r + 1}", partial(self._expected, r), partial(self._beside_data, r)))
            verdict = partial(replicate.check, record=record)
            parts.append(Part(f"check {r + 1}", self.options.replicates, partial(self._check_row, r), verdict))
        return parts

    def _banded(self, label: str, tree: Callable[[Vector], Json], finish: Callable[[Json], Json]) -> Part:
        def row(i: int, _: Journal) -> Vector | None:
            try:
                return flatten(tree(self.draws[i]))
            except FAILURES:
                return None

        def summarise(rows: Matrix) -> Json:
            try:
                like = tree(self.central)
            except FAILURES as error:
                raise InputError("rates", f"nothing can be predicted for {label} at these rates: {error}") from None
            return finish(bands(like, rows)) | {"failed_draws": len(self.draws) - len(rows)}

        return Part(label, len(self.draws), row, summarise)

    def _dose_response(self) -> Part:
        mechanism, ligand = self.problem.mechanism, self.ligand
        if ligand is None:
            return Part("dose response", 0, lambda *_: None, lambda _: {})
        curve = dose_response.Curve(mechanism, ligand, self.problem.records, self.central)
        return self._banded("dose response", curve.at, lambda banded: curve.describe() | banded)

    def _data(self, r: int) -> Observed:
        if r not in self._observed:
            self._observed[r] = Observed(self.problem.records[r], self.options.shut_ranges)
        return self._observed[r]

    def _groups(self, r: int, free: Vector) -> Groups:
        return groups_at(self.problem.mechanism, free, self.problem.records[r], self.problem.spec.likelihood.nmax)

    def _expected(self, r: int, free: Vector) -> Json:
        return expected(self._groups(r, free), self._data(r), self.between)

    def _beside_data(self, r: int, predicted: Json) -> Json:
        record, states = self.problem.records[r], self.problem.mechanism.states
        entry: Json = merged(self._data(r).describe(), predicted)
        entry["bursts"]["between"] = [name for name, chosen in zip(states, self.between, strict=True) if chosen]
        conditions = {"max_open": record.max_open, "vectors": replicate.vectors_of(record)}
        return {"label": f"{r + 1} ({_concentration(record.conc)})"} | record.summary() | conditions | entry

    def _check_row(self, r: int, i: int, _: Journal) -> Vector | None:
        free = self.draws[i * len(self.draws) // self.options.replicates]
        try:
            seed = (self.options.seed, r, i)
            return replicate.check_row(self._groups(r, free), self.problem.records[r], self._data(r), seed)
        except FAILURES:
            return None

    def result(self, summaries: list[Json]) -> Json:
        curve, *rest = summaries
        records = [entry | {"check": check} for entry, check in zip(rest[::2], rest[1::2], strict=True)]
        failed = max(summary.get("failed_draws", 0) for summary in summaries)
        notes = [f"At {failed} of the draws nothing could be computed. The bands leave them out."] if failed else []
        return {
            "notes": [*self.basis.cautions, *notes, *(note for record in records for note in self._notes(record))],
            "at": self.basis.at,
            "draws": len(self.draws),
            "failed_draws": failed,
            "free_names": self.problem.mechanism.free_names,
            "free_values": np.median(self.draws, axis=0),
            **{key: curve[key]["value"] if curve else None for key in ("ec50", "max_popen", "hill_slope")},
            "dose_response": curve or None,
            "records": [each if each["check"]["statistics"] else each | {"check": None} for each in records],
            "options": self.options.model_dump(),
        }

    def _notes(self, record: Json) -> list[str]:
        check, name = record["check"], f"Record {record['label']}"
        notes = []
        if outside := [row["label"].lower() for row in check["statistics"] if row["outside"]]:
            notes.append(f"{name} lies outside 95% of simulated records in: {', '.join(outside)}.")
        if lost := self.options.replicates - check["replicates"]:
            notes.append(f"{name}: {lost} simulated records had no usable opening, or would have been too long.")
        return notes


def _concentration(conc: float | Mapping[str, float]) -> str:
    if isinstance(conc, Mapping):
        return ", ".join(f"{_concentration(value)} {ligand}" for ligand, value in conc.items())
    scale, unit = (1e3, "mM") if conc >= 1e-3 else (1e6, "µM") if conc >= 1e-6 or not conc else (1e9, "nM")
    return f"{conc * scale:.4g} {unit}"


def check(job: Job) -> None:
    options = validated(Options, job.options, "options")
    earlier.source_of(job, options.rates)
    between_bursts(job.problem.mechanism, options.between)
    dose_response.ligand_of(job.problem.mechanism, options.ligand)


def _prepare(job: Job, _: Journal) -> Arrays:
    options = validated(Options, job.options, "options")
    return Basis.of_job(job, options.rates, options.draws)._asdict()


def _build(job: Job, arrays: Arrays) -> Prediction:
    return Prediction(job.problem, Basis.stored(arrays), validated(Options, job.options, "options"))


run = runner(_prepare, _build)
