"""Results of `predict`, `simulate`, `compare` and `sensitivity` as text."""

from collections.abc import Callable, Iterator, Sequence

from app.cli.terminal import notes, number, say, table
from core.types import Json

_AT = {"guess": "at the guess", "rates": "at the given rates", "fit": "at the fit", "posterior": "over the posterior"}


def show_prediction(result: Json) -> None:
    banded = result["draws"] > 1
    say(f"Predictions {_AT[result['at']]}" + (f", from {result['draws']} draws" if banded else ""), "bold")
    notes(result["notes"])

    def show(title: str, rows: Sequence[tuple[str, float | None, Json]]) -> None:
        keys = {"predicted": "value"} | ({"2.5%": "low", "97.5%": "high"} if banded else {})
        table(
            ["", "observed", *keys], [(name, seen, *map(band.get, keys.values())) for name, seen, band in rows], title
        )

    if curve := result["dose_response"]:
        labels = {"ec50": "EC50 (M)", "max_popen": "maximum Popen", "hill_slope": "Hill slope"}
        show(f"Response to {curve['ligand']}", [(label, None, curve[key]) for key, label in labels.items()])
    for record in result["records"]:
        show(f"Record {record['label']}", list(_quantities(record)))
        for side in ("open", "shut"):
            parts = zip(*(record[side]["components"][key]["value"] for key in ("tau", "area")), strict=True)
            say(f"Apparent {side} τ in s (area): " + ", ".join(f"{number(t)} ({number(a)})" for t, a in parts if t))


def _quantities(record: Json) -> Iterator[tuple[str, float | None, Json]]:
    for side in ("open", "shut"):
        yield f"mean {side} time in groups (s)", record[side]["observed_mean"], record[side]["mean"]
    bursts = record["bursts"]
    labels = {"popen": "Popen in groups", "length": "mean group length (s)", "openings": "openings per group"}
    for key in labels if record["vectors"] == "chs" else ["popen"]:
        yield labels[key], bursts["observed"][key], bursts["apparent"][key]
    yield "ideal mean burst length (s)", None, bursts["ideal"]["length"]
    yield "ideal openings per burst", None, bursts["ideal"]["openings"]


def show_simulation(result: Json) -> None:
    notes(result["notes"])
    if not (refits := result["refits"]):
        rows = [(i, row["raw_intervals"], row["intervals"]) for i, row in enumerate(result["records"], 1)]
        table(["record", "intervals", "usable, on average"], rows, "Simulated")
        return
    header = ["rate", "true", "mean", "bias %", "± SE", "SD", "median SE", "coverage %", "no SE", "on a limit"]
    table(header, map(_recovery, refits["summary"]), f"{refits['n'] - refits['failed']} simulated experiments")


def _recovery(row: Json) -> list[object]:
    bias, error, coverage = (row[key] and round(100 * row[key], 1) for key in ("bias", "bias_error", "coverage"))
    spread = [row["sd"], row["median_error"], coverage, row["undetermined"], row["at_limit"]]
    return [row["name"], row["true"], row["mean"], bias, error, *spread]


def show_comparison(result: Json) -> None:
    notes(result["notes"])
    rows = result["mechanisms"]
    scores = [(r["name"], r["n_free"], f"{r['ln_likelihood']:.2f}", r["delta_aic"], r["delta_bic"]) for r in rows]
    table(["mechanism", "free rates", "ln L", "ΔAIC", "ΔBIC"], scores, f"{result['intervals']} intervals")
    if evidences := [_evidence(row["name"], row["evidence"]) for row in rows if row["evidence"]]:
        header = ["mechanism", "ln evidence", "difference", "probability", "under log-uniform prior"]
        table(header, evidences, "Evidence")
    if left_out := [_left_out(row["name"], row["cross_validation"]) for row in rows if row["cross_validation"]]:
        header = ["mechanism", "elpd", "difference", "± SE", "effective rates", "largest k"]
        table(header, left_out, f"Cross-validation over {result['groups']} groups")
    if ratios := result["likelihood_ratios"]:
        columns = {"smaller": "smaller", "larger": "larger", "2 Δln L": "statistic", "df": "df", "p": "p_if_nested"}
        table(list(columns), [[r[key] for key in columns.values()] for r in ratios], "Likelihood ratios, if nested")
    say()
    for key, label in (
        ("aic", "AIC"),
        ("bic", "BIC"),
        ("evidence", "evidence"),
        ("cross_validation", "cross-validation"),
    ):
        say(f"Best by {label}: {result['best'][key] or 'no verdict'}")


def _flagged(text: str, score: Json) -> str:
    return text if score["reliable"] else f"{text} (unreliable)"


def _score(score: Json | None) -> str | None:
    return (
        _flagged(f"{score['ln_evidence']:.2f} ± {number(score['error'] and round(score['error'], 2))}", score)
        if score
        else None
    )


def _evidence(name: str, score: Json) -> list[object]:
    return [name, _score(score), score["delta"], score["probability"], _score(score["log_uniform"])]


def _left_out(name: str, score: Json) -> list[object]:
    elpd = _flagged(f"{score['elpd']:.2f}", score)
    return [name, elpd, *(score[key] for key in ("delta", "delta_error", "p_eff", "max_pareto_k"))]


def show_sensitivity(result: Json) -> None:
    moved = ", ".join(result["moved"])
    say(f"Moved by more than their errors: {moved}" if moved else "No rate moved by more than its error.", "bold")
    notes(result["notes"])
    table(
        ["rate", "estimate", "SE"],
        zip(*(result[key] for key in ("free_names", "free_values", "standard_errors")), strict=True),
    )
    rows = [[each["label"], *map(_shift, each["shifts"])] for each in result["variants"] if not each["error"]]
    table(["refit", *result["free_names"]], rows, "Moves, in standard errors of the first fit (* beyond one)")


def _shift(shift: float | None) -> str | None:
    return None if shift is None else f"{shift:+.1f}{'*' * (abs(shift) > 1)}"


STUDY_REPORTS: dict[str, Callable[[Json], None]] = {
    "predict": show_prediction,
    "simulate": show_simulation,
    "compare": show_comparison,
    "sensitivity": show_sensitivity,
}
