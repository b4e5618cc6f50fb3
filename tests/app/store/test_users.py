import pytest
from sqlalchemy import select

from app.store import Conflict, NotFound
from app.store.tables import tokens
from core.errors import InputError


def test_a_token_works_until_it_is_revoked(store, ada, bo):
    first, secret = store.users.issue_token(ada, "laptop")
    second, other = store.users.issue_token(ada)
    assert store.users.authenticate(secret) == ada
    with pytest.raises(NotFound):
        store.users.revoke_token(bo, first.id)
    store.users.revoke_token(ada, first.id)
    assert store.users.authenticate(secret) is None
    assert store.users.authenticate(other) == ada
    assert store.users.tokens(ada) == [second]


def test_what_the_database_holds_is_no_token(store, ada):
    _, secret = store.users.issue_token(ada)
    with store.database.reading() as connection:
        row = connection.execute(select(tokens)).one()
    assert secret[4:] not in str(row)
    assert [store.users.authenticate(guess) for guess in (row.digest, row.id, "", "\0\ud800")] == [None] * 4


def test_names_are_plain_and_unique(store, ada):
    with pytest.raises(Conflict, match="already a user named ada"):
        store.users.add("ada")
    for name in ("", "a b", "a\n", "<b>", "x" * 65):
        with pytest.raises(InputError):
            store.users.add(name)
    with pytest.raises(NotFound):
        store.users.named("\0")
    assert store.users.all() == [ada]
