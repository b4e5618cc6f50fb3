"""Who is calling. Every route under `/v1` comes from `guarded_router`."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer

from app.api import problems
from app.store import Forbidden, User

_bearer = HTTPBearer(auto_error=False)


async def identify(request: Request) -> User | None:
    """The owner of the request's token, looked up afresh so that revoking one takes effect at once."""
    credentials = await _bearer(request)
    if credentials is None:
        return None
    user: User | None = await run_in_threadpool(request.app.state.store.users.authenticate, credentials.credentials)
    return user


class _GuardedRoute(APIRoute):
    """Checks the token before the body is read. A dependency would run only after a stranger's upload was spooled."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def guarded(request: Request) -> Response:
            request.state.user = await identify(request)
            if request.state.user is None:
                detail = "The token is missing, wrong or revoked. Send it as `Authorization: Bearer TOKEN`."
                raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
            return await handle(request)

        return guarded


def guarded_router(tag: str) -> APIRouter:
    return APIRouter(
        prefix="/v1",
        tags=[tag],
        route_class=_GuardedRoute,
        dependencies=[Depends(_bearer)],
        responses=problems.documented(),
    )


async def _caller(request: Request) -> User:
    user: User = request.state.user
    return user


Caller = Annotated[User, Depends(_caller)]


async def _require_admin(user: Caller) -> None:
    if not user.admin:
        raise Forbidden("Only an admin can do this.")


ADMIN_ONLY = [Depends(_require_admin)]
