"""Running any kind of job, here or on a server, with the same output."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import typer

from app.cli import saving
from app.cli.bars import Bars
from app.cli.outcomes import LocalOutcome, Outcome, RemoteOutcome
from app.cli.reports import REPORTS
from app.cli.terminal import say, warn
from core.analysis import exit_status
from core.errors import InputError
from core.spec import Spec
from core.spec_files import load_spec, local_reader
from core.types import Json

if TYPE_CHECKING:
    from app.client import Client

Extra = Callable[[Outcome], Mapping[Path, bytes]]


@dataclass(frozen=True)
class _Order:
    """A job as the command line gives it. `spec` was read from `path`; without one, the first input's is taken."""

    kind: str
    path: Path | None
    spec: Spec | None
    options: Json
    inputs: Sequence[str]

    def files(self) -> list[Path]:
        named = [Path(name) for name in self.inputs]
        if self.path is None or self.spec is None:
            return named
        names = filter(None, [self.spec.mechanism.mec_file, *(data.record for data in self.spec.data)])
        return [self.path, *(folder / name for name in names for folder in local_reader(self.path).folders), *named]


def perform(
    kind: str,
    spec: Path | None,
    *,
    chains: int | None = None,
    options: Json | None = None,
    inputs: Sequence[str | Path] = (),
    output: Path | None = None,
    plots: Path | None = None,
    server: str | None = None,
    quiet: bool = False,
    processes: int | None = None,
    extra: Extra | None = None,
) -> NoReturn:
    """Run a job, write and show its result, and exit with its status.

    `inputs` are results on disk or, on a server, job ids. `extra` gives more files to write.
    """
    order = _Order(kind, spec, _read(spec, chains), options or {}, [str(name) for name in inputs])
    check_destinations(kind, output, plots, order.files())
    with ExitStack() as cleanup:
        if server:
            from app.client import Client

            outcome = _on_server(cleanup.enter_context(Client(server)), order, quiet)
        else:
            outcome = _here(order, processes, quiet)
        if spec and output:
            folder = saving.result_path(kind, output).parent.resolve()
            outcome.result["provenance"]["spec_file"] = os.path.relpath(spec.parent.resolve() / spec.name, folder)
        deliver(outcome, output, plots, extra)


def check_destinations(kind: str, output: Path | None, plots: Path | None, inputs: Sequence[Path] = ()) -> None:
    if plots:
        saving.check_folder(plots)
    if output:
        saving.check_writable(saving.result_path(kind, output), inputs)


def follow(client: "Client", job: str, quiet: bool) -> Outcome:
    """Wait for a job on a server. Leaving early does not stop it."""
    from app.client import Unreachable

    try:
        with Bars(quiet) as bars:
            return RemoteOutcome(client, client.wait(job, bars.show_job))
    except (KeyboardInterrupt, Unreachable):
        warn(f"The job goes on. `openshut jobs fetch {job}` picks it up, and `openshut jobs cancel` stops it.")
        raise


def deliver(outcome: Outcome, output: Path | None, plots: Path | None, extra: Extra | None = None) -> NoReturn:
    """Files are written first, so that neither a closed pipe nor a figure can cost the result."""
    files = {**(saving.result_files(outcome, output) if output else {}), **(extra(outcome) if extra else {})}
    superseded = saving.earlier_chains(output) - files.keys() if output and outcome.kind == "sample" else set()
    try:
        saving.write(files, superseded)
    finally:
        REPORTS[outcome.kind](outcome.result)
    for path in files:
        say(f"Wrote {path}")
    if plots:
        from core.figures import write_figures

        write_figures(plots, outcome.kind, outcome.result, outcome.diagnostics() if outcome.kind == "sample" else None)
        say(f"Wrote figures in {plots}")
    raise typer.Exit(exit_status(outcome.kind, outcome.result))


def _read(path: Path | None, chains: int | None) -> Spec | None:
    spec = load_spec(path) if path else None
    return spec.changed("mcmc", chains=chains) if spec and chains else spec


def _here(order: _Order, processes: int | None, quiet: bool) -> Outcome:
    from core.analysis.local import run_job
    from core.analysis.saved import load_job
    from core.analysis.steps import Job

    inputs = tuple(load_job(name) for name in order.inputs)
    if order.path and order.spec:
        job = Job(order.kind, order.spec, local_reader(order.path), order.options, inputs)
    else:
        job = Job(order.kind, inputs[0][0].spec, inputs[0][0].read, order.options, inputs)
    with Bars(quiet) as bars:
        return LocalOutcome(job, run_job(job, processes, lambda now: bars.show(now.label, now.done, now.total)))


def _on_server(client: "Client", order: _Order, quiet: bool) -> Outcome:
    spec = client.upload_files(order.spec, local_reader(order.path)) if order.path and order.spec else None
    job = client.submit(order.kind, spec, order.options, [_job_id(name) for name in order.inputs])
    if not quiet:
        warn(f"Job {job['id']} on {client.connection.url}")
    return follow(client, job["id"], quiet)


def _job_id(name: str) -> str:
    """The job that a fetched result came from. What is not a file is taken to be an id."""
    if not Path(name).is_file():
        return name
    try:
        return str(json.loads(Path(name).read_bytes())["provenance"]["job"]["id"])
    except (KeyError, TypeError, ValueError):
        raise InputError(
            name, "is not a result from a server. To build on it on this machine, add --server ''"
        ) from None
