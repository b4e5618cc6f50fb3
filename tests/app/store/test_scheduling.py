"""The tests here play the worker, handing the store slices of their own."""

import math
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.store import TaskProgress, blobs, jobs
from app.store.errors import LeaseLost
from app.store.scheduling import MEMORY_SECONDS, MOST_LOSSES, charged
from core.analysis.steps import Slice, Stage, Task
from tests.jobs import stored_keys, submit
from tests.processes import wait_for
from tests.stacks import stack


def open_stage(store, size):
    stage = Stage(tuple(Task("chain", {"i": i}) for i in range(size)), Task("review"))
    store.slices.save(store.scheduler.claim(), Slice(next=stage), 0.1)


def test_each_task_is_claimed_once_and_the_last_to_finish_starts_what_follows(store, ada):
    job = submit(store, ada)
    open_stage(store, 12)
    with ThreadPoolExecutor(6) as pool:
        leases = [lease for lease in pool.map(lambda _: store.scheduler.claim(), range(18)) if lease]
        assert sorted(lease.task.args["i"] for lease in leases) == list(range(12))
        list(pool.map(lambda lease: store.slices.save(lease, Slice({str(lease.number): b"x"}), 1), leases))
    review = store.scheduler.claim()
    assert (review.task, len(store.slices.files(review)), store.scheduler.claim()) == (Task("review"), 12, None)
    store.slices.save(review, Slice(), 1)
    assert (store.jobs.get(ada, job).status, store.census().tasks) == ("succeeded", {})


def test_a_worker_presumed_dead_can_change_nothing(stack_name, tmp_path):
    with stack(stack_name, tmp_path, lease_seconds=0.05) as running:
        store, ada = running.store, running.store.users.add("ada")
        job = submit(store, ada)
        old = store.scheduler.claim()
        new = wait_for(lambda: store.scheduler.reclaim() or store.scheduler.claim(), "the lease to run out")
        before = stored_keys(store)
        for write in (
            lambda: store.slices.save(old, Slice({"file": b"old"}), 1),
            lambda: store.scheduler.renew(old, 1, None),
            lambda: store.scheduler.release(old, error="failed"),
        ):
            with pytest.raises(LeaseLost):
                write()
        assert stored_keys(store) == before
        store.slices.save(new, Slice({"file": b"new"}), 1)
        with pytest.raises(LeaseLost):
            store.slices.save(new, Slice({"file": b"twice"}), 1)
        assert dict(store.jobs.open(ada, job)[1]) == {"file": b"new"}


def test_a_task_that_keeps_killing_its_worker_fails_and_can_be_retried(store, ada):
    job = submit(store, ada)

    def die(times):
        for _ in range(times):
            assert store.scheduler.claim()
            store.scheduler.reclaim(everything=True)

    die(MOST_LOSSES - 1)
    store.slices.save(store.scheduler.claim(), Slice(state=b"halfway"), 1)
    die(MOST_LOSSES)
    failed = store.jobs.get(ada, job)
    assert (failed.status, "workers in a row died in step 'start'" in failed.error) == ("failed", True)
    assert store.jobs.retry(ada, job).error is None
    assert store.scheduler.claim().state == b"halfway"


def test_a_short_job_goes_before_another_users_many_long_ones(store, ada, bo):
    for i in range(20):
        submit(store, ada, title=str(i))
    running = store.scheduler.claim()
    short = submit(store, bo)
    store.slices.save(running, Slice(state=b""), 30)
    for step in range(10):
        lease = store.scheduler.claim()
        assert lease.job_id == short
        store.slices.save(lease, Slice(next=Stage((Task("more"),)) if step < 9 else None), 0.5)
    assert store.jobs.get(bo, short).status == "succeeded"


def test_busy_users_get_equal_shares_however_many_jobs_they_have(store, ada, bo):
    for i in range(5):
        submit(store, ada, title=str(i))
    submit(store, bo)
    owners = []
    for _ in range(20):
        lease = store.scheduler.claim()
        owners.append(lease.owner)
        store.slices.save(lease, Slice(state=b""), 30)
    assert owners.count(bo.id) == 10


def test_past_use_is_forgotten_exponentially():
    now = 1.8e9
    earlier = charged(0, 30 * math.e, now - MEMORY_SECONDS)
    assert charged(earlier, 10, now) == pytest.approx(charged(0, 40, now), abs=1e-6)


def test_a_cancel_does_not_wait_for_a_dead_worker_and_keeps_a_late_slice(store, ada, monkeypatch):
    monkeypatch.setattr(jobs, "CANCEL_SECONDS", 0.2)
    job = submit(store, ada)
    lease = store.scheduler.claim()
    assert store.scheduler.renew(lease, 1, None)
    assert store.jobs.cancel(ada, job).status == "cancelled"
    assert not store.scheduler.renew(lease, 2, None)
    store.slices.save(lease, Slice({"draws": b"late"}, state=b""), 2)
    assert (store.jobs.get(ada, job).status, store.scheduler.claim()) == ("cancelled", None)
    assert store.jobs.open(ada, job)[1]["draws"] == b"late"


def test_time_left_counts_the_tasks_not_yet_begun(store, ada):
    job = submit(store, ada)
    open_stage(store, 4)
    assert store.jobs.get(ada, job).progress.seconds_left is None
    for label in ("a", "b"):
        store.scheduler.renew(store.scheduler.claim(), 10, {"label": label, "done": 25, "total": 100, "left": 30})
    progress = store.jobs.get(ada, job).progress
    assert (progress.fraction, progress.seconds_left) == (0.125, (30 + 30 + 40 + 40) / 2)
    assert progress.tasks == [TaskProgress("a", 25, 100), TaskProgress("b", 25, 100)]


def test_the_sweeper_removes_only_loose_blobs_that_are_due(store, ada, monkeypatch):
    job = submit(store, ada)
    store.slices.save(store.scheduler.claim(), Slice({"state": b"first"}, b""), 1)
    reader = store.jobs.open(ada, job)[1]
    store.slices.save(store.scheduler.claim(), Slice({"state": b"second"}, b""), 1)
    store.blobs.objects.put("stranger", b"not ours")
    before = stored_keys(store)
    monkeypatch.setattr(blobs, "GRACE_SECONDS", 0)
    with store.blobs.written({"orphan": b"its worker died before the commit"}):
        assert len(stored_keys(store)) == len(before) + 1
    store.blobs.sweep()
    assert (stored_keys(store), reader["state"]) == (before, b"first")
