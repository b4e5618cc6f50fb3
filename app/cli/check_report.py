"""What `openshut check` prints."""

from app.cli.terminal import number, say, table
from core.types import Json


def show_check(description: Json) -> None:
    if description["title"]:
        say(description["title"], "bold")
    _records(description["records"])
    _mechanism(description["mechanism"])
    say(f"\nSearch: {description['search']}. Sampler: {description['sampler']}.")
    for note in description["notes"]:
        say(f"- {note}", "yellow")
    if (ln_likelihood := description["ln_likelihood"]) is not None:
        say(f"At the guess, ln L = {ln_likelihood:.4f} and log10 L = {description['log10_likelihood']:.4f}.", "bold")


def _records(records: list[Json]) -> None:
    columns = {"tres (s)": "tres", "tcrit (s)": "cut", "vectors": "vectors", "stored": "raw_intervals"}
    columns |= {key: key for key in ("intervals", "groups", "openings")}
    rows = ([row["record"], _concentration(row["conc"]), *(row[key] for key in columns.values())] for row in records)
    table(["record", "conc (M)", *columns], rows, "Records")


def _concentration(conc: float | Json) -> float | str:
    return ", ".join(f"{ligand} {number(c)}" for ligand, c in conc.items()) if isinstance(conc, dict) else conc


def _mechanism(mechanism: Json) -> None:
    states, rates = mechanism["states"], mechanism["rates"]
    open_states = ", ".join(state["name"] for state in states if state["open"])
    counts = f"{len(states)} states (open: {open_states}), {len(rates)} rates, {len(mechanism['free_names'])} free"
    header = ["", "from", "to", "ligand", "guess", "unit", "limits", "set by"]
    table(header, map(_rate, rates), f"{mechanism['title'] or 'Mechanism'}: {counts}")


def _rate(rate: Json) -> list[object]:
    limits = " to ".join(f"{limit:g}" for limit in rate["limits"])
    return [
        *(rate[key] or "" for key in ("name", "from", "to", "ligand")),
        rate["value"],
        rate["unit"],
        limits,
        rate["rule"],
    ]
