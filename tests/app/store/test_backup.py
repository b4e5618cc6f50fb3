import subprocess
from contextlib import closing

import pytest

from app.settings import Settings
from app.store import Conflict, Damaged, NotFound, Store
from app.store.backup import back_up, restore
from core.analysis.local import run_job
from core.analysis.steps import RESULT
from tests.jobs import draws, run_all, stored_keys, submit
from tests.stacks import OPENSHUT, stack
from worker.runner import Runner


def command(running, *arguments):
    subprocess.run([OPENSHUT, *arguments], env=running.settings.environment(), check=True)


def test_a_restored_server_has_everything_and_finishes_what_was_running(stack_name, tmp_path):
    with stack(stack_name, tmp_path / "old", slice_seconds=1e-6) as old, stack(stack_name, tmp_path / "new") as new:
        token = old.add_user("ada")
        ada = old.store.users.named("ada")
        fit = submit(old.store, ada, "fit")
        run_all(old.store)
        sample = submit(old.store, ada, "sample", sampler="adaptive", n=2000, burnin=100, chains=2)
        runner = Runner(old.store)
        while len(draws(*old.store.jobs.open(ada, sample))) < 2:
            assert runner.run_next()
        assert old.store.scheduler.claim()

        command(old, "backup", tmp_path / "backup")
        command(new, "restore", tmp_path / "backup")

        assert new.store.users.authenticate(token) == ada
        assert new.store.jobs.page(ada) == old.store.jobs.page(ada)
        assert new.store.jobs.open(ada, fit)[1][RESULT] == old.store.jobs.open(ada, fit)[1][RESULT]
        added = submit(new.store, new.store.users.add("bo"))
        new.store.scheduler.reclaim(everything=True)
        run_all(new.store)
        job, files = new.store.jobs.open(ada, sample)
        assert draws(job, files) == draws(job, run_job(job, 1))
        assert new.store.jobs.get(new.store.users.named("bo"), added).status == "succeeded"


def test_an_empty_server_is_not_backed_up_and_nothing_is_overwritten(store, tmp_path):
    with pytest.raises(NotFound, match="nothing to back up"):
        back_up(store, tmp_path / "backup")
    store.users.add("ada")
    back_up(store, tmp_path / "backup")
    with pytest.raises(Conflict, match="exists"):
        back_up(store, tmp_path / "backup")
    with pytest.raises(Conflict, match="already has users"):
        restore(store, tmp_path / "backup")


def test_a_job_deleted_during_a_backup_is_left_out(store, ada, tmp_path, monkeypatch):
    kept, doomed = submit(store, ada, title="kept"), [submit(store, ada)]
    run_all(store)
    get = store.blobs.objects.get
    monkeypatch.setattr(
        store.blobs.objects, "get", lambda blob: (doomed and store.jobs.delete(ada, doomed.pop())) or get(blob)
    )
    back_up(store, tmp_path / "backup")
    with closing(Store(Settings(data_dir=tmp_path / "backup"))) as backup:
        assert [job.id for job in backup.jobs.page(ada).items] == [kept]
        assert len(stored_keys(backup)) == len(stored_keys(store))


def test_a_damaged_file_stops_the_backup_and_is_named(store, ada, tmp_path):
    job = submit(store, ada)
    run_all(store)
    store.blobs.objects.delete(store.jobs.open(ada, job)[1].blobs[RESULT].key)
    (tmp_path / "backups").mkdir()
    with pytest.raises(Damaged, match=f"belongs to job {job}"):
        back_up(store, tmp_path / "backups" / "today")
    assert list((tmp_path / "backups").iterdir()) == []
