"""The table in an Excel workbook, as lines of text."""

import io
import warnings
import zipfile
from itertools import islice
from typing import Any

from core.errors import InputError

MOST_UNPACKED_BYTES = 256 * 2**20
#: Tables of events pack about tenfold. A larger workbook that packs more than this much is not one.
MOST_PACKING, SMALL_BYTES = 40, 16 * 2**20
MOST_ROWS = 2**20
MOST_COLUMNS = 24
MOST_SHEETS = 100
#: A sheet's first rows, in which its table of numbers must start.
OPENING_ROWS = 200


def recognise(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def lines_of(data: bytes) -> list[str]:
    """One line for each row of the one sheet that holds a table of numbers, with tabs between its cells."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return [_line(row) for row in _rows(_data_sheet(_open(data)), MOST_ROWS)]
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise.
        raise InputError(
            "", f"this is a damaged workbook, or an archive of another kind ({str(error)[:80]})"
        ) from error


def _open(data: bytes) -> Any:
    import openpyxl

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    if size > (limit := min(MOST_UNPACKED_BYTES, max(SMALL_BYTES, MOST_PACKING * len(data)))):
        reason = (
            f"the workbook unpacks to {size >> 20:,} MiB, and the limit for a file of its size is {limit >> 20} MiB"
        )
        raise InputError("", f"{reason}. Save the table as CSV")
    return openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)


def _data_sheet(book: Any) -> Any:
    if len(book.worksheets) > MOST_SHEETS:
        raise InputError("", f"the workbook has more than {MOST_SHEETS} sheets. Save the record's sheet on its own")
    sizes = [
        sum(sum(isinstance(cell, int | float) for cell in row) > 1 for row in _rows(sheet, OPENING_ROWS))
        for sheet in book.worksheets
    ]
    tables = [sheet for sheet, size in zip(book.worksheets, sizes, strict=True) if size > max(sizes) / 4]
    if len(tables) > 1:
        names = ", ".join(repr(sheet.title) for sheet in tables)
        raise InputError("", f"the sheets {names} all hold tables of numbers. Save the record's sheet on its own")
    return (tables or book.worksheets)[0]


def _rows(sheet: Any, count: int) -> Any:
    sheet.reset_dimensions()
    return islice(sheet.iter_rows(max_col=MOST_COLUMNS, values_only=True), count)


def _line(row: tuple[object, ...]) -> str:
    cells = ("" if cell is None else " ".join(str(cell)[:80].replace('"', "").split()) for cell in row)
    return "\t".join(cells).rstrip("\t")
