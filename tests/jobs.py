"""Small jobs for tests of the store and the worker, and the fixtures that run them on both stacks."""

import json

import numpy as np
import pytest

from app.store import JobRequest
from core.analysis.sample import chains
from core.spec import parse_spec
from tests.stacks import STACKS, missing_programs, stack
from worker.runner import Runner

TWO_STATES = {
    "open": ["O"],
    "transitions": [
        {"name": "beta", "from": "C", "to": "O", "rate": 300},
        {"name": "alpha", "from": "O", "to": "C", "rate": 800},
    ],
}


def record_bytes(seed=0, openings=200):
    """A two-state channel that opens at 200 and shuts at 1000 s⁻¹."""
    durations = np.random.default_rng(seed).exponential([1.0, 5.0], (openings, 2)).round(3).ravel() + 0.001
    return json.dumps({"time_unit": "ms", "first": "open", "durations": durations.round(3).tolist()}).encode()


def spec_for(record, title="", **mcmc):
    data = [{"record": record, "conc": 0, "tres": 5e-5}]
    return parse_spec({"title": title, "data": data, "mechanism": TWO_STATES, "search": {"starts": 2}, "mcmc": mcmc})


def request_for(store, user, kind="evaluate", title="", **mcmc):
    return JobRequest(kind, spec_for(store.uploads.add(user, "record", "patch.json", record_bytes()).id, title, **mcmc))


def submit(store, user, kind="evaluate", title="", **mcmc):
    return store.jobs.submit(user, request_for(store, user, kind, title, **mcmc)).id


def run_all(store):
    runner = Runner(store)
    while runner.run_next():
        pass


def draws(job, files):
    """Every chain's draws and log posteriors, as bytes."""
    return [chain.samples.tobytes() + chain.log_posterior.tobytes() for chain in chains(job, files)]


def stored_keys(store):
    """Every key that the storage holds, whether or not a row names it."""
    return {entry["path"] for entry in store.blobs.objects._store.list().collect()}


@pytest.fixture(params=STACKS)
def stack_name(request, missing_program):
    if reason := missing_programs(request.param):
        missing_program(reason)
    return request.param


@pytest.fixture
def store(stack_name, tmp_path):
    with stack(stack_name, tmp_path) as running:
        yield running.store


@pytest.fixture
def ada(store):
    return store.users.add("ada")


@pytest.fixture
def bo(store):
    return store.users.add("bo")
