"""The service under load, on both stacks: a rush of jobs, status latency, a job's overhead, and a second worker.

It takes about five minutes. Clients, API, workers and servers all share this machine.
"""

import json
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from sqlalchemy import insert, select

from app.client import Client
from app.store import tables
from benchmarks.harness import table
from core.analysis.local import run_job
from core.analysis.steps import Job
from core.example import example_spec_path
from core.spec import Spec
from core.spec_files import load_spec, local_reader
from tests.processes import wait_for
from tests.stacks import STACKS, Stack, missing_programs, stack

USERS, JOBS_EACH, STORED_JOBS, REQUESTS = 20, 10, 100_000, 1000
EXAMPLE, READ = load_spec(example_spec_path()), local_reader(example_spec_path())


@contextmanager
def service(name: str) -> Iterator[Stack]:
    """The stack with one worker of one process, which has run a job of each kind."""
    with tempfile.TemporaryDirectory() as folder, stack(name, Path(folder)) as running:
        running.serve()
        if name == "lab":
            running.start_worker()
        with user(running, "warm-up") as client:
            served(client, "sample", EXAMPLE)
        yield running


def user(running: Stack, name: str) -> Client:
    return Client(running.url, running.add_user(name))


def chains(n: int, count: int = 4) -> Spec:
    return EXAMPLE.changed("mcmc", sampler="adaptive", n=n, burnin=1000, chains=count)


def served(client: Client, kind: str, spec: Spec) -> float:
    """Seconds from the first upload to having the result. A new title keeps the server from giving an old job back."""
    start = time.perf_counter()
    job = client.submit(kind, client.upload_files(spec, READ) | {"title": str(start)})["id"]
    client.result(client.wait(job)["id"])
    return time.perf_counter() - start


def local(kind: str, spec: Spec) -> float:
    start = time.perf_counter()
    run_job(Job(kind, spec, READ), processes=1)
    return time.perf_counter() - start


def slices_saved(running: Stack) -> Counter[str]:
    """By job, as the workers' logs have it."""
    lines = [line for log in running.folder.glob("*.log") for line in log.read_text().splitlines()]
    return Counter(json.loads(line)["job"] for line in lines if '"slice saved"' in line)


def rush(running: Stack) -> list[object]:
    """Every job is an evaluation, which is one slice, at a guess of its own."""
    rate = Job("evaluate", EXAMPLE, READ).problem.mechanism.free_names[0]

    def one_user(number: int) -> list[str]:
        with user(running, f"user{number}") as client:
            guesses = [EXAMPLE.starting_at({rate: 1000.0 + number * JOBS_EACH + i}) for i in range(JOBS_EACH)]
            jobs = [client.submit("evaluate", client.upload_files(spec, READ))["id"] for spec in guesses]
            results = [client.result(client.wait(job)["id"]) for job in jobs]
        asked = [spec.mechanism.rates[rate] for spec in guesses]
        return [job for job, result, value in zip(jobs, results, asked, strict=True) if result["rates"][rate] == value]

    start = time.perf_counter()
    with ThreadPoolExecutor(USERS) as pool:
        finished = {job for jobs in pool.map(one_user, range(USERS)) for job in jobs}
    elapsed = time.perf_counter() - start
    wait_for(lambda: finished <= slices_saved(running).keys(), "the logs")
    twice = sum(count > 1 for job, count in slices_saved(running).items() if job in finished)
    return [USERS * JOBS_EACH, len(finished), USERS * JOBS_EACH - len(finished), twice, elapsed]


def fill(running: Stack, like: str) -> list[str]:
    """Store copies of a finished job, and return their ids."""
    database, ids = running.store.database, [f"copy{i}" for i in range(STORED_JOBS)]
    with database.reading() as connection:
        job = connection.execute(select(tables.jobs).where(tables.jobs.c.id == like)).one()._asdict()
        asked = connection.execute(select(tables.requests).where(tables.requests.c.job == job.pop("number"))).one()
    for first in range(0, STORED_JOBS, 1000):
        rows = [job | {"id": each, "fingerprint": each} for each in ids[first : first + 1000]]
        with database.writing() as connection:
            numbers = connection.scalars(insert(tables.jobs).returning(tables.jobs.c.number), rows).all()
            connection.execute(insert(tables.requests), [asked._asdict() | {"job": number} for number in numbers])
    return ids


def latencies(running: Stack) -> Iterator[list[object]]:
    with user(running, "busy") as client:
        stored = fill(running, client.wait(client.submit("evaluate", client.upload_files(EXAMPLE, READ))["id"])["id"])
        busy = client.submit("sample", client.upload_files(chains(4_000_000), READ))["id"]
        wait_for(lambda: client.job(busy)["progress"]["tasks_total"] > 1, "the chains to start")
        rng = np.random.default_rng(0)
        paths = {
            "status of the running job": lambda: f"/jobs/{busy}",
            "status of a stored job": lambda: f"/jobs/{stored[rng.integers(len(stored))]}",
            "a page of 50 jobs": lambda: "/jobs",
        }
        for name, path in paths.items():
            times = [client.connection.request("GET", path()).elapsed.total_seconds() for _ in range(REQUESTS)]
            yield [name, *map(float, 1e3 * np.percentile(times, [50, 99]))]
        if client.job(busy)["status"] != "running":
            raise RuntimeError("the worker was not busy throughout")
        client.delete(busy)


def overheads(running: Stack) -> Iterator[list[object]]:
    """Both sides are warm, so that the server is not credited with a new process's start-up."""
    cases = {"evaluate": EXAMPLE, "fit": EXAMPLE, "sample": EXAMPLE, "sample, 4 × 20,000": chains(20_000)}
    with user(running, "timer") as client:
        for name, spec in cases.items():
            kind = name.partition(",")[0]
            here, there = np.median([(local(kind, spec), served(client, kind, spec)) for _ in range(3)], axis=0)
            yield [name, *map(float, (here, there, there - here, 1 + 0.05 * here))]


def second_worker(running: Stack) -> list[object]:
    spec = chains(60_000)
    with user(running, "scaler") as client:
        one = served(client, "sample", spec)
        running.start_worker()
        served(client, "sample", chains(30_000))
        two = served(client, "sample", spec)
    return ["one job of 4 chains × 60,000", one, two, one / two]


def main() -> None:
    local("sample", EXAMPLE)
    for name in STACKS:
        if reason := missing_programs(name):
            print(f"\nNot run: {reason}")
            continue
        with service(name) as running:
            header = ["job", "locally (s)", "on the server (s)", "extra (s)", "allowed: 1 s + 5%"]
            table(f"A job's cost on the server: {name}", header, overheads(running))
            header = ["submitted", "right results", "lost", "run twice", "seconds"]
            table(f"{USERS} users at once: {name}", header, [rush(running)])
            title = f"Latency with {STORED_JOBS:,} jobs stored and a worker busy: {name}"
            table(title, ["request", "median (ms)", "99th percentile (ms)"], latencies(running))
            if name == "lab":
                table("A second worker: lab", ["work", "one (s)", "two (s)", "times"], [second_worker(running)])
