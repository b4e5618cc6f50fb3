"""An idealised recording as its file holds it: what every format is read into."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from core.errors import InputError
from core.types import Indices, Json, Mask, Vector

MAX_INTERVALS = 20_000_000


def check_size(count: int, what: str = "intervals") -> None:
    if count > MAX_INTERVALS:
        raise InputError("", f"{count:,} {what} are more than the limit of {MAX_INTERVALS:,}. Divide the record")


class Tally(NamedTuple):
    dwells: int = 0
    open_dwells: int = 0
    seconds: float = 0.0

    @classmethod
    def of(cls, durations: Vector, is_open: Mask) -> "Tally":
        return cls(len(durations), int(np.count_nonzero(is_open)), float(durations.sum()))


@dataclass(frozen=True, eq=False)
class Recording:
    """Dwells in order, with nothing merged and no dead time imposed. Times are in seconds."""

    durations: Vector
    is_open: Mask
    #: Dwells whose duration is not known.
    unusable: Mask
    #: The first dwell of each continuous stretch.
    firsts: Indices = field(default_factory=lambda: np.zeros(1, np.int64))
    #: When each dwell starts by the file's clock, where the file says.
    clock: Vector | None = None
    #: How far each duration may be out because it is the difference of two single-precision times.
    noise: Vector | None = None
    #: Rows that list an event again. They are not among the dwells.
    repeats: Tally = field(default_factory=Tally)
    format: str = ""
    header: Json = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.durations)

    @cached_property
    def lasts(self) -> Indices:
        """The last dwell of each stretch."""
        return np.asarray(np.append(self.firsts[1:], len(self)) - 1)

    @cached_property
    def starts(self) -> Vector:
        """When each dwell starts. A stretch whose clock goes back is placed at the end of the one before it."""
        if self.clock is None:
            return np.concatenate(([0.0], np.cumsum(self.durations[:-1])))
        before = self.lasts[:-1]
        overlap = np.maximum(self.clock[before] + self.durations[before] - self.clock[before + 1], 0.0)
        return np.asarray(self.clock + np.repeat(np.cumsum(np.append(0.0, overlap)), self.lasts - self.firsts + 1))

    def counts(self) -> Json:
        """What the file holds, as stored: an event that is listed twice is counted twice here, and only here."""
        once = Tally.of(self.durations, self.is_open)
        totals = {name: kept + again for name, kept, again in zip(Tally._fields, once, self.repeats, strict=True)}
        return {"format": self.format, "stretches": len(self.firsts), **totals, "header": self.header}
