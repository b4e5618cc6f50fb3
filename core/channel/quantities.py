"""What follows from the free rates: the rates that constraints derive, and the equilibrium constants."""

import numpy as np

from core.channel.mechanism import Mechanism
from core.types import Json, Matrix, Vector


class Quantities:
    """The derived rates, then the equilibrium constants. Each is one rate over another, or over 1."""

    def __init__(self, mechanism: Mechanism) -> None:
        self._mechanism = mechanism
        live = mechanism.solution.factors > 0
        derived = [i for i, role in enumerate(mechanism.roles) if role not in ("free", "fixed") and live[i]]
        constants = mechanism.equilibrium_constants()
        self._n_derived = len(derived)
        self._above = np.array(derived + [each.forward for each in constants], np.int64)
        self._below = np.array([-1] * len(derived) + [each.backward for each in constants], np.int64)
        self._labels = [{"name": mechanism.rate_names[i], "unit": mechanism.units[i]} for i in derived]
        self._labels += [{"name": each.name, "unit": self._unit(each.forward, each.backward)} for each in constants]

    def values(self, free: Vector) -> Vector:
        rates = np.append(self._mechanism.rates(free), 1.0)
        return np.asarray(rates[self._above] / rates[self._below])

    def log_slopes(self, free: Vector) -> Matrix:
        """d ln quantity / d ln free rates, a row for each quantity."""
        rates = np.append(self._mechanism.rates(free), 1.0)
        changes = np.vstack([self._mechanism.jacobian(free) * free, np.zeros(len(free))])
        above, below = (changes[side] / rates[side, None] for side in (self._above, self._below))
        return np.asarray(above - below)

    def tables(self, columns: list[Json]) -> Json:
        """A result's `derived` and `equilibrium_constants`, given the other columns of each quantity's row."""
        rows = [label | row for label, row in zip(self._labels, columns, strict=True)]
        return {"derived": rows[: self._n_derived], "equilibrium_constants": rows[self._n_derived :]}

    def __len__(self) -> int:
        return len(self._labels)

    def _unit(self, forward: int, backward: int) -> str:
        binds = [self._mechanism.ligands[i] is not None for i in (forward, backward)]
        return "M" if binds == [False, True] else ""
