"""The ideal equilibrium open probability against one ligand's concentration."""

from collections.abc import Mapping
from functools import cached_property
from math import exp, log, nan

import numpy as np

from core.channel.likelihood import stationary
from core.channel.likelihood.kernels import stationary_weights
from core.channel.mechanism import Mechanism
from core.compiled import kernel
from core.errors import InputError
from core.types import Matrix, Vector
from core.validation import listed

TRACE = 1e-30
"""M. Stands for no ligand, and keeps every state reachable."""
_LOG_GRID = np.log(np.r_[TRACE, np.logspace(-14, 1, 16), 1e3, 1e6, 1e12])
"""From no ligand to saturation."""
_ABSENT = 1e-100
"""s⁻¹. Stands for a rate that is fixed at zero."""
_FLAT = 1e-10
"""A response smaller than this part of Popen is rounding."""


class DoseResponse:
    """Popen of `mechanism` at `rates` as `ligand` varies. Other ligands are at `others`, or absent.

    The response is measured from Popen with no ligand to the point of the curve that lies furthest from it: a plateau,
    a peak or, for an inhibitor, a trough. The EC50 is the lowest concentration that gives half of it.
    """

    def __init__(
        self, mechanism: Mechanism, rates: Vector, ligand: str | None = None, others: Mapping[str, float] | None = None
    ) -> None:
        self.mechanism, self.rates = mechanism, np.asarray(rates, float)
        ligand = chosen_ligand(mechanism, ligand, "ligand")
        for name in others or {}:
            mechanism.check_ligand(name, f"conc.{name}")
        background = {name: max((others or {}).get(name, 0), TRACE) for name in mechanism.ligand_names}
        self._binds = np.array([each is not None and each == ligand for each in mechanism.ligands])
        self._scale = np.where(self._binds, 1.0, mechanism.scale(background))
        self._edges = np.array([mechanism.source, mechanism.target, self._binds])
        self._at_1_molar = np.maximum(self.rates * self._scale, _ABSENT)

    def at(self, rates: Vector) -> "DoseResponse":
        """The same curve at other rates."""
        curve = object.__new__(DoseResponse)
        curve.mechanism, curve._binds, curve._scale, curve._edges = (
            self.mechanism,
            self._binds,
            self._scale,
            self._edges,
        )
        curve.rates, curve._at_1_molar = rates, np.maximum(rates * self._scale, _ABSENT)
        return curve

    def popen(self, conc: float) -> float:
        return _popen(self._edges, self._at_1_molar, self.mechanism.n_open, max(float(conc), TRACE))

    def max_popen(self) -> float:
        return self.popen(self._extreme(int(np.argmax(self._on_grid)), 1))

    @cached_property
    def full_effect(self) -> float:
        """The concentration at which the response is greatest."""
        response = self._on_grid - self._on_grid[0]
        furthest = int(np.argmax(np.abs(response)))
        return self._extreme(furthest, 1 if response[furthest] > 0 else -1)

    @cached_property
    def span(self) -> float:
        """The greatest response, or NaN if the curve is flat."""
        span = self.popen(self.full_effect) - float(self._on_grid[0])
        return span if abs(span) > _FLAT * self._on_grid[0] else nan

    def response(self, conc: float) -> float:
        """The fraction of the greatest response."""
        return (self.popen(conc) - float(self._on_grid[0])) / self.span

    def ec50(self) -> float:
        """M, or NaN if the curve is flat."""
        from scipy.optimize import brentq

        if np.isnan(self.span):
            return nan
        passed = ((self._on_grid - self._on_grid[0]) / self.span >= 0.5) | (log(self.full_effect) <= _LOG_GRID)
        first = int(np.argmax(passed))
        low, high = _LOG_GRID[first - 1], min(_LOG_GRID[first], log(self.full_effect))
        return exp(brentq(lambda x: self.response(exp(x)) - 0.5, low - 1e-9, high + 1e-9, xtol=1e-14))

    def hill_slope(self) -> float:
        """d ln[r / (1 − r)] / d ln c at the EC50, for the response r. It is negative for an inhibitor."""
        ec50 = self.ec50()
        return nan if np.isnan(ec50) else float(4 * self.log_gradient(ec50)[self._binds].sum() / abs(self.span))

    def log_gradient(self, conc: float) -> Vector:
        """d Popen / d ln k for every rate: the flux p_i q_ij times z_j − z_i, where −Q z = [open] − Popen.

        z is zero in the most occupied state, and each equation is divided by its rate of leaving (Schweitzer 1968).
        """
        source, target, n_open = self.mechanism.source, self.mechanism.target, self.mechanism.n_open
        q = _transitions(self._edges, self._at_1_molar, max(conc, TRACE))
        p, leaving = stationary(q), q.sum(axis=1)
        excess = np.where(np.arange(len(p)) < n_open, p[n_open:].sum(), -p[:n_open].sum()) / leaving
        jumps = q / leaving[:, None]
        ground = np.argmax(p)
        jumps[ground], jumps[:, ground], excess[ground] = 0, 0, 0
        z = np.linalg.solve(np.eye(len(p)) - jumps, excess)
        return np.asarray(p[source] * q[source, target] * (z[target] - z[source]))

    @cached_property
    def _on_grid(self) -> Vector:
        return _curve(self._edges, self._at_1_molar, self.mechanism.n_open, _LOG_GRID)

    def _extreme(self, near: int, sign: int) -> float:
        """The concentration of the maximum of sign × Popen beside grid point `near`. A plateau has it at its end."""
        for end in (-1, 0):
            if abs(self._on_grid[near] - self._on_grid[end]) <= 1e-13 * self._on_grid[near]:
                return exp(_LOG_GRID[end])
        low, high = _LOG_GRID[near - 1], _LOG_GRID[near + 1]
        return _peak(self._edges, self._at_1_molar, self.mechanism.n_open, low, high, sign)


def chosen_ligand(mechanism: Mechanism, ligand: str | None, place: str) -> str | None:
    """`ligand`, which may be left out unless the mechanism has several."""
    if ligand is not None:
        mechanism.check_ligand(ligand, place)
        return ligand
    if len(mechanism.ligand_names) > 1:
        raise InputError(place, f"is required, since the mechanism has several: {listed(mechanism.ligand_names)}")
    return next(iter(mechanism.ligand_names), None)


@kernel
def _transitions(edges: Matrix, at_1_molar: Vector, conc: float) -> Matrix:
    """Q with zeros on its diagonal. The rows of `edges` are each rate's source, target, and whether it binds."""
    k = edges[0].max() + 1
    q = np.zeros((k, k))
    for i in range(len(at_1_molar)):
        q[edges[0, i], edges[1, i]] = at_1_molar[i] * (conc if edges[2, i] else 1.0)
    return q


@kernel
def _popen(edges: Matrix, at_1_molar: Vector, n_open: int, conc: float) -> float:
    q = _transitions(edges, at_1_molar, conc)
    weights = np.empty(len(q))
    stationary_weights(q, np.empty((len(q) + 16) ** 2), weights)
    return float(weights[:n_open].sum() / weights.sum())


@kernel
def _curve(edges: Matrix, at_1_molar: Vector, n_open: int, log_concs: Vector) -> Vector:
    curve = np.empty(len(log_concs))
    for i in range(len(curve)):
        curve[i] = _popen(edges, at_1_molar, n_open, exp(log_concs[i]))
    return curve


@kernel
def _peak(edges: Matrix, at_1_molar: Vector, n_open: int, low: float, high: float, sign: int) -> float:
    """Bisects ln c for where sign × Popen stops rising, judged by a central difference."""
    for _ in range(32):
        middle = (low + high) / 2
        before = _popen(edges, at_1_molar, n_open, exp(middle - 1e-4))
        after = _popen(edges, at_1_molar, n_open, exp(middle + 1e-4))
        low, high = (middle, high) if sign * (after - before) > 0 else (low, middle)
    return exp((low + high) / 2)
