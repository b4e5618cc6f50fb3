"""`openshut record`: what a record holds, before it is fitted."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli.options import Server
from core.channel.formats.names import FORMATS
from core.errors import InputError

Json = dict[str, Any]

#: What a server says about the upload, beside the record's description.
UPLOAD_KEYS = ("id", "kind", "name", "size", "owner", "shared", "details", "created")


def register(app: typer.Typer) -> None:
    app.command()(record)


def record(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An idealised record.")],
    tres: Annotated[float | None, typer.Option(metavar="S", help="The dead time to impose, in seconds.")] = None,
    tcrit: Annotated[str | None, typer.Option(metavar="S|auto", help="Cut groups at longer shut times.")] = None,
    max_open: Annotated[float | None, typer.Option(metavar="S", help="Longer openings are unusable.")] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="FROM:TO", help="Leave out this span, in seconds. May be repeated.")
    ] = None,
    time_unit: Annotated[str | None, typer.Option(metavar="s|ms|us", help="For a file that states no unit.")] = None,
    columns: Annotated[
        str | None, typer.Option(metavar="NAMES", help="For a file with no header: such as level,duration.")
    ] = None,
    format: Annotated[str | None, typer.Option(metavar="NAME", help=f"One of {', '.join(FORMATS)}.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
    server: Server = None,
) -> None:
    """Show a record's counts, histograms, stability and critical shut times."""
    options: Json = {
        "format": format,
        "time_unit": time_unit,
        "columns": columns,
        "tres": tres,
        "tcrit": _critical_time(tcrit),
        "max_open": max_open,
        "exclude": [_span(text) for text in exclude or ()],
    }
    description = _describe_on(server, file, options) if server else _describe_here(file, options)
    if as_json:
        typer.echo(json.dumps(description, indent=2))
    else:
        from app.cli.record_report import print_record

        print_record(file.name, description)


def _describe_here(file: Path, options: Json) -> Json:
    from core.describe import describe_record

    return describe_record(file.read_bytes(), file.name, **options)


def _describe_on(server: str, file: Path, options: Json) -> Json:
    from app.client import Client

    query = {name: value for name, value in options.items() if value is not None}
    query["exclude"] = [f"{start!r}:{end!r}" for start, end in options["exclude"]]
    reading = {name: query[name] for name in ("format", "time_unit", "columns") if name in query}
    with Client(server) as client:
        upload = client.upload_record(file.read_bytes(), file.name, **reading)
        answer = client.connection.request("GET", f"/records/{upload}", params=query).json()
    return {key: value for key, value in answer.items() if key not in UPLOAD_KEYS}


def _critical_time(text: str | None) -> float | str | None:
    try:
        return text if text is None or text == "auto" else float(text)
    except ValueError:
        raise InputError("--tcrit", f"{text!r} is neither a time in seconds, such as 4e-3, nor auto") from None


def _span(text: str) -> tuple[float, float]:
    start, _, end = text.partition(":")
    try:
        return float(start), float(end)
    except ValueError:
        raise InputError("--exclude", f"{text!r} is not a span in seconds, such as 12.5:20") from None
