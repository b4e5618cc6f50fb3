"""Text and tables for the terminal. Whatever is printed is plain text: neither markup nor control codes act."""

import re
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NUMERIC = re.compile(r"-?\d+(\.\d+)?(e[-+]\d+)?\*?")
_UNBOUNDED = 10_000


def plain(text: str, style: str = "") -> Text:
    """`text` with its control characters written out as escapes."""
    return Text(_CONTROL.sub(lambda match: ascii(match[0])[1:-1], text), style=style)


def say(text: str = "", style: str | None = None) -> None:
    Console().print(plain(text, style or ""), soft_wrap=True)


def warn(text: str) -> None:
    Console(stderr=True).print(plain(text), soft_wrap=True)


def notes(sentences: Iterable[str]) -> None:
    for sentence in sentences:
        say(f"- {sentence}")


def number(value: object) -> str:
    """A float to four figures, with a dash for one that is missing; anything else as it is."""
    if isinstance(value, float):
        rounded = float(f"{value:.4g}")
        return f"{rounded:g}" if abs(rounded) < 1e6 else f"{rounded:.3e}"
    return "-" if value is None else str(value)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.2g} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    """Print rows under a header, numbers to the right. A table wider than the terminal overflows; no cell is cut."""
    cells = [[number(cell) for cell in row] for row in rows]
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, name in enumerate(header):
        numeric = any(_NUMERIC.fullmatch(row[column]) for row in cells)
        grid.add_column(plain(name), justify="right" if numeric else "left")
    for row in cells:
        grid.add_row(*map(plain, row))
    say()
    if title:
        say(title, "bold")
    Console(width=_UNBOUNDED).print(grid)
