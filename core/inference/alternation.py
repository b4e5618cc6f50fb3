"""The kernel of `auto`: cheap jumps to independent proposals, with a NUTS trajectory between them now and then.

A jump that is accepted gives a wholly new draw for one evaluation and no gradient. The trajectories reach, and get out
of, whatever the proposal covers badly. Each leaves the target as it is, so any fixed pattern of them does too.
"""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np
from numpy.random import Generator

from core.inference.mixture import Mixture
from core.inference.moves import Move, accepts
from core.inference.target import Point, Space, Walk
from core.inference.tuned import Tuned
from core.types import Json, Matrix


@dataclass
class Pattern:
    """An iteration makes `jumps` jumps. Every `period`-th adds `trajectories` trajectories."""

    jumps: int = 0
    period: int = 1
    trajectories: int = 1


@dataclass
class Tally:
    """What happened in a round."""

    jumps: int = 0
    landed: int = 0
    trajectories: int = 0
    gradients: int = 0


@dataclass
class Alternation:
    """Until it has a `proposal`, this is NUTS in warm-up. `tails` is the part of it that is never refitted."""

    nuts: Tuned
    proposal: Mixture | None = None
    tails: Mixture | None = None
    pattern: Pattern = field(default_factory=Pattern)
    tally: Tally = field(default_factory=Tally)
    round: int = 0
    name: Literal["auto"] = "auto"
    space: ClassVar[Space] = "unbounded"

    @property
    def burnin(self) -> int:
        return self.nuts.burnin

    def step(self, walk: Walk, point: Point, iteration: int, rng: Generator) -> Move:
        reached, proposal = self._jump(walk, point, rng)
        divergent = False
        for _ in range(0 if iteration % self.pattern.period else self.pattern.trajectories):
            before = walk.nevals
            move = self.nuts.step(walk, reached, iteration, rng)
            reached, divergent = move.point, divergent or bool(move.divergent)
            self.tally.trajectories += 1
            self.tally.gradients += walk.nevals - before
        shown = (proposal or reached).x
        return Move(reached, shown, reached is not point, self.nuts.step_size.settled, divergent=divergent)

    def _jump(self, walk: Walk, point: Point, rng: Generator) -> tuple[Point, Point | None]:
        """Independence Metropolis-Hastings (Tierney 1994). Returns where the chain ends, and the last proposal."""
        if self.proposal is None:
            return point, None
        offers = self.proposal.sample(self.pattern.jumps, rng)
        here, *log_offers = self.proposal.log_density(np.concatenate([point.y[None], offers])).tolist()
        for y, there in zip(offers, log_offers, strict=True):
            trial = walk.at(y)
            if accepts((trial.log_walked - there) - (point.log_walked - here), rng):
                point, here = trial, there
                self.tally.landed += 1
        self.tally.jumps += len(offers)
        return point, trial

    def settings(self) -> Json:
        components = 0 if self.proposal is None else len(self.proposal.weights)
        return self.nuts.settings() | vars(self.pattern) | {"components": components, "rounds": self.round + 1}

    def proposal_covariance(self) -> Matrix:
        return self.nuts.proposal_covariance()
