"""The roots of det W(s) without detailed balance, where they can be complex.

They are the continuations of the real roots of a balanced mechanism, (Q + Q*)/2 with Q* the time reversal of Q, as its
W is blended into the true one. A root that turns complex brings its conjugate along.
"""

import math

from core.channel.likelihood.algebra import Arena, empty, filled, scaled, zeros
from core.channel.likelihood.elimination import balance_of, factor, flipped, null_vector, reciprocal, solve
from core.channel.likelihood.grid import Grid, band, block
from core.channel.likelihood.pencil import Pencil, evaluate, is_slow
from core.compiled import routine, section


@routine
def is_balanced(arena: Arena, q: Grid) -> bool:
    """Whether every cycle obeys microscopic reversibility, to nine digits."""
    k = q.rows
    weight, queue, reached = zeros(arena, 1, k), filled(arena, 1, k, 0), 1
    weight[0] = 1.0
    for head in range(k):
        i = queue[head]
        for j in range(k):
            if j != i and (q[i, j] > 0.0 or q[j, i] > 0.0):
                flow = weight[i] * q[i, j]
                if weight[j] == 0.0 and reached < k:
                    weight[j], queue[reached] = flow / q[j, i], j
                    reached += 1
                if not abs(flow - weight[j] * q[j, i]) < 1e-9 * flow:
                    return False
    return True


@routine
def balanced_twin(arena: Arena, q: Grid) -> Grid:
    occupancy, twin = null_vector(arena, flipped(balance_of(arena, q))), scaled(arena, q, 0.5)
    for i in range(q.rows):
        for j in range(q.rows):
            twin[i, j] += 0.5 * q[j, i] * (occupancy[j] / occupancy[i])
    return twin


@routine
def _log_slope(arena: Arena, pencil: Pencil, twin: Pencil, blend: float, s: complex) -> complex:
    """d ln det W / ds = tr(W⁻¹ W′), with the share `blend` of the twin's W."""
    mark, k = arena[0], pencil.q.rows
    point = evaluate(arena, pencil, s)
    if blend > 0.0:
        other = evaluate(arena, twin, s)
        for i in range(k):
            for j in range(k + 1):
                point.w[i, j] = (1 - blend) * point.w[i, j] + blend * other.w[i, j]
            for j in range(k):
                point.slope[i, j] = (1 - blend) * point.slope[i, j] + blend * other.slope[i, j]
    factors, trace = flipped(factor(arena, point.w, is_slow(pencil, s))), 0j
    for i in range(k):
        trace += solve(arena, factors, band(point.slope, i, 1), False)[i]
    arena[0] = mark
    return trace


@section
def _aberth_step(arena: Arena, pencil: Pencil, twin: Pencil, blend: float, roots: Grid, i: int) -> float:
    """Move root i, and give the relative size of its step."""
    slope = _log_slope(arena, pencil, twin, blend, roots[i])
    if not math.isfinite(abs(slope)):
        return 0.0
    for j in range(roots.cols):
        slope -= reciprocal(roots[i] - roots[j]) if roots[i] != roots[j] else 0j
    step = reciprocal(slope)
    roots[i] -= step
    return float(abs(step) / min(abs(roots[i]), 10 / pencil.tres))


@routine
def _refine(arena: Arena, pencil: Pencil, twin: Pencil, blend: float, roots: Grid, tolerance: float, most: int) -> bool:
    """Aberth's iteration, in place. A root rests once its step is small. They have settled if a round of all agrees."""
    sizes, everyone = empty(arena, 1, roots.cols, 0.0), True
    for _ in range(most):
        moved = False
        for i in range(roots.cols):
            if everyone or sizes[i] > tolerance:
                sizes[i] = _aberth_step(arena, pencil, twin, blend, roots, i)
                if not math.isfinite(sizes[i]):
                    return False
                moved = moved or sizes[i] > tolerance
        if everyone and not moved:
            return True
        everyone = not moved
    return False


@routine
def _with_conjugates(roots: Grid, count: int, least: float) -> int:
    """Add each missing conjugate that is at least the fraction `least` off the real axis, and give the new count."""
    for i in range(count):
        mirror = roots[i].conjugate()
        lonely = abs(mirror.imag) > least * abs(mirror)
        for j in range(count):
            lonely = lonely and abs(roots[j] - mirror) > abs(mirror.imag) / 2
        if lonely and count < roots.cols:
            roots[count] = mirror
            count += 1
    return count


@routine
def _without_fast(roots: Grid, count: int, depth: float) -> int:
    """Sort the roots, slowest first, and count those within `depth` of the slowest."""
    for i in range(1, count):
        for j in range(i, 0, -1):
            if roots[j].real > roots[j - 1].real:
                roots[j], roots[j - 1] = roots[j - 1], roots[j]
    while roots[count - 1].real < roots[0].real - depth:
        count -= 1
    return count


@section
def continued_roots(arena: Arena, pencil: Pencil, twin: Pencil, start: Grid, reach: float) -> Grid:
    """Follow the twin's roots, `start`, to those of `pencil`.

    No step may move one by 1/τ, or it could land on a stranger.
    """
    count, blend, keep = start.cols, 1.0, 0.0
    roots, trial = filled(arena, 1, 2 * pencil.q.rows, 0j), empty(arena, 1, 2 * pencil.q.rows, 0j)
    for i in range(count):
        roots[i] = start[i]
    mark = arena[0]
    for _ in range(2000):
        arena[0] = mark
        for i in range(count):  # off the real axis and off each other, which the iteration would never leave
            trial[i] = roots[i] + 1e-3 * min(abs(roots[i]), 1 / pencil.tres) * complex(
                math.cos(1 + 2.4 * i), math.sin(1 + 2.4 * i)
            )
        settled = _refine(arena, pencil, twin, blend * keep, block(trial, 0, 0, 1, count), 1e-3, 30)
        for i in range(count):
            settled = settled and abs(trial[i] - roots[i]) * pencil.tres < 1.0
        if not settled:
            keep = math.sqrt(keep) if keep > 0.0 else 0.25
            if keep > 1 - 1e-9:
                break
            continue
        for i in range(count):
            roots[i] = trial[i]
        count = _without_fast(roots, count, reach / pencil.tres)
        if keep == 0.0:
            return _polished(arena, pencil, roots, count, reach)
        count = _with_conjugates(roots, count, 2e-2)
        blend, keep = blend * keep, keep * keep if keep > 0.1 else 0.0
    raise ArithmeticError("the complex roots of det W could not be followed")


@section
def _polished(arena: Arena, pencil: Pencil, roots: Grid, count: int, reach: float) -> Grid:
    _refine(arena, pencil, pencil, 0.0, block(roots, 0, 0, 1, count), 1e-9, 40)
    for i in range(count):
        if abs(roots[i].imag) < 1e-10 * abs(roots[i]):
            roots[i] = roots[i].real
    count = _without_fast(roots, _with_conjugates(roots, count, 1e-5), reach / pencil.tres)
    if not abs(roots[0].imag) < -1e-2 * roots[0].real:
        raise ArithmeticError("the slowest root of det W, which is real, was lost")
    return block(roots, 0, 0, 1, count)
