"""A figure as plain data: panels, each with two axes and some layers. The page draws the same description.

| kind of layer | numbers |
|---|---|
| line | x, y |
| band | x, low, high |
| bars | edges, y |
| points | x, y, and optionally low, high |
| rule | x or y |
| cells | edges, rows, z by row, limit |

A layer that is `clipped` does not set the range of the y axis.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from core.analysis.documents import numbers, to_json
from core.figures.table import as_csv
from core.types import Json

MEDIA_TYPES = {"svg": "image/svg+xml", "png": "image/png", "csv": "text/csv", "json": "application/json"}

DATA, MODEL, OTHER, FAINT = "#8b9aa5", "#17607d", "#c2571a", "#5d6b75"
_OKABE_ITO = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")


@dataclass(frozen=True)
class Figure:
    title: str
    panels: list[Json]
    columns: int = 3

    def render(self, format: str) -> bytes:
        """The figure in one of `MEDIA_TYPES`."""
        return self.render_all([format])[format]

    def render_all(self, formats: Sequence[str]) -> dict[str, bytes]:
        """Several formats, with the layout worked out once."""
        if unknown := set(formats) - set(MEDIA_TYPES):
            raise KeyError(unknown.pop())
        rendered = {}
        if images := [format for format in formats if format in ("svg", "png")]:
            from core.figures.drawing import draw

            rendered = draw(self.title, self.panels, self.columns, images)
        if "csv" in formats:
            rendered["csv"] = as_csv(self.panels)
        if "json" in formats:
            rendered["json"] = to_json(vars(self))
        return rendered


def series_colour(index: int) -> str:
    return _OKABE_ITO[index % len(_OKABE_ITO)]


def axis(label: str, scale: str = "linear", **more: Any) -> Json:
    """`label` carries the unit. `min` and `max` fix the range; `ticks` names the places 0, 1, 2 and so on."""
    return {"label": label, "scale": scale, **more}


def panel(title: str, x: Json, y: Json, *layers: Json) -> Json:
    return {"title": title, "x": x, "y": y, "layers": list(layers)}


def layer(kind: str, label: str | None, colour: str, **more: Any) -> Json:
    return {"kind": kind, "label": label, "colour": colour, **more}


def rule(**place: float) -> Json:
    return layer("rule", None, FAINT, dashed=True, width=1, **place)


def curve(x: Any, band: Json, scale: float = 1.0) -> list[Json]:
    """A prediction: its 95% band where it has one, and its line."""
    line = layer("line", "Predicted", MODEL, x=x, y=numbers(band["value"]) * scale)
    if band["low"] is None:
        return [line]
    low, high = (numbers(band[side]) * scale for side in ("low", "high"))
    return [layer("band", "95% band", MODEL, x=x, low=low, high=high), line]


def with_errors(label: str | None, colour: str, x: Any, y: Any, errors: Any) -> Json:
    centre, error = numbers(y), numbers(errors)
    return layer("points", label, colour, x=x, y=centre, low=centre - error, high=centre + error)
