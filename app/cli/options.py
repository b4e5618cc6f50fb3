"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

SpecPath = Annotated[Path, typer.Argument(metavar="SPEC", help="The specification, a TOML file.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write the result here, as JSON.")]
Server = Annotated[
    str | None,
    typer.Option(metavar="URL", envvar="OPENSHUT_URL", help="Use this server, with the token in OPENSHUT_TOKEN."),
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")]
Processes = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Processes to use on this machine; 1 runs everything in turn."),
]
Plots = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Write figures here as SVG and PNG, and their numbers as CSV.")
]
