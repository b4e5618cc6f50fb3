"""Writes this version's sample of stored data: `python -m tests.stored.write_folder`.

Run it once for each release that changes a stored format. The folders of earlier releases are never rewritten.
"""

import json
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from app.store import JobRequest, Store, User
from app.store.backup import back_up
from app.store.objects import digest_of
from core.analysis.sample import chains
from tests.jobs import run_all, submit
from tests.stacks import stack
from worker.runner import Runner

FINISHED = {"sampler": "adaptive", "n": 120, "burnin": 20, "chains": 2}
IN_MID_RUN = [
    {"sampler": "auto", "ess": 100, "chains": 2},
    {"sampler": "nuts", "n": 300, "chains": 1},
    {"sampler": "adaptive", "n": 1500, "burnin": 300, "start": "guess", "pilot_n": 10},
]


def finished_jobs(store: Store, user: User) -> None:
    submit(store, user, "evaluate", "evaluated")
    submit(store, user, "fit", "fitted")
    sample = submit(store, user, "sample", "sampled", **FINISHED)
    run_all(store)
    store.jobs.share(user, sample, True)
    store.jobs.submit(user, JobRequest("sensitivity", store.jobs.request(user, sample).spec, {"tres": [2]}, (sample,)))
    run_all(store)


def unfinished_jobs(store: Store, user: User) -> None:
    """A fit and each sampler with a checkpoint. One stays cancelled, and a worker died holding another."""
    runner, stopped = Runner(store), []
    for mcmc in IN_MID_RUN:
        stopped.append(job := submit(store, user, "sample", f"{mcmc['sampler']} in mid-run", **mcmc))
        while sum(chain.n for chain in chains(*store.jobs.open(user, job))) < 4:
            runner.run_next()
        store.jobs.cancel(user, job)
    submit(store, user, "fit", "fit in mid-run")
    runner.run_next()
    for job in stopped[:-1]:
        store.jobs.retry(user, job)
    store.scheduler.claim()


def contents(store: Store, user: User) -> dict[str, object]:
    """What any later version must find."""
    jobs = {}
    for view in store.jobs.page(user).items:
        job, files = store.jobs.open(user, view.id)
        drawn = [chain.samples.tolist() for chain in chains(job, files)] if view.kind == "sample" else []
        jobs[view.id] = {
            **{key: getattr(view, key) for key in ("kind", "title", "status", "shared")},
            "files": {name: digest_of(data) for name, data in sorted(files.items())},
            "chains": [{"n": len(samples), "last": samples[-1]} for samples in drawn],
        }
    return {"uploads": [upload.id for upload in store.uploads.page(user, "record").items], "jobs": jobs}


def main() -> None:
    folder = Path(__file__).with_name(version("openshut"))
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        with stack("embedded", Path(scratch)) as running:
            token = running.add_user("owner", admin=True)
            user = running.store.users.named("owner")
            finished_jobs(running.store, user)
        with stack("embedded", Path(scratch), slice_seconds=1e-9) as running:
            unfinished_jobs(running.store, user)
            back_up(running.store, folder / "data")
            expected = {"token": token, **contents(running.store, user)}
    (folder / "contents.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
