"""A linear differential equation with a delay, solved as a series on each of the dead time's equal panels.

On a panel of width h, y(u₀ + xh) = exp(−ax) Σ cₙ xⁿ/n!, with c₀ = y(u₀) and cₙ₊₁ = cₙ (hQ + aI). With the shift a at
least h times the fastest exit rate, no term is negative, so small probabilities keep their relative precision. Nothing
divides by a difference of eigenvalues.
"""

from typing import NamedTuple

from core.channel.likelihood.algebra import Arena, copy, empty, multiply, scaled, stacked, zeros
from core.channel.likelihood.clock import Clock, end_map, shift_of
from core.channel.likelihood.grid import Grid, band
from core.compiled import routine


class Equation(NamedTuple):
    """Y′(u) = Y(u) Q − N(u − τ) D, where N = Y P is what is seen of Y, and is zero before time zero.

    The same tuple holds the derivatives by these.
    """

    start: Grid  # Y(0)
    q: Grid
    probe: Grid  # P
    delayed: Grid  # D


class Solution(NamedTuple):
    equation: Equation
    step: Grid  # what takes one term of a panel to the next
    series: Grid  # the terms of Y, by panel, term and row
    seen: Grid  # the terms of N, likewise
    end: Grid  # Y at the end


@routine
def recur(c: Grid, m: int, step: Grid, keep: bool) -> None:
    """Make each m rows of `c` those before them times `step`; with `keep`, add that."""
    for first in range(m, c.rows, m):
        multiply(band(c, first, m), band(c, first - m, m), step, keep)


@routine
def recur_back(c: Grid, d_c: Grid, m: int, transposed_step: Grid, d_step: Grid) -> None:
    for first in range(c.rows - m, 0, -m):
        multiply(band(d_c, first - m, m), band(d_c, first, m), transposed_step, True)
    multiply(d_step, band(c, 0, c.rows - m).T, band(d_c, m, c.rows - m), True)


@routine
def solve_by_series(arena: Arena, clock: Clock, spans: int, equation: Equation) -> Solution:
    """The solution over `spans` dead times."""
    m, k, size, panels = equation.start.rows, equation.q.rows, equation.start.rows * clock.terms, spans * clock.panels
    step, delayed = scaled(arena, equation.q, clock.width), scaled(arena, equation.delayed, -clock.width)
    for i in range(k):
        step[i, i] += shift_of(clock)
    series, seen = empty(arena, panels * size + m, k, 0.0), empty(arena, panels * size, equation.probe.cols, 0.0)
    copy(series, equation.start)
    for panel in range(panels):
        c, late = band(series, panel * size, size), panel >= clock.panels
        if late:
            multiply(band(c, m, size - m), band(seen, (panel - clock.panels) * size, size - m), delayed, False)
        recur(c, m, step, late)
        multiply(band(seen, panel * size, size), c, equation.probe, False)
        multiply(stacked(band(c, size, m), m), end_map(clock), stacked(c, m), False)
    return Solution(equation, step, series, seen, band(series, panels * size, m))


@routine
def solve_by_series_back(arena: Arena, clock: Clock, solution: Solution, d_seen: Grid, d_end: Grid) -> Equation:
    equation, m, k = solution.equation, d_end.rows, d_end.cols
    size, delayed = m * clock.terms, scaled(arena, equation.delayed.T, -clock.width)
    step, probe = scaled(arena, solution.step.T, 1.0), scaled(arena, equation.probe.T, 1.0)
    d_q, d_probe, d_delayed = zeros(arena, k, k), zeros(arena, k, probe.rows), zeros(arena, delayed.cols, k)
    d_start, d_c = scaled(arena, d_end, 1.0), empty(arena, size, k, 0.0)
    for panel in range(solution.seen.rows // size - 1, -1, -1):
        c, d_n = band(solution.series, panel * size, size), band(d_seen, panel * size, size)
        multiply(stacked(d_c, m), end_map(clock).T, stacked(d_start, m), False)
        multiply(d_c, d_n, probe, True)
        multiply(d_probe, c.T, d_n, True)
        recur_back(c, d_c, m, step, d_q)
        if panel >= clock.panels:
            earlier, d_later = (panel - clock.panels) * size, band(d_c, m, size - m)
            multiply(band(d_seen, earlier, size - m), d_later, delayed, True)
            multiply(d_delayed, band(solution.seen, earlier, size - m).T, d_later, True)
        copy(d_start, band(d_c, 0, m))
    return Equation(d_start, scaled(arena, d_q, clock.width), d_probe, scaled(arena, d_delayed, -clock.width))
