"""TAC's `.evt`: transitions, each with its sweep, its time in seconds and the level after it."""

from dataclasses import replace

import numpy as np

from core.channel.formats.events import UNUSABLE, Events
from core.channel.formats.names import seconds_per_unit
from core.channel.formats.table import EMPTY_CELLS, Table, is_number, split
from core.channel.recording import Recording
from core.errors import InputError
from core.types import Indices, Matrix, Vector

SWEEP, TIME, LEVEL = 0, 1, 4
MOST_HEADER_ROWS = 100_000


def recognise(table: Table) -> bool:
    return _section(table[:200], "sweeps") is not None


def read(table: Table, time_unit: str | None) -> Recording:
    """n transitions give n − 1 dwells. A dwell is usable only if it lies within one analysed window."""
    head = _section(table[:MOST_HEADER_ROWS], "events")
    if head is None:
        raise InputError("", "a .evt file has a section called Events, and this one has none")
    body = table[head + 1 :].unindented()
    sweeps, times, levels = body.numbers((SWEEP, TIME, LEVEL))
    transitions = Events(np.zeros(len(times)), levels, sweeps=sweeps, starts=times, rows=body.lines)
    transitions.check(1.0)
    windows = _window_numbers(sweeps, times, _windows(table[:head], body.separator))
    leaves = (windows[1:] != windows[:-1]) | (windows[:-1] < 0)
    dwells = replace(
        transitions.take(slice(-1)),
        durations=np.diff(times),
        flags=leaves * np.uint8(UNUSABLE),
        sweeps=np.cumsum(np.append(0, (np.diff(sweeps) != 0) | (np.diff(windows) != 0)))[:-1],
        rows=body.lines[1:],
    )
    return dwells.take(sweeps[1:] == sweeps[:-1]).recording("evt", seconds_per_unit("s", time_unit))


def _section(table: Table, name: str) -> int | None:
    return next((index for index, row in enumerate(table.rows) if row.strip(EMPTY_CELLS).lower() == name), None)


def _windows(header: Table, separator: str | None) -> Matrix:
    """The sweep, start and end of each analysed window, in order."""
    head = _section(header, "segments")
    segments = header[len(header) if head is None else head + 1 :].unindented()
    windows: list[tuple[float, float, float]] = []
    for index, row in enumerate(segments.rows):
        cells = [float(cell.replace(",", ".")) if is_number(cell) else np.nan for cell in split(row, separator)]
        if len(cells) < 2 or not np.isfinite(cells).all() or not 0 <= 2 * cells[1] <= len(cells) - 2:
            raise InputError(
                segments.place(index), "a row of Segments is a sweep, a count, and that many starts and ends"
            )
        windows += [(cells[0], cells[2 + 2 * at], cells[3 + 2 * at]) for at in range(int(cells[1]))]
    return np.array(sorted(window for window in windows if window[2] > window[1])).reshape(-1, 3)


def _window_numbers(sweeps: Vector, times: Vector, windows: Matrix) -> Indices:
    """The window of each transition, or −1 if it is in none. A sweep that lists no windows was analysed whole."""
    if not len(windows):
        return np.zeros(len(times), np.int64)
    # Complex numbers sort by their real part first: here by sweep, then by time.
    latest = np.searchsorted(windows[:, 0] + 1j * windows[:, 1], sweeps + 1j * times, side="right") - 1
    inside = (latest >= 0) & (windows[latest, 0] == sweeps) & (times <= windows[latest, 2])
    return np.where(np.isin(sweeps, windows[:, 0]), np.where(inside, latest, -1), 0)
