"""Swaps of equivalent states: renamings that change a mechanism's rates and leave every likelihood as it was."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from core.channel.mechanism import Mechanism
from core.types import Indices, Vector

MOST_SWAPS = 5040
"""All the orders of seven equivalent states. Any further swaps go unnoticed."""


class Symmetry:
    """Each row of `swaps` reorders all the rates as a swap of states does. The first row leaves them alone.

    A swap keeps open states open, maps each transition to one with the same ligand, and keeps every constraint true.
    """

    def __init__(self, mechanism: Mechanism) -> None:
        self._mechanism = mechanism
        steps = list(zip(mechanism.source.tolist(), mechanism.target.tolist(), strict=True))
        index = {step: i for i, step in enumerate(steps)}
        renamings = islice(_renamings(mechanism), MOST_SWAPS)
        orders = (np.array([index[names[a], names[b]] for a, b in steps]) for names in renamings)
        self.swaps: Indices = np.array([order for order in orders if _keeps_constraints(mechanism, order)])

    def nearest(self, free: Vector, reference: Vector) -> Vector:
        """Of the equivalents of `free` that lie within the limits, the nearest in log rates to `reference`."""
        mechanism = self._mechanism
        if len(self.swaps) == 1:
            return free
        equivalents = mechanism.rates(free)[self.swaps[:, mechanism.free]]
        distances = (np.log(equivalents / reference) ** 2).sum(axis=1)
        distances[(np.abs(np.log(equivalents.clip(mechanism.lower, mechanism.upper) / equivalents)) > 1e-9).any(1)] = (
            np.inf
        )
        best = int(distances.argmin())
        return np.asarray(equivalents[best]) if distances[best] < distances[0] - 1e-9 else free


def _renamings(mechanism: Mechanism) -> Iterator[dict[int, int]]:
    """The automorphisms of the scheme, identity first, by extending a partial one along its transitions."""
    n = len(mechanism.states)
    labels = np.zeros((n, n), np.int64)
    labels[mechanism.source, mechanism.target] = [
        (None, *mechanism.ligand_names).index(each) + 1 for each in mechanism.ligands
    ]
    kinds = [(state < mechanism.n_open, sorted(labels[state]), sorted(labels[:, state])) for state in range(n)]
    order = [0]
    for state in order:
        order += [int(other) for other in np.flatnonzero(labels[state] + labels[:, state]) if other not in order]

    def extend(images: list[int]) -> Iterator[dict[int, int]]:
        if len(images) == len(order):
            yield dict(zip(order, images, strict=True))
            return
        state, placed = order[len(images)], order[: len(images)]
        for image in order:
            if image in images or kinds[image] != kinds[state]:
                continue
            if all((each[image, images] == each[state, placed]).all() for each in (labels, labels.T)):
                yield from extend([*images, image])

    return extend([])


def _keeps_constraints(mechanism: Mechanism, order: Indices) -> bool:
    """Constraints say ln k = P y + c. They hold after the swap if its independent rates give back all its others."""
    solution = mechanism.solution
    live = solution.factors > 0
    terms = np.column_stack([solution.powers, np.log(np.where(live, solution.factors, 1))])
    rebuilt = solution.powers @ terms[order][solution.independent]
    rebuilt[:, -1] += terms[:, -1]
    return bool((live == live[order]).all()) and np.allclose(rebuilt[live], terms[order][live], rtol=0, atol=1e-6)
