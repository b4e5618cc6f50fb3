"""The `sensitivity` job: refits with other dead times and critical times, and with each record left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field, StrictBool

from core.analysis import earlier
from core.analysis.documents import numbers
from core.analysis.parts import Arrays, Part, complete, runner
from core.analysis.refit import refit
from core.analysis.steps import Job
from core.errors import InputError
from core.inference.journal import Journal
from core.problem import Problem, load_spec, local_reader
from core.spec import parse_spec, section_json
from core.types import Json, Mask, Matrix, Vector
from core.validation import Number, Section, validated

Factors = Annotated[tuple[Annotated[Number, Field(ge=0.01, le=100)], ...], Field(max_length=50)]


class Options(Section):
    """`tres` and `tcrit` multiply each record's own. A dead time can safely only be raised."""

    tres: Factors = (1.2, 1.5, 2.0)
    tcrit: Factors = (0.5, 0.75, 1.5, 2.0)
    leave_out: StrictBool = True


class Variant(NamedTuple):
    label: str
    change: str
    value: float
    data: list[Json]


def sensitivity(spec: str | Path, **options: Any) -> Json:
    """Fit a specification, refit each variant of it, and say which rates move. `options` are the job's."""
    job = Job("sensitivity", load_spec(Path(spec)), local_reader(Path(spec)), options)
    check(job)
    return complete(Sensitivity(job, _prepare(job)))


def _variants(job: Job, options: Options) -> Iterator[Variant]:
    """A critical time that was chosen automatically stays as it was chosen."""
    data: list[Json] = [
        section_json(entry) | {"tcrit": record.cut}
        for entry, record in zip(job.spec.data, job.problem.records, strict=True)
    ]
    for key, factors in (("tres", options.tres), ("tcrit", options.tcrit)):
        for factor in factors if any(entry[key] for entry in data) else ():
            scaled = [entry | {key: entry[key] and entry[key] * factor} for entry in data]
            yield Variant(f"{key} × {factor:g}", key, factor, scaled)
    for r in range(len(data)) if options.leave_out and len(data) > 1 else ():
        yield Variant(f"without record {r + 1}", "leave_out", r + 1, data[:r] + data[r + 1 :])


@dataclass
class Sensitivity:
    job: Job
    first: Arrays

    def __post_init__(self) -> None:
        self.options = validated(Options, self.job.options, "options")
        self.variants = list(_variants(self.job, self.options))
        self.names = self.job.problem.mechanism.free_names

    @cached_property
    def parts(self) -> list[Part]:
        return [
            Part(each.label, 1, partial(self._refit, each), partial(self._summarise, each)) for each in self.variants
        ]

    def _problem(self, variant: Variant) -> Problem:
        return self.job.variant(parse_spec(self.job.spec.to_json() | {"data": variant.data}))

    def _refit(self, variant: Variant, _: int, journal: Journal) -> Vector | None:
        """The estimates, their standard errors, and the number of intervals."""
        try:
            problem = self._problem(variant)
        except InputError:
            return None
        fit = refit(problem, self.first["values"], journal)
        intervals = sum(record.n_intervals for record in problem.records)
        return np.concatenate([fit.free_values, fit.standard_errors, [intervals]]) if fit.success else None

    def _summarise(self, variant: Variant, rows: Matrix) -> Json:
        if len(rows):
            values, errors = np.split(rows[0, :-1], 2)
            return {"error": None, "intervals": int(rows[0, -1]), "free_values": values, "standard_errors": errors}
        try:
            self._problem(variant)
        except InputError as error:
            return {"error": str(error)}
        return {"error": "the fit did not converge."}

    def _row(self, variant: Variant, fit: Json) -> Json:
        row = {"label": variant.label, "change": variant.change, "value": variant.value}
        if fit["error"]:
            blank = dict.fromkeys(("intervals", "free_values", "standard_errors", "shifts"))
            return row | blank | {"error": fit["error"], "moved": [], "beyond_chance": [], "undetermined": []}
        values, errors = numbers(fit["free_values"]), numbers(fit["standard_errors"])
        shifts = (values - self.first["values"]) / self.first["errors"]
        # Estimates from a set of data and a part of it differ with the difference of their variances (Hausman 1978).
        chance = np.sqrt(abs((errors / values) ** 2 - (self.first["errors"] / self.first["values"]) ** 2))
        unlikely = (abs(shifts) > 1) & (abs(np.log(values / self.first["values"])) > 3 * chance)
        flags = {"moved": abs(shifts) > 1, "beyond_chance": unlikely, "undetermined": np.isnan(errors)}
        return row | fit | {"shifts": shifts} | {key: self._named(chosen) for key, chosen in flags.items()}

    def _named(self, chosen: Mask) -> list[str]:
        return [name for name, flag in zip(self.names, chosen, strict=True) if flag]

    def result(self, summaries: list[Json]) -> Json:
        rows, mechanism = list(map(self._row, self.variants, summaries)), self.job.problem.mechanism
        notes = [f"No result for {row['label']}: {row['error']}" for row in rows if row["error"]]
        if unknown := self._named(np.isnan(self.first["errors"])):
            notes.append(f"The first fit gives no error to measure a move by for: {', '.join(unknown)}.")
        moved, unlikely = (
            [name for name in self.names if any(name in row[key] for row in rows)] for key in ("moved", "beyond_chance")
        )
        if moved:
            notes.append(f"Moves too large for chance, given the data lost or gained: {', '.join(unlikely) or 'none'}.")
        return {
            "notes": [*map(str, self.first["cautions"]), *notes],
            "free_names": self.names,
            "units": [mechanism.units[i] for i in mechanism.free],
            "free_values": self.first["values"],
            "standard_errors": self.first["errors"],
            "moved": moved,
            "beyond_chance": unlikely,
            "variants": rows,
            "options": self.options.model_dump(),
        }


def check(job: Job) -> None:
    earlier.source_of(job, {})
    if not any(_variants(job, validated(Options, job.options, "options"))):
        raise InputError("options", "there is nothing to vary. Give factors for tres or tcrit.")


def _prepare(job: Job, journal: Journal | None = None) -> Arrays:
    source = earlier.source_of(job, {})
    fit = refit(job.problem, source.estimate() if source else job.problem.mechanism.guess, journal)
    if not fit.success:
        raise InputError(
            "mechanism.rates", "the first fit did not converge. Start from a finished fit, or a better guess."
        )
    return {"values": fit.free_values, "errors": fit.standard_errors, "cautions": source.cautions() if source else []}


run = runner(_prepare, Sensitivity)
