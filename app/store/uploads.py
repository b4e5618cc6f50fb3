"""Record and mechanism files. Each user has a copy of their own, so knowing a hash grants nothing."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from sqlalchemy import Connection, Row, Select, delete, exists, func, insert, select, update

from app.settings import Settings
from app.store.blobs import Blobs, count_bytes, loosen
from app.store.database import Database, Now
from app.store.errors import Conflict, Forbidden, NotFound, enforce
from app.store.objects import Blob, digest_of
from app.store.paging import page_of
from app.store.tables import job_uploads, jobs, uploads, users
from app.store.views import Page, Upload, UploadKind, User, moment
from core.errors import InputError
from core.types import Json

_ROWS = select(uploads, users.c.name.label("owner_name")).join(users)
_IN_SHARED_JOB = exists().where(
    job_uploads.c.upload == uploads.c.number, job_uploads.c.job == jobs.c.number, jobs.c.shared
)


def _view(row: Row[Any]) -> Upload:
    return Upload(
        row.digest, row.kind, row.name, row.size, row.owner_name, row.shared, row.details, moment(row.created)
    )


def _own(user: User, digest: str) -> Select[Any]:
    return _ROWS.where(uploads.c.digest == digest, uploads.c.owner == user.id)


def _visible(connection: Connection, user: User, digest: str) -> Row[Any]:
    """The user's own copy, or else one that is shared, by itself or with a job."""
    others = _ROWS.where(uploads.c.digest == digest, uploads.c.shared | _IN_SHARED_JOB).order_by(uploads.c.number)
    row = connection.execute(_own(user, digest)).first() or connection.execute(others.limit(1)).first()
    if row is None:
        raise NotFound("There is no upload with that id.")
    return row


def owned_upload(connection: Connection, user: User, digest: str) -> Row[Any]:
    row = _visible(connection, user, digest)
    if row.owner != user.id:
        raise Forbidden(f"Only {row.owner_name} can change this upload.")
    return row


class Uploads:
    def __init__(self, database: Database, blobs: Blobs, settings: Settings) -> None:
        self._database = database
        self._blobs = blobs
        self._settings = settings

    def add(self, user: User, kind: UploadKind, name: str, data: bytes, details: Json | None = None) -> Upload:
        """Store `data`. Where the user has these bytes already, they take the new name and details."""
        enforce("max_upload_bytes", self._settings.max_upload_bytes, len(data), "bytes in one file")
        own, labels = _own(user, digest_of(data)), {"kind": kind, "name": name[:255], "details": details or {}}
        with self._database.changing(user.id) as connection:
            if known := connection.execute(own).first():
                connection.execute(update(uploads).where(uploads.c.number == known.number).values(labels))
                return _view(connection.execute(own).one())
            self._blobs.require_room(connection, user.id, len(data))
        with self._blobs.written({name: data}) as written, self._database.changing(user.id) as connection:
            if not connection.execute(own).first():
                blob = written[name]
                self._blobs.adopt(connection, user.id, [blob])
                connection.execute(insert(uploads).values(owner=user.id, created=Now(), **labels, **asdict(blob)))
            return _view(connection.execute(own).one())

    def get(self, user: User, upload_id: str, kind: UploadKind | None = None) -> Upload:
        with self._database.reading() as connection:
            upload = _view(_visible(connection, user, upload_id))
        if kind not in (None, upload.kind):
            raise NotFound(f"That upload is a {upload.kind}, not a {kind}.")
        return upload

    def read(self, user: User, upload_id: str) -> bytes:
        with self._database.reading() as connection:
            blob = Blob.of(_visible(connection, user, upload_id))
        return self._blobs.objects.get(blob)

    def reader(self, user: User) -> Callable[[str], bytes]:
        """Reads any upload that the user may see. Any other id is bad input, as a wrong path is locally."""

        def read(upload_id: str) -> bytes:
            try:
                return self.read(user, upload_id)
            except NotFound:
                raise InputError("", "no upload has this id. Upload the file, and give the id it gets.") from None

        return read

    def take_copy(self, user: User, upload_id: str) -> None:
        """Make a shared upload the user's own too, so that their job does not depend on its staying shared."""
        upload = self.get(user, upload_id)
        if upload.owner != user.name:
            self.add(user, upload.kind, upload.name, self.read(user, upload_id), upload.details)

    def page(self, user: User, kind: UploadKind, limit: int = 50, after: str | None = None) -> Page[Upload]:
        """The user's own uploads and the shared ones, each id once."""
        twin = uploads.alias()
        preferred = (twin.c.owner == user.id) | (twin.c.shared & (twin.c.number < uploads.c.number))
        listed = uploads.c.shared & ~exists().where(twin.c.digest == uploads.c.digest, preferred)
        query = _ROWS.where(uploads.c.kind == kind, (uploads.c.owner == user.id) | listed)
        with self._database.reading() as connection:
            rows, cursor = page_of(connection, query, uploads.c.number, limit, after)
        return Page([_view(row) for row in rows], cursor)

    def share(self, user: User, upload_id: str, shared: bool) -> Upload:
        with self._database.changing(user.id) as connection:
            number = owned_upload(connection, user, upload_id).number
            connection.execute(update(uploads).where(uploads.c.number == number).values(shared=shared))
            return _view(connection.execute(_own(user, upload_id)).one())

    def delete(self, user: User, upload_id: str) -> None:
        with self._database.changing(user.id) as connection:
            row = owned_upload(connection, user, upload_id)
            if count := connection.scalar(select(func.count()).where(job_uploads.c.upload == row.number)):
                raise Conflict(f"This upload is used by {count} of your jobs. Delete them first.")
            connection.execute(delete(uploads).where(uploads.c.number == row.number))
            count_bytes(connection, user.id, -row.size)
            loosen(connection, [row.key], 0)
        self._blobs.remove([row.key])
