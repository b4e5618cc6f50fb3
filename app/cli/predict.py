"""`predict`, `simulate`, `compare` and `sensitivity`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.options import Output, Plots, Processes, Quiet, Server
from core.errors import InputError

if TYPE_CHECKING:
    from app.cli.outcomes import Outcome

Source = Annotated[
    Path | None, typer.Argument(metavar="[SPEC]", help="The specification. Without one, that of --at is used.")
]
At = Annotated[
    str | None,
    typer.Option(metavar="RESULT", help="Take the rates from this result of fit or sample, or this job on the server."),
]
Rates = Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="A free rate, instead of its guess.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Seed of the random numbers. Default 0.")]


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def predict(
    spec: Source = None,
    at: At = None,
    rate: Rates = None,
    output: Output = None,
    plots: Plots = None,
    draws: Annotated[int | None, _option("N", "Posterior draws for the bands. Default 500.")] = None,
    replicates: Annotated[int | None, _option("N", "Simulated records for the check. Default 100.")] = None,
    shut_range: Annotated[list[str] | None, _option("FROM,TO", "Shut times (s) to condition open times on.")] = None,
    ligand: Annotated[str | None, _option("NAME", "The ligand of the Popen curve.")] = None,
    between: Annotated[list[str] | None, _option("STATE", "A shut state that ends an ideal burst.")] = None,
    seed: Seed = None,
    processes: Processes = None,
    server: Server = None,
    quiet: Quiet = False,
) -> None:
    """Set a mechanism's predictions beside the data: at the guess, at a fit, or over a posterior."""
    ranges = [_numbers(text, "--shut-range") for text in shut_range or ()] or None
    options = {"draws": draws, "replicates": replicates, "shut_ranges": ranges, "ligand": ligand, "between": between}
    where = {"output": output, "plots": plots, "processes": processes, "server": server, "quiet": quiet}
    _perform("predict", *_source(spec, at), options | {"rates": _rates(rate), "seed": seed}, where)


def simulate(
    spec: Source = None,
    at: At = None,
    rate: Rates = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="PREFIX", help="Write PREFIX.json, and the records with PREFIX_spec.toml."
        ),
    ] = None,
    plots: Plots = None,
    intervals: Annotated[int | None, _option("N", "Usable intervals a record. Default: as in each real one.")] = None,
    format: Annotated[str | None, _option("NAME", "scn (the default), dwt, columns or json.")] = None,
    refits: Annotated[int | None, _option("N", "Simulate and refit N times, instead of writing records.")] = None,
    seed: Seed = None,
    processes: Processes = None,
    server: Server = None,
    quiet: Quiet = False,
) -> None:
    """Simulate a specification's records, or find how well such an experiment determines each rate."""
    options = {"rates": _rates(rate), "intervals": intervals, "format": format, "refits": refits, "seed": seed}
    prefix, source = str(output).removesuffix(".json"), _source(spec, at)
    where = {"plots": plots, "processes": processes, "server": server, "quiet": quiet}
    if not (output or refits):
        raise InputError("--output", "is needed, to say where the records go. Or give --refits.")
    extra = None if refits else lambda outcome: simulated_files(outcome, prefix, source[0])
    _perform("simulate", *source, options, where | {"output": output and Path(f"{prefix}.json"), "extra": extra})


def compare(
    results: Annotated[
        list[str], typer.Argument(metavar="RESULT...", help="Results of fit or sample, or jobs on the server.")
    ],
    name: Annotated[list[str] | None, _option("NAME", "What to call each, in order. Default: its title.")] = None,
    output: Output = None,
    plots: Plots = None,
    draws: Annotated[int | None, _option("N", "Posterior draws for the evidence. Default 4000.")] = None,
    seed: Seed = None,
    processes: Processes = None,
    server: Server = None,
    quiet: Quiet = False,
) -> None:
    """Compare mechanisms that were fitted to the same groups."""
    where = {"output": output, "plots": plots, "processes": processes, "server": server, "quiet": quiet}
    _perform("compare", None, results, {"names": name, "draws": draws, "seed": seed}, where)


def sensitivity(
    spec: Source = None,
    at: At = None,
    output: Output = None,
    plots: Plots = None,
    tres: Annotated[str | None, _option("X,X", "Factors on each dead time. Default 1.2,1.5,2.")] = None,
    tcrit: Annotated[str | None, _option("X,X", "Factors on each critical time. Default 0.5,0.75,1.5,2.")] = None,
    leave_out: Annotated[bool, typer.Option(help="Refit without each record in turn.")] = True,
    processes: Processes = None,
    server: Server = None,
    quiet: Quiet = False,
) -> None:
    """Refit with other dead times and critical times, and without each record, and say which rates move."""
    factors = {key: _numbers(text, f"--{key}") for key, text in (("tres", tres), ("tcrit", tcrit)) if text is not None}
    where = {"output": output, "plots": plots, "processes": processes, "server": server, "quiet": quiet}
    _perform("sensitivity", *_source(spec, at), factors | {"leave_out": leave_out}, where)


def _perform(kind: str, spec: Path | None, inputs: list[str], options: dict[str, Any], where: dict[str, Any]) -> None:
    from app.cli.running import perform

    perform(
        kind, spec, inputs=inputs, options={key: value for key, value in options.items() if value is not None}, **where
    )


def _source(spec: Path | None, at: str | None) -> tuple[Path | None, list[str]]:
    """A result given in place of the specification is taken as `--at`."""
    if spec is None and at is None:
        raise InputError("SPEC", "is missing. Give a specification, or a result with --at.")
    if spec and spec.suffix == ".json" and at is None:
        return None, [str(spec)]
    return spec, [at] if at else []


def _numbers(text: str, place: str) -> list[float]:
    try:
        return [float(word) for word in text.split(",") if word.strip()]
    except ValueError:
        raise InputError(place, f"{text!r} is not numbers with commas between them") from None


def _rates(settings: list[str] | None) -> dict[str, float] | None:
    try:
        return {name: float(value) for name, value in (each.rsplit("=", 1) for each in settings or ())} or None
    except ValueError:
        raise InputError("--rate", "must be a name and a number, as in --rate beta=15000") from None


def simulated_files(outcome: "Outcome", prefix: str, source: Path | None) -> dict[Path, bytes]:
    """The records, and a specification that names them. Neither may replace what the simulation was made from."""
    from app.cli.saving import check_writable
    from core.spec import parse_spec

    spec, files = outcome.result["simulated_spec"], {}
    for entry in spec["data"]:
        path = Path(f"{prefix}_{entry['record']}")
        files[path], entry["record"] = outcome.file(entry["record"]), path.name
    files[Path(f"{prefix}_spec.toml")] = parse_spec(spec).to_toml().encode()
    names = [Path(entry["record"]) for entry in outcome.result["spec"]["data"]]
    inputs = [*names, *([source, *(source.parent / name for name in names)] if source else ())]
    for path in files:
        check_writable(path, inputs)
    return files


def register(app: typer.Typer) -> None:
    for command in (predict, simulate, compare, sensitivity):
        app.command()(command)
