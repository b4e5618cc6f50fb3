"""The matrix N of an interval at u = t − τ, read from tables, WIDE intervals at a time.

A short interval, t < nmax τ, takes a Chebyshev series of the exact form. A long one takes the terms of the asymptotic
form, less the factor exp(slowest u), so that none underflows. A buffer holds a row of intervals as m² rows of lanes.
"""

import math
from typing import NamedTuple

import numpy as np

from core.channel.likelihood.algebra import Arena, empty, multiply, product_columns, zeros
from core.channel.likelihood.clock import MOST_DEGREES
from core.channel.likelihood.grid import Grid, address_of, band, block, grid_at, load, of_rows, row, scatter, store
from core.channel.likelihood.lanes import LOG2_E, WIDE, Lanes, cosine, exp2, leading, select, total, wide
from core.channel.likelihood.residues import DECAY, FREQUENCY, SINE
from core.compiled import inline, routine

_TRUNCATION = 2e-11


class Table(NamedTuple):
    series: Grid  # Chebyshev coefficients by panel and degree; a row is a flattened matrix
    degrees: Grid  # how many of them each panel needs
    edges: Grid  # of the panels
    terms: Grid
    matrices: Grid  # of the terms, flattened
    slowest: float
    cancels: bool  # whether the terms can cancel, as they do where flow is one-way and a sojourn is improbably short


class TableAdjoint(NamedTuple):
    """Derivatives of ln L."""

    series: Grid
    terms: Grid  # for each term, Σ dN × its function of u; and on the next row the same with a factor u
    whole: Grid
    lanes: Grid  # `terms`, while it is still spread over the lanes


class Scratch(NamedTuple):
    polynomials: Grid
    values: Grid
    gathered: Grid


@routine
def make_scratch(arena: Arena, entries: int) -> Scratch:
    return Scratch(empty(arena, MOST_DEGREES, WIDE, 0.0), empty(arena, entries, WIDE, 0.0), zeros(arena, WIDE, entries))


@routine
def blank_adjoint(arena: Arena, table: Table, m: int) -> TableAdjoint:
    moments = 2 * table.terms.rows
    series, lanes = zeros(arena, table.series.rows, m * m), zeros(arena, moments * m * m, WIDE)
    return TableAdjoint(series, zeros(arena, moments, m * m), zeros(arena, m, m), lanes)


@routine
def degrees_needed(arena: Arena, series: Grid, most: int) -> Grid:
    """For each panel, how many coefficients hold every element to _TRUNCATION of its smaller end value."""
    degrees = empty(arena, 1, series.rows // most, 0)
    for panel in range(degrees.cols):
        c, needed = band(series, panel * most, most), 2
        for e in range(c.cols):
            start, end = 0.0, 0.0
            for n in range(most - 1, -1, -1):
                start, end = c[n, e] - start, c[n, e] + end
            bound, n = _TRUNCATION * min(abs(start), abs(end)), most
            while n > needed and abs(c[n - 1, e]) <= bound:
                n -= 1
            needed = n
        degrees[panel] = needed
    return degrees


@routine
def drop_cancelled(series: Grid, sizes: Grid, most: int) -> None:
    """Make zero each panel by whose end the terms have cancelled to nine digits. An interval in one is a failure."""
    for top in range(0, series.rows, most):
        value, size = 0.0, 0.0
        for n in range(top, top + most):
            for e in range(series.cols):
                value, size = value + series[n, e], size + sizes[n, e]
        for n in range(top, top + most if value < 1e-9 * size else top):
            for e in range(series.cols):
                series[n, e] = 0.0


@inline
def _panel_rows(series: Grid, degrees: Grid, panel: int) -> Grid:
    return band(series, panel * (series.rows // degrees.cols), degrees[panel])


@inline
def _next_run(table: Table, times: Grid, first: int, polynomials: Grid) -> tuple[int, int]:
    """The panel of the interval `first`, and how many from it on share that panel.

    Writes their Chebyshev polynomials.
    """
    edges, panel = table.edges, 0
    while panel + 2 < edges.cols and times[first] >= edges[panel + 1]:
        panel += 1
    x = (load(times, 0, first, wide(0.0)) - edges[panel]) * (2.0 / (edges[panel + 1] - edges[panel])) - 1.0
    before, current = wide(1.0), x
    for n in range(table.degrees[panel]):
        store(polynomials, n, 0, before)
        before, current = current, (x + x) * current - before
    return panel, max(1, min(leading(x * x < 1.000000001), times.cols - first))


@routine
def fill_short(table: Table, times: Grid, slots: Grid, buffer: Grid, scratch: Scratch) -> None:
    """Write each short interval's matrix into the buffer, from its slot on. It is quickest when `times` is sorted.

    Lanes past the end of a run write rubbish, which later runs replace. So `times` and `slots` go on for WIDE places
    past their ends, with a slot that nothing reads.
    """
    first = 0
    while first < times.cols:
        panel, count = _next_run(table, times, first, scratch.polynomials)
        coefficients = _panel_rows(table.series, table.degrees, panel)
        product_columns(of_rows(scratch.values), coefficients.T, of_rows(scratch.polynomials), 0, False, wide(0.0))
        for e in range(scratch.values.rows):
            scatter(buffer, e, block(slots, 0, first, 1, WIDE), row(scratch.values, e))
        first += count


@routine
def fill_short_back(table: Table, times: Grid, slots: Grid, buffer: Grid, scratch: Scratch, d_series: Grid) -> None:
    """Take the short intervals' derivatives out of the buffer, leaving zeros, and add them to `d_series`."""
    first, flat = 0, grid_at(address_of(buffer), 1, buffer.rows * WIDE, 0, 0.0)
    while first < times.cols:
        panel, count = _next_run(table, times, first, scratch.polynomials)
        for n in range(count):
            slot = slots[first + n]
            for e in range(scratch.gathered.cols):
                scratch.gathered[n, e], flat[slot + e * WIDE] = flat[slot + e * WIDE], 0.0
        polynomials = block(scratch.polynomials, 0, 0, table.degrees[panel], count)
        multiply(_panel_rows(d_series, table.degrees, panel), polynomials, scratch.gathered, True)
        first += count


@inline
def _term_function(table: Table, t: int, u: Lanes) -> Lanes:
    decay, frequency = table.terms[t, DECAY] - table.slowest, table.terms[t, FREQUENCY]
    value = wide(1.0) if decay == 0.0 else exp2(u * (decay * LOG2_E))
    if frequency != 0.0 or table.terms[t, SINE]:
        value *= cosine(u * (frequency / (2 * math.pi)) - 0.25 * table.terms[t, SINE])
    return value


@routine
def _spoil_cancelled(table: Table, times: Grid, buffer: Grid, functions: Grid) -> None:
    """Make NaN the matrix of each interval whose terms have cancelled to nine digits."""
    count, entries = table.terms.rows, table.matrices.cols
    for i in range(times.rows):
        if times[i, 0] >= 0.0:
            size, value = wide(0.0), wide(0.0)
            for t in range(count):
                weight, function = 0.0, row(functions, i * count + t)
                for e in range(entries):
                    weight += abs(table.matrices[t, e])
                size += select(function > 0.0, weight, -weight) * function
            for e in range(entries):
                value += row(buffer, i * entries + e)
            spoiled = select(value < 1e-9 * size, select(row(times, i) > 0.0, math.nan, 1.0), 1.0)
            store(buffer, i * entries, 0, row(buffer, i * entries) * spoiled)


@routine
def fill_long(table: Table, times: Grid, buffer: Grid, functions: Grid) -> None:
    """Write the asymptotic matrices for rows of `times`, and keep the terms' functions of u.

    A negative row is all short.
    """
    count, entries = table.terms.rows, table.matrices.cols
    times, buffer, functions = of_rows(times), of_rows(buffer), of_rows(functions)
    for t in range(count):
        for i in range(times.rows):
            if times[i, 0] >= 0.0:
                store(functions, i * count + t, 0, _term_function(table, t, row(times, i)))
    for i in range(times.rows):
        if times[i, 0] >= 0.0:
            product_columns(
                band(buffer, i * entries, entries),
                table.matrices.T,
                band(functions, i * count, count),
                0,
                False,
                wide(0.0),
            )
    if table.cancels:
        _spoil_cancelled(table, times, buffer, functions)


@routine
def fill_long_back(table: Table, times: Grid, buffer: Grid, functions: Grid, lanes: Grid) -> None:
    """Add the derivatives in the buffer to each term's two moments, lane by lane, two elements at a time."""
    count, entries = table.terms.rows, table.matrices.cols
    for t in range(count):
        plain, timed = band(lanes, 2 * t * entries, entries), band(lanes, (2 * t + 1) * entries, entries)
        for a in range(0, entries, 2):
            b = min(a + 1, entries - 1)
            plain_a, plain_b, timed_a, timed_b = row(plain, a), row(plain, b), row(timed, a), row(timed, b)
            for i in range(times.rows):
                if times[i, 0] >= 0.0:
                    f, d_a, d_b = (
                        row(functions, i * count + t),
                        row(buffer, i * entries + a),
                        row(buffer, i * entries + b),
                    )
                    g = f * row(times, i)
                    plain_a, plain_b, timed_a, timed_b = (
                        plain_a + f * d_a,
                        plain_b + f * d_b,
                        timed_a + g * d_a,
                        timed_b + g * d_b,
                    )
            store(plain, a, 0, plain_a)
            store(plain, b, 0, plain_b)
            store(timed, a, 0, timed_a)
            store(timed, b, 0, timed_b)


@routine
def gather_lanes(d: TableAdjoint) -> None:
    for i in range(d.terms.rows):
        for e in range(d.terms.cols):
            d.terms[i, e] += total(row(d.lanes, i * d.terms.cols + e))


@routine
def tail_weights(arena: Arena, table: Table, u: float) -> tuple[Grid, Grid, float]:
    """What to weight the rows of `series`, and the terms, by for the integral of N from u on; and the log of a factor
    left out.

    Each term's weight is followed by that for its second moment.
    """
    panels, exact = table.degrees.cols, table.edges[table.degrees.cols]
    series, terms = zeros(arena, 1, table.series.rows if u < exact else 0), empty(arena, 1, 2 * table.terms.rows, 0.0)
    for panel in range(panels if u < exact else 0):
        width, top = table.edges[panel + 1] - table.edges[panel], panel * (table.series.rows // panels)
        angle = math.acos(min(1.0, max(-1.0, 2 * (u - table.edges[panel]) / width - 1)))
        for n in range(table.degrees[panel]):  # ∫ Tₙ from cos(angle) to 1
            below = (1 - math.cos((n - 1) * angle)) / (n - 1) if n != 1 else 0.0
            series[top + n] = width / 4 * ((1 - math.cos((n + 1) * angle)) / (n + 1) - below)
    start, left_out = max(u, exact), 0.0 if u < exact else table.slowest * u
    for t in range(table.terms.rows):
        s = complex(table.terms[t, DECAY], table.terms[t, FREQUENCY])
        plain = np.exp(s * start - left_out) / -s
        timed = plain * (start - 1 / s)
        terms[2 * t], terms[2 * t + 1] = (plain.imag, timed.imag) if table.terms[t, SINE] else (plain.real, timed.real)
    return series, terms, left_out
