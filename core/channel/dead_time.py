"""From dwells to apparent intervals: the dead time, and what cannot be used."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.channel.record import SINGLE_PRECISION, check_times
from core.channel.recording import Recording
from core.errors import InputError
from core.types import Indices, Mask, Vector

Spans = Sequence[Sequence[float]]

#: However coarse a file's times are, a dwell that falls short of the dead time by more than this part of it is missed.
MOST_NOISE = 0.05
#: Seconds. A dwell this brief is missed even with no dead time.
NO_TIME = 1e-12


@dataclass(frozen=True, eq=False)
class Intervals:
    """Apparent openings and shuttings (s). Usable neighbours alternate, and were continuous in the recording."""

    durations: Vector
    is_open: Mask
    starts: Vector
    #: For each reason, the intervals that it makes unusable.
    faults: dict[str, Mask]
    usable: Mask
    #: The dwells that were too brief to be seen.
    missed: Mask

    @property
    def open_times(self) -> Vector:
        return self.durations[self.usable & self.is_open]

    @property
    def shut_times(self) -> Vector:
        return self.durations[self.usable & ~self.is_open]


def impose_dead_time(
    recording: Recording, tres: float, max_open: float | None = None, exclude: Spans = ()
) -> Intervals:
    """The intervals that are seen if every dwell shorter than `tres` is missed (Colquhoun & Sigworth 1995).

    An apparent opening starts with an open dwell of at least `tres`, and lasts until a shut dwell of at least `tres`;
    likewise a shutting. So the end of a stretch's last interval is never seen, nor is the kind of whatever comes
    before its first resolved dwell. Neither is usable.
    """
    check_times(tres)
    resolved = _resolved(recording, tres)
    heads = _heads(recording, resolved)
    durations, is_open, starts = (
        np.add.reduceat(recording.durations, heads),
        recording.is_open[heads],
        recording.starts[heads],
    )
    durations = np.where(resolved[heads], np.maximum(durations, tres), durations)
    faults = {
        "flagged": _containing(heads, np.flatnonzero(recording.unusable)),
        "stretch_ends": _containing(heads, recording.lasts) | ~resolved[heads],
        "excluded": _overlapping(starts, durations, exclude),
        "max_open": is_open & _too_long(durations, max_open),
    }
    return Intervals(durations, is_open, starts, faults, ~np.logical_or.reduce(list(faults.values())), ~resolved)


def longer(durations: Vector, limit: float | None) -> Mask:
    """Which durations exceed `limit`, if there is one, by more than single-precision noise."""
    return durations > (np.inf if limit is None else limit) * (1 + SINGLE_PRECISION)


def _resolved(recording: Recording, tres: float) -> Mask:
    """The dwells that are seen. A stretch cuts its last dwell short, so that one may have been of any length."""
    noise = 0.0 if recording.noise is None else np.minimum(recording.noise, MOST_NOISE * tres)
    durations = recording.durations
    resolved = (durations >= tres * (1 - SINGLE_PRECISION) - noise) & (durations > NO_TIME)
    resolved[recording.lasts] |= ~recording.is_open[recording.lasts]
    return resolved


def _heads(recording: Recording, resolved: Mask) -> Indices:
    """The first dwell of each apparent interval."""
    is_first = np.zeros(len(recording), bool)
    is_first[recording.firsts] = True
    seen = np.flatnonzero(resolved | is_first)
    kind = np.where(resolved, recording.is_open.view(np.int8), np.int8(2))[seen]
    new = is_first[seen]
    new[1:] |= kind[1:] != kind[:-1]
    return seen[new]


def _containing(heads: Indices, dwells: Indices) -> Mask:
    mask = np.zeros(len(heads), bool)
    mask[np.searchsorted(heads, dwells, side="right") - 1] = True
    return mask


def _too_long(durations: Vector, max_open: float | None) -> Mask:
    if max_open is not None and not max_open > 0:
        raise InputError("max_open", f"{max_open:g} s is not a positive time")
    return longer(durations, max_open)


def _overlapping(starts: Vector, durations: Vector, spans: Spans) -> Mask:
    """The intervals of which any part lies in one of the spans."""
    if not len(spans):
        return np.zeros(len(starts), bool)
    ends = starts + durations
    for index, span in enumerate(spans):
        if len(span) != 2 or not span[0] < span[1]:
            raise InputError(
                f"exclude[{index}]", f"{list(span)} is not a span: give [from, to] in seconds, in that order"
            )
        if span[0] >= ends[-1]:
            reason = f"{span[0]:g} s is after the end of the record ({ends[-1]:g} s). Times are in seconds"
            raise InputError(f"exclude[{index}]", reason)
    opened, closed = np.sort(np.asarray(spans, dtype=np.float64), axis=0).T
    return np.searchsorted(opened, ends, side="left") > np.searchsorted(closed, starts, side="right")
