"""One log line for each request, and Prometheus metrics."""

import logging
import time
from collections.abc import Iterator
from http import HTTPMethod

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.store import Store

log = logging.getLogger("openshut.request")


class Metrics:
    """Requests are counted by this process. The rest is read from the database, and so covers every worker."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        self.requests = Histogram(
            "openshut_request_seconds", "Time to answer.", ["method", "route", "status"], registry=self._registry
        )

    def collect(self) -> Iterator[GaugeMetricFamily]:
        census = self._store.census()
        for name, counts in (("jobs", census.jobs), ("tasks", census.tasks)):
            family = GaugeMetricFamily(f"openshut_{name}", f"Stored {name}, by status.", labels=["status"])
            for status, count in counts.items():
                family.add_metric([status], count)
            yield family
        yield GaugeMetricFamily("openshut_users", "Users.", census.users)
        yield GaugeMetricFamily("openshut_stored_bytes", "Size of all uploads and results.", census.stored_bytes)
        yield GaugeMetricFamily(
            "openshut_oldest_wait_seconds", "Longest wait for a worker.", census.oldest_wait_seconds
        )

    def text(self) -> bytes:
        return generate_latest(self._registry)


class Monitor:
    """Headers and queries are never logged, nor is the path of a request that failed: any might hold a token."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began, status = time.perf_counter(), 500

        async def relay(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, relay)
        finally:
            self._record(scope, status, time.perf_counter() - began)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        self._metrics.requests.labels(method, route, status).observe(seconds)
        user = scope.get("state", {}).get("user")
        path = scope["path"] if status < 400 else route
        fields = {"method": method, "path": path, "status": status, "ms": round(1e3 * seconds, 1)}
        log.info("request", extra=fields | {"user": user and user.name})
