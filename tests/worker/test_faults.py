"""Real processes are killed, frozen and restarted in mid-job. Every job must end with the undisturbed run's draws."""

import signal
import time
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace

import httpx
import pytest
from sqlalchemy import select

from app.store import ACTIVE
from app.store.tables import tasks
from core.analysis.local import run_job
from core.analysis.steps import Job
from tests.jobs import draws, record_bytes, spec_for
from tests.processes import wait_for
from tests.stacks import missing_programs, stack

SAMPLERS = [{"sampler": "adaptive", "n": 20_000, "chains": 2}, {"sampler": "auto", "ess": 4000}]


@cache
def undisturbed():
    jobs = [Job("sample", spec_for("patch", **mcmc), lambda _: record_bytes()) for mcmc in SAMPLERS]
    return [draws(job, run_job(job, 1)) for job in jobs]


@contextmanager
def cluster(name, folder):
    with stack(name, folder, slice_seconds=0.1, lease_seconds=3) as running:
        headers = {"Authorization": f"Bearer {running.add_user('ada')}"}
        workers = [running.start_worker(), running.start_worker()] if name == "lab" else []
        with httpx.Client(base_url=f"{running.url}/v1", headers=headers, timeout=120, trust_env=False) as http:
            parts = {"store": running.store, "servers": running.servers, "ada": running.store.users.named("ada")}
            yield SimpleNamespace(api=running.serve(), workers=workers, http=http, **parts)


@pytest.fixture(scope="module")
def lab(tmp_path_factory, missing_program):
    if reason := missing_programs("lab"):
        missing_program(reason)
    with cluster("lab", tmp_path_factory.mktemp("lab")) as running:
        yield running


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    with cluster("embedded", tmp_path_factory.mktemp("embedded")) as running:
        yield running


def statuses(on, jobs):
    return [on.store.jobs.get(on.ada, job).status for job in jobs]


@contextmanager
def in_mid_job(on, title):
    """Submit the jobs, yield when draws have been saved, and afterwards hold the jobs to the undisturbed run."""
    expected = undisturbed()
    if on.servers:
        on.servers.start()  # an earlier test that failed may have left one stopped
    record = on.http.post("/records", files={"file": ("patch.json", record_bytes())}).raise_for_status().json()["id"]
    bodies = [{"kind": "sample", "spec": spec_for(record, title, **mcmc).to_json()} for mcmc in SAMPLERS]
    jobs = [on.http.post("/jobs", json=body).raise_for_status().json()["id"] for body in bodies]
    wait_for(lambda: draws(*on.store.jobs.open(on.ada, jobs[0])), "the first draws")
    assert statuses(on, jobs)[0] == "running"
    yield jobs
    wait_for(lambda: not set(statuses(on, jobs)) & set(ACTIVE), "the jobs to end")
    answers = [on.http.get(f"/jobs/{job}").json() for job in jobs]
    assert [(answer["status"], answer["error"]) for answer in answers] == [("succeeded", None)] * len(jobs)
    assert [draws(*on.store.jobs.open(on.ada, job)) for job in jobs] == expected


def leases(on):
    with on.store.database.reading() as connection:
        return set(connection.execute(select(tasks.c.number, tasks.c.fence).where(tasks.c.status == "running")))


def freeze_in_a_slice(on, processes):
    """Stop `processes` at a moment when they hold a lease, and return the leases."""

    def attempt():
        for process in processes:
            process.signal_family(signal.SIGSTOP)
        if not (held := leases(on)):
            for process in processes:
                process.signal_family(signal.SIGCONT)
        return held

    return wait_for(attempt, "a slice to be running")


def test_workers_are_killed(lab):
    with in_mid_job(lab, "killed"):
        freeze_in_a_slice(lab, lab.workers)
        for worker in lab.workers:
            worker.kill()
            worker.start()


def test_a_worker_is_frozen_past_its_lease(lab):
    frozen, other = lab.workers
    with in_mid_job(lab, "frozen"):
        other.stop()
        held = freeze_in_a_slice(lab, [frozen])
        other.start()
        wait_for(lambda: not held & leases(lab) and leases(lab), "the other worker to take over")
        frozen.signal_family(signal.SIGCONT)


def test_the_api_is_restarted(lab):
    with in_mid_job(lab, "api"):
        lab.api.kill()
        lab.api.start()


def test_redis_is_flushed_and_restarted(lab):
    with in_mid_job(lab, "redis"):
        lab.servers.run("redis", "redis-cli", "-e", "-p", str(lab.servers.ports[6379]), "flushall")
        lab.servers.redis.kill()
    # Both workers are now idle, and a job accepted with no broker reaches them only once it is back.
    spec = lab.store.jobs.request(lab.ada, lab.store.jobs.page(lab.ada).items[0].id).spec
    time.sleep(1)
    job = lab.http.post("/jobs", json={"kind": "evaluate", "spec": spec.to_json()}).raise_for_status().json()["id"]
    assert lab.http.get(lab.http.base_url.join("/readyz")).status_code == 503
    lab.servers.redis.start()
    wait_for(lambda: statuses(lab, [job]) == ["succeeded"], "the workers to come back")


def test_postgres_crashes_and_is_restarted(lab):
    with in_mid_job(lab, "postgres") as jobs:
        lab.servers.postgres.stop(signal.SIGQUIT)
        assert lab.http.get(f"/jobs/{jobs[0]}").status_code == 503
        time.sleep(lab.store.settings.lease_seconds)
        lab.servers.postgres.start()


def test_messages_are_duplicated(lab):
    with in_mid_job(lab, "duplicates"):
        for _ in range(5):
            lab.store.queue.wake(50)


def test_the_object_store_goes_away(lab):
    with in_mid_job(lab, "storage") as jobs:
        lab.servers.storage.kill()
        assert lab.http.get(f"/jobs/{jobs[0]}/chains/0").status_code == 503
        time.sleep(lab.store.settings.lease_seconds)
        assert statuses(lab, jobs)[0] == "running"
        lab.servers.storage.start()


def test_the_whole_embedded_service_is_killed(embedded):
    with in_mid_job(embedded, "killed"):
        freeze_in_a_slice(embedded, [embedded.api])
        embedded.api.kill()
        embedded.api.start()


def test_the_embedded_worker_alone_is_killed(embedded):
    with in_mid_job(embedded, "worker"):
        embedded.api.signal_family(signal.SIGKILL, but_itself=True)
