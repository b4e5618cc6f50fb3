"""Running slices until no task is ready."""

import logging
import time
from collections.abc import Callable

from app.store import StorageFull, Store, StoreError, Unavailable
from app.store.errors import LeaseLost
from app.store.scheduling import Lease
from core import analysis
from core.analysis.steps import Job
from core.errors import InputError
from worker.control import LeaseControl

log = logging.getLogger("openshut.worker")

KEPT_JOBS = 4
PAUSE_SECONDS = 1.0
LINGER_SECONDS = 0.5
"""How long to go on looking after a slice. A job's next stage then starts without waiting for a message."""


class Runner:
    """One process's worker. It keeps its last few jobs open, so that their records are read and grouped only once."""

    def __init__(self, store: Store, shutting_down: Callable[[], bool] = lambda: False) -> None:
        self._store = store
        self._shutting_down = shutting_down
        self._jobs: dict[tuple[str, str], Job] = {}

    def drain(self) -> None:
        until = 0.0
        while not self._shutting_down():
            if self.run_next():
                until = time.monotonic() + LINGER_SECONDS
            elif time.monotonic() < until:
                time.sleep(0.02)
            else:
                return

    def run_next(self) -> bool:
        """Run one slice of the task whose turn it is. False if there is none, or no database to ask."""
        try:
            lease = self._store.scheduler.claim()
        except Unavailable:
            return False
        if lease is None:
            return False
        try:
            with LeaseControl(self._store, lease, self._shutting_down) as control:
                self._run(lease, control)
        except (LeaseLost, Unavailable) as error:
            log.warning("slice dropped", extra={**_names(lease), "cause": str(error)})
        return True

    def _run(self, lease: Lease, control: LeaseControl) -> None:
        try:
            self._compute_and_save(lease, control)
        except LeaseLost:
            raise
        except Exception as error:
            passing = isinstance(error, Unavailable) and not isinstance(error, StorageFull)
            reason = None if passing else _reason(lease, error)
            self._patiently(lambda: self._store.scheduler.release(lease, PAUSE_SECONDS, reason), wait_for_room=True)

    def _compute_and_save(self, lease: Lease, control: LeaseControl) -> None:
        piece = analysis.run(self._job(lease), lease.task, lease.state, self._store.slices.files(lease), control)
        seconds = control.seconds
        self._patiently(lambda: self._store.slices.save(lease, piece, seconds, control.progress()))
        log.info("slice saved", extra={**_names(lease), "seconds": round(seconds, 3), "last": piece.state is None})

    def _job(self, lease: Lease) -> Job:
        key = lease.job_id, lease.fingerprint
        self._jobs[key] = job = self._jobs.pop(key, None) or self._store.slices.job(lease)
        if len(self._jobs) > KEPT_JOBS:
            del self._jobs[next(iter(self._jobs))]
        return job

    def _patiently(self, write: Callable[[], None], wait_for_room: bool = False) -> None:
        """Repeat `write` until the database and the storage are back, rather than lose finished work."""
        while True:
            try:
                return write()
            except Unavailable as error:
                if self._shutting_down() or (isinstance(error, StorageFull) and not wait_for_room):
                    raise
            time.sleep(PAUSE_SECONDS)


def _names(lease: Lease) -> dict[str, object]:
    return {"job": lease.job_id, "task": lease.number, "step": lease.task.step, "slice": lease.slices}


def _reason(lease: Lease, error: Exception) -> str:
    """Log why a job failed, and word it for its owner."""
    expected = isinstance(error, InputError | StoreError | ArithmeticError)
    log.error("job failed", extra={**_names(lease), "cause": str(error)}, exc_info=None if expected else error)
    return (
        str(error)
        if expected
        else f"{type(error).__name__} in step {lease.task.step!r}. The server's log has the details."
    )
