"""Starts a worker: one Celery consumer and its pool of processes."""

import os
import tempfile
from contextlib import chdir
from pathlib import Path
from typing import Any

from celery import signals

from app.settings import Settings
from app.store.queue import celery_app
from worker.task import ALIVE

ONE_THREAD = dict.fromkeys(("OPENSHUT_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def run_worker(settings: Settings, processes: int) -> None:
    """Work until SIGTERM or SIGINT. Either ends the running slices early, and saves them."""
    os.environ.update(settings.environment())
    app = celery_app(settings)
    app.conf.imports = ["worker.task"]
    # Celery imports from the working folder first, where a user's own app.py or core.py might lie.
    with tempfile.TemporaryDirectory(prefix="openshut-worker-") as folder, chdir(folder):
        alive = Path(folder, "alive")
        alive.touch()

        def shut_down(**_: Any) -> None:
            alive.unlink(missing_ok=True)

        signals.worker_shutting_down.connect(shut_down)
        os.environ.update({**ONE_THREAD, ALIVE: str(alive)})
        alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
        app.Worker(pool_cls="prefork", concurrency=processes, quiet=True, redirect_stdouts=False, **alone).start()
