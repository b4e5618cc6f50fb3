"""QuB's `.dwt`: a `Segment:` line opens each stretch, and each row is a class and a duration in ms."""

import re
from dataclasses import replace

import numpy as np

from core.channel.formats.events import LONGEST, Events
from core.channel.formats.names import seconds_per_unit
from core.channel.formats.sheet import MOST_TITLES
from core.channel.formats.table import Table
from core.channel.recording import Recording
from core.errors import InputError

SEGMENT = re.compile(r"\W*segment:\W*\d", re.IGNORECASE)
START = re.compile(r"start\(ms\):\W*(\d+(?:[.,]\d+)?)", re.IGNORECASE)


def recognise(table: Table) -> bool:
    return any(SEGMENT.match(row) and "dwells" in row.lower() for row in table.rows[:MOST_TITLES])


def read(table: Table, time_unit: str | None) -> Recording:
    """The number of dwells on a `Segment:` line is not used, because other programs get it wrong."""
    heads = [index for index, row in enumerate(table.rows) if ":" in row and SEGMENT.match(row)]
    if not heads:
        raise InputError("", "a .dwt file has a line that starts with 'Segment:', and this one has none")
    is_dwell = np.arange(len(table)) > heads[0]
    is_dwell[heads] = False
    body = table[is_dwell].unindented()
    classes, durations = body.numbers((0, 1), no_others=True)
    segments = np.searchsorted(table.lines[heads], body.lines) - 1
    events = Events(durations, classes, sweeps=segments, rows=body.lines)
    recording = events.recording("dwt", seconds_per_unit("ms", time_unit))
    stated = np.array([_start(table.rows[head]) for head in heads])[segments]
    elapsed = np.cumsum(recording.durations) - recording.durations
    return replace(recording, clock=stated + elapsed - elapsed[np.searchsorted(segments, segments)])


def write(recording: Recording) -> bytes:
    if recording.unusable.any():
        raise InputError("format", "a .dwt file cannot mark the intervals that are unusable. Write scn or columns")
    rows = list(
        map("{}\t{!r}\n".format, recording.is_open.view(np.int8).tolist(), (recording.durations * 1e3).tolist())
    )
    for number, (first, last) in enumerate(zip(recording.firsts, recording.lasts, strict=True), 1):
        rows[first] = f"Segment: {number} Dwells: {last - first + 1}\n{rows[first]}"
    return "".join(rows).encode()


def _start(head: str) -> float:
    match = START.search(head)
    return min(float(match[1].replace(",", ".")) * 1e-3, LONGEST) if match else 0.0
