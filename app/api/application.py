"""Puts the routes, the error handlers and the page together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from fastapi_offline import FastAPIOffline

from app import web
from app.api import problems
from app.api.answers import BINARY
from app.api.monitoring import Metrics, Monitor
from app.api.routes import health, jobs, mechanisms, ownership, records, results, specs, uploads, users
from app.settings import Settings
from app.store import Store

_MULTIPART_OVERHEAD = 4096
_COMPUTATIONS_AT_ONCE = 4
_NOT_COMPRESSED = (BINARY, "application/x-netcdf", "image/png", "text/event-stream")


def create_app(settings: Settings) -> FastAPI:
    """The API and the page, over a database that is already migrated."""
    app: FastAPI = FastAPIOffline(
        title="openshut",
        summary="Fits and posteriors of ion-channel mechanisms. Units are seconds, molar, 1/s and 1/(M s).",
        version=version("openshut"),
        redoc_url=None,
        redirect_slashes=False,
        lifespan=_lifespan,
        exception_handlers=problems.HANDLERS,
    )
    app.state.settings, app.state.store = settings, Store(settings)
    app.state.metrics = Metrics(app.state.store)
    app.state.turns = asyncio.Semaphore(_COMPUTATIONS_AT_ONCE)
    app.add_middleware(problems.NameBodyLimit, settings=settings)
    app.add_middleware(GZipMiddleware, minimum_size=4096, compresslevel=1, exclude_content_types=_NOT_COMPRESSED)
    app.add_middleware(Monitor, metrics=app.state.metrics)
    _add_routes(app, settings)
    web.mount(app)
    return app


def _add_routes(app: FastAPI, settings: Settings) -> None:
    app.include_router(health.probes)
    app.include_router(uploads.router, max_body_size=settings.max_upload_bytes + _MULTIPART_OVERHEAD)
    for module in (records, mechanisms, ownership, specs, jobs, results, users, health):
        app.include_router(module.router, max_body_size=settings.max_request_bytes)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    yield
    app.state.store.close()
