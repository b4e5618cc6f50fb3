"""Linear differential equations with a delay, solved as series on equal panels of the dead time.

On a panel of width h, y(u₀ + xh) = exp(−ax) Σ cₙ xⁿ/n!, with c₀ = y(u₀) and cₙ₊₁ = cₙ (hQ + aI). With the shift a at
least h times the fastest exit rate, no term is negative, so small probabilities keep their relative precision. The shift
is one of a few fixed levels. Values at the panel's end, at Gauss nodes and as Chebyshev coefficients are then fixed linear
maps of the cₙ, and nothing divides by a difference of eigenvalues.
"""

import math
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, legendre

from core.channel.likelihood.algebra import Arena, add, empty, multiply, scaled, stacked, zeros
from core.channel.likelihood.grid import Grid, as_grid, band, block
from core.compiled import inline, routine
from core.types import Matrix

_SHIFTS = np.array([0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 5.0, 6.0])
_MOST_PANELS = 1 << 18


def _first_below(x: float, bound: float) -> int:
    return next(n for n in count(math.ceil(x) + 1) if x**n / math.factorial(n) < bound)


# The eigenvalues of hQ lie within 2a of zero, which bounds the errors of all three expansions.
_TERMS = np.array([_first_below(a, 1e-15 * math.exp(a)) for a in _SHIFTS])
_NODES = np.array([(_first_below(a / 2, 2e-14) + 1) // 2 for a in _SHIFTS])
_DEGREES = np.array([_first_below(a / 2, 5e-13) for a in _SHIFTS])
_GAUSS = 1
_CHEBYSHEV = _GAUSS + int(_NODES.max())
_ROWS = _CHEBYSHEV + int(_DEGREES.max())


def _maps(shift: float, nodes: int) -> Matrix:
    """Rows that take the cₙ to the end value, the weighted Gauss values and the Chebyshev coefficients. Last, the nodes."""
    powers = np.arange(_TERMS.max())

    def basis(x: Matrix) -> Matrix:
        return np.exp(-shift * x[:, None]) * x[:, None] ** powers / np.cumprod(np.maximum(powers, 1.0))

    gauss, weights = legendre.leggauss(nodes)
    points = chebyshev.chebpts1(48)
    maps = np.zeros((_ROWS + 1, powers.size))
    maps[0] = basis(np.ones(1))
    maps[_GAUSS : _GAUSS + nodes] = weights[:, None] / 2 * basis((gauss + 1) / 2)
    maps[_CHEBYSHEV:_ROWS] = (
        chebyshev.chebvander(points, _ROWS - _CHEBYSHEV - 1).T @ basis((points + 1) / 2) * 2 / points.size
    )
    maps[_CHEBYSHEV] /= 2
    maps[_ROWS, :nodes] = (gauss + 1) / 2
    return maps


_MAPS = np.concatenate([_maps(shift, nodes) for shift, nodes in zip(_SHIFTS, _NODES, strict=True)])


class Clock(NamedTuple):
    """How one dead time is cut into panels."""

    tres: float
    panels: int
    width: float
    level: int
    terms: int


@routine
def make_clock(tres: float, load: float) -> Clock:
    """`load` is at least the fastest exit rate times the dead time."""
    if not load < _MOST_PANELS * _SHIFTS[-1]:
        raise ArithmeticError("a rate is too fast for the dead time")
    panels, level = 1 + int(load / _SHIFTS[-1]), 0
    while as_grid(_SHIFTS)[level] * panels < load:
        level += 1
    return Clock(tres, panels, tres / panels, level, as_grid(_TERMS)[level])


@inline
def _map(clock: Clock, first: int, rows: int) -> Grid:
    return block(as_grid(_MAPS), clock.level * (_ROWS + 1) + first, 0, rows, clock.terms)


@inline
def gauss_map(clock: Clock) -> Grid:
    """Values at a panel's Gauss nodes, times weights that add up to one."""
    return _map(clock, _GAUSS, as_grid(_NODES)[clock.level])


@inline
def gauss_nodes(clock: Clock) -> Grid:
    return _map(clock, _ROWS, 1)


@inline
def chebyshev_map(clock: Clock) -> Grid:
    return _map(clock, _CHEBYSHEV, as_grid(_DEGREES)[clock.level])


class Solution(NamedTuple):
    """Y′(u) = Y(u) Q − N(u − τ) D, where N = Y P is what is seen of Y, and is zero before time zero."""

    step: Grid  # hQ + aI
    probe: Grid  # P
    delayed: Grid  # −hD
    series: Grid  # the cₙ of Y, by panel, term and row
    seen: Grid  # the cₙ of N, likewise
    end: Grid  # Y at the end


@routine
def solve_delayed(arena: Arena, clock: Clock, spans: int, start: Grid, q: Grid, probe: Grid, delayed: Grid) -> Solution:
    """The solution over `spans` dead times, from Y(0) = `start`."""
    m, size = start.rows, start.rows * clock.terms
    step, delayed = scaled(arena, q, clock.width), scaled(arena, delayed, -clock.width)
    for i in range(q.rows):
        step[i, i] += as_grid(_SHIFTS)[clock.level]
    panels = spans * clock.panels
    series = empty(arena, panels * size + m, q.rows, 0.0)
    seen = empty(arena, panels * size, probe.cols, 0.0)
    for i in range(m):
        for j in range(series.stride):
            block(series, 0, 0, m, series.stride)[i, j] = start[i, j] if j < start.cols else 0.0
    for panel in range(panels):
        c, late = band(series, panel * size, size), panel >= clock.panels
        if late:
            multiply(band(c, m, size - m), band(seen, (panel - clock.panels) * size, size - m), delayed, False)
        _recur(c, m, step, late)
        multiply(band(seen, panel * size, size), c, probe, False)
        multiply(stacked(band(c, size, m), m), _map(clock, 0, 1), stacked(c, m), False)
    return Solution(step, probe, delayed, series, seen, band(series, panels * size, m))


@routine
def _recur(c: Grid, m: int, step: Grid, keep: bool) -> None:
    for first in range(m, c.rows, m):
        multiply(band(c, first, m), band(c, first - m, m), step, keep)


class SolutionAdjoint(NamedTuple):
    start: Grid
    q: Grid
    probe: Grid
    delayed: Grid


@routine
def solve_delayed_back(arena: Arena, clock: Clock, solution: Solution, d_seen: Grid, d_end: Grid) -> SolutionAdjoint:
    """Derivatives by the inputs of `solve_delayed`, from those by `seen`, which are overwritten, and by `end`."""
    m, k = solution.end.rows, solution.end.cols
    size = m * clock.terms
    step, probe = scaled(arena, solution.step.T, 1.0), scaled(arena, solution.probe.T, 1.0)
    delayed = scaled(arena, solution.delayed.T, 1.0)
    d_q, d_probe, d_delayed = zeros(arena, k, k), zeros(arena, k, probe.rows), zeros(arena, delayed.cols, k)
    d_start, d_c = scaled(arena, d_end, 1.0), empty(arena, size, k, 0.0)
    for panel in range(d_seen.rows // size - 1, -1, -1):
        c, d_n, d_later = (
            band(solution.series, panel * size, size),
            band(d_seen, panel * size, size),
            band(d_c, m, size - m),
        )
        multiply(stacked(d_c, m), _map(clock, 0, 1).T, stacked(d_start, m), False)
        multiply(d_c, d_n, probe, True)
        for first in range(size - m, 0, -m):
            multiply(band(d_c, first - m, m), band(d_c, first, m), step, True)
        multiply(d_probe, c.T, d_n, True)
        multiply(d_q, band(c, 0, size - m).T, d_later, True)
        if panel >= clock.panels:
            earlier = (panel - clock.panels) * size
            multiply(band(d_seen, earlier, size - m), d_later, delayed, True)
            multiply(d_delayed, band(solution.seen, earlier, size - m).T, d_later, True)
        add(d_start, d_start, -1.0)
        add(d_start, band(d_c, 0, m), 1.0)
    return SolutionAdjoint(d_start, scaled(arena, d_q, clock.width), d_probe, scaled(arena, d_delayed, -clock.width))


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
