"""Figures of refits, comparisons and sensitivity."""

import numpy as np

from core.analysis.documents import numbers
from core.figures.description import DATA, MODEL, OTHER, Figure, axis, layer, panel, rule, with_errors
from core.types import Json, Vector


def refits(result: Json) -> dict[str, Figure]:
    if not result["refits"]:
        return {}
    columns = zip(result["refits"]["summary"], numbers(result["refits"]["estimates"]).T, strict=True)
    return {"refits": Figure("Estimates from simulated experiments", [_estimates(*column) for column in columns])}


def _estimates(row: Json, estimates: Vector) -> Json:
    is_log = estimates.max() > 10 * estimates.min() > 0
    counts, edges = np.histogram(np.log(estimates) if is_log else estimates, "sturges")
    return panel(
        row["name"] + ("" if row["coverage"] is None else f": coverage {row['coverage']:.0%}"),
        axis(f"Estimate ({row['unit']})", "log" if is_log else "linear"),
        axis("Experiments", min=0),
        layer("bars", "Estimates", DATA, edges=np.exp(edges) if is_log else edges, y=counts),
        layer("rule", "True rate", OTHER, x=row["true"]),
    )


def comparison(result: Json) -> dict[str, Figure]:
    rows = result["mechanisms"]
    panels = [
        _scores(rows, name, f"{name} above the lowest", [{"delta": row[key], "reliable": True} for row in rows], "")
        for name, key in (("AIC", "delta_aic"), ("BIC", "delta_bic"))
    ]
    for key, title, label, error in (
        ("evidence", "Evidence", "ln evidence less the highest", "error"),
        ("cross_validation", "Cross-validation", "elpd less the highest", "delta_error"),
    ):
        if any(row[key] for row in rows):
            panels.append(_scores(rows, title, label, [row[key] for row in rows], error))
    return {"comparison": Figure("Mechanisms compared", panels, 2)}


def _scores(rows: list[Json], title: str, label: str, scores: list[Json | None], error: str) -> Json:
    layers = [rule(y=0)]
    for reliable, name, colour in ((True, "Score ± SE", MODEL), (False, "Diagnostics failed", OTHER)):
        if shown := {i: score for i, score in enumerate(scores) if score and score["reliable"] == reliable}:
            deltas, errors = ([score.get(key) for score in shown.values()] for key in ("delta", error))
            layers.append(with_errors(name, colour, list(shown), deltas, errors))
    return panel(title, _categories([row["name"] for row in rows]), axis(label), *layers)


def sensitivity(result: Json) -> dict[str, Figure]:
    variants = [variant for variant in result["variants"] if not variant["error"]]
    panels = [_shifts(result, variants, i) for i in range(len(result["free_names"]))] if variants else []
    return {"sensitivity": Figure("Estimates when the data are cut differently", panels)}


def _shifts(result: Json, variants: list[Json], i: int) -> Json:
    name, value, error = (result[key][i] for key in ("free_names", "free_values", "standard_errors"))
    low, high = value + numbers([[-1] * len(variants), [1] * len(variants)]) * numbers(error)
    layers = [layer("band", "First fit ± SE", MODEL, x=list(range(len(variants))), low=low, high=high), rule(y=value)]
    for moved, label, colour in ((False, "Refit ± SE", MODEL), (True, "Moved by more than its error", OTHER)):
        if shown := {x: variant for x, variant in enumerate(variants) if (name in variant["moved"]) == moved}:
            values, errors = ([each[key][i] for each in shown.values()] for key in ("free_values", "standard_errors"))
            layers.append(with_errors(label, colour, list(shown), values, errors))
    return panel(name, _categories([each["label"] for each in variants]), axis(f"Rate ({result['units'][i]})"), *layers)


def _categories(names: list[str]) -> Json:
    return axis("", ticks=names, min=-0.5, max=len(names) - 0.5)
