"""What a job has made: its result, diagnostics, draws, figures and files."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Literal, TypeVar

from fastapi import Depends, Path, Query, Response

from app.api.access import Caller, guarded_router
from app.api.answers import BINARY, document, download, gives
from app.api.parameters import COMPUTES, TheStore
from app.api.routes.jobs import TheJob
from app.store import ACTIVE, Conflict, NotFound, Page, Store, User
from core.analysis import sample
from core.analysis.documents import from_json
from core.analysis.steps import RESULT, Files, Job
from core.figures import MEDIA_TYPES, Figure, figures
from core.types import Json

router = guarded_router("results")

Made = TypeVar("Made")


@dataclass(frozen=True)
class FigureName:
    name: str
    title: str


@dataclass(frozen=True)
class _Revision:
    """A job as one user sees it at one moment, which makes a key for a cache."""

    store: Store
    user: User
    id: str
    kind: str
    status: str
    number: int

    def finished_file(self, name: str) -> bytes:
        if self.status != "succeeded":
            raise Conflict(f"The job has no result: it is {self.status}.")
        files = self.store.jobs.open(self.user, self.id)[1]
        if name not in files:
            raise NotFound("The job has no file of that name.")
        return files[name]

    def from_draws(self, make: Callable[[Job, Files], Made]) -> Made:
        if self.kind != "sample":
            raise NotFound(f"Only a sample job has draws, and this is of kind {self.kind}.")
        try:
            return make(*self.store.jobs.open(self.user, self.id))
        except KeyError:
            raise Conflict(f"There are no such draws yet: the job is {self.status}.") from None


async def _revision(job: TheJob, user: Caller, store: TheStore) -> _Revision:
    return _Revision(store, user, job.id, job.kind, job.status, job.revision)


Revision = Annotated[_Revision, Depends(_revision)]


@lru_cache(maxsize=16)
def _diagnostics(job: _Revision, pair: tuple[str, str] | None) -> Json:
    stopped = "running" if job.status in ACTIVE else "cancelled"
    return job.from_draws(lambda opened, files: sample.diagnostics(opened, files, pair, stopped=stopped))


def _figures(job: _Revision) -> dict[str, Figure]:
    """Those of a `sample` job show its draws so far, and need no result."""
    if job.kind == "sample":
        return figures(job.kind, {}, _diagnostics(job, None))
    return figures(job.kind, from_json(job.finished_file(RESULT)))


@router.get("/jobs/{id}/result", response_model=Json)
def read_result(job: Revision) -> Response:
    """The result of a job that has succeeded. Whether chains converged is a verdict in it, not a status."""
    return Response(job.finished_file(RESULT), media_type="application/json")


@router.get("/jobs/{id}/diagnostics", dependencies=COMPUTES, response_model=Json)
def read_diagnostics(
    job: Revision,
    pair: Annotated[list[str] | None, Query(min_length=2, max_length=2, description="Two rates to plot.")] = None,
) -> Response:
    """The verdict, thinned traces and histograms of a `sample` job's draws so far."""
    return document(_diagnostics(job, (pair[0], pair[1]) if pair else None))


@router.get("/jobs/{id}/chains/{index}", dependencies=COMPUTES, **gives(BINARY))
def download_chain(job: Revision, index: Annotated[int, Path(ge=0)]) -> Response:
    """A chain's draws so far, as an `.npz` archive that `Chain.load` opens."""

    def archive(opened: Job, files: Files) -> bytes:
        if index >= opened.spec.mcmc.n_chains:
            raise NotFound(f"The job's chains are numbered 0 to {opened.spec.mcmc.n_chains - 1}.")
        return sample.chain_archive(opened, files, index)

    return download(job.from_draws(archive), f"{job.id}_chain{index}.npz")


@router.get("/jobs/{id}/draws.csv", dependencies=COMPUTES, **gives("text/csv"))
def download_draws(job: Revision) -> Response:
    """The draws after burn-in, one a row."""
    return download(job.from_draws(sample.draws_csv), f"{job.id}_draws.csv", "text/csv")


@router.get("/jobs/{id}/draws.arviz", dependencies=COMPUTES, **gives("application/x-netcdf"))
def download_draws_for_arviz(job: Revision) -> Response:
    """The draws after burn-in, as a netCDF file that `arviz.from_netcdf` opens."""
    return download(job.from_draws(sample.draws_arviz), f"{job.id}_draws.nc", "application/x-netcdf")


@router.get("/jobs/{id}/figures", dependencies=COMPUTES)
def list_figures(job: Revision) -> Page[FigureName]:
    return Page([FigureName(name, figure.title) for name, figure in _figures(job).items()], None)


@router.get("/jobs/{id}/figures/{name}.{format}", dependencies=COMPUTES, **gives(*MEDIA_TYPES.values()))
def download_figure(job: Revision, name: str, format: Literal["svg", "png", "csv", "json"]) -> Response:
    """A figure, or as `csv` or `json` its numbers."""
    figure = _figures(job).get(name)
    if figure is None:
        raise NotFound("The job has no figure of that name.")
    return download(figure.render(format), f"{name}.{format}", MEDIA_TYPES[format])


@router.get("/jobs/{id}/files/{name}", dependencies=COMPUTES, **gives(BINARY))
def download_file(job: Revision, name: str) -> Response:
    """A file that the result names, such as a simulated record."""
    return download(job.finished_file(name), name)
