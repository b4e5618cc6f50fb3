"""`openshut serve` with no settings, as a process."""

import json
import os
import re
import signal
import stat
import subprocess

import httpx
import pytest

from app.address import announced_url
from app.embedded import running_service
from app.errors import ServiceError
from tests.jobs import draws, submit
from tests.processes import wait_for
from tests.stacks import stack


def still_running(pids):
    """Zombies do not count: an orphan is reaped only if the first process is one that reaps."""
    table = subprocess.run(["ps", "-o", "stat=", "-p", ",".join(map(str, pids))], capture_output=True, text=True)
    return [state for state in table.stdout.split() if not state.startswith("Z")]


def test_from_the_first_link_to_ctrl_c(tmp_path, monkeypatch):
    for shadow in ("app", "core", "worker"):
        (tmp_path / f"{shadow}.py").write_text("raise SystemExit('a module of the user was imported')")
    monkeypatch.chdir(tmp_path)
    with stack("embedded", tmp_path) as running:
        settings, store, service = running.settings, running.store, running.serve()
        token = wait_for(
            lambda: re.search(re.escape(running.url) + r"/#token=(\S+)", service.log.read_text()), "a link"
        )[1]
        assert (settings.token_file.read_text().strip(), announced_url(settings)) == (token, running.url)
        assert [stat.S_IMODE(path.stat().st_mode) for path in (settings.folder, settings.token_file)] == [0o700, 0o600]
        with httpx.Client(base_url=running.url, trust_env=False) as http:
            assert http.get("/v1/jobs").status_code == 401
            assert http.get("/v1/jobs", headers={"Authorization": f"Bearer {token}"}).status_code == 200
        with pytest.raises(ServiceError, match="Another openshut is serving"), running_service(settings):
            pass

        owner = store.users.authenticate(token)
        job = submit(store, owner, "sample", sampler="adaptive", n=10_000_000, chains=1)
        wait_for(lambda: draws(*store.jobs.open(owner, job)), "the first draws")
        family = service.family()
        watching = {"headers": {"Authorization": f"Bearer {token}"}, "trust_env": False, "timeout": 60}
        with httpx.stream("GET", f"{running.url}/v1/jobs/{job}/events", **watching) as events:
            assert events.is_success
            os.killpg(service.pid, signal.SIGINT)
            wait_for(lambda: not still_running(family), "every process to end")
        assert service.stop() == 0
        assert (store.census().tasks, settings.url_file.exists()) == ({"ready": 1, "waiting": 1}, False)

        output = service.log.read_text()
        logged = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
        assert {line["level"] for line in logged} == {"info"}
        assert {"request", "slice saved"} <= {line["message"] for line in logged}
        assert (output.count(token), "Traceback" in output) == (1, False)

        service.start()
        assert settings.token_file.read_text().strip() == token
        wait_for(lambda: "running" in store.census().tasks, "the job to go on")
        family = service.family()
        service.stop(signal.SIGKILL)
        assert (settings.url_file.exists(), announced_url(settings)) == (True, None)
        wait_for(lambda: not still_running(family), "the worker to notice")
