"""Traces, marginals and autocorrelation, from a run's diagnostics."""

import numpy as np

from core.analysis.documents import numbers
from core.figures.description import DATA, MODEL, OTHER, Figure, axis, layer, panel, rule, series_colour
from core.types import Json


def figures(diagnostics: Json) -> dict[str, Figure]:
    rates, chains = diagnostics["rates"], diagnostics["chains"]
    traces = [_trace(rate["name"], _label(rate), rate["trace"], chains) for rate in rates]
    traces.append(_trace("Log posterior", "ln density", [chain["log_posterior"] for chain in chains], chains))
    return {
        "traces": Figure("Traces, with the end of burn-in marked", traces),
        "marginals": Figure("Posterior marginals", [_marginal(rate) for rate in rates if rate["histogram"]]),
        "autocorrelation": Figure("Autocorrelation", [_lags(rate) for rate in rates if rate["autocorrelation"]]),
    }


def _label(rate: Json) -> str:
    return f"Rate ({rate['unit']})"


def _trace(title: str, label: str, traces: list[list[float]], chains: list[Json]) -> Json:
    lines = [
        layer("line", f"Chain {i}", series_colour(i), x=chain["iterations"], y=trace, width=0.8, opacity=0.8)
        for i, (trace, chain) in enumerate(zip(traces, chains, strict=True))
    ]
    return panel(title, axis("Iteration", min=0), axis(label), *lines, rule(x=chains[0]["burnin"]))


def _marginal(rate: Json) -> Json:
    histogram = rate["histogram"]
    edges, is_log = numbers(histogram["edges"]), histogram["scale"] == "log"
    layers = [layer("bars", "Posterior", DATA, edges=edges, y=histogram["density"])]
    if histogram["gaussian"]:
        centres = np.sqrt(edges[:-1] * edges[1:]) if is_log else (edges[:-1] + edges[1:]) / 2
        layers.append(layer("line", "Gaussian approximation", OTHER, x=centres, y=histogram["gaussian"], clipped=True))
    x = axis(_label(rate), histogram["scale"], min=edges[0], max=edges[-1])
    return panel(rate["name"], x, axis(f"Density (per {'ln rate' if is_log else rate['unit']})", min=0), *layers)


def _lags(rate: Json) -> Json:
    line = layer("line", None, MODEL, x=rate["autocorrelation"]["lags"], y=rate["autocorrelation"]["values"])
    return panel(rate["name"], axis("Lag (iterations)", min=0), axis("Autocorrelation", max=1), line, rule(y=0))
