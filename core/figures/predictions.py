"""Predictions over the data. Times are drawn in milliseconds."""

from typing import Any

import numpy as np

from core.analysis.documents import numbers
from core.figures.description import DATA, FAINT, MODEL, OTHER, Figure, axis, curve, layer, panel, rule, with_errors
from core.types import Json, Vector

OPEN, SHUT, ADJACENT = "Apparent open time (ms)", "Apparent shut time (ms)", "Adjacent shut time (ms)"
COUNT = axis("Count per bin (square-root scale)", "sqrt", min=0)


def figures(result: Json) -> dict[str, Figure]:
    records = result["records"]
    paired = [record for record in records if record["intervals"] > record["openings"]]
    conditional = [_conditional(record, part) for record in paired for part in record["conditional"]]
    return {
        "dwell_times": Figure("Open and shut times within groups", [p for r in records for p in _dwells(r)], 2),
        "conditional_open_times": Figure("Open times beside shut times in a range", conditional),
        "mean_open_time": Figure("Mean open time against adjacent shut time", list(map(_mean_open, paired)), 2),
        "dependency": Figure(
            "Dependency of adjacent times (grey: too few pairs)", [p for r in paired for p in _pairs(r)], 2
        ),
        "dose_response": Figure("Open probability against concentration", _dose_response(result), 1),
        "predictive_check": Figure(
            "Data among simulated records, 95% of which lie between the lines",
            [_check(r) for r in records if r["check"]],
            2,
        ),
    }


def _ms(seconds: Any) -> Vector:
    return numbers(seconds) * 1e3


def _histogram(title: str, label: str, part: Json, *more: Json) -> Json:
    edges = _ms(part["edges"])
    bars = layer("bars", "Observed", DATA, edges=edges, y=part["heights"])
    x = axis(label, "log", min=edges[0], max=edges[-1])
    return panel(title, x, COUNT, bars, *curve(_ms(part["t"]), part["curve"]), *more)


def _dwells(record: Json) -> list[Json]:
    def ideal(part: Json) -> Json:
        return layer("line", "With no dead time", OTHER, x=_ms(part["t"]), y=part["ideal"]["value"], dashed=True)

    return [
        _histogram(f"Record {record['label']}, {side} times", label, record[side], ideal(record[side]))
        for side, label in (("open", OPEN), ("shut", SHUT))
    ]


def _conditional(record: Json, part: Json) -> Json:
    low, high = (f"{float(f'{time:.3g}'):g}" for time in _ms(part["shut_range"]))
    return _histogram(f"Record {record['label']}, shut {low}–{high} ms", OPEN, part)


def _mean_open(record: Json) -> Json:
    part, edges = record["mean_open"], _ms(record["mean_open"]["edges"])
    centres = np.sqrt(edges[:-1] * edges[1:])
    observed, errors = _ms(part["observed"]), _ms(part["error"])
    highest = np.nanmax([*_ms(part["curve"]["high"] or part["curve"]["value"]), *(observed + errors)])
    return panel(
        f"Record {record['label']}",
        axis(ADJACENT, "log", min=edges[0], max=edges[-1]),
        axis("Mean open time (ms)", min=0, max=1.15 * highest),
        *curve(_ms(part["t"]), part["curve"], 1e3),
        layer("points", "Predicted for the bin", MODEL, x=centres, y=_ms(part["expected"]["value"]), radius=1.8),
        with_errors("Observed ± SE", OTHER, centres, observed, errors),
    )


def _pairs(record: Json) -> list[Json]:
    """Observed and predicted side by side, on one scale and in the same cells."""
    part = record["dependency"]
    observed = numbers(part["observed"])
    predicted = np.where(np.isnan(observed), np.nan, numbers(part["expected"]["value"]))
    grid = {"edges": _ms(part["shut_edges"]), "rows": _ms(part["open_edges"]), "limit": 1, "quantity": "Dependency"}
    x, y = axis(ADJACENT, "log"), axis(OPEN, "log")
    return [
        panel(f"Record {record['label']}, {name}", x, y, layer("cells", None, MODEL, z=z, **grid))
        for name, z in (("observed", observed), ("predicted", predicted))
    ]


def _dose_response(result: Json) -> list[Json]:
    """Only groups with equilibrium vectors are taken to be one channel throughout, so only they measure Popen."""
    if not (part := result["dose_response"]):
        return []
    layers = curve(numbers(part["conc"]) * 1e6, part["popen"])
    if measured := [result["records"][i] | {"conc": conc} for i, conc in part["records"]]:
        x, bursts = [record["conc"] * 1e6 for record in measured], [record["bursts"] for record in measured]
        apparent = [each["apparent"]["popen"]["value"] for each in bursts]
        layers.append(layer("points", "Predicted within groups", MODEL, x=x, y=apparent))
        layers.append(layer("points", "Observed within groups", OTHER, x=x, y=[b["observed"]["popen"] for b in bursts]))
    title = ""
    if None not in (ec50 := result["ec50"], top := result["max_popen"], slope := result["hill_slope"]):
        title = f"EC50 {ec50 * 1e6:.3g} µM, maximum {top:.3g}, slope {slope:.3g}"
    return [
        panel(
            title,
            axis(f"Concentration of {part['ligand']} (µM)", "log"),
            axis("Open probability", min=0, max=1),
            *layers,
        )
    ]


def _check(record: Json) -> Json:
    """Each statistic in units of the simulated records' own spread, so that all fit on one axis."""
    rows = record["check"]["statistics"]
    observed, middle, low, high = numbers(
        [[row["observed"], *(row["replicated"][key] for key in ("value", "low", "high"))] for row in rows]
    ).T
    with np.errstate(divide="ignore", invalid="ignore"):
        distance = (observed - middle) / np.where(observed > middle, high - middle, middle - low)
    return panel(
        f"Record {record['label']}",
        axis("Distance from their median"),
        axis("", ticks=[row["label"] for row in rows], min=-0.5, max=len(rows) - 0.5),
        rule(x=-1),
        rule(x=1),
        layer("points", None, FAINT, x=distance, y=list(range(len(rows)))),
    )
