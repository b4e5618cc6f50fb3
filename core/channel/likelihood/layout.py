"""A record laid out for the sweep. All of this depends on the data alone, so it is done once.

A group of up to `longest` intervals takes one lane. A longer one is cut into pieces of that length, which take a lane
each. WIDE lanes of similar length make a block, whose steps are rows of times. A few blocks make a chunk, whose
matrices fit in the cache. A chunk has two parts: its openings' rows, then its shuttings'.
"""

from typing import NamedTuple

import numpy as np

from core.channel.likelihood.lanes import WIDE
from core.types import Indices, Mask, Matrix, Vector

_CHUNK_ROWS = 32


class Layout(NamedTuple):
    chunks: Indices  # the first block of each, and one past the last
    parts: Indices  # the first row and first short interval of each, and one past the last
    blocks: Indices  # steps, and the first opening's and shutting's rows within the chunk
    firsts: Matrix  # the step at which each lane starts
    times: Matrix  # t − τ of long intervals, 0 elsewhere; −1 in the first lane of a row that is all short
    short_times: Vector  # t − τ, sorted within each part, and followed there by WIDE spare places
    slots: Indices  # where each short interval's matrix starts in the chunk's buffer
    order: Indices  # the lane of each piece, counted from the first block of pieces, in the record's order
    groups: Indices  # the first piece of each group that was cut, and one past the last
    first_piece_chunk: int
    most_rows: int
    long_time: Vector  # Σ (t − τ) of the long openings, and of the long shuttings
    longest: Vector  # opening and shutting


def _starts(counts: Indices) -> Indices:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def _positions(counts: Indices) -> Indices:
    """0, 1, … up to each count in turn."""
    return np.arange(counts.sum()) - np.repeat(_starts(counts)[:-1], counts)


def _padded(values: Indices) -> Indices:
    return np.concatenate([values, np.zeros(-values.size % WIDE, np.int64)])


def _lanes(offsets: Indices, short: Mask, longest: int) -> tuple[Indices, Indices, int, Indices, Indices]:
    """Each lane's first interval and length, how many lanes are for whole groups, and `order` and `groups`.

    Groups with the same pattern of short intervals go side by side, so that many rows are all short or all long.
    Lengths in a block are all odd or all even.
    """
    lengths = np.diff(offsets)
    pattern = np.add.reduceat(short * 0.5 ** np.minimum(_positions(lengths), 60), offsets[:-1])
    whole = np.flatnonzero(lengths <= longest)
    whole = whole[np.lexsort((pattern[whole], -lengths[whole]))]
    cut = np.flatnonzero(lengths > longest)
    counts = lengths[cut] // longest + 1
    begins = np.repeat(offsets[cut], counts) + longest * _positions(counts)
    sizes = np.minimum(longest, np.repeat(offsets[cut + 1], counts) - begins)
    full, rest = np.flatnonzero(sizes == longest), np.flatnonzero(sizes < longest)
    rest = rest[np.argsort(-sizes[rest], kind="stable")]
    order = np.empty(sizes.size, np.int64)
    order[full], order[rest] = np.arange(full.size), _padded(full).size + np.arange(rest.size)
    first = np.concatenate([_padded(offsets[whole]), _padded(begins[full]), _padded(begins[rest])])
    length = np.concatenate([_padded(lengths[whole]), _padded(sizes[full]), _padded(sizes[rest])])
    return first, length, _padded(whole).size, order, _starts(counts)


def _chunks(steps: Indices, whole_blocks: int) -> tuple[Indices, Indices, Indices]:
    """The first block of each chunk, the first row of each part, and each block's first row in either part."""
    label = _starts(steps)[:-1] // _CHUNK_ROWS + (np.arange(steps.size) >= whole_blocks)
    chunks = np.flatnonzero(np.diff(label, prepend=-1, append=-1))
    chunk_of = np.repeat(np.arange(chunks.size - 1), np.diff(chunks))
    before = np.stack([_starts((steps + 1) // 2), _starts(steps // 2)], axis=1)
    part_rows = _starts(np.diff(before[chunks], axis=0).ravel())
    return chunks, part_rows, part_rows[:-1].reshape(-1, 2)[chunk_of] + before[:-1] - before[chunks[chunk_of]]


def _short_lists(
    u: Vector, cell: Indices, part_rows: Indices, entries: int, spare: int
) -> tuple[Indices, Vector, Indices]:
    """Where each part's short intervals begin, their times, and their slots, from their cells in the table of times."""
    part = np.searchsorted(part_rows, cell // WIDE, side="right") - 1
    order = np.lexsort((u, part))
    part, cell = part[order], cell[order]
    place = np.arange(u.size) + WIDE * part
    starts = _starts(np.bincount(part, minlength=part_rows.size - 1) + WIDE)
    times, slots = np.zeros(starts[-1]), np.full(starts[-1], spare * entries * WIDE)
    times[place], slots[place] = u[order], (cell // WIDE - part_rows[part & ~1]) * entries * WIDE + cell % WIDE
    return starts, times, slots


def lay_out(durations: Vector, offsets: Indices, tres: float, nmax: int, m: int) -> Layout:
    """The layout of groups of odd length, for matrices of m × m."""
    short = durations < nmax * tres if nmax > 1 else np.zeros(durations.size, bool)
    first, length, whole_lanes, order, groups = _lanes(offsets, short, 32 * (1 + m // 12))
    steps = length[::WIDE]
    firsts = np.repeat(steps, WIDE) - length
    chunks, part_rows, block_rows = _chunks(steps, whole_lanes // WIDE)
    lane, position = np.repeat(np.arange(length.size), length), _positions(length)
    source, step = first[lane] + position, firsts[lane] + position
    cell = (block_rows[lane // WIDE, step & 1] + (step >> 1)) * WIDE + lane % WIDE
    u, short, shut = np.maximum(durations[source] - tres, 0.0), short[source], (step & 1).astype(bool)
    del lane, position, source, step
    times = np.zeros((part_rows[-1], WIDE))
    times.ravel()[cell[~short]] = u[~short]
    times[np.bincount(cell[short] // WIDE, minlength=len(times)) == WIDE, 0] = -1.0
    most_rows = int(np.diff(part_rows[::2]).max())
    short_starts, short_times, slots = _short_lists(u[short], cell[short], part_rows, m * m, most_rows)
    chunk_rows = np.repeat(part_rows[:-1:2], np.diff(chunks))
    return Layout(
        chunks,
        np.stack([part_rows, short_starts], axis=1),
        np.column_stack([steps, block_rows - chunk_rows[:, None]]),
        firsts.reshape(-1, WIDE).astype(float),
        times,
        short_times,
        slots,
        order,
        groups,
        int(np.searchsorted(chunks, whole_lanes // WIDE)),
        most_rows,
        np.array([u[~short & (shut == kind)].sum() for kind in (False, True)]),
        np.array([u[shut == kind].max(initial=0.0) + tres for kind in (False, True)]),
    )
