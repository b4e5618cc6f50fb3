"""A specification made ready to compute with: its mechanism built, and its records read and grouped."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.channel.formats import read_recording
from core.channel.grouping import make_record
from core.channel.mechanism import Concentration, Mechanism
from core.channel.record import Record
from core.channel.recording import MAX_INTERVALS, Recording
from core.channel.sources import build_mechanism
from core.errors import InputError
from core.notes import notes_on
from core.spec import DataSpec, Spec
from core.spec_files import Reader, load_spec, local_reader, read_named
from core.types import Json
from core.validation import suggestion

__all__ = ["Problem", "build_problem", "load", "load_spec", "local_reader"]

Recordings = dict[tuple[object, ...], Recording]


@dataclass(frozen=True)
class Problem:
    """`records` follow `spec.data`."""

    spec: Spec
    mechanism: Mechanism
    records: tuple[Record, ...]

    @property
    def notes(self) -> list[str]:
        """What is allowed in the specification, but may not be what its author expects."""
        return notes_on(self.spec, self.mechanism)

    def describe(self) -> Json:
        """What would be fitted, and the likelihood at the guess, or None where it cannot be computed."""
        from core.channel.likelihood import Likelihood

        likelihood = Likelihood(self.mechanism, self.records, nmax=self.spec.likelihood.nmax)
        ln_likelihood = likelihood.value(self.mechanism.rates(self.mechanism.guess))
        pairs = zip(self.spec.data, self.records, strict=True)
        return {
            "title": self.spec.title,
            "records": [record.summary() | {"record": data.record, "vectors": data.vectors} for data, record in pairs],
            "mechanism": self.mechanism.describe(),
            "search": self.spec.search.method,
            "sampler": self.spec.mcmc.sampler,
            "ln_likelihood": ln_likelihood if math.isfinite(ln_likelihood) else None,
            "log10_likelihood": ln_likelihood / math.log(10) if math.isfinite(ln_likelihood) else None,
            "notes": self.notes,
        }


def load(path: str | os.PathLike[str]) -> Problem:
    """The problem that the specification at `path` sets."""
    return build_problem(load_spec(Path(path)), local_reader(Path(path)))


def build_problem(spec: Spec, read: Reader, recordings: Recordings | None = None) -> Problem:
    """`read` gives the bytes of each file that `spec` names. Whatever is wrong with any of it is raised here.

    `recordings` keeps the files as they were read, for another specification that cuts them otherwise.
    """
    if not spec.data:
        raise InputError("data", "is required: add a [[data]] section for each record")
    mechanism = build_mechanism(spec.mechanism, read)
    _check_priors(spec, mechanism)
    for i, data in enumerate(spec.data):
        _check_concentration(mechanism, data.conc, f"data[{i}]")
    return Problem(spec, mechanism, tuple(_records(spec, read, recordings)))


def _check_priors(spec: Spec, mechanism: Mechanism) -> None:
    for name in spec.mcmc.priors:
        if name not in mechanism.free_names:
            advice = "A constraint sets it." if name in mechanism.rate_names else suggestion(name, mechanism.free_names)
            raise InputError(f"mcmc.priors.{name}", f"{name!r} is not a free rate. {advice}")


def _check_concentration(mechanism: Mechanism, conc: Concentration, place: str) -> None:
    """The states that the channel keeps returning to must be one class, with open and shut members."""
    try:
        live = mechanism.scale(conc) * mechanism.solution.factors > 0
    except InputError as error:
        raise InputError(f"{place}.{error.place}", error.reason) from None
    recurrent = np.asarray(mechanism.scheme.reaches(live).all(axis=0))
    if recurrent[: mechanism.n_open].any() and recurrent[mechanism.n_open :].any():
        return
    fate = f"ends in {mechanism.scheme.named(recurrent)}" if recurrent.any() else "has no single equilibrium"
    cause = "A concentration of 0, or a rate fixed at 0, cuts a transition that it needs to go on opening and shutting."
    raise InputError(f"{place}.conc", f"at {conc} M the channel {fate}. {cause}")


def _records(spec: Spec, read: Reader, recordings: Recordings | None) -> Iterator[Record]:
    total = 0
    for i, data in enumerate(spec.data):
        record = _record(data, read, f"data[{i}]", {} if recordings is None else recordings)
        if (total := total + (record.n_raw or 0)) > MAX_INTERVALS:
            raise InputError(f"data[{i}]", f"brings the records to {total:,} intervals; the limit is {MAX_INTERVALS:,}")
        yield record


def _record(data: DataSpec, read: Reader, place: str, recordings: Recordings) -> Record:
    reading = data.model_dump(include={"format", "time_unit", "columns"})
    source = (data.record, *reading.values())
    content = b"" if source in recordings else read_named(read, data.record, f"{place}.record")
    try:
        if source not in recordings:
            recordings[source] = read_recording(content, data.record, **reading)
        keys = {"conc", "tres", "tcrit", "vectors", "max_open", "exclude"}
        return make_record(recordings[source], **data.model_dump(include=keys))
    except InputError as error:
        if error.place.split("[")[0] in DataSpec.model_fields:
            raise InputError(f"{place}.{error.place}", error.reason) from None
        raise InputError(f"{place}.record" if error.place else place, str(error)) from None
