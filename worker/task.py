"""The Celery task, and what each pool process does when it starts."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from celery import shared_task, signals

from app.logs import start_logging
from app.settings import Settings
from app.store import Store
from app.store.queue import WAKE
from worker.runner import Runner

ALIVE = "OPENSHUT_WORKER_ALIVE"
"""Names a file that exists until the worker is told to shut down. That is how its pool processes hear of it."""


@cache
def _runner() -> Runner:
    alive = Path(os.environ[ALIVE])
    return Runner(Store(Settings()), lambda: not alive.exists())


def wake() -> None:
    _runner().drain()


def _log_as_json(**_: Any) -> None:
    start_logging(Settings().log_level)


shared_task(wake, name=WAKE)
signals.setup_logging.connect(_log_as_json)
