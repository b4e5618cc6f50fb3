"""How large a job this server takes."""

from app.settings import Settings
from app.store.errors import enforce
from core import analysis
from core.analysis.steps import Job
from core.spec import Spec


def check_length(spec: Spec, settings: Settings) -> None:
    mcmc = spec.mcmc
    enforce("max_chains", settings.max_chains, mcmc.n_chains, "chains")
    length = mcmc.n_iterations if mcmc.sampler != "auto" else 0
    enforce("max_iterations", settings.max_iterations, length * mcmc.n_chains, "iterations in one job")


def admit(job: Job, settings: Settings) -> None:
    """Raise `LimitExceeded` or `InputError` unless `job` can be run. The cheapest tests come first."""
    if job.kind == "sample":
        check_length(job.spec, settings)
    enforce("max_states", settings.max_states, len(job.problem.mechanism.states), "states")
    intervals = sum(record.n_intervals for record in job.problem.records)
    enforce("max_intervals", settings.max_intervals, intervals, "intervals in one job")
    analysis.check(job)
