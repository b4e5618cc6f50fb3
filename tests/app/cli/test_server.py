import socket

import pytest

from app.cli.main import run
from app.settings import Settings
from app.store import Store


@pytest.fixture
def openshut(tmp_path, monkeypatch, capsys):
    """Runs a command on an empty data folder, and gives its status, output and errors."""
    monkeypatch.setenv("OPENSHUT_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setattr("app.logs.start_logging", lambda _: None)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    return lambda *arguments: (run(arguments), *capsys.readouterr())


def test_users_and_tokens(openshut):
    status, printed, _ = openshut("user", "add", "ada", "--admin")
    users = Store(Settings()).users
    (first,) = printed.splitlines()
    ada = users.authenticate(first)
    assert (status, ada.name, ada.admin) == (0, "ada", True)
    assert openshut("user", "add", "ada") == (1, "", "error: There is already a user named ada.\n")
    assert "ada" in openshut("user", "list")[1]

    second = openshut("token", "add", "ada", "--label", "laptop")[1].strip()
    listed = openshut("token", "list", "ada")[1]
    assert ("laptop" in listed, second in listed) == (True, False)
    assert openshut("token", "revoke", "ada", users.tokens(ada)[0].id)[0] == 0
    assert (users.authenticate(first), users.authenticate(second)) == (None, ada)
    assert openshut("token", "revoke", "ada", "all")[0] == 0
    assert users.authenticate(second) is None


@pytest.mark.parametrize(
    ("name", "value", "named"),
    [
        ("OPENSHUT_DATABASE_URL", "mysql://ada:hush@127.0.0.1/lab", "OPENSHUT_DATABASE_URL"),
        ("OPENSHUT_DATABASE_URL", "postgresql://ada:hush@127.0.0.1:port/lab", "OPENSHUT_DATABASE_URL"),
        ("OPENSHUT_MAX_QUEUED_JOBS", "0", "OPENSHUT_MAX_QUEUED_JOBS"),
        ("OPENSHUT_STORAGE_URL", "s3://bucket", "OPENSHUT_S3_ACCESS_KEY"),
    ],
)
def test_a_bad_setting_is_named_and_not_echoed(openshut, monkeypatch, name, value, named):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID", raising=False)
    monkeypatch.setenv("OPENSHUT_S3_ENDPOINT", "http://127.0.0.1:1")
    monkeypatch.setenv(name, value)
    status, _, error = openshut("migrate")
    assert (status, named in error, "hush" in error) == (1, True, False)


def test_a_port_in_use_is_named(openshut):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        status, _, error = openshut("serve", "--port", str(port))
    assert (status, f"port {port}: Address already in use" in error) == (1, True)
