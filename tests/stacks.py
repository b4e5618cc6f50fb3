"""A whole service on either stack, for tests and benchmarks."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from app.settings import PREFIX, Settings
from app.store import Store
from tests.processes import Process, free_port
from tests.servers import PROGRAMS, Servers, answers, program, shared_servers

STACKS = ("embedded", "lab")
OPENSHUT = Path(sys.executable).with_name("openshut")
_EMBEDDED = {"database_url": None, "broker_url": None, "storage_url": None}


def missing_programs(name: str) -> str | None:
    """Why the stack cannot be started here, if it cannot."""
    missing = [each for each in PROGRAMS if name == "lab" and not program(each)]
    return f"the lab stack needs {', '.join(missing)}: see .ci/install-programs" if missing else None


class Stack:
    """Migrated storage, and the processes that have been started on it. `servers` is None on the embedded stack."""

    def __init__(self, folder: Path, settings: Settings, servers: Servers | None, cleanup: ExitStack) -> None:
        self.folder, self.settings, self.servers, self._cleanup = folder, settings, servers, cleanup
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.store = cleanup.enter_context(closing(Store(settings)))
        self.store.migrate()
        self._started = 0
        if servers:  # returns when SeaweedFS has begun to take writes
            self.store.blobs.objects.put("probe", b"probe")
            self.store.blobs.objects.delete("probe")

    def add_user(self, name: str, admin: bool = False) -> str:
        """Returns the user's token."""
        return self.store.users.issue_token(self.store.users.add(name, admin))[1]

    def serve(self, processes: int = 1) -> Process:
        """`openshut serve` at `url`. Only on the embedded stack does it bring a worker."""
        arguments = ["serve", "--port", str(self.port), "--processes", str(processes)]
        return self._start(arguments, ready=lambda: answers(f"{self.url}/healthz"))

    def start_worker(self, processes: int = 1) -> Process:
        return self._start(["worker", "--processes", str(processes)])

    def _start(self, arguments: list[str], **options: Any) -> Process:
        self._started += 1
        log = self.folder / f"{arguments[0]}{self._started}.log"
        process = Process([OPENSHUT, *arguments], log, self.settings.environment(), **options)
        self._cleanup.callback(process.kill)
        return process.start()


def lab_settings(servers: Servers) -> dict[str, str]:
    return {name.removeprefix(PREFIX).lower(): value for name, value in servers.new_environment().items()}


@contextmanager
def stack(name: str, folder: Path, **settings: Any) -> Iterator[Stack]:
    """`folder` takes the logs and the embedded data. The processes of openshut are killed at the end."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        servers = shared_servers() if name == "lab" else None
        places = lab_settings(servers) if servers else _EMBEDDED
        yield Stack(folder, Settings(**{"data_dir": folder / "data", **places, **settings}), servers, cleanup)
