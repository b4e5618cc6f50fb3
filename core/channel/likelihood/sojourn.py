"""The set-up: from a Q matrix to the tables of apparent openings and shuttings, and back again for the gradient."""

import math
from typing import NamedTuple

from core.channel.likelihood.algebra import Arena, add, empty, scaled, zeros
from core.channel.likelihood.clock import (
    Clock,
    chebyshev_map,
    make_clock,
    panel_edges,
)
from core.channel.likelihood.continuation import balanced_twin, continued_roots, is_balanced
from core.channel.likelihood.delay import sample, sample_back, solve_delayed, solve_delayed_back
from core.channel.likelihood.elimination import Factors, factor
from core.channel.likelihood.grid import Grid, band, block
from core.channel.likelihood.pencil import Pencil, Point, evaluate
from core.channel.likelihood.residues import Gated, expand, expand_back, resolvent, resolvent_back
from core.channel.likelihood.roots import real_roots
from core.channel.likelihood.series import Equation, Solution
from core.channel.likelihood.stay import Side, Stay, stay_in, stay_in_back
from core.channel.likelihood.tables import Table, TableAdjoint, degrees_needed, drop_cancelled
from core.compiled import routine, section


class Sojourn(NamedTuple):
    gated: Gated
    exact: Solution
    origin: Point  # W(0)
    factors: Factors  # of W(0)
    whole: Grid  # N integrated over all times
    roots: Grid
    table: Table


class Setup(NamedTuple):
    clock: Clock
    stays: tuple[Stay, Stay]
    sojourns: tuple[Sojourn, Sojourn]


@routine
def _guess_roots(arena: Arena, origin: Point, factors: Factors) -> Grid:
    """The pivots of W(0), over W′(0), are of the size of the roots. Slowest first."""
    k = origin.w.rows
    guesses = empty(arena, 1, k, 0.0)
    for i in range(k):
        guesses[i] = -factors.ldu[i, i] / origin.slope[factors.rows[i], factors.rows[i]]
        for j in range(i, 0, -1):
            if guesses[j] > guesses[j - 1]:
                guesses[j], guesses[j - 1] = guesses[j - 1], guesses[j]
    if not guesses[0] < -1e-290:
        raise ArithmeticError("sojourns longer than the dead time are too rare to compute")
    return guesses


@section
def _roots(arena: Arena, pencil: Pencil, twin: Pencil, balanced: bool, guesses: Grid, spans: int) -> Grid:
    """The roots that count once `spans` dead times have passed: the others have fallen by exp(−30) or more by then."""
    reach = 24.0 if spans > 1 else 30.0
    real = real_roots(arena, twin, guesses, reach)
    if spans == 0 and real.cols < pencil.q.rows:
        raise ArithmeticError("a root is too fast to find, and with nmax = 1 every root counts")
    if not balanced:
        return continued_roots(arena, pencil, twin, real, reach)
    roots = empty(arena, 1, real.cols, 0j)
    for i in range(real.cols):
        roots[i] = real[i]
    return roots


@section
def _exact(
    arena: Arena, clock: Clock, spans: int, q: Grid, side: Side, other: Side, gated: Gated, survived: Grid
) -> Solution:
    """F R(u) is the A block of Y, where Y′(u) = Y(u) Q − Y(u − τ) U_A L_F exp(Q_FF τ) and Y(0) = [F 0]."""
    m, k = gated.first.rows, q.rows
    start, probe, delayed = zeros(arena, m, k), zeros(arena, k, m), zeros(arena, m, k)
    add(block(start, 0, side.first, m, side.size), gated.first, 1.0)
    add(band(probe, side.first, side.size), gated.leave, 1.0)
    add(block(delayed, 0, other.first, m, other.size), survived, 1.0)
    return solve_delayed(arena, clock, spans, Equation(start, q, probe, delayed))


@section
def _sojourn(
    arena: Arena, clock: Clock, gated: Gated, exact: Solution, twin: Pencil, balanced: bool, spans: int, longest: float
) -> Sojourn:
    origin = evaluate(arena, gated.pencil, 0.0)
    factors = factor(arena, origin.w, True)
    roots = _roots(arena, gated.pencil, twin, balanced, _guess_roots(arena, origin, factors), spans)
    terms, matrices = expand(arena, gated, roots, longest, 3e-3 if balanced else 2e-2)
    series = sample(arena, exact, chebyshev_map(clock), gated.first.rows)
    if spans > 2:  # each dead time subtracts once more. With the sign turned, the same terms add up to their size
        start, q, probe, delayed = exact.equation
        sizes = solve_delayed(arena, clock, spans, Equation(start, q, probe, scaled(arena, delayed, -1.0)))
        drop_cancelled(series, sample(arena, sizes, chebyshev_map(clock), gated.first.rows), chebyshev_map(clock).rows)
    degrees = degrees_needed(arena, series, chebyshev_map(clock).rows)
    slowest = terms[0, 0] if terms.rows == 1 or terms[1, 2] == 0.0 else roots[0].real
    table = Table(series, degrees, panel_edges(arena, clock, spans), terms, matrices, slowest, not balanced)
    return Sojourn(gated, exact, origin, factors, resolvent(arena, gated, factors), roots, table)


@routine
def _clock(q: Grid, n_open: int, tres: float, balanced: bool) -> Clock:
    fastest, slowest_open, slowest_shut = 0.0, math.inf, math.inf
    for i in range(q.rows):
        fastest = max(fastest, -q[i, i])
        slowest_open = min(slowest_open, -q[i, i]) if i < n_open else slowest_open
        slowest_shut = min(slowest_shut, -q[i, i]) if i >= n_open else slowest_shut
    # Where flow is one-way, the shortest path can be many steps long, and each step takes a term of the series.
    return make_clock(
        tres, fastest * tres + (0.0 if balanced else 0.5 * q.rows), max(slowest_open, slowest_shut) * tres
    )


@section
def set_up(
    arena: Arena, q: Grid, sides: tuple[Side, Side], tres: float, nmax: int, longest: Grid, by_state: bool
) -> Setup:
    """Tables for openings and for shuttings, of up to `longest` seconds each.

    With `by_state`, every state must be a gate, and the tables hold R U in place of N.
    """
    m = max(sides[0].size, sides[1].size) if by_state else min(sides[0].gates, sides[1].gates)
    balanced = is_balanced(arena, q)
    clock = _clock(q, sides[0].size, tres, balanced)
    stays = (stay_in(arena, clock, q, sides[0], sides[1], m), stay_in(arena, clock, q, sides[1], sides[0], m))
    twin = q if balanced else balanced_twin(arena, q)
    return Setup(
        clock,
        stays,
        (
            _one_side(
                arena, clock, q, twin, balanced, sides[0], sides[1], stays[0], stays[1], nmax, longest[0], by_state
            ),
            _one_side(
                arena, clock, q, twin, balanced, sides[1], sides[0], stays[1], stays[0], nmax, longest[1], by_state
            ),
        ),
    )


@routine
def _one_side(
    arena: Arena,
    clock: Clock,
    q: Grid,
    twin: Grid,
    balanced: bool,
    side: Side,
    other: Side,
    stay: Stay,
    other_stay: Stay,
    nmax: int,
    longest: float,
    by_state: bool,
) -> Sojourn:
    m, first = stay.survived.rows, stay.survived
    if by_state:
        first = zeros(arena, m, side.size)
        for i in range(side.size):
            first[i, i] = 1.0
    gated = Gated(first, stay.leave, other_stay.pencil)
    exact = _exact(arena, clock, nmax - 1, q, side, other, gated, other_stay.survived)
    twin_pencil = gated.pencil if balanced else stay_in(arena, clock, twin, other, side, m).pencil
    return _sojourn(arena, clock, gated, exact, twin_pencil, balanced, nmax - 1, longest)


@routine
def blank_gated(arena: Arena, gated: Gated) -> Gated:
    """Zeros, to gather the derivatives by the parts of `gated`."""
    m, k, pencil = gated.first.rows, gated.first.cols, gated.pencil
    missed = zeros(arena, pencil.missed.rows, pencil.missed.cols)
    blank = Pencil(zeros(arena, k, k), pencil.gates, missed, pencil.nodes, zeros(arena, 1, pencil.gates), pencil.tres)
    return Gated(zeros(arena, m, k), zeros(arena, k, m), blank)


@section
def set_up_back(
    arena: Arena,
    setup: Setup,
    sides: tuple[Side, Side],
    d_tables: tuple[TableAdjoint, TableAdjoint],
    d_gated: tuple[Gated, Gated],
) -> Grid:
    """The derivative by each element of Q. `d_gated` comes with what the start and end vectors gave it."""
    clock, k = setup.clock, sides[0].size + sides[1].size
    d_q = zeros(arena, k, k)
    for own in range(2):
        sojourn, side, other, d, m = (
            setup.sojourns[own],
            sides[own],
            sides[1 - own],
            d_gated[own],
            d_gated[own].first.rows,
        )
        expand_back(arena, sojourn.gated, sojourn.table.terms, d_tables[own].terms, d)
        resolvent_back(arena, sojourn.gated, 0.0, sojourn.origin, sojourn.factors, d_tables[own].whole, d)
        d_seen = sample_back(arena, sojourn.exact, chebyshev_map(clock), d_tables[own].series)
        back = solve_delayed_back(arena, clock, sojourn.exact, d_seen, zeros(arena, m, k))
        add(d_q, back.q, 1.0)
        add(d.first, block(back.start, 0, side.first, m, side.size), 1.0)
        add(d.leave, band(back.probe, side.first, side.size), 1.0)
        add(d_gated[1 - own].first, block(back.delayed, 0, other.first, m, other.size), 1.0)
    for own in range(2):
        stay_in_back(
            arena,
            clock,
            setup.stays[own],
            sides[own],
            sides[1 - own],
            d_gated[own],
            d_gated[1 - own].pencil,
            d_q,
        )
    return d_q
