"""What the heading of a column, or a name given for it, says that it holds."""

import re
from collections.abc import Sequence

from core.errors import InputError

ROLES = {
    "duration": "duration, durations, dwell, dwells, dwell time, dwell times, interval, intervals, length, lifetime",
    "level": "level, levels, class, state, open, is open",
    "amplitude": "amplitude, amplitudes, amp, ampl, current",
    "flag": "flag, flags",
    "start": "start, t start, start time, event start time",
    "end": "end, stop, t end, t stop, end time, stop time, event end time",
    "sweep": "sweep, segment, episode, episode number, trace, stretch",
    "skip": "skip, ignore, ",
}
_ROLE_OF = {name: role for role, names in ROLES.items() for name in names.split(", ")}
#: The replacement character stands where a micro sign was saved in an older encoding.
_UNITS = {"s": r"s|secs?|seconds?", "ms": r"ms|msecs?|milliseconds?", "us": r"[uµμ\ufffd](s|secs?)|microseconds?"}
_CURRENT_UNIT = re.compile(r"[fpnuµμm]?a")


def unit_of(heading: str) -> str | None:
    """The time unit that ends a heading such as `Duration [us]` or `dwell_ms`."""
    words = _words(heading)
    return next((unit for unit, pattern in _UNITS.items() if words and re.fullmatch(pattern, words[-1])), None)


def role_of(heading: str) -> str | None:
    words = _words(heading)
    if len(words) > 1 and (unit_of(heading) or _CURRENT_UNIT.fullmatch(words[-1])):
        words.pop()
    return _ROLE_OF.get(" ".join(words))


def named_columns(columns: str | Sequence[str]) -> list[str]:
    """The user's names for the columns, from a list or a comma-separated string."""
    names = columns.split(",") if isinstance(columns, str) else list(columns)
    for name in names:
        if role_of(name) is None:
            raise InputError("", f"columns names {name!r}, which is none of {', '.join(ROLES)}")
    return names


def _words(heading: str) -> list[str]:
    return re.findall(r"(?:[^\W_]|\ufffd)+", heading.lower())
