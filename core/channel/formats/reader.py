"""Recognising a file's format, and handing the file to its reader."""

import json
import re
from collections.abc import Sequence

from core.channel.formats import clampfit, columns, dwt, evt, scn, workbook
from core.channel.formats.names import FORMATS
from core.channel.formats.sheet import Sheet
from core.channel.formats.table import Table
from core.channel.recording import Recording, check_size
from core.errors import InputError

Names = str | Sequence[str] | None

JSON_START = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{])')


def read(data: bytes, format: str | None, time_unit: str | None, names: Names) -> Recording:
    if format is not None and format not in FORMATS:
        raise InputError("", f"format is {format!r}, which is none of {', '.join(FORMATS)}")
    recording = _read_bytes(data, format, time_unit, names)
    if names is not None and recording.format not in ("columns", "scan", "ascam"):
        raise InputError("", f"a file in the {recording.format} format has fixed columns. Leave columns out")
    return recording


def _read_bytes(data: bytes, format: str | None, time_unit: str | None, names: Names) -> Recording:
    if format == "scn" or (format is None and scn.recognise(data)):
        return scn.read(data, time_unit)
    if workbook.recognise(data) and format != "json":
        return _read_table(Table.of(workbook.lines_of(data)), format, time_unit, names)
    text = data.decode(json.detect_encoding(data), errors="replace")
    if format == "json" or (format is None and JSON_START.match(text)):
        from core.channel.formats import lists

        check_size(text.count(",") // 3)
        return lists.read(text, time_unit)
    return _read_table(Table.of(_lines(text)), format, time_unit, names)


def _lines(text: str) -> list[str]:
    if not text or text.isspace():
        raise InputError("", "the file is empty")
    if "\0" in text:
        reason = (
            "this is binary, and neither .scn nor .xlsx. A raw trace must be idealised first, and .xls saved as .xlsx"
        )
        raise InputError("", reason)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("−", "-")
    check_size(text.count("\n"), "lines")
    return text.split("\n")


def _read_table(table: Table, format: str | None, time_unit: str | None, names: Names) -> Recording:
    if format == "dwt" or (format is None and dwt.recognise(table)):
        return dwt.read(table, time_unit)
    if format == "evt" or (format is None and evt.recognise(table)):
        return evt.read(table, time_unit)
    sheet = Sheet.of(table)
    format = format or _sheet_format(sheet, names)
    return clampfit.read(sheet, time_unit) if format == "clampfit" else columns.read(sheet, format, time_unit, names)


def _sheet_format(sheet: Sheet, names: Names) -> str:
    if columns.recognise_ascam(sheet):
        return "ascam"
    if names is not None:
        return "columns"
    if clampfit.recognise(sheet):
        return "clampfit"
    return "scan" if columns.recognise_scan(sheet) else "columns"
