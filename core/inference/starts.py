"""Where chains begin, and with what metric."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from core.errors import InputError
from core.inference.adaptation import matrix_power
from core.inference.alternation import Alternation
from core.inference.loop import ChainState, Sampler
from core.inference.metropolis import OPTIMAL_SCALE, AdaptiveMetropolis, Gibbs, Scales
from core.inference.moves import Stream
from core.inference.rounds import first_round
from core.inference.target import Point, Target, Walk
from core.inference.tuned import RECIPES, Tuned
from core.types import Matrix, Vector

SAMPLERS = ("auto", *RECIPES, "adaptive", "mwg")
DISPERSION = 2.0
MARGIN = 1e-4
PILOT_INDEX = 2**31


@dataclass(frozen=True)
class Design:
    """The chains to run. `auto` chooses its own `n` and `burnin`. The last three are for `adaptive` and `mwg`."""

    sampler: str
    chains: int
    seed: int
    n: int
    burnin: int
    shaped: bool = True
    mixture: str = "sum"
    log_space: bool | None = None


def start_chains(target: Target, estimate: Vector, design: Design) -> list[ChainState]:
    """Chains that start apart, `DISPERSION` times wider than the normal approximation around `estimate`.

    The first chain of `adaptive` or `mwg` starts at the estimate itself.
    """
    walk = Walk(target, "unbounded")
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        centre = possible(walk.at(_inside(walk, estimate)))
        factor = matrix_power(walk.curvature(centre.y), -0.5)
        states = []
        for index in range(design.chains):
            sampler = _sampler(design, walk, centre, factor)
            point = _dispersed(walk, centre, factor, Stream(design.seed, index, 0).at(0))
            if sampler.space != "unbounded":
                point = possible(Walk(target, sampler.space).at_own(point.x if index else estimate))
            until = sampler.burnin if design.sampler == "auto" else design.n
            states.append(ChainState(design.seed, index, sampler, point, until))
    return states


def start_pilot(target: Target, guess: Vector, n: int, seed: int) -> ChainState:
    """A run of `mwg` that looks for a maximum, on a stream that no chain uses."""
    sampler = Gibbs.starting(Scales.starting(np.ones(len(guess)), n // 2))
    start = np.clip(guess, target.lower, target.upper)
    return ChainState(seed, PILOT_INDEX, sampler, possible(Walk(target, sampler.space).at_own(start)), n)


def possible(point: Point) -> Point:
    if point.log_walked == -math.inf:
        raise InputError("start", f"the density is zero at {point.x.tolist()}, or cannot be computed. Start elsewhere.")
    return point


def _inside(walk: Walk, x: Vector) -> Vector:
    """The y of x, drawn in a little from any bound that it lies on."""
    bounds = np.array([walk.target.lower, walk.target.upper])
    sizes = np.where(np.isfinite(bounds) & (bounds != 0), np.abs(bounds), MARGIN)
    margins = MARGIN * np.minimum(sizes, bounds[1] - bounds[0])
    return walk.transform.inverse(np.clip(x, bounds[0] + margins[0], bounds[1] - margins[1]))


def _dispersed(walk: Walk, centre: Point, factor: Matrix, rng: Generator) -> Point:
    """A draw that is pulled back towards the centre until it is not much worse than a normal target would make it."""
    z = DISPERSION * rng.standard_normal(len(factor))
    floor = centre.log_walked - float(z @ z)
    while (point := walk.at(centre.y + factor @ z)).log_walked < floor:
        z /= 2
    return point


def _sampler(design: Design, walk: Walk, centre: Point, factor: Matrix) -> Sampler:
    match design.sampler:
        case "auto":
            return Alternation(Tuned.starting("nuts", first_round(len(factor)), factor))
        case "rwm" | "mala" | "smmala" | "nuts" as name:
            return Tuned.starting(name, design.burnin, factor)
        case "mwg":
            return Gibbs.starting(Scales.starting(np.ones(len(factor)), design.burnin), design.log_space is not False)
        case "adaptive":
            slope = walk.transform.forward(centre.y).slope / (centre.x if design.log_space else 1)
            return _adaptive(design, slope[:, None] * factor)
    raise InputError("sampler", f"{design.sampler!r} is not one of {', '.join(SAMPLERS)}.")


def _adaptive(design: Design, factor: Matrix) -> AdaptiveMetropolis:
    return AdaptiveMetropolis.starting(
        len(factor),
        Scales.starting(np.ones(1), design.burnin),
        initial_step=OPTIMAL_SCALE if design.shaped else 0.1,
        initial_covariance=factor @ factor.T if design.shaped else None,
        mixture=design.mixture,
        log_space=bool(design.log_space),
    )
