"""The equation of `series.py` for very fast rates, at a cost that grows only with their logarithm.

The Y of successive dead times, side by side, obey an ordinary equation whose generator has Q on its diagonal and −PD
above it. Its exponential steps across a panel, and is squared each time the panels double in width. A fast mode has
died away by the time that panels are too wide to follow it.
"""

from core.channel.likelihood.algebra import Arena, add, copy, empty, multiply, product, scaled, times, zeros
from core.channel.likelihood.clock import STEPS, Clock, doublings_at, make_clock
from core.channel.likelihood.grid import Grid, band, block
from core.channel.likelihood.series import (
    Equation,
    Solution,
    recur,
    recur_back,
    solve_by_series,
    solve_by_series_back,
)
from core.compiled import routine, section


@routine
def _first_step(arena: Arena, clock: Clock, spans: int, equation: Equation) -> tuple[Clock, Solution]:
    """The series whose end is the exponential of the generator over the shortest step."""
    k = equation.q.rows
    identity, generator = zeros(arena, spans * k, spans * k), zeros(arena, spans * k, spans * k)
    for i in range(spans * k):
        identity[i, i] = 1.0
    for at in range(0, spans * k, k):
        add(block(generator, at, at, k, k), equation.q, 1.0)
        if at:
            add(block(generator, at - k, at, k, k), product(arena, equation.probe, equation.delayed), -1.0)
    short = make_clock(clock.width / STEPS, 0.2, 0.0)
    return short, solve_by_series(
        arena, short, 1, Equation(identity, generator, zeros(arena, spans * k, 0), band(identity, 0, 0))
    )


@routine
def _lost_in(arena: Arena, q: Grid, h: float) -> Grid:
    """1 − exp(Qh) 1 for a short step, by its own series."""
    lost, term = zeros(arena, 1, q.rows), zeros(arena, 1, q.rows)
    for i in range(q.rows):
        for j in range(q.rows):
            term[i] -= q[i, j]
    weight = 1.0
    for n in range(1, 12):
        weight /= n
        term = scaled(arena, term, h)
        add(lost, term, weight)
        term = times(arena, term, q.T)
    return lost


@routine
def _square(arena: Arena, step: Grid, lost: Grid, out: Grid) -> None:
    """Square a step, and make the rows of its diagonal blocks add up to 1 − `lost`.

    Left alone, the rounding error of those sums would double with each squaring.
    """
    k = lost.cols
    multiply(out, step, step, False)
    add(lost, times(arena, lost, block(step, 0, 0, k, k).T), 1.0)
    for i in range(out.rows):
        first, kept = i - i % k, 0.0
        for j in range(first, first + k):
            kept += out[i, j]
        for j in range(first, first + k if kept > 0.5 else first):
            out[i, j] *= (1.0 - lost[i % k]) / kept


@section
def solve_graded(arena: Arena, clock: Clock, spans: int, equation: Equation) -> Solution:
    m, k = equation.start.rows, equation.q.rows
    wide, size, panels = spans * k, m * clock.terms, spans * clock.panels
    steps, starts = empty(arena, (clock.doublings + 1) * wide, wide, 0.0), zeros(arena, m, wide)
    copy(steps, _first_step(arena, clock, spans, equation)[1].end)
    lost = _lost_in(arena, equation.q, clock.width / STEPS)
    for at in range(0, steps.rows - wide, wide):
        _square(arena, band(steps, at, wide), lost, band(steps, at + wide, wide))
    series, seen = empty(arena, panels * size, wide, 0.0), empty(arena, panels * size, equation.probe.cols, 0.0)
    end = equation.start
    for span in range(spans):
        add(block(starts, 0, span * k, m, k), end, 1.0)
        for panel in range(clock.panels):
            top = (span * clock.panels + panel) * size
            c = band(series, top, size)
            copy(c, band(series, top - m, m) if panel else starts)
            recur(c, m, band(steps, doublings_at(clock, panel) * wide, wide), False)
            multiply(band(seen, top, size), block(c, 0, span * k, size, k), equation.probe, False)
            end = block(c, size - m, span * k, m, k)
    return Solution(equation, steps, series, seen, end)


@section
def _steps_back(
    arena: Arena, clock: Clock, spans: int, solution: Solution, d_steps: Grid, d_starts: Grid, d_probe: Grid
) -> Equation:
    """From the derivatives by the squared steps, back through the squarings and the first step."""
    equation, k, wide = solution.equation, solution.equation.q.rows, d_steps.cols
    for at in range(d_steps.rows - 2 * wide, -1, -wide):
        step, d_square = band(solution.step, at, wide), band(d_steps, at + wide, wide)
        multiply(band(d_steps, at, wide), d_square, scaled(arena, step.T, 1.0), True)
        multiply(band(d_steps, at, wide), step.T, d_square, True)
    short, first = _first_step(arena, clock, spans, equation)
    d_generator = solve_by_series_back(arena, short, first, first.seen, band(d_steps, 0, wide)).q
    d_q, d_above, d_delayed = zeros(arena, k, k), zeros(arena, k, k), zeros(arena, equation.delayed.rows, k)
    for at in range(0, wide, k):
        add(d_q, block(d_generator, at, at, k, k), 1.0)
        if at:
            add(d_above, block(d_generator, at - k, at, k, k), -1.0)
    if spans > 1:
        multiply(d_probe, d_above, scaled(arena, equation.delayed.T, 1.0), True)
        multiply(d_delayed, equation.probe.T, d_above, False)
    return Equation(block(d_starts, 0, 0, d_starts.rows, k), d_q, d_probe, d_delayed)


@section
def solve_graded_back(arena: Arena, clock: Clock, solution: Solution, d_seen: Grid, d_end: Grid) -> Equation:
    m, k, wide, probe = d_end.rows, d_end.cols, solution.step.cols, solution.equation.probe
    size, spans = m * clock.terms, wide // k
    d_steps, d_starts, d_probe = (
        zeros(arena, solution.step.rows, wide),
        zeros(arena, m, wide),
        zeros(arena, k, probe.cols),
    )
    d_c = empty(arena, size, wide, 0.0)
    for span in range(spans - 1, -1, -1):
        d_y, placed = zeros(arena, m, wide), zeros(arena, probe.cols, wide)
        add(block(d_y, 0, span * k, m, k), d_end, 1.0)
        add(block(placed, 0, span * k, probe.cols, k), probe.T, 1.0)
        for panel in range(clock.panels - 1, -1, -1):
            top, at = (span * clock.panels + panel) * size, doublings_at(clock, panel) * wide
            c, d_n = band(solution.series, top, size), band(d_seen, top, size)
            multiply(d_c, d_n, placed, False)
            add(band(d_c, size - m, m), d_y, 1.0)
            multiply(d_probe, block(c, 0, span * k, size, k).T, d_n, True)
            recur_back(c, d_c, m, scaled(arena, band(solution.step, at, wide).T, 1.0), band(d_steps, at, wide))
            copy(d_y, band(d_c, 0, m))
        add(d_starts, d_y, 1.0)
        d_end = block(d_starts, 0, span * k, m, k)
    return _steps_back(arena, clock, spans, solution, d_steps, d_starts, d_probe)
