import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from app.store import Conflict, Forbidden, JobRequest, LimitExceeded, NotFound, submission
from core.analysis.local import run_job
from core.analysis.steps import RESULT
from core.errors import InputError
from tests.jobs import draws, record_bytes, request_for, run_all, stored_keys, submit
from tests.stacks import stack

SHORT = {"sampler": "adaptive", "n": 400, "burnin": 100, "chains": 2}


def test_the_same_job_is_run_once_for_each_user_and_numerics(store, ada, bo, monkeypatch):
    request = request_for(store, ada)
    with ThreadPoolExecutor(4) as pool:
        (job,) = set(pool.map(lambda _: store.jobs.submit(ada, request).id, range(4)))
    assert store.census().tasks == {"ready": 1}
    assert job not in (submit(store, bo), submit(store, ada, "fit"), submit(store, ada, seed=2))
    monkeypatch.setattr(submission, "NUMERICS_VERSION", submission.NUMERICS_VERSION + 1)
    assert submit(store, ada) != job


def test_a_job_is_private_until_shared_and_then_read_only(store, ada):
    admin, job = store.users.add("admin", admin=True), submit(store, ada)
    jobs = store.jobs
    changes = [jobs.cancel, jobs.retry, jobs.extend, jobs.delete, lambda user, job: jobs.share(user, job, False)]
    for action in (jobs.get, jobs.request, jobs.open, *changes):
        with pytest.raises(NotFound):
            action(admin, job)
    assert jobs.page(admin, scope="all").items == []
    with pytest.raises(InputError, match=r"inputs\[0\]: there is no job"):
        jobs.submit(admin, replace(request_for(store, admin, "predict"), inputs=(job,)))
    jobs.share(ada, job, True)
    assert jobs.get(admin, job).owner == "ada"
    assert [len(jobs.page(admin, scope=scope).items) for scope in ("mine", "shared", "all")] == [0, 1, 1]
    for action in changes:
        with pytest.raises(Forbidden):
            action(admin, job)


def test_lists_are_filtered_and_keep_their_place(store, ada):
    ids = [submit(store, ada, kind, title) for kind, title in [("fit", "50% A"), ("evaluate", "50 a"), ("fit", "b")]]
    store.jobs.cancel(ada, ids[1])

    def listed(**filters):
        return [ids.index(job.id) for job in store.jobs.page(ada, **filters).items]

    assert [listed(kind="fit"), listed(status="cancelled")] == [[2, 0], [1]]
    assert [listed(search="A"), listed(search="0%"), listed(search="\0")] == [[1, 0], [0], []]
    first = store.jobs.page(ada, limit=2)
    submit(store, ada, title="newer")
    assert listed(limit=2, after=first.next) == [0]
    assert store.jobs.page(ada, limit=2, after=first.next).next is None
    with pytest.raises(InputError, match="after"):
        listed(after="9" * 30)


def test_a_cancelled_job_waits_for_a_retry_or_the_same_request(store, ada):
    job = submit(store, ada)
    with pytest.raises(Conflict):
        store.jobs.retry(ada, job)
    assert store.jobs.cancel(ada, job).status == "cancelled"
    assert store.scheduler.claim() is None
    assert store.jobs.retry(ada, job).status == "queued"
    store.jobs.cancel(ada, job)
    assert submit(store, ada) == job
    run_all(store)
    assert store.jobs.get(ada, job).status == "succeeded"
    with pytest.raises(Conflict):
        store.jobs.cancel(ada, job)


def test_an_extended_chain_is_the_longer_chain(store, ada):
    job = submit(store, ada, "sample", **SHORT)
    with pytest.raises(Conflict):
        store.jobs.extend(ada, job, n=700)
    run_all(store)
    store.jobs.extend(ada, job, n=700)
    run_all(store)
    longer = store.jobs.draft(ada, request_for(store, ada, "sample", **SHORT | {"n": 700}))
    stored, files = store.jobs.open(ada, job)
    assert draws(stored, files) == draws(longer, run_job(longer, 1))
    assert json.loads(files[RESULT])["spec"]["mcmc"]["n"] == 700
    assert submit(store, ada, "sample", **SHORT) != job


def test_deleting_a_job_frees_all_its_storage(store, ada):
    request_for(store, ada)
    before = stored_keys(store)
    job = submit(store, ada, "sample", **SHORT)
    run_all(store)
    size = sum(map(len, store.jobs.open(ada, job)[1].values()))
    assert store.jobs.get(ada, job).size == size == store.users.stored_bytes(ada) - len(record_bytes())
    store.jobs.delete(ada, job)
    assert (stored_keys(store), store.users.stored_bytes(ada)) == (before, len(record_bytes()))


def test_a_job_builds_on_its_input_as_it_was(store, ada):
    source = submit(store, ada, "sample", **SHORT)
    request = JobRequest("predict", store.jobs.request(ada, source).spec, {"draws": 20, "replicates": 5}, (source,))
    with pytest.raises(InputError, match="status is queued"):
        store.jobs.submit(ada, request)
    run_all(store)
    first = store.jobs.submit(ada, request).id
    for change in (store.jobs.delete, lambda user, job: store.jobs.extend(user, job, n=500)):
        with pytest.raises(Conflict, match="builds on this one"):
            change(ada, source)
    store.jobs.cancel(ada, first)
    store.jobs.extend(ada, source, n=500)
    run_all(store)
    with pytest.raises(Conflict, match="since been extended or deleted"):
        store.jobs.retry(ada, first)
    second = store.jobs.submit(ada, request).id
    run_all(store)
    assert [job.id for job in store.jobs.page(ada, input=source).items] == [second, first]
    store.jobs.delete(ada, source)
    assert json.loads(store.jobs.open(ada, second)[1][RESULT])["at"] == "posterior"


@pytest.mark.parametrize(
    ("limit", "allowed"), [("max_intervals", 100), ("max_chains", 1), ("max_iterations", 799), ("max_queued_jobs", 1)]
)
def test_a_job_past_a_limit_is_refused_by_name(tmp_path, limit, allowed):
    with stack("embedded", tmp_path, **{limit: allowed}) as running:
        store, ada = running.store, running.store.users.add("ada")
        queued = [submit(store, ada)] if limit == "max_queued_jobs" else []
        with pytest.raises(LimitExceeded, match=f"more than the {allowed} .*{limit}"):
            submit(store, ada, "sample", **SHORT)
        assert [job.id for job in store.jobs.page(ada).items] == queued
