"""The evidence of a target that has not been sampled yet, from one short chain."""

from dataclasses import replace
from functools import partial

import numpy as np

from core.inference.evidence import BoundedBridge, Evidence
from core.inference.journal import Journal
from core.inference.loop import ChainState, Run
from core.inference.starts import Design, start_chains
from core.inference.stored import dump, restore
from core.inference.target import Target
from core.types import Json, Vector

LENGTH, BURNIN = 900, 300
LEG = 20
"""Iterations between saved states. Resuming retraces at most this many."""


def fresh_evidence(target: Target, start: Vector, seed: int, journal: Journal) -> Evidence:
    """Run NUTS from near `start`, and bridge its draws. The `journal` can pause it at any evaluation."""
    target = _journaled(target, journal)
    design, draws = Design("nuts", 1, seed, LENGTH, BURNIN), []
    state = journal.part("start", lambda: dump(start_chains(target, start, design)[0]).decode())
    for first in range(0, LENGTH, LEG):
        leg = journal.part(f"leg {first}", partial(_leg, target, state))
        state = leg["state"]
        draws += leg["draws"]
    bridge = BoundedBridge(np.array([draws[BURNIN:]]), target.lower, target.upper, seed)
    return bridge.evidence(np.array([target.log_density(point) for point in bridge.points]))


def _leg(target: Target, saved: str) -> Json:
    state = restore(ChainState, saved.encode())
    run = Run(target, state).advance(lambda: state.iteration % LEG == 0)
    return {"state": dump(state).decode(), "draws": run.chain().samples.tolist()}


def _journaled(target: Target, journal: Journal) -> Target:
    """The same target, which must have a gradient, with its evaluations kept in `journal`."""
    own = target.gradient
    assert own is not None

    def log_density(x: Vector) -> float:
        return float(journal.evaluate(b"v", x, lambda x: np.array([target.log_density(x)]))[0])

    def gradient(x: Vector) -> tuple[Vector, float]:
        row = journal.evaluate(b"g", x, lambda x: np.append(*own(x)))
        return row[:-1], float(row[-1])

    return replace(target, log_density=log_density, gradient=gradient)
