from concurrent.futures import ThreadPoolExecutor

import pytest

from app.store import Unavailable
from core import analysis
from core.analysis import steps
from core.analysis.local import run_job
from tests.jobs import draws, record_bytes, run_all, stored_keys, submit
from tests.processes import wait_for
from tests.stacks import stack
from worker.control import slice_length
from worker.runner import Runner

ENDLESS = {"sampler": "adaptive", "n": 10_000_000, "chains": 1}


def reported(store, user, job):
    """Whether a chain has said how far it is."""
    return [task for task in store.jobs.get(user, job).progress.tasks if task.label == "chain 0" and task.done]


def test_slices_start_short_and_grow():
    assert [slice_length(n, 30) for n in (0, 1, 2, 3, 4, 5, 10**6)] == [1, 2, 4, 8, 16, 30, 30]


def test_a_job_in_many_slices_reads_its_records_once_and_gives_the_local_draws(stack_name, tmp_path, monkeypatch):
    with stack(stack_name, tmp_path, slice_seconds=0.005) as running:
        store, ada = running.store, running.store.users.add("ada")
        job, built, build = submit(store, ada, "sample", ess=100), [], steps.build_problem
        monkeypatch.setattr(steps, "build_problem", lambda *arguments: built.append(1) or build(*arguments))
        run_all(store)
        assert (store.jobs.get(ada, job).status, len(built)) == ("succeeded", 1)
        stored, files = store.jobs.open(ada, job)
        assert draws(stored, files) == draws(stored, run_job(stored, 1))


@pytest.mark.parametrize("interruption", ["cancel", "delete", "shut down"])
def test_a_running_slice_ends_early(store, ada, interruption, monkeypatch):
    monkeypatch.setattr("worker.control.slice_length", lambda *_: 3600)
    monkeypatch.setattr("app.store.jobs.CANCEL_SECONDS", 3600)
    job, shutting_down = submit(store, ada, "sample", **ENDLESS), []
    before = stored_keys(store)
    with ThreadPoolExecutor() as pool:
        working = pool.submit(Runner(store, lambda: bool(shutting_down)).drain)
        try:
            (chain,) = wait_for(lambda: reported(store, ada, job), "the chain to start")
            assert store.jobs.get(ada, job).progress.seconds_left > 0
            if interruption != "shut down":
                getattr(store.jobs, interruption)(ada, job)
                wait_for(lambda: "running" not in store.census().tasks, "the slice to end")
        finally:
            shutting_down.append(True)
        working.result()
    if interruption == "delete":
        assert stored_keys(store) == before
    else:
        (saved,) = draws(*store.jobs.open(ada, job))
        assert len(saved) >= chain.done * 3 * 8
        assert store.jobs.get(ada, job).status == ("cancelled" if interruption == "cancel" else "running")


def test_a_bug_fails_the_job_without_showing_the_servers_insides(store, ada, monkeypatch, caplog):
    def broken(*_):
        raise RuntimeError("/srv/private")

    job = submit(store, ada)
    with monkeypatch.context() as patch:
        patch.setattr(analysis, "run", broken)
        run_all(store)
    failed = store.jobs.get(ada, job)
    assert (failed.status, failed.error) == (
        "failed",
        "RuntimeError in step 'start'. The server's log has the details.",
    )
    assert "/srv/private" in caplog.text
    store.jobs.retry(ada, job)
    wait_for(lambda: run_all(store) or store.jobs.get(ada, job).status == "succeeded", "the retry")


def test_storage_that_is_away_delays_a_job_and_does_not_fail_it(store, ada, monkeypatch):
    def away(*_):
        raise Unavailable("away")

    job = submit(store, ada)
    with monkeypatch.context() as patch:
        patch.setattr(store.blobs.objects, "get", away)
        assert Runner(store).run_next()
    assert store.jobs.get(ada, job).status == "running"
    wait_for(lambda: run_all(store) or store.jobs.get(ada, job).status == "succeeded", "the job")


def test_a_job_that_outgrows_its_owners_quota_fails_by_name(stack_name, tmp_path):
    quota = len(record_bytes()) + 50_000
    with stack(stack_name, tmp_path, max_storage_bytes=quota) as running:
        store, ada = running.store, running.store.users.add("ada")
        job = submit(store, ada, "sample", **ENDLESS)
        run_all(store)
        assert "max_storage_bytes" in store.jobs.get(ada, job).error
        assert store.users.stored_bytes(ada) <= quota
