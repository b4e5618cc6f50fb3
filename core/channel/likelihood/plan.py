"""A mechanism's transitions and one record, in the form that the kernels take."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.channel.likelihood import kernels
from core.channel.likelihood.lanes import WIDE
from core.channel.likelihood.layout import Layout, lay_out
from core.types import Indices, Mask, Matrix, Vector

_NO_DEAD_TIME = 1e-30
"""Stands for a dead time of zero, by which the kernels would divide."""
_MOST_MEMORY = 1 << 27
"""Doubles in one thread's arena: 1 GiB."""


class Scheme(NamedTuple):
    """Q[source[n], target[n]] is rate n times scale[n]. The first `n_open` of the `n_states` states are open."""

    n_states: int
    n_open: int
    source: Indices
    target: Indices
    scale: Vector


class Groups(NamedTuple):
    """A record's intervals. `tcrit` is None for equilibrium vectors."""

    durations: Vector
    offsets: Indices
    tres: float
    tcrit: float | None


def scheme_of(q: Matrix, n_open: int) -> tuple[Scheme, Vector]:
    """The scheme of a Q matrix, and its rates."""
    q = np.asarray(q, dtype=float)
    if q.ndim != 2 or q.shape[0] != q.shape[1] or not 0 < n_open < len(q):
        raise ValueError(f"Q must be square, with open and shut states: it is {q.shape}, and n_open is {n_open}")
    if np.any(np.abs(q.sum(axis=1)) > 1e-6 * np.abs(q).sum(axis=1)):
        raise ValueError("each row of Q must add up to zero")
    source, target = np.nonzero(q * (1 - np.eye(len(q))))
    return Scheme(len(q), n_open, source, target, np.ones(source.size)), q[source, target]


def _recurrent(linked: Mask) -> Mask:
    """The states that every state leads to. Others, such as bound states with no ligand, are empty at equilibrium."""
    reach = linked | np.eye(len(linked), dtype=bool)
    for _ in range(len(linked).bit_length()):
        reach = reach @ reach
    return np.asarray(reach.all(axis=0))


def _aligned(array: NDArray[Any]) -> NDArray[Any]:
    """A copy in two dimensions that starts on a cache line."""
    room = np.empty(array.size + 8, array.dtype)
    copy = room[(-room.ctypes.data % 64) // 8 :][: array.size].reshape(np.atleast_2d(array).shape)
    copy[...] = array
    return copy


class Plan:
    """`states` lists the states in the kernels' order: open gates, other open states, shut gates, other shut states."""

    def __init__(self, scheme: Scheme, groups: Groups, nmax: int, by_state: bool = False) -> None:
        if nmax < 1:
            raise ValueError(f"nmax must be at least 1, not {nmax}")
        self.groups, self.nmax = groups, nmax
        linked = np.zeros((scheme.n_states,) * 2, bool)
        linked[scheme.source, scheme.target] |= scheme.scale != 0
        kept, shut = _recurrent(linked), np.arange(scheme.n_states) >= scheme.n_open
        crossing = linked & (shut[:, None] != shut) & kept[:, None]
        gate = kept if by_state else crossing.any(axis=0) | crossing.any(axis=1)
        self.states = np.array([i for i in np.lexsort((~gate, shut)) if kept[i]], dtype=np.int64)
        counts = [int((which & (shut == kind)).sum()) for which in (kept, gate) for kind in (False, True)]
        self.possible = min(counts) > 0
        self.m = max(1, min(counts[2:]))
        layout = lay_out(groups.durations, groups.offsets, groups.tres, nmax, self.m)
        self.chunk_rows = layout.parts[::2, 0].copy()
        place = np.zeros(scheme.n_states, np.int64)
        place[self.states] = np.arange(self.states.size)
        used = np.flatnonzero(kept[scheme.source] & (scheme.scale != 0))
        transitions = np.column_stack([used, place[scheme.source[used]], place[scheme.target[used]]])
        fields = self._fields(layout, counts) | {"transitions": transitions, "scale": scheme.scale[used].astype(float)}
        self._arrays = [_aligned(fields[name]) for name in kernels.FIELDS.split()]
        self.directory = np.array([(array.ctypes.data, *array.shape) for array in self._arrays], dtype=np.int64)

    def _fields(self, layout: Layout, counts: list[int]) -> dict[str, Any]:
        tres, tcrit = max(self.groups.tres, _NO_DEAD_TIME), self.groups.tcrit or 0.0
        piece_blocks = layout.chunks[-1] - layout.chunks[layout.first_piece_chunk]
        return layout._asdict() | {
            "counts": np.array(
                [*counts, self.nmax, layout.most_rows, layout.first_piece_chunk, self.groups.offsets.size - 1]
            ),
            "seconds": np.array([tres, tcrit, layout.longest[0], max(layout.longest[1], tcrit), *layout.long_time]),
            "products": np.zeros((piece_blocks * (self.m**2 + 1), WIDE)),
            "ends": np.ones((piece_blocks * 2 * self.m, WIDE)),
        }


class Workspace:
    """One thread's arena, which grows until the work fits."""

    def __init__(self) -> None:
        self.memory = np.empty(1 << 16)

    def run(self, directory: Indices, tasks: Indices, mode: int, rates: Vector, out: Vector) -> float:
        """`kernels.run_tasks`, for an `out` of zeros. ArithmeticError says why a likelihood cannot be computed."""
        while True:
            try:
                return kernels.run_tasks(directory, tasks, mode, rates, self.memory, out)
            except MemoryError:
                if self.memory.size >= _MOST_MEMORY:
                    raise ArithmeticError("so many states with such fast rates need too much memory") from None
                self.memory, out[:] = np.empty(2 * self.memory.size), 0.0
