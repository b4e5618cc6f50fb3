"""Lists of intervals as JSON."""

import json
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from core.channel.formats.events import Events, flags_of
from core.channel.formats.names import seconds_per_unit
from core.channel.recording import Recording
from core.errors import InputError
from core.types import Json, Matrix

MOST_STRETCHES = 100_000

Numbers = Annotated[list[float], Field(fail_fast=True)]


class Stretch(BaseModel):
    """Continuous dwells. Either each has a level, of which 0 is shut, or they alternate from the `first`."""

    model_config = ConfigDict(extra="forbid")

    durations: Numbers = []
    levels: Numbers | None = None
    first: Literal["open", "shut"] | None = None
    flags: Numbers | None = None

    def columns(self, place: str) -> Matrix:
        size = len(self.durations)
        if (self.levels is None) == (self.first is None):
            raise InputError(place, 'give durations, with either levels or "first": "open" or "shut"')
        for name, values in (("levels", self.levels), ("flags", self.flags)):
            if values is not None and len(values) != size:
                raise InputError(place, f"there are {len(values)} {name} for {size} durations")
        levels = (np.arange(size) + (self.first == "open")) % 2 if self.levels is None else self.levels
        return np.array([self.durations, levels, self.flags or np.zeros(size)], dtype=np.float64)


class Document(Stretch):
    version: Literal[1] = 1
    time_unit: str | None = None
    stretches: Annotated[list[Stretch], Field(fail_fast=True, max_length=MOST_STRETCHES)] = []


def read(text: str, time_unit: str | None) -> Recording:
    document = _parse(text)
    if document.stretches and document.durations:
        raise InputError("", "give either durations or stretches, not both")
    parts = [stretch.columns(f"stretches[{at}]") for at, stretch in enumerate(document.stretches)] or [
        document.columns("")
    ]
    durations, levels, flags = np.concatenate(parts, axis=1)
    sweeps = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
    events = Events(durations, levels, flags, sweeps, noun="interval")
    return events.recording("json", seconds_per_unit(document.time_unit, time_unit))


def write(recording: Recording) -> bytes:
    columns: Json = {
        "durations": recording.durations,
        "levels": recording.is_open.view(np.int8),
        "flags": flags_of(recording),
    }
    return json.dumps(
        {"version": 1, "time_unit": "s"} | {name: array.tolist() for name, array in columns.items()}
    ).encode()


def _parse(text: str) -> Document:
    try:
        return Document.model_validate_json(text)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:40]}" for part in first["loc"]).lstrip(".")
        raise InputError(
            place, f"{first['msg']}. A record as JSON is an object with time_unit, durations and levels"
        ) from None
