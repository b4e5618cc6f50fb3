"""Solving the equation with a delay by whichever method the clock asks for, and reading its solution."""

from core.channel.likelihood.algebra import Arena, empty, multiply, zeros
from core.channel.likelihood.clock import Clock
from core.channel.likelihood.graded import solve_graded, solve_graded_back
from core.channel.likelihood.grid import Grid, band
from core.channel.likelihood.series import Equation, Solution, solve_by_series, solve_by_series_back
from core.compiled import routine


@routine
def solve_delayed(arena: Arena, clock: Clock, spans: int, equation: Equation) -> Solution:
    """The solution over `spans` dead times."""
    if clock.doublings and spans:
        return solve_graded(arena, clock, spans, equation)
    return solve_by_series(arena, clock, spans, equation)


@routine
def solve_delayed_back(arena: Arena, clock: Clock, solution: Solution, d_seen: Grid, d_end: Grid) -> Equation:
    """The derivatives by the equation's parts, from those by `seen`, which are overwritten, and by `end`."""
    if clock.doublings and solution.seen.rows:
        return solve_graded_back(arena, clock, solution, d_seen, d_end)
    return solve_by_series_back(arena, clock, solution, d_seen, d_end)


@routine
def sample(arena: Arena, solution: Solution, linear_map: Grid, rows: int) -> Grid:
    """Apply a map to the series of the first `rows` rows of N. A row of the answer is one such matrix, flattened."""
    m, cols, terms = solution.end.rows, solution.seen.cols, linear_map.cols
    panels = solution.seen.rows // (m * terms)
    out, flat = empty(arena, panels * linear_map.rows, rows * cols, 0.0), zeros(arena, terms, rows * cols)
    for panel in range(panels):
        for i in range(rows):
            for j in range(cols):
                for n in range(terms):
                    flat[n, i * cols + j] = solution.seen[(panel * terms + n) * m + i, j]
        multiply(band(out, panel * linear_map.rows, linear_map.rows), linear_map, flat, False)
    return out


@routine
def sample_back(arena: Arena, solution: Solution, linear_map: Grid, d_out: Grid) -> Grid:
    """The derivative by `seen`, from that by the answer of `sample`."""
    m, cols, terms = solution.end.rows, solution.seen.cols, linear_map.cols
    d_seen, flat = zeros(arena, solution.seen.rows, cols), empty(arena, terms, d_out.cols, 0.0)
    for panel in range(d_out.rows // linear_map.rows):
        multiply(flat, linear_map.T, band(d_out, panel * linear_map.rows, linear_map.rows), False)
        for i in range(d_out.cols // cols):
            for j in range(cols):
                for n in range(terms):
                    d_seen[(panel * terms + n) * m + i, j] = flat[n, i * cols + j]
    return d_seen
