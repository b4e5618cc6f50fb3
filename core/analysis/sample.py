"""The `sample` job: find a start, run the chains side by side, and review them, for as many rounds as it takes."""

import time

from core.analysis import report
from core.analysis.documents import from_json, numbers, provenance, to_json
from core.analysis.draws import chain_archive, chains, piece_name, read_chain, state_name, stems
from core.analysis.export import draws_arviz, draws_csv
from core.analysis.fit import check as check_fit
from core.analysis.fit import fit_slice
from core.analysis.steps import DIAGNOSTICS, RESULT, START, Control, Files, Job, Progress, Slice, Stage, Task
from core.errors import InputError
from core.inference.chain import Chain
from core.inference.loop import ChainState, Run
from core.inference.rounds import Ending, Goal, review
from core.inference.starts import Design, start_chains, start_pilot
from core.inference.stored import dump, restore
from core.inference.target import Target
from core.posterior import posterior_of
from core.spec import Spec, parse_spec
from core.types import Json, Vector

__all__ = ["chain_archive", "chains", "check", "diagnostics", "draws_arviz", "draws_csv", "extend", "run"]

BEGINNING = "start.json"
REVIEW = Task("review")
PILOT = "pilot"


def check(job: Job) -> None:
    if not job.problem.mechanism.free_names:
        raise InputError(
            "mechanism", "no rate is free, so there is nothing to sample. `evaluate` gives the likelihood."
        )
    check_fit(job)


def run(job: Job, task: Task, state: bytes | None, files: Files, control: Control) -> Slice:
    match task.step:
        case "start" if job.spec.mcmc.start == "fit":
            return _fit(job, state, control)
        case "start":
            pilot = start_pilot(_target(job), job.problem.mechanism.guess, job.spec.mcmc.pilot_n, job.spec.mcmc.seed)
            return Slice({state_name(PILOT): dump(pilot)}, next=_stage([PILOT], Task("after_pilot")))
        case "after_pilot":
            chain = read_chain(files, PILOT)
            return _begin(job, chain.mode()[0], None, chain.seconds)
        case "chain":
            return _advance(job, task.args["stem"], state or files[state_name(task.args["stem"])], control)
    return _review(job, files, control)


def diagnostics(job: Job, files: Files, pair: tuple[str, str] | None = None, stopped: str = "running") -> Json:
    """Diagnostics of the draws so far; `KeyError` if there are none. `stopped` is for a job that has not finished."""
    if DIAGNOSTICS in files and _is_over(job, files):
        if pair is None:
            return from_json(files[DIAGNOSTICS])
        stopped = from_json(files[RESULT])["stopped"]
    if not (begun := chains(job, files)):
        raise KeyError("the chains have no draws")
    fit, posterior = from_json(files[BEGINNING])["fit"], posterior_of(job.problem)
    return report.diagnostics(begun, fit, posterior, ess=job.spec.mcmc.ess, stopped=_cut_short(stopped), pair=pair)


def extend(
    job: Job, files: Files, *, n: int | None = None, ess: int | None = None, max_seconds: float | None = None
) -> tuple[Spec, Task]:
    """The specification of a longer run, and the task that takes the job up again on the same files.

    `n` is the new length of each chain, for samplers of fixed length. `ess` and `max_seconds` are `auto`'s new goals.
    """
    mcmc = job.spec.mcmc
    changes = {
        key: value for key, value in {"n": n, "ess": ess, "max_seconds": max_seconds}.items() if value is not None
    }
    present = {"ess": mcmc.ess, "max_seconds": mcmc.max_seconds} if mcmc.sampler == "auto" else {"n": mcmc.n_iterations}
    if not changes or changes.keys() - present.keys():
        place = min(changes.keys() - present.keys() or present)
        raise InputError(place, f"a run of {mcmc.sampler} is extended by raising {' or '.join(present)}.")
    for key, value in changes.items():
        if value <= present[key]:
            raise InputError(key, f"{value} is no more than the present {present[key]}. Give the new total.")
    kept = {"sampler": mcmc.sampler} | ({} if mcmc.sampler == "auto" else {"burnin": mcmc.n_burnin})
    return job.spec.changed("mcmc", **kept, **changes), REVIEW if BEGINNING in files else START


def _fit(job: Job, state: bytes | None, control: Control) -> Slice:
    fit, state = fit_slice(job, state, control)
    if fit is None:
        return Slice(state=state)
    return _begin(job, numbers(fit["fit"]["free_values"]), fit, fit["fit"]["seconds"])


def _begin(job: Job, estimate: Vector, fit: Json | None, seconds: float) -> Slice:
    mcmc, began = job.spec.mcmc, time.perf_counter()
    lengths, shaped = (mcmc.n_iterations, mcmc.n_burnin), mcmc.covariance == "hessian"
    design = Design(mcmc.sampler, mcmc.n_chains, mcmc.seed, *lengths, shaped, mcmc.mixture, mcmc.log_space)
    states = start_chains(_target(job), estimate, design)
    start = {"from": "fit" if fit else "pilot", "rates": estimate}
    beginning = {"openshut_start": 1, "start": start, "fit": fit, "seconds": seconds + time.perf_counter() - began}
    return _next_round(job, states, {BEGINNING: to_json(beginning)})


def _advance(job: Job, stem: str, saved: bytes, control: Control) -> Slice:
    state, goal = restore(ChainState, saved), _goal(job)
    first, label = state.iteration, stem.replace("chain", "chain ")

    def should_stop() -> bool:
        control.report(Progress(label, state.iteration, state.until))
        return control.should_stop() or goal.out_of_time(state)

    if first == state.until:
        return Slice()
    piece = Run(_target(job), state).advance(should_stop).chain()
    saved, over = dump(state), state.iteration == state.until or goal.out_of_time(state)
    return Slice({piece_name(stem, first): piece.to_bytes(), state_name(stem): saved}, None if over else saved)


def _review(job: Job, files: Files, control: Control) -> Slice:
    control.report(Progress("review", 0, 1))
    states, done = _states(job, files), chains(job, files)
    ending = review(_target(job), states, done, _goal(job))
    piece = _next_round(job, states, {}) if ending is None else _finish(job, files, done, ending)
    control.report(Progress("review", 1, 1))
    return piece


def _finish(job: Job, files: Files, done: list[Chain], ending: Ending) -> Slice:
    mcmc, beginning, posterior = job.spec.mcmc, from_json(files[BEGINNING]), posterior_of(job.problem)
    fields, details = report.documents(done, beginning["fit"], posterior, ess=mcmc.ess, stopped=_cut_short(ending))
    if beginning["fit"] is None:
        fields["notes"] += job.problem.notes
    result = fields | {
        "hjcfit_samples": 1,
        "openshut_samples": 1,
        "sampler": mcmc.sampler,
        "stopped": ending,
        "spec": job.spec.to_json(),
        "start": beginning["start"],
        "records": [record.summary() for record in job.problem.records],
        "seconds": beginning["seconds"] + sum(chain.seconds for chain in done),
        "provenance": provenance(job, mcmc.seed),
    }
    return Slice({RESULT: to_json(result), DIAGNOSTICS: to_json(details)})


def _next_round(job: Job, states: list[ChainState], files: dict[str, bytes]) -> Slice:
    saved = {state_name(stem): dump(state) for stem, state in zip(stems(job), states, strict=True)}
    return Slice(files | saved, next=_stage(stems(job), REVIEW))


def _stage(names: list[str], then: Task) -> Stage:
    return Stage(tuple(Task("chain", {"stem": stem}) for stem in names), then)


def _states(job: Job, files: Files) -> list[ChainState]:
    """The saved states, with the length that the specification asks for now."""
    states = [restore(ChainState, files[state_name(stem)]) for stem in stems(job)]
    if job.spec.mcmc.sampler != "auto":
        for state in states:
            state.until = job.spec.mcmc.n_iterations
    return states


def _is_over(job: Job, files: Files) -> bool:
    """Whether the stored result is that of this specification, and not of the run before it was extended."""
    return RESULT in files and parse_spec(from_json(files[RESULT])["spec"]).mcmc == job.spec.mcmc


def _cut_short(ending: str) -> str | None:
    return None if ending in ("converged", "length") else ending


def _target(job: Job) -> Target:
    return Target.of_posterior(posterior_of(job.problem))


def _goal(job: Job) -> Goal:
    return Goal(job.spec.mcmc.ess, job.spec.mcmc.max_seconds, job.spec.mcmc.n_chains)
