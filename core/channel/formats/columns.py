"""Tables whose columns are named by their header or by the user: plain columns, ASCAM's events, and SCAN's text."""

from collections.abc import Sequence

import numpy as np

from core.channel.formats.events import Events, are_flags, flags_of
from core.channel.formats.headings import named_columns, role_of, unit_of
from core.channel.formats.names import seconds_per_unit
from core.channel.formats.sheet import Sheet
from core.channel.formats.table import Converters, is_number
from core.channel.recording import Recording
from core.errors import InputError, NeedsOptions

SCAN_COLUMNS = ("duration", "amplitude", "flag")
LEVEL_WORDS = {"open": 1.0, "o": 1.0, "true": 1.0, "shut": 0.0, "closed": 0.0, "c": 0.0, "false": 0.0}
#: SCAN writes seconds, and resolves events far briefer than this. Longer medians suggest a table in another unit.
LONGEST_SCAN_MEDIAN = 0.02

#: For each role, its column and that column's heading.
Layout = dict[str, tuple[int, str]]


def header_of(sheet: Sheet) -> list[str] | None:
    """The headings, if they name a duration and a level."""
    for headings in sheet.headers():
        roles = set(map(role_of, headings))
        if "duration" in roles and roles & {"level", "amplitude"}:
            return headings
    return None


def recognise_ascam(sheet: Sheet) -> bool:
    return any(heading.lower() == "episode number" for heading in header_of(sheet) or ())


def recognise_scan(sheet: Sheet) -> bool:
    """Three columns with no header: brief fractional times, amplitudes of which some are zero, and SCAN's flags."""
    rows = [[cell for cell in cells if cell] for cells in sheet.body.sample]
    numeric = [
        [float(cell.replace(",", ".")) for cell in row] for row in rows if all(map(is_number, row)) and len(row) == 3
    ]
    if len(numeric) <= len(rows) / 2 or header_of(sheet):
        return False
    durations, amplitudes, flags = np.nan_to_num(numeric).T
    brief = 0 < np.sort(durations)[len(durations) // 2] < LONGEST_SCAN_MEDIAN
    few_levels = len(numeric) < len(sheet.body) or (amplitudes == 0).any()
    return bool(brief and few_levels and amplitudes.any() and are_flags(flags).mean() > 0.5)


def read(sheet: Sheet, format: str, time_unit: str | None, columns: str | Sequence[str] | None) -> Recording:
    layout = _layout(sheet, SCAN_COLUMNS if format == "scan" and columns is None else columns)
    unit = seconds_per_unit(_stated_unit(sheet, layout), time_unit, "s" if format == "scan" else None)
    level = "level" if "level" in layout else "amplitude"
    roles = [role for role in layout if role in (level, "duration", "flag", "start", "end", "sweep")]
    wanted = [layout[role][0] for role in roles]
    numbers = sheet.body.numbers(wanted, no_others=wanted == sheet.filled, converters=_words(sheet, layout[level][0]))
    values = dict(zip(roles, numbers, strict=True))
    # ASCAM's t_stop is the time of an event's last sample, which is not when the event ends.
    ends = None if format == "ascam" else values.get("end")
    durations = values["duration"] if "duration" in values else values["end"] - values["start"]
    starts = values.get("start", None if ends is None else ends - durations)
    events = Events(durations, values[level], values.get("flag"), values.get("sweep"), starts, ends, sheet.body.lines)
    return events.recording(format, unit)


def write(recording: Recording) -> bytes:
    columns = recording.durations.tolist(), recording.is_open.view(np.int8).tolist(), flags_of(recording).tolist()
    return "".join(["duration (s),level,flag\n", *map("{!r},{},{}\n".format, *columns)]).encode()


def _layout(sheet: Sheet, columns: str | Sequence[str] | None) -> Layout:
    if columns is not None:
        names = named_columns(columns)
        if len(names) != len(sheet.filled):
            reason = f"the file has {len(sheet.filled)} columns, and columns names {len(names)}"
            raise InputError("", f"{reason}. Name each one, with 'skip' for any that is not needed")
        return _roles(list(zip(sheet.filled, names, strict=True)))
    if (headings := header_of(sheet)) is None:
        raise NeedsOptions(
            "columns",
            f"the file does not say what its {len(sheet.filled)} columns hold. Give columns and time_unit "
            "(such as --columns level,duration --time-unit ms)",
        )
    for row, cells in zip(sheet.body.sampled, sheet.body.sample, strict=True):
        if any(map(is_number, cells[len(headings) :])):
            reason = "this row has more numbers than the header has names, so the names may not be above their columns"
            raise InputError(sheet.body.place(row), f"{reason}. Mend the header, or give columns")
    return _roles(list(enumerate(headings)))


def _roles(headings: list[tuple[int, str]]) -> Layout:
    layout: Layout = {}
    for at, heading in headings:
        role = role_of(heading)
        if role in layout:
            raise NeedsOptions(
                "columns", f"{layout[role][1]!r} and {heading!r} both name the {role}. Say which with columns"
            )
        if role and role != "skip":
            layout[role] = at, heading
    if not (layout.keys() & {"level", "amplitude"} and ("duration" in layout or layout.keys() >= {"start", "end"})):
        raise InputError("", "columns must name a level or an amplitude, and a duration or a start and an end")
    return layout


def _stated_unit(sheet: Sheet, layout: Layout) -> str | None:
    times = [layout[role] for role in ("duration", "start", "end") if role in layout]
    headings = header_of(sheet) or next(iter(sheet.headers()), [])
    names = [name for at, given in times for name in (given, *headings[at : at + 1])]
    units = sorted({unit for unit in map(unit_of, names) if unit})
    if len(units) > 1:
        raise InputError("", f"the times are in both {' and '.join(units)}. With columns, skip the start and the end")
    return units[0] if units else None


def _words(sheet: Sheet, column: int) -> Converters | None:
    """How to read a column of levels that are written as words."""
    if not any(cell.lower() in LEVEL_WORDS for cells in sheet.body.sample for cell in cells[column : column + 1]):
        return None
    return {column: lambda cell: LEVEL_WORDS[cell.strip().lower()]}
