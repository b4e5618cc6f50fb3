"""Bins for durations on a logarithmic axis (Sigworth & Sine 1987)."""

import numpy as np

from core.types import Vector

#: A sampling interval shorter than this part of the briefest duration is too fine to matter.
FINEST_STEP = 0.03


def sampling_interval(durations: Vector) -> float | None:
    """The step of which the durations are multiples, if they were counted in samples."""
    brief = np.sort(durations[:: len(durations) // 20_000 + 1])
    gaps = np.diff(brief)
    steps = gaps[gaps > FINEST_STEP * brief[0]][:5]
    if len(steps) < 2:
        return None
    samples = brief[brief < brief[0] + 10 * steps.min()]
    step = float(np.median(samples / np.maximum(np.round(samples / steps.min()), 1)))
    on_grid = abs(samples / step - np.round(samples / step)) < 0.1
    return step if len(samples) >= 20 and on_grid.mean() > 0.98 and samples[0] > step / 2 else None


def log_edges(durations: Vector, per_decade: int = 10, start: float | None = None) -> Vector:
    """Edges from `start`, by default the briefest of the positive `durations`, to beyond the longest.

    Where the durations are multiples of a sampling interval, each edge lies half way between two multiples. Otherwise
    narrow bins would be alternately empty and overfull.
    """
    if (step := sampling_interval(durations)) is not None:
        first = round(durations.min() / step) - 0.5
        return np.asarray(
            np.unique(np.ceil(_geometric(first, durations.max() / step + 1, per_decade) - 0.5) + 0.5) * step
        )
    return _geometric(start or durations.min(), durations.max(), per_decade)


def _geometric(low: float, high: float, per_decade: int) -> Vector:
    bins = int(per_decade * (np.log10(high) - np.log10(low)) + 1e-6) + 1
    return np.asarray(low * 10.0 ** (np.arange(bins + 1) / per_decade))
