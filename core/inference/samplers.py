"""The samplers as functions of any log density."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from core.inference.chain import Chain
from core.inference.diagnostics import Convergence, convergence
from core.inference.loop import ChainState, Run
from core.inference.metropolis import AdaptiveMetropolis, Gibbs, Scales, require
from core.inference.priors import Prior
from core.inference.rounds import Ending, Goal, review
from core.inference.starts import Design, possible, start_chains
from core.inference.target import Target, Walk
from core.types import Matrix, Vector

Density = Callable[[Vector], float]
Callback = Callable[[int, Chain], object]
Seed = Generator | int | None


@dataclass(frozen=True)
class Samples:
    """Chains, why they `stopped`, and their R-hat and ESS."""

    chains: list[Chain]
    stopped: Ending
    convergence: Convergence

    @property
    def converged(self) -> bool:
        return self.convergence.converged

    def kept(self) -> Matrix:
        """Every chain's draws after its burn-in, end to end."""
        return np.concatenate([chain.kept() for chain in self.chains])


def sample(
    log_density: Density,
    x0: ArrayLike,
    sampler: str = "auto",
    *,
    gradient: Callable[[Vector], tuple[Vector, float]] | None = None,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    n: int | None = None,
    burnin: int | None = None,
    chains: int = 4,
    rng: Seed = None,
    ess: float = 400,
    max_seconds: float = 3600,
) -> Samples:
    """Run chains of any sampler from starts dispersed around `x0`, which should be near a maximum.

    `auto` runs until it has converged to `ess`, or for `max_seconds`. The others need `n`, of which `burnin` (by
    default half) is for tuning. `gradient` returns the gradient and the log density; without it they use differences.
    Give `lower` and `upper` where the density has bounds. A `LogPosterior` brings its own bounds and gradient.
    """
    start = _vector(x0)
    target = _target(log_density, len(start), gradient, lower, upper)
    require(bool(np.all((target.lower <= start) & (start <= target.upper))), "x0", start.tolist(), "within the bounds")
    require(chains >= 1, "chains", chains, "at least 1")
    require(ess > 0, "ess", ess, "positive")
    require(max_seconds > 0, "max_seconds", max_seconds, "positive")
    states = start_chains(target, start, Design(sampler, chains, _seed(rng), *_lengths(sampler, n, burnin)))
    return run_chains(target, states, Goal(ess, max_seconds, chains))


def run_chains(target: Target, states: list[ChainState], goal: Goal) -> Samples:
    """Run chains in turn, round after round, to their end."""
    runs, ending = [Run(target, state) for state in states], None
    while ending is None:
        done = [run.advance(partial(goal.out_of_time, state)).chain() for run, state in zip(runs, states, strict=True)]
        ending = review(target, states, done, goal)
    return Samples(done, ending, convergence([chain.kept() for chain in done], goal.ess))


def mwg_sample(
    log_density: Density,
    x0: ArrayLike,
    n: int,
    burnin: int,
    rng: Seed = None,
    *,
    initial_scale: ArrayLike = 1.0,
    tune_every: int = 50,
    acceptance: tuple[float, float] = (0.1, 0.5),
    tune_step: float = 0.1,
    log_space: bool = True,
    callback: Callback | None = None,
    callback_every: int = 1000,
) -> Chain:
    """Metropolis within Gibbs, the pilot sampler of Epstein et al. (2016): `n` sweeps over the parameters from `x0`.

    Parameter i takes normal steps of size sᵢ, at first `initial_scale`, in its logarithm unless `log_space` is false.
    For `burnin` sweeps, sᵢ grows or shrinks by the fraction `tune_step` whenever its acceptance over `tune_every` of
    them is above or below `acceptance`. `callback(iteration, chain)` sees the chain so far every `callback_every`.
    """
    start, scale = _vector(x0), np.asarray(initial_scale, dtype=np.float64)
    require(scale.shape in ((), start.shape), "initial_scale", initial_scale, "one number, or one for each parameter")
    scales = Scales.starting(np.full(len(start), scale), burnin, tune_every, acceptance, tune_step)
    return _one_chain(log_density, start, n, Gibbs.starting(scales, log_space), rng, callback, callback_every)


def adaptive_sample(
    log_density: Density,
    x0: ArrayLike,
    n: int,
    burnin: int,
    rng: Seed = None,
    *,
    adapt_start: int = 100,
    beta: float = 0.05,
    initial_step: float = 0.1,
    initial_covariance: ArrayLike | None = None,
    mixture: str = "sum",
    tune_every: int = 50,
    acceptance: tuple[float, float] = (0.1, 0.5),
    tune_step: float = 0.1,
    log_space: bool = False,
    callback: Callback | None = None,
    callback_every: int = 1000,
) -> Chain:
    """Adaptive Metropolis (Haario et al. 2001), as Epstein et al. (2016) use it: `n` steps from `x0`.

    The small step has covariance (`initial_step`² / k) × `initial_covariance`, or × I. After `adapt_start` steps the
    learnt one joins it, with covariance (2.38² / k) s Σ, where Σ is the covariance of the chain so far. `mixture="sum"`
    adds them with weights `beta` and 1 − `beta`; `"choice"` takes one or the other with those probabilities. The
    multiplier s is tuned, and `callback` is called, as in `mwg_sample`. Σ goes on learning after the burn-in.
    """
    start = _vector(x0)
    scales = Scales.starting(np.ones(1), burnin, tune_every, acceptance, tune_step)
    sampler = AdaptiveMetropolis.starting(
        len(start), scales, adapt_start, beta, initial_step, initial_covariance, mixture, log_space
    )
    return _one_chain(log_density, start, n, sampler, rng, callback, callback_every)


def _one_chain(
    log_density: Density,
    start: Vector,
    n: int,
    sampler: Gibbs | AdaptiveMetropolis,
    rng: Seed,
    callback: Callback | None,
    callback_every: int,
) -> Chain:
    _lengths(sampler.name, n, sampler.burnin)
    require(callback_every >= 1, "callback_every", callback_every, "at least 1")
    require(sampler.space != "log" or bool(np.all(start > 0)), "x0", start.tolist(), "positive to walk in logarithms")
    target = Target(log_density, np.full(len(start), -np.inf), np.full(len(start), np.inf))
    state = ChainState(_seed(rng), 0, sampler, possible(Walk(target, sampler.space).at_own(start)), n)
    run = Run(target, state)

    def report() -> bool:
        if callback and state.iteration % callback_every == 0:
            callback(state.iteration, run.chain())
        return False

    return run.advance(report).chain()


def _lengths(sampler: str, n: int | None, burnin: int | None) -> tuple[int, int]:
    if sampler == "auto":
        require(n is None and burnin is None, "n, burnin", (n, burnin), "left out: auto chooses its own length")
        return 0, 0
    require(isinstance(n, int | np.integer) and n >= 1, "n", n, "a whole number of iterations, at least 1")
    total = n or 0
    tuning = total // 2 if burnin is None else burnin
    require(
        isinstance(tuning, int | np.integer) and 0 <= tuning <= total, "burnin", burnin, "a whole number from 0 to n"
    )
    return total, tuning


def _target(log_density: Density, k: int, gradient: Any, lower: ArrayLike | None, upper: ArrayLike | None) -> Target:
    if isinstance(getattr(log_density, "prior", None), Prior):
        target = Target.of_posterior(log_density)
    else:
        target = Target(log_density, np.full(k, -np.inf), np.full(k, np.inf))
    require(len(target.lower) == k, "x0", f"{k} long", f"{len(target.lower)} long")
    low = np.maximum(target.lower, -np.inf if lower is None else lower)
    high = np.minimum(target.upper, np.inf if upper is None else upper)
    require(bool(np.all(low < high)), "lower", low.tolist(), "below upper")
    return replace(target, lower=low, upper=high, gradient=gradient or target.gradient)


def _vector(x0: ArrayLike) -> Vector:
    start = np.array(x0, dtype=np.float64, ndmin=1)
    require(
        start.ndim == 1 and start.size > 0 and bool(np.isfinite(start).all()), "x0", x0, "a vector of finite numbers"
    )
    return start


def _seed(rng: Seed) -> int:
    return int(rng) if isinstance(rng, int | np.integer) else int(np.random.default_rng(rng).integers(2**63))
