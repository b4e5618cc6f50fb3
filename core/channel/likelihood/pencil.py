"""W(s) = sI − H(s), whose inverse is the Laplace transform of R(u) (Hawkes, Jalali & Colquhoun 1992).

For the open states, H(s) = Q_AA + ∫₀^τ Ψ(v) exp(−sv) dv, where Ψ(v) = Q_AF exp(Q_FF v) Q_FA is the density of a missed
shutting of length v. The integral is a Gauss sum, good to rounding for every root. Ψ is zero except among the gates: the
states that have a transition to or from the other class. They come first.
"""

from typing import Any, NamedTuple

import numpy as np

from core.channel.likelihood.algebra import Arena, empty, filled, multiply, product, zeros
from core.channel.likelihood.elimination import size_of
from core.channel.likelihood.grid import Grid, like_of
from core.compiled import inline, routine


class Pencil(NamedTuple):
    q: Grid  # Q_AA
    gates: int
    missed: Grid  # for each node v, weight × [Ψ(v) | Q_AF exp(Q_FF v) 1], flattened
    nodes: Grid
    escape: Grid  # Q_AF exp(Q_FF τ) 1
    tres: float


class Point(NamedTuple):
    """The pencil at one s."""

    w: Grid  # W(s), then a column of its row sums
    slope: Grid  # W′(s)
    curve: Grid  # W″(s), among the gates
    decay: Grid  # by node: the real and imaginary parts of exp(−sv), then of its first two derivatives by s


@inline
def is_slow(pencil: Pencil, s: Any) -> bool:
    """Whether W(s) is best eliminated by its row sums. Further out they are differences of terms in exp(−sτ)."""
    return size_of(s) * pencil.tres < 1.0


@routine
def evaluate(arena: Arena, pencil: Pencil, s: Any) -> Point:
    """W and its derivatives at a real or complex s.

    The row sums are s (1 + ∫ Q_AF exp(Q_FF v) 1 exp(−sv) dv) + exp(−sτ) Q_AF exp(Q_FF τ) 1, in which no rate is subtracted.
    """
    k, g, parts = pencil.q.rows, pencil.gates, 2 if isinstance(s, complex) else 1
    decay = empty(arena, 3 * parts, pencil.nodes.cols, 0.0)
    for n in range(decay.cols):
        value = np.exp(-s * pencil.nodes[n])
        for order in range(3):
            decay[order * parts + parts - 1, n] = value.imag
            decay[order * parts, n] = value.real
            value *= -pencil.nodes[n]
    sums = product(arena, decay, pencil.missed)
    w, slope, curve = empty(arena, k, k + 1, s), filled(arena, k, k, s), empty(arena, g, g, s)
    for i in range(k):
        for j in range(k):
            w[i, j] = -pencil.q[i, j]
        w[i, i] += s
        w[i, k], slope[i, i] = s, 1.0
    late = np.exp(-s * pencil.tres)
    for i in range(g):
        for j in range(g):
            w[i, j] -= _joined(sums, 0, i * (g + 1) + j, s)
            slope[i, j] -= _joined(sums, 1, i * (g + 1) + j, s)
            curve[i, j] = -_joined(sums, 2, i * (g + 1) + j, s)
        w[i, k] += s * _joined(sums, 0, i * (g + 1) + g, s) + late * pencil.escape[i]
    return Point(w, slope, curve, decay)


@inline
def _joined(parts: Grid, order: int, j: int, like: Any) -> Any:
    if isinstance(like, complex):
        return like_of(complex(parts[2 * order, j], parts[2 * order + 1, j]), like)
    return like_of(parts[order, j], like)


@routine
def evaluate_back(
    arena: Arena, pencil: Pencil, point: Point, d_h: Grid, d_slope: Grid, d_q: Grid, d_missed: Grid
) -> None:
    """Add to the derivatives by `q` and `missed`, for an objective that moves by Re Σ (d_h dH(s) + d_slope dH′(s))."""
    g, parts = pencil.gates, point.decay.rows // 3
    d_sums = zeros(arena, point.decay.rows, d_missed.cols)
    for i in range(d_h.rows):
        for j in range(d_h.cols):
            d_q[i, j] += d_h[i, j].real
            if i < g and j < g:
                at = i * (g + 1) + j
                d_sums[parts - 1, at], d_sums[2 * parts - 1, at] = -d_h[i, j].imag, -d_slope[i, j].imag
                d_sums[0, at], d_sums[parts, at] = d_h[i, j].real, d_slope[i, j].real
    multiply(d_missed, point.decay.T, d_sums, True)
