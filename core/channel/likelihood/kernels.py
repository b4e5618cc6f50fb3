"""The doors into the compiled likelihood.

Python hands over a record as a directory: a row of address, rows and columns for each of its arrays. One argument costs
far less to pass than a dozen arrays, which matters when an evaluation takes microseconds.
"""

import math

import numpy as np

from core.channel.likelihood.algebra import Arena, open_arena, zeros
from core.channel.likelihood.elimination import balance_of, flipped, null_vector
from core.channel.likelihood.grid import Grid, address_of, as_grid, band, block, grid_at
from core.channel.likelihood.lanes import WIDE
from core.channel.likelihood.products import join
from core.channel.likelihood.sojourn import Setup, blank_gated, set_up, set_up_back
from core.channel.likelihood.stay import Side
from core.channel.likelihood.sweep import Sheet, make_bench, sweep_groups, sweep_pieces, sweep_pieces_back
from core.channel.likelihood.tables import (
    Table,
    TableAdjoint,
    blank_adjoint,
    fill_long,
    fill_short,
    gather_lanes,
    make_scratch,
)
from core.channel.likelihood.vectors import Vectors, boundary_vectors, boundary_vectors_back
from core.compiled import announced, entry_point, inline, kernel, section
from core.types import Indices, Matrix, Vector

FIELDS = (
    "counts seconds transitions scale chunks parts blocks firsts times short_times slots order groups products ends"
)
_COUNTS, _SECONDS, _TRANSITIONS, _SCALE, _CHUNKS, _PARTS, _BLOCKS, _FIRSTS, _TIMES, _SHORT_TIMES, _SLOTS = range(11)
_ORDER, _GROUPS, _PRODUCTS, _ENDS, _FIELD_COUNT = range(11, 16)

FORWARD, JOIN, BACKWARD, GRADIENT, EXPORT, BY_STATE = (1 << bit for bit in range(6))
"""What a task does. Whole groups are done in FORWARD. Pieces take all of the first three, in that order."""


@inline
def _field(record: Grid, field: int, like: float) -> Grid:
    return grid_at(record[field, 0], record[field, 1], record[field, 2], record[field, 2], like)


@section
def _q_matrix(arena: Arena, k: int, transitions: Grid, scale: Grid, rates: Grid) -> Grid:
    q = zeros(arena, k, k)
    for n in range(transitions.rows):
        i, j, rate = transitions[n, 1], transitions[n, 2], rates[transitions[n, 0]] * scale[n]
        if not 0.0 <= rate < math.inf:
            raise ArithmeticError("a rate is negative or not finite")
        q[i, j] += rate
        q[i, i] -= rate
    return q


@inline
def _sheet(record: Grid, most_rows: int, first_piece_chunk: int) -> Sheet:
    chunks = _field(record, _CHUNKS, 0)
    return Sheet(
        chunks,
        _field(record, _PARTS, 0),
        _field(record, _BLOCKS, 0),
        _field(record, _FIRSTS, 0.0),
        _field(record, _TIMES, 0.0),
        _field(record, _SHORT_TIMES, 0.0),
        _field(record, _SLOTS, 0),
        most_rows,
        chunks[first_piece_chunk],
    )


@inline
def _note(out: Grid, at: int, grid: Grid) -> None:
    out[at], out[at + 1], out[at + 2], out[at + 3] = address_of(grid), grid.rows, grid.cols, grid.stride


@section
def _export(setup: Setup, vectors: Vectors, out: Grid) -> None:
    """Say where the set-up's results lie in the arena: for each class 32 numbers, as `exported.py` reads them."""
    for own in range(2):
        sojourn, at = setup.sojourns[own], 32 * own
        table = sojourn.table
        for n, grid in enumerate((table.series, table.terms, table.matrices, sojourn.whole, setup.stays[own].survived)):
            _note(out, at + 4 * n, grid)
        _note(out, at + 20, vectors.end if own else vectors.start)
        out[at + 24], out[at + 25] = address_of(table.degrees), table.degrees.cols
        out[at + 26], out[at + 27] = address_of(sojourn.roots), sojourn.roots.cols
        out[at + 28], out[at + 29], out[at + 30] = address_of(table.edges), table.slowest, vectors.log_scale


@section
def _sweep(
    arena: Arena,
    record: Grid,
    task: Grid,
    mode: int,
    setup: Setup,
    vectors: Vectors,
    d_tables: tuple[TableAdjoint, TableAdjoint],
    d_ends: Grid,
) -> float:
    counts, seconds, m = _field(record, _COUNTS, 0), _field(record, _SECONDS, 0.0), vectors.start.cols
    tables, sheet = (setup.sojourns[0].table, setup.sojourns[1].table), _sheet(record, counts[5], counts[6])
    products, ends, bench = (
        _field(record, _PRODUCTS, 0.0),
        _field(record, _ENDS, 0.0),
        make_bench(arena, sheet, tables, m),
    )
    whole, pieces, value = (task[1], min(task[2], counts[6])), (max(task[1], counts[6]), task[2]), 0.0
    if mode & FORWARD:
        value += sweep_groups(arena, sheet, bench, tables, whole, vectors.start, vectors.end, d_tables, d_ends)
        sweep_pieces(sheet, bench, tables, pieces, products)
    if mode & JOIN:
        value += join(
            arena,
            _field(record, _ORDER, 0),
            _field(record, _GROUPS, 0),
            products,
            vectors.start,
            vectors.end,
            ends,
            d_ends,
        )
        value += tables[0].slowest * seconds[4] + tables[1].slowest * seconds[5] + counts[7] * vectors.log_scale
    if mode & BACKWARD and mode & GRADIENT:
        sweep_pieces_back(arena, sheet, bench, tables, pieces, ends, d_tables)
    return value


@section
def _run_task(arena: Arena, record: Grid, task: Grid, mode: int, rates: Grid, out: Grid) -> float:
    """counts: open and shut states, their gates, nmax, most rows, the first chunk of pieces, groups.

    seconds: tres, tcrit or 0, the longest opening and shutting, and the total of the long ones of each.
    """
    counts, seconds = _field(record, _COUNTS, 0), _field(record, _SECONDS, 0.0)
    transitions, scale = _field(record, _TRANSITIONS, 0), _field(record, _SCALE, 0.0)
    open_selects = counts[2] <= counts[3]
    sides = (Side(0, counts[0], counts[2], open_selects), Side(counts[0], counts[1], counts[3], not open_selects))
    q = _q_matrix(arena, counts[0] + counts[1], transitions, scale, rates)
    setup = set_up(arena, q, sides, seconds[0], counts[4], block(seconds, 0, 2, 1, 2), mode & BY_STATE != 0)
    vectors = boundary_vectors(arena, setup, seconds[1])
    if mode & EXPORT:
        _export(setup, vectors, out)
        return 0.0
    m, (opening, shutting) = vectors.start.cols if mode & GRADIENT else 0, setup.sojourns
    d_tables, d_ends = (
        (blank_adjoint(arena, opening.table, m), blank_adjoint(arena, shutting.table, m)),
        zeros(arena, min(2, 2 * m), m),
    )
    value = _sweep(arena, record, task, mode, setup, vectors, d_tables, d_ends)
    if mode & GRADIENT:
        d_gated = (blank_gated(arena, opening.gated), blank_gated(arena, shutting.gated))
        gather_lanes(d_tables[0])
        gather_lanes(d_tables[1])
        boundary_vectors_back(arena, setup, seconds[1], vectors, d_ends, d_tables, d_gated)
        d_q = set_up_back(arena, setup, sides, d_tables, d_gated)
        for n in range(transitions.rows):
            i, j = transitions[n, 1], transitions[n, 2]
            out[transitions[n, 0]] += scale[n] * (d_q[i, j] - d_q[i, i])
    return value


@announced
@entry_point
def run_tasks(directory: Indices, tasks: Indices, mode: int, rates: Vector, memory: Vector, out: Vector) -> float:
    """Do tasks of (record, first chunk, end chunk).

    The answer is their part of ln L; that of the gradient is added to `out`.
    """
    value = 0.0
    for n in range(len(tasks)):
        task = band(as_grid(tasks), n, 1)
        record = band(as_grid(directory), task[0] * _FIELD_COUNT, _FIELD_COUNT)
        value += _run_task(open_arena(memory), record, task, mode, as_grid(rates), as_grid(out))
    return value


@entry_point
def read_table(
    series: Matrix,
    degrees: Indices,
    edges: Vector,
    terms: Matrix,
    matrices: Matrix,
    slowest: float,
    u: Vector,
    memory: Vector,
    out: Matrix,
) -> None:
    """Write the flattened matrix for each u to `out`. Past the last edge, it lacks the factor exp(slowest u)."""
    table = Table(as_grid(series), as_grid(degrees), as_grid(edges), as_grid(terms), as_grid(matrices), slowest, False)
    arena, entries = open_arena(memory), table.matrices.cols
    scratch, buffer, functions = (
        make_scratch(arena, entries),
        zeros(arena, 2 * entries, WIDE),
        zeros(arena, len(terms), WIDE),
    )
    times, short_times = zeros(arena, 1, WIDE), zeros(arena, 1, 2 * WIDE)
    slots = grid_at(address_of(zeros(arena, 1, 2 * WIDE)), 1, 2 * WIDE, 0, 0)
    for first in range(0, len(u), WIDE):
        count, short = min(WIDE, len(u) - first), 0
        for lane in range(2 * WIDE):
            slots[lane] = entries * WIDE
        for lane in range(count):
            times[lane] = u[first + lane]
            if times[lane] < edges[-1]:
                short_times[short], slots[short] = times[lane], lane
                short += 1
        fill_long(table, times, buffer, functions)
        fill_short(table, block(short_times, 0, 0, 1, short), slots, buffer, scratch)
        for lane in range(count):
            for e in range(entries):
                out[first + lane, e] = buffer[e, lane]


@kernel
def filter_groups(
    matrices: Matrix, offsets: Indices, start: Vector, end: Vector, survival: Matrix, out: Vector
) -> None:
    """Write each interval's density given those before it in its group. `survival` has a row for each class."""
    m = len(start)
    before, after = np.empty(m), np.empty(m)
    for group in range(len(offsets) - 1):
        for j in range(m):
            before[j] = start[j]
        for n in range(offsets[group], offsets[group + 1]):
            density, following = 0.0, (n - offsets[group] + 1) & 1
            for j in range(m):
                after[j] = 0.0
                for i in range(m):
                    after[j] += before[i] * matrices[n, i * m + j]
                density += after[j] * (end[j] if n + 1 == offsets[group + 1] else survival[following, j])
            for j in range(m):
                before[j] = after[j] / density
            out[n] = density


@entry_point
def stationary_weights(flows: Matrix, memory: Vector, out: Vector) -> None:
    arena = open_arena(memory)
    weights = null_vector(arena, flipped(balance_of(arena, as_grid(flows))))
    for i in range(len(out)):
        out[i] = weights[i]
