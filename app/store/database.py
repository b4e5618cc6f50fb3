"""Connections and transactions, alike on SQLite and PostgreSQL."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.resources import files
from typing import Any

from sqlalchemy import URL, Connection, Double, Engine, create_engine, event, exc, func, make_url, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import FunctionElement

from app.settings import Settings
from app.store.errors import Conflict, StorageFull, Unavailable
from app.store.tables import users

log = logging.getLogger("openshut.store")

_MIGRATION_LOCK = 0x6F70656E
_POSTGRES_DISK_FULL = "53100"
_AWAY = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError)


class Now(FunctionElement[float]):
    """The database's clock, so that leases do not depend on the workers' clocks agreeing."""

    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _now_on_sqlite(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _now_on_postgres(*_: Any, **__: Any) -> str:
    return "date_part('epoch', clock_timestamp())"


def _sqlite_engine(url: URL) -> Engine:
    engine = create_engine(url, connect_args={"timeout": 30}, max_overflow=-1, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.isolation_level = None
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        options = connection.get_execution_options()
        if options["writes"]:
            connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if options['durable'] else 'NORMAL'}")
        # A writer takes its lock at once: one that began as a reader would fail, not wait, if another wrote first.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if options["writes"] else "BEGIN")

    return engine


def _postgres_engine(url: URL) -> Engine:
    # The server ends the session of a process that freezes in a transaction, which would otherwise keep its locks.
    arguments = {
        "connect_timeout": 5,
        "tcp_user_timeout": 30_000,
        "keepalives_idle": 15,
        "options": "-c idle_in_transaction_session_timeout=10s",
    }
    return create_engine(
        url.set(drivername="postgresql+psycopg"), connect_args=arguments, pool_pre_ping=True, hide_parameters=True
    )


def _explained(error: exc.SQLAlchemyError) -> Unavailable:
    cause = getattr(error, "orig", error)
    log.warning("database error", extra={"cause": str(cause)})
    full = getattr(cause, "sqlite_errorcode", None) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)
    if full or getattr(cause, "sqlstate", None) == _POSTGRES_DISK_FULL:
        return StorageFull()
    return Unavailable("The database does not answer. Try again shortly.")


class Database:
    """Every failure to reach the database is raised as `Unavailable`."""

    def __init__(self, settings: Settings) -> None:
        url = make_url(settings.database_url or URL.create("sqlite", database=str(settings.own_path("openshut.db"))))
        self._sqlite = url.get_backend_name() == "sqlite"
        self._engine = _sqlite_engine(url) if self._sqlite else _postgres_engine(url)
        # Several statements of one reader see one state of the database, as they always do on SQLite.
        snapshot = {} if self._sqlite else {"isolation_level": "REPEATABLE READ"}
        self._reader = self._engine.execution_options(writes=False, **snapshot)

    def reading(self) -> AbstractContextManager[Connection]:
        return self._transaction(self._reader)

    @contextmanager
    def writing(self, durable: bool = True) -> Iterator[Connection]:
        """A commit that is not `durable` does not wait for the disk. A crash may undo it, until a durable one."""
        with self._transaction(self._engine.execution_options(writes=True, durable=durable)) as connection:
            if not (durable or self._sqlite):
                connection.exec_driver_sql("SET LOCAL synchronous_commit = off")
            yield connection

    @contextmanager
    def changing(self, owner: int, durable: bool = True) -> Iterator[Connection]:
        """A transaction that alone may change one user's uploads, jobs and tasks.

        That one lock keeps quotas exact, lets exactly one task be the last of its stage, and cannot deadlock.
        """
        with self.writing(durable) as connection:
            connection.execute(select(users.c.number).where(users.c.number == owner).with_for_update(key_share=True))
            yield connection

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        """Bring the tables up to date, in a transaction that only one process holds at a time."""
        from alembic import command, config, script, util

        settings = config.Config()
        settings.set_main_option("script_location", str(files("migrations")).replace("%", "%%"))
        with self.writing() as connection:
            if not self._sqlite:
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
                connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            settings.attributes["connection"] = connection
            try:
                command.upgrade(settings, "head")
            except util.CommandError as error:
                if not isinstance(error.__cause__, script.revision.ResolutionError):
                    raise
                raise Conflict("A later version of openshut wrote this database. Upgrade to open it.") from error
            yield connection

    def close(self) -> None:
        self._engine.dispose()

    @staticmethod
    @contextmanager
    def _transaction(engine: Engine) -> Iterator[Connection]:
        try:
            with engine.begin() as connection:
                yield connection
        except _AWAY as error:
            raise _explained(error) from error
