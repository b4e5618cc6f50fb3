"""What several routes take."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Depends, Query, Request
from pydantic import StrictBool

from app.store import Store
from core.validation import Section


async def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


async def _turn(request: Request) -> AsyncIterator[None]:
    async with request.app.state.turns:
        yield


TheStore = Annotated[Store, Depends(_store)]
Limit = Annotated[int, Query(ge=1, le=500, description="Items on a page.")]
After = Annotated[str | None, Query(description="The `next` of the page before.")]

COMPUTES = [Depends(_turn, scope="function")]
"""Routes that read records or draws take turns, which bounds memory and leaves threads free for the quick ones."""


class Body(Section, defer_build=False):
    """A request's JSON. It is built on import, since FastAPI warns of a model that is not."""


class Sharing(Body):
    """Whether everyone with a token may read the thing."""

    shared: StrictBool
