"""Keeps a number of worker processes running."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from app.settings import Settings

log = logging.getLogger("openshut.worker")

STOP_SECONDS = 20
ONE_THREAD = dict.fromkeys(("OPENSHUT_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

# -P keeps a user's own app.py or core.py in the working folder from being imported.
_COMMAND = [sys.executable, "-P", "-m", "worker"]


@contextmanager
def working(settings: Settings, processes: int) -> Iterator[None]:
    """Run jobs until the block ends, and then wait for the running slices to be saved.

    The processes are new interpreters, since obstore's threads do not survive a fork. Each ends when its standard input
    closes, so none outlives this process however that ends.
    """
    stop, environment = Event(), os.environ | settings.environment() | ONE_THREAD
    keepers = [Thread(target=_keep_one, args=(environment, stop)) for _ in range(processes)]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stop.set()
        for keeper in keepers:
            keeper.join()


def _keep_one(environment: dict[str, str], stop: Event) -> None:
    """Replace the process whenever it dies. It has a session of its own, out of Ctrl-C's reach."""
    while not stop.is_set():
        with subprocess.Popen(
            _COMMAND, env=environment, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True
        ) as process:
            while process.poll() is None and not stop.wait(0.5):
                pass
            try:
                process.communicate(timeout=STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
        if not stop.wait(1):
            log.error("worker process died", extra={"status": process.returncode})
