"""The API in the test's own process, on each stack. Jobs run only when a test calls `api.work()`."""

import secrets
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from app.api import create_app
from tests.app import inputs
from tests.stacks import STACKS, missing_programs, stack
from worker.runner import Runner


class Person:
    """A user with a token. `get`, `post` and the like take paths under `/v1`."""

    def __init__(self, api, name, token):
        self.api, self.name, self.token = api, name, token

    def request(self, method, path, headers=None, **arguments):
        headers = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        return self.api.http.request(method, f"/v1{path}", headers=headers, **arguments)

    def __getattr__(self, method):
        return lambda path, **arguments: self.request(method.upper(), path, **arguments)

    def upload(self, data=None, name="patch.scn"):
        response = self.post("/records", files={"file": (name, data or inputs.record())})
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def submit(self, kind="evaluate", title="Two states", **sections):
        """Returns the job's path."""
        response = self.post("/jobs", json={"kind": kind, "spec": inputs.spec(self.upload(), title, **sections)})
        assert response.status_code == 202, response.text
        return f"/jobs/{response.json()['id']}"

    def run(self, kind="evaluate", **sections):
        job = self.submit(kind, **sections)
        self.api.work()
        assert self.get(job).json()["status"] == "succeeded", self.get(job).text
        return job


class Api:
    def __init__(self, running, settings, http):
        self.stack, self.settings, self.http = running, settings, http
        self.runner = Runner(running.store)

    def person(self, admin=False):
        name = f"user-{secrets.token_hex(4)}"
        return Person(self, name, self.stack.add_user(name, admin))

    def work(self):
        while self.runner.run_next():
            pass


@pytest.fixture(scope="session", params=STACKS)
def api_stack(request, tmp_path_factory, missing_program):
    if reason := missing_programs(request.param):
        missing_program(reason)
    with stack(request.param, tmp_path_factory.mktemp(request.param)) as running:
        yield running


@pytest.fixture(scope="session")
def api_with(api_stack):
    """Makes an API with other settings, over the same stored data."""
    with ExitStack() as cleanup:

        def make(**changes):
            settings = api_stack.settings.model_copy(update=changes)
            return Api(api_stack, settings, cleanup.enter_context(TestClient(create_app(settings))))

        yield make


@pytest.fixture(scope="session")
def api(api_with):
    return api_with()


@pytest.fixture(autouse=True)
def _no_jobs_left_waiting(api_stack):
    """A job that one test leaves queued would be run by the next."""
    before = {user.id for user in api_stack.store.users.all()}
    yield
    jobs = api_stack.store.jobs
    for user in (user for user in api_stack.store.users.all() if user.id not in before):
        for job in jobs.page(user, limit=500).items:
            jobs.delete(user, job.id)


@pytest.fixture
def me(api):
    return api.person()


@pytest.fixture
def other(api):
    return api.person()
