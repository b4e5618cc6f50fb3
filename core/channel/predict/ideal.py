"""Dwell times and bursts as they would be with no dead time (Colquhoun & Hawkes 1982)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import expm

from core.channel.mechanism import Mechanism
from core.errors import InputError
from core.types import Json, Mask, Matrix, Vector
from core.validation import suggestion

# Areas that cancel beyond this mean a repeated time constant, for which the density is not a mixture of exponentials.
LARGEST_AREA = 1e6


def components(roots: NDArray[Any], areas: NDArray[Any], size: int) -> Json:
    """Time constants (s), areas and angular frequencies (s⁻¹), slowest first, filled out to `size` with NaN."""
    order = np.lexsort((roots.imag, -roots.real))
    table = np.full((3, size), np.nan)
    table[:, : len(roots)] = -1 / roots.real[order], areas.real[order], roots.imag[order]
    return dict(zip(("tau", "area", "frequency"), table, strict=True))


class IdealSojourn:
    """Sojourns in the states `inside`, of density φ exp(Q t) (−Q) 1 with Q their block and φ the flux into them."""

    def __init__(self, q: Matrix, occupancy: Vector, inside: Mask) -> None:
        flux = occupancy[~inside] @ q[~inside][:, inside]
        self.frequency = float(flux.sum())
        self.entry = flux / self.frequency
        self.block = q[inside][:, inside]
        self.roots, right = np.linalg.eig(self.block)
        self.areas = (self.entry @ right) * np.linalg.solve(right, np.ones(len(flux)))
        if not np.abs(self.areas).sum() < LARGEST_AREA:
            self.areas = np.full(len(flux), np.nan)

    def survival_and_density(self, t: Vector) -> tuple[Vector, Vector]:
        if np.isnan(self.areas[0]):
            remaining = self.entry @ expm(self.block * t[:, None, None])
            return remaining.sum(axis=1), -remaining @ self.block.sum(axis=1)
        terms = np.exp(t[:, None] * self.roots) * self.areas
        return terms.sum(axis=1).real, -(terms @ self.roots).real

    def density(self, t: Vector, lo: float, hi: float) -> Vector:
        """The density at `t` of the sojourns that last from `lo` to `hi`, s⁻¹."""
        bounds = [lo, hi] if np.isfinite(hi) else [lo]
        survival, density = self.survival_and_density(np.concatenate([t, bounds]))
        return density[: len(t)] / float(survival[len(t)] - survival[len(t) + 1 :].sum())


def between_bursts(mechanism: Mechanism, names: Sequence[str] | None) -> Mask:
    """The shut states that end a burst: those named, or else those that only the binding of a ligand can end."""
    shut = mechanism.states[mechanism.n_open :]
    for name in names or ():
        if name not in shut:
            raise InputError("options.between", f"{name!r} is not a shut state. {suggestion(name, shut)}")
    if names is None:
        left_freely = mechanism.source[[ligand is None for ligand in mechanism.ligands]]
        names = [name for i, name in enumerate(shut, mechanism.n_open) if i not in left_freely]
    return np.array([name in names for name in mechanism.states])


def bursts(q: Matrix, occupancy: Vector, is_open: Mask, between: Mask) -> Json:
    """The mean length (s) and number of openings of bursts, which end on reaching a shut state among `between`.

    With A the open states, B the shut states within bursts and C those between them, a burst starts from the flux out
    of C, and makes φ (I − G_AB G_BA)⁻¹ visits to the open states.
    """
    if not between.any():
        return {"length": np.nan, "openings": np.nan}
    a, b, c = is_open, ~is_open & ~between, between
    stay_a, stay_b = np.linalg.inv(-q[a][:, a]), np.linalg.inv(-q[b][:, b])
    g_ab, g_ba = stay_a @ q[a][:, b], stay_b @ q[b][:, a]
    start = occupancy[c] @ (q[c][:, b] @ g_ba + q[c][:, a])
    visits = np.linalg.solve((np.eye(len(start)) - g_ab @ g_ba).T, start / start.sum())
    return {"length": (visits @ (stay_a + g_ab @ stay_b @ g_ba)).sum(), "openings": visits.sum()}
