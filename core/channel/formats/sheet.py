"""A table as people keep it: titles, perhaps a header, and then the data."""

import re
from dataclasses import dataclass
from functools import cached_property

from core.channel.formats.headings import unit_of
from core.channel.formats.table import Table, layout_of, split, usual_layout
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
        usual, count = usual_layout(table.sample)
        for index, row in enumerate(table.rows[:MOST_TITLES] if count else ()):
            if _is_data(layout_of(split(row, table.separator)), usual):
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
        return [units, [_with_unit(name, "".join(units[at : at + 1])) for at, name in enumerate(names)]]

    def _headings(self, title: str) -> list[str]:
        title = title.lstrip("#% ")
        return SPACED_HEADING.findall(title) if self.body.separator is None else split(title, self.body.separator)


def _with_unit(name: str, unit: str) -> str:
    return name if unit_of(unit) in (None, unit_of(name)) else f"{name} {unit}"


def _is_data(layout: str, usual: str) -> bool:
    """A row of the usual width that starts with a number is data even if it is damaged, so that it gets its error."""
    numbers = [at for at, kind in enumerate(usual) if kind == "n"]
    return (len(layout) == len(usual) and layout.startswith("n")) or all(
        layout[at : at + 1] == "n" for at in numbers[:2]
    )
