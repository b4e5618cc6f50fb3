"""Maximum-likelihood fits from Python: hjcfit's fitter and its searches, and one gradient climb with its errors."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from core.channel.record import Record
from core.errors import InputError
from core.inference.journal import Journal
from core.inference.optimize import Peak, summit
from core.inference.simplex import Found, ScipyOptions, SimplexOptions, nelder_mead, simplex
from core.inference.surface import Surface
from core.inference.uncertainty import Uncertainty
from core.posterior import LogPosterior
from core.types import Matrix, Vector
from core.validation import validated

FAILURE_COST = 1e10
"""What `HJCFitter.cost` gives where the likelihood cannot be computed."""
LN10 = math.log(10)
SEARCHES = ("simplex", "scipy", "gradient")


@dataclass(eq=False)
class FitResult:
    """`rates` has every rate by name, and `free_values` the free ones. Neither holds logarithms.

    `success` and `message` are the search's own. `path` holds the best point of each iteration and `evaluations` each
    (point, cost), in the space searched, if the fitter was asked to keep them.
    """

    rates: dict[str, float]
    free_names: tuple[str, ...]
    free_values: Vector
    log10_likelihood: float
    nevals: int
    niter: int
    nfailures: int
    seconds: float
    success: bool
    message: str
    path: list[Vector] = field(default_factory=list)
    evaluations: list[tuple[Vector, float]] = field(default_factory=list)

    @property
    def ln_likelihood(self) -> float:
        return self.log10_likelihood * LN10

    def __str__(self) -> str:
        head = f"log10(L) = {self.log10_likelihood:.4f}   {self.nevals} evaluations in {self.seconds:.1f} s"
        head += f", {self.nfailures} of them failed" * bool(self.nfailures) + f"   [{self.message}]" * (
            not self.success
        )
        rows = (f"  {name:<10}  {value:10.4g}" for name, value in zip(self.free_names, self.free_values, strict=True))
        return "\n".join([head, *rows])


class HJCFitter:
    """Maximises the likelihood of some records over the free rates of a mechanism, which it does not modify.

    Points are log rates, or rates if `log_params` is false. A rate beyond a limit is evaluated on that limit.
    """

    def __init__(
        self,
        mec: Any,
        records: Sequence[Record],
        log_params: bool = True,
        store_path: bool = False,
        store_evaluations: bool = False,
        solver: Mapping[str, float] | None = None,
        *,
        journal: Journal | None = None,
    ) -> None:
        self.posterior = LogPosterior(mec, records, solver=solver)
        self.mec, self.records, self.solver = mec, self.posterior.records, self.posterior.solver
        self.log_params, self.store_path, self.store_evaluations = log_params, store_path, store_evaluations
        self.surface = surface_of(self.posterior, journal)
        self.path: list[Vector] = []
        self.evaluations: list[tuple[Vector, float]] = []
        self.nevals = self.nfailures = 0
        self._current = self.surface.logs(self.posterior.mechanism.guess)

    def ln_likelihood(self, x: ArrayLike | None = None) -> float:
        """ln L at `x`; by default at the guess, or after a fit at its estimate. `ArithmeticError` if there is none."""
        y = self._logs(x)
        if (value := self.surface.value(y)) == -math.inf:
            raise ArithmeticError(f"the likelihood cannot be computed at the free rates {np.exp(y).tolist()}")
        return value

    def log10_likelihood(self, x: ArrayLike | None = None) -> float:
        """The same in base 10. Standard errors need `ln_likelihood`: with this they come out 1.517 times too large."""
        return self.ln_likelihood(x) / LN10

    def cost(self, x: ArrayLike) -> float:
        """−log₁₀ L, or `FAILURE_COST`."""
        cost = min(-self.surface.value(self._logs(x)) / LN10, FAILURE_COST)
        self.nevals += 1
        self.nfailures += cost == FAILURE_COST
        if self.store_evaluations:
            self.evaluations.append((np.array(x, dtype=float), cost))
        return cost

    def fit(
        self,
        x0: ArrayLike | None = None,
        search: str = "simplex",
        restarts: int = 0,
        xatol: float = 1e-4,
        fatol: float = 1e-4,
        maxfev: int = 20000,
        maxiter: int = 20000,
        options: Mapping[str, Any] | None = None,
    ) -> FitResult:
        """Search from `x0`, or from the present rates. `restarts`, `xatol`, `fatol` and `maxiter` are for `scipy`.

        `options` are those of `SimplexOptions` or `ScipyOptions`. The `gradient` search, the first climb of a default
        fit, is much the quickest. It takes no options, and keeps no path or evaluations.
        """
        began, y = time.perf_counter(), self._logs(x0)
        self.path, self.evaluations, self.nevals, self.nfailures = [], [], 0, 0
        x = y if self.log_params else self.surface.rates(y)
        limits = {"maxfev": maxfev} | (
            {"maxiter": maxiter, "xatol": xatol, "fatol": fatol} if search == "scipy" else {}
        )
        match search_options(search, limits | dict(options or {}), self.log_params):
            case ScipyOptions() as settings if y.size:
                found = nelder_mead(self.cost, x, restarts, settings, self._watch)
            case SimplexOptions() as settings if y.size:
                found = simplex(self.cost, x, self.log_params, settings, self._watch)
            case _:
                found = self._climb(y, maxfev)
        return self._result(found, time.perf_counter() - began)

    def _climb(self, y: Vector, budget: int) -> Found:
        before = self.surface.nevals, self.surface.nfailures
        peak = summit(self.surface, y, budget)
        self.nevals, self.nfailures = self.surface.nevals - before[0], self.surface.nfailures - before[1]
        x = peak.y if self.log_params else self.surface.rates(peak.y)
        return Found(x, -peak.value / LN10, peak.iterations, peak.converged, climb_message(peak))

    def _result(self, found: Found, seconds: float) -> FitResult:
        if found.cost >= FAILURE_COST:
            raise ArithmeticError("the likelihood cannot be computed at the start or near it. Try another guess")
        self._current = self._logs(found.x)
        mechanism, free = self.posterior.mechanism, self.surface.rates(self._current)
        rates = dict(zip(mechanism.rate_names, mechanism.rates(free).tolist(), strict=True))
        counts, kept = (self.nevals, found.iterations, self.nfailures), (self.path, self.evaluations)
        return FitResult(
            rates, mechanism.free_names, free, -found.cost, *counts, seconds, found.success, found.message, *kept
        )

    def _logs(self, x: ArrayLike | None) -> Vector:
        if x is None:
            return self._current
        point = np.asarray(x, dtype=float)
        if point.shape != self._current.shape:
            raise InputError("x", f"expected {len(self._current)} values, one for each free rate, not {point.shape}")
        return self.surface.clip(point) if self.log_params else self.surface.logs(point)

    def _watch(self, x: Vector) -> None:
        if self.store_path:
            self.path.append(x.copy())


@dataclass(frozen=True, eq=False)
class Estimate:
    """A maximum and its errors, in the order of the free rates. Rates without a standard error have NaN."""

    free_values: Vector
    ln_likelihood: float
    success: bool
    standard_errors: Vector
    covariance: Matrix
    undetermined: tuple[str, ...]
    at_limits: tuple[str, ...]


def quick_fit(posterior: LogPosterior, start: ArrayLike | None = None, journal: Journal | None = None) -> Estimate:
    """One gradient climb of the likelihood, from the free rates `start` or from the guess. The prior plays no part."""
    surface = surface_of(posterior, journal)
    peak = summit(surface, surface.logs(posterior.mechanism.guess if start is None else np.asarray(start, dtype=float)))
    spread, free = Uncertainty.at(surface, peak), surface.rates(peak.y)
    flat, held = (
        tuple(posterior.names[i] for i in np.flatnonzero(mask)) for mask in (spread.undetermined, spread.held)
    )
    return Estimate(
        free, peak.value, peak.converged, free * spread.relative_errors, spread.covariance(free), flat, held
    )


def surface_of(posterior: LogPosterior, journal: Journal | None = None) -> Surface:
    return Surface(posterior, posterior.mechanism.lower, posterior.mechanism.upper, journal)


def climb_message(peak: Peak) -> str:
    return "the climb has reached a maximum" if peak.converged else f"no maximum after {peak.iterations} gradients"


def search_options(
    search: str, options: Mapping[str, Any], logs: bool, place: str = "options"
) -> SimplexOptions | ScipyOptions | None:
    """A search's settings, checked. The gradient search has none."""
    if search not in SEARCHES:
        raise InputError("search", f"must be one of {', '.join(SEARCHES)}, not {search!r}")
    if search == "scipy":
        return validated(ScipyOptions, options, place)
    if search == "gradient":
        for key in options.keys() - {"maxfev"}:
            raise InputError(f"{place}.{key}", "the gradient search takes no options")
        return None
    settings = validated(SimplexOptions, options, place)
    if logs and settings.stpfac == 1:
        raise InputError(f"{place}.stpfac", "in logs it is a factor, so 1 is no step at all. The default is 5")
    return settings
