"""A real `openshut serve`, for the tests of its clients."""

import secrets

import pytest

from tests.stacks import stack


@pytest.fixture(autouse=True)
def _no_server_of_the_developers(monkeypatch, tmp_path):
    for name in ("OPENSHUT_URL", "OPENSHUT_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OPENSHUT_DATA_DIR", str(tmp_path / "no-service"))


@pytest.fixture(scope="session")
def live(tmp_path_factory):
    """The embedded stack, serving. Its process is `live.process`."""
    with stack("embedded", tmp_path_factory.mktemp("live")) as running:
        running.process = running.serve()
        yield running


@pytest.fixture
def token(live, monkeypatch):
    """A new user of `live`, whose token is in the environment."""
    secret = live.add_user(f"user-{secrets.token_hex(4)}")
    monkeypatch.setenv("OPENSHUT_TOKEN", secret)
    return secret
