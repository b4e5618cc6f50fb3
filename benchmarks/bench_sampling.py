"""What an effective draw costs, beside hjcfit, and whether `auto` finds the reference posteriors.

Whole processes on one core are timed, so start-up, the fit, the warm-up and the diagnostics all count. Both programs'
archives are judged by the same estimator. hjcfit's default run on achr takes some minutes, and so does the rest.
"""

import json
import tomllib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import tomli_w

from benchmarks.harness import CASES, process, table
from core import Chain
from core.inference.diagnostics import convergence
from core.types import Json

SEEDS = range(1, 6)
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENSHUT_THREADS"), "1")


class Outcome(NamedTuple):
    result: Json
    cpu_seconds: float
    least_ess: float
    worst_rhat: float

    @property
    def speed(self) -> float:
        return self.least_ess / self.cpu_seconds


def sample(program: str, case: str, **mcmc: object) -> Outcome:
    with TemporaryDirectory() as folder:
        spec, prefix = Path(folder, "spec.toml"), Path(folder, "post")
        spec.write_text(tomli_w.dumps(tomllib.loads((CASES / f"{case}.toml").read_text()) | {"mcmc": mcmc}))
        cost = process(program, "sample", spec, "-o", prefix, "--processes", 1, "-q", cwd=CASES, env=ONE_THREAD)
        verdict = convergence([Chain.load(path).kept() for path in sorted(Path(folder).glob("post_chain*.npz"))])
        result = json.loads(prefix.with_suffix(".json").read_text())
    return Outcome(result, cost.cpu_seconds, verdict.least_ess, float(verdict.rhat.max()))


def accuracy() -> Iterator[list[object]]:
    references = json.loads((CASES / "reference.json").read_text())
    for case in ("ch82", "achr", "glyr"):
        for seed in SEEDS:
            run = sample("openshut", case, seed=seed)
            errors = _errors(run.result, references[case]["posterior"]) if "posterior" in references[case] else ["", ""]
            yield [case, seed, run.result["converged"], run.cpu_seconds, run.least_ess, *errors]


def _errors(result: Json, reference: Json) -> list[float]:
    rows = [row for row in zip(result["summary"], reference["mean"], reference["sd"], strict=True) if row[1]]
    return [
        max(abs(row["mean"] - mean) / sd for row, mean, sd in rows),
        max(100 * abs(row["sd"] / sd - 1) for row, _, sd in rows),
    ]


def speeds() -> Iterator[list[object]]:
    peer = sample("hjcfit", "achr")
    yield _speed_row("hjcfit, its defaults", peer, peer)
    for seed in SEEDS:
        yield _speed_row(f"auto, ess = 4000, seed {seed}", sample("openshut", "achr", ess=4000, seed=seed), peer)
    for sampler, n in {
        "nuts": 2000,
        "mala": 8000,
        "smmala": 1000,
        "rwm": 20000,
        "adaptive": 20000,
        "mwg": 2000,
    }.items():
        run = sample("openshut", "achr", sampler=sampler, n=n, burnin=n // 4, chains=4)
        yield _speed_row(f"{sampler}, 4 × {n}", run, peer)


def _speed_row(name: str, run: Outcome, peer: Outcome) -> list[object]:
    return [name, run.cpu_seconds, run.least_ess, f"{run.worst_rhat:.3f}", run.speed, run.speed / peer.speed]


def main() -> None:
    sample("openshut", "ch82", sampler="nuts", n=20)  # compiles the kernels, if that has not been done
    header = ["case", "seed", "converged", "CPU s", "least ESS", "worst mean, in SD", "worst SD, %"]
    table("`openshut sample` with its defaults, against the reference posteriors", header, accuracy())
    header = ["sampler", "CPU s", "least ESS", "worst R-hat", "least ESS per CPU s", "times hjcfit's"]
    table("Effective draws on achr (the least of any rate's bulk and tail ESS)", header, speeds())
