"""`evaluate`, `fit` and `sample`."""

from pathlib import Path
from typing import Annotated

import typer

from app.cli.options import Output, Plots, Processes, Quiet, Server, SpecPath

Prefix = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="PREFIX", help="Write PREFIX.json and PREFIX_chain<i>.npz."),
]
Chains = Annotated[int | None, typer.Option(min=1, metavar="N", help="Number of chains, instead of [mcmc] chains.")]


def evaluate(spec: SpecPath, output: Output = None, server: Server = None, quiet: Quiet = False) -> None:
    """Compute the likelihood at the specification's guess."""
    from app.cli.running import perform

    perform("evaluate", spec, output=output, server=server, quiet=quiet)


def fit(
    spec: SpecPath,
    output: Output = None,
    processes: Processes = None,
    server: Server = None,
    quiet: Quiet = False,
) -> None:
    """Find the maximum-likelihood rates, and their errors."""
    from app.cli.running import perform

    perform("fit", spec, output=output, server=server, quiet=quiet, processes=processes)


def sample(
    spec: SpecPath,
    output: Prefix = None,
    chains: Chains = None,
    plots: Plots = None,
    processes: Processes = None,
    server: Server = None,
    quiet: Quiet = False,
) -> None:
    """Sample the posterior of the rates."""
    from app.cli.running import perform

    perform("sample", spec, chains=chains, output=output, plots=plots, server=server, quiet=quiet, processes=processes)


def register(app: typer.Typer) -> None:
    for command in (evaluate, fit, sample):
        app.command()(command)
