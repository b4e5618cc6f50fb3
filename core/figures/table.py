"""A figure's numbers as CSV: a row for each point, bar or cell."""

from collections.abc import Iterator
from itertools import pairwise

from core.spreadsheet import to_csv
from core.types import Json

NUMBERS = ("x", "x_end", "y", "y_end", "low", "high", "z")


def as_csv(panels: list[Json]) -> bytes:
    """UTF-8 with a byte-order mark, without which spreadsheets misread µ and ×."""
    rows = (
        [panel["title"], layer["label"], layer["kind"], panel["x"]["label"], panel["y"]["label"], *_named(row, panel)]
        for panel in panels
        for layer in panel["layers"]
        for row in _rows(layer)
    )
    return to_csv(("panel", "series", "kind", "x_label", "y_label", *NUMBERS), rows, "utf-8-sig")


def _named(row: Json, panel: Json) -> Iterator[object]:
    """A row's numbers, with the names of categories instead of their places."""
    names = {key: panel[key]["ticks"][row[key]] for key in "xy" if key in row and "ticks" in panel[key]}
    return map((row | names).get, NUMBERS)


def _rows(layer: Json) -> Iterator[Json]:
    if layer["kind"] == "cells":
        for (y, y_end), line in zip(pairwise(layer["rows"]), layer["z"], strict=True):
            for (x, x_end), z in zip(pairwise(layer["edges"]), line, strict=True):
                yield {"x": x, "x_end": x_end, "y": y, "y_end": y_end, "z": z}
    elif layer["kind"] == "bars":
        for (x, x_end), y in zip(pairwise(layer["edges"]), layer["y"], strict=True):
            yield {"x": x, "x_end": x_end, "y": y}
    elif layer["kind"] == "rule":
        yield {key: layer[key] for key in "xy" if key in layer}
    else:
        keys = [key for key in NUMBERS if key in layer]
        for values in zip(*(layer[key] for key in keys), strict=True):
            yield dict(zip(keys, values, strict=True))
