"""The runner that does a job in the calling process, with other processes beside it once the job proves long."""

import math
import os
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from core import analysis
from core.analysis.pool import Deadline, Pool, Turn
from core.analysis.steps import START, Files, Job, Progress, Slice, Stage, Task

SLICE_SECONDS = 1.0

PATIENCE_SECONDS = 4.0
"""Tasks that could run side by side take turns in this process for this long, about twice what a new one costs."""


def run_job(
    job: Job,
    processes: int | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    *,
    task: Task = START,
    files: Files | None = None,
) -> Files:
    """Run a job to its end on at most `processes` processes (by default one a core), and return its files.

    `task` and `files` take up a job that has already run, as `core.analysis.sample.extend` gives them. The number of
    processes changes no result. They are spawned, so a script needs the usual `if __name__ == "__main__":` guard.
    """
    analysis.check(job)
    with ExitStack() as cleanup:
        runner = _Runner(
            job, dict(files or {}), processes or os.cpu_count() or 1, on_progress, cleanup, PATIENCE_SECONDS
        )
        stage: Stage | None = Stage((task,))
        while stage is not None:
            stage = runner.run_stage(stage)
    return runner.files


@dataclass
class _Runner:
    job: Job
    files: dict[str, bytes]
    processes: int
    on_progress: Callable[[Progress], None] | None
    cleanup: ExitStack
    patience: float
    pool: Pool | None = None

    def run_stage(self, stage: Stage) -> Stage | None:
        """Run a stage's tasks, and return what follows them."""
        waiting = deque(Turn(task, None) for task in stage.tasks)
        opened = None
        while waiting:
            if len(waiting) > 1 and self.processes > 1 and self.patience <= 0:
                self._in_processes(waiting)
            else:
                opened = self._in_turn(waiting).next
        return Stage((stage.then,)) if stage.then else opened

    def _in_turn(self, waiting: deque[Turn]) -> Slice:
        turn, began = waiting.popleft(), time.monotonic()
        control = Deadline(began + SLICE_SECONDS if waiting else math.inf, self._report)
        piece = analysis.run(self.job, turn.task, turn.state, self.files, control)
        if waiting:
            self.patience -= time.monotonic() - began
        self._keep(turn, piece, waiting)
        return piece

    def _in_processes(self, waiting: deque[Turn]) -> None:
        self.pool = self.pool or self.cleanup.enter_context(Pool(self.job, self.processes, self.files))
        for turn, piece, progress in self.pool.work_through(waiting, SLICE_SECONDS):
            self._keep(turn, piece, waiting)
            for update in progress:
                self._report(update)

    def _keep(self, turn: Turn, piece: Slice, waiting: deque[Turn]) -> None:
        self.files.update(piece.files)
        if self.pool:
            self.pool.share(piece.files)
        if piece.state is not None:
            waiting.append(Turn(turn.task, piece.state))

    def _report(self, progress: Progress) -> None:
        if self.on_progress:
            self.on_progress(progress)
