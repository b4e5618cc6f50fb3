"""SCAN's binary `.scn` files: a header, then durations (float32, ms), amplitudes (int16) and flags (int8)."""

import math
import struct

import numpy as np

from core.channel.formats.events import Events, flags_of
from core.channel.formats.names import seconds_per_unit
from core.channel.recording import Recording, check_size
from core.errors import InputError
from core.types import Json

#: Version, position of the data (counted from 1), number of intervals, title and date.
PREAMBLE = struct.Struct("<iii70s11s")
SIMULATED = -103
VERSIONS = (SIMULATED, 103, 104)
BYTES_PER_INTERVAL = 7
#: Where an experimental file's header holds these, as float32.
CONDITIONS = {"membrane_potential_mv": 131, "temperature_c": 135, "rms_noise_pa": 268, "filter_khz": 393}
#: The rest of a simulated file's header: tape, patch, potential, unused, amplitude, noise, filter, pA per unit,
#: and two resolutions.
SIMULATED_FIELDS = struct.pack("<24sififfffff", b"", 0, 0, 0, 1, 0, -1, 1, 0, 0)


def recognise(data: bytes) -> bool:
    return len(data) >= 4 and int.from_bytes(data[:4], "little", signed=True) in VERSIONS


def read(data: bytes, time_unit: str | None) -> Recording:
    if not recognise(data) or len(data) < PREAMBLE.size:
        raise InputError("", "this does not begin with the header of a .scn file of version -103, 103 or 104")
    version, position, count, title, date = PREAMBLE.unpack_from(data)
    start = position - 1
    _check_extent(start, count, len(data))
    with np.errstate(invalid="ignore"):
        durations = np.frombuffer(data, "<f4", count, start).astype(np.float64)
    amplitudes = np.frombuffer(data, "<i2", count, start + 4 * count)
    flags = np.frombuffer(data, "u1", count, start + 6 * count)
    header = {"version": version, "title": _text(title), "date": _text(date)}
    events = Events(durations, amplitudes, flags=flags, noun="interval")
    if version != SIMULATED:
        events, header = _to_last_shutting(events), header | _conditions(data[:start])
    return events.recording("scn", seconds_per_unit("ms", time_unit), header)


def write(recording: Recording) -> bytes:
    position = PREAMBLE.size + len(SIMULATED_FIELDS) + 1
    preamble = PREAMBLE.pack(SIMULATED, position, len(recording), b"openshut", b"")
    columns = (recording.durations * 1e3).astype("<f4"), recording.is_open.astype("<i2"), flags_of(recording)
    return b"".join([preamble, SIMULATED_FIELDS, *(column.data for column in columns)])


def _check_extent(start: int, count: int, size: int) -> None:
    if start < PREAMBLE.size or count < 0:
        raise InputError("", f"the header is damaged: it gives {count} intervals, starting at byte {start}")
    if (needed := start + BYTES_PER_INTERVAL * count) > size:
        raise InputError(
            "", f"the file is cut short: its {count:,} intervals need {needed:,} bytes, and it has {size:,}"
        )
    check_size(count)


def _to_last_shutting(events: Events) -> Events:
    """SCAN closes an experimental record with a shutting of unknown length. What follows is not part of the record."""
    shut = np.flatnonzero(events.levels == 0)
    return events.take(slice(shut[-1] + 1)) if len(shut) else events


def _text(field: bytes) -> str:
    return "".join(filter(str.isprintable, field.decode("cp437"))).strip()


def _conditions(header: bytes) -> Json:
    values = {name: struct.unpack_from("<f", header, at)[0] for name, at in CONDITIONS.items() if at + 4 <= len(header)}
    return {name: float(f"{value:.4g}") for name, value in values.items() if math.isfinite(value)}
