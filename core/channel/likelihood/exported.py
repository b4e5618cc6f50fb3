"""The set-up's tables, copied out to Python, for densities and for the terms of single intervals."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.channel.likelihood import kernels
from core.channel.likelihood.plan import Plan, Workspace
from core.types import Indices, Matrix, Vector

_FIRST_RECORD = np.zeros((1, 3), np.int64)


class Exported(NamedTuple):
    """For one class: the parts of its `tables.Table` and `sojourn.Sojourn`, and the vector that it gives the groups."""

    series: Matrix
    terms: Matrix
    matrices: Matrix
    whole: Matrix
    survived: Matrix
    vector: Matrix
    degrees: Indices
    roots: NDArray[np.complex128]
    edges: Vector
    slowest: float
    log_scale: float

    def read(self, u: Vector) -> tuple[Matrix, Vector]:
        """The flattened matrix at each u = t − τ ≥ 0, and the logarithm of a factor that is left out of it."""
        entries, exact = self.matrices.shape[1], self.edges[-1]
        out, memory = np.empty((u.size, entries)), np.empty(2048 + 16 * (4 * entries + len(self.terms)))
        kernels.read_table(
            self.series, self.degrees, self.edges, self.terms, self.matrices, self.slowest, u, memory, out
        )
        return out, np.where(u < exact, 0.0, self.slowest * u)


def export(plan: Plan, rates: Vector, workspace: Workspace, by_state: bool = False) -> tuple[Exported, Exported]:
    """The tables of openings and of shuttings."""
    if not plan.possible:
        raise ArithmeticError("at equilibrium the channel does not both open and shut")
    notes = np.zeros(64)
    workspace.run(plan.directory, _FIRST_RECORD, kernels.EXPORT | kernels.BY_STATE * by_state, rates, notes)
    memory, base = workspace.memory, workspace.memory.ctypes.data

    def grid(address: float, rows: float, cols: float, stride: float, dtype: type = float) -> NDArray[Any]:
        size = np.dtype(dtype).itemsize
        return np.ndarray((int(rows), int(cols)), dtype, memory, int(address) - base, (size * int(stride), size)).copy()

    def one(note: list[float]) -> Exported:
        series, terms, matrices, whole, survived, vector = (
            grid(note[at], note[at + 1], note[at + 2], note[at + 3]) for at in range(0, 24, 4)
        )
        degrees, roots = grid(note[24], 1, note[25], 0, np.int64)[0], grid(note[26], 1, note[27], 0, complex)[0]
        return Exported(
            series,
            terms,
            matrices,
            whole,
            survived,
            vector,
            degrees,
            roots,
            grid(note[28], 1, note[25] + 1, 0)[0],
            *note[29:31],
        )

    return one(notes[:32].tolist()), one(notes[32:].tolist())


def interval_terms(plan: Plan, rates: Vector, workspace: Workspace) -> Vector:
    """ln of each interval's density, given those before it in its group."""
    durations, offsets, tres, _ = plan.groups
    tables = export(plan, rates, workspace)
    shut = (np.arange(durations.size) - np.repeat(offsets[:-1], np.diff(offsets))) & 1
    matrices, left_out, density = (
        np.empty((durations.size, plan.m**2)),
        np.empty(durations.size),
        np.empty(durations.size),
    )
    for kind, table in enumerate(tables):
        which = np.flatnonzero(shut == kind)
        matrices[which], left_out[which] = table.read(np.maximum(durations[which] - tres, 0.0))
    left_out[offsets[1:] - 1] += tables[1].log_scale
    survival = np.array([table.survived.sum(axis=1) for table in tables])
    kernels.filter_groups(matrices, offsets, tables[0].vector[0], tables[1].vector[0], survival, density)
    if not np.all(density > 0):
        raise ArithmeticError("an interval has no density at these rates")
    return np.log(density) + left_out
