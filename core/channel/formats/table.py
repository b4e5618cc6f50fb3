"""Rows of cells in a text file, however they are separated and whichever decimal mark they use."""

import csv
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from core.errors import InputError
from core.types import Indices, Mask, Matrix

#: In order of preference. None stands for any run of white space.
SEPARATORS = ("\t", ";", ",", "|", None)
PADDING = " \t;,|\xa0\x1a"
NUMBER = re.compile(r"[+-]?((\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
SWAP_MARKS = str.maketrans(",.", ".,")
SAMPLE_SIZE = 200
LONGEST_ROW = 10_000

Converters = Mapping[int, Callable[[str], float]]


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def split(row: str, separator: str | None) -> list[str]:
    if separator is None:
        return [cell.strip('"') for cell in row.split()]
    return [cell.strip() for cell in next(csv.reader([row], delimiter=separator, skipinitialspace=True))]


@dataclass(frozen=True, eq=False)
class Table:
    """The rows that are not empty, and their line numbers."""

    rows: list[str]
    lines: Indices

    @classmethod
    def of(cls, lines: list[str]) -> "Table":
        rows = [line.rstrip(PADDING) if line.strip(PADDING + '"') else "" for line in lines]
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        if lengths.max(initial=0) > LONGEST_ROW:
            raise InputError(
                f"line {lengths.argmax() + 1}", f"{lengths.max():,} characters are too many for a table's row"
            )
        return cls(list(filter(None, rows)), np.flatnonzero(lengths) + 1)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice | Mask) -> "Table":
        rows = self.rows[which] if isinstance(which, slice) else list(compress(self.rows, which.tolist()))
        return Table(rows, self.lines[which])

    def unindented(self) -> "Table":
        return replace(self, rows=[row.lstrip(PADDING) for row in self.rows])

    def place(self, index: int) -> str:
        return f"line {self.lines[index]}"

    @cached_property
    def separator(self) -> str | None:
        """The separator that leaves the most numbers, and the least of anything else, in the rows that hold any."""

        def score(separator: str | None) -> int:
            rows = ([is_number(cell) for cell in split(row, separator) if cell] for row in self._sampled_rows)
            return sum(3 * sum(numeric) - len(numeric) for numeric in rows if any(numeric))

        return max(SEPARATORS, key=score)

    @cached_property
    def sample(self) -> list[list[str]]:
        """The cells of rows spread evenly through the table."""
        return [split(row, self.separator) for row in self._sampled_rows]

    @property
    def _sampled_rows(self) -> list[str]:
        return self.rows[:: len(self) // SAMPLE_SIZE + 1]

    def numbers(
        self, columns: Sequence[int], *, no_others: bool = False, converters: Converters | None = None
    ) -> Matrix:
        """The given columns, one to a row of the answer. With `no_others`, a row that has further cells is refused."""
        if not self.rows:
            raise InputError("", "the file holds no intervals")
        swapped = self._has_decimal_commas(columns)
        rows = "\n".join(self.rows).translate(SWAP_MARKS).split("\n") if swapped else self.rows
        separator = "." if swapped and self.separator == "," else self.separator
        chosen = None if no_others and list(columns) == list(range(len(columns))) else columns

        def parse(part: list[str]) -> Matrix | None:
            try:
                values = np.loadtxt(
                    part,
                    delimiter=separator,
                    usecols=chosen,
                    converters=converters,
                    comments=None,
                    quotechar='"',
                    ndmin=2,
                )
            except ValueError:
                return None
            return values if values.shape == (len(part), len(columns)) else None

        if (values := parse(rows)) is None:
            index = _first_failure(rows, parse)
            raise InputError(self.place(index), self._fault(index, columns, converters or {}, swapped))
        return np.ascontiguousarray(values.T)

    def _has_decimal_commas(self, columns: Sequence[int]) -> bool:
        cells = [row[at] for row in self.sample for at in columns if at < len(row) and is_number(row[at])]
        commas = [cell for cell in cells if "," in cell]
        if len(commas) <= sum("." in cell for cell in cells):
            return False
        if all(map(THOUSANDS.fullmatch, commas)) and len(commas) < len(self.sample):
            index = next(index for index, row in enumerate(self.rows) if commas[0] in row)
            reason = (
                f"the comma in {commas[0]} may mark decimals or thousands. Save the numbers with neither kind of comma"
            )
            raise InputError(self.place(index), reason)
        return True

    def _fault(self, index: int, columns: Sequence[int], converters: Converters, decimal_commas: bool) -> str:
        cells, shown = split(self.rows[index], self.separator), repr(self.rows[index][:80])
        for at in columns:
            cell = cells[at] if at < len(cells) else ""
            if not cell:
                return f"column {at + 1} is missing from {shown}"
            if at in converters:
                continue
            if "." in cell if decimal_commas else "," in cell:
                mark = "comma" if decimal_commas else "point"
                return (
                    f"{cell[:40]!r} is ambiguous where decimals follow a {mark}. Use one mark, and none for thousands"
                )
            if not is_number(cell):
                return f"{cell[:40]!r} in column {at + 1} is not a number"
        return f"{shown} is not laid out like the other rows"


def _first_failure(rows: list[str], parse: Callable[[list[str]], Matrix | None]) -> int:
    """Bisect, which reads each row about once more."""
    low, high = 0, len(rows)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if parse(rows[low:middle]) is None else (middle, high)
    return low
