"""Panels of the dead time, and fixed linear maps from the numbers that describe a function on one.

Usually panels are equal, and those numbers are the cₙ of exp(−ax) Σ cₙ xⁿ/n! for x from 0 to 1, where the shift a is
one of a few levels. With very fast rates the first panels double in width, and the numbers are equally spaced values.
The maps give the value at the panel's end, the values at Gauss nodes, and Chebyshev coefficients.
"""

import math
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, legendre

from core.channel.likelihood.algebra import Arena, empty
from core.channel.likelihood.grid import Grid, as_grid, block
from core.compiled import inline, routine
from core.types import Matrix, Vector

_SHIFTS = np.array([0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 5.0, 6.0])
_GRADED = len(_SHIFTS)
_PANEL_LOAD = float(_SHIFTS[-1])
_MOST_EQUAL_PANELS = 48
_MOST_LOAD = 1e9
"""Rounding costs each interval about 1e-16 times the load."""
STEPS = 96
"""Steps across a graded panel: enough for a least-squares series of the highest degree to be well conditioned."""


def _first_below(x: float, bound: float) -> int:
    return next(n for n in count(math.ceil(x) + 1) if x**n / math.factorial(n) < bound)


# The eigenvalues of hQ lie within 2a of zero, which bounds the errors of all three expansions.
_TERMS = np.array([_first_below(a, 1e-15 * math.exp(a)) for a in _SHIFTS] + [STEPS + 1])
_NODES = np.array([(_first_below(a / 2, 2e-14) + 1) // 2 for a in (*_SHIFTS, _PANEL_LOAD)])
_DEGREES = np.array([_first_below(a / 2, 5e-13) for a in (*_SHIFTS, _PANEL_LOAD)])
MOST_DEGREES = int(_DEGREES.max())
_GAUSS = 1
_CHEBYSHEV = _GAUSS + int(_NODES.max())
_ROWS = _CHEBYSHEV + MOST_DEGREES


def _series_basis(shift: float, x: Vector) -> Matrix:
    powers = np.arange(STEPS + 1)
    return np.asarray(np.exp(-shift * x[:, None]) * x[:, None] ** powers / np.cumprod(np.maximum(powers, 1.0)))


def _sample_basis(x: Vector) -> Matrix:
    fit = np.linalg.pinv(chebyshev.chebvander(np.linspace(-1, 1, STEPS + 1), MOST_DEGREES - 1))
    return np.asarray(chebyshev.chebvander(2 * x - 1, MOST_DEGREES - 1) @ fit)


def _maps(basis: Callable[[Vector], Matrix], nodes: int) -> Matrix:
    """Rows for the end value, the weighted Gauss values and the Chebyshev coefficients. Last, the Gauss nodes."""
    gauss, weights = legendre.leggauss(nodes)
    points = chebyshev.chebpts1(48)
    maps = np.zeros((_ROWS + 1, STEPS + 1))
    maps[0] = basis(np.ones(1))
    maps[_GAUSS : _GAUSS + nodes] = weights[:, None] / 2 * basis((gauss + 1) / 2)
    maps[_CHEBYSHEV:_ROWS] = (
        chebyshev.chebvander(points, MOST_DEGREES - 1).T @ basis((points + 1) / 2) * 2 / points.size
    )
    maps[_CHEBYSHEV] /= 2
    maps[_ROWS, :nodes] = (gauss + 1) / 2
    return maps


_BASES: list[Callable[[Vector], Matrix]] = [*(partial(_series_basis, shift) for shift in _SHIFTS), _sample_basis]
_MAPS = np.concatenate([_maps(basis, nodes) for basis, nodes in zip(_BASES, _NODES, strict=True)])


class Clock(NamedTuple):
    tres: float
    panels: int  # in one dead time
    width: float  # of the first panel
    doublings: int  # of the width, from the third panel on
    level: int
    terms: int  # numbers that describe a panel


@routine
def make_clock(tres: float, load: float, slow_load: float) -> Clock:
    """Panels for rates of up to `load`/τ. Where they are graded, the widest must follow a fall at `slow_load`/τ."""
    if not load < _MOST_LOAD:
        raise ArithmeticError("a rate is too fast for the dead time")
    panels, doublings, level = 1 + int(load / _PANEL_LOAD), 0, 0
    if panels > _MOST_EQUAL_PANELS:
        equal = 8 + int(min(slow_load, 750.0) / _PANEL_LOAD)  # a greater fall underflows
        while (equal << doublings) < panels:
            doublings += 1
        if doublings:
            return Clock(tres, equal + doublings, tres / (equal << doublings), doublings, _GRADED, STEPS + 1)
    while level + 1 < _GRADED and as_grid(_SHIFTS)[level] * panels < load:
        level += 1
    return Clock(tres, panels, tres / panels, 0, level, as_grid(_TERMS)[level])


@inline
def doublings_at(clock: Clock, panel: int) -> int:
    return min(max(panel - 1, 0), clock.doublings)


@inline
def width_of(clock: Clock, panel: int) -> float:
    return clock.width * (1 << doublings_at(clock, panel))


@routine
def panel_edges(arena: Arena, clock: Clock, spans: int) -> Grid:
    """Where the panels of `spans` dead times begin, and where the last ends."""
    edges = empty(arena, 1, spans * clock.panels + 1, 0.0)
    edges[0] = 0.0
    for span in range(spans):
        for panel in range(clock.panels):
            at = span * clock.panels + panel
            edges[at + 1] = edges[at] + width_of(clock, panel) if panel + 1 < clock.panels else (span + 1) * clock.tres
    return edges


@inline
def shift_of(clock: Clock) -> float:
    return float(as_grid(_SHIFTS)[min(clock.level, _GRADED - 1)])


@inline
def _map(clock: Clock, first: int, rows: int) -> Grid:
    return block(as_grid(_MAPS), clock.level * (_ROWS + 1) + first, 0, rows, clock.terms)


@inline
def end_map(clock: Clock) -> Grid:
    return _map(clock, 0, 1)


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
