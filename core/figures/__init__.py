"""Figures of results. Each is described once, from the result's JSON alone, and rendered in any format."""

from dataclasses import replace
from pathlib import Path

from core.figures import posterior, predictions, studies
from core.figures.description import MEDIA_TYPES, Figure
from core.types import Json

__all__ = ["MEDIA_TYPES", "Figure", "figures", "write_figures"]

MOST_PANELS = 24
_DESCRIBE = {
    "predict": predictions.figures,
    "simulate": studies.refits,
    "compare": studies.comparison,
    "sensitivity": studies.sensitivity,
}


def figures(kind: str, result: Json, diagnostics: Json | None = None) -> dict[str, Figure]:
    """The figures of a job of this kind, by name. One with many panels continues as `name_2`, `name_3` and so on."""
    if kind == "sample":
        whole = posterior.figures(diagnostics) if diagnostics else {}
    else:
        whole = _DESCRIBE[kind](result) if kind in _DESCRIBE else {}
    return {
        f"{name}_{page + 1}" if page else name: replace(figure, panels=figure.panels[first : first + MOST_PANELS])
        for name, figure in whole.items()
        for page, first in enumerate(range(0, len(figure.panels), MOST_PANELS))
    }


def write_figures(folder: str | Path, kind: str, result: Json, diagnostics: Json | None = None) -> list[Path]:
    """Write each figure into `folder` as SVG and PNG, and its numbers as CSV."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    written = []
    for name, figure in figures(kind, result, diagnostics).items():
        for format, content in figure.render_all(("svg", "png", "csv")).items():
            written.append(Path(folder, f"{name}.{format}"))
            written[-1].write_bytes(content)
    return written
