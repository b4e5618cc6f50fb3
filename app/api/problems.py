"""Every error as an RFC 9457 problem document."""

import json
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import asdict, dataclass, field
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import TypeAdapter
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.settings import Settings
from app.store import errors as store
from core.errors import InputError

MEDIA_TYPE = "application/problem+json"

_STATUSES = {
    store.Forbidden: 403,
    store.NotFound: 404,
    store.Conflict: 409,
    store.StorageFull: 507,
    store.Unavailable: 503,
}
_LIMIT_STATUSES = {"max_upload_bytes": 413, "max_queued_jobs": 429, "max_storage_bytes": 429}
_MEANINGS = {
    400: "The body cannot be parsed.",
    401: "The token is missing, wrong or revoked.",
    403: "Only the owner, or only an admin, may do this.",
    404: "There is no such thing, or it is somebody else's.",
    409: "The thing is in the wrong state for this.",
    413: "The body is larger than the limit that `limit` names.",
    422: "Bad input: `errors` gives the place, or `limit` the limit.",
    429: "The quota that `limit` names is used up.",
    503: "The database or the storage is away. Try again.",
    507: "The server's disk is full.",
}


@dataclass(frozen=True)
class Fault:
    """`place` is a key such as `data[1].tcrit`, a query parameter, or a file and line."""

    place: str
    reason: str


@dataclass(frozen=True)
class Problem:
    type: str
    title: str
    status: int
    detail: str
    errors: list[Fault] = field(default_factory=list)
    limit: str | None = None


def documented() -> dict[int | str, dict[str, Any]]:
    """The errors of the routes under `/v1`, for the OpenAPI document."""
    schema = TypeAdapter(Problem).json_schema()
    schema["properties"]["errors"]["items"] = schema.pop("$defs")["Fault"]
    content = {MEDIA_TYPE: {"schema": schema}}
    return {status: {"description": meaning, "content": content} for status, meaning in _MEANINGS.items()}


def _answer(status: int, detail: str, headers: Mapping[str, str] | None = None, **more: Any) -> Response:
    problem = Problem("about:blank", HTTPStatus(status).phrase, status, detail, **more)
    return Response(json.dumps(asdict(problem)), status, headers, MEDIA_TYPE)


async def _bad_input(_: Request, error: InputError) -> Response:
    return _answer(422, str(error), errors=[Fault(error.place, error.reason)])


async def _bad_request(request: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return _answer(400, f"The body is not JSON: {first['ctx']['error']}, at character {first['loc'][-1]}.")
    if isinstance(error.body, bytes):
        return _answer(400, "Send the body as JSON, with the header Content-Type: application/json.")
    cause = first.get("ctx", {}).get("error")
    place = ".".join(map(str, first["loc"][1:2] or first["loc"]))[:80]
    return await _bad_input(request, cause if isinstance(cause, InputError) else InputError(place, first["msg"]))


async def _refused(_: Request, error: store.StoreError) -> Response:
    if isinstance(error, store.LimitExceeded):
        return _answer(_LIMIT_STATUSES.get(error.limit, 422), str(error), limit=error.limit)
    return _answer(next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500), str(error))


async def _http_error(_: Request, error: HTTPException) -> Response:
    return _answer(error.status_code, error.detail, error.headers)


async def _fault(_: Request, error: Exception) -> Response:
    return _answer(500, "The server failed. Its log has the cause.")


HANDLERS: dict[type[Exception], Callable[[Request, Any], Coroutine[Any, Any, Response]]] = {
    InputError: _bad_input,
    RequestValidationError: _bad_request,
    store.StoreError: _refused,
    HTTPException: _http_error,
    Exception: _fault,
}


class NameBodyLimit:
    """Starlette answers a body that is too large in plain text, past the handlers. This names the limit instead."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        replaced = False

        async def relay(message: Message) -> None:
            nonlocal replaced
            if message.get("status") == 413:
                replaced = True
                await self._too_large(scope)(scope, receive, send)
            elif not replaced:
                await send(message)

        await self._app(scope, receive, relay)

    def _too_large(self, scope: Scope) -> Response:
        is_json = scope.get(MAX_BODY_SIZE_SCOPE_KEY) == self._settings.max_request_bytes
        limit = "max_request_bytes" if is_json else "max_upload_bytes"
        reason = f"The body is larger than the {self._settings.limits()[limit]:,} bytes that this server allows"
        return _answer(413, str(store.LimitExceeded(limit, reason)), limit=limit)
