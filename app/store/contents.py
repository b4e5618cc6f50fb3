"""A stored job as the analysis takes it: a `Job` and its files."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection, Row, select

from app.store.blobs import StoredFiles
from app.store.errors import Conflict
from app.store.objects import Blob, Objects
from app.store.tables import files, job_inputs, job_uploads, jobs, requests, uploads
from app.store.views import JobRequest
from core.analysis.steps import RESULT, Files, Job
from core.spec import parse_spec


def request_of(connection: Connection, job: Row[Any]) -> JobRequest:
    asked = connection.execute(select(requests).where(requests.c.job == job.number)).one()
    inputs = select(job_inputs.c.input).where(job_inputs.c.job == job.number).order_by(job_inputs.c.position)
    return JobRequest(job.kind, parse_spec(asked.spec), asked.options, tuple(connection.scalars(inputs)))


def result_digest(connection: Connection, job: int) -> str | None:
    digest: str | None = connection.scalar(select(files.c.digest).where(files.c.job == job, files.c.name == RESULT))
    return digest


def intact_inputs(connection: Connection, job: int) -> list[Row[Any]]:
    """The jobs that `job` builds on, which must be as they were when it was submitted."""
    found = []
    for link in connection.execute(select(job_inputs).where(job_inputs.c.job == job).order_by("position")).all():
        row = connection.execute(select(jobs).where(jobs.c.id == link.input, jobs.c.status == "succeeded")).first()
        if row is None or result_digest(connection, row.number) != link.digest:
            raise Conflict(f"Job {link.input}, on which this one builds, has since been extended or deleted.")
        found.append(row)
    return found


class Contents:
    def __init__(self, objects: Objects) -> None:
        self._objects = objects

    def files(self, connection: Connection, job: int) -> StoredFiles:
        rows = connection.execute(select(files).where(files.c.job == job))
        return StoredFiles(self._objects, {row.name: Blob.of(row) for row in rows})

    def opened(self, connection: Connection, row: Row[Any]) -> tuple[Job, Files]:
        """For reading what a job has made. That needs none of its inputs, which may be gone."""
        return self._job(connection, row, ()), self.files(connection, row.number)

    def runnable(self, connection: Connection, row: Row[Any]) -> Job:
        inputs = tuple(self.opened(connection, source) for source in intact_inputs(connection, row.number))
        return self._job(connection, row, inputs)

    def _job(self, connection: Connection, row: Row[Any], inputs: tuple[tuple[Job, Files], ...]) -> Job:
        request = request_of(connection, row)
        return Job(request.kind, request.spec, self._reader(connection, row.number), request.options, inputs)

    def _reader(self, connection: Connection, job: int) -> Callable[[str], bytes]:
        rows = connection.execute(select(uploads).join(job_uploads).where(job_uploads.c.job == job))
        return StoredFiles(self._objects, {row.digest: Blob.of(row) for row in rows}).__getitem__
