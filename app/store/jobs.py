"""What a user can do with jobs."""

import secrets
import time
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, exists, select, update

from app.settings import Settings
from app.store.blobs import Blobs, count_bytes, loosen
from app.store.contents import Contents, intact_inputs, request_of
from app.store.database import Database, Now
from app.store.errors import Conflict
from app.store.job_rows import (
    JOB_ROWS,
    change_job,
    open_stage,
    owned_job,
    set_status,
    settle_cancel,
    view_of,
    visible_job,
)
from app.store.limits import check_length
from app.store.paging import page_of
from app.store.queue import Queue
from app.store.submission import Submission, require_turn
from app.store.tables import files, job_inputs, jobs, loose_blobs, requests, tasks
from app.store.uploads import Uploads
from app.store.views import ACTIVE, JobRequest, JobView, Page, Scope, Status, User
from core.analysis.steps import Files, Job, Stage

CANCEL_SECONDS = 3.5
"""How long a job that is asked to stop waits for its running slices. One that comes later is still kept."""

_STOPPED = ("failed", "cancelled")


def _in_scope(user: User, scope: Scope) -> ColumnElement[bool]:
    mine, shared = jobs.c.owner == user.id, jobs.c.shared == True  # noqa: E712  (this form lets SQLite use its index)
    return {"mine": mine, "shared": shared, "all": mine | shared}[scope]


def _require_status(row: Row[Any], allowed: tuple[str, ...], verb: str) -> None:
    if row.status not in allowed:
        raise Conflict(f"This job's status is {row.status}. Only a job that is {' or '.join(allowed)} can be {verb}.")


def _require_unneeded(connection: Connection, job_id: str) -> None:
    needed = exists().where(job_inputs.c.input == job_id, job_inputs.c.job == jobs.c.number, jobs.c.status.in_(ACTIVE))
    if connection.scalar(select(needed)):
        raise Conflict("A job that builds on this one is still queued or running. Try again when it has ended.")


class Jobs:
    def __init__(self, database: Database, blobs: Blobs, uploads: Uploads, queue: Queue, settings: Settings) -> None:
        self._database = database
        self._blobs = blobs
        self._uploads = uploads
        self._queue = queue
        self._settings = settings
        self._contents = Contents(blobs.objects)
        self._submission = Submission(database, blobs, uploads, settings)

    def draft(self, user: User, request: JobRequest) -> Job:
        """The job as it would run, checked as `submit` checks it. Nothing is stored."""
        return self._submission.draft(user, request, self._uploads.reader(user))

    def submit(self, user: User, request: JobRequest) -> JobView:
        """Queue a job. If the user has the same one already, that is returned, and resumed if it had stopped."""
        row, new = self._submission.find_or_add(user, request)
        if new:
            self._queue.wake(1)
        elif row.status in _STOPPED:
            return self._resume(user, row.id, (*_STOPPED, *ACTIVE, "succeeded"))
        return self.get(user, row.id)

    def get(self, user: User, job_id: str) -> JobView:
        with self._database.reading() as connection:
            return view_of(connection, visible_job(connection, user, job_id))

    def request(self, user: User, job_id: str) -> JobRequest:
        with self._database.reading() as connection:
            return request_of(connection, visible_job(connection, user, job_id))

    def open(self, user: User, job_id: str) -> tuple[Job, Files]:
        """The job, and the files that it has made so far."""
        with self._database.reading() as connection:
            return self._contents.opened(connection, visible_job(connection, user, job_id))

    def page(
        self,
        user: User,
        status: Status | None = None,
        kind: str | None = None,
        scope: Scope = "mine",
        search: str | None = None,
        input: str | None = None,
        limit: int = 50,
        after: str | None = None,
    ) -> Page[JobView]:
        """`search` is text in the title, and `input` the id of a job on which those listed build."""
        query = JOB_ROWS.where(_in_scope(user, scope))
        if status:
            query = query.where(jobs.c.status == status)
        if kind:
            query = query.where(jobs.c.kind == kind)
        if search:
            query = query.where(jobs.c.title.icontains(search, autoescape=True))
        if input:
            query = query.where(jobs.c.number.in_(select(job_inputs.c.job).where(job_inputs.c.input == input)))
        with self._database.reading() as connection:
            rows, cursor = page_of(connection, query, jobs.c.number, limit, after)
            return Page([view_of(connection, row) for row in rows], cursor)

    def share(self, user: User, job_id: str, shared: bool) -> JobView:
        """Let every user read the job and the uploads that it uses, or stop them."""
        with self._database.changing(user.id) as connection:
            change_job(connection, owned_job(connection, user, job_id).number, shared=shared)
        return self.get(user, job_id)

    def cancel(self, user: User, job_id: str) -> JobView:
        """Stop a job, and return once the work done so far is saved."""
        with self._database.changing(user.id) as connection:
            row = owned_job(connection, user, job_id)
            if row.status != "cancelled":
                _require_status(row, ACTIVE, "cancelled")
                change_job(connection, row.number, stop_by=row.stop_by or Now() + CANCEL_SECONDS)
        while True:
            with self._database.changing(user.id) as connection:
                settle_cancel(connection, row.number)
                row = owned_job(connection, user, job_id)
                if row.stop_by is None:
                    return view_of(connection, row)
            time.sleep(0.1)

    def retry(self, user: User, job_id: str) -> JobView:
        """Go on with a failed or cancelled job from its last checkpoints."""
        return self._resume(user, job_id, _STOPPED)

    def extend(
        self, user: User, job_id: str, n: int | None = None, ess: int | None = None, max_seconds: float | None = None
    ) -> JobView:
        """Run a finished job's chains on, to a new total length or new targets."""
        from core.analysis.sample import extend

        with self._database.reading() as connection:
            before = owned_job(connection, user, job_id)
            if before.kind != "sample":
                raise Conflict("Only a job of kind sample can be extended.")
            _require_status(before, ("succeeded",), "extended")
            job, made = self._contents.opened(connection, before)
        spec, task = extend(job, made, n=n, ess=ess, max_seconds=max_seconds)
        check_length(spec, self._settings)
        with self._database.changing(user.id) as connection:
            if owned_job(connection, user, job_id).fingerprint != before.fingerprint:
                raise Conflict("This job has just been extended by another request.")
            _require_unneeded(connection, job_id)
            self._requeue(connection, user, before.number)
            change_job(connection, before.number, fingerprint=secrets.token_hex(32))
            connection.execute(update(requests).where(requests.c.job == before.number).values(spec=spec.to_json()))
            open_stage(connection, before.number, Stage((task,)))
        self._queue.wake(1)
        return self.get(user, job_id)

    def delete(self, user: User, job_id: str) -> None:
        """Remove a job and its files. A worker that is running it finds its lease gone, and stops."""
        with self._database.changing(user.id) as connection:
            row = owned_job(connection, user, job_id)
            _require_unneeded(connection, job_id)
            replaced = delete(loose_blobs).where(loose_blobs.c.job == row.number).returning(loose_blobs.c.key)
            keys = [*connection.scalars(select(files.c.key).where(files.c.job == row.number))]
            keys += connection.scalars(replaced)
            connection.execute(delete(jobs).where(jobs.c.number == row.number))
            count_bytes(connection, user.id, -row.size)
            loosen(connection, keys, 0)
        self._blobs.remove(keys)

    def _resume(self, user: User, job_id: str, allowed: tuple[str, ...]) -> JobView:
        ready = 0
        with self._database.changing(user.id) as connection:
            row = owned_job(connection, user, job_id)
            _require_status(row, allowed, "retried")
            if row.status in _STOPPED:
                intact_inputs(connection, row.number)
                self._requeue(connection, user, row.number)
                idle = update(tasks).where(tasks.c.job == row.number, tasks.c.status == "ready")
                ready = connection.execute(idle.values(losses=0, due=Now())).rowcount
        self._queue.wake(ready)
        return self.get(user, job_id)

    def _requeue(self, connection: Connection, user: User, job: int) -> None:
        require_turn(connection, self._blobs, self._settings, user)
        set_status(connection, job, "queued")
