"""The densities of apparent openings and shuttings, state by state, from the likelihood's own tables."""

import math
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import ArrayLike, NDArray

from core.channel.likelihood import kernels
from core.channel.likelihood.exported import Exported, export
from core.channel.likelihood.plan import Groups, Plan, Scheme, Workspace, scheme_of
from core.channel.likelihood.residues import DECAY, FREQUENCY, OWNER, SINE
from core.types import Indices, Matrix, Vector

_NODES, _WEIGHTS = legendre.leggauss(13)
"""Exact for a panel's series times t."""


def stationary(q: Matrix) -> Vector:
    """The equilibrium occupancies of a Q matrix, or of a matrix of transition probabilities."""
    weights = np.empty(len(q))
    kernels.stationary_weights(np.array(q, dtype=float, order="C"), np.empty((len(q) + 16) ** 2), weights)
    return weights / float(weights.sum())


class Sojourn:
    """Apparent sojourns in one class. `entry` says in which state they are, at equilibrium, once they have lasted τ."""

    entry: Vector

    def __init__(self, table: Exported, place: Matrix, onward: Matrix, tres: float) -> None:
        self._table, self._tres = table, tres
        self._shape = len(place), onward.shape[1]
        self._to_states = np.kron(place.T, onward)
        self.whole: Matrix = place @ table.whole @ onward
        """G integrated over all times, exactly."""

    def density(self, t: ArrayLike) -> NDArray[np.float64]:
        """G(t) = R(t − τ) Q_AF exp(Q_FF τ) for each t, in s⁻¹. It is zero below the dead time."""
        t = np.asarray(t, dtype=float)
        flat = self._flat(np.maximum(t.ravel() - self._tres, 0.0)) * (t.ravel() >= self._tres)[:, None]
        return (flat @ self._to_states).reshape(*t.shape, *self._shape)

    def integral(self, lo: ArrayLike = 0.0, hi: ArrayLike = math.inf) -> NDArray[np.float64]:
        """∫ G(t) dt between bounds, which may be arrays."""
        return self._between(lo, hi, 0)

    def moment(self, lo: ArrayLike = 0.0, hi: ArrayLike = math.inf) -> NDArray[np.float64]:
        """∫ t G(t) dt between bounds, which may be arrays."""
        return self._between(lo, hi, 1)

    @cached_property
    def roots(self) -> NDArray[Any]:
        """The distinct roots in s⁻¹, fastest first, less any too fast to matter.

        They are complex only where they must be.
        """
        return np.real_if_close(self._table.roots[self._owners])

    @cached_property
    def areas(self) -> NDArray[Any]:
        """The area of each root's component of the asymptotic density, from the dead time on."""
        heights = (self._table.matrices @ self._to_states).reshape(-1, *self._shape).sum(axis=2) @ self.entry
        areas = heights * self._phase / -self._exponents
        sums = np.array([areas[self._table.terms[:, OWNER] == owner].sum() for owner in self._owners])
        return np.real_if_close(np.where(np.imag(self.roots) == 0, sums.real, sums))

    @cached_property
    def _owners(self) -> Indices:
        return np.unique(self._table.terms[:, OWNER]).astype(np.int64)[::-1]

    @cached_property
    def _exponents(self) -> NDArray[np.complex128]:
        return self._table.terms[:, DECAY] + 1j * self._table.terms[:, FREQUENCY]

    @cached_property
    def _phase(self) -> NDArray[np.complex128]:
        return np.where(self._table.terms[:, SINE] == 1, -1j, 1)

    def _flat(self, u: Vector) -> Matrix:
        matrices, left_out = self._table.read(u)
        return matrices * np.exp(left_out)[:, None]

    def _gauss(self, lo: Vector, hi: Vector) -> NDArray[np.float64]:
        """The integrals of orders 0 and 1, over spans that each lie within a panel."""
        half = (hi - lo)[:, None] / 2
        u, weights = lo[:, None] + half * (_NODES + 1), half * _WEIGHTS
        values = self._flat(u.ravel()).reshape(*u.shape, len(self._to_states))
        return np.asarray(np.einsum("oin,ine->oie", [weights, weights * (u + self._tres)], values))

    def _between(self, lo: ArrayLike, hi: ArrayLike, order: int) -> NDArray[np.float64]:
        """∫ tᵒʳᵈᵉʳ G(t) dt."""
        bounds = np.empty((2, *np.broadcast(lo, hi).shape))
        bounds[0], bounds[1] = lo, hi
        u = (bounds.reshape(2, -1) - self._tres).clip(0.0, 1e50)
        exact, (start, end) = self._exact_from(u, order), np.maximum(u, self._table.edges[-1])
        flat = self._asymptotic(start, end, order) + (exact[0] - exact[1])
        return np.asarray(flat @ self._to_states).reshape(*bounds.shape[1:], *self._shape)

    def _asymptotic(self, start: Vector, end: Vector, order: int) -> Matrix:
        """In closed form. A difference of two tails would lose the digits of a slow term over a short span."""
        s, start, span = self._exponents, start[:, None], (end - start)[:, None]
        z = s * span
        weights = np.expm1(z) / s
        if order:
            timed = np.where(abs(z) < 1e-4, span**2 * (1 / 2 + z / 3 + z**2 / 8), (span * np.exp(z) - weights) / s)
            weights = weights * (start + self._tres) + timed
        return np.asarray((self._phase * np.exp(s * start) * weights).real @ self._table.matrices)

    def _exact_from(self, u: Matrix, order: int) -> NDArray[np.float64]:
        """From each u to the end of the exact part."""
        edges = self._table.edges
        following = np.minimum(edges.searchsorted(u), edges.size - 1)
        flat, within = self._from_edges[order, following], u < edges[following]
        if within.any():
            flat[within] += self._gauss(u[within], edges[following[within]])[order]
        return np.asarray(flat)

    @cached_property
    def _from_edges(self) -> NDArray[np.float64]:
        edges = self._table.edges
        return self._gauss(edges, np.append(edges[1:], edges[-1]))[:, ::-1].cumsum(axis=1)[:, ::-1]


@lru_cache(maxsize=64)
def _plan(n_states: int, n_open: int, source: bytes, target: bytes, tres: float, nmax: int) -> Plan:
    """A posterior's draws share one plan. Its one long group keeps close roots' terms good for a second."""
    sources, targets = np.frombuffer(source, np.int64), np.frombuffer(target, np.int64)
    scheme = Scheme(n_states, n_open, sources, targets, np.ones(sources.size))
    return Plan(scheme, Groups(np.full(3, 1.0 + tres), np.array([0, 3]), tres, None), nmax, by_state=True)


class Apparent:
    """What a Q matrix, with its open states first, looks like through the dead time `tres`.

    Hawkes, Jalali & Colquhoun (1990, 1992). ArithmeticError says why it cannot be computed.
    """

    def __init__(self, q: Matrix, n_open: int, tres: float, nmax: int = 3) -> None:
        scheme, rates = scheme_of(q, n_open)
        plan = _plan(scheme.n_states, n_open, scheme.source.tobytes(), scheme.target.tobytes(), float(tres), nmax)
        opening, shutting = export(plan, rates, Workspace(), by_state=True)
        states, m = np.eye(scheme.n_states)[:, plan.states], len(opening.whole)
        split = opening.survived.shape[1]
        open_states, shut_states = states[:n_open, :split], states[n_open:, split:]
        self.open = Sojourn(opening, open_states @ np.eye(split, m), shutting.survived @ shut_states.T, tres)
        self.shut = Sojourn(
            shutting, shut_states @ np.eye(shut_states.shape[1], m), opening.survived @ open_states.T, tres
        )
        self.open.entry = stationary(self.open.whole @ self.shut.whole)
        self.shut.entry = self.open.entry @ self.open.whole
        if not np.all(np.isfinite(self.shut.entry)):
            raise ArithmeticError("the equilibrium vectors cannot be computed")
