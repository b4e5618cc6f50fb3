"""The real roots of det W(s) for a mechanism in detailed balance, all at once, one to a lane.

W(s) is then similar to a symmetric matrix that rises with s, so its negative pivots count the roots above s. The counts
bracket every root, repeated ones included, and Aberth's (1973) iteration moves within the brackets.
"""

import math

from core.channel.likelihood.algebra import Arena, empty, product_columns, zeros
from core.channel.likelihood.grid import Grid, block, narrow_at, store
from core.channel.likelihood.lanes import LOG2_E, NARROW, WIDE, Lanes, exp2, narrow, select, wide
from core.channel.likelihood.pencil import Pencil
from core.compiled import inline, routine

_SEARCHING, _FOUND, _TOO_FAST = 0.0, 1.0, 2.0
_AT, _LOW, _HIGH, _STATUS, _COUNT, _SLOPE = range(6)
_STRIDE = 8.0
"""How far below its bracket's top a root is sought, in units of 1/τ: counts get noisy as exp(−sτ) grows."""


@inline
def _put(grid: Grid, i: int, value: Lanes, slope: Lanes) -> None:
    store(grid, i, 0, value)
    store(grid, i, NARROW, slope)


@inline
def _get(grid: Grid, i: int) -> tuple[Lanes, Lanes]:
    return narrow_at(grid, i, 0), narrow_at(grid, i, NARROW)


@inline
def _assemble(pencil: Pencil, s: Lanes, decay: Grid, sums: Grid, w: Grid) -> None:
    """What `pencil.evaluate` gives, for a lane of s at once. Each row of `w` is an element, then its derivative."""
    k, g = pencil.q.rows, pencil.gates
    for n in range(decay.rows):
        value = exp2(s * (-LOG2_E * pencil.nodes[n]))
        _put(decay, n, value, value * -pencil.nodes[n])
    product_columns(sums, pencil.missed.T, decay, 0, False, wide(0.0))
    late = exp2(s * (-LOG2_E * pencil.tres))
    for i in range(k):
        for j in range(k):
            value, slope = narrow(-pencil.q[i, j]), narrow(0.0)
            if i < g and j < g:
                h, h_slope = _get(sums, i * (g + 1) + j)
                value, slope = value - h, slope - h_slope
            if i == j:
                value, slope = value + s, slope + 1.0
            _put(w, i * (k + 1) + j, value, slope)
        value, slope = s, narrow(1.0)
        if i < g:
            h, h_slope = _get(sums, i * (g + 1) + g)
            escape = late * pencil.escape[i]
            value, slope = s + s * h + escape, 1.0 + h + s * h_slope - pencil.tres * escape
        _put(w, i * (k + 1) + k, value, slope)


@inline
def _eliminate(w: Grid, k: int, s: Lanes, tres: float) -> tuple[Lanes, Lanes]:
    """The number of negative pivots, and d ln det W / ds.

    Next to a zero of any pivot but the last, rounding swamps the later ones. The count is then −1.
    """
    count, log_slope, doubt = narrow(0.0), narrow(0.0), narrow(0.0)
    slow = s * tres > -1.0
    for p in range(k):
        top = p * (k + 1)
        rest, rest_slope = _get(w, top + k)
        for j in range(p + 1, k):
            value, slope = _get(w, top + j)
            rest, rest_slope = rest - value, rest_slope - slope
        pivot, pivot_slope = _get(w, top + p)
        pivot, pivot_slope = select(slow, rest, pivot), select(slow, rest_slope, pivot_slope)
        pivot = select(pivot * pivot > 0.0, pivot, s * -1e-17)
        inverse = 1.0 / pivot
        count, log_slope = count + select(pivot < 0.0, 1.0, 0.0), log_slope + pivot_slope * inverse
        if p + 1 < k:
            steepness = pivot_slope * inverse * s
            doubt += steepness * steepness
        for i in range(p + 1, k):
            value, slope = _get(w, i * (k + 1) + p)
            ratio = value * inverse
            ratio_slope = (slope - ratio * pivot_slope) * inverse
            for j in range(p + 1, k + 1):
                above, above_slope = _get(w, top + j)
                value, slope = _get(w, i * (k + 1) + j)
                _put(w, i * (k + 1) + j, value - ratio * above, slope - ratio * above_slope - ratio_slope * above)
    return select(doubt < 1e20, count, -1.0), log_slope


@inline
def _narrow_brackets(state: Grid, k: int) -> None:
    for trial in range(k):
        s = state[_AT, trial]
        if state[_STATUS, trial] == _SEARCHING and state[_COUNT, trial] >= 0:
            for i in range(k):
                if state[_LOW, i] < s < state[_HIGH, i]:
                    state[_LOW if i < state[_COUNT, trial] else _HIGH, i] = s


@inline
def _advance(state: Grid, i: int, k: int, bisect: bool, tres: float, reach: float) -> None:
    """Move root i by Aberth's step if that heads for it and stays in its bracket, or else halve the bracket."""
    s, low, high = state[_AT, i], state[_LOW, i], state[_HIGH, i]
    slope, nearest = state[_SLOPE, i], -s
    for j in range(k):
        gap = s - state[_AT, j]
        if j != i and state[_STATUS, j] != _TOO_FAST:
            nearest = min(nearest, abs(gap))
            slope -= 1.0 / gap if gap != 0.0 else 0.0
    step = -1.0 / slope
    floor = (state[_AT, 0] if state[_STATUS, 0] == _FOUND else state[_HIGH, 0]) - reach / tres
    heading = state[_COUNT, i] == (i + 1 if step > 0.0 else i)
    settled = abs(step) < 1e-6 * min(nearest, 1.0 / tres)
    if settled and heading:
        state[_AT, i], state[_STATUS, i] = s + step, _FOUND
    elif high - low < -1e-8 * high:
        state[_AT, i], state[_STATUS, i] = (low + high) / 2, _FOUND
    elif high <= floor and state[_STATUS, 0] == _FOUND:
        state[_STATUS, i] = _TOO_FAST
    elif state[_COUNT, i] < 0 and not bisect:
        state[_AT, i] = s * (1 + (2e-9 if s - low > high - s else -2e-9))
    else:
        s += step
        if bisect or settled or not low < s < high:
            s = -math.sqrt(-low) * math.sqrt(-high) if high < 0.0 else low / 16
        state[_AT, i] = max(s, high - _STRIDE / tres, floor)


@routine
def real_roots(arena: Arena, pencil: Pencil, guesses: Grid, reach: float) -> Grid:
    """The roots, slowest first, to about twelve digits. Those more than `reach`/τ below the slowest are left out."""
    k, g = pencil.q.rows, pencil.gates
    state = zeros(arena, 6, k)
    decay, sums = empty(arena, pencil.nodes.cols, WIDE, 0.0), empty(arena, g * (g + 1), WIDE, 0.0)
    w = empty(arena, k * (k + 1), WIDE, 0.0)
    lowest = 0.0
    for i in range(k):
        lowest = min(lowest, 2.001 * pencil.q[i, i])
    for i in range(k):
        state[_AT, i], state[_LOW, i] = (
            max(guesses[i] * 0.9993, -_STRIDE / pencil.tres * (i + 1) / k, 0.99 * lowest),
            lowest,
        )
    for iteration in range(400):
        for first in range(0, k, NARROW):
            s = narrow_at(state, _AT, first)
            _assemble(pencil, s, decay, sums, w)
            count, log_slope = _eliminate(w, k, s, pencil.tres)
            store(state, _COUNT, first, count)
            store(state, _SLOPE, first, log_slope)
        _narrow_brackets(state, k)
        searching, found = 0, 0
        for i in range(k):
            if state[_STATUS, i] == _SEARCHING:
                _advance(state, i, k, iteration > 10 and iteration % 2 == 0, pencil.tres, reach)
            searching += state[_STATUS, i] == _SEARCHING
            found += state[_STATUS, i] == _FOUND
        if searching == 0:
            return block(state, _AT, 0, 1, found)
    raise ArithmeticError("the roots of det W did not converge")
