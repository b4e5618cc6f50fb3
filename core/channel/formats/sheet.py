"""A table as people keep it: titles, perhaps a header, and then the data."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from core.channel.formats.table import Table, is_number, split
from core.errors import InputError

MOST_TITLES = 200
#: A heading in a table that is separated by spaces keeps the unit that follows it.
SPACED_HEADING = re.compile(r"[^\s(\[]+(?:\s*[(\[][^)\]]*[)\]])?")


@dataclass(frozen=True, eq=False)
class Sheet:
    titles: list[str]
    body: Table

    @classmethod
    def of(cls, table: Table) -> "Sheet":
        """The data start at the first row that is laid out like most of the later ones."""
        layouts = Counter(
            _layout(cells) for cells in table.sample[len(table.sample) // 2 :] if any(map(is_number, cells))
        )
        for usual, _ in layouts.most_common(1):
            numeric = [at for at in range(len(usual)) if all(at < len(other) and other[at] for other in layouts)]
            for index, row in enumerate(table.rows[:MOST_TITLES]):
                if _is_data(_layout(split(row, table.separator)), usual, numeric[:2] or [usual.index(True)]):
                    return cls(table.rows[:index], table[index:])
        raise InputError("", "this is not a record in any known format: it holds no table of numbers")

    @cached_property
    def filled(self) -> list[int]:
        """The columns that hold anything."""
        return sorted({at for cells in self.body.sample for at, cell in enumerate(cells) if cell})

    def headers(self) -> list[list[str]]:
        """Candidates for the header: the last row of the titles, then the last two joined, as when units have a row."""
        rows = [self._headings(title) for title in self.titles[-2:]]
        if len(rows) < 2:
            return rows
        names, units = rows
        return [units, [f"{name} ({units[at]})" if at < len(units) else name for at, name in enumerate(names)]]

    def _headings(self, title: str) -> list[str]:
        title = title.lstrip("#% ")
        return SPACED_HEADING.findall(title) if self.body.separator is None else split(title, self.body.separator)


def _layout(cells: list[str]) -> tuple[bool, ...]:
    return tuple(map(is_number, cells))


def _is_data(layout: tuple[bool, ...], usual: tuple[bool, ...], numeric: list[int]) -> bool:
    """A row of the usual width that starts with a number is data even if it is damaged, so that it gets its error."""
    if len(layout) == len(usual) and layout[0]:
        return True
    return len(layout) > 1 and all(at < len(layout) and layout[at] for at in numeric)
