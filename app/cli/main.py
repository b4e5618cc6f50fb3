"""The entry point: gathers the commands, and turns errors into one line and an exit status."""

import io
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from app.cli import analyses, demo, jobs, predict, record, server, specs
from app.errors import ServiceError
from core.errors import InputError

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Start with: openshut demo, then openshut template -o my-fit.toml",
)
for commands in (demo, specs, record, analyses, predict, jobs, server):
    commands.register(app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"openshut {version('openshut')}")
        raise typer.Exit


@app.callback()
def _openshut(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Fits and Bayesian posteriors of ion-channel mechanisms, from single-channel records.

    Exit status: 0 done; 1 bad input or failure; 2 the fit or the chains did not converge.
    """


def run(arguments: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status. A usage error is 1, since 2 means no convergence."""
    try:
        return int(app(arguments, prog_name="openshut", standalone_mode=False) or 0)
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        return _fail(f"{error.format_message()}\nSee: {context.command_path if context else 'openshut'} --help")
    except (InputError, ServiceError) as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except typer.Abort:
        return _fail("stopped")


def _fail(message: str) -> int:
    from app.cli.terminal import warn

    warn(f"error: {message}")
    return 1


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Units and names need not fit the terminal's encoding.
    sys.exit(run())
