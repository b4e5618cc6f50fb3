"""Where a job's rates come from: an earlier fit or posterior, its options, or the specification's guess."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from core.analysis.documents import from_json, numbers
from core.analysis.steps import RESULT, Files, Job
from core.channel.mechanism import Mechanism
from core.errors import InputError
from core.types import Json, Matrix, Vector
from core.validation import suggestion

GivenRates = ArrayLike | Mapping[str, float] | None
"""A caller's free rates: a vector, rows of draws, some by name with the guess for the rest, or None for the guess."""


class Earlier(NamedTuple):
    """A finished fit or sample job."""

    job: Job
    files: Files
    result: Json

    def chains(self, draws: int) -> Matrix:
        """About `draws` evenly spaced draws after burn-in, with shape (chains, draws of each, rates)."""
        from core.analysis.draws import chains

        kept = [chain.kept() for chain in chains(self.job, self.files)]
        each = min(-(-draws // len(kept)), *map(len, kept))
        return np.array([spaced(chain, each) for chain in kept])

    def estimate(self) -> Vector:
        """The maximum of the likelihood, or the posterior's medians where the chains began without a fit."""
        fit = self.result["fit"]
        return numbers(fit["free_values"] if fit else [row["median"] for row in self.result["summary"]])

    def cautions(self) -> list[str]:
        notes = []
        if self.job.kind == "sample" and not self.result.get("converged"):
            notes.append("The chains did not converge, so nothing taken from their draws can be trusted.")
        if self.job.kind == "fit" and not self.result["fit"]["success"]:
            notes.append("The fit did not converge, so its rates may not be a maximum.")
        if higher := self.result.get("higher_maximum"):
            notes.append(f"These rates belong to a local maximum. Another is higher by {higher['gain']:.4g} in ln L.")
        return notes


def spaced(rows: Matrix, most: int) -> Matrix:
    return np.take(rows, np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(int), axis=0)


def inputs_of(job: Job) -> list[Earlier]:
    for i, (earlier, files) in enumerate(job.inputs):
        if earlier.kind not in ("fit", "sample") or RESULT not in files:
            raise InputError(f"inputs[{i}]", "must be a fit or a sample job that has finished")
    return [Earlier(earlier, files, from_json(files[RESULT])) for earlier, files in job.inputs]


def source_of(job: Job, rates: Mapping[str, float]) -> Earlier | None:
    """The one job that this one takes its rates from, if any. Its records may differ, but not its mechanism."""
    if not job.inputs:
        with_rates(job.problem.mechanism, rates)
        return None
    if len(job.inputs) > 1 or rates:
        raise InputError("inputs", "the rates come from one fit, from one posterior, or from `rates`: give only one")
    [earlier] = inputs_of(job)
    if not _same(job.problem.mechanism, earlier.job.problem.mechanism, earlier.estimate()):
        raise InputError(
            "inputs[0]", "was fitted with another mechanism, or other constraints, than this specification's"
        )
    return earlier


def _same(ours: Mechanism, theirs: Mechanism, free: Vector) -> bool:
    def shape(mechanism: Mechanism) -> list[object]:
        parts = (mechanism.free_names, mechanism.source, mechanism.target, mechanism.ligands)
        return [mechanism.n_open, *map(list, parts)]

    return shape(ours) == shape(theirs) and np.allclose(ours.rates(free), theirs.rates(free), rtol=1e-9, atol=0)


def with_rates(mechanism: Mechanism, rates: Mapping[str, float]) -> Vector:
    """The guess, with these free rates in place of its own."""
    for name in rates:
        if name not in mechanism.free_names:
            raise InputError(f"options.rates.{name}", f"is not a free rate. {suggestion(name, mechanism.free_names)}")
    return numbers([rates.get(name, k) for name, k in zip(mechanism.free_names, mechanism.guess, strict=True)])


class Basis(NamedTuple):
    """Rows of free rates, where they are from, and what to beware of."""

    rates: Matrix
    at: str
    cautions: Sequence[str] = ()

    @classmethod
    def given(cls, mechanism: Mechanism, rates: GivenRates) -> "Basis":
        if rates is None or isinstance(rates, Mapping):
            return cls(with_rates(mechanism, rates or {})[None], "rates" if rates else "guess")
        rows, k = np.atleast_2d(numbers(rates)), len(mechanism.guess)
        if rows.shape[-1] != k or not rows.size or not (np.isfinite(rows) & (rows >= 0)).all():
            raise InputError("rates", f"must be the {k} free rates, or rows of them, each finite and not negative")
        return cls(rows.reshape(-1, k), "posterior" if rows.size > k else "rates")

    @classmethod
    def of_job(cls, job: Job, rates: Mapping[str, float], draws: int = 1) -> "Basis":
        """Where only one row is wanted of a posterior, it is the estimate."""
        if (source := source_of(job, rates)) is None:
            return cls.given(job.problem.mechanism, rates)
        if source.job.kind == "fit" or draws == 1:
            return cls(source.estimate()[None], "fit" if source.result["fit"] else "posterior", source.cautions())
        return cls(spaced(np.concatenate(source.chains(draws)), draws), "posterior", source.cautions())

    @classmethod
    def stored(cls, arrays: Mapping[str, Any]) -> "Basis":
        return cls(arrays["rates"], str(arrays["at"]), list(map(str, arrays["cautions"])))
