"""Where a job's rates come from: an earlier fit or posterior, its options, or the specification's guess."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from core.analysis.documents import from_json, numbers
from core.analysis.steps import RESULT, Files, Job
from core.channel.mechanism import Mechanism
from core.errors import InputError
from core.types import Json, Matrix, Vector
from core.validation import suggestion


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


def as_rows(mechanism: Mechanism, rates: ArrayLike | None) -> Matrix:
    """A caller's free rates, one vector or draws of it, as rows. None means the guess."""
    rows, k = np.atleast_2d(np.asarray(mechanism.guess if rates is None else rates, dtype=float)), len(mechanism.guess)
    if rows.shape[-1] != k or not rows.size or not (np.isfinite(rows) & (rows >= 0)).all():
        raise InputError("rates", f"must be the {k} free rates, or rows of them, each finite and not negative")
    return rows.reshape(-1, k)


def origin(earlier: Earlier | None, rates: Mapping[str, float]) -> str:
    if earlier:
        return "fit" if earlier.job.kind == "fit" else "posterior"
    return "rates" if rates else "guess"
