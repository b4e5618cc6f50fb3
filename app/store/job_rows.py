"""Finding a job's row for a user, and the changes to it that both users and workers make."""

from typing import Any

from sqlalchemy import Connection, Row, exists, insert, select, update

from app.store.database import Now
from app.store.errors import Forbidden, NotFound
from app.store.progress import progress_of
from app.store.tables import jobs, tasks, users
from app.store.views import ACTIVE, JobView, Status, User, moment
from core.analysis.steps import Stage

JOB_ROWS = select(jobs, users.c.name.label("owner_name")).join(users)


def visible_job(connection: Connection, user: User, job_id: str) -> Row[Any]:
    row = connection.execute(JOB_ROWS.where(jobs.c.id == job_id)).first()
    if row is None or not (row.shared or row.owner == user.id):
        raise NotFound("There is no job with that id.")
    return row


def owned_job(connection: Connection, user: User, job_id: str) -> Row[Any]:
    row = visible_job(connection, user, job_id)
    if row.owner != user.id:
        raise Forbidden(f"Only {row.owner_name} can change this job.")
    return row


def view_of(connection: Connection, row: Row[Any]) -> JobView:
    return JobView(
        id=row.id,
        kind=row.kind,
        title=row.title,
        status=row.status,
        owner=row.owner_name,
        shared=row.shared,
        created=moment(row.created),
        started=row.started and moment(row.started),
        finished=row.finished and moment(row.finished),
        seconds=row.seconds,
        size=row.size,
        error=row.error,
        revision=row.revision,
        progress=progress_of(connection, row.number) if row.status in ACTIVE else None,
    )


def change_job(connection: Connection, job: int, **values: Any) -> None:
    connection.execute(update(jobs).where(jobs.c.number == job).values(revision=jobs.c.revision + 1, **values))


def set_status(connection: Connection, job: int, status: Status, error: str | None = None) -> None:
    change_job(connection, job, status=status, error=error, stop_by=None, finished=None if status in ACTIVE else Now())


def has_tasks(connection: Connection, job: int, *statuses: str) -> bool:
    return bool(connection.scalar(select(exists().where(tasks.c.job == job, tasks.c.status.in_(statuses)))))


def open_stage(connection: Connection, job: int, stage: Stage) -> None:
    planned = [(task, "ready") for task in stage.tasks] + ([(stage.then, "waiting")] if stage.then else [])
    if rows := [{"step": task.step, "args": task.args, "status": status} for task, status in planned]:
        connection.execute(insert(tasks).values(job=job, due=Now()), rows)


def settle_cancel(connection: Connection, job: int) -> None:
    """Mark a job that was asked to stop as cancelled, once its slices are saved or their time is up."""
    overdue = connection.scalar(select(jobs.c.stop_by <= Now()).where(jobs.c.number == job))
    if overdue is not None and (overdue or not has_tasks(connection, job, "running")):
        set_status(connection, job, "cancelled")
