"""The words with which a user describes a record's file. Nothing heavy is imported here."""

from core.errors import InputError, NeedsOptions

FORMATS = ("scn", "dwt", "evt", "clampfit", "ascam", "scan", "columns", "json")
WRITABLE = {"scn": ".scn", "dwt": ".dwt", "columns": ".csv", "json": ".json"}
TIME_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "μs": 1e-6}


def seconds_per_unit(stated: str | None, given: str | None, usual: str | None = None) -> float:
    """The unit that the file states, or else the one that the user gave, or else the format's usual one."""
    for unit in (stated, given):
        if unit is not None and unit not in TIME_UNITS:
            raise InputError("", f"{unit!r} is not a time unit: use s, ms or us")
    if stated and given and TIME_UNITS[stated] != TIME_UNITS[given]:
        raise InputError("", f"time_unit is {given!r}, but this file's times are in {stated}. Leave time_unit out")
    unit = stated or given or usual
    if unit is None:
        raise NeedsOptions(
            "time_unit", "the file does not state the unit of its times. Give time_unit (--time-unit): s, ms or us"
        )
    return TIME_UNITS[unit]
