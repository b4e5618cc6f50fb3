"""A record's description, for the terminal."""

import math
from collections.abc import Sequence
from itertools import zip_longest
from statistics import fmean

from app.cli.terminal import number, say, table
from core.types import Json

BAR_WIDTH = 50
#: Two bins of the description make one row of a histogram, which gives five rows to a decade.
BINS_IN_A_ROW = 2
STABILITY_ROWS = 10
CONDITIONS = {
    "membrane_potential_mv": "{} mV",
    "temperature_c": "{} °C",
    "rms_noise_pa": "noise {} pA",
    "filter_khz": "filter {} kHz",
}
CRITERIA = {"equal_proportions": "equal proportions", "equal_numbers": "equal numbers", "least_total": "least total"}


def print_record(name: str, record: Json) -> None:
    _print_counts(name, record)
    if record["left_out"]:
        rows = [(row["what"], row["count"], row["seconds"]) for row in record["left_out"]]
        table(("why", "count", "seconds"), rows, "Left out")
    for kind in ("open", "shut"):
        if record[kind]["count"]:
            _print_distribution(kind, record[kind])
    if record["critical_times"]:
        _print_critical_times(record["critical_times"])
    if record["stability"]["time"]:
        _print_stability(record["stability"])


def _print_counts(name: str, record: Json) -> None:
    header = record["header"]
    say(f"{name} ({record['format']})", "bold")
    conditions = [text.format(number(header[key])) for key, text in CONDITIONS.items() if key in header]
    if notes := ", ".join(filter(None, [header.get("title"), header.get("date"), *conditions])):
        say(notes)
    stored = f"dwells {record['dwells']:,} ({record['open_dwells']:,} open), stretches {record['stretches']:,}"
    say(f"As stored: {stored}, {record['seconds']:.7g} s")
    tres = f"tres {number(record['tres'])} s" if record["tres"] else "no dead time"
    tcrit = f"tcrit {number(record['tcrit'])} s" if record["tcrit"] else "no tcrit"
    grouped = f"groups {record['groups']:,}, intervals {record['intervals']:,} ({record['openings']:,} open)"
    say(f"With {tres} and {tcrit}: {grouped}, Popen within groups {number(record['popen'])}")


def _print_distribution(kind: str, times: Json) -> None:
    histogram = times["histogram"]
    counts = [sum(part) for part in _parts(histogram["counts"], BINS_IN_A_ROW)]
    fitted = [round(sum(part)) for part in _parts(histogram["fitted"] or [], BINS_IN_A_ROW)]
    bars = ["#" * round(BAR_WIDTH * math.sqrt(count / max(counts))) for count in counts]
    starts = [1e3 * edge for edge in histogram["edges"][:-1:BINS_IN_A_ROW]]
    title = f"{kind.capitalize()} times: {times['count']:,}, mean {number(1e3 * times['mean'])} ms"
    table(("from (ms)", "count", "fitted", "√count"), zip_longest(starts, counts, fitted, bars), title)
    if times["mixture"]:
        rows = [(1e3 * part["tau"], part["area"], part["observed_area"]) for part in times["mixture"]["components"]]
        table(("tau (ms)", "area", "share of those seen"), rows, f"Exponentials fitted to the {kind} times")


def _print_critical_times(gaps: list[Json]) -> None:
    rows = [
        (
            " and ".join(number(1e3 * tau) for tau in gap["between"]),
            label,
            1e3 * found["tcrit"],
            100 * found["short_misclassified"],
            100 * found["long_misclassified"],
            "auto" if gap["chosen"] and criterion == "equal_proportions" else "",
        )
        for gap in gaps
        for criterion, label in CRITERIA.items()
        if (found := gap[criterion])
    ]
    header = ("between (ms)", "criterion", "tcrit (ms)", "% of brief wrong", "% of long wrong", "")
    table(header, rows, "Critical shut times")


def _print_stability(stability: Json) -> None:
    size = math.ceil(len(stability["time"]) / STABILITY_ROWS)
    times, opens, shuts = (map(fmean, _parts(stability[key], size)) for key in ("time", "mean_open", "mean_shut"))
    rows = [
        (time, 1e3 * open_time, 1e3 * shut_time, open_time / (open_time + shut_time))
        for time, open_time, shut_time in zip(times, opens, shuts, strict=True)
    ]
    table(("around (s)", "mean open (ms)", "mean shut (ms)", "Popen"), rows, "Stability")


def _parts(values: Sequence[float], size: int) -> list[Sequence[float]]:
    return [values[start : start + size] for start in range(0, len(values), size)]
