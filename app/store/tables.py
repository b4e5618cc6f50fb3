"""The database's tables. A change here needs a migration. Times are seconds since 1970, by the database's clock."""

import json
import re
from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
)

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class AnyText(TypeDecorator[str]):
    """Text from users. NUL and lone surrogates, which a database refuses, become the replacement character."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and _UNSTORABLE.sub("\ufffd", value)


class Document(TypeDecorator[Any]):
    """JSON kept as text, so that it keeps the order of its keys and its infinities on every database."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


def _number() -> Column[int]:
    return Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True)


def _required(name: str, kind: Any, default: Any = None) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default)


def _part_of(name: str, whole: str, **options: Any) -> Column[int]:
    return Column(name, BigInteger, ForeignKey(whole, ondelete="CASCADE"), nullable=False, **options)


def _blob() -> list[Column[Any]]:
    return [_required("key", Text), _required("digest", Text), _required("size", BigInteger)]


metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

# One blob, written on first start, by which every process can tell that it has been given the right storage.
marker = Table("marker", metadata, *_blob())

users = Table(
    "users",
    metadata,
    _number(),
    Column("name", AnyText, nullable=False, unique=True),
    _required("admin", Boolean),
    _required("stored_bytes", BigInteger, 0),
    _required("usage", Double, 0.0),  # see `scheduling.charged`
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", AnyText, primary_key=True),
    _part_of("owner", "users.number", index=True),
    Column("digest", Text, nullable=False, unique=True),
    _required("label", AnyText),
    _required("created", Double),
)

uploads = Table(
    "uploads",
    metadata,
    _number(),
    _part_of("owner", "users.number"),
    _required("kind", AnyText),
    _required("name", AnyText),
    _required("details", Document),
    _required("shared", Boolean, False),
    _required("created", Double),
    _required("key", Text),
    _required("digest", AnyText),
    _required("size", BigInteger),
    UniqueConstraint("digest", "owner"),
    sqlite_autoincrement=True,
)

jobs = Table(
    "jobs",
    metadata,
    _number(),
    Column("id", AnyText, nullable=False, unique=True),
    _part_of("owner", "users.number"),
    _required("fingerprint", Text),  # of what is asked; changes when the job is extended
    _required("kind", AnyText),
    _required("title", AnyText),
    _required("status", AnyText),
    _required("shared", Boolean, False),
    _required("created", Double),
    Column("started", Double),
    Column("finished", Double),
    Column("stop_by", Double),  # set from a request to cancel until the running slices have been saved
    _required("seconds", Double, 0.0),
    _required("size", BigInteger, 0),
    _required("revision", Integer, 0),
    Column("error", AnyText),
    UniqueConstraint("owner", "fingerprint"),
    Index(None, "owner", "number"),
    Index(None, "shared", "number"),
    Index(None, "status", "owner"),
    sqlite_autoincrement=True,
)

# Apart from `jobs`, whose rows stay narrow and quick to list.
requests = Table(
    "requests",
    metadata,
    _part_of("job", "jobs.number", primary_key=True),
    _required("spec", Document),
    _required("options", Document),
)

job_uploads = Table(
    "job_uploads",
    metadata,
    _part_of("job", "jobs.number", primary_key=True),
    Column("upload", BigInteger, ForeignKey("uploads.number"), primary_key=True, index=True),
)

# `input` is a job's id and no foreign key, since a finished job outlives its inputs. `digest` is that of its result.
job_inputs = Table(
    "job_inputs",
    metadata,
    _part_of("job", "jobs.number", primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("input", AnyText, nullable=False, index=True),
    _required("digest", Text),
)

files = Table(
    "files",
    metadata,
    _part_of("job", "jobs.number", primary_key=True),
    Column("name", Text, primary_key=True),
    *_blob(),
)

# The tasks of each unfinished job's current stage. `status` is ready, running, done, or waiting for the stage's end.
tasks = Table(
    "tasks",
    metadata,
    _number(),
    _part_of("job", "jobs.number", index=True),
    _required("step", Text),
    _required("args", Document),
    Column("status", Text, nullable=False, index=True),
    _required("due", Double),  # ready: when it may be claimed; running: when its lease runs out
    _required("fence", Integer, 0),
    _required("slices", Integer, 0),
    _required("losses", Integer, 0),  # leases run out since a slice was last saved
    _required("seconds", Double, 0.0),
    Column("progress", Document),
    Column("state", LargeBinary),
    sqlite_autoincrement=True,
)

# Blobs that no other row names: about to be written, or given up. The sweeper removes each when it is due.
loose_blobs = Table(
    "loose_blobs",
    metadata,
    Column("key", Text, primary_key=True),
    Column("due", Double, nullable=False, index=True),
    Column("job", BigInteger, index=True),  # whose file it was, so that it goes when the job is deleted
)
