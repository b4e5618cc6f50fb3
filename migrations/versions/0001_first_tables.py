"""The first tables: users, uploads, jobs, tasks and the blobs that they name."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy import BigInteger, Boolean, Double, Integer, LargeBinary, Text

revision = "0001"
down_revision = None

NUMBER = BigInteger().with_variant(Integer, "sqlite")
BLOB = {"key": Text, "digest": Text, "size": BigInteger}


def create(
    name: str,
    required: dict[str, Any],
    *,
    optional: dict[str, Any] | None = None,
    key: str = "",
    parts_of: dict[str, str] | None = None,
    unique: str = "",
    indexes: tuple[str, ...] = (),
    extra: tuple[sa.Constraint, ...] = (),
    **options: Any,
) -> None:
    """A table. `key`, `unique` and each of `indexes` list columns with spaces between them."""
    items: list[Any] = [sa.Column(column, kind, nullable=False) for column, kind in required.items()]
    items += [sa.Column(column, kind) for column, kind in (optional or {}).items()]
    for column, whole in (parts_of or {}).items():
        items.append(sa.ForeignKeyConstraint([column], [f"{whole}.number"], f"fk_{name}_{column}", ondelete="CASCADE"))
    if key:
        items.append(sa.PrimaryKeyConstraint(*key.split(), name=f"pk_{name}"))
    if unique:
        items.append(sa.UniqueConstraint(*unique.split(), name="_".join(["uq", name, *unique.split()])))
    op.create_table(name, *items, *extra, **options)
    for index in indexes:
        op.create_index("_".join(["ix", name, *index.split()]), name, index.split())


def upgrade() -> None:
    create("marker", BLOB)
    create("loose_blobs", {"key": Text, "due": Double}, optional={"job": BigInteger}, key="key", indexes=("due", "job"))
    _create_what_users_own()
    _create_jobs()
    _create_what_jobs_own()


def _create_what_users_own() -> None:
    columns = {"number": NUMBER, "name": Text, "admin": Boolean, "stored_bytes": BigInteger, "usage": Double}
    create("users", columns, key="number", unique="name")
    create(
        "tokens",
        {"id": Text, "owner": BigInteger, "digest": Text, "label": Text, "created": Double},
        key="id",
        parts_of={"owner": "users"},
        unique="digest",
        indexes=("owner",),
    )
    labels = {"kind": Text, "name": Text, "details": Text, "shared": Boolean, "created": Double}
    create(
        "uploads",
        {"number": NUMBER, "owner": BigInteger, **labels, **BLOB},
        key="number",
        parts_of={"owner": "users"},
        unique="digest owner",
        sqlite_autoincrement=True,
    )


def _create_jobs() -> None:
    identity = {"number": NUMBER, "id": Text, "owner": BigInteger, "fingerprint": Text}
    labels = {"kind": Text, "title": Text, "status": Text, "shared": Boolean, "created": Double}
    create(
        "jobs",
        {**identity, **labels, "seconds": Double, "size": BigInteger, "revision": Integer},
        optional={"started": Double, "finished": Double, "stop_by": Double, "error": Text},
        key="number",
        parts_of={"owner": "users"},
        unique="owner fingerprint",
        indexes=("owner number", "shared number", "status owner"),
        extra=(sa.UniqueConstraint("id", name="uq_jobs_id"),),
        sqlite_autoincrement=True,
    )


def _create_what_jobs_own() -> None:
    job = {"job": "jobs"}
    create("requests", {"job": BigInteger, "spec": Text, "options": Text}, key="job", parts_of=job)
    create("files", {"job": BigInteger, "name": Text, **BLOB}, key="job name", parts_of=job)
    create(
        "job_uploads",
        {"job": BigInteger, "upload": BigInteger},
        key="job upload",
        parts_of=job,
        indexes=("upload",),
        extra=(sa.ForeignKeyConstraint(["upload"], ["uploads.number"], "fk_job_uploads_upload"),),
    )
    link = {"job": BigInteger, "position": Integer, "input": Text, "digest": Text}
    create("job_inputs", link, key="job position", parts_of=job, indexes=("input",))
    counts = {"fence": Integer, "slices": Integer, "losses": Integer, "seconds": Double}
    create(
        "tasks",
        {"number": NUMBER, "job": BigInteger, "step": Text, "args": Text, "status": Text, "due": Double, **counts},
        optional={"progress": Text, "state": LargeBinary},
        key="number",
        parts_of=job,
        indexes=("job", "status"),
        sqlite_autoincrement=True,
    )
