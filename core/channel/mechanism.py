"""A kinetic mechanism: states, rate constants, and the map from its free rates to all of them."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from core.channel.constraints import solve
from core.channel.scheme import Scheme
from core.errors import InputError
from core.spec import MechanismSpec, parse_mechanism
from core.types import Json, Matrix, Vector
from core.validation import listed, suggestion

Concentration = float | Mapping[str, float]
"""Molar: one number, or one for each ligand."""

LIMITS = (1e-2, 1e6)
BINDING_LIMITS = (1e-2, 1e10)
SMALLEST_LIMIT = 1e-15
"""Stands for a lower limit of zero, which has no logarithm."""
ROUNDING = 1e-9
"""A rate that is beyond a limit by less than this part of it counts as on the limit."""


class Mechanism:
    """An immutable mechanism, made from a `[mechanism]` section that is written out.

    `source`, `target`, `ligands`, `units`, `roles` and `limits` follow `rate_names`. `free` (their places there),
    `guess`, `lower` and `upper` follow `free_names`. Where reversibility has a choice, it derives `preferred` rates.
    """

    def __init__(self, section: MechanismSpec | Json, title: str = "", preferred: Sequence[str] = ()) -> None:
        self.section = section if isinstance(section, MechanismSpec) else parse_mechanism(section)
        if not self.section.transitions:
            raise InputError("mechanism.transitions", "is required here. `build_mechanism` loads samples and files.")
        self.title = title
        self.scheme = Scheme(self.section)
        self.states, self.n_open, self.rate_names = self.scheme.states, self.scheme.n_open, self.scheme.names
        self.source, self.target = self.scheme.source, self.scheme.target
        self.ligands = tuple(each.ligand for each in self.section.transitions)
        self.ligand_names = tuple(dict.fromkeys(filter(None, self.ligands)))
        self.units = tuple("M⁻¹s⁻¹" if ligand else "s⁻¹" for ligand in self.ligands)
        self.limits = self._limits()

        self.solution = solve(self.scheme, self.section, preferred)
        self.roles = self.solution.roles
        self.free = np.flatnonzero([role == "free" for role in self.roles])
        self.free_names = tuple(self.rate_names[i] for i in self.free)
        self.lower, self.upper = (_frozen(self.limits[self.free, side]) for side in (0, 1))
        self.written_values = self._values()
        self.guess = _frozen(self.written_values[self.free])

    def rates(self, free: ArrayLike) -> Vector:
        """All rates, given the free ones. Raises `ArithmeticError` where an EC50 cannot be reached."""
        return self._map.rates(self._checked(free))

    def free_gradient(self, free: ArrayLike, rates: Vector, gradient: Vector) -> Vector:
        """A function's gradient by the free rates, from its `gradient` by all the `rates` that they give."""
        return self._map.pull_back(self._checked(free), rates, gradient)

    def jacobian(self, free: ArrayLike) -> Matrix:
        """Element (i, j) is d rates[i] / d free[j]."""
        rates = self.rates(free)
        return self._map.log_jacobian(rates) * np.outer(rates, 1 / self._checked(free))

    def scale(self, conc: Concentration) -> Vector:
        """What multiplies each rate in Q: its ligand's concentration, or 1."""
        by_ligand = self._by_ligand(conc)
        return np.array([by_ligand[ligand] if ligand else 1.0 for ligand in self.ligands], float)

    def q(self, rates: ArrayLike, conc: Concentration) -> Matrix:
        """The Q matrix, s⁻¹, with the open states first. `rates` are all of them, as `rates()` returns."""
        q = np.zeros((len(self.states), len(self.states)))
        q[self.source, self.target] = self.scale(conc) * np.asarray(rates, float)
        np.fill_diagonal(q, -q.sum(axis=1))
        return q

    def with_guess(self, free: ArrayLike) -> "Mechanism":
        changed = copy(self)
        changed.guess = _frozen(self._checked(free))
        return changed

    def outside_limits(self, rates: Vector) -> list[str]:
        """The names of the derived rates that lie outside their limits."""
        outside = (rates < self.limits[:, 0] * (1 - ROUNDING)) | (rates > self.limits[:, 1] * (1 + ROUNDING))
        derived = [i for i in np.flatnonzero(outside & (rates > 0)) if self.roles[i] not in ("free", "fixed")]
        return [self.rate_names[i] for i in derived]

    def equilibrium_constants(self) -> list["EquilibriumConstant"]:
        """One for each two-way step: a dissociation constant, M; opening over shutting; or first listed over last."""
        pairs = [(i, j) for (a, b), i in self.scheme.edges.items() if i < (j := self.scheme.edges.get((b, a), -1))]
        ordered = [
            sorted(pair, key=lambda i: (self.ligands[i] is not None, self.target[i] >= self.n_open))
            for pair in pairs
            if self.solution.factors[list(pair)].all()
        ]
        return [EquilibriumConstant(f"{self.rate_names[i]}/{self.rate_names[j]}", i, j) for i, j in ordered]

    @cached_property
    def reversible(self) -> bool:
        """Whether every cycle obeys microscopic reversibility, whatever the free rates."""
        live = self.solution.factors > 0
        try:
            return all(self.solution.balances(self.scheme.balance(cycle, live)) for cycle in self.scheme.cycles(live))
        except InputError:
            return False

    def describe(self) -> Json:
        """The states, and each rate at the guess with its limits and the rule that sets it."""
        from core.channel.written import description

        return description(self)

    def written_out(self) -> MechanismSpec:
        """A section that lists every transition and constraint, and gives this mechanism again."""
        from core.channel.written import written_out

        return written_out(self)

    def __repr__(self) -> str:
        return f"<Mechanism {self.title!r}: {len(self.states)} states, free rates {listed(self.free_names)}>"

    @cached_property
    def _map(self) -> "RateMap":
        from core.channel.products import Products

        products = Products(self.solution.powers, self.solution.factors)
        if self.section.ec50 is None:
            return products
        from core.channel.ec50 import EC50Constraint

        return EC50Constraint(self, self.section.ec50, products)

    def _checked(self, free: ArrayLike) -> Vector:
        values = np.array(free, np.float64)
        if values.shape != self.free.shape:
            raise InputError(
                "rates", f"expected {len(self.free)} ({listed(self.free_names)}), not shape {values.shape}"
            )
        return values

    def _by_ligand(self, conc: Concentration) -> Mapping[str, float]:
        if not isinstance(conc, Mapping):
            if len(self.ligand_names) > 1:
                example = ", ".join(f'"{ligand}" = …' for ligand in self.ligand_names)
                raise InputError("conc", f"the mechanism has several ligands, so give each: conc = {{ {example} }}")
            return dict.fromkeys(self.ligand_names, conc)
        for ligand in conc:
            self.check_ligand(ligand, f"conc.{ligand}")
        if missing := [ligand for ligand in self.ligand_names if ligand not in conc]:
            raise InputError("conc", f"gives no concentration of {listed(missing)}. Write 0 for one that is absent.")
        return conc

    def check_ligand(self, ligand: str, place: str) -> None:
        if ligand not in self.ligand_names:
            raise InputError(place, f"the mechanism has no ligand {ligand!r}. {suggestion(ligand, self.ligand_names)}")

    def _limits(self) -> Matrix:
        limits = np.array([default_limits(ligand) for ligand in self.ligands])
        for name, (lower, upper) in self.section.limits.items():
            limits[self.scheme.index(name, f"mechanism.limits.{name}")] = lower or min(SMALLEST_LIMIT, upper / 2), upper
        return _frozen(limits)

    def _values(self) -> Vector:
        """Each rate as it is written, before constraints."""
        values = np.array([each.rate for each in self.section.transitions])
        for name, value in self.section.rates.items():
            values[self.scheme.index(name, f"mechanism.rates.{name}")] = value
        for i in self.free[values[self.free] == 0]:
            reason = f"{self.rate_names[i]} is free, so it cannot start at 0. Put it in `fixed` to hold it there."
            raise InputError(self.place_of_guess(i), reason)
        return _frozen(values)

    def place_of_guess(self, rate: int) -> str:
        name = self.rate_names[rate]
        return f"mechanism.rates.{name}" if name in self.section.rates else f"mechanism.transitions[{rate}].rate"


class EquilibriumConstant(NamedTuple):
    """rates[forward] / rates[backward]."""

    name: str
    forward: int
    backward: int


class RateMap(Protocol):
    """From the free rates to all of them, with derivatives."""

    def rates(self, free: Vector) -> Vector: ...

    def pull_back(self, free: Vector, rates: Vector, gradient: Vector) -> Vector: ...

    def log_jacobian(self, rates: Vector) -> Matrix: ...


def default_limits(ligand: str | None) -> tuple[float, float]:
    return BINDING_LIMITS if ligand else LIMITS


def as_mechanism(mechanism: Any) -> Mechanism:
    """One of ours as it is, or a copy of a scalcs mechanism with its constraints."""
    if isinstance(mechanism, Mechanism):
        return mechanism
    from core.channel.from_scalcs import stored_from_scalcs

    return stored_from_scalcs(mechanism).build()


def _frozen(values: Vector) -> Vector:
    frozen = np.array(values, float)
    frozen.flags.writeable = False
    return frozen
