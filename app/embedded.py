"""Starting and stopping the service: API and sweeper, and for the embedded default its worker and its owner's token."""

import fcntl
import gc
import logging
import os
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from threading import Thread

from app.address import announcing
from app.errors import ServiceError
from app.settings import Settings
from app.store import Conflict, Store
from worker.pool import working
from worker.sweeper import sweeping

OWNER = "owner"


@dataclass(frozen=True)
class Service:
    """`token` is the owner's, and is empty on a lab server, which has no owner."""

    url: str
    token: str


@contextmanager
def running_service(
    settings: Settings, host: str = "127.0.0.1", port: int = 0, processes: int | None = None
) -> Iterator[Service]:
    """Serve until the block ends. Port 0 is any free one; `processes` is the size of the embedded worker's pool."""
    with ExitStack() as stack:
        if settings.embedded:
            stack.enter_context(_sole_use(settings))
        listener = stack.enter_context(_listen(host, port))
        store = stack.enter_context(closing(Store(settings)))
        store.migrate()
        service = Service(_address(listener), _owner_token(store) if settings.embedded else "")
        if settings.embedded:
            store.scheduler.reclaim(everything=True)
            stack.enter_context(working(settings, processes or min(os.cpu_count() or 1, 8)))
            stack.enter_context(announcing(settings, service.url))
        stack.enter_context(sweeping(store))
        stack.enter_context(_api(settings, listener))
        gc.freeze()  # a full collection would walk every imported module, and stall a request while it did
        yield service


@contextmanager
def _sole_use(settings: Settings) -> Iterator[None]:
    with settings.own_path("lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ServiceError(
                f"Another openshut is serving {settings.folder}. Use that one, or set OPENSHUT_DATA_DIR."
            ) from None
        yield


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ServiceError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error
    # Connections inherit this. asyncio sets it only on sockets of its own making, and without it replies wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _owner_token(store: Store) -> str:
    """The token in the token file. A new one is put there on first start, and if the old one has been revoked."""
    path = store.settings.token_file
    if path.exists() and store.users.authenticate(secret := path.read_text().strip()):
        return secret
    with suppress(Conflict):
        store.users.add(OWNER, admin=True)
    _, secret = store.users.issue_token(store.users.named(OWNER), "token file")
    path.unlink(missing_ok=True)
    path.touch(mode=0o600, exist_ok=False)
    path.write_text(secret + "\n")
    return secret


@contextmanager
def _api(settings: Settings, listener: socket.socket) -> Iterator[None]:
    import uvicorn

    from app.api import create_app

    # Event streams stay open for as long as their jobs run, so shutting down does not wait for them.
    config = uvicorn.Config(create_app(settings), log_config=None, access_log=False, timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    thread = Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        while not server.started:
            if not thread.is_alive():
                raise ServiceError("The API did not start. The log says why.")
            time.sleep(0.01)
        yield
    finally:
        complaints = logging.getLogger("uvicorn.error")
        complaints.disabled = True  # it would log each event stream that it cuts as a crash
        server.should_exit = True
        thread.join()
        complaints.disabled = False
