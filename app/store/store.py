"""The one door to the database, the blobs and the queue."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection, Table, func, select

from app.settings import Settings
from app.store.blobs import Blobs
from app.store.database import Database, Now
from app.store.errors import StoreError
from app.store.jobs import Jobs
from app.store.queue import Queue
from app.store.scheduling import CLAIMABLE, Scheduler
from app.store.slices import Slices
from app.store.tables import jobs, tasks, users
from app.store.uploads import Uploads
from app.store.users import Users
from app.store.views import Census


def _works(action: Callable[[], Any]) -> bool:
    try:
        action()
    except StoreError:
        return False
    return True


def _by_status(connection: Connection, table: Table) -> dict[str, int]:
    counts = connection.execute(select(table.c.status, func.count()).group_by(table.c.status))
    return {status: count for status, count in counts}  # noqa: C416  (dict() would take a result for a mapping)


class Store:
    """Safe to share between threads. It connects on first use.

    Routes use `users`, `uploads` and `jobs`; workers and the sweeper use `scheduler`, `slices`, `blobs` and `queue`.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings)
        self.blobs = Blobs(self.database, settings)
        self.queue = Queue(settings)
        self.users = Users(self.database)
        self.uploads = Uploads(self.database, self.blobs, settings)
        self.jobs = Jobs(self.database, self.blobs, self.uploads, self.queue, settings)
        self.scheduler = Scheduler(self.database, settings)
        self.slices = Slices(self.database, self.blobs, self.queue)

    def migrate(self) -> None:
        """Create or update everything that is stored. Safe to repeat, and to run in several processes at once."""
        with self.database.migrating() as connection:
            self.blobs.mark(connection)
            self.queue.prepare()
        self.blobs.verify()

    def readiness(self) -> dict[str, bool]:
        """Whether each part answers. The storage can be checked only through the database."""
        database = _works(self._ping)
        storage = database and _works(self.blobs.verify)
        return {"database": database, "storage": storage, "queue": self.queue.waiting() is not None}

    def census(self) -> Census:
        with self.database.reading() as connection:
            count, size = connection.execute(select(func.count(), func.sum(users.c.stored_bytes))).one()
            wait = connection.scalar(
                select(func.max(Now() - tasks.c.due)).select_from(tasks.join(jobs)).where(CLAIMABLE)
            )
            return Census(
                _by_status(connection, jobs), _by_status(connection, tasks), count, int(size or 0), wait or 0.0
            )

    def close(self) -> None:
        self.queue.close()
        self.database.close()

    def _ping(self) -> None:
        with self.database.reading() as connection:
            connection.execute(select(Now()))
