"""Bytes under keys, in a folder or on S3."""

import errno
import hashlib
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from obstore.exceptions import BaseError
from obstore.store import LocalStore, S3Store
from sqlalchemy import Row

from app.settings import Settings
from app.store.errors import Damaged, StorageFull, Unavailable

log = logging.getLogger("openshut.store")

_NO_ROOM = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "507 Insufficient Storage")


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@dataclass(frozen=True)
class Blob:
    """Where some bytes are, their SHA-256 and their length. A blob is written once and never changed."""

    key: str
    digest: str
    size: int

    @classmethod
    def of(cls, row: Row[Any]) -> Self:
        return cls(row.key, row.digest, row.size)


def _bucket(url: str, settings: Settings) -> S3Store:
    endpoint: dict[str, Any] = {"endpoint": settings.s3_endpoint} if settings.s3_endpoint else {}
    return S3Store.from_url(
        url,
        access_key_id=settings.s3_access_key,
        secret_access_key=settings.s3_secret_key,
        region=settings.s3_region,
        client_options={"allow_http": True, "connect_timeout": "3s", "read_timeout": "60s", "timeout": "600s"},
        # By default a request is retried for three minutes; callers would rather hear that the storage is away.
        retry_config={"max_retries": 2, "retry_timeout": timedelta(seconds=5)},
        **endpoint,
    )


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _explaining() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        log.warning("storage error", extra={"cause": str(error)})
        if any(sign in str(error) for sign in _NO_ROOM):
            raise StorageFull from error
        raise Unavailable("The file storage does not answer. Try again shortly.") from error


class Objects:
    """`get` returns exactly what was `put`, or raises."""

    def __init__(self, settings: Settings) -> None:
        url = settings.storage_url
        self._folder: Path | None = None
        self._store: LocalStore | S3Store
        with _explaining():
            if url and url.startswith("s3://"):
                self._store = _bucket(url, settings)
            else:
                self._folder = Path(unquote(url.removeprefix("file://"))) if url else settings.own_path("blobs")
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._store = LocalStore(self._folder)

    def put(self, key: str, data: bytes) -> Blob:
        return self.put_all({key: data})[key]

    def put_all(self, contents: Mapping[str, bytes]) -> dict[str, Blob]:
        with _explaining():
            for key, data in contents.items():
                self._store.put(key, data, use_multipart=False)
            if self._folder and contents:  # obstore leaves a local file in the page cache
                paths = [self._folder / key for key in contents]
                for path in (*paths, *{path.parent for path in paths}, self._folder):
                    _flush(path)
        return {key: Blob(key, digest_of(data), len(data)) for key, data in contents.items()}

    def get(self, blob: Blob) -> bytes:
        with _explaining():
            try:
                data = self._store.get(blob.key).bytes().to_bytes()
            except FileNotFoundError:
                raise Damaged(f"The stored file {blob.key} is missing.") from None
        if digest_of(data) != blob.digest:
            raise Damaged(f"The stored file {blob.key} is not what was written. Restore it from a backup.")
        return data

    def delete(self, key: str) -> None:
        with _explaining(), suppress(FileNotFoundError):
            self._store.delete(key)
