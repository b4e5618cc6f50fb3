import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.store import Conflict, Damaged, Forbidden, JobRequest, LimitExceeded, NotFound
from core.errors import InputError
from tests.jobs import record_bytes, run_all, spec_for, stored_keys, submit
from tests.stacks import stack


def test_the_same_bytes_are_stored_once_under_their_hash(store, ada):
    before = stored_keys(store)
    first = store.uploads.add(ada, "record", "a.scn", b"abc")
    again = store.uploads.add(ada, "record", "b\0.scn", b"abc", {"dwells": 3})
    assert first.id == again.id == hashlib.sha256(b"abc").hexdigest()
    assert (again.name, again.details) == ("b\ufffd.scn", {"dwells": 3})
    assert store.uploads.read(ada, first.id) == b"abc"
    assert (store.users.stored_bytes(ada), len(stored_keys(store) - before)) == (3, 1)
    store.uploads.delete(ada, first.id)
    assert (store.users.stored_bytes(ada), stored_keys(store)) == (0, before)


def test_knowing_a_hash_grants_nothing(store, ada, bo):
    upload = store.uploads.add(ada, "record", "a", record_bytes()).id
    for action in (store.uploads.get, store.uploads.read, store.uploads.delete):
        with pytest.raises(NotFound):
            action(bo, upload)
    with pytest.raises(InputError, match=r"data\[0\].record: no upload has this id"):
        store.jobs.submit(bo, JobRequest("evaluate", spec_for(upload)))
    assert store.uploads.page(bo, "record").items == []


def test_a_shared_upload_is_read_only_and_a_job_on_it_outlives_it(store, ada, bo):
    upload = store.uploads.add(ada, "record", "a", record_bytes()).id
    store.uploads.share(ada, upload, True)
    assert [each.owner for each in store.uploads.page(bo, "record").items] == ["ada"]
    with pytest.raises(Forbidden):
        store.uploads.delete(bo, upload)
    job = store.jobs.submit(bo, JobRequest("evaluate", spec_for(upload))).id
    assert [each.owner for each in store.uploads.page(bo, "record").items] == ["bo"]
    store.uploads.delete(ada, upload)
    run_all(store)
    assert store.jobs.get(bo, job).status == "succeeded"


def test_a_shared_job_opens_its_own_records_and_no_others(store, ada, bo):
    job = submit(store, ada)
    used = store.jobs.request(ada, job).spec.data[0].record
    other = store.uploads.add(ada, "record", "other", record_bytes(1)).id
    store.jobs.share(ada, job, True)
    assert store.uploads.read(bo, used) == record_bytes()
    with pytest.raises(NotFound):
        store.uploads.read(bo, other)
    store.jobs.share(ada, job, False)
    with pytest.raises(NotFound):
        store.uploads.read(bo, used)
    with pytest.raises(Conflict, match="used by 1 of your jobs"):
        store.uploads.delete(ada, used)


def test_a_file_changed_in_the_storage_is_never_returned(store, ada):
    before = stored_keys(store)
    upload = store.uploads.add(ada, "record", "a", b"abc").id
    (key,) = stored_keys(store) - before
    store.blobs.objects.put(key, b"abd")
    with pytest.raises(Damaged, match="not what was written"):
        store.uploads.read(ada, upload)


def test_the_storage_quota_holds_against_uploads_at_once(stack_name, tmp_path):
    with stack(stack_name, tmp_path, max_storage_bytes=350, max_upload_bytes=100) as running:
        store, ada = running.store, running.store.users.add("ada")
        before = stored_keys(store)

        def refusal(data):
            try:
                store.uploads.add(ada, "record", "a", data)
            except LimitExceeded as error:
                return error.limit
            return ""

        assert refusal(bytes(101)) == "max_upload_bytes"
        with ThreadPoolExecutor(8) as pool:
            refusals = sorted(pool.map(refusal, [bytes([i]) * 100 for i in range(8)]))
        assert refusals == [""] * 3 + ["max_storage_bytes"] * 5
        assert (store.users.stored_bytes(ada), len(stored_keys(store) - before)) == (300, 3)
