"""Predictions with bands, figures, simulation, refits, evidence and sensitivity, each on one core."""

from tempfile import TemporaryDirectory

from benchmarks.harness import CASES, seconds, table
from core.analysis.documents import from_json
from core.analysis.local import run_job
from core.analysis.steps import RESULT, Job
from core.figures import write_figures
from core.problem import load_spec, local_reader

INTERVALS = 500_000


def job_of(case, kind, *inputs, **options):
    path = CASES / f"{case}.toml"
    spec = load_spec(path).changed("search", starts=0).changed("mcmc", sampler="nuts", n=450, burnin=200)
    return Job(kind, spec, local_reader(path), options, inputs)


def timed(job, repeats=3):
    return seconds(lambda: run_job(job, processes=1), repeats)


def analyses(case):
    sample = job_of(case, "sample")
    posterior = (sample, run_job(sample, processes=1))
    result = from_json(run_job(job_of(case, "predict", posterior, draws=20, replicates=5), processes=1)[RESULT])
    with TemporaryDirectory() as folder:
        figures = seconds(lambda: write_figures(folder, "predict", result), 1)
    return (
        case,
        timed(job_of(case, "predict", posterior, draws=500, replicates=0)),
        timed(job_of(case, "predict", posterior, draws=500), 1),
        figures,
        timed(job_of(case, "simulate", posterior, refits=10), 1),
        timed(job_of(case, "compare", posterior), 1),
        timed(job_of(case, "sensitivity", posterior), 1),
    )


def writing(case):
    job = job_of(case, "simulate", intervals=INTERVALS)
    raw = sum(row["raw_intervals"] for row in from_json(run_job(job, processes=1)[RESULT])["records"])
    return case, raw, raw / timed(job) / 1e6


def main():
    header = [
        "case",
        "all bands, 500 draws",
        "with the check",
        "figures",
        "10 refits",
        "evidence and PSIS",
        "sensitivity",
    ]
    table("Jobs on a posterior (s)", header, map(analyses, ("achr", "glyr")))
    header = ["case", "intervals", "million intervals a second"]
    table("The simulate job, writing .scn records", header, map(writing, ("ch82", "achr", "glyr")))
