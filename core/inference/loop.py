"""The one loop that runs every sampler, and the state from which it goes on."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Discriminator

from core.inference.alternation import Alternation
from core.inference.chain import Chain
from core.inference.metropolis import AdaptiveMetropolis, Gibbs
from core.inference.moves import Move, Stream
from core.inference.target import Point, Target, Walk
from core.inference.tuned import Tuned

Sampler = Gibbs | AdaptiveMetropolis | Tuned | Alternation


@dataclass
class ChainState:
    """All that a chain needs to go on after any iteration. It has made `iteration` of them, and runs to `until`."""

    seed: int
    index: int
    sampler: Annotated[Sampler, Discriminator("name")]
    point: Point
    until: int
    iteration: int = 0
    seconds: float = 0.0


class Run:
    """A spell of one chain. It changes `state` as it goes, and collects the new draws."""

    def __init__(self, target: Target, state: ChainState) -> None:
        self._state, self._walk, self._stream = (
            state,
            Walk(target, state.sampler.space),
            Stream(state.seed, state.index),
        )
        self._first, self._seconds, self._failures = state.iteration, state.seconds, target.nfailures
        self._columns: dict[str, NDArray[Any]] = {}

    def advance(self, should_stop: Callable[[], bool] = lambda: False) -> "Run":
        """Iterate to the state's `until`, or until `should_stop`, which is asked after each iteration."""
        state, walk = self._state, self._walk
        origin = time.perf_counter() - state.seconds
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            while state.iteration < state.until:
                move = state.sampler.step(walk, state.point, state.iteration, self._stream.at(state.iteration))
                self._record(state.iteration - self._first, move)
                state.point, state.iteration = move.point, state.iteration + 1
                state.seconds = time.perf_counter() - origin
                if should_stop():
                    break
        return self

    def chain(self) -> Chain:
        """The draws of this spell, of which there must be some. `burnin` counts from the start of the whole chain."""
        state, sampler, target = self._state, self._state.sampler, self._walk.target
        rows: dict[str, Any] = {key: column[: state.iteration - self._first] for key, column in self._columns.items()}
        return Chain(
            **rows,
            burnin=min(sampler.burnin, state.iteration),
            names=target.names,
            sampler=sampler.name,
            settings={"n": state.until, "burnin": sampler.burnin, **sampler.settings()},
            seconds=state.seconds - self._seconds,
            nevals=self._walk.nevals + (self._first == 0),
            nfailures=target.nfailures - self._failures,
            proposal_covariance=sampler.proposal_covariance(),
        )

    def _record(self, row: int, move: Move) -> None:
        entries: dict[str, Any] = {
            "samples": move.point.x,
            "log_posterior": move.point.log_density,
            "proposals": move.proposal,
            "accepted": move.accepted,
            "scales": move.scale,
        }
        if move.divergent is not None:
            entries["divergent"] = move.divergent
        if not row:
            self._columns = {key: np.array([entry]) for key, entry in entries.items()}
        elif row == len(self._columns["samples"]):
            self._columns = {key: np.concatenate([column, column]) for key, column in self._columns.items()}
        for key, entry in entries.items():
            self._columns[key][row] = entry
