"""Which intervals a set of rates explains worst, and which it explains better than another set does."""

from collections.abc import Sequence

import numpy as np

from core.channel.record import Record
from core.types import Json, Vector

LISTED = 10


def worst_intervals(records: Sequence[Record], ln_densities: Sequence[Vector]) -> list[Json]:
    """The least likely intervals, each given those before it in its group.

    `ln_density` is per unit of ln t, as on a histogram with a log axis: per second, every long interval looks unlikely.
    """
    per_log = [density + np.log(record.durations) for record, density in zip(records, ln_densities, strict=True)]
    return _extremes(records, per_log, "ln_density", -1)


def most_improved(records: Sequence[Record], gains: Sequence[Vector]) -> list[Json]:
    """The single intervals whose terms in ln L gain most."""
    return _extremes(records, gains, "gain", 1)


def improved_classes(records: Sequence[Record], gains: Sequence[Vector]) -> list[Json]:
    """Where ln L gains most, with each record's open and shut times sorted into decades."""
    rows: list[Json] = []
    for i, (record, gain) in enumerate(zip(records, gains, strict=True)):
        decades = np.floor(np.log10(np.maximum(record.durations, 1e-12))).astype(np.int64)
        first = int(decades.min())
        classes = 2 * (decades - first) + record.is_open
        counts, totals = np.bincount(classes), np.bincount(classes, gain)
        for each in np.flatnonzero(totals > 0).tolist():
            start = 10.0 ** (each // 2 + first)
            span = {"record": i, "kind": _kind(each % 2), "from": max(start, record.tres), "to": 10 * start}
            rows.append(span | {"intervals": int(counts[each]), "gain": float(totals[each])})
    return sorted(rows, key=lambda row: -row["gain"])[:LISTED]


def _extremes(records: Sequence[Record], scores: Sequence[Vector], key: str, sign: int) -> list[Json]:
    rows = [
        _interval(record, index) | {"record": i, key: float(score[index])}
        for i, (record, score) in enumerate(zip(records, scores, strict=True))
        for index in np.argpartition(-sign * score, min(LISTED, len(score) - 1))[:LISTED].tolist()
    ]
    return sorted(rows, key=lambda row: (-sign * row[key], row["record"], row["group"], row["index"]))[:LISTED]


def _interval(record: Record, index: int) -> Json:
    group = int(np.searchsorted(record.offsets, index, side="right")) - 1
    place = index - int(record.offsets[group])
    return {
        "group": group,
        "index": place,
        "kind": _kind(place % 2 == 0),
        "duration": float(record.durations[index]),
        "time": None if record.times is None else float(record.times[index]),
    }


def _kind(is_open: int) -> str:
    return "open" if is_open else "shut"
