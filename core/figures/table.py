"""A figure's numbers as CSV: a row for each point, bar or cell."""

import csv
import io
import math
from collections.abc import Iterator
from itertools import pairwise

from core.types import Json

COLUMNS = ("panel", "series", "kind", "x_label", "y_label", "x", "x_end", "y", "y_end", "low", "high", "z")


def as_csv(panels: list[Json]) -> bytes:
    """UTF-8 with a byte-order mark, without which spreadsheets misread µ and ×."""
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS)
    writer.writeheader()
    for panel in panels:
        where = {"panel": panel["title"], "x_label": panel["x"]["label"], "y_label": panel["y"]["label"]}
        for layer in panel["layers"]:
            for row in _rows(layer):
                row |= {key: panel[key]["ticks"][row[key]] for key in "xy" if "ticks" in panel[key] and key in row}
                row |= where | {"series": layer["label"], "kind": layer["kind"]}
                writer.writerow({key: _cell(value) for key, value in row.items()})
    return text.getvalue().encode("utf-8-sig")


def _rows(layer: Json) -> Iterator[Json]:
    if layer["kind"] == "cells":
        for (y, y_end), line in zip(pairwise(layer["rows"]), layer["z"], strict=True):
            for (x, x_end), z in zip(pairwise(layer["edges"]), line, strict=True):
                yield {"x": x, "x_end": x_end, "y": y, "y_end": y_end, "z": z}
    elif layer["kind"] == "bars":
        for (x, x_end), y in zip(pairwise(layer["edges"]), layer["y"], strict=True):
            yield {"x": x, "x_end": x_end, "y": y}
    elif layer["kind"] != "rule":
        keys = [key for key in ("x", "y", "low", "high") if key in layer]
        for values in zip(*(layer[key] for key in keys), strict=True):
            yield dict(zip(keys, values, strict=True))


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
