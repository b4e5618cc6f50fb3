"""The `evaluate` job: the likelihood at the guess."""

import math

from core.analysis.documents import provenance, to_json
from core.analysis.steps import RESULT, Control, Files, Job, Slice, Task
from core.posterior import posterior_of


def run(job: Job, task: Task, state: bytes | None, files: Files, control: Control) -> Slice:
    problem = job.problem
    mechanism, likelihood = problem.mechanism, posterior_of(problem).likelihood
    rates = mechanism.rates(mechanism.guess)
    value = likelihood.value(rates)
    possible = math.isfinite(value)
    shares = [groups.sum() for groups in likelihood.by_group(rates)] if possible else [None] * len(problem.records)
    pairs = zip(problem.records, shares, strict=True)
    result = {
        "openshut_evaluation": 1,
        "spec": job.spec.to_json(),
        "ln_likelihood": value,
        "log10_likelihood": value / math.log(10),
        "free_names": mechanism.free_names,
        "free_values": mechanism.guess,
        "rates": dict(zip(mechanism.rate_names, rates, strict=True)),
        "records": [record.summary() | {"ln_likelihood": share} for record, share in pairs],
        "notes": ([] if possible else ["The likelihood cannot be computed at these rates."]) + problem.notes,
        "provenance": provenance(job),
    }
    return Slice({RESULT: to_json(result)})
