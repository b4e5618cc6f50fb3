"""The sweep: each chunk of a record is filled with its intervals' matrices, and multiplied out while in the cache."""

import math
from typing import NamedTuple

from core.channel.likelihood.algebra import Arena, empty, zeros
from core.channel.likelihood.grid import Grid, band, block, row, store
from core.channel.likelihood.lanes import WIDE, binary_scale, select, total, wide
from core.channel.likelihood.products import Block, finish, run_back, run_matrices, run_vectors
from core.channel.likelihood.tables import (
    Scratch,
    Table,
    TableAdjoint,
    fill_long,
    fill_long_back,
    fill_short,
    fill_short_back,
    make_scratch,
)
from core.compiled import inline, routine, section


class Sheet(NamedTuple):
    """A `layout.Layout` in compiled code."""

    chunks: Grid
    parts: Grid
    blocks: Grid
    firsts: Grid
    times: Grid
    short_times: Grid
    slots: Grid
    most_rows: int
    first_piece_block: int


class Bench(NamedTuple):
    """Room for one chunk."""

    buffer: Grid
    functions: tuple[Grid, Grid]
    scratch: Scratch
    states: Grid
    scales: Grid
    m: int


@routine
def make_bench(arena: Arena, sheet: Sheet, tables: tuple[Table, Table], m: int) -> Bench:
    rows = sheet.most_rows
    functions = (
        empty(arena, rows * tables[0].terms.rows, WIDE, 0.0),
        empty(arena, rows * tables[1].terms.rows, WIDE, 0.0),
    )
    buffer, states = empty(arena, (rows + 1) * m * m, WIDE, 0.0), empty(arena, max(rows + 1, 3 * m) * m, WIDE, 0.0)
    return Bench(buffer, functions, make_scratch(arena, m * m), states, empty(arena, rows, WIDE, 0.0), m)


@inline
def _part(sheet: Sheet, bench: Bench, chunk: int, shut: int) -> tuple[Grid, Grid, Grid, Grid]:
    """A chunk's openings or shuttings: their rows of times, their part of the buffer, and the short ones' times and
    slots.
    """
    part, entries = 2 * chunk + shut, bench.m * bench.m
    top, rows = sheet.parts[part, 0], sheet.parts[part + 1, 0] - sheet.parts[part, 0]
    first, count = sheet.parts[part, 1], sheet.parts[part + 1, 1] - sheet.parts[part, 1] - WIDE
    buffer = band(bench.buffer, (top - sheet.parts[2 * chunk, 0]) * entries, rows * entries)
    return (
        band(sheet.times, top, rows),
        buffer,
        block(sheet.short_times, 0, first, 1, count),
        block(sheet.slots, 0, first, 1, count),
    )


@routine
def _fill(sheet: Sheet, bench: Bench, tables: tuple[Table, Table], chunk: int) -> None:
    for shut in range(2):
        times, buffer, short_times, slots = _part(sheet, bench, chunk, shut)
        fill_long(tables[shut], times, buffer, bench.functions[shut])
        fill_short(tables[shut], short_times, slots, bench.buffer, bench.scratch)


@section
def _fill_back(
    sheet: Sheet, bench: Bench, tables: tuple[Table, Table], chunk: int, d: tuple[TableAdjoint, TableAdjoint]
) -> None:
    for shut in range(2):
        times, buffer, short_times, slots = _part(sheet, bench, chunk, shut)
        fill_short_back(tables[shut], short_times, slots, bench.buffer, bench.scratch, d[shut].series)
        fill_long_back(tables[shut], times, buffer, bench.functions[shut], d[shut].lanes)


@inline
def _block(sheet: Sheet, bench: Bench, index: int) -> Block:
    steps, entries = sheet.blocks[index, 0], bench.m * bench.m
    openings = band(bench.buffer, sheet.blocks[index, 1] * entries, steps * entries)
    shuttings = band(bench.buffer, sheet.blocks[index, 2] * entries, steps * entries)
    return Block(steps, band(sheet.firsts, index, 1), openings, shuttings, bench.m)


@section
def sweep_groups(
    arena: Arena,
    sheet: Sheet,
    bench: Bench,
    tables: tuple[Table, Table],
    chunks: tuple[int, int],
    start: Grid,
    end: Grid,
    d_tables: tuple[TableAdjoint, TableAdjoint],
    d_ends: Grid,
) -> float:
    """ln L of the whole groups in a range of chunks. With rows in `d_ends`, gather the derivatives too."""
    m, likelihood, power = bench.m, wide(1.0), wide(0.0)
    last, work, d_lanes = empty(arena, m, WIDE, 0.0), empty(arena, 2 * m, WIDE, 0.0), zeros(arena, 2 * m, WIDE)
    for i in range(m):
        store(bench.states, i, 0, wide(start[i]))
        store(last, i, 0, wide(end[i]))
    for chunk in range(chunks[0], chunks[1]):
        _fill(sheet, bench, tables, chunk)
        for index in range(sheet.chunks[chunk], sheet.chunks[chunk + 1]):
            group = _block(sheet, bench, index)
            power += run_vectors(group, bench.states, bench.scales)
            likelihood *= finish(group, bench.states, last)
            scale, exponent = binary_scale(likelihood)
            likelihood, power = likelihood * scale, power + exponent
            if d_ends.rows:
                run_back(group, bench.states, bench.scales, last, work, d_lanes)
        if d_ends.rows:
            _fill_back(sheet, bench, tables, chunk, d_tables)
    for i in range(d_ends.rows * m):
        d_ends[i // m, i % m] += total(row(d_lanes, i))
    store(work, 0, 0, select(likelihood > 0.0, likelihood, math.nan))
    mantissa = 1.0
    for lane in range(WIDE):
        mantissa *= work[lane]
    return math.log(mantissa) + float(total(power)) * math.log(2.0)


@section
def sweep_pieces(
    sheet: Sheet, bench: Bench, tables: tuple[Table, Table], chunks: tuple[int, int], products: Grid
) -> None:
    """Write the product of each piece in a range of chunks."""
    m = bench.m
    for e in range(m * m):
        store(bench.states, e, 0, wide(e % (m + 1) == 0))
    for chunk in range(chunks[0], chunks[1]):
        _fill(sheet, bench, tables, chunk)
        for index in range(sheet.chunks[chunk], sheet.chunks[chunk + 1]):
            out = band(products, (index - sheet.first_piece_block) * (m * m + 1), m * m + 1)
            run_matrices(_block(sheet, bench, index), bench.states, bench.scales, out)


@section
def sweep_pieces_back(
    arena: Arena,
    sheet: Sheet,
    bench: Bench,
    tables: tuple[Table, Table],
    chunks: tuple[int, int],
    ends: Grid,
    d_tables: tuple[TableAdjoint, TableAdjoint],
) -> None:
    """Gather the pieces' derivatives. Between the vectors that reach it, a piece is like a whole group."""
    m = bench.m
    work, unused = empty(arena, 2 * m, WIDE, 0.0), zeros(arena, 2 * m, WIDE)
    for chunk in range(chunks[0], chunks[1]):
        _fill(sheet, bench, tables, chunk)
        for index in range(sheet.chunks[chunk], sheet.chunks[chunk + 1]):
            piece, top = _block(sheet, bench, index), (index - sheet.first_piece_block) * 2 * m
            for i in range(m):
                store(bench.states, i, 0, row(ends, top + i))
            run_vectors(piece, bench.states, bench.scales)
            run_back(piece, bench.states, bench.scales, band(ends, top + m, m), work, unused)
        _fill_back(sheet, bench, tables, chunk, d_tables)
