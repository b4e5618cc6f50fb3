"""Cutting apparent intervals into the groups that the likelihood takes."""

from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from core.channel.dead_time import Intervals, Spans, impose_dead_time, longer
from core.channel.formats import read_recording
from core.channel.record import Concentration, Record, check_times
from core.channel.recording import Recording
from core.errors import InputError
from core.types import Indices, Mask, Vector

Tcrit = float | Literal["auto"] | None


class Groups(NamedTuple):
    #: The intervals that are in a group.
    members: Mask
    #: Where each group starts among the members, and where the last one stops.
    offsets: Indices


def cut_groups(intervals: Intervals, tcrit: float | None) -> Groups:
    """Runs of usable intervals from an opening to an opening, with no shutting longer than `tcrit`."""
    openings = intervals.usable & intervals.is_open
    links = intervals.usable & ~intervals.is_open & ~longer(intervals.durations, tcrit)
    links &= np.append(False, openings[:-1]) & np.append(openings[1:], False)
    members = openings | links
    begins = openings & ~np.append(False, links[:-1])
    return Groups(members, np.flatnonzero(np.append(begins[members], True)))


def make_record(
    recording: Recording,
    *,
    conc: Concentration,
    tres: float,
    tcrit: Tcrit,
    vectors: str,
    max_open: float | None = None,
    exclude: Spans = (),
) -> Record:
    """Impose the dead time on a recording and cut it into groups, for `chs` or `equilibrium` vectors."""
    if vectors not in ("chs", "equilibrium"):
        raise InputError("vectors", f'{vectors!r} is neither "chs" nor "equilibrium"')
    if vectors == "chs" and tcrit is None:
        raise InputError("tcrit", 'CHS vectors need one. Give tcrit, or use vectors = "equilibrium"')
    intervals = impose_dead_time(recording, tres, max_open, exclude)
    cut = _automatic_tcrit(intervals, tres) if tcrit == "auto" else tcrit
    check_times(tres, cut)
    members, offsets = cut_groups(intervals, cut)
    if not members.any():
        raise InputError("", _why_empty(recording, intervals, tres))
    return Record.from_arrays(
        conc,
        intervals.durations[members],
        offsets,
        tres,
        tcrit=cut if vectors == "chs" else None,
        n_raw=len(recording),
        n_apparent=len(intervals.durations),
        times=intervals.starts[members],
        cut=cut,
        max_open=max_open,
    )


def read_idealized_bursts(
    filename: str | Path,
    tau: float,
    tcrit: float | None,
    *,
    format: str | None = None,
    time_unit: str | None = None,
    columns: str | list[str] | None = None,
) -> list[Vector]:
    """The groups of a file in any format that is read, with dead time `tau` (s). The sign of `tcrit` is ignored."""
    data = Path(filename).read_bytes()
    recording = read_recording(data, str(filename), format=format, time_unit=time_unit, columns=columns)
    cut = None if tcrit is None else abs(tcrit)
    return list(make_record(recording, conc=0.0, tres=tau, tcrit=cut, vectors="equilibrium").groups)


def _automatic_tcrit(intervals: Intervals, tres: float) -> float:
    from core.channel.critical_time import automatic_tcrit
    from core.channel.mixture import fit_mixture

    return automatic_tcrit(fit_mixture(intervals.shut_times, tres), tres)


def _why_empty(recording: Recording, intervals: Intervals, tres: float) -> str:
    if recording.is_open.all():
        return "the record has no shut dwells. A shut dwell must have a level or amplitude of exactly 0"
    if not recording.is_open.any():
        return "the record has no openings"
    if intervals.missed[recording.is_open].all():
        return f"no opening is as long as tres ({tres:g} s). Times are in seconds: check tres, and the file's time_unit"
    return "no opening is usable: each is flagged, excluded, longer than max_open, or the last interval of its stretch"
