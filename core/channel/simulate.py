"""Seeded simulation of one channel's openings and shuttings, with no dead time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from core.channel.likelihood import stationary
from core.channel.recording import MAX_INTERVALS, Recording
from core.compiled import kernel
from core.errors import InputError
from core.types import Indices, Mask, Matrix, Vector

#: What one try at a whole sojourn costs, in single transitions.
COST_OF_A_TRY = 2.0
MOST_DRAWS = 1e10

Seed = int | Sequence[int] | np.random.SeedSequence | np.random.Generator | None


class Moves(NamedTuple):
    """From state i, the next state is j, after a time t, with density Σₘ weights[i, j, m] exp(−rates[i, m] t).

    A move is either one transition, or the whole rest of a sojourn among the open or the shut states. The second
    passes over any number of hidden transitions at once: its density is that of exp(Q_AA t) Q_AF, expanded in the
    eigenvalues of Q_AA (Colquhoun & Hawkes 1982).
    """

    weights: Matrix
    rates: Matrix

    @property
    def masses(self) -> Matrix:
        return self.weights / self.rates[:, None, :]

    @property
    def tries(self) -> Vector:
        """The mean number of draws from the positive terms before one is accepted."""
        return np.asarray(np.maximum(self.masses, 0).sum(axis=(1, 2)))


def simulate(q: Matrix, n_open: int, n_intervals: int, seed: Seed) -> Recording:
    """Alternating open and shut times (s), from an opening at equilibrium. `q` has its open states first."""
    q = np.asarray(q, dtype=np.float64)
    _check(q, n_open, n_intervals)
    entries = _entries(q, n_open)
    moves, draws = _cheapest_moves(q, n_open)
    if not (entries @ draws) * n_intervals < MOST_DRAWS:
        raise InputError("", f"these rates make {entries @ draws:.2g} transitions to an interval: too many to simulate")
    generator = np.random.default_rng(seed)
    first = generator.choice(n_open, p=entries[:n_open] / entries[:n_open].sum())
    durations = np.empty(n_intervals)
    _run(generator, int(first), n_open, *_tables(moves), moves.weights, moves.rates, durations)
    is_open = np.zeros(n_intervals, bool)
    is_open[::2] = True
    return Recording(durations, is_open, np.zeros(n_intervals, bool))


def _check(q: Matrix, n_open: int, n_intervals: int) -> None:
    if not 1 <= n_intervals <= MAX_INTERVALS:
        raise InputError("intervals", f"{n_intervals:,} is not between 1 and {MAX_INTERVALS:,}")
    if q.ndim != 2 or q.shape[0] != q.shape[1] or not 0 < n_open < len(q):
        raise InputError("q", f"it must be a square matrix of {n_open} open states and at least one shut state")
    jumps = q - np.diag(np.diag(q))
    if not (np.isfinite(q).all() and (jumps >= 0).all() and np.allclose(jumps.sum(axis=1), -np.diag(q), atol=0)):
        raise InputError("q", "its rates must be finite and not negative, and each of its rows must add up to zero")


def _entries(q: Matrix, n_open: int) -> Vector:
    """The proportion of sojourns that start in each state, at equilibrium."""
    is_open = np.arange(len(q)) < n_open
    reaches = np.linalg.matrix_power((q != 0) | np.eye(len(q), dtype=bool), len(q))
    lasting = np.asarray(reaches.all(axis=0))
    if not (lasting[is_open].any() and lasting[~is_open].any()):
        raise InputError(
            "", "at these rates and this concentration, the channel ends up never opening or never shutting"
        )
    crossings = q * (is_open[:, None] != is_open)
    flux = stationary(q[np.ix_(lasting, lasting)]) @ crossings[lasting]
    return np.asarray(flux / flux.sum())


def _cheapest_moves(q: Matrix, n_open: int) -> tuple[Moves, Vector]:
    """The quicker kind of move from each state, and at most how many draws a sojourn from there takes on average."""
    size, terms = len(q), max(n_open, len(q) - n_open)
    moves, draws = Moves(np.zeros((size, size, terms)), np.ones((size, terms))), np.empty(size)
    moves.weights[:, :, 0], moves.rates[:, 0] = q - np.diag(np.diag(q)), -np.diag(q)
    for states in np.split(np.arange(size), [n_open]):
        block = q[np.ix_(states, states)]
        draws[states] = np.abs(np.linalg.solve(block, np.diag(block)))
        if (whole := _sojourns(q, states)) is not None:
            quicker = COST_OF_A_TRY * whole.tries < draws[states]
            moves.weights[states[quicker], :, : len(states)] = whole.weights[quicker]
            moves.rates[states[quicker], : len(states)] = whole.rates[quicker]
            draws[states[quicker]] = whole.tries[quicker]
    return moves, draws


def _sojourns(q: Matrix, states: Indices) -> Moves | None:
    """The moves from `states` to all the others, unless their expansion is complex or has lost its accuracy."""
    values, vectors = np.linalg.eig(q[np.ix_(states, states)])
    if np.iscomplexobj(values) or (values >= 0).any() or np.linalg.cond(vectors) > 1e9:
        return None
    exits = q[states]
    exits[:, states] = 0
    weights = np.einsum("im,mj->ijm", vectors, np.linalg.solve(vectors, exits))
    moves = Moves(weights, np.tile(-values, (len(states), 1)))
    return moves if np.allclose(moves.masses.sum(axis=(1, 2)), 1, rtol=1e-6) else None


def _tables(moves: Moves) -> tuple[Matrix, Indices, Matrix, Mask]:
    """Each state's positive terms, largest first: cumulative chance, next state and mean time; and which can reject."""
    masses = np.maximum(moves.masses, 0).reshape(len(moves.rates), -1)
    order = np.argsort(-masses, axis=1, kind="stable")
    cumulative = np.take_along_axis(masses, order, axis=1).cumsum(axis=1)
    targets, terms = np.divmod(order, moves.rates.shape[1])
    means = 1 / np.take_along_axis(moves.rates, terms, axis=1)
    return cumulative / cumulative[:, -1:], targets, means, np.asarray((moves.weights < 0).any(axis=2))


@kernel
def _run(
    generator: np.random.Generator,
    state: int,
    n_open: int,
    cumulative: Matrix,
    targets: Indices,
    means: Matrix,
    can_reject: Mask,
    weights: Matrix,
    rates: Matrix,
    durations: Vector,
) -> None:
    """Draw from the positive terms, and accept with the ratio of the whole density to theirs."""
    done, elapsed = 0, 0.0
    while done < len(durations):
        chance, term = generator.random(), 0
        while cumulative[state, term] <= chance:
            term += 1
        target, time = targets[state, term], generator.standard_exponential() * means[state, term]
        if can_reject[state, target]:
            positive = negative = 0.0
            for m in range(rates.shape[1]):
                exponent, weight = rates[state, m] * time, weights[state, target, m]
                if exponent < 60 and weight != 0:
                    value = weight * np.exp(-exponent)
                    positive += max(value, 0.0)
                    negative -= min(value, 0.0)
            if generator.random() * positive < negative:
                continue
        elapsed += time
        if (target < n_open) != (state < n_open):
            durations[done] = elapsed
            done, elapsed = done + 1, 0.0
        state = target
