"""The Celery broker. A message only wakes a worker, which then asks the database what to do.

So a message that is lost costs a moment, until the sweeper sends another, and one that is doubled costs nothing.
"""

import logging
import sqlite3
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from celery import Celery
from kombu.transport.sqlalchemy import Transport as SqlTransport

from app.settings import Settings

log = logging.getLogger("openshut.store")

WAKE = "openshut.wake"
QUEUE = "openshut"
MOST_WAKES = 64

# The transport option of this name is passed on to SQLAlchemy, which refuses it.
SqlTransport.polling_interval = 0.1


class _UnflushedConnection(sqlite3.Connection):
    """A message need not survive a power cut, so sending one does not wait for the disk."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.execute("PRAGMA synchronous = NORMAL")


def _broker_file(settings: Settings) -> Path:
    return settings.own_path("queue.db")


def celery_app(settings: Settings) -> Any:
    """The application as both publishers and workers configure it."""
    app = Celery("openshut", set_as_current=False)
    app.conf.update(
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_acks_late=False,
        task_serializer="json",
        accept_content=["json"],
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
    )
    if settings.embedded:
        url = f"sqla+sqlite:///{quote(str(_broker_file(settings)))}"
        app.conf.broker_transport_options = {"connect_args": {"timeout": 30, "factory": _UnflushedConnection}}
    else:
        url = str(settings.broker_url)
        if url.startswith("rediss:"):  # kombu checks no certificate unless told to
            app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
        app.conf.broker_transport_options = {
            # An acknowledgement that fails because Redis is away would leave the worker waiting for ever.
            "ack_emulation": False,
            "socket_timeout": 5,
            "socket_connect_timeout": 2,
            "socket_keepalive": True,
        }
    # Not `broker_url`, which another program's CELERY_BROKER_URL would override.
    app.conf.update(broker_read_url=url, broker_write_url=url)
    return app


class Queue:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._app = celery_app(settings)

    def prepare(self) -> None:
        """Make the embedded broker's tables, before two processes race to."""
        if self._settings.embedded:
            self._on_file("PRAGMA journal_mode = WAL")
            self.waiting()

    def wake(self, count: int) -> None:
        """Wake up to `count` workers. A broker that is away is no error: the work is in the database."""
        if count > 0:
            with self._connection() as connection:
                connection.ensure_connection(max_retries=0)
                for _ in range(min(count, MOST_WAKES)):
                    self._app.send_task(WAKE, connection=connection, retry=False, ignore_result=True)

    def waiting(self) -> int | None:
        """The number of messages not yet delivered, or None if the broker is away."""
        with self._connection() as connection:
            connection.ensure_connection(max_retries=0)
            return int(connection.default_channel.queue_declare(QUEUE).message_count)
        return None

    def tidy(self) -> None:
        """The embedded broker only hides the messages that it has delivered."""
        if self._settings.embedded:
            self._on_file("DELETE FROM kombu_message WHERE NOT visible")

    def close(self) -> None:
        self._app.close()

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        try:
            with self._app.connection_for_write() as connection:
                yield connection
        except Exception as error:  # each transport raises its own driver's errors
            log.warning("broker error", extra={"cause": str(error)})

    def _on_file(self, statement: str) -> None:
        with closing(sqlite3.connect(_broker_file(self._settings), timeout=30, isolation_level=None)) as connection:
            connection.execute(statement)
