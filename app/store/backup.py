"""Backups. A backup is a data folder of the embedded default, whichever stack it was taken from."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection, delete, func, insert, select

from app.settings import Settings
from app.store.errors import Conflict, Damaged, NotFound
from app.store.objects import Blob
from app.store.store import Store
from app.store.tables import files, jobs, loose_blobs, marker, metadata, uploads, users

# The other two tables describe one particular storage.
_TABLES = [table for table in metadata.sorted_tables if table not in (marker, loose_blobs)]


def back_up(store: Store, folder: Path) -> None:
    """Copy a running server as it is at one moment. `folder` appears only when the copy is whole."""
    if folder.exists():
        raise Conflict(f"{folder} exists. A backup needs a new folder.")
    if not store.users.all():
        raise NotFound("This server has no users, and so nothing to back up. Are its OPENSHUT_ settings in force?")
    with tempfile.TemporaryDirectory(prefix=f"{folder.name}.partial-", dir=folder.parent) as scratch:
        partial = Path(scratch, "data")
        with _opened(partial) as copy:
            copied: set[Blob] = set()
            while not _snapshot(store, copy, copied):
                pass
            for blob in copied - _named_blobs(copy).keys():
                copy.blobs.objects.delete(blob.key)
        partial.rename(folder)


def restore(store: Store, folder: Path) -> None:
    """Fill an empty server from a backup. The rows come last and at once, so it can be run again if it is cut short."""
    if not (folder / "openshut.db").is_file():
        raise NotFound(f"{folder} is not a backup: it has no openshut.db.")
    with store.database.reading() as connection:
        _require_empty(connection)
    with tempfile.TemporaryDirectory() as scratch, _opened_unchanged(folder, Path(scratch)) as backup:
        for blob in _named_blobs(backup):
            store.blobs.objects.put(blob.key, backup.blobs.objects.get(blob))
        with store.database.writing() as connection:
            _require_empty(connection)
            _copy_rows(backup, connection)


def _opened_unchanged(folder: Path, scratch: Path) -> AbstractContextManager[Store]:
    """Opening a database migrates it, so a copy of it is opened."""
    for path in folder.glob("openshut.db*"):
        shutil.copyfile(path, scratch / path.name)
    return _opened(scratch, (folder / "blobs").absolute().as_uri())


@contextmanager
def _opened(folder: Path, storage_url: str | None = None) -> Iterator[Store]:
    settings = Settings(data_dir=folder, database_url=None, broker_url=None, storage_url=storage_url)
    with closing(Store(settings)) as store:
        with store.database.migrating() as connection:
            store.blobs.mark(connection)
        yield store


def _require_empty(connection: Connection) -> None:
    if connection.execute(select(users).limit(1)).first():
        raise Conflict("This server already has users. A backup can be restored only to a new one.")


def _snapshot(store: Store, copy: Store, copied: set[Blob]) -> bool:
    """Copy the rows, and the blobs not yet in `copied`. False if one was deleted meanwhile, so the rows are stale."""
    with copy.database.writing() as connection:
        for table in reversed(_TABLES):
            connection.execute(delete(table))
        _copy_rows(store, connection)
    for blob in _named_blobs(copy).keys() - copied:
        try:
            copied.add(copy.blobs.objects.put(blob.key, store.blobs.objects.get(blob)))
        except Damaged as error:
            if holder := _named_blobs(store).get(blob):
                raise Damaged(f"{error} It belongs to {holder}. No backup was made.") from error
            return False
    return True


def _named_blobs(store: Store) -> dict[Blob, str]:
    """Every blob that a row names, and what it belongs to."""
    with store.database.reading() as connection:
        made = connection.execute(select(files, jobs.c.id).join(jobs))
        named = {Blob.of(row): f"job {row.id}" for row in made}
        return named | {Blob.of(row): f"upload {row.digest}" for row in connection.execute(select(uploads))}


def _copy_rows(source: Store, target: Connection) -> None:
    with source.database.reading() as connection:
        for table in _TABLES:
            for rows in (
                connection.execute(select(table), execution_options={"yield_per": 1000}).mappings().partitions()
            ):
                target.execute(insert(table), [dict(row) for row in rows])
            if "number" in table.c and target.dialect.name == "postgresql":
                sequence = func.pg_get_serial_sequence(table.name, "number")
                target.execute(select(func.setval(sequence, func.max(table.c.number))))
