"""A job's progress and time left, from what its tasks last reported.

A report is JSON with `label`, `done`, `total`, and `left`: the seconds of work still needed at the task's latest pace.
"""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from sqlalchemy import Connection, select

from app.store.tables import tasks
from app.store.views import JobProgress, TaskProgress

MOST_SHOWN = 64


def progress_of(connection: Connection, job: int) -> JobProgress:
    query = select(tasks.c.status, tasks.c.seconds, tasks.c.progress).where(tasks.c.job == job)
    stage = connection.execute(query.where(tasks.c.status != "waiting").order_by(tasks.c.number)).all()
    reporting = [task for task in stage if task.progress and (task.status != "done" or len(stage) <= MOST_SHOWN)]
    shown = [TaskProgress(*(task.progress[key] for key in ("label", "done", "total"))) for task in reporting]
    done = sum(task.status == "done" for task in stage)
    return JobProgress(_fraction(stage), _seconds_left(stage), done, len(stage), shown[:MOST_SHOWN])


def _share_done(task: Any) -> float | None:
    if task.status == "done":
        return 1.0
    if task.progress and task.progress["total"]:
        return min(1.0, float(task.progress["done"] / task.progress["total"]))
    return None


def _fraction(stage: Sequence[Any]) -> float | None:
    shares = [_share_done(task) for task in stage]
    return fmean(share or 0.0 for share in shares) if any(share is not None for share in shares) else None


def _work_left(task: Any) -> float | None:
    return 0.0 if task.status == "done" else (task.progress or {}).get("left")


def _seconds_left(stage: Sequence[Any]) -> float | None:
    """The work left over the workers now on it. A task with no pace yet is taken to cost what the others do."""
    lefts = [_work_left(task) for task in stage]
    costs = [task.seconds + left for task, left in zip(stage, lefts, strict=True) if left is not None]
    if not costs:
        return None
    usual = fmean(costs)
    work = [max(0.0, usual - task.seconds) if left is None else left for task, left in zip(stage, lefts, strict=True)]
    workers = max(1, sum(task.status == "running" for task in stage))
    return float(max(sum(work) / workers, *work))
