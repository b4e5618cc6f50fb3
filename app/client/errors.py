"""How a request can fail. Bad input is `core.InputError`, as it is without a server."""

from app.errors import ServiceError


class Refused(ServiceError):
    """The server said no. `status` is the HTTP status, and `limit` names the limit that was passed, if one was."""

    def __init__(self, message: str, status: int, limit: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.limit = limit


class Unreachable(ServiceError):
    """The server, or something that it depends on, did not answer."""
