"""Reading and writing idealised records. A format is recognised from a file's content, never from its name."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from core.channel.formats.names import WRITABLE
from core.errors import InputError

if TYPE_CHECKING:
    from core.channel.recording import Recording


def read_recording(
    data: bytes,
    name: str = "",
    *,
    format: str | None = None,
    time_unit: str | None = None,
    columns: str | Sequence[str] | None = None,
) -> "Recording":
    """The record in a file of any known format. `name` is only for errors."""
    from core.channel.formats.reader import read

    try:
        return read(data, format, time_unit, columns)
    except InputError as error:
        raise type(error)(", ".join(filter(None, (name, error.place))), error.reason) from None


def write_recording(recording: "Recording", format: str = "scn") -> bytes:
    """The file that `read_recording` reads as `recording`. Only `scn` rounds the durations, to single precision."""
    if format not in WRITABLE:
        raise InputError("format", f"{format!r} cannot be written: choose from {', '.join(WRITABLE)}")
    return bytes(import_module(f"{__name__}.{'lists' if format == 'json' else format}").write(recording))
