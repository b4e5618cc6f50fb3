"""A mechanism as a graph: its states, the transitions between them, and its cycles."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from core.errors import InputError
from core.limits import MAX_STATES
from core.spec import MechanismSpec
from core.types import Mask, Vector
from core.validation import listed, suggestion

Cycle = tuple[str, ...]
"""States in order round a loop. The last leads back to the first."""


class Scheme:
    """The checked graph of a written-out mechanism. Open states come first."""

    def __init__(self, section: MechanismSpec) -> None:
        self.transitions = section.transitions
        self.states = _states(section)
        self.n_open = len(section.open)
        self.names = tuple(each.name for each in self.transitions)
        self.edges = {(each.source, each.target): i for i, each in enumerate(self.transitions)}
        self.source = np.array([self.states.index(each.source) for each in self.transitions], np.int64)
        self.target = np.array([self.states.index(each.target) for each in self.transitions], np.int64)
        self._check_transitions()
        self._check_connected()

    def index(self, name: str, place: str) -> int:
        """Where the rate `name` is listed."""
        if name not in self.names:
            raise InputError(place, f"the mechanism has no rate {name!r}. {suggestion(name, self.names)}")
        return self.names.index(name)

    def cycles(self, live: Mask) -> list[Cycle]:
        """Cycles of the `live` transitions from which all others follow: one for each edge off a spanning tree.

        A transition after which there is no way back carries nothing at equilibrium, and is in no cycle.
        """
        returning = live & self.reaches(live)[self.target, self.source]
        edges = [edge for edge, i in self.edges.items() if returning[i]]
        paths = _spanning_paths(self.states, edges)
        chords = {frozenset(edge): edge for edge in edges}.values()
        return [cycle for a, b in chords if len(cycle := _joined(paths[a], paths[b])) > 2]

    def balance(self, cycle: Cycle, live: Mask) -> Vector:
        """The signs s for which microscopic reversibility round `cycle` reads Σ s ln k = 0.

        Raises `InputError`, without a place, where no values of the rates could make the cycle reversible.
        """
        signs = np.zeros(len(self.names))
        for a, b in steps(cycle):
            for edge, sign in (((a, b), 1), ((b, a), -1)):
                if edge not in self.edges or not live[self.edges[edge]]:
                    raise InputError("", f"the cycle {drawn(cycle)} has no transition from {edge[0]} to {edge[1]}")
                signs[self.edges[edge]] = sign
        bound = [Counter(self.transitions[i].ligand for i in np.flatnonzero(signs == sign)) for sign in (1, -1)]
        for ligand in (bound[0] - bound[1]) + (bound[1] - bound[0]):
            if ligand is not None:
                counts = f"{bound[0][ligand]} time(s) one way round and {bound[1][ligand]} the other"
                raise InputError("", f"the cycle {drawn(cycle)} binds {ligand} {counts}")
        return signs

    def reaches(self, live: Mask) -> Mask:
        """Element (i, j) says whether the `live` transitions lead from state i to state j."""
        reach = np.eye(len(self.states), dtype=bool)
        reach[self.source[live], self.target[live]] = True
        for k in range(len(reach)):
            reach |= np.outer(reach[:, k], reach[k])
        return reach

    def named(self, chosen: Mask) -> str:
        return listed([self.states[i] for i in np.flatnonzero(chosen)])

    def _check_transitions(self) -> None:
        names: dict[str, int] = {}
        for i, each in enumerate(self.transitions):
            place = f"mechanism.transitions[{i}]"
            if each.source == each.target:
                raise InputError(f"{place}.to", f"{each.name} leads from {each.source} to itself")
            if (first := names.setdefault(each.name, i)) != i:
                raise InputError(f"{place}.name", f"duplicate name: transitions[{first}] is also called {each.name!r}")
            if (last := self.edges[each.source, each.target]) != i:
                pair = f"{each.name} and {self.names[last]} both lead from {each.source} to {each.target}"
                raise InputError(f"mechanism.transitions[{last}]", f"duplicate transition: {pair}")

    def _check_connected(self) -> None:
        reach = self.reaches(np.ones(len(self.names), bool))
        home = np.argmax((reach & reach.T).sum(axis=1))
        if not reach[home].all():
            fault = f"{self.named(~reach[home])} is unreachable from {self.states[home]}"
        elif not reach[:, home].all():
            fault = f"there is no way back from {self.named(~reach[:, home])} to {self.states[home]}"
        else:
            return
        raise InputError(
            "mechanism.transitions", f"{fault}. Add the missing transition, or check the states' spelling."
        )


def steps(cycle: Cycle) -> list[tuple[str, str]]:
    return list(pairwise(cycle + cycle[:1]))


def drawn(cycle: Cycle) -> str:
    return " – ".join(cycle + cycle[:1])


def states_in_use(section: MechanismSpec) -> list[str]:
    """In the order in which the transitions first name them."""
    return list(dict.fromkeys(state for each in section.transitions for state in (each.source, each.target)))


def _states(section: MechanismSpec) -> tuple[str, ...]:
    used = states_in_use(section)
    if len(used) > MAX_STATES:
        raise InputError("mechanism.transitions", f"there are {len(used)} states; the limit is {MAX_STATES}")
    states: list[str] = []
    for key, state in [("open", each) for each in section.open] + [("shut", each) for each in section.shut]:
        if state in states:
            raise InputError(f"mechanism.{key}", f"duplicate name: the state {state!r} is listed twice")
        if state not in used:
            raise InputError(f"mechanism.{key}", f"no transition leads to or from {state!r}. {suggestion(state, used)}")
        states.append(state)
    if len(section.open) == len(used):
        raise InputError("mechanism.open", "every state is open; at least one must be shut")
    return (*states, *(state for state in used if state not in states))


def _spanning_paths(states: Sequence[str], edges: Iterable[tuple[str, str]]) -> dict[str, Cycle]:
    """Each state's path from the root of a breadth-first spanning forest. Edges count in both directions."""
    neighbours: dict[str, list[str]] = {state: [] for state in states}
    for a, b in edges:
        neighbours[a].append(b)
        neighbours[b].append(a)
    paths: dict[str, Cycle] = {}
    for root in states:
        queue: list[Cycle] = [(root,)]
        for path in queue:
            if path[-1] not in paths:
                paths[path[-1]] = path
                queue += [(*path, state) for state in neighbours[path[-1]] if state not in paths]
    return paths


def _joined(one: Cycle, other: Cycle) -> Cycle:
    """The loop that two paths from one root make when their ends are joined."""
    shared = sum(a == b for a, b in zip(one, other, strict=False))
    return (*one[shared - 1 :], *reversed(other[shared:]))
