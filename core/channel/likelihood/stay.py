"""One dead time spent in a class of states: who survives it, and the missed events that do not.

Every transition between the classes passes through the gates of the class that has fewer, say m. So Q_AF = U_A L_F and
Q_FA = U_F L_A, where U and L only select gates for that class, and are blocks of Q for the other. In a group's product
an opening is then the m × m matrix N_A(t) = L_A exp(Q_AA τ) R_A(t − τ) U_A, however many states there are.
Everything here also holds with A and F exchanged.
"""

from typing import NamedTuple

from core.channel.likelihood.algebra import Arena, add, empty, scaled, zeros
from core.channel.likelihood.clock import (
    Clock,
    gauss_map,
    gauss_nodes,
    panel_edges,
    width_of,
)
from core.channel.likelihood.delay import sample, sample_back, solve_delayed, solve_delayed_back
from core.channel.likelihood.grid import Grid, band, block
from core.channel.likelihood.pencil import Pencil
from core.channel.likelihood.residues import Gated
from core.channel.likelihood.series import Equation, Solution
from core.compiled import inline, routine, section


class Side(NamedTuple):
    """Where a class lies in Q, and whether its U and L are the selections."""

    first: int
    size: int
    gates: int
    selects: bool


class Stay(NamedTuple):
    """One dead time spent in a class."""

    solution: Solution
    leave: Grid  # U
    survived: Grid  # L exp(Q_AA τ)
    pencil: Pencil  # of the other class, whose missed events these stays are


@inline
def _within(q: Grid, side: Side) -> Grid:
    return block(q, side.first, side.first, side.size, side.size)


@inline
def _into(q: Grid, side: Side, other: Side) -> Grid:
    return block(q, other.first, side.first, other.gates, side.size)


@inline
def _out_of(q: Grid, side: Side, other: Side) -> Grid:
    return block(q, side.first, other.first, side.size, other.gates)


@routine
def _by_width(arena: Arena, clock: Clock, by_node: Grid) -> Grid:
    """Each panel's rows times its width."""
    out, rows = zeros(arena, by_node.rows, by_node.cols), by_node.rows // clock.panels
    for panel in range(clock.panels):
        add(band(out, panel * rows, rows), band(by_node, panel * rows, rows), width_of(clock, panel))
    return out


@routine
def stay_in(arena: Arena, clock: Clock, q: Grid, side: Side, other: Side, m: int) -> Stay:
    """Follow the rows of Q_FA and then of L_A through exp(Q_AA v), seen through Q_AF and a column of ones."""
    g, extra = other.gates, m if side.selects else m - other.gates
    start, probe, leave = zeros(arena, g + extra, side.size), zeros(arena, side.size, g + 1), zeros(arena, side.size, m)
    add(start, _into(q, side, other), 1.0)
    add(probe, _out_of(q, side, other), 1.0)
    for i in range(side.size):
        probe[i, g] = 1.0
        if side.selects and i < side.gates:
            start[g + i, i] = leave[i, i] = 1.0
    if not side.selects:
        add(leave, _out_of(q, side, other), 1.0)
    solution = solve_delayed(arena, clock, 1, Equation(start, _within(q, side), probe, band(start, 0, 0)))
    missed = sample(arena, solution, gauss_map(clock), g)
    nodes, escape, per_panel = empty(arena, 1, missed.rows, 0.0), zeros(arena, 1, g), gauss_map(clock).rows
    edges = panel_edges(arena, clock, 1)
    for panel in range(clock.panels):
        for n in range(per_panel):
            nodes[panel * per_panel + n] = edges[panel] + gauss_nodes(clock)[n] * width_of(clock, panel)
    for i in range(g):
        for j in range(side.size):
            escape[i] += solution.end[i, j]
    pencil = Pencil(_within(q, other), g, _by_width(arena, clock, missed), nodes, escape, clock.tres)
    return Stay(solution, leave, scaled(arena, band(solution.end, g + extra - m, m), 1.0), pencil)


@section
def stay_in_back(
    arena: Arena, clock: Clock, stay: Stay, side: Side, other: Side, d: Gated, d_pencil: Pencil, d_q: Grid
) -> None:
    """`d.first` is the derivative by `survived`, and `d_pencil` that by the other class's pencil."""
    solution, g = stay.solution, other.gates
    d_end = zeros(arena, solution.end.rows, side.size)
    add(band(d_end, d_end.rows - d.first.rows, d.first.rows), d.first, 1.0)
    for i in range(g):
        for j in range(side.size):
            d_end[i, j] += d_pencil.escape[i]
    d_seen = sample_back(arena, solution, gauss_map(clock), _by_width(arena, clock, d_pencil.missed))
    back = solve_delayed_back(arena, clock, solution, d_seen, d_end)
    add(_within(d_q, side), back.q, 1.0)
    add(_within(d_q, side), d.pencil.q, 1.0)
    add(_into(d_q, side, other), band(back.start, 0, g), 1.0)
    add(_out_of(d_q, side, other), block(back.probe, 0, 0, side.size, g), 1.0)
    if not side.selects:
        add(_out_of(d_q, side, other), d.leave, 1.0)
