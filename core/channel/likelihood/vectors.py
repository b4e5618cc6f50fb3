"""The vectors that start and end a group, in the gates' coordinates."""

from typing import NamedTuple

from core.channel.likelihood.algebra import Arena, add, add_outer, dot, multiply, product, scaled, times, zeros
from core.channel.likelihood.elimination import Factors, backward, differences, factor, flipped, forward, null_vector
from core.channel.likelihood.grid import Grid, address_of, band, grid_at
from core.channel.likelihood.residues import Gated
from core.channel.likelihood.sojourn import Setup
from core.channel.likelihood.tables import TableAdjoint, tail_weights
from core.compiled import inline, routine, section


class Vectors(NamedTuple):
    start: Grid
    end: Grid
    log_scale: float  # of a factor left out of `end`
    survival: tuple[Grid, Grid]  # L exp(Q_AA τ) 1, which takes the place of a column of ones, for each class
    factors: Factors
    entry: Grid  # stationary under N_A N_F, unscaled
    tail: Grid  # N_F integrated from tcrit on
    scale: float  # that `start` was divided by


@routine
def _row_sums(arena: Arena, grid: Grid) -> Grid:
    sums = zeros(arena, 1, grid.rows)
    for i in range(grid.rows):
        for j in range(grid.cols):
            sums[i] += grid[i, j]
    return sums


@routine
def _stationary_factors(arena: Arena, cycle: Grid, survival: Grid) -> Factors:
    """Factors of (I − cycle) diag(survival), whose rows add up to zero. A gate that leads nowhere gets no weight."""
    m = cycle.rows
    w = zeros(arena, m, m + 1)
    for i in range(m):
        for j in range(m):
            w[i, j] = -cycle[i, j] * survival[j]
        w[i, m] = survival[i] == 0.0
    return factor(arena, w, True)


@inline
def _square(flat: Grid, m: int) -> Grid:
    return grid_at(address_of(flat), m, m, m, 0.0)


@section
def boundary_vectors(arena: Arena, setup: Setup, tcrit: float) -> Vectors:
    """Equilibrium vectors or, for a positive `tcrit`, those of a group between shut times longer than it.

    Colquhoun, Hawkes & Srodzinski (1996), eqs 5.8 and 5.11. They hold however many channels the patch has.
    """
    opening, shutting = setup.sojourns
    survival = (_row_sums(arena, setup.stays[0].survived), _row_sums(arena, setup.stays[1].survived))
    factors = _stationary_factors(arena, product(arena, opening.whole, shutting.whole), survival[0])
    entry = null_vector(arena, flipped(factors))
    start, end, tail, log_scale = entry, survival[1], entry, 0.0
    if tcrit > 0.0:
        series, terms, log_scale = tail_weights(arena, shutting.table, max(0.0, tcrit - setup.clock.tres))
        tail = product(arena, series, shutting.table.series)
        for t in range(shutting.table.terms.rows):
            add(tail, band(shutting.table.matrices, t, 1), terms[2 * t])
        tail = _square(tail, entry.cols)
        start, end = times(arena, times(arena, entry, opening.whole), tail), times(arena, survival[0], tail.T)
    scale = dot(start, survival[0])
    return Vectors(scaled(arena, start, 1 / scale), end, log_scale, survival, factors, entry, tail, scale)


@section
def boundary_vectors_back(
    arena: Arena,
    setup: Setup,
    tcrit: float,
    vectors: Vectors,
    d_ends: Grid,
    d_tables: tuple[TableAdjoint, TableAdjoint],
    d_gated: tuple[Gated, Gated],
) -> None:
    """Add to the tables' and views' derivatives, from those by `start` and `end`: the two rows of `d_ends`."""
    opening, shutting = setup.sojourns
    m, survival, d_end = vectors.start.cols, vectors.survival[0], band(d_ends, 1, 1)
    along, d_survival = dot(d_ends, vectors.start), zeros(arena, 2, m)
    d_entry = scaled(arena, band(d_ends, 0, 1), 1 / vectors.scale)
    add(d_entry, survival, -along / vectors.scale)
    add(d_survival, vectors.start, -along)
    if tcrit > 0.0:
        d_tail, d_shut_entry = zeros(arena, 1, m * m), times(arena, d_entry, vectors.tail.T)
        add_outer(_square(d_tail, m), times(arena, vectors.entry, opening.whole), d_entry, 1.0)
        add_outer(_square(d_tail, m), d_end, survival, 1.0)
        add(d_survival, times(arena, d_end, vectors.tail), 1.0)
        series, terms, _ = tail_weights(arena, shutting.table, max(0.0, tcrit - setup.clock.tres))
        add_outer(d_tables[1].series, series, d_tail, 1.0)
        add_outer(d_tables[1].terms, terms, d_tail, 1.0)
        add_outer(d_tables[0].whole, vectors.entry, d_shut_entry, 1.0)
        d_entry = times(arena, d_shut_entry, opening.whole.T)
    else:
        add(band(d_survival, 1, 1), d_end, 1.0)
    t, cycle = forward(arena, vectors.factors, d_entry, True), product(arena, opening.whole, shutting.whole)
    d_cycle = differences(arena, vectors.factors, t, backward(arena, vectors.factors, t))
    for i in range(m):
        for j in range(m):
            d_survival[0, j] += vectors.entry[i] * cycle[i, j] * d_cycle[i, j]
            d_cycle[i, j] *= vectors.entry[i] * survival[j]
    multiply(d_tables[0].whole, d_cycle, scaled(arena, shutting.whole.T, 1.0), True)
    multiply(d_tables[1].whole, opening.whole.T, d_cycle, True)
    for own in range(2):
        for i in range(m):
            for j in range(d_gated[own].first.cols):
                d_gated[own].first[i, j] += d_survival[own, i]
