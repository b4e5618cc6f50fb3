"""Every release's sample of stored data opens whole in this one, and its unfinished jobs finish."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from app.store.backup import restore
from core.analysis.sample import chain_archive, chains, diagnostics
from core.analysis.steps import RESULT
from core.inference.chain import Chain
from tests.jobs import run_all, stack_name  # noqa: F401
from tests.stacks import stack
from tests.stored.write_folder import contents

RELEASES = ["0.1.0"]


@pytest.mark.parametrize("release", RELEASES)
def test_a_data_folder_opens_whole(release, stack_name, tmp_path):  # noqa: F811
    written = Path(__file__).with_name(release)
    expected = json.loads((written / "contents.json").read_text())
    shutil.copytree(written / "data", tmp_path / "data")
    with stack(stack_name, tmp_path) as running:
        store = running.store
        if stack_name == "lab":
            restore(store, tmp_path / "data")
        user = store.users.authenticate(expected.pop("token"))
        assert contents(store, user) == expected
        assert all(store.uploads.read(user, upload) for upload in expected["uploads"])
        begun = {
            view.id: chains(*store.jobs.open(user, view.id)) for view in store.jobs.page(user, kind="sample").items
        }

        (cancelled,) = store.jobs.page(user, status="cancelled").items
        store.jobs.retry(user, cancelled.id)
        (finished,) = store.jobs.page(user, status="succeeded", kind="sample").items
        store.jobs.extend(user, finished.id, n=1000)
        store.scheduler.reclaim(everything=True)
        run_all(store)

        assert [(view.status, view.error) for view in store.jobs.page(user).items] == [("succeeded", None)] * 8
        fits = [
            json.loads(store.jobs.open(user, view.id)[1][RESULT]) for view in store.jobs.page(user, kind="fit").items
        ]
        assert fits[0]["fit"]["free_values"] == pytest.approx(fits[1]["fit"]["free_values"], rel=1e-3)
        for job_id, beginnings in begun.items():
            job, files = store.jobs.open(user, job_id)
            means = [row["mean"] for row in json.loads(files[RESULT])["summary"]]
            assert means == pytest.approx(fits[1]["fit"]["free_values"], rel=0.1)
            assert diagnostics(job, files)
            for index, beginning in enumerate(beginnings):
                whole = Chain.from_bytes(chain_archive(job, files, index), "archive")
                assert whole.n > beginning.n
                assert np.array_equal(whole.samples[: beginning.n], beginning.samples)
