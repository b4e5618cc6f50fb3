"""The Python client against a real server."""

import logging
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from app.client import Client, Refused, Unreachable
from app.errors import ServiceError
from core.errors import InputError
from tests.app import inputs
from tests.processes import free_port, wait_for


@pytest.fixture
def client(live, token):
    with Client(live.url) as opened:
        yield opened


def test_a_result_names_the_files_by_their_paths_again(client, tmp_path):
    job = client.wait(client.submit("fit", client.upload_spec(inputs.spec_file(tmp_path)))["id"])
    result = client.result(job["id"])
    assert len(job["spec"]["data"][0]["record"]) == 64
    assert result["spec"]["data"][0]["record"] == result["provenance"]["records"][0]["record"] == "patch.scn"


def test_errors_are_those_of_a_local_run(client, tmp_path):
    path = inputs.spec_file(tmp_path, mechanism={"rates": {"gamma": 1.0}})
    with pytest.raises(InputError, match=r"^mechanism\.rates\.gamma: "):
        client.submit("fit", client.upload_spec(path))
    (tmp_path / "patch.scn").unlink()
    with pytest.raises(InputError, match=r"^data\[0\]\.record: there is no file"):
        client.upload_spec(path)
    with pytest.raises(Refused) as refusal:
        client.job("../me")
    assert refusal.value.status == 404


def test_a_file_that_is_too_large_is_not_sent(client):
    assert client.limits["max_upload_bytes"] == 256 * 2**20
    client.limits["max_upload_bytes"] = 100
    with pytest.raises(Refused, match=r"patch\.scn has .* \(limit max_upload_bytes\)"):
        client.upload_record(inputs.record(), "patch.scn")
    assert client.connection.request("GET", "/me").json()["stored_bytes"] == 0


def test_listing_goes_through_every_page(client):
    record = client.upload_record(inputs.record(), "patch.scn")
    jobs = [client.submit("evaluate", inputs.spec(record, f"job {i}"))["id"] for i in range(5)]
    assert [job["id"] for job in client.jobs(kind="evaluate", limit="2")] == jobs[::-1]


def test_a_waiting_client_outlives_the_server(live, client, tmp_path, caplog):
    endless = inputs.SHORT_CHAINS | {"n": 5_000_000}
    blocker = client.submit("sample", client.upload_spec(inputs.spec_file(tmp_path, mcmc=endless)))["id"]
    wait_for(lambda: client.job(blocker)["status"] == "running", "the worker to be busy")
    job = client.submit("fit", client.upload_spec(inputs.spec_file(tmp_path)))["id"]
    live.process.kill()

    def restart():
        wait_for(lambda: "trying again" in caplog.text, "the client to lose its connection")
        live.process.start()
        client.cancel(blocker)

    thread = threading.Thread(target=restart)
    thread.start()
    with caplog.at_level(logging.WARNING):
        assert client.wait(job)["status"] == "succeeded"
    thread.join()
    with pytest.raises(ServiceError, match="cancelled"):
        client.wait(blocker)


def test_an_address_that_never_answered_is_not_waited_for():
    with Client(f"http://127.0.0.1:{free_port()}", "token") as client, pytest.raises(Unreachable, match="no answer"):
        client.job("any")


def test_the_embedded_token_is_found_for_its_own_server_only(live, monkeypatch):
    monkeypatch.setenv("OPENSHUT_DATA_DIR", str(live.settings.folder))
    for url in (None, live.url, f"http://localhost:{live.port}/"):
        with Client(url) as client:
            assert client.connection.request("GET", "/me").json()["name"] == "owner"
    with pytest.raises(ServiceError, match="set OPENSHUT_TOKEN"):
        Client(f"http://127.0.0.1:{free_port()}")


def test_a_server_that_is_not_openshut_is_named():
    class WebSite(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"<html>Sign in</html>")

    with HTTPServer(("127.0.0.1", 0), WebSite) as site:
        threading.Thread(target=site.handle_request).start()
        url = f"http://127.0.0.1:{site.server_port}"
        with Client(url, "token") as client, pytest.raises(ServiceError, match="not an openshut server"):
            client.job("any")


def test_the_client_loads_no_numerics():
    code = "import sys, app.client; print(sorted({'numba', 'scipy', 'sqlalchemy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
