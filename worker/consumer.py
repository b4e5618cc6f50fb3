"""The Celery worker of one process, and its one task: to run slices until none is ready."""

import gc
from importlib import import_module
from threading import Event, Lock
from typing import Any
from warnings import filterwarnings

from celery import signals
from celery.exceptions import SecurityWarning

from app.settings import Settings
from app.store import Store
from app.store.queue import WAKE, celery_app
from core.analysis import KINDS
from worker.runner import Runner


class Consumer:
    """Celery runs the task in this very process (its `solo` pool), so a process that dies takes no other with it."""

    def __init__(self, settings: Settings) -> None:
        self._app = celery_app(settings)
        self._finishing, self._working = Event(), Lock()
        self._runner = Runner(Store(settings), self._finishing.is_set)

    def run(self) -> None:
        """Take messages until SIGTERM."""

        def wake() -> None:
            with self._working:
                self._runner.drain()

        self._app.task(wake, name=WAKE, shared=False)
        signals.worker_shutting_down.connect(self._on_signal)
        signals.setup_logging.connect(_leave_logging_alone)
        # Celery warns root because messages might run code. Ours carry nothing.
        filterwarnings("ignore", category=SecurityWarning)
        for kind in KINDS:  # so that the first job does not wait for its libraries
            import_module(f"core.analysis.{kind}")
        gc.freeze()
        alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
        self._app.Worker(pool_cls="solo", concurrency=1, quiet=True, redirect_stdouts=False, **alone).start()

    def finish(self) -> None:
        """End the running slice early, and return when it is saved. No other is begun."""
        self._finishing.set()
        self._working.acquire()

    def _on_signal(self, **_: Any) -> None:
        self._finishing.set()


def _leave_logging_alone(**_: Any) -> None:
    """Celery sets up no logging of its own where its signal has a receiver."""
