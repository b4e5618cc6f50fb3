"""What the store refuses, and why."""

from app.errors import ServiceError


class StoreError(ServiceError):
    """Base of the errors below."""


class NotFound(StoreError):
    """There is no such thing, or it is somebody else's."""


class Forbidden(StoreError):
    """A shared thing may be read by anyone, but changed only by its owner."""


class Conflict(StoreError):
    """The request does not suit the state that the thing is in."""


class LimitExceeded(StoreError):
    """`limit` is the name of the setting."""

    def __init__(self, limit: str, reason: str) -> None:
        super().__init__(f"{reason} (limit {limit})")
        self.limit = limit


class Damaged(StoreError):
    """A stored file is missing, or is not what was written."""


class Unavailable(StoreError):
    """The database or the storage does not answer. The same request may succeed later."""


class StorageFull(Unavailable):
    """A write found no room."""

    def __init__(self) -> None:
        super().__init__("The server's disk is full. Nothing stored was harmed: make room and try again.")


class LeaseLost(StoreError):
    """A worker's task has gone to another worker, or its job was deleted."""


def enforce(limit: str, allowed: int, asked: float, what: str) -> None:
    """Refuse `asked` of `what` where the setting `limit` allows fewer."""
    if asked > allowed:
        raise LimitExceeded(limit, f"{asked:,} {what} are more than the {allowed:,} that this server allows")
