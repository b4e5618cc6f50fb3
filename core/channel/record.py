"""A record in the form that the likelihood takes: groups of alternating open and shut times."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from core.errors import InputError
from core.types import Indices, Json, Mask, Vector

Concentration = float | Mapping[str, float]

#: Durations this close, in proportion, are the same duration stored in single precision.
SINGLE_PRECISION = 1e-6


class Record:
    """One experiment: `groups` of apparent intervals (s) at concentration `conc` (M), with dead time `tres` imposed.

    Each group starts and ends with an opening. A number for `tcrit` selects CHS vectors, and None equilibrium
    vectors. `n_raw` and `n_apparent` count the intervals before and after the dead time was imposed.

    Group `i` is `durations[offsets[i]:offsets[i + 1]]`. `times` holds the start of each interval in the recording,
    if known, and `cut` the shut time at which the groups were cut, whichever vectors are used. Openings longer
    than `max_open` were left out.
    """

    def __init__(
        self,
        conc: Concentration,
        groups: Sequence[ArrayLike],
        tres: float,
        tcrit: float | None = None,
        n_raw: int | None = None,
        n_apparent: int | None = None,
    ) -> None:
        arrays = [np.asarray(group, dtype=np.float64) for group in groups]
        if any(array.ndim != 1 for array in arrays):
            raise InputError("groups", "each group must be a list of durations. For a single group, pass [durations]")
        self.conc = conc
        self.tres = tres
        self.tcrit = tcrit
        self.cut = tcrit
        self.durations: Vector = np.concatenate([np.empty(0), *arrays])
        self.offsets: Indices = np.cumsum([0, *map(len, arrays)], dtype=np.int64)
        self.times: Vector | None = None
        self.max_open: float | None = None
        self.n_raw = n_raw
        self._n_apparent = n_apparent

    @classmethod
    def from_arrays(
        cls,
        conc: Concentration,
        durations: Vector,
        offsets: Indices,
        tres: float,
        tcrit: float | None = None,
        n_raw: int | None = None,
        n_apparent: int | None = None,
        *,
        times: Vector | None = None,
        cut: float | None = None,
        max_open: float | None = None,
    ) -> "Record":
        """A record of groups that already lie end to end. The arrays are not copied."""
        record = cls(conc, (), tres, tcrit, n_raw, n_apparent)
        record.durations, record.offsets, record.times, record.max_open = durations, offsets, times, max_open
        record.cut = tcrit if cut is None else cut
        return record

    @cached_property
    def groups(self) -> tuple[Vector, ...]:
        return tuple(self.durations[start:stop] for start, stop in pairwise(self.offsets.tolist()))

    @cached_property
    def is_open(self) -> Mask:
        """Which of `durations` are openings."""
        place_in_group = np.arange(self.n_intervals) - np.repeat(self.offsets[:-1], np.diff(self.offsets))
        return np.asarray(place_in_group % 2 == 0)

    @property
    def n_groups(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_intervals(self) -> int:
        return len(self.durations)

    @property
    def n_openings(self) -> int:
        return int(((np.diff(self.offsets) + 1) // 2).sum())

    @property
    def n_apparent(self) -> int:
        return self.n_intervals if self._n_apparent is None else self._n_apparent

    def as_lists(self) -> list[list[float]]:
        return [group.tolist() for group in self.groups]

    def check(self) -> None:
        """Raise an `InputError`, which is a `ValueError`, unless the likelihood of this record is defined."""
        check_times(self.tres, self.tcrit)
        if self.n_groups == 0:
            raise InputError("groups", "the record is empty: it has no groups")
        sizes = np.diff(self.offsets)
        for group in np.flatnonzero(sizes % 2 == 0)[:1]:
            reason = (
                f"{sizes[group]} intervals is an even number. A group starts and ends with an opening, so it is odd"
            )
            raise InputError(f"groups[{group}]", reason)
        possible = np.isfinite(self.durations) & (self.durations >= self.tres * (1 - SINGLE_PRECISION))
        for index in np.flatnonzero(~possible)[:1]:
            group = np.searchsorted(self.offsets, index, side="right") - 1
            reason = f"{self.durations[index]:g} s is not a finite duration of at least tres ({self.tres:g} s)"
            raise InputError(f"groups[{group}][{index - self.offsets[group]}]", reason)

    def summary(self) -> Json:
        """This record's row in a result. `tcrit` is None with equilibrium vectors, and `cut` is given with either."""
        return {
            "conc": dict(self.conc) if isinstance(self.conc, Mapping) else self.conc,
            "tres": self.tres,
            "tcrit": self.tcrit,
            "cut": self.cut,
            "groups": self.n_groups,
            "intervals": self.n_intervals,
            "openings": self.n_openings,
            "raw_intervals": self.n_raw,
        }

    def __repr__(self) -> str:
        return f"Record({', '.join(f'{key}={value}' for key, value in self.summary().items())})"


def check_times(tres: float, tcrit: float | None = None) -> None:
    """Refuse a dead time, or a critical shut time, that no record can have."""
    if not 0 <= tres < np.inf:
        raise InputError("tres", f"{tres:g} s is not a dead time: it must be finite and not negative")
    if tcrit is None:
        return
    if not np.isfinite(tcrit):
        raise InputError("tcrit", f"{tcrit:g} is not a time. Leave tcrit out to cut no groups")
    if tcrit < tres:
        hint = f": did you mean {tcrit * 1e3:g}?" if tcrit * 1e3 > tres else ""
        raise InputError("tcrit", f"{tcrit:g} s is shorter than tres ({tres:g} s). Times are in seconds{hint}")


def trim_to_openings(intervals: ArrayLike, amplitudes: ArrayLike) -> Vector:
    """The part of `intervals` from its first opening to its last. An amplitude of zero means shut."""
    durations, levels = np.asarray(intervals, dtype=np.float64), np.asarray(amplitudes)
    if durations.shape != levels.shape:
        raise InputError("amplitudes", f"there are {levels.size} of them for {durations.size} intervals")
    openings = np.flatnonzero(levels)
    return durations[openings[0] : openings[-1] + 1] if len(openings) else durations[:0]
