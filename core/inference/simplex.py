"""Two searches that need no gradient: a Nelder–Mead simplex with HJCFIT's settings, and SciPy's with restarts."""

import math
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from core.types import Matrix, Vector
from core.validation import NonNegative, Positive, Section, Whole

Cost = Callable[[Vector], float]
Watch = Callable[[Vector], None]
Count = Annotated[Whole, Field(ge=1)]


class SimplexOptions(Section):
    """`stpfac` is the first step: a factor (5) in logs, or else a share of each rate (0.2). `confac` contracts.

    The simplex has converged when it spans less than `errfac` in every log rate, or that share of every rate. With
    `local_search`, each rate is then tried one such span up and down; if that finds better, the search starts again
    with steps of `resfac` spans, at most `nresmax` times.
    """

    stpfac: Positive | None = None
    confac: Annotated[Positive, Field(lt=1)] = 0.5
    errfac: Positive = 1e-3
    nresmax: Annotated[Whole, Field(ge=0)] = 3
    resfac: Positive = 10.0
    maxfev: Count = 20000
    local_search: bool = True


class ScipyOptions(Section):
    """Those of SciPy's Nelder–Mead."""

    xatol: NonNegative = 1e-4
    fatol: NonNegative = 1e-4
    maxfev: Count = 20000
    maxiter: Count = 20000
    adaptive: bool = False


class Found(NamedTuple):
    x: Vector
    cost: float
    iterations: int
    success: bool
    message: str


def simplex(cost: Cost, x0: Vector, logs: bool, options: SimplexOptions, watch: Watch) -> Found:
    """Minimise `cost` from `x0`, which holds log rates or rates. `watch` is shown the best vertex at each iteration."""
    search = _Simplex(cost, options, watch, np.ones_like if logs else np.abs)
    step = math.log(options.stpfac or 5) if logs else options.stpfac or 0.2
    best, lowest = x0, search.evaluate(x0)
    for _ in range(options.nresmax + 1):
        best, lowest = search.descend(best, lowest, step)
        if search.spent:
            return Found(best, lowest, search.iterations, False, f"no convergence after {options.maxfev} evaluations")
        if not options.local_search or (nearby := search.look_around(best))[1] >= lowest - 1e-9:
            break
        (best, lowest), step = nearby, options.resfac * options.errfac
    return Found(best, lowest, search.iterations, True, "the simplex has converged")


def nelder_mead(cost: Cost, x0: Vector, restarts: int, options: ScipyOptions, watch: Watch) -> Found:
    """SciPy's search, run again from its answer until that gains less than `fatol`. `maxfev` covers all the runs."""
    from scipy.optimize import minimize

    found, left = Found(x0, math.inf, 0, False, ""), options.maxfev
    for _ in range(restarts + 1):
        settings: Any = {"callback": watch, "options": options.model_dump() | {"maxfev": left}}
        run = minimize(cost, found.x, method="Nelder-Mead", **settings)
        gain, left = found.cost - run.fun, left - run.nfev
        found = Found(run.x, float(run.fun), found.iterations + run.nit, bool(run.success), run.message)
        if gain < options.fatol or left <= 0:
            break
    return found


class _Simplex:
    """Nelder & Mead (1965), with the check for a false minimum of O'Neill (1971). `unit` scales steps and spans."""

    def __init__(self, cost: Cost, options: SimplexOptions, watch: Watch, unit: Callable[[Vector], Vector]) -> None:
        self.cost, self.options, self.watch, self.unit = cost, options, watch, unit
        self.evaluations = self.iterations = 0

    @property
    def spent(self) -> bool:
        return self.evaluations >= self.options.maxfev

    def evaluate(self, x: Vector) -> float:
        self.evaluations += 1
        return self.cost(x)

    def descend(self, x: Vector, cost: float, step: float) -> tuple[Vector, float]:
        points = x + _regular(len(x)) * step * self.unit(x)
        costs = np.array([cost, *map(self.evaluate, points[1:])])
        while True:
            order = np.argsort(costs, kind="stable")
            points, costs = points[order], costs[order]
            if self.spent or np.all(np.ptp(points, axis=0) <= self.options.errfac * self.unit(points[0])):
                return points[0], float(costs[0])
            self.iterations += 1
            self.watch(points[0])
            self._move(points, costs)

    def look_around(self, x: Vector) -> tuple[Vector, float]:
        moves = np.diag(self.options.errfac * self.unit(x))
        return min(((point, self.evaluate(point)) for point in (*(x + moves), *(x - moves))), key=lambda pair: pair[1])

    def _move(self, points: Matrix, costs: Vector) -> None:
        """Replace the worst of the sorted vertices by reflection, expansion or contraction, or else shrink them all."""
        centre, confac = points[:-1].mean(axis=0), self.options.confac
        away = centre - points[-1]
        cost = self.evaluate(point := centre + away)
        if cost < costs[0]:
            if (further := self.evaluate(centre + 2 * away)) < cost:
                point, cost = centre + 2 * away, further
        elif cost >= costs[-2]:
            bar = min(cost, costs[-1])
            point = centre + (confac if cost < costs[-1] else -confac) * away
            if (cost := self.evaluate(point)) >= bar:
                points[1:] = points[0] + confac * (points[1:] - points[0])
                costs[1:] = [self.evaluate(vertex) for vertex in points[1:]]
                return
        points[-1], costs[-1] = point, cost


def _regular(k: int) -> Matrix:
    """The k + 1 vertices of a simplex with edges of length 1, the first at the origin (Spendley et al. 1962)."""
    shared = (math.sqrt(k + 1) - 1) / (max(k, 1) * math.sqrt(2))
    return np.vstack([np.zeros(k), shared + np.eye(k) / math.sqrt(2)])
