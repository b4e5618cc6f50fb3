"""W(s) = sI − H(s), whose inverse is the Laplace transform of R(u) (Hawkes, Jalali & Colquhoun 1992).

For the open states, H(s) = Q_AA + ∫₀^τ Ψ(v) exp(−sv) dv, where Ψ(v) = Q_AF exp(Q_FF v) Q_FA is the density of a missed
shutting of length v. The integral is a Gauss sum, good to rounding for every root. Ψ is zero except among the gates:
the states that have a transition to or from the other class. They come first.
"""

from typing import Any, NamedTuple

import numpy as np

from core.channel.likelihood.algebra import Arena, empty, filled, multiply, product, zeros
from core.channel.likelihood.elimination import Factors, backward, differences, size_of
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

    The row sums are s (1 + ∫ Q_AF exp(Q_FF v) 1 exp(−sv) dv) + exp(−sτ) Q_AF exp(Q_FF τ) 1, in which no rate is
    subtracted.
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
def add_bilinear(arena: Arena, d_h: Grid, x: Grid, factors: Factors, t: Grid, slow: bool) -> Grid:
    """Note in `d_h` that the objective moves by x dH y, where y, the answer, is what `backward` makes of t.

    For a slow s that is written in H's off-diagonal elements and W's row sums, which the last column is for, as the
    elimination itself is. Derivatives by the diagonal would cancel against the others, with the loss of all their
    digits.
    """
    k, y = t.cols, backward(arena, factors, t)
    spread = differences(arena, factors, t, y) if slow else y
    for i in range(k):
        d_h[i, k] -= x[i] * y[i] if slow else 0.0
        for j in range(k):
            d_h[i, j] += x[i] * spread[i if slow else 0, j]
    return y


@routine
def evaluate_back(arena: Arena, pencil: Pencil, s: Any, point: Point, d_h: Grid, d_slope: Grid, d: Pencil) -> None:
    """Add to the derivatives by the pencil's parts, from those by H(s), as `add_bilinear` notes them, and by H′(s)."""
    k, g, parts = pencil.q.rows, pencil.gates, point.decay.rows // 3
    d_sums, late = zeros(arena, point.decay.rows, pencil.missed.cols), np.exp(-s * pencil.tres)
    for i in range(k):
        for j in range(k):
            d.q[i, j] += d_h[i, j].real
    for i in range(g):
        d.escape[i] += (d_h[i, k] * late).real
        for j in range(g + 1):
            at, value, slope = i * (g + 1) + j, d_h[i, j] if j < g else d_h[i, k] * s, d_slope[i, j] if j < g else 0 * s
            d_sums[parts - 1, at], d_sums[2 * parts - 1, at] = -value.imag, -slope.imag
            d_sums[0, at], d_sums[parts, at] = value.real, slope.real
    multiply(d.missed, point.decay.T, d_sums, True)
