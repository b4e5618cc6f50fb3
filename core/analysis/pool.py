"""Processes that run slices of one job's tasks, and read its files from a temporary folder."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self
from urllib.parse import quote, unquote

from threadpoolctl import threadpool_limits

from core import analysis
from core.analysis.steps import Files, Job, Progress, Slice, Task

Outcome = tuple[Slice, list[Progress]]


class Turn(NamedTuple):
    """A task that waits for its next slice."""

    task: Task
    state: bytes | None


@dataclass
class Deadline:
    """A `Control` that ends a slice at a time on the monotonic clock."""

    at: float
    on_progress: Callable[[Progress], None]

    def should_stop(self) -> bool:
        return time.monotonic() >= self.at

    def report(self, progress: Progress) -> None:
        self.on_progress(progress)


@dataclass(frozen=True)
class Folder(Mapping[str, bytes]):
    """A job's files on disk, so that a process reads only those that it needs."""

    path: Path

    def __getitem__(self, name: str) -> bytes:
        try:
            return (self.path / quote(name, safe="")).read_bytes()
        except FileNotFoundError:
            raise KeyError(name) from None

    def __iter__(self) -> Iterator[str]:
        return (unquote(path.name) for path in self.path.iterdir())

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Pool:
    """Up to `size` processes, each started when there is first a task for it."""

    def __init__(self, job: Job, size: int, files: Files) -> None:
        self._size = size
        self._scratch = TemporaryDirectory(prefix="openshut-")
        self._folder = Folder(Path(self._scratch.name, "files"))
        self._folder.path.mkdir()
        self.share(files)
        context = multiprocessing.get_context("spawn")
        self._executor = ProcessPoolExecutor(size, context, initializer=_adopt, initargs=(_portable(job),))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown(cancel_futures=True)
        self._scratch.cleanup()

    def share(self, files: Files) -> None:
        draft = Path(self._scratch.name, "draft")
        for name, content in files.items():
            draft.write_bytes(content)
            draft.replace(self._folder.path / quote(name, safe=""))

    def work_through(self, waiting: deque[Turn], seconds: float) -> Iterator[tuple[Turn, Slice, list[Progress]]]:
        """Yield each slice as it ends, until nothing waits or runs. The caller puts unfinished tasks back."""
        running: dict[Future[Outcome], Turn] = {}
        while waiting or running:
            while waiting and len(running) < self._size:
                turn = waiting.popleft()
                running[self._executor.submit(_run_slice, turn, self._folder, seconds)] = turn
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), *future.result()


def _portable(job: Job) -> Job:
    """The job without the problem that it has built, which each process builds for itself."""
    return replace(job, inputs=tuple((_portable(earlier), dict(files)) for earlier, files in job.inputs))


_job: Job


def _adopt(job: Job) -> None:
    """Set up a new process: one thread of arithmetic, Ctrl-C left to the parent, and no life after the parent's."""
    global _job
    _job = job
    os.environ["OPENSHUT_THREADS"] = "1"
    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_slice(turn: Turn, files: Files, seconds: float) -> Outcome:
    latest: dict[str, Progress] = {}
    control = Deadline(time.monotonic() + seconds, lambda progress: latest.update({progress.label: progress}))
    return analysis.run(_job, turn.task, turn.state, files, control), list(latest.values())
