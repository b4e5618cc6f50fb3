"""Jobs: submitting, following and managing them."""

import asyncio
from collections.abc import AsyncIterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Literal

from fastapi import Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse
from pydantic import Field, SkipValidation

from app.api.access import Caller, guarded_router, identify
from app.api.answers import document
from app.api.parameters import COMPUTES, After, Body, Limit, Sharing, TheStore
from app.store import ACTIVE, JobRequest, JobView, NotFound, Page, Scope, Status, Store, StoreError, User
from core.analysis import KINDS
from core.errors import InputError
from core.spec import Spec, parse_spec
from core.types import Json
from core.validation import Positive, Whole

if TYPE_CHECKING:
    Kind = str
else:
    Kind = Literal[KINDS]

router = guarded_router("jobs")

_EVENT_SECONDS = 0.25


class Draft(Body):
    """`inputs` are the ids of finished jobs to build on. Without `spec`, the first one's is taken."""

    kind: Kind = "evaluate"
    spec: SkipValidation[Spec | None] = None
    options: Json = Field(default_factory=dict)
    inputs: tuple[str, ...] = ()

    def request(self, store: Store, user: User) -> JobRequest:
        spec = self._inherited(store, user) if self.spec is None else parse_spec(self.spec)
        return JobRequest(self.kind, spec, self.options, self.inputs)

    def _inherited(self, store: Store, user: User) -> Spec:
        if not self.inputs:
            raise InputError("spec", "is required where there are no inputs")
        try:
            return store.jobs.request(user, self.inputs[0]).spec
        except NotFound as error:
            raise InputError("inputs[0]", str(error)) from None


class NewJob(Draft):
    kind: Kind


class Extension(Body):
    """`n` is the new length of chains of fixed length. `ess` and `max_seconds` are new targets for `auto`."""

    n: Whole | None = None
    ess: Whole | None = None
    max_seconds: Positive | None = None


@dataclass(frozen=True)
class JobDetail(JobView):
    spec: Json
    options: Json
    inputs: tuple[str, ...]


def _view(id: str, user: Caller, store: TheStore) -> JobView:
    return store.jobs.get(user, id)


TheJob = Annotated[JobView, Depends(_view)]


@router.post("/jobs", status_code=202, dependencies=COMPUTES)
def submit_job(body: NewJob, user: Caller, store: TheStore, request: Request, response: Response) -> JobView:
    """Check a job and queue it. The same user's same job gives the one that exists."""
    job = store.jobs.submit(user, body.request(store, user))
    response.headers["Location"] = request.url_for("read_job", id=job.id).path
    return job


@router.post("/jobs/validate", dependencies=COMPUTES, response_model=Json)
def validate_job(body: Draft, user: Caller, store: TheStore) -> Response:
    """What `openshut check` prints. Nothing is stored."""
    return document(store.jobs.draft(user, body.request(store, user)).problem.describe())


@router.get("/jobs")
def list_jobs(
    user: Caller,
    store: TheStore,
    status: Status | None = None,
    kind: Kind | None = None,
    scope: Scope = "mine",
    search: Annotated[str | None, Query(max_length=200, description="Text in the title.")] = None,
    input: Annotated[str | None, Query(description="Only jobs that build on this one.")] = None,
    limit: Limit = 50,
    after: After = None,
) -> Page[JobView]:
    """Jobs, newest first."""
    return store.jobs.page(
        user, status=status, kind=kind, scope=scope, search=search, input=input, limit=limit, after=after
    )


@router.get("/jobs/{id}")
def read_job(id: str, user: Caller, store: TheStore) -> JobDetail:
    """A job's status and progress, and what was asked of it."""
    job = store.jobs.get(user, id)
    return JobDetail(**vars(job), **_asked(store, user, id, job.revision))


@lru_cache(maxsize=256)
def _asked(store: Store, user: User, job_id: str, revision: int) -> Json:
    """Clients poll a job many times between two revisions, and only a new revision can change its specification."""
    asked = store.jobs.request(user, job_id)
    return {"spec": asked.spec.to_json(), "options": asked.options, "inputs": asked.inputs}


@router.get("/jobs/{id}/events", response_class=EventSourceResponse)
async def job_events(job: TheJob, store: TheStore, request: Request) -> AsyncIterable[JobView]:
    """The job now and at each change. The stream ends when the job does, or when the caller can no longer read it."""
    yield job
    while job.status in ACTIVE:
        await asyncio.sleep(_EVENT_SECONDS)
        latest = await _look_again(request, store, job.id)
        if latest is None:
            return
        if latest != job:
            yield (job := latest)


async def _look_again(request: Request, store: Store, job_id: str) -> JobView | None:
    try:
        user = await identify(request)
        return None if user is None else await run_in_threadpool(store.jobs.get, user, job_id)
    except StoreError:
        return None


@router.post("/jobs/{id}/cancel")
def cancel_job(id: str, user: Caller, store: TheStore) -> JobView:
    """Stop a job. Its draws so far are kept."""
    return store.jobs.cancel(user, id)


@router.post("/jobs/{id}/retry")
def retry_job(id: str, user: Caller, store: TheStore) -> JobView:
    """Take a failed or cancelled job up where it stopped."""
    return store.jobs.retry(user, id)


@router.post("/jobs/{id}/extend", dependencies=COMPUTES)
def extend_job(id: str, body: Extension, user: Caller, store: TheStore) -> JobView:
    """Run the chains of a finished `sample` job on."""
    return store.jobs.extend(user, id, **body.model_dump())


@router.patch("/jobs/{id}")
def share_job(id: str, body: Sharing, user: Caller, store: TheStore) -> JobView:
    """Sharing a job lets everyone with a token read it, and the files that it uses."""
    return store.jobs.share(user, id, body.shared)


@router.delete("/jobs/{id}", status_code=204)
def delete_job(id: str, user: Caller, store: TheStore) -> None:
    """Stop a job if it runs, and free its storage."""
    store.jobs.delete(user, id)
