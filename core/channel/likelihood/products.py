"""Products of the matrices in a block, with one group or piece in each lane, and their derivatives.

A block's steps alternate between openings and shuttings. A lane with fewer intervals than the block has steps waits, at
its first value, until its step `first`. After each shutting a power of two is taken out.
"""

import math
from typing import NamedTuple

from core.channel.likelihood.algebra import Arena, dot, empty, zeros
from core.channel.likelihood.grid import Grid, band, of_rows, row, store
from core.channel.likelihood.lanes import SMALLEST, WIDE, Lanes, binary_scale, select, wide
from core.compiled import inline, routine


class Block(NamedTuple):
    steps: int
    first: Grid  # by lane
    openings: Grid  # their part of the buffer
    shuttings: Grid
    m: int


@inline
def _matrix(block: Block, step: int, m: int) -> Grid:
    return band(of_rows(block.shuttings if step & 1 else block.openings), (step >> 1) * m * m, m * m)


@inline
def _step(before: Grid, matrix: Grid, after: Grid, rows: int, m: int) -> Lanes:
    """`after` = `before` × `matrix`. The answer is the sum of its elements."""
    size = wide(0.0)
    for a in range(0, rows * m, m):
        subtotal = wide(0.0)
        for j in range(m):
            value = row(before, a) * row(matrix, j)
            for i in range(1, m):
                value += row(before, a + i) * row(matrix, i * m + j)
            store(after, a + j, 0, value)
            subtotal += value
        size += subtotal
    return size


@inline
def _run(block: Block, states: Grid, scales: Grid, rows: int, m: int, keep: bool) -> Lanes:
    states = of_rows(states)
    n, first, power = rows * m, row(block.first, 0), wide(0.0)
    for step in range(block.steps):
        before = band(states, (step if keep else min(step, 2 - (step & 1))) * n, n)
        after = band(states, (step + 1 if keep else 1 + (step & 1)) * n, n)
        size = _step(before, _matrix(block, step, m), after, rows, m)
        if step & 1:
            scale, exponent = binary_scale(size)
            waiting = step < first
            power += select(waiting, 0.0, exponent)
            store(scales, step >> 1, 0, select(waiting, 0.0, scale))
            for e in range(n):
                store(after, e, 0, select(waiting, row(states, e), row(after, e) * scale))
    return power


@routine
def run_vectors(block: Block, states: Grid, scales: Grid) -> Lanes:
    """From the vector in the first m rows of `states`, write the vector after each step.

    The answer is the powers of two.

    The commonest m are spelled out so that their loops have fixed lengths.
    """
    if block.m == 2:
        return _run(block, states, scales, 1, 2, True)
    if block.m == 3:
        return _run(block, states, scales, 1, 3, True)
    return _run(block, states, scales, 1, block.m, True)


@routine
def run_matrices(block: Block, states: Grid, scales: Grid, out: Grid) -> None:
    """From the identity in the first m² rows of `states`, write each lane's product to `out`, and then its power of
    two.
    """
    m = block.m
    if m == 2:
        power = _run(block, states, scales, 2, 2, False)
    elif m == 3:
        power = _run(block, states, scales, 3, 3, False)
    else:
        power = _run(block, states, scales, m, m, False)
    for e in range(m * m):
        store(out, e, 0, row(states, (2 - (block.steps & 1)) * m * m + e))
    store(out, m * m, 0, power)


@inline
def finish(block: Block, states: Grid, end: Grid) -> Lanes:
    """The last vector times `end`; 1 in an empty lane."""
    value = wide(0.0)
    for i in range(block.m):
        value += row(states, block.steps * block.m + i) * row(end, i)
    return select(row(block.first, 0) < block.steps, value, 1.0)


@routine
def run_back(block: Block, states: Grid, scales: Grid, end: Grid, work: Grid, d_ends: Grid) -> None:
    """Replace each matrix by the derivative of ln L by it. Add those by the start vector, then the end, to `d_ends`."""
    if block.m == 3:
        _run_back(block, states, scales, end, work, d_ends, 3)
    else:
        _run_back(block, states, scales, end, work, d_ends, block.m)


@inline
def _run_back(block: Block, states: Grid, scales: Grid, end: Grid, work: Grid, d_ends: Grid, m: int) -> None:
    inverse = select(row(block.first, 0) < block.steps, 1.0 / finish(block, states, end), 0.0)
    after, before = band(of_rows(work), 0, m), band(of_rows(work), m, m)
    for i in range(m):
        store(after, i, 0, row(end, i) * inverse)
        store(d_ends, m + i, 0, row(d_ends, m + i) + row(states, block.steps * m + i) * inverse)
    for step in range(block.steps - 1, -1, -1):
        if step & 1:
            scale = row(scales, step >> 1)
            for i in range(m):
                store(d_ends, i, 0, row(d_ends, i) + select(scale > 0.0, 0.0, row(after, i)))
                store(after, i, 0, row(after, i) * scale)
        matrix = _matrix(block, step, m)
        for i in range(m):
            state, value = row(states, step * m + i), wide(0.0)
            for j in range(m):
                value += row(matrix, i * m + j) * row(after, j)
                store(matrix, i * m + j, 0, state * row(after, j))
            store(before, i, 0, value)
        after, before = before, after
    for i in range(m):
        store(d_ends, i, 0, row(d_ends, i) + row(after, i))


@inline
def _pass_through(vector: Grid, products: Grid, piece: int, backward: bool, out: Grid) -> float:
    """Take `vector` through a piece's product, scale it to add up to one, and give the sum that it had."""
    m, top, lane, size = vector.cols, piece // WIDE * (vector.cols**2 + 1), piece % WIDE, 0.0
    for j in range(m):
        value = 0.0
        for i in range(m):
            value += vector[i] * products[top + (j * m + i if backward else i * m + j), lane]
        out[j] = value
        size += value
    for j in range(m):
        vector[j] = out[j] * (1.0 / size)
    return size


@routine
def join(
    arena: Arena, order: Grid, groups: Grid, products: Grid, start: Grid, end: Grid, ends: Grid, d_ends: Grid
) -> float:
    """ln L of the groups that were cut into pieces. `order` lists the pieces, and `groups` where each group's begin.

    With rows in `d_ends`, add the derivatives by `start` and `end` to them, and write to `ends` the vectors that reach
    each piece from before and from after.
    """
    m, log_likelihood, power, running = start.cols, 0.0, 0.0, 1.0
    vector, work = empty(arena, 1, m, 0.0), zeros(arena, 1, m)
    for group in range(groups.cols - 1):
        for backward in range(2 if d_ends.rows else 1):
            for i in range(m):
                vector[i] = end[i] if backward else start[i]
            for n in range(groups[group], groups[group + 1]):
                piece = order[groups[group + 1] - 1 - n + groups[group] if backward else n]
                for i in range(m if d_ends.rows else 0):
                    ends[(piece // WIDE * 2 + backward) * m + i, piece % WIDE] = vector[i]
                size = _pass_through(vector, products, piece, backward == 1, work)
                if not backward:
                    power += (
                        products[piece // WIDE * (m * m + 1) + m * m, piece % WIDE] if size > SMALLEST else math.nan
                    )
                    running *= size
                    if not 1e-20 < running < 1e20:
                        log_likelihood, running = log_likelihood + math.log(running), 1.0
            value = dot(vector, start if backward else end)
            log_likelihood += 0.0 if backward else math.log(value)
            for i in range(m if d_ends.rows else 0):
                d_ends[1 - backward, i] += vector[i] / value
    return log_likelihood + math.log(running) + power * math.log(2.0)
