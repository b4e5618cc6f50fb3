"""`openshut jobs` against a real server."""

import json

import pytest

from app.cli.main import run
from app.client import Client
from core.inference.chain import Chain
from tests.app import inputs
from tests.processes import wait_for


@pytest.fixture
def jobs(live, token, monkeypatch, capsys, tmp_path):
    """Runs `openshut jobs ...`, requires an exit status, and returns what was printed."""
    monkeypatch.setenv("OPENSHUT_URL", live.url)
    monkeypatch.chdir(tmp_path)

    def command(*arguments, status=0):
        assert run(["jobs", *arguments]) == status
        return "".join(capsys.readouterr())

    return command


def submit(title="Two states", **mcmc):
    with Client() as client:
        spec = inputs.spec(client.upload_record(inputs.record(), "patch.scn"), title, mcmc=inputs.SHORT_CHAINS | mcmc)
        return client.submit("sample", spec)["id"]


def test_fetch_extend_share_and_delete(jobs):
    assert jobs() == "No jobs.\n"
    job = submit()
    assert "Posterior" in jobs("fetch", job, "-o", "post")
    jobs("extend", job, "-n", "1800")
    jobs("fetch", job, "-o", "post")
    assert Chain.load("post_chain1.npz").n == 1800
    assert "(shared)" in jobs("share", job)
    assert "(shared)" not in jobs("unshare", job)
    assert [each["id"] for each in json.loads(jobs("list", "--status", "succeeded", "--json"))] == [job]
    jobs("delete", job)
    assert "no job" in jobs("show", job, status=1)


def test_a_running_job_is_cancelled_and_its_draws_fetched(jobs):
    job = submit(n=5_000_000, chains=1)

    def progress():
        return json.loads(jobs("show", job, "--json"))["progress"]

    wait_for(lambda: any(task["label"] == "chain 0" and task["done"] for task in progress()["tasks"]), "draws")
    assert wait_for(lambda: progress()["seconds_left"], "an estimate") > 0
    assert "cancelled" in jobs("cancel", job)
    assert "cancelled" in jobs("fetch", job, status=1)
    wait_for(lambda: run(["jobs", "chains", job, "-o", "so-far"]) == 0, "the last slice to be saved")
    assert 0 < Chain.load("so-far_chain0.npz").n < 5_000_000
    assert "cancelled" not in jobs("retry", job).splitlines()[-1]
    jobs("delete", job)


def test_a_title_cannot_drive_the_terminal(jobs):
    job = submit("\x1b[2J[red]line\nbreak\x9b")
    assert r"\x1b[2J[red]line break\x9b" in jobs()
    jobs("delete", job)
