"""What a user looks at in a record before fitting it."""

from collections.abc import Sequence

import numpy as np

from core.channel.critical_time import automatic_tcrit, critical_times
from core.channel.dead_time import Intervals, Spans, impose_dead_time, longer
from core.channel.formats import read_recording
from core.channel.grouping import Groups, Tcrit, cut_groups
from core.channel.histogram import log_edges
from core.channel.mixture import Mixture, fit_mixture
from core.channel.record import check_times
from core.channel.recording import Recording
from core.channel.stability import running_means
from core.types import Json, Mask, Vector

REASONS = {
    "repeated": "rows that list an event again",
    "missed": "dwells shorter than tres, now part of their neighbours",
    "flagged": "intervals that the file marks as unusable",
    "stretch_ends": "intervals cut short by the start or end of a stretch",
    "excluded": "intervals in an excluded span",
    "max_open": "openings longer than max_open",
    "between_groups": "shuttings longer than tcrit",
    "outside_groups": "shuttings without a usable opening on both sides",
}


def count_record(
    data: bytes,
    name: str = "",
    *,
    format: str | None = None,
    time_unit: str | None = None,
    columns: str | Sequence[str] | None = None,
) -> Json:
    """The file's format, header and counts, as stored."""
    return read_recording(data, name, format=format, time_unit=time_unit, columns=columns).counts()


def describe_record(
    data: bytes,
    name: str = "",
    *,
    format: str | None = None,
    time_unit: str | None = None,
    columns: str | Sequence[str] | None = None,
    tres: float | None = None,
    tcrit: Tcrit = None,
    max_open: float | None = None,
    exclude: Spans = (),
) -> Json:
    """The counts; what is left out, and why; distributions of open and shut times; critical times; and stability."""
    recording = read_recording(data, name, format=format, time_unit=time_unit, columns=columns)
    dead_time = tres or 0.0
    intervals = impose_dead_time(recording, dead_time, max_open, exclude)
    opens, shuts = intervals.open_times, intervals.shut_times
    shut_mixture = fit_mixture(shuts, dead_time)
    cut = automatic_tcrit(shut_mixture, dead_time) if tcrit == "auto" else tcrit
    check_times(dead_time, cut)
    groups = cut_groups(intervals, cut)
    return recording.counts() | {
        "tres": tres,
        "tcrit": cut,
        **_group_counts(intervals, groups),
        "left_out": _left_out(recording, intervals, groups, cut),
        "open": _distribution(opens, fit_mixture(opens, dead_time, max_open), dead_time),
        "shut": _distribution(shuts, shut_mixture, dead_time),
        "critical_times": critical_times(shut_mixture, dead_time),
        "stability": running_means(intervals),
    }


def _group_counts(intervals: Intervals, groups: Groups) -> Json:
    durations, is_open = intervals.durations[groups.members], intervals.is_open[groups.members]
    return {
        "apparent_intervals": len(intervals.durations),
        "groups": len(groups.offsets) - 1,
        "intervals": len(durations),
        "openings": int(is_open.sum()),
        "popen": float(durations[is_open].sum() / durations.sum()) if len(durations) else None,
    }


def _left_out(recording: Recording, intervals: Intervals, groups: Groups, tcrit: float | None) -> list[Json]:
    """Each apparent interval that is in no group is counted once, under the first reason that applies."""
    missed = recording.durations[intervals.missed]
    totals = {"repeated": (recording.repeats.dwells, recording.repeats.seconds), "missed": (len(missed), missed.sum())}
    remaining = ~groups.members
    reasons: dict[str, Mask] = {"between_groups": longer(intervals.durations, tcrit), "outside_groups": ~groups.members}
    for reason, mask in (intervals.faults | reasons).items():
        durations = intervals.durations[mask & remaining]
        totals[reason] = len(durations), durations.sum()
        remaining = remaining & ~mask
    return [
        {"reason": reason, "what": REASONS[reason], "count": count, "seconds": float(seconds)}
        for reason, (count, seconds) in totals.items()
        if count
    ]


def _distribution(durations: Vector, mixture: Mixture | None, tres: float) -> Json:
    edges = log_edges(durations, start=tres) if len(durations) else np.empty(0)
    return {
        "count": len(durations),
        "mean": float(durations.mean()) if len(durations) else None,
        "histogram": {
            "edges": edges.tolist(),
            "counts": np.histogram(durations, edges)[0].tolist() if len(durations) else [],
            "fitted": None if mixture is None else mixture.expected(edges).tolist(),
        },
        "mixture": None if mixture is None else mixture.describe(),
    }
