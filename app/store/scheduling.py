"""Whose task runs next, and the lease under which it runs.

A claim raises the task's fencing number, and every later write checks it. So a worker that was presumed dead, and whose
task has gone to another, can change nothing. A claim need not outlast a crash of the database: if it is made again,
both holders start from the same state, and only the first to save succeeds.
"""

import math
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, select, update

from app.settings import Settings
from app.store.database import Database, Now
from app.store.errors import LeaseLost
from app.store.job_rows import change_job, set_status, settle_cancel
from app.store.tables import jobs, tasks, users
from app.store.views import ACTIVE
from core.analysis.steps import Task
from core.types import Json

MOST_LOSSES = 5
MEMORY_SECONDS = 120.0

_WANTED = jobs.c.status.in_(ACTIVE) & jobs.c.stop_by.is_(None)
CLAIMABLE = (tasks.c.status == "ready") & (tasks.c.due <= Now()) & _WANTED

# The user who has had least of the workers lately, then that user's job that has had least, then its chains in turn.
_NEXT = (
    select(tasks.c.number, jobs.c.owner)
    .select_from(tasks.join(jobs).join(users))
    .where(CLAIMABLE)
    .order_by(users.c.usage, jobs.c.seconds, tasks.c.slices, tasks.c.number)
    .limit(1)
)


def charged(usage: float, seconds: float, now: float) -> float:
    """A user's `usage` after `seconds` more of work: ln Σ seconds_i exp(t_i / τ), with τ = `MEMORY_SECONDS`.

    That ranks users as their exponentially forgotten use does, and needs no updating while they are idle.
    """
    recent = math.log(max(seconds, 1e-6)) + now / MEMORY_SECONDS
    return max(usage, recent) + math.log1p(math.exp(-abs(usage - recent)))


@dataclass(frozen=True)
class Lease:
    """A worker's hold on one task for one slice. `slices` counts those saved before, which took `seconds`."""

    number: int
    fence: int
    owner: int
    job: int
    job_id: str
    fingerprint: str
    task: Task
    state: bytes | None
    slices: int
    seconds: float

    @property
    def held(self) -> ColumnElement[bool]:
        return (tasks.c.number == self.number) & (tasks.c.fence == self.fence) & (tasks.c.status == "running")


def change_task(connection: Connection, lease: Lease, **values: Any) -> None:
    if not connection.execute(update(tasks).where(lease.held).values(values)).rowcount:
        raise LeaseLost(f"The lease on a task of job {lease.job_id} has ended.")


def fail_job(connection: Connection, job: int, error: str) -> None:
    """The first failure is the one reported."""
    if connection.scalar(select(jobs.c.status).where(jobs.c.number == job)) in ACTIVE:
        set_status(connection, job, "failed", error)


def _lease(connection: Connection, task: Row[Any]) -> Lease:
    job = connection.execute(select(jobs).where(jobs.c.number == task.job)).one()
    if job.status == "queued":
        change_job(connection, job.number, status="running", started=job.started or Now())
    work = Task(task.step, task.args)
    return Lease(
        task.number,
        task.fence,
        job.owner,
        job.number,
        job.id,
        job.fingerprint,
        work,
        task.state,
        task.slices,
        task.seconds,
    )


class Scheduler:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._expiry = Now() + settings.lease_seconds

    def claim(self) -> Lease | None:
        """Take the task that is owed a worker most, if any is ready."""
        while True:
            with self._database.reading() as connection:
                choice = connection.execute(_NEXT).first()
            if choice is None:
                return None
            still_ready = select(tasks.c.number).join(jobs).where(tasks.c.number == choice.number, CLAIMABLE)
            take = update(tasks).values(status="running", fence=tasks.c.fence + 1, due=self._expiry)
            with self._database.changing(choice.owner, durable=False) as connection:
                if connection.execute(still_ready).first():
                    taken = connection.execute(take.where(tasks.c.number == choice.number).returning(tasks)).one()
                    return _lease(connection, taken)

    def renew(self, lease: Lease, seconds: float, progress: Json | None) -> bool:
        """Keep the lease, `seconds` into the slice. False means that the job has been stopped: save and let go."""
        reported = {"progress": progress, "seconds": lease.seconds + seconds} if progress else {}
        with self._database.changing(lease.owner, durable=False) as connection:
            change_task(connection, lease, due=self._expiry, **reported)
            return bool(connection.scalar(select(_WANTED).where(jobs.c.number == lease.job)))

    def release(self, lease: Lease, delay: float = 0, error: str | None = None) -> None:
        """Give a task back as it was, to be tried again after `delay` seconds or, with `error`, on a retry."""
        with self._database.changing(lease.owner) as connection:
            change_task(connection, lease, status="ready", due=Now() + delay, seconds=lease.seconds)
            if error is not None:
                fail_job(connection, lease.job, error)
            settle_cancel(connection, lease.job)

    def ready(self) -> int:
        with self._database.reading() as connection:
            return connection.execute(select(func.count()).select_from(tasks.join(jobs)).where(CLAIMABLE)).scalar_one()

    def reclaim(self, everything: bool = False) -> None:
        """Take back the tasks whose leases have run out, or all of them where no worker can be alive."""
        lost = (tasks.c.status == "running") & (everything or tasks.c.due <= Now())
        with self._database.reading() as connection:
            found = connection.execute(select(tasks.c.number, jobs.c.owner).join(jobs).where(lost)).all()
        take_back = update(tasks).values(status="ready", due=Now(), losses=tasks.c.losses + 1).returning(tasks)
        for number, owner in found:
            with self._database.changing(owner) as connection:
                task = connection.execute(take_back.where(tasks.c.number == number, lost)).first()
                if task and task.losses >= MOST_LOSSES:
                    deaths = f"{task.losses} workers in a row died in step {task.step!r}"
                    fail_job(connection, task.job, f"{deaths}, perhaps for lack of memory.")

    def settle_cancels(self) -> None:
        """Finish any cancellation whose request did not live to."""
        stopping = select(jobs.c.number, jobs.c.owner).where(jobs.c.status.in_(ACTIVE), jobs.c.stop_by <= Now())
        with self._database.reading() as connection:
            found = connection.execute(stopping).all()
        for job, owner in found:
            with self._database.changing(owner) as connection:
                settle_cancel(connection, job)
