"""What `auto` decides between rounds: whether to stop, how long to go on, and with which proposal.

Every decision rests on the draws and on counts, never on a clock, so a run can be repeated. The kernel is fixed within
a round, and rounds lengthen, so the adaptation dies away (Chimisov, Łatuszyński & Roberts 2018).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.inference.adaptation import Moments, renewed_factor
from core.inference.alternation import Alternation, Pattern, Tally
from core.inference.chain import Chain
from core.inference.diagnostics import RHAT_CONVERGED, Convergence, convergence
from core.inference.loop import ChainState
from core.inference.mixture import fit_mixture
from core.inference.tails import trace_tails
from core.inference.target import Target, Walk
from core.types import Matrix, Vector

Ending = Literal["converged", "max_seconds", "length"]

WARM_UP_ROUNDS = 6
WARM_RHAT = 1.05
SHORTEST_ROUND = 250
MOST_FITTED = 8000
TAIL_SHARE = 0.05
GRADIENT_COST = 3.0
"""In evaluations of the density."""


@dataclass(frozen=True)
class Goal:
    """`max_seconds` is shared equally among the chains, whether or not they run at once."""

    ess: float
    max_seconds: float
    chains: int

    def out_of_time(self, state: ChainState) -> bool:
        return state.sampler.name == "auto" and state.seconds >= self.max_seconds / self.chains


def first_round(k: int) -> int:
    """Iterations of plain NUTS, in which each chain finds the bulk of the target and a metric for it."""
    return 80 + 4 * k


def review(target: Target, states: Sequence[ChainState], chains: Sequence[Chain], goal: Goal) -> Ending | None:
    """Say why the run is over; or else set up `states` for more, and return None."""
    if unfinished := [state for state in states if state.iteration < state.until]:
        return "max_seconds" if any(map(goal.out_of_time, unfinished)) else None
    samplers = [state.sampler for state in states if isinstance(state.sampler, Alternation)]
    if not samplers:
        return "length"
    n, burnin = states[0].iteration, samplers[0].burnin
    first = burnin if n > burnin else max(n // 2, first_round(len(target.lower)) if samplers[0].round else 0)
    verdict = convergence([chain.samples[first:] for chain in chains], goal.ess)
    if n > burnin and verdict.converged:
        return "converged"
    warming = n == burnin and _needs_warming(samplers[0].round, verdict)
    until = n + (max(SHORTEST_ROUND, n) if warming else _length(n - first, n - burnin, verdict))
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        _refit(Walk(target, "unbounded"), samplers, chains, first, verdict, trace=n == burnin and not warming)
    if warming:
        _warm_on(samplers, until)
    for state in states:
        state.until = until
    return None


def _needs_warming(finished_round: int, verdict: Convergence) -> bool:
    return finished_round == 0 or (finished_round < WARM_UP_ROUNDS and not np.all(verdict.rhat <= WARM_RHAT))


def _warm_on(samplers: Sequence[Alternation], until: int) -> None:
    """Lengthen the burn-in, and give every chain the metric that all have learnt."""
    draws = Moments.pooled([sampler.nuts.draws for sampler in samplers])
    gradients = Moments.pooled([sampler.nuts.gradients for sampler in samplers])
    factor = renewed_factor(samplers[0].nuts.factor, draws, gradients)
    for sampler in samplers:
        sampler.nuts.burnin = until
        sampler.nuts.renew(factor)


def _refit(
    walk: Walk, samplers: list[Alternation], chains: Sequence[Chain], first: int, verdict: Convergence, trace: bool
) -> None:
    """Give every chain a new proposal and pattern, learnt from the iterations since `first`."""
    y, log_walked = _walked(walk, chains, first)
    worth, metric = float(np.clip(np.median(np.nan_to_num(verdict.ess_bulk)), len(y) / 10, len(y))), samplers[0].nuts
    covariance = (np.cov(y.T) * worth + metric.proposal_covariance()) / (worth + 1)
    tails = trace_tails(walk, y.mean(axis=0), covariance) if trace else samplers[0].tails
    bulk = fit_mixture(y, log_walked, worth, covariance)
    proposal = bulk.blended(tails, TAIL_SHARE) if tails else bulk
    thinning = _thinning(verdict, (chains[0].n - first) * len(chains))
    pattern = _pattern([sampler.tally for sampler in samplers], thinning)
    for sampler in samplers:
        sampler.proposal, sampler.tails, sampler.pattern, sampler.tally = proposal, tails, pattern, Tally()
        sampler.round += 1


def _walked(walk: Walk, chains: Sequence[Chain], first: int) -> tuple[Matrix, Vector]:
    """Up to `MOST_FITTED` draws in the walked coordinates, and the log density there."""
    rows = slice(first, None, math.ceil((chains[0].n - first) * len(chains) / MOST_FITTED))
    y = walk.transform.inverse(np.concatenate([chain.samples[rows] for chain in chains]))
    log_density = np.concatenate([chain.log_posterior[rows] for chain in chains])
    log_walked = log_density + walk.transform.forward(y).log_jacobian
    return y[np.isfinite(log_walked)], log_walked[np.isfinite(log_walked)]


def _pattern(tallies: Sequence[Tally], thinning: int) -> Pattern:
    """Share the work between jumps and trajectories as each earns new draws, and give each at least a tenth."""
    landing = (sum(tally.landed for tally in tallies) + 1) / (sum(tally.jumps for tally in tallies) + 3)
    trajectories = max(1, sum(tally.trajectories for tally in tallies))
    cost = GRADIENT_COST * max(1.0, sum(tally.gradients for tally in tallies) / trajectories)
    jumps_per_trajectory = max(1.0, cost * min(max(landing * cost / 2, 1 / 9), 9))
    jumps = min(1 / landing, jumps_per_trajectory) * thinning
    period = jumps_per_trajectory / jumps
    return Pattern(round(jumps), max(1, round(period)), max(1, round(1 / period)))


def _thinning(verdict: Convergence, draws: int) -> int:
    """Steps to take for each one kept, so that chains which never converge do not fill the memory."""
    return min(50, 1 + draws // 50_000) if verdict.least_ess < draws / 20 else 1


def _length(judged: int, kept: int, verdict: Convergence) -> int:
    """The iterations that should reach the goal, with some to spare. R̂² − 1 falls as 1/n, as the ESS grows as n."""
    worst = float(np.nan_to_num(verdict.rhat, nan=2.0, posinf=2.0).max())
    growth = max(verdict.wanted / max(verdict.least_ess, 1.0), (worst**2 - 1) / (RHAT_CONVERGED**2 - 1))
    return int(np.clip(1.15 * growth * judged - kept, max(SHORTEST_ROUND, kept / 5), 1.5 * judged))
