"""Progress bars on standard error, one for each task that is under way."""

import time
from typing import Any, Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from app.cli.terminal import duration, plain

_REFRESH_SECONDS = 0.1
_STALE_SECONDS = 10.0
_JOB = "job"


class Bars:
    """`show` is cheap enough to call at every iteration. A bar goes when its task ends or falls silent."""

    def __init__(self, quiet: bool) -> None:
        console = Console(stderr=True)
        label, amount = TextColumn("{task.description}", markup=False), TextColumn("{task.fields[amount]}")
        columns = (label, BarColumn(), amount, TimeElapsedColumn())
        self._display = Progress(*columns, console=console, transient=True, disable=quiet or not console.is_terminal)
        self._bars: dict[str, TaskID] = {}
        self._shown: dict[str, float] = {}

    def __enter__(self) -> Self:
        self._display.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._display.live.stop()

    def show(self, label: str, done: float, total: float | None, amount: str | None = None) -> None:
        now = time.monotonic()
        if total is not None and done >= total:
            self._remove(label)
        elif now - self._shown.get(label, 0.0) >= _REFRESH_SECONDS:
            if label not in self._bars:
                self._bars[label] = self._display.add_task(plain(label).plain, total=total, amount="")
            amount = (f"{done:.0f}" + (f"/{total:.0f}" if total else "")) if amount is None else amount
            self._display.update(self._bars[label], completed=done, total=total, amount=amount)
            self._shown[label] = now
            for stale in [name for name, shown in self._shown.items() if now - shown > _STALE_SECONDS]:
                self._remove(stale)

    def show_job(self, job: dict[str, Any]) -> None:
        """Show a job as a server describes it."""
        progress = job["progress"]
        self.show(_JOB, progress["fraction"] or 0, 1 if progress["fraction"] else None, state_of(job))
        for task in progress["tasks"]:
            self.show(task["label"], task["done"], task["total"])

    def _remove(self, label: str) -> None:
        if label in self._bars:
            self._display.remove_task(self._bars.pop(label))
            del self._shown[label]


def state_of(job: dict[str, Any]) -> str:
    """A job's status, with the time left where the server can tell."""
    left = job["progress"] and job["progress"]["seconds_left"]
    return f"{job['status']}, about {duration(left)} left" if left else str(job["status"])
