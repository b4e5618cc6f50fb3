"""`openshut demo`: the shipped example, through a service that lives only as long as the command."""

import tempfile
from pathlib import Path

import typer

from app.cli.options import Quiet


def demo(quiet: Quiet = False) -> None:
    """Start a temporary service, sample the shipped example's posterior through it, and print it."""
    from app.cli.running import deliver, follow
    from app.cli.terminal import say
    from app.client import Client
    from app.embedded import running_service
    from app.settings import Settings
    from core.example import example_spec_path

    with tempfile.TemporaryDirectory(prefix="openshut-demo-") as folder:
        # Unlike Settings(), this reads nothing from the environment, which may name a laboratory's own database.
        settings = Settings.model_construct(data_dir=Path(folder), log_level="warning")
        with running_service(settings, port=0, processes=1) as service, Client(service.url, service.token) as client:
            spec = client.upload_spec(example_spec_path())
            say(f"{spec['title']}\n", "bold")
            deliver(follow(client, client.submit("sample", spec)["id"], quiet), None, None)


def register(app: typer.Typer) -> None:
    app.command()(demo)
