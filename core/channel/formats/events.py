"""Columns of events, as any reader finds them, checked and turned into a recording."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.channel.recording import Recording, Tally, check_size
from core.errors import InputError
from core.types import Indices, Json, Mask, Vector

Column = NDArray[Any]

#: SCAN's flag bits.
UNUSABLE, FIRST_OF_SWEEP, LAST_OF_SWEEP = 8, 32, 64
#: Seconds by which one event's end and the next one's start may differ through rounding alone.
ROUNDING = 5e-6
#: Seconds. Anything longer than this, about four months, comes from a damaged file or a wrong unit.
LONGEST = 1e7


@dataclass(frozen=True, eq=False)
class Events:
    """One entry per row of a file. Times are in the file's unit, and a level of zero is shut."""

    durations: Vector
    levels: Column
    flags: Column | None = None
    sweeps: Column | None = None
    starts: Vector | None = None
    ends: Vector | None = None
    #: The number by which an error names each row; by default they count from 1.
    rows: Indices | None = None
    noun: str = "line"

    def take(self, which: slice | Mask) -> "Events":
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        chosen: Json = {name: column[which] for name, column in columns.items() if isinstance(column, np.ndarray)}
        return replace(self, **chosen)

    def refuse(self, bad: Mask, values: Column, reason: str) -> None:
        """Raise for the first bad row. `reason` has a place for its value."""
        if bad.any():
            index = int(bad.argmax())
            row = index + 1 if self.rows is None else self.rows[index]
            raise InputError(f"{self.noun} {row}", reason.format(f"{values[index]:g}"))

    def recording(self, format: str, unit: float, header: Json | None = None) -> Recording:
        """`unit` is the file's unit of time in seconds."""
        self.check(unit)
        repeated = self._repeated()
        events = self.take(~repeated) if repeated.any() else self
        noise = events._noise()
        return Recording(
            durations=events.durations * unit,
            is_open=events.levels != 0,
            unusable=events._flagged(UNUSABLE),
            firsts=events._firsts(ROUNDING / unit if noise is None else np.maximum(ROUNDING / unit, 1.5 * noise[:-1])),
            clock=None if events.starts is None else events.starts * unit,
            noise=None if noise is None else noise * unit,
            repeats=Tally.of(self.durations[repeated] * unit, self.levels[repeated] != 0),
            format=format,
            header=header or {},
        )

    def check(self, unit: float) -> None:
        if not len(self.durations):
            raise InputError("", "the file holds no intervals")
        check_size(len(self.durations))
        times = {"duration": self.durations, "start": self.starts, "end": self.ends}
        for name, column in (times | {"level": self.levels, "flag": self.flags, "sweep": self.sweeps}).items():
            if column is not None and column.dtype.kind == "f":
                self.refuse(~np.isfinite(column), column, f"the {name} is {{}}, which is not a finite number")
                if name in times:
                    self.refuse(abs(column) > LONGEST / unit, column, f"the {name} is {{}}, longer than any recording")
        self.refuse(self.durations < 0, self.durations, "the duration is {}, and a duration cannot be negative")
        if self.flags is not None and self.flags.dtype.kind == "f":
            self.refuse(~are_flags(self.flags), self.flags, "the flag is {}, which is not a whole number from 0 to 127")

    def _flagged(self, bit: int) -> Mask:
        if self.flags is None:
            return np.zeros(len(self.durations), bool)
        return np.asarray(self.flags.astype(np.uint8, copy=False) & bit != 0)

    def _repeated(self) -> Mask:
        """Rows that give the sweep, start, duration and level of an earlier row."""
        repeated = np.zeros(len(self.durations), bool)
        if self.starts is None:
            return repeated
        sweeps = np.zeros_like(self.starts) if self.sweeps is None else self.sweeps
        if ((np.diff(sweeps) > 0) | ((np.diff(sweeps) == 0) & (np.diff(self.starts) > 0))).all():
            return repeated
        order = np.lexsort((self.starts, sweeps))
        same = [np.diff(column[order]) == 0 for column in (sweeps, self.starts, self.durations, self.levels)]
        repeated[order[1:]] = np.logical_and.reduce(same)
        return repeated

    def _noise(self) -> Vector | None:
        """The spacing of single-precision numbers at each event's end, if the ends are such numbers.

        Clampfit subtracts such times, so a dwell of 0.1 ms that lies 10 s into a record may be listed as 0.0995 ms.
        """
        if self.ends is None:
            return None
        single = self.ends.astype(np.float32)
        printed = 1e-6 + 1e-9 * abs(self.ends)
        return np.spacing(abs(single)).astype(np.float64) if (abs(single - self.ends) <= printed).all() else None

    def _firsts(self, tolerance: float | Vector) -> Indices:
        """A stretch starts with each sweep, and wherever an event does not start as the one before it ends."""
        breaks = self._flagged(FIRST_OF_SWEEP)[1:] | self._flagged(LAST_OF_SWEEP)[:-1]
        if self.sweeps is not None:
            breaks |= self.sweeps[1:] != self.sweeps[:-1]
        if self.starts is not None:
            ends = self.starts + self.durations if self.ends is None else self.ends
            breaks |= abs(self.starts[1:] - ends[:-1]) > tolerance
        return np.flatnonzero(np.append(True, breaks))


def are_flags(values: Vector) -> Mask:
    return np.asarray((values >= 0) & (values < 128) & (values == np.floor(values)))


def flags_of(recording: Recording) -> NDArray[np.uint8]:
    """SCAN's flags for a recording's dwells."""
    flags = recording.unusable * np.uint8(UNUSABLE)
    flags[recording.firsts[1:]] |= FIRST_OF_SWEEP
    return np.asarray(flags, np.uint8)
