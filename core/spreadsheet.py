"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import math
from collections.abc import Iterable
from itertools import chain


def to_csv(header: Iterable[str], rows: Iterable[Iterable[object]], encoding: str = "utf-8") -> bytes:
    """Text that would be run as a formula gets a leading apostrophe, and a number that is not finite is left empty."""
    content = io.BytesIO()
    with io.TextIOWrapper(content, encoding, newline="") as text:
        csv.writer(text).writerows(map(_cell, row) for row in chain([header], rows))
        text.flush()
        return content.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
