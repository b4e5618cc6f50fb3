"""The commands that write, check and show a specification. None of them fits anything."""

import json
import sys
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import Server, SpecPath
from core.errors import InputError

if TYPE_CHECKING:
    from core.spec import Spec
    from core.types import Json


def register(app: typer.Typer) -> None:
    for command in (template, check, show):
        app.command()(command)


def template(
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write it here.")] = None,
    force: Annotated[bool, typer.Option("--force", "-f", help="Replace FILE if it exists.")] = False,
    server: Annotated[str | None, typer.Option(metavar="URL", help="Allowed; a template suits any server.")] = None,
) -> None:
    """Write a commented specification that runs as it is."""
    from core.example import example_spec_path

    folder = example_spec_path().parent
    records = {"low": folder / "0.3uM.dwt", "high": folder / "30uM.dwt"}
    quoted = {key: json.dumps(path.as_posix(), ensure_ascii=False) for key, path in records.items()}
    text = Template(Path(__file__).with_name("template.toml").read_text("utf-8")).substitute(quoted)
    if output is None:
        _write_out(text)
    elif output.exists() and not force:
        raise InputError(str(output), "exists already. Add --force to replace it.")
    else:
        output.write_text(text, "utf-8")


def check(
    spec: SpecPath,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")] = False,
    server: Server = None,
) -> None:
    """Read a specification and its files, and say what would be fitted."""
    from app.cli.check_report import show_check

    description = _checked(spec, server)
    if as_json:
        _write_out(json.dumps(description, indent=2) + "\n")
    else:
        show_check(description)
    if description["ln_likelihood"] is None:
        raise InputError("mechanism", "the likelihood cannot be computed at the guess. Start from other rates.")


def show(
    spec: SpecPath,
    full: Annotated[bool, typer.Option("--full", help="Write the mechanism out, to edit it.")] = False,
    server: Server = None,
) -> None:
    """Print a specification as it was understood."""
    from core.spec import parse_mechanism
    from core.spec_files import load_spec

    understood = load_spec(spec)
    if full:
        written = _described(understood.model_copy(update={"data": ()}), spec, server)["mechanism"]
        understood = understood.model_copy(update={"mechanism": parse_mechanism(written)})
    _write_out(understood.to_toml())


def _checked(path: Path, server: str | None) -> "Json":
    if not server:
        from core.problem import load

        return load(path).describe()
    from app.client import Client

    with Client(server) as client:
        return client.validate(client.upload_spec(path))


def _described(spec: "Spec", path: Path, server: str | None) -> "Json":
    from core.spec_files import local_reader

    if not server:
        from core.catalogue import describe_mechanism

        return describe_mechanism(spec.to_json()["mechanism"], local_reader(path))
    from app.client import Client

    with Client(server) as client:
        return client.describe_mechanism(client.upload_files(spec, local_reader(path))["mechanism"])


def _write_out(text: str) -> None:
    """TOML and JSON are UTF-8, whatever the terminal is."""
    sys.stdout.buffer.write(text.encode())
    sys.stdout.flush()
