"""Users and their tokens."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from pydantic import StrictBool

from app.api.access import ADMIN_ONLY, Caller, guarded_router
from app.api.parameters import Body, TheStore
from app.store import Forbidden, Page, Token, User
from core.spec import Name

router = guarded_router("users")


class NewUser(Body):
    name: str
    admin: StrictBool = False


class NewToken(Body):
    label: Name | None = None


@dataclass(frozen=True)
class Me:
    name: str
    admin: bool
    stored_bytes: int
    version: str


@dataclass(frozen=True)
class Issued:
    """A new token, whose `id` serves to revoke it. `token` is shown this once."""

    name: str
    admin: bool
    id: str
    token: str


def _holder(name: str, user: Caller, store: TheStore) -> User:
    if name != user.name and not user.admin:
        raise Forbidden("Only an admin can manage another user's tokens.")
    return store.users.named(name)


Holder = Annotated[User, Depends(_holder)]


@router.get("/me")
def me(user: Caller, store: TheStore, request: Request) -> Me:
    """Whose token this is, the storage that they use, and the server's version."""
    return Me(user.name, user.admin, store.users.stored_bytes(user), request.app.version)


@router.get("/users", dependencies=ADMIN_ONLY)
def list_users(store: TheStore) -> Page[User]:
    """Every user, on one page, for an admin."""
    return Page(store.users.all(), None)


@router.post("/users", status_code=201, dependencies=ADMIN_ONLY)
def add_user(body: NewUser, store: TheStore) -> Issued:
    """Add a user, with a first token. For an admin."""
    return add_token(store.users.add(body.name, body.admin), store)


@router.get("/users/{name}/tokens")
def list_tokens(holder: Holder, store: TheStore) -> Page[Token]:
    """One's own tokens or, for an admin, anyone's: on one page, without their secrets."""
    return Page(store.users.tokens(holder), None)


@router.post("/users/{name}/tokens", status_code=201)
def add_token(holder: Holder, store: TheStore, body: NewToken | None = None) -> Issued:
    token, secret = store.users.issue_token(holder, (body and body.label) or "")
    return Issued(holder.name, holder.admin, token.id, secret)


@router.delete("/users/{name}/tokens/{token_id}", status_code=204)
def revoke_token(holder: Holder, token_id: str, store: TheStore) -> None:
    store.users.revoke_token(holder, token_id)
