"""The data folder is on a small file system of its own, which really fills."""

import errno
import subprocess

import pytest

from app.store import StorageFull
from core.analysis.local import run_job
from tests.jobs import draws, record_bytes, run_all, submit
from tests.stacks import stack


@pytest.fixture
def disk(tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", tmp_path], capture_output=True).returncode:
        pytest.skip("mounting a small file system takes privileges that this user lacks")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def fill(disk, leaving=0):
    with (disk / "ballast").open("ab", buffering=0) as ballast:
        with pytest.raises(OSError, match=f"Errno {errno.ENOSPC}"):
            while True:
                ballast.write(bytes(4096))
        ballast.truncate(ballast.tell() - leaving)


def test_a_full_disk_is_named_and_harms_nothing(disk):
    with stack("embedded", disk) as running:
        store, ada = running.store, running.store.users.add("ada")
        earlier = submit(store, ada, "fit")
        run_all(store)
        files = dict(store.jobs.open(ada, earlier)[1])
        job = submit(store, ada, "sample", sampler="adaptive", n=20_000, chains=1)

        fill(disk, leaving=500_000)
        with pytest.raises(StorageFull, match="disk is full"):
            store.uploads.add(ada, "record", "large", record_bytes(1, 100_000))
        run_all(store)
        assert "disk is full" in store.jobs.get(ada, job).error

        fill(disk)
        with pytest.raises(StorageFull):
            for i in range(1000):
                store.users.add(f"user{i}")
        assert dict(store.jobs.open(ada, earlier)[1]) == files

        (disk / "ballast").unlink()
        store.jobs.retry(ada, job)
        run_all(store)
        stored, made = store.jobs.open(ada, job)
        assert draws(stored, made) == draws(stored, run_job(stored, 1))
        assert len(store.uploads.page(ada, "record").items) == 1
        with store.database.reading() as connection:
            assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
