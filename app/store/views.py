"""What the store hands out and takes in."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Generic, Literal, TypeVar

from core.spec import Spec
from core.types import Json

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Scope = Literal["mine", "shared", "all"]
UploadKind = Literal["record", "mechanism"]
ACTIVE = ("queued", "running")
Item = TypeVar("Item")


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


@dataclass(frozen=True)
class Page(Generic[Item]):
    """Part of a list, newest first. Pass `next` as `after` for the part that follows."""

    items: list[Item]
    next: str | None


@dataclass(frozen=True)
class User:
    id: int
    name: str
    admin: bool


@dataclass(frozen=True)
class Token:
    """A token as it may be listed: without its secret."""

    id: str
    label: str
    created: datetime


@dataclass(frozen=True)
class Upload:
    """A record or mechanism file. `id` is the SHA-256 of its bytes."""

    id: str
    kind: UploadKind
    name: str
    size: int
    owner: str
    shared: bool
    details: Json
    created: datetime


@dataclass(frozen=True)
class JobRequest:
    """An analysis as asked for. `spec` names uploads, and `inputs` finished jobs, by their ids."""

    kind: str
    spec: Spec
    options: Json = field(default_factory=dict)
    inputs: tuple[str, ...] = ()


@dataclass(frozen=True)
class TaskProgress:
    label: str
    done: float
    total: float | None


@dataclass(frozen=True)
class JobProgress:
    """How far the job's current stage has come. `fraction` and `seconds_left` are None where its end is not known."""

    fraction: float | None
    seconds_left: float | None
    tasks_done: int
    tasks_total: int
    tasks: list[TaskProgress]


@dataclass(frozen=True)
class JobView:
    """`seconds` is time spent by workers, `size` bytes stored. `revision` grows when the files or the status change."""

    id: str
    kind: str
    title: str
    status: Status
    owner: str
    shared: bool
    created: datetime
    started: datetime | None
    finished: datetime | None
    seconds: float
    size: int
    error: str | None
    revision: int
    progress: JobProgress | None


@dataclass(frozen=True)
class Census:
    """Counts over all users. `oldest_wait_seconds` is how long the task that has waited longest has been ready."""

    jobs: dict[str, int]
    tasks: dict[str, int]
    users: int
    stored_bytes: int
    oldest_wait_seconds: float
