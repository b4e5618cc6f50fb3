"""A running slice's tie to the database: it renews the lease, passes on progress, and says when to stop."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread
from typing import Self

from app.store import Store, Unavailable
from app.store.errors import LeaseLost
from app.store.scheduling import Lease
from core.analysis.steps import Progress
from core.types import Json

BEAT_SECONDS = 0.5


def slice_length(earlier_slices: int, longest: float) -> float:
    """1, 2, 4 ... seconds, so that a task's first draws can be seen early and its later ones cost few writes."""
    return min(2.0 ** min(earlier_slices, 30), longest)


class LeaseControl:
    """The `Control` of one slice. While it is entered, a thread does all the talking, so the task never waits."""

    def __init__(self, store: Store, lease: Lease, shutting_down: Callable[[], bool]) -> None:
        self._store = store
        self._lease = lease
        self._shutting_down = shutting_down
        self._start = time.monotonic()
        self._deadline = self._start + slice_length(lease.slices, store.settings.slice_seconds)
        self._first: tuple[Progress, float] | None = None
        self._latest: tuple[Progress, float] | None = None
        self._ended = Event()

    def __enter__(self) -> Self:
        Thread(target=self._beat, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()

    def should_stop(self) -> bool:
        return time.monotonic() >= self._deadline

    def report(self, progress: Progress) -> None:
        latest = progress, time.monotonic()
        if self._first is None or self._first[0].label != progress.label:
            self._first = latest
        self._latest = latest

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._start

    def progress(self) -> Json | None:
        """The latest report, with the seconds of work left at this slice's pace."""
        if self._first is None or self._latest is None:
            return None
        (first, since), (latest, until) = self._first, self._latest
        total = float(latest.total) if latest.total is not None and math.isfinite(latest.total) else None
        left = None
        if total is not None and latest.label == first.label and latest.done > first.done:
            left = max(0.0, float((total - latest.done) * (until - since) / (latest.done - first.done)))
        return {"label": latest.label, "done": float(latest.done), "total": total, "left": left}

    def _beat(self) -> None:
        while not self._ended.wait(BEAT_SECONDS):
            if self._shutting_down():
                self._deadline = 0.0
            try:
                with suppress(Unavailable):
                    if not self._store.scheduler.renew(self._lease, self.seconds, self.progress()):
                        self._deadline = 0.0
            except LeaseLost:
                self._deadline = 0.0
                return
