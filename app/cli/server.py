"""The commands of whoever runs a server: starting its parts, backups, users and tokens."""

import os
import signal
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from app.errors import ServiceError
from core.errors import InputError

if TYPE_CHECKING:
    from app.settings import Settings
    from app.store import Store

Part = TypeVar("Part")
Name = Annotated[str, typer.Argument(help="The user's name.")]
Pool = Annotated[int | None, typer.Option(min=1, help="Tasks to run at once. By default, one for each core.")]


def register(app: typer.Typer) -> None:
    for command in (serve, worker, migrate, ready, backup, restore):
        app.command()(command)
    users = typer.Typer(help="Add and list the users of a server.", no_args_is_help=True)
    users.command("add")(add_user)
    users.command("list")(list_users)
    app.add_typer(users, name="user")
    tokens = typer.Typer(help="Issue, list and revoke a user's tokens.", no_args_is_help=True)
    tokens.command("add")(add_token)
    tokens.command("list")(list_tokens)
    tokens.command("revoke")(revoke_token)
    app.add_typer(tokens, name="token")


def _settings() -> "Settings":
    from pydantic import ValidationError

    from app.logs import start_logging
    from app.settings import PREFIX, Settings

    try:
        settings = Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            "".join(PREFIX + str(name).upper() for name in first["loc"]), first["msg"].removeprefix("Value error, ")
        ) from None
    start_logging(settings.log_level)
    return settings


@contextmanager
def _store() -> Iterator["Store"]:
    from app.store import Store

    with closing(Store(_settings())) as store:
        store.migrate()
        yield store


@contextmanager
def _until_stopped(running: AbstractContextManager[Part]) -> Iterator[Part]:
    """Start `running`, run the block, and wait for Ctrl-C or SIGTERM."""
    stops: SimpleQueue[None] = SimpleQueue()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stops.put(None))
    with running as part:
        yield part
        stops.get()


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port, or 0 for any free one.")] = 8000,
    processes: Pool = None,
) -> None:
    """Serve the API and the page. Unless a broker is set, run a worker too."""
    from app.embedded import running_service

    settings = _settings()
    with _until_stopped(running_service(settings, host, port, processes)) as service:
        typer.echo(f"openshut is serving at {service.url}. Ctrl-C stops it.")
        if service.token:
            typer.echo(
                f"Its data are in {settings.folder}. This link logs you in:\n\n  {service.url}/#token={service.token}\n"
            )


def worker(processes: Pool = None) -> None:
    """Run a server's jobs. Start any number of workers, on any machines."""
    from worker.pool import working

    with _store() as store:
        settings = store.settings
    with _until_stopped(working(settings, processes or os.cpu_count() or 1)):
        typer.echo("openshut is working. Ctrl-C stops it.")


def migrate() -> None:
    """Create a server's tables, or bring them up to date."""
    with _store():
        typer.echo("The database is up to date.")


def ready() -> None:
    """Check that a server's database, storage and queue all answer."""
    from app.store import Store

    with closing(Store(_settings())) as store:
        away = [part for part, answers in store.readiness().items() if not answers]
    if away:
        raise ServiceError(f"Not ready: {', '.join(away)}.")
    typer.echo("Ready.")


def backup(folder: Annotated[Path, typer.Argument(help="A folder that does not exist yet.")]) -> None:
    """Copy all that a server holds into a folder. The server may be running."""
    from app.store.backup import back_up

    with _store() as store:
        back_up(store, folder)
    typer.echo(f"Backed up to {folder}.")


def restore(folder: Annotated[Path, typer.Argument(help="A backup, or the embedded default's data folder.")]) -> None:
    """Fill a new server from a backup."""
    from app.store import backup

    with _store() as store:
        backup.restore(store, folder)
    typer.echo(f"Restored from {folder}.")


def add_user(name: Name, admin: Annotated[bool, typer.Option("--admin", help="May manage users.")] = False) -> None:
    """Add a user, and print their token."""
    with _store() as store:
        typer.echo(store.users.issue_token(store.users.add(name, admin))[1])


def list_users() -> None:
    """List the users, and the storage that each takes."""
    from app.cli.terminal import table

    with _store() as store:
        rows = [
            [user.name, "admin" if user.admin else "", store.users.stored_bytes(user) / 1e6]
            for user in store.users.all()
        ]
    table(["name", "role", "stored (MB)"], rows)


def add_token(name: Name, label: Annotated[str, typer.Option(help="What the token is for.")] = "") -> None:
    """Print a new token for a user."""
    with _store() as store:
        typer.echo(store.users.issue_token(store.users.named(name), label)[1])


def list_tokens(name: Name) -> None:
    """List a user's tokens. Their secrets are not kept, and cannot be shown."""
    from app.cli.terminal import table

    with _store() as store:
        tokens = store.users.tokens(store.users.named(name))
    table(
        ["id", "label", "created (UTC)"], [[each.id, each.label, f"{each.created:%Y-%m-%d %H:%M}"] for each in tokens]
    )


def revoke_token(
    name: Name,
    token_id: Annotated[str, typer.Argument(metavar="ID", help="An id from `token list`, or `all`.")],
) -> None:
    """Revoke a token, at once. With `all` the user is locked out, and keeps their records and jobs."""
    with _store() as store:
        user = store.users.named(name)
        chosen = [token.id for token in store.users.tokens(user)] if token_id == "all" else [token_id]
        for each in chosen:
            store.users.revoke_token(user, each)
    typer.echo(f"Tokens revoked: {len(chosen)}.")
