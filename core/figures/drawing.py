"""Drawing a figure's description with matplotlib. No text is read as markup."""

import io
import textwrap
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib import style, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from core.analysis.documents import numbers
from core.figures.description import MODEL, OTHER
from core.types import Json, Vector

PANEL_INCHES = (3.3, 2.3)
STYLE = {
    "text.parse_math": False,
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "openshut",
    "savefig.dpi": 300,
}
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SETTINGS = threading.Lock()  # matplotlib's are global


def draw(title: str, panels: list[Json], columns: int, formats: Sequence[str]) -> dict[str, bytes]:
    with _SETTINGS, style.context(["default", STYLE]):
        figure = _figure(title, panels, min(columns, len(panels)))
        # Laid out once, here. While a figure has a layout engine, each saving draws it twice.
        ConstrainedLayoutEngine().execute(figure)
        figure.set_layout_engine(None)
        images = {}
        for format in formats:
            image = io.BytesIO()
            figure.savefig(image, format=format, metadata={"Date": None} if format == "svg" else None)
            images[format] = image.getvalue()
    return images


def _figure(title: str, panels: list[Json], columns: int) -> Figure:
    rows = -(-len(panels) // columns)
    figure = Figure((max(5, PANEL_INCHES[0] * columns), PANEL_INCHES[1] * rows + 0.7), layout="constrained")
    key: dict[str, Artist] = {}
    for place, panel in enumerate(panels, 1):
        key |= _panel(figure.add_subplot(rows, columns, place), panel)
    figure.suptitle(_text(title), fontweight="bold", fontsize=10)
    if key:
        figure.legend(key.values(), map(_text, key), loc="outside lower center", ncols=min(len(key), 2 * columns))
    return figure


def _panel(axes: Axes, panel: Json) -> dict[str, Artist]:
    """Draw a panel, and return its labelled artists."""
    axes.set_title(_text(panel["title"], 48))
    _axis(axes.xaxis, axes.set_xscale, panel["x"])
    _axis(axes.yaxis, axes.set_yscale, panel["y"])
    artists = [(layer["label"], _LAYERS[layer["kind"]](axes, layer)) for layer in panel["layers"]]
    axes.set_xlim(panel["x"].get("min"), panel["x"].get("max"))
    axes.set_ylim(panel["y"].get("min"), panel["y"].get("max"))
    if "ticks" in panel["x"]:
        axes.tick_params("x", labelrotation=30, labelrotation_mode="xtick")
    if panel["y"]["scale"] == "sqrt":
        axes.set_yticks(_square_ticks(axes.get_ylim()[1]))
    return {label: artist for label, artist in artists if label}


def _axis(axis: Axis, set_scale: Callable[..., None], description: Json) -> None:
    axis.set_label_text(_text(description["label"], 48))
    if description["scale"] == "sqrt":
        set_scale("function", functions=(lambda y: np.sign(y) * np.abs(y) ** 0.5, lambda y: y * np.abs(y)))
    elif description["scale"] == "log":
        set_scale("log")
        axis.set_major_locator(ticker.LogLocator(numticks=8))
        axis.set_minor_formatter(_SparseLogLabels())
    else:
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(lambda value, _: _number(value))
    if "ticks" in description:
        axis.set_ticks(range(len(description["ticks"])), [_text(name, 24) for name in description["ticks"]])


class _SparseLogLabels(ticker.Formatter):
    """Labels at 2 and 5 times a power of ten, on an axis too short to be read from the powers alone."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        low, high = self.axis.get_view_interval()  # type: ignore[union-attr]
        return _number(x) if high < 3 * low or (high < 40 * low and f"{x:e}"[0] in "25") else ""


def _square_ticks(top: float) -> Vector:
    """Squares of whole numbers, which lie evenly on a square-root axis."""
    ticks = np.asarray(ticker.MaxNLocator(6, steps=[1, 2, 5, 10], integer=True).tick_values(0, top**0.5)) ** 2
    return np.compress(ticks <= top, ticks)


def _number(value: float) -> str:
    if value == 0 or 1e-3 <= abs(value) < 1e6:
        return f"{value:g}".replace("-", "−")
    digits, exponent = f"{value:e}".split("e")
    factor = "" if float(digits) == 1 else f"{_number(float(digits))}×"
    return f"{factor}10{str(int(exponent)).translate(_SUPERSCRIPT)}"


def _text(text: str, longest: int = 100) -> str:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return textwrap.fill(printable, longest, max_lines=2, placeholder="…")


def _stroke(layer: Json) -> dict[str, Any]:
    dashes = "--" if layer.get("dashed") else "-"
    return {"color": layer["colour"], "lw": 0.7 * layer.get("width", 1.5), "ls": dashes, "alpha": layer.get("opacity")}


def _line(axes: Axes, layer: Json) -> Artist:
    limits = axes.dataLim.frozen()
    [line] = axes.plot(numbers(layer["x"]), numbers(layer["y"]), **_stroke(layer))
    if layer.get("clipped"):
        axes.dataLim.set(limits)
    return line


def _band(axes: Axes, layer: Json) -> Artist:
    x, low, high = (numbers(layer[key]) for key in ("x", "low", "high"))
    return axes.fill_between(x, low, high, color=layer["colour"], alpha=0.28, lw=0)


def _bars(axes: Axes, layer: Json) -> Artist:
    colours = {"facecolor": to_rgba(layer["colour"], 0.3), "edgecolor": layer["colour"]}
    return axes.stairs(numbers(layer["y"]), numbers(layer["edges"]), fill=True, lw=0.7, **colours)


def _points(axes: Axes, layer: Json) -> Artist:
    x, y = numbers(layer["x"]), numbers(layer["y"])
    if "low" in layer:
        axes.vlines(x, numbers(layer["low"]), numbers(layer["high"]), color=layer["colour"], lw=0.9)
    return axes.plot(x, y, "o", color=layer["colour"], ms=1.4 * layer.get("radius", 2.6), mew=0)[0]


def _rule(axes: Axes, layer: Json) -> Artist:
    return axes.axvline(layer["x"], **_stroke(layer)) if "x" in layer else axes.axhline(layer["y"], **_stroke(layer))


def _cells(axes: Axes, layer: Json) -> Artist:
    colours = LinearSegmentedColormap.from_list("", [OTHER, "white", MODEL]).with_extremes(bad="0.88")
    edges, rows, z = (numbers(layer[key]) for key in ("edges", "rows", "z"))
    mesh = axes.pcolormesh(edges, rows, z, cmap=colours, vmin=-layer["limit"], vmax=layer["limit"])
    axes.figure.colorbar(mesh, ax=axes, extend="max", label=layer["quantity"])
    return mesh


_LAYERS = {"line": _line, "band": _band, "bars": _bars, "points": _points, "rule": _rule, "cells": _cells}
