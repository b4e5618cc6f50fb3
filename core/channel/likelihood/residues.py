"""The asymptotic form of F R(u) U: the sum of the residues of F W(s)⁻¹ U exp(su) at the roots.

A root on its own is a pole, with the residue c r / (r W′ c). Roots that are equal or nearly so have no null vectors of
their own to speak of, and without detailed balance not even a full set. Their residues are summed by the trapezoidal
rule on a circle around them. Either way the sum is Σ Z exp(su), and its derivative that of the residues of
W⁻¹ dH W⁻¹ exp(su), which stays finite as roots meet.
"""

import math
from typing import Any, NamedTuple

from core.channel.likelihood.algebra import Arena, add_outer, dot, empty, filled, times, zeros
from core.channel.likelihood.elimination import (
    Factors,
    factor,
    flipped,
    forward,
    last_pivot,
    null_seed,
    null_vector,
    reciprocal,
    size_of,
    solve,
)
from core.channel.likelihood.grid import Grid, band, block, like_of
from core.channel.likelihood.pencil import Pencil, Point, add_bilinear, evaluate, evaluate_back, is_slow
from core.compiled import inline, routine, section

DECAY, FREQUENCY, SINE, OWNER, _WEIGHT, _WEIGHT_IMAG = range(6)
"""Columns of a table of terms. A term is exp(decay u) times cos(frequency u) or, on the next row, the sine."""
_CIRCLE = 32


class Gated(NamedTuple):
    """F W(s)⁻¹ U, or the derivatives by its parts."""

    first: Grid  # F
    leave: Grid  # U
    pencil: Pencil


class Pole(NamedTuple):
    s: Any
    point: Point
    factors: Factors
    right: Grid  # c
    left: Grid  # r, scaled so that r W′ c = 1


@routine
def _pole(arena: Arena, pencil: Pencil, s: Any) -> Pole:
    """The null vectors at a root. The last pivot gives a Newton step, which brings the root to rounding."""
    for attempt in range(3):
        point = evaluate(arena, pencil, s)
        factors = factor(arena, point.w, is_slow(pencil, s))
        right, left = null_vector(arena, factors), null_vector(arena, flipped(factors))
        scale = reciprocal(dot(times(arena, left, point.slope), right))
        step = last_pivot(factors) * scale
        if size_of(step) < 1e-3 * size_of(s):
            s -= step
        if attempt == 2 or size_of(step) < 1e-11 * size_of(s):
            break
    if not size_of(step) < 1e-5 * size_of(s) and size_of(s) * pencil.tres < 10.0:
        raise ArithmeticError("a root of det W is not one")
    for i in range(left.cols):
        left[i] *= scale
    return Pole(s, point, factors, right, left)


@routine
def resolvent(arena: Arena, gated: Gated, factors: Factors) -> Grid:
    """F W⁻¹ U, from the factors of W."""
    out = filled(arena, gated.first.rows, gated.leave.cols, factors.ldu[0, 0])
    for i in range(out.rows):
        values = times(arena, solve(arena, flipped(factors), band(gated.first, i, 1), False), gated.leave)
        for j in range(out.cols):
            out[i, j] = values[j]
    return out


@routine
def resolvent_back(arena: Arena, gated: Gated, s: Any, point: Point, factors: Factors, d_out: Grid, d: Gated) -> None:
    k, like = gated.pencil.q.rows, d_out[0, 0]
    d_h = filled(arena, k, k + 1, like)
    for i in range(d_out.rows):
        x = solve(arena, flipped(factors), band(gated.first, i, 1), False)
        t = forward(arena, factors, times(arena, band(d_out, i, 1), gated.leave.T), False)
        y = add_bilinear(arena, d_h, x, factors, t, is_slow(gated.pencil, s))
        for j in range(k):
            d.first[i, j] += y[j].real
        add_outer(d.leave, x, band(d_out, i, 1), like_of(1.0, like))
    evaluate_back(arena, gated.pencil, s, point, d_h, filled(arena, k, k, like), d.pencil)


@routine
def _pole_back(arena: Arena, gated: Gated, s: Any, moments: Grid, d: Gated) -> None:
    """`moments` stacks Σ dN exp(su) on Σ dN u exp(su), where dN is the derivative by the matrix of an interval.

    With W⁻¹ = Z/(s′ − s) + P + … near the root, the residue moves by Z dH′ Z + Z dH P + P dH Z, and the root by r dH c.
    P = (I − Z W′) W⁻ (I − W′ Z) − ½ (r W″ c) Z, for any generalised inverse W⁻.
    """
    _, point, factors, c, r = _pole(arena, gated.pencil, s)
    m, k, one = gated.first.rows, c.cols, like_of(1.0, s)
    entered, left = times(arena, c, gated.first.T), times(arena, r, gated.leave)
    d_entered, d_left = times(arena, left, band(moments, 0, m).T), times(arena, entered, band(moments, 0, m))
    add_outer(d.first, d_entered, c, one)
    add_outer(d.leave, r, d_left, one)
    x, y, weight = times(arena, d_entered, gated.first), times(arena, d_left, gated.leave.T), dot(d_left, left)
    r_slope, slope_c = times(arena, r, point.slope), times(arena, c, point.slope.T)
    for i in range(k):
        x[i], y[i] = x[i] - weight * r_slope[i], y[i] - weight * slope_c[i]
    d_h, d_slope, slow = filled(arena, k, k + 1, s), filled(arena, k, k, s), is_slow(gated.pencil, s)
    x, y = (
        solve(arena, flipped(factors), x, True),
        add_bilinear(arena, d_h, r, factors, forward(arena, factors, y, True), slow),
    )
    along = dot(times(arena, entered, band(moments, m, m)), left) - dot(r_slope, y) - dot(x, slope_c)
    along -= weight * dot(times(arena, r, point.curve), c)
    for i in range(k):
        x[i] += along * r[i]
    add_bilinear(arena, d_h, x, factors, null_seed(arena, factors), slow)
    add_outer(d_slope, r, c, weight)
    evaluate_back(arena, gated.pencil, s, point, d_h, d_slope, d.pencil)


@routine
def _circle(roots: Grid, owner: Grid, i: int, longest: float, near: float, tres: float) -> float:
    """The radius of a circle about root i that takes in its close neighbours, which it marks; 0 for a root on its own.

    The rule is good to 1e-12 when all else is 2.5 times further from the centre, or nearer, and the radius times the
    longest time at which these roots count is under 5. Zero stays outside, so that the terms can be integrated.
    """
    centre = roots[i]
    limit = min(-centre.real, 1 / tres, 12 * max(1 / longest, (roots[0].real - centre.real) / 40))
    inner, outer, closest = 0.0, 0.0, math.inf
    for j in range(roots.cols):
        distance = abs(roots[j] - centre)
        if j != i:
            closest = min(closest, distance)
            limit = min(limit, distance) if owner[j] >= 0 else limit
    if closest > near * abs(centre):
        return 0.0
    for j in range(roots.cols):
        distance, beyond = abs(roots[j] - centre), limit
        for other in range(roots.cols):
            beyond = min(beyond, abs(roots[other] - centre)) if abs(roots[other] - centre) > distance else beyond
        if j != i and 6 * distance < beyond and distance >= inner:
            inner, outer = distance, beyond
    for j in range(roots.cols):
        owner[j] = i if abs(roots[j] - centre) < outer / 2.5 else owner[j]
    return outer / 2.5


@routine
def _record(terms: Grid, matrices: Grid, count: int, s: Any, weight: complex, z: Grid, owner: int) -> int:
    """Write Re[z exp(su)] as one real term or two, and give the new count. A pole has no `weight`."""
    for sine in range(2 if isinstance(s, complex) else 1):
        terms[count, DECAY], terms[count, FREQUENCY], terms[count, SINE] = s.real, s.imag, sine
        terms[count, OWNER], terms[count, _WEIGHT], terms[count, _WEIGHT_IMAG] = owner, weight.real, weight.imag
        for i in range(z.rows):
            for j in range(z.cols):
                value = z[i, j] * weight if weight != 0 else z[i, j] + 0j
                matrices[count, i * z.cols + j] = -value.imag if sine else value.real
        count += 1
    return count


@routine
def _record_pole(arena: Arena, gated: Gated, terms: Grid, matrices: Grid, count: int, s: Any, owner: int) -> int:
    pole = _pole(arena, gated.pencil, s)
    z = filled(arena, gated.first.rows, gated.leave.cols, s)
    add_outer(z, times(arena, pole.right, gated.first.T), times(arena, pole.left, gated.leave), like_of(1.0, s))
    return _record(terms, matrices, count, pole.s, 0j, z, owner)


@section
def expand(arena: Arena, gated: Gated, roots: Grid, longest: float, near: float) -> tuple[Grid, Grid]:
    """The terms, and the flattened matrix of each, for u up to `longest`.

    Roots within the fraction `near` are close.
    """
    pencil, owner, radius, most = gated.pencil, empty(arena, 1, roots.cols, 0), zeros(arena, 1, roots.cols), 0
    for i in range(roots.cols):
        owner[i] = -1
    for i in range(roots.cols):
        if owner[i] < 0:
            radius[i] = _circle(roots, owner, i, longest, near, pencil.tres)
            owner[i], most = i, most + (2 * _CIRCLE if radius[i] > 0.0 else 2)
    terms, matrices, count = empty(arena, most, 6, 0.0), zeros(arena, most, gated.first.rows * gated.leave.cols), 0
    for i in range(roots.cols):
        mark, real = arena[0], roots[i].imag == 0.0
        if radius[i] > 0.0:
            for node in range(
                _CIRCLE // 2 if real else _CIRCLE
            ):  # about a real centre, the lower half mirrors the upper
                angle = (2 * node + 1) * math.pi / _CIRCLE
                arm = radius[i] * complex(math.cos(angle), math.sin(angle))
                s = roots[i] + arm
                z = resolvent(arena, gated, factor(arena, evaluate(arena, pencil, s).w, is_slow(pencil, s)))
                count = _record(terms, matrices, count, s, arm * ((2 if real else 1) / _CIRCLE), z, i)
                arena[0] = mark
        elif owner[i] == i and real:
            count = _record_pole(arena, gated, terms, matrices, count, roots[i].real, i)
        elif owner[i] == i:
            count = _record_pole(arena, gated, terms, matrices, count, roots[i], i)
        arena[0] = mark
    return band(terms, 0, count), band(matrices, 0, count)


@inline
def _moments(arena: Arena, d_terms: Grid, t: int, m: int, weight: Any) -> Grid:
    """The two moments of term t, one above the other, times `weight`.

    Row 2t of `d_terms` is the first, 2t + 1 the second.
    """
    out = empty(arena, 2 * m, m, weight)
    for i in range(2 * m):
        for j in range(m):
            order, entry = i // m, i % m * m + j
            sine = d_terms[2 * t + 2 + order, entry] if isinstance(weight, complex) else 0.0
            out[i, j] = weight * like_of(complex(d_terms[2 * t + order, entry], sine), weight)
    return out


@section
def expand_back(arena: Arena, gated: Gated, terms: Grid, d_terms: Grid, d: Gated) -> None:
    """Add to the derivatives by F, U and the pencil, from the moments that the sweep gathered for each term."""
    m, pencil = gated.first.rows, gated.pencil
    for t in range(terms.rows):
        mark, s = arena[0], complex(terms[t, DECAY], terms[t, FREQUENCY])
        weight = complex(terms[t, _WEIGHT], terms[t, _WEIGHT_IMAG])
        if terms[t, SINE]:
            continue
        if weight != 0:
            point = evaluate(arena, pencil, s)
            factors = factor(arena, point.w, is_slow(pencil, s))
            resolvent_back(
                arena, gated, s, point, factors, block(_moments(arena, d_terms, t, m, weight), 0, 0, m, m), d
            )
        elif t + 1 < terms.rows and terms[t + 1, SINE]:
            _pole_back(arena, gated, s, _moments(arena, d_terms, t, m, 1 + 0j), d)
        else:
            _pole_back(arena, gated, s.real, _moments(arena, d_terms, t, m, 1.0), d)
        arena[0] = mark
