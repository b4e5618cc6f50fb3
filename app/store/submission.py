"""From a request to a queued job."""

import json
import secrets
from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection, Row, func, insert, select

from app.settings import Settings
from app.store.blobs import Blobs
from app.store.contents import Contents, result_digest
from app.store.database import Database, Now
from app.store.errors import NotFound, enforce
from app.store.job_rows import JOB_ROWS, open_stage, visible_job
from app.store.limits import admit
from app.store.objects import digest_of
from app.store.tables import job_inputs, job_uploads, jobs, requests
from app.store.uploads import Uploads, owned_upload
from app.store.views import ACTIVE, JobRequest, User
from core.analysis import NUMERICS_VERSION
from core.analysis.steps import START, Job, Stage
from core.errors import InputError

MOST_INPUTS = 50


def require_turn(connection: Connection, blobs: Blobs, settings: Settings, user: User) -> None:
    """Refuse one more unfinished job where the user's queue or storage is full."""
    unfinished = select(func.count()).where(jobs.c.status.in_(ACTIVE), jobs.c.owner == user.id)
    count = connection.execute(unfinished).scalar_one()
    enforce("max_queued_jobs", settings.max_queued_jobs, count + 1, "unfinished jobs of one user")
    blobs.require_room(connection, user.id, 1)


def _input_rows(connection: Connection, user: User, request: JobRequest) -> list[Row[Any]]:
    if len(request.inputs) > MOST_INPUTS:
        raise InputError("inputs", f"a job can build on at most {MOST_INPUTS} others.")
    rows = []
    for position, job_id in enumerate(request.inputs):
        try:
            row = visible_job(connection, user, job_id)
        except NotFound:
            raise InputError(f"inputs[{position}]", "there is no job with this id.") from None
        if row.status != "succeeded":
            raise InputError(f"inputs[{position}]", f"this job's status is {row.status}, so it has no result.")
        rows.append(row)
    return rows


def _fingerprint(request: JobRequest, results: list[str | None]) -> str:
    """Keys are not sorted within the specification, where their order may decide that of the rates."""
    options = json.dumps(request.options, sort_keys=True)
    asked = [NUMERICS_VERSION, request.kind, request.spec.to_json(), options, request.inputs, results]
    return digest_of(json.dumps(asked).encode())


class Submission:
    def __init__(self, database: Database, blobs: Blobs, uploads: Uploads, settings: Settings) -> None:
        self._database = database
        self._blobs = blobs
        self._uploads = uploads
        self._settings = settings

    def draft(self, user: User, request: JobRequest, read: Callable[[str], bytes]) -> Job:
        contents = Contents(self._blobs.objects)
        with self._database.reading() as connection:
            inputs = tuple(contents.opened(connection, row) for row in _input_rows(connection, user, request))
        job = Job(request.kind, request.spec, read, request.options, inputs)
        admit(job, self._settings)
        return job

    def find_or_add(self, user: User, request: JobRequest) -> tuple[Row[Any], bool]:
        """The user's job for `request`, and whether it is new."""
        with self._database.reading() as connection:
            results = [result_digest(connection, row.number) for row in _input_rows(connection, user, request)]
            fingerprint = _fingerprint(request, results)
            same = JOB_ROWS.where(jobs.c.owner == user.id, jobs.c.fingerprint == fingerprint)
            if row := connection.execute(same).first():
                return row, False
            require_turn(connection, self._blobs, self._settings, user)
        used = self._checked_uploads(user, request)
        with self._database.changing(user.id) as connection:
            if row := connection.execute(same).first():
                return row, False
            require_turn(connection, self._blobs, self._settings, user)
            job = _insert_job(connection, user, request, fingerprint)
            for upload in used:
                connection.execute(
                    insert(job_uploads), {"job": job, "upload": owned_upload(connection, user, upload).number}
                )
            for position, (source, digest) in enumerate(zip(request.inputs, results, strict=True)):
                connection.execute(insert(job_inputs).values(job=job, position=position, input=source, digest=digest))
            return connection.execute(same).one(), True

    def _checked_uploads(self, user: User, request: JobRequest) -> set[str]:
        """Check the job, and give the ids of the uploads that it read, each by now the user's own."""
        read, used = self._uploads.reader(user), set()

        def noting(upload_id: str) -> bytes:
            used.add(upload_id)
            return read(upload_id)

        self.draft(user, request, noting)
        for upload_id in used:
            self._uploads.take_copy(user, upload_id)
        return used


def _insert_job(connection: Connection, user: User, request: JobRequest, fingerprint: str) -> int:
    values = {"id": secrets.token_hex(8), "kind": request.kind, "title": request.spec.title or "", "status": "queued"}
    added = insert(jobs).values(**values, owner=user.id, fingerprint=fingerprint, created=Now())
    job: int = connection.execute(added.returning(jobs.c.number)).scalar_one()
    connection.execute(insert(requests).values(job=job, spec=request.spec.to_json(), options=request.options))
    open_stage(connection, job, Stage((START,)))
    return job
