"""Clampfit's table of events. Its header is often edited or missing, so the columns are known by position."""

from functools import cache
from itertools import repeat

import numpy as np

from core.channel.formats.events import UNUSABLE, Events
from core.channel.formats.headings import unit_of
from core.channel.formats.names import seconds_per_unit
from core.channel.formats.sheet import Sheet
from core.channel.formats.table import Table, is_number
from core.channel.recording import Recording

TRACE, LEVEL, STATE, START, END, DWELL = 0, 2, 3, 4, 5, 8
COLUMNS = (TRACE, LEVEL, START, END, DWELL)


def recognise(sheet: Sheet) -> bool:
    """In enough rows, the level is a whole number and the dwell is the time from the start to the end."""
    return sum(_is_event(cells[sheet.filled[0] :]) for cells in sheet.body.sample) > len(sheet.body.sample) / 10


def read(sheet: Sheet, time_unit: str | None) -> Recording:
    indent = sheet.filled[0]
    stated = (unit_of(headings[indent + DWELL]) for headings in sheet.headers() if len(headings) > indent + DWELL)
    unit = seconds_per_unit(next(filter(None, stated), None), time_unit, "ms")
    body = _without_side_notes(sheet.body, indent + DWELL + 1)
    columns = [indent + at for at in (*COLUMNS, STATE)]
    traces, levels, starts, ends, dwells, flags = body.numbers(columns, converters={indent + STATE: cache(_flag)})
    events = Events(dwells, levels, flags, sweeps=traces, starts=starts, ends=ends, rows=body.lines)
    recording = events.recording("clampfit", unit)
    astray = abs(ends - starts - dwells) > 0.15 + 1e-5 * abs(ends) + 0.01 * dwells
    events.refuse(astray, dwells, "the dwell time is {}, which is not the time from this event's start to its end")
    return recording


def _flag(state: str) -> int:
    """An event that was rejected or suppressed stays in the table, with R or S among the letters of its state."""
    return UNUSABLE if "R" in state or "S" in state else 0


def _without_side_notes(body: Table, width: int) -> Table:
    """Leave out the rows that hold something only to the right of the events."""
    if body.separator is None:
        return body
    aside = np.fromiter(map(str.startswith, body.rows, repeat(body.separator * width)), bool, len(body))
    return body[~aside] if aside.any() else body


def _is_event(cells: list[str]) -> bool:
    if len(cells) <= DWELL or not all(is_number(cells[at]) for at in COLUMNS):
        return False
    _, level, start, end, dwell = (float(cells[at].replace(",", ".")) for at in COLUMNS)
    return level.is_integer() and abs(end - start - dwell) < min(0.02 + 1e-6 * abs(end), dwell / 2)
