"""What a worker reads for a slice, and the one transaction that saves it."""

from dataclasses import asdict

from sqlalchemy import Connection, delete, func, insert, select, update

from app.store.blobs import GRACE_SECONDS, Blobs, loosen
from app.store.contents import Contents
from app.store.database import Database, Now
from app.store.errors import LeaseLost
from app.store.job_rows import change_job, has_tasks, open_stage, set_status, settle_cancel
from app.store.objects import Blob
from app.store.queue import Queue
from app.store.scheduling import Lease, change_task, charged
from app.store.tables import files, jobs, tasks, users
from core.analysis.steps import Files, Job, Slice, Stage
from core.types import Json


class Slices:
    def __init__(self, database: Database, blobs: Blobs, queue: Queue) -> None:
        self._database = database
        self._blobs = blobs
        self._queue = queue
        self._contents = Contents(blobs.objects)

    def job(self, lease: Lease) -> Job:
        with self._database.reading() as connection:
            row = connection.execute(select(jobs).where(jobs.c.number == lease.job)).first()
            if row is None:
                raise LeaseLost(f"Job {lease.job_id} has been deleted.")
            return self._contents.runnable(connection, row)

    def files(self, lease: Lease) -> Files:
        with self._database.reading() as connection:
            return self._contents.files(connection, lease.job)

    def save(self, lease: Lease, piece: Slice, seconds: float, progress: Json | None = None) -> None:
        """Write the blobs, commit the rows that name them, then wake workers for any new stage. All of it, or none."""
        with self._blobs.written(piece.files) as written, self._database.changing(lease.owner) as connection:
            status = "done" if piece.state is None else "ready"
            counts = {"slices": lease.slices + 1, "seconds": lease.seconds + seconds, "losses": 0}
            reported = {"progress": progress} if progress else {}
            change_task(connection, lease, status=status, state=piece.state, due=Now(), **counts, **reported)
            growth = self._name_files(connection, lease, written)
            change_job(connection, lease.job, size=jobs.c.size + growth, seconds=jobs.c.seconds + seconds)
            _charge(connection, lease.owner, seconds)
            if piece.state is None:
                _advance(connection, lease.job, piece.next)
            settle_cancel(connection, lease.job)
        if piece.next:
            self._queue.wake(len(piece.next.tasks) - 1)

    def _name_files(self, connection: Connection, lease: Lease, written: dict[str, Blob]) -> int:
        """Returns the bytes by which the job has grown."""
        if not written:
            return 0
        same_names = delete(files).where(files.c.job == lease.job, files.c.name.in_(written))
        replaced = connection.execute(same_names.returning(files.c.key, files.c.size)).all()
        loosen(connection, [row.key for row in replaced], GRACE_SECONDS, lease.job)
        freed = sum(int(row.size) for row in replaced)
        self._blobs.adopt(connection, lease.owner, written.values(), freed)
        connection.execute(
            insert(files), [{"job": lease.job, "name": name, **asdict(blob)} for name, blob in written.items()]
        )
        return sum(blob.size for blob in written.values()) - freed


def _charge(connection: Connection, owner: int, seconds: float) -> None:
    usage, now = connection.execute(select(users.c.usage, Now()).where(users.c.number == owner)).one()
    connection.execute(update(users).where(users.c.number == owner).values(usage=charged(usage, seconds, now)))


def _advance(connection: Connection, job: int, stage: Stage | None) -> None:
    """After the last task of a stage: start the stage that it opened, or the task that waited, or end the job."""
    if has_tasks(connection, job, "ready", "running"):
        return
    connection.execute(delete(tasks).where(tasks.c.job == job, tasks.c.status == "done"))
    if stage:
        open_stage(connection, job, stage)
        if stage.tasks:
            return
    following = connection.scalar(select(func.max(tasks.c.number)).where(tasks.c.job == job))
    if following is None:
        set_status(connection, job, "succeeded")
    else:
        connection.execute(update(tasks).where(tasks.c.number == following).values(status="ready", due=Now()))
