from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from app.settings import Settings
from app.store import Conflict, Store, Unavailable
from app.store.tables import metadata
from tests.processes import free_port
from tests.servers import shared_servers
from tests.stacks import lab_settings


def test_the_migrations_make_the_tables_that_the_code_uses(store):
    with store.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_database_from_a_later_version_is_refused(store):
    with store.database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Conflict, match="later version of openshut"):
        store.migrate()


def test_several_may_migrate_a_new_server_at_once(stack_name, tmp_path):
    settings = Settings(data_dir=tmp_path, **lab_settings(shared_servers()) if stack_name == "lab" else {})

    def start(_):
        with closing(Store(settings)) as store:
            store.migrate()
            return store.readiness()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(start, range(4))) == [{"database": True, "storage": True, "queue": True}] * 4


def test_a_process_given_the_wrong_storage_does_not_start(store, tmp_path):
    astray = store.settings.model_copy(update={"storage_url": (tmp_path / "else where").as_uri()})
    with closing(Store(astray)) as other, pytest.raises(Conflict, match="OPENSHUT_STORAGE_URL"):
        other.migrate()


def test_a_database_that_is_away_is_reported_without_its_password(tmp_path, caplog):
    port = free_port()
    urls = {
        "database_url": f"postgresql://ada:hush@127.0.0.1:{port}/x",
        "broker_url": f"redis://:hush@127.0.0.1:{port}",
    }
    with closing(Store(Settings(data_dir=tmp_path, **urls))) as store:
        assert not any(store.readiness().values())
        with pytest.raises(Unavailable, match="database does not answer"):
            store.users.all()
    assert [record.cause for record in caplog.records if "hush" in getattr(record, "cause", "")] == []
