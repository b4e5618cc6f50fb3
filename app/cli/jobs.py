"""`openshut jobs`: the jobs on a server."""

from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from app.cli.options import Plots, Quiet, Server
from app.cli.predict import simulated_files

if TYPE_CHECKING:
    from app.client import Client

jobs = typer.Typer(help="List, follow and manage the jobs on a server.")

JobId = Annotated[str, typer.Argument(metavar="ID", help="The job's id.")]
Status = Annotated[
    Literal["queued", "running", "succeeded", "failed", "cancelled"] | None,
    typer.Option(help="Only jobs in this state."),
]
Kind = Annotated[str | None, typer.Option(help="Only jobs of this kind, such as fit or sample.")]
Scope = Annotated[Literal["mine", "shared", "all"], typer.Option(help="Whose jobs.")]
Search = Annotated[str | None, typer.Option(metavar="TEXT", help="Only jobs with this in their title.")]
Most = Annotated[int, typer.Option(min=1, metavar="N", help="The most jobs to list.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Destination = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="PATH", help="The result's file; for `sample`, a prefix.")
]


def _client(context: typer.Context, server: str | None) -> "Client":
    """`--server` may stand before or after the subcommand."""
    from app.client import Client

    return context.with_resource(Client(context.obj or server))


def _print_json(document: object) -> None:
    import json

    typer.echo(json.dumps(document, indent=2))


def _print(found: list[dict[str, Any]]) -> None:
    from app.cli.bars import state_of
    from app.cli.terminal import say, table

    def row(job: dict[str, Any]) -> list[str]:
        created = datetime.fromisoformat(job["created"]).astimezone().strftime("%Y-%m-%d %H:%M")
        owner = job["owner"] + (" (shared)" if job["shared"] else "")
        title = " ".join(job["title"].split())
        return [job["id"], job["kind"], state_of(job), created, owner, title[:39] + "…" if len(title) > 40 else title]

    if found:
        table(["id", "kind", "status", "created", "owner", "title"], map(row, found))
    else:
        say("No jobs.")


@jobs.callback(invoke_without_command=True)
def _jobs(
    context: typer.Context,
    server: Annotated[str | None, typer.Option(metavar="URL", help="As for each command.")] = None,
    as_json: AsJson = False,
) -> None:
    context.obj = server
    if context.invoked_subcommand is None:
        list_jobs(context, as_json=as_json)


@jobs.command("list")
def list_jobs(
    context: typer.Context,
    status: Status = None,
    kind: Kind = None,
    scope: Scope = "mine",
    search: Search = None,
    limit: Most = 20,
    as_json: AsJson = False,
    server: Server = None,
) -> None:
    """List jobs, newest first. This is what `openshut jobs` alone does."""
    found = list(islice(_client(context, server).jobs(status=status, kind=kind, scope=scope, search=search), limit + 1))
    (_print_json if as_json else _print)(found[:limit])
    if len(found) > limit:
        typer.echo("There are more: raise the --limit of `openshut jobs list`.", err=True)


@jobs.command()
def show(context: typer.Context, job: JobId, as_json: AsJson = False, server: Server = None) -> None:
    """Show a job's state and progress; with --json, its specification too."""
    from app.cli.terminal import say, table

    found = _client(context, server).job(job)
    if as_json:
        return _print_json(found)
    _print([found])
    if found["error"]:
        say(f"\n{found['error']}", "red")
    if tasks := found["progress"] and found["progress"]["tasks"]:
        table(["task", "done", "of"], ([task["label"], task["done"], task["total"]] for task in tasks))
    return None


@jobs.command()
def fetch(
    context: typer.Context,
    job: JobId,
    output: Destination = None,
    plots: Plots = None,
    quiet: Quiet = False,
    server: Server = None,
) -> None:
    """Wait for a job, then print and write its result as the command that started it would."""
    from app.cli.running import check_destinations, deliver, follow

    client = _client(context, server)
    check_destinations(client.job(job)["kind"], output, plots)
    outcome, prefix = follow(client, job, quiet), str(output).removesuffix(".json")
    has_records = output and outcome.kind == "simulate" and not outcome.result["refits"]
    deliver(outcome, output, plots, partial(simulated_files, prefix=prefix, source=None) if has_records else None)


@jobs.command()
def chains(
    context: typer.Context,
    job: JobId,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="PREFIX", help="Write PREFIX_chain<i>.npz.")],
    server: Server = None,
) -> None:
    """Write the chains so far of a job that is running, or was cancelled."""
    from app.cli.terminal import say
    from core.analysis.saved import archive_path

    client = _client(context, server)
    for index in range(len(client.diagnostics(job)["chains"])):
        archive_path(output, index).write_bytes(client.chain(job, index))
        say(f"Wrote {archive_path(output, index)}")


@jobs.command()
def cancel(context: typer.Context, job: JobId, server: Server = None) -> None:
    """Stop a job, keeping its draws so far."""
    _print([_client(context, server).cancel(job)])


@jobs.command()
def retry(context: typer.Context, job: JobId, server: Server = None) -> None:
    """Take a failed or cancelled job up where it stopped."""
    _print([_client(context, server).retry(job)])


@jobs.command()
def extend(
    context: typer.Context,
    job: JobId,
    n: Annotated[int | None, typer.Option("--n", "-n", help="For chains of fixed length: the new length.")] = None,
    ess: Annotated[int | None, typer.Option(help="For `auto`: the new effective sample size.")] = None,
    max_seconds: Annotated[float | None, typer.Option(help="For `auto`: the new limit on time.")] = None,
    server: Server = None,
) -> None:
    """Run a finished job's chains on."""
    _print([_client(context, server).extend(job, n=n, ess=ess, max_seconds=max_seconds)])


@jobs.command()
def share(context: typer.Context, job: JobId, server: Server = None) -> None:
    """Let the whole lab read a job, and the files that it uses."""
    _print([_client(context, server).share(job)])


@jobs.command()
def unshare(context: typer.Context, job: JobId, server: Server = None) -> None:
    """Make a job private again."""
    _print([_client(context, server).share(job, False)])


@jobs.command()
def delete(context: typer.Context, job: JobId, server: Server = None) -> None:
    """Delete a job and its results, for good."""
    _client(context, server).delete(job)


def register(app: typer.Typer) -> None:
    app.add_typer(jobs, name="jobs")
