"""Keeping blobs and the rows that name them in step, and counting them against their owner's quota.

A key is noted as loose before its blob is written, and is struck off by the transaction that names it. So a crash at
any point leaves at most a loose blob, and only loose blobs are ever removed. The storage is never listed and compared
with the database: a server started on an empty or old database would then wipe it.
"""

import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict

from sqlalchemy import Connection, delete, insert, select, update

from app.settings import Settings
from app.store.database import Database, Now
from app.store.errors import Conflict, Damaged, StoreError, Unavailable, enforce
from app.store.objects import Blob, Objects
from app.store.tables import loose_blobs, marker, users

GRACE_SECONDS = 6 * 3600
"""How long a blob that was replaced, or never named, is kept: readers and a backup in progress may still want it."""

_BATCH = 500
_MARKER_KEY = "marker-"
_MARKER_TEXT = b"openshut storage, layout 1\n"


def _new_keys(names: Iterable[str]) -> dict[str, str]:
    """Keys in one of 256 folders, which keeps folders small and leaves only one to flush."""
    folder = secrets.token_hex(1)
    return {name: f"{folder}/{secrets.token_hex(16)}" for name in names}


def loosen(connection: Connection, keys: Collection[str], grace: float, job: int | None = None) -> None:
    """Have `keys` removed from the storage in `grace` seconds."""
    if keys:
        connection.execute(insert(loose_blobs).values(due=Now() + grace, job=job), [{"key": key} for key in keys])


def stored_bytes(connection: Connection, owner: int) -> int:
    return int(connection.execute(select(users.c.stored_bytes).where(users.c.number == owner)).scalar_one())


def count_bytes(connection: Connection, owner: int, change: int) -> None:
    connection.execute(update(users).where(users.c.number == owner).values(stored_bytes=users.c.stored_bytes + change))


class StoredFiles(Mapping[str, bytes]):
    """A job's files as they were at one moment. Each is fetched when it is read."""

    def __init__(self, objects: Objects, blobs: dict[str, Blob]) -> None:
        self._objects = objects
        self.blobs = blobs

    def __getitem__(self, name: str) -> bytes:
        return self._objects.get(self.blobs[name])

    def __contains__(self, name: object) -> bool:
        return name in self.blobs

    def __iter__(self) -> Iterator[str]:
        return iter(self.blobs)

    def __len__(self) -> int:
        return len(self.blobs)


class Blobs:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self.objects = Objects(settings)

    @contextmanager
    def written(self, contents: Mapping[str, bytes]) -> Iterator[dict[str, Blob]]:
        """Store each of `contents` as a loose blob, for the transaction inside the block to `adopt`."""
        keys = _new_keys(contents)
        if keys:
            with self._database.writing(durable=False) as connection:
                loosen(connection, keys.values(), GRACE_SECONDS)
        blobs = None
        try:
            blobs = self.objects.put_all({key: contents[name] for name, key in keys.items()})
            yield {name: blobs[key] for name, key in keys.items()}
        except StoreError as error:
            # Where the database went away, the commit may yet have happened.
            if blobs is None or not isinstance(error, Unavailable):
                self.remove(list(keys.values()))
            raise

    def adopt(self, connection: Connection, owner: int, blobs: Collection[Blob], freed: int = 0) -> None:
        """Make loose blobs the user's, in the transaction that names them and gives up `freed` bytes."""
        if not blobs:
            return
        change = sum(blob.size for blob in blobs) - freed
        self.require_room(connection, owner, change)
        count_bytes(connection, owner, change)
        fresh = loose_blobs.c.key.in_([blob.key for blob in blobs]) & (loose_blobs.c.due > Now() + GRACE_SECONDS / 2)
        if connection.execute(delete(loose_blobs).where(fresh)).rowcount != len(blobs):
            raise Unavailable("Storing took too long. Try again.")

    def require_room(self, connection: Connection, owner: int, size: int) -> None:
        wanted = stored_bytes(connection, owner) + size
        enforce("max_storage_bytes", self._settings.max_storage_bytes, wanted, "bytes of one user's files")

    def remove(self, keys: Sequence[str]) -> None:
        """Remove a batch of loose blobs now. The sweeper sees to any that are left."""
        with suppress(Unavailable):
            self._remove(keys[:_BATCH])

    def sweep(self) -> None:
        due = select(loose_blobs.c.key).where(loose_blobs.c.due <= Now()).limit(_BATCH)
        while True:
            with self._database.reading() as connection:
                keys = connection.scalars(due).all()
            if not keys:
                return
            self._remove(keys)

    def _remove(self, keys: Sequence[str]) -> None:
        for key in keys:
            self.objects.delete(key)
        with self._database.writing() as connection:
            connection.execute(delete(loose_blobs).where(loose_blobs.c.key.in_(keys)))

    def mark(self, connection: Connection) -> None:
        """Tie the storage to the database, unless that has been done."""
        if not connection.execute(select(marker)).first():
            connection.execute(
                insert(marker).values(asdict(self.objects.put(_MARKER_KEY + secrets.token_hex(16), _MARKER_TEXT)))
            )

    def verify(self) -> None:
        """Refuse a storage other than the database's own, where files would be out of the other processes' reach."""
        with self._database.reading() as connection:
            blob = Blob.of(connection.execute(select(marker)).one())
        try:
            self.objects.get(blob)
        except Damaged as error:
            raise Conflict(
                "The storage is not the one that this database has been used with: check OPENSHUT_STORAGE_URL, "
                "or restore the files together with the database."
            ) from error
