"""Users and their tokens. Only a token's SHA-256 is kept, which suffices for 256 random bits."""

import re
import secrets
from typing import Any

from sqlalchemy import Row, delete, insert, select
from sqlalchemy.exc import IntegrityError

from app.store.blobs import stored_bytes
from app.store.database import Database, Now
from app.store.errors import Conflict, NotFound
from app.store.objects import digest_of
from app.store.tables import tokens, users
from app.store.views import Token, User, moment
from core.errors import InputError

_NAME = re.compile(r"\w[\w.@+-]{0,63}")


def _user(row: Row[Any]) -> User:
    return User(row.number, row.name, row.admin)


def _token(row: Row[Any]) -> Token:
    return Token(row.id, row.label, moment(row.created))


def _digest(secret: str) -> str:
    return digest_of(secret.encode(errors="replace"))


class Users:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, name: str, admin: bool = False) -> User:
        if not _NAME.fullmatch(name):
            raise InputError("name", f"{name[:80]!r} must be 1 to 64 letters, digits, or any of _ . @ + -")
        try:
            with self._database.writing() as connection:
                return _user(connection.execute(insert(users).values(name=name, admin=admin).returning(users)).one())
        except IntegrityError:
            raise Conflict(f"There is already a user named {name}.") from None

    def named(self, name: str) -> User:
        with self._database.reading() as connection:
            row = connection.execute(select(users).where(users.c.name == name)).first()
        if row is None:
            raise NotFound(f"There is no user named {name[:80]!r}.")
        return _user(row)

    def all(self) -> list[User]:
        with self._database.reading() as connection:
            return [_user(row) for row in connection.execute(select(users).order_by(users.c.name))]

    def stored_bytes(self, user: User) -> int:
        with self._database.reading() as connection:
            return stored_bytes(connection, user.id)

    def authenticate(self, secret: str) -> User | None:
        with self._database.reading() as connection:
            row = connection.execute(select(users).join(tokens).where(tokens.c.digest == _digest(secret))).first()
        return None if row is None else _user(row)

    def issue_token(self, user: User, label: str = "") -> tuple[Token, str]:
        """A new token and its secret, which cannot be had again."""
        secret = "osh_" + secrets.token_urlsafe(32)
        values = {"id": secrets.token_hex(6), "owner": user.id, "digest": _digest(secret), "label": label[:200]}
        with self._database.writing() as connection:
            row = connection.execute(insert(tokens).values(**values, created=Now()).returning(tokens)).one()
        return _token(row), secret

    def tokens(self, user: User) -> list[Token]:
        with self._database.reading() as connection:
            rows = connection.execute(select(tokens).where(tokens.c.owner == user.id).order_by(tokens.c.created))
            return [_token(row) for row in rows]

    def revoke_token(self, user: User, token_id: str) -> None:
        with self._database.writing() as connection:
            if not connection.execute(
                delete(tokens).where(tokens.c.owner == user.id, tokens.c.id == token_id)
            ).rowcount:
                raise NotFound(f"{user.name} has no token with that id.")
