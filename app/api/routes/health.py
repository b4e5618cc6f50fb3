"""The state of the service: probes, limits and metrics."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from app.api.access import ADMIN_ONLY, guarded_router
from app.api.answers import gives
from app.api.parameters import TheStore

probes = APIRouter(tags=["service"])
router = guarded_router("service")


@probes.get("/healthz")
async def alive() -> dict[str, str]:
    """Answers while the process runs. Needs no token."""
    return {"status": "ok"}


@probes.get("/readyz", responses={503: {"model": dict[str, bool], "description": "A part does not answer."}})
def ready(store: TheStore, response: Response) -> dict[str, bool]:
    """Whether the database, the storage and the queue answer. Needs no token."""
    parts = store.readiness()
    response.status_code = 200 if all(parts.values()) else 503
    return parts


@router.get("/limits")
async def limits(request: Request) -> dict[str, int]:
    """This server's limits, by the names that its refusals give."""
    return dict(request.app.state.settings.limits())


@router.get("/metrics", dependencies=ADMIN_ONLY, **gives("text/plain"))
def metrics(request: Request) -> Response:
    """Metrics in Prometheus's text format, for an admin."""
    return Response(request.app.state.metrics.text(), media_type=CONTENT_TYPE_LATEST)
