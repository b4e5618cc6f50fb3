"""Rows of cells in a text file, however they are separated and whichever decimal mark they use."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress

import numpy as np

from core.errors import InputError
from core.types import Indices, Mask, Matrix, Vector

#: In order of preference. None stands for any run of white space.
SEPARATORS = ("\t", ";", ",", "|", None)
PADDING = " \t;,|\xa0\x1a"
EMPTY_CELLS = PADDING + '"'
NUMBER = re.compile(r"[+-]?((\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?|nan|inf(inity)?)", re.IGNORECASE)
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
HUNDREDS = re.compile(r"[+-]?\d{2,3}")
SAMPLE_SIZE = 200
#: People keep other things to the right of a table, so only its first cells are compared.
LEADING_CELLS = 12
LONGEST_ROW = 10_000

Converters = Mapping[int, Callable[[str], float]]


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def split(row: str, separator: str | None) -> list[str]:
    if separator is None:
        return [cell.strip('"') for cell in row.split()]
    return [cell.strip() for cell in next(csv.reader([row], delimiter=separator, skipinitialspace=True))]


def layout_of(cells: list[str]) -> str:
    """A letter for each cell: n for a number, t for other text, and a space for nothing."""
    return "".join("n" if is_number(cell) else "t" if cell else " " for cell in cells[:LEADING_CELLS]).rstrip()


def usual_layout(rows: Iterable[list[str]]) -> tuple[str, int]:
    """The commonest layout that holds a number, or the later one of two, and how many rows have it."""
    layouts = [layout for layout in map(layout_of, rows) if "n" in layout]
    return Counter(reversed(layouts)).most_common(1)[0] if layouts else ("", 0)


@dataclass(frozen=True, eq=False)
class Table:
    """The rows that are not empty, and their line numbers."""

    rows: list[str]
    lines: Indices

    @classmethod
    def of(cls, lines: list[str]) -> "Table":
        rows = [line.rstrip(PADDING) if '"' not in line or line.lstrip(EMPTY_CELLS) else "" for line in lines]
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

    @property
    def sampled(self) -> range:
        """Rows spread evenly through the table, from which its layout is judged."""
        return range(0, len(self), len(self) // SAMPLE_SIZE + 1)

    @cached_property
    def sample(self) -> list[list[str]]:
        return [split(self.rows[index], self.separator) for index in self.sampled]

    @cached_property
    def separator(self) -> str | None:
        """The separator with which the most rows are laid out alike, with the most numbers and the least else."""

        def score(separator: str | None) -> int:
            layout, count = usual_layout(split(self.rows[index], separator) for index in self.sampled)
            return count * (4 * layout.count("n") - layout.count("t"))

        return max(SEPARATORS, key=score)

    def numbers(
        self, columns: Sequence[int], *, no_others: bool = False, converters: Converters | None = None
    ) -> list[Vector]:
        """The given columns. With `no_others`, a row that has further cells is refused."""
        if not self.rows:
            raise InputError("", "the file holds no intervals")
        marks = {at: self._decimal_mark(at) for at in columns}
        usual = "," if "," in marks.values() else "."
        values: dict[int, Vector] = {}
        for mark in ".,":
            if alike := [at for at in columns if (marks[at] or usual) == mark]:
                whole_rows = no_others and alike == list(range(len(columns)))
                words = {at: convert for at, convert in (converters or {}).items() if at in alike}
                values.update(zip(alike, self._parse(alike, mark == ",", whole_rows, words), strict=True))
        return [values[at] for at in columns]

    def _parse(self, columns: list[int], decimal_commas: bool, whole_rows: bool, converters: Converters) -> Matrix:
        """Beside decimal commas a point is spoiled, so that one that marks thousands is refused, not misread."""
        separator = "." if decimal_commas and self.separator == "," else self.separator
        load = partial(np.loadtxt, delimiter=separator, converters=converters, comments=None, quotechar='"', ndmin=2)

        def parse(part: list[str]) -> Matrix | None:
            rows = (row.replace(".", "!").replace(",", ".") for row in part) if decimal_commas else part
            try:
                values = load(rows, usecols=None if whole_rows else columns)
            except ValueError:
                return None
            return values if values.shape == (len(part), len(columns)) else None

        if (values := parse(self.rows)) is None:
            index = _first_failure(self.rows, parse)
            raise InputError(self.place(index), self._fault(index, columns, converters, decimal_commas))
        return np.ascontiguousarray(values.T)

    def _decimal_mark(self, column: int) -> str | None:
        """None if the sampled cells of the column are all whole numbers."""
        cells = [row[column] for row in self.sample if column < len(row) and is_number(row[column])]
        mark = max(".,", key=lambda mark: sum(mark in cell for cell in cells))
        marked = [cell for cell in cells if mark in cell]
        if marked and all(map(THOUSANDS.fullmatch, marked)) and any(map(HUNDREDS.fullmatch, cells)):
            index = next(index for index, row in enumerate(self.rows) if marked[0] in row)
            reason = (
                f"the {mark!r} in {marked[0]} may mark decimals or thousands. Save the numbers without thousands marks"
            )
            raise InputError(self.place(index), reason)
        return mark if marked else None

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
