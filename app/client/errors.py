"""What can go wrong between a client and its server."""


class ServiceError(Exception):
    """The server refused a request, could not be reached, or could not finish a job.

    `status` is the HTTP status, or None where there was no answer. `limit` names the limit that was passed, if any.
    """

    def __init__(self, message: str, status: int | None = None, limit: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.limit = limit
