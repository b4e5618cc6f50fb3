"""Gaussian elimination for matrices whose diagonal nearly cancels the rest of each row, as a Q matrix's does.

The row sums ride along as one more column, and the diagonal is rebuilt from them at each step (Grassmann, Taksar &
Heyman 1985). Occupancies that span many decades, and roots far slower than the rates, then keep their precision.
"""

from typing import Any, NamedTuple

from core.channel.likelihood.algebra import Arena, empty, filled
from core.channel.likelihood.grid import Grid, band
from core.compiled import inline, routine


class Factors(NamedTuple):
    """L D U in one grid, with the row and the column that each position came from. Only the last pivot may be zero."""

    ldu: Grid
    rows: Grid
    cols: Grid


@inline
def size_of(value: Any) -> float:
    return float(abs(value.real) + abs(value.imag))


@routine
def _swap_rows(w: Grid, order: Grid, a: int, b: int) -> None:
    order[a], order[b] = order[b], order[a]
    for j in range(w.cols):
        w[a, j], w[b, j] = w[b, j], w[a, j]


@inline
def _choose(w: Grid, p: int, by_sums: bool) -> tuple[int, int]:
    """The largest diagonal element left or, where that is too small, the largest opposite pair.

    Neither depends on how the states are scaled (Bunch & Parlett 1971).
    """
    k, best, a, b = w.rows, -1.0, p, p
    for i in range(p, k):
        if by_sums:
            w[i, i] = 0.0
            rest = w[i, k]
            for j in range(p, k):
                rest -= w[i, j]
            w[i, i] = rest
        if size_of(w[i, i]) > best:
            best, a, b = size_of(w[i, i]), i, i
    if k - p > 2:
        best = 16 * best * best
        for i in range(p, k):
            for j in range(i + 1, k):
                if size_of(w[i, j] * w[j, i]) > best:
                    best, a, b = size_of(w[i, j] * w[j, i]), i, j
    return a, b


@routine
def factor(arena: Arena, w: Grid, by_sums: bool) -> Factors:
    """Factor the k × k matrix in `w`, in place. Column k holds its row sums, which only `by_sums` reads."""
    k, order = w.rows, empty(arena, 2, w.rows, 0)
    rows, cols = band(order, 0, 1), band(order, 1, 1)
    for i in range(k):
        rows[i] = cols[i] = i
    paired = False
    for p in range(k):
        a, b = (p, p) if paired else _choose(w, p, by_sums)
        paired = a != b
        if a != p:
            _swap_rows(w, rows, p, a)
            _swap_rows(w.T, cols, p, a)
        if paired:
            _swap_rows(w, rows, p + 1, b)
            _swap_rows(w.T, cols, p + 1, b)
            _swap_rows(w.T, cols, p, p + 1)
        inverse = reciprocal(w[p, p])
        for i in range(p + 1, k):
            w[i, p] *= inverse
            for j in range(p + 1, k + 1):
                w[i, j] -= w[i, p] * w[p, j]
        for j in range(p + 1, k):
            w[p, j] *= inverse
    return Factors(w, rows, cols)


@inline
def reciprocal(value: Any) -> Any:
    """1 / value, which is not finite at zero: numba's complex division would raise."""
    scale = 1.0 / size_of(value)
    unit = value * scale
    return unit.conjugate() * (scale / (unit.real**2 + unit.imag**2))


@inline
def flipped(factors: Factors) -> Factors:
    """The factors of the transpose."""
    return Factors(factors.ldu.T, factors.cols, factors.rows)


@inline
def last_pivot(factors: Factors) -> Any:
    return factors.ldu[factors.rows.cols - 1, factors.rows.cols - 1]


@routine
def forward(arena: Arena, factors: Factors, b: Grid, singular: bool) -> Grid:
    """D⁻¹ L⁻¹ b: the first half of solving W x = b. For a singular W it leads to one of the solutions."""
    k = factors.rows.cols
    t = empty(arena, 1, k, factors.ldu[0, 0])
    for i in range(k):
        t[i] = b[factors.rows[i]]
        for j in range(i):
            t[i] -= factors.ldu[i, j] * t[j]
    for i in range(k):
        t[i] = 0.0 if singular and i == k - 1 else t[i] * reciprocal(factors.ldu[i, i])
    return t


@routine
def backward(arena: Arena, factors: Factors, t: Grid) -> Grid:
    """U⁻¹ t: the second half."""
    x = empty(arena, 1, t.cols, t[0])
    for i in range(t.cols - 1, -1, -1):
        value = t[i]
        for j in range(i + 1, t.cols):
            value -= factors.ldu[i, j] * x[factors.cols[j]]
        x[factors.cols[i]] = value
    return x


@inline
def solve(arena: Arena, factors: Factors, b: Grid, singular: bool) -> Grid:
    """x with W x = b, each held as a row."""
    return backward(arena, factors, forward(arena, factors, b, singular))


@inline
def null_seed(arena: Arena, factors: Factors) -> Grid:
    """What `backward` makes into an x with W x = 0, for a singular W."""
    t = filled(arena, 1, factors.rows.cols, factors.ldu[0, 0])
    t[t.cols - 1] = 1.0
    return t


@inline
def null_vector(arena: Arena, factors: Factors) -> Grid:
    return backward(arena, factors, null_seed(arena, factors))


@routine
def differences(arena: Arena, factors: Factors, t: Grid, x: Grid) -> Grid:
    """x[j] − x[i] at (i, j), for the x that `backward` makes of t, without subtracting them.

    Within a set of states that is seldom left, x is the same to many digits, and derivatives depend on the rest.
    """
    k, ldu, cols = t.cols, factors.ldu, factors.cols
    out = filled(arena, k, k, t[0])
    for p in range(k - 2, -1, -1):
        leak = ldu[p, k] * reciprocal(ldu[p, p])
        for j in range(p + 1, k):
            value = t[p] - leak * x[cols[j]]
            for n in range(p + 1, k):
                value -= ldu[p, n] * out[cols[j], cols[n]]
            out[cols[j], cols[p]], out[cols[p], cols[j]] = value, -value
    return out


@routine
def balance_of(arena: Arena, flows: Grid) -> Factors:
    """Factors whose left null vector is stationary under the off-diagonal `flows`."""
    k = flows.rows
    w = filled(arena, k, k + 1, 0.0)
    for i in range(k):
        for j in range(k):
            w[i, j] = -flows[i, j]
    return factor(arena, w, True)
