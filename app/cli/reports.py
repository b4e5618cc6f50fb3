"""Results of `evaluate`, `fit` and `sample` as text. What qualifies the numbers comes before them."""

from collections.abc import Callable
from itertools import takewhile

from app.cli.study_reports import STUDY_REPORTS
from app.cli.terminal import duration, notes, number, say, table
from core.types import Json

_MOST_MAXIMA = 5
_POSTERIOR = {"mean": "mean", "SD": "sd", "2.5%": "q2.5", "median": "median", "97.5%": "q97.5"}


def show_evaluation(result: Json) -> None:
    if result["ln_likelihood"] is None:
        say("The likelihood cannot be computed at these rates.", "bold red")
    else:
        say(f"ln L = {result['ln_likelihood']:.6f}   log10 L = {result['log10_likelihood']:.6f}", "bold")
    _records(result["records"])


def show_fit(result: Json) -> None:
    fit = result["fit"]
    _verdict(result, fit["success"] and not result["higher_maximum"])
    _estimates(result)
    for key, title in (("derived", "Rates set by constraints"), ("equilibrium_constants", "Equilibrium constants")):
        _rows(result[key], {"value": "value", "SE": "standard_error"}, title)
    say(f"\nln L = {_fixed(fit['ln_likelihood'])}   log10 L = {_fixed(fit['log10_likelihood'])}", "bold")
    say(f"{fit['nevals']} evaluations, {fit['nfailures']} failed, in {duration(fit['seconds'])}")


def show_sample(result: Json) -> None:
    _verdict(result, result["converged"] and not result["local"])
    checks = {"bulk ESS": "ess_bulk", "tail ESS": "ess_tail", "R-hat": "rhat_rank", "set by": "determined_by"}
    _rows([_rounded(row) for row in result["summary"]], _POSTERIOR | checks, "Posterior")
    _rows(result["derived"], _POSTERIOR, "Rates set by constraints")
    _rows(result["equilibrium_constants"], _POSTERIOR, "Equilibrium constants")
    say()
    kept = sum(chain["n"] - chain["burnin"] for chain in result["chains"])
    say(f"{kept} draws kept from {len(result['chains'])} chains, in {duration(result['seconds'])}")


REPORTS: dict[str, Callable[[Json], None]] = {
    "evaluate": show_evaluation,
    "fit": show_fit,
    "sample": show_sample,
    **STUDY_REPORTS,
}


def _verdict(result: Json, sound: bool) -> None:
    verdict = result["verdict"]
    say(verdict["headline"], "bold green" if sound else "bold yellow")
    notes([*verdict["reasons"], *result["notes"]])
    for advice in verdict["advice"]:
        say(f"Next: {advice}")
    _maxima(result)


def _fixed(value: float | None, places: int = 3) -> str:
    return "-" if value is None else f"{value:.{places}f}"


def _rounded(row: Json) -> Json:
    counts = {key: round(row[key]) for key in ("ess_bulk", "ess_tail") if row[key] is not None}
    return row | counts | {"rhat_rank": _fixed(row["rhat_rank"])}


def _rows(rows: list[Json], columns: dict[str, str], title: str) -> None:
    if rows:
        keys = ["name", "unit", *columns.values()]
        table(["", "unit", *columns], ([row[key] for key in keys] for row in rows), title)


def _records(records: list[Json]) -> None:
    keys = ("conc", "tres", "tcrit", "groups", "intervals", "openings", "ln_likelihood")
    header = ("data", "conc (M)", "tres (s)", "tcrit (s)", "groups", "intervals", "openings", "ln L")
    rows = (
        [index, *(record[key] for key in keys[:-1]), _fixed(record[keys[-1]])] for index, record in enumerate(records)
    )
    table(header, rows)


def _maxima(result: Json) -> None:
    """The highest maxima above the estimate, side by side with it."""
    if result["higher_maximum"] is None:
        return
    names, maxima = result["fit"]["free_names"], result["maxima"]
    higher = list(takewhile(lambda top: not top["estimate"], maxima))
    shown = [maxima[len(higher)], *higher[:_MOST_MAXIMA]]
    header = ["", "estimate", *(f"higher {i}" for i in range(1, len(shown)))]
    columns = [["ln L", *names], *(_maximum(top, names) for top in shown)]
    table(header, zip(*columns, strict=True), "Maxima above the estimate")
    if any(top["at_limits"] for top in shown):
        say("* on a limit")
    if len(higher) > _MOST_MAXIMA:
        say(f"The result's `maxima` has {len(higher) - _MOST_MAXIMA} more above the estimate.")


def _maximum(top: Json, names: list[str]) -> list[str]:
    limited = {row["rate"] for row in top["at_limits"]}
    rates = (number(value) + "*" * (name in limited) for name, value in zip(names, top["free_values"], strict=True))
    return [_fixed(top["ln_likelihood"], 2), *rates]


def _estimates(result: Json) -> None:
    fit = result["fit"]
    limits = {row["rate"]: f"on its {row['which']} limit" for row in result["at_limits"]}
    remarks = dict.fromkeys(result["undetermined"], "not determined by the data") | limits
    columns = {"": fit["free_names"], "unit": result["units"], "estimate": fit["free_values"]}
    columns["SE"] = result["standard_errors"]
    if result["intervals"]:
        for side in ("lower", "upper"):
            columns[f"95% {side}"] = ["open" if row[side] is None else row[side] for row in result["intervals"]]
    columns[" "] = [remarks.get(name, "") for name in fit["free_names"]]
    table(list(columns), zip(*columns.values(), strict=True), "Rates")
