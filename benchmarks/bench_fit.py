"""Fits beside hjcfit's, and the diagnostics of a million draws.

hjcfit needs minutes for `glyr`. `python -m benchmarks.bench_fit achr` runs some cases alone; set OMP_NUM_THREADS and
OPENSHUT_THREADS to 1 for it.
"""

import json
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from benchmarks.harness import CASES, Process, process, seconds, table
from core.analysis import report
from core.analysis.documents import to_json
from core.analysis.local import run_job
from core.analysis.steps import RESULT, Job
from core.fitter import quick_fit
from core.inference.chain import Chain
from core.posterior import posterior_of
from core.problem import load, load_spec, local_reader
from core.types import Json

HEADER = ("case", "fit", "ln L", "evaluations", "seconds", "times hjcfit's speed")


def main(cases: Sequence[str] = ("ch82", "achr", "glyr")) -> None:
    table("Fits, one thread each", HEADER, (row for case in cases for row in _fits(case)))
    table("Diagnostics of ten rates", ("draws", "seconds", "kB of JSON"), map(_diagnostics, (10**4, 10**5, 10**6)))


def _fits(case: str) -> Iterator[tuple[object, ...]]:
    """The first five rows time the work alone, with the records read. The last two time whole processes."""
    path = CASES / f"{case}.toml"
    theirs, their_process = _command("hjcfit", path)
    yield _row(case, "hjcfit", theirs, theirs["seconds"], theirs["seconds"])

    problem = load(path)
    posterior = posterior_of(problem)
    climb = {"ln_likelihood": quick_fit(posterior).ln_likelihood, "nevals": posterior.nevals}
    climbing = seconds(lambda: quick_fit(posterior_of(problem)))
    yield _row(case, "climb from the guess, with errors", climb, climbing, theirs["seconds"])

    job = Job("fit", load_spec(path), local_reader(path))
    variants = {"default": {}, "default, with profiles": {"intervals": "profile"}, "simplex": {"method": "simplex"}}
    for name, keys in variants.items():
        yield _row(case, name, *_timed(replace(job, spec=job.spec.changed("search", **keys))), theirs["seconds"])

    yield _row(case, "`hjcfit fit`", theirs, their_process.seconds, their_process.seconds)
    ours, our_process = _command("openshut", path)
    yield _row(case, "`openshut fit`", ours, our_process.seconds, their_process.seconds)


def _row(case: str, name: str, fit: Json, time: float, their_time: float) -> tuple[object, ...]:
    return case, name, f"{fit['ln_likelihood']:.3f}", fit["nevals"], time, their_time / time


def _timed(job: Job) -> tuple[Json, float]:
    results = []
    job.problem  # noqa: B018
    time = seconds(lambda: results.append(run_job(job, processes=1)[RESULT]), repeats=1)
    return json.loads(results[0])["fit"], time


def _command(program: str, path: Path) -> tuple[Json, Process]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "fit.json"
        cost = process(program, "fit", path.name, "-o", output, "-q", cwd=path.parent)
        return json.loads(output.read_bytes())["fit"], cost


def _diagnostics(draws: int) -> tuple[object, ...]:
    posterior = posterior_of(load(CASES / "achr.toml"))
    noise = np.random.default_rng(0).standard_normal((4, draws // 4, posterior.k))
    samples = posterior.mechanism.guess * np.exp(0.02 * lfilter([1], [1, -0.9], noise, axis=1))
    ones = np.ones(draws // 4)
    chains = [Chain(each, ones, each, ones > 0, ones, burnin=0) for each in samples]
    size = len(to_json(report.diagnostics(chains, None, posterior)))
    return draws, seconds(lambda: report.diagnostics(chains, None, posterior), repeats=3), size / 1000


if __name__ == "__main__":
    main(sys.argv[1:])
