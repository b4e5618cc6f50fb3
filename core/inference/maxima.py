"""Scattered starts, and the distinct maxima among the places where climbs from them end."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from core.inference.optimize import SAME_HEIGHT, Peak
from core.inference.surface import Surface
from core.inference.uncertainty import Uncertainty
from core.types import Vector

SCATTER = 2.0
"""The SD of a scattered start's log rates about the guess."""

Relabel = Callable[[Vector, Vector], Vector]
"""Given a point and a reference, the equivalent point that lies nearest the reference."""


@dataclass(frozen=True, eq=False)
class Maximum:
    """`starts` climbs ended here. `from_guess` says whether the one from the guess was among them."""

    peak: Peak
    errors: Vector
    from_guess: bool
    starts: int = 1


def scattered(surface: Surface, guess: Vector, seed: int, index: int, allowed: Callable[[Vector], bool]) -> Vector:
    """Start number `index`, drawn again, ever nearer the guess, until it is `allowed` and has a likelihood."""
    rng = np.random.default_rng([seed, index])
    for attempt in range(50):
        y = surface.clip(guess + SCATTER * 0.95**attempt * rng.standard_normal(len(guess)))
        if allowed(y) and np.isfinite(surface.value(y)):
            break
    return y


def distinct(surface: Surface, from_guess: Peak, others: Sequence[Peak], relabel: Relabel) -> list[Maximum]:
    """The different maxima among some peaks, highest first. Each is represented by the first peak that reached it."""
    found: list[Maximum] = []
    for peak in (from_guess, *others):
        new = Maximum(peak, Uncertainty.at(surface, peak).relative_errors, peak is from_guess)
        for i, known in enumerate(found):
            if _same(known, new, relabel):
                found[i] = replace(known, starts=known.starts + 1)
                break
        else:
            found.append(new)
    return sorted(found, key=lambda maximum: -maximum.peak.value)


def _same(known: Maximum, new: Maximum, relabel: Relabel) -> bool:
    """Equally high, and with the same value for every rate that the data pin down. The others may lie anywhere."""
    if abs(known.peak.value - new.peak.value) > SAME_HEIGHT:
        return False
    apart = np.abs(relabel(new.peak.y, known.peak.y) - known.peak.y)
    return not np.any(apart > np.maximum(known.errors, new.errors) + 0.01)
