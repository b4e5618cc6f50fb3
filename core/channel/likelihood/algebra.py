"""Memory for grids, and their products.

An evaluation takes its grids one after another from an arena and frees none, so it never calls an allocator. Rows are
padded to whole NARROW vectors, and the padding of a right-hand factor must be finite.
"""

from typing import Any, TypeAlias

from core.channel.likelihood.grid import Grid, address_of, as_grid, grid_at, like_of, load, narrow_at, store
from core.channel.likelihood.lanes import NARROW, Lanes, narrow
from core.compiled import inline, routine
from core.types import Vector

Arena: TypeAlias = Grid
"""Two addresses: of the next free byte, and of the end."""


@inline
def open_arena(memory: Vector) -> Arena:
    start = address_of(as_grid(memory))
    arena = grid_at(start, 1, 2, 2, 0)
    arena[0], arena[1] = (start + 16 + 63) & ~63, start + 8 * memory.size
    return arena


@inline
def empty(arena: Arena, rows: int, cols: int, like: Any) -> Grid:
    """A grid with elements of the type of `like`. MemoryError asks the caller for a larger arena."""
    stride = (cols + NARROW - 1) & -NARROW
    start = arena[0]
    arena[0] = start + rows * stride * (16 if isinstance(like, complex) else 8)
    if arena[0] > arena[1]:
        raise MemoryError
    return grid_at(start, rows, cols, stride, like)


@routine
def filled(arena: Arena, rows: int, cols: int, like: Any) -> Grid:
    """Zeros of the type of `like`."""
    grid = empty(arena, rows, cols, like)
    words = grid_at(address_of(grid), 1, (arena[0] - address_of(grid)) >> 3, 0, 0.0)
    for j in range(0, words.cols, NARROW):
        store(words, 0, j, narrow(0.0))
    return grid


@inline
def zeros(arena: Arena, rows: int, cols: int) -> Grid:
    return filled(arena, rows, cols, 0.0)


@routine
def add(target: Grid, source: Grid, factor: float) -> None:
    """Add `factor` × `source` to the top left corner of `target`."""
    for i in range(source.rows):
        for j in range(source.cols):
            target[i, j] += factor * source[i, j]


@routine
def copy(target: Grid, source: Grid) -> None:
    """Copy whole rows, with their padding, to the top of `target`."""
    for i in range(source.rows):
        for j in range(0, source.cols, NARROW):
            store(target, i, j, narrow_at(source, i, j))


@routine
def scaled(arena: Arena, source: Grid, factor: float) -> Grid:
    """A copy, with contiguous and padded rows whatever `source` has."""
    out = zeros(arena, source.rows, source.cols)
    add(out, source, factor)
    return out


@inline
def stacked(grid: Grid, rows: int) -> Grid:
    """A view in which every `rows` rows, padding included, are one."""
    return grid_at(address_of(grid), grid.rows // rows, rows * grid.stride, rows * grid.stride, 0.0)


@inline
def product_columns(out: Grid, a: Grid, b: Grid, j: int, keep: bool, zero: Lanes) -> None:
    """One vector of columns of `out` = a b, or `out` + a b with `keep`, three rows at a time."""
    i = 0
    while i + 1 < a.rows:
        last = min(i + 2, a.rows - 1)
        x, y, z = zero, zero, zero
        if keep:
            x, y, z = load(out, i, j, zero), load(out, i + 1, j, zero), load(out, last, j, zero)
        for n in range(a.cols):
            lanes = load(b, n, j, zero)
            x, y, z = x + a[i, n] * lanes, y + a[i + 1, n] * lanes, z + a[last, n] * lanes
        store(out, i, j, x)
        store(out, i + 1, j, y)
        store(out, last, j, z)
        i += 3
    if i < a.rows:
        x = load(out, i, j, zero) if keep else zero
        for n in range(a.cols):
            x += a[i, n] * load(b, n, j, zero)
        store(out, i, j, x)


@routine
def multiply(out: Grid, a: Grid, b: Grid, keep: bool) -> None:
    """`out` = a b, or `out` + a b with `keep`. Only `a` may be transposed, or a block that starts in mid-row."""
    for j in range(0, b.cols, NARROW):
        product_columns(out, a, b, j, keep, narrow(0.0))


@routine
def product(arena: Arena, a: Grid, b: Grid) -> Grid:
    out = empty(arena, a.rows, b.cols, 0.0)
    multiply(out, a, b, False)
    return out


@inline
def dot(x: Grid, y: Grid) -> Any:
    """The sum of the products of two rows' elements."""
    value = x[0] * y[0]
    for j in range(1, x.cols):
        value += x[j] * y[j]
    return value


@routine
def times(arena: Arena, x: Grid, a: Grid) -> Grid:
    """The row x a, real or complex as x is. `times(arena, x, a.T)` is the column a x, held as a row."""
    out = filled(arena, 1, a.cols, x[0])
    for j in range(a.cols):
        value = x[0] * a[0, j]
        for i in range(1, a.rows):
            value += x[i] * a[i, j]
        out[j] = value
    return out


@routine
def add_outer(target: Grid, x: Grid, y: Grid, factor: Any) -> None:
    """Add `factor` × the outer product of two rows. A real target takes the real part."""
    for i in range(x.cols):
        left = factor * x[i]
        for j in range(y.cols):
            target[i, j] += like_of(left * y[j], target[0, 0])
