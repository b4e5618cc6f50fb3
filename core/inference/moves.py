"""What one step of any sampler reports, the Metropolis rule, and where the random numbers come from."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from core.inference.target import Point
from core.types import Mask, Vector


class Move(NamedTuple):
    """`proposal` is in the target's coordinates. `probability` is the chance that it had, which adapters tune by."""

    point: Point
    proposal: Vector
    accepted: bool | Mask
    scale: float | Vector
    probability: float = math.nan
    divergent: bool | None = None


def accepts(log_ratio: float, rng: Generator) -> bool:
    """True with probability min(1, ratio), and never for NaN."""
    return bool(-rng.standard_exponential() < log_ratio)


def chance(log_ratio: float) -> float:
    """The probability that `accepts` is true."""
    return 0.0 if math.isnan(log_ratio) else math.exp(min(log_ratio, 0.0))


class Stream:
    """Philox numbers keyed by a seed and a chain, with the iteration in the counter.

    No two chains or iterations share numbers, and a chain can be taken up anywhere with no generator state to save.
    """

    def __init__(self, seed: int, *key: int) -> None:
        self._bits = np.random.Philox(np.random.SeedSequence(seed, spawn_key=key))
        self._state: Any = self._bits.state
        self._generator = Generator(self._bits)

    def at(self, iteration: int) -> Generator:
        self._state["state"]["counter"][2] = iteration
        self._bits.state = self._state
        return self._generator
