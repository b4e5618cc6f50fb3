"""Bins for durations on a logarithmic axis (Sigworth & Sine 1987)."""

import numpy as np

from core.types import Vector

#: If the briefest duration is more samples than this, the sampling is too fine to matter.
MOST_SAMPLES = 30


def sampling_interval(durations: Vector) -> float | None:
    """The step of which the durations are multiples, if they were counted in samples."""
    briefest = durations.min()
    brief = durations[durations < 10 * briefest][:10_000]
    for count in range(1, MOST_SAMPLES + 1):
        near = brief[brief < briefest * (1 + 8.5 / count)]
        samples = np.round(near * count / briefest)
        if len(near) < 20 or np.ptp(samples) == 0:
            continue
        step = float(np.median(near / samples))
        if (abs(near / step - samples) < 0.1).mean() > 0.98:
            return step
    return None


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
