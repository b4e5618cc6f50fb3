"""Independent priors on positive rates, each between two bounds."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from core.errors import InputError
from core.types import Json, Matrix, Vector

KINDS = ("uniform", "loguniform", "lognormal")


class Prior:
    """A uniform, log-uniform or log-normal density for each rate, cut off at its bounds.

    All three are `ln p(x) = c + a ln x − (ln x − μ)² / 2σ²`, with a = 0 or −1 and σ finite or infinite, so any mixture
    of them costs the same few array operations. `medians` (e^μ) and `sigmas` (σ) matter for log-normal rates only.
    """

    def __init__(
        self,
        lower: ArrayLike,
        upper: ArrayLike,
        names: Sequence[str] | None = None,
        kinds: Sequence[str] | str = "uniform",
        medians: ArrayLike = 1.0,
        sigmas: ArrayLike = 1.0,
    ) -> None:
        self.lower: Vector = np.array(lower, dtype=float, ndmin=1)
        self.upper: Vector = np.array(upper, dtype=float, ndmin=1)
        self.names = None if names is None else tuple(names)
        self.kinds = (kinds,) * self.k if isinstance(kinds, str) else tuple(kinds)
        self._check_shapes()
        self._medians = np.broadcast_to(np.asarray(medians, dtype=float), self.k)
        self._sigmas = np.broadcast_to(np.asarray(sigmas, dtype=float), self.k)
        for i in range(self.k):
            self._check_rate(i)
        self._curved = np.flatnonzero([kind != "uniform" for kind in self.kinds])
        normal = np.array([kind == "lognormal" for kind in self.kinds])
        self.log_precision: Vector = np.where(normal, self._sigmas, np.inf) ** -2.0
        self._precision = self.log_precision[self._curved]
        self._centre = np.log(np.where(normal, self._medians, 1.0))[self._curved]
        self._constant = -sum(self._ln_mass(i) for i in range(self.k))

    @property
    def k(self) -> int:
        """Number of rates."""
        return len(self.lower)

    def contains(self, rates: ArrayLike) -> bool:
        """Whether the rates lie within the bounds, which count as inside."""
        x = np.asarray(rates, dtype=float)
        if x.shape != self.lower.shape:
            raise InputError("rates", f"expected {self.k} values, one for each free rate, but the shape is {x.shape}")
        return bool(np.count_nonzero((self.lower <= x) & (x <= self.upper)) == self.k)

    def logpdf(self, rates: ArrayLike) -> float:
        """ln p(rates), which is -inf outside the bounds."""
        if not self.contains(rates):
            return -math.inf
        if not self._curved.size:
            return self._constant
        return self._constant + float(self._shape(np.asarray(rates, dtype=float)))

    def logpdfs(self, draws: Matrix) -> Vector:
        """ln p of each row."""
        inside = ((self.lower <= draws) & (draws <= self.upper)).all(axis=1)
        values = np.full(len(draws), -np.inf)
        values[inside] = self._constant + self._shape(draws[inside])
        return values

    def gradient(self, rates: ArrayLike) -> Vector:
        """d ln p / d rates, within the bounds."""
        gradient = np.zeros(self.k)
        if self._curved.size:
            x = np.asarray(rates, dtype=float)[self._curved]
            gradient[self._curved] = -(1 + self._precision * (np.log(x) - self._centre)) / x
        return gradient

    def hessian(self, rates: ArrayLike) -> Matrix:
        """d² ln p / d rates², within the bounds. It is diagonal."""
        x = np.asarray(rates, dtype=float)[self._curved]
        hessian = np.zeros((self.k, self.k))
        hessian[self._curved, self._curved] = (1 + self._precision * (np.log(x) - self._centre - 1)) / x**2
        return hessian

    def sample(self, rng: np.random.Generator, size: int | None = None) -> Vector:
        """One vector of rates, or `size` of them as rows."""
        uniform = rng.random(self.k if size is None else (size, self.k))
        columns = [self._quantile(i, uniform[..., i]) for i in range(self.k)]
        return np.clip(np.stack(columns, axis=-1), self.lower, self.upper)

    def describe(self) -> list[Json]:
        """Each rate's prior, as a row of a result."""
        return [
            {"name": self._name(i), "kind": kind, "lower": float(self.lower[i]), "upper": float(self.upper[i])}
            | ({"median": float(self._medians[i]), "sigma": float(self._sigmas[i])} if kind == "lognormal" else {})
            for i, kind in enumerate(self.kinds)
        ]

    def _shape(self, rates: Vector) -> Any:
        logs = np.log(rates[..., self._curved])
        return -logs.sum(axis=-1) - (logs - self._centre) ** 2 @ self._precision / 2

    def _standardised_bounds(self, i: int) -> tuple[float, float]:
        low, high = (math.log(bound[i] / self._medians[i]) / self._sigmas[i] for bound in (self.lower, self.upper))
        return low, high

    def _ln_mass(self, i: int) -> float:
        """ln of the integral of one rate's unnormalised density between its bounds."""
        if self.kinds[i] == "uniform":
            return math.log(self.upper[i] - self.lower[i])
        if self.kinds[i] == "loguniform":
            return math.log(math.log(self.upper[i] / self.lower[i]))
        low, high = self._standardised_bounds(i)
        # Reflect into the upper tail, where erfc keeps its digits.
        near, far = (low, high) if low + high > 0 else (-high, -low)
        share = (math.erfc(near / math.sqrt(2)) - math.erfc(far / math.sqrt(2))) / 2
        if share <= 0:
            raise InputError(
                self._place(i), f"a median of {self._medians[i]:g} leaves no probability within the bounds"
            )
        return math.log(share * self._sigmas[i] * math.sqrt(2 * math.pi))

    def _quantile(self, i: int, p: Vector) -> Vector:
        lower, upper = float(self.lower[i]), float(self.upper[i])
        if self.kinds[i] == "uniform":
            return lower + p * (upper - lower)
        if self.kinds[i] == "loguniform":
            return lower * np.exp(p * math.log(upper / lower))
        from scipy.stats import truncnorm

        return np.asarray(self._medians[i] * np.exp(self._sigmas[i] * truncnorm.ppf(p, *self._standardised_bounds(i))))

    def _name(self, i: int) -> str:
        return f"rate {i}" if self.names is None else self.names[i]

    def _place(self, i: int) -> str:
        return f"prior of {self._name(i)}"

    def _check_shapes(self) -> None:
        if self.lower.ndim != 1 or self.lower.shape != self.upper.shape:
            raise InputError("prior", f"the bounds have shapes {self.lower.shape} and {self.upper.shape}, not one each")
        for what, given in (("names", self.names), ("kinds", self.kinds)):
            if given is not None and len(given) != self.k:
                raise InputError("prior", f"there are {len(given)} {what} for {self.k} rates")

    def _check_rate(self, i: int) -> None:
        kind, lower, upper = self.kinds[i], self.lower[i], self.upper[i]
        if kind not in KINDS:
            raise InputError(self._place(i), f"{kind!r} is not one of {', '.join(KINDS)}")
        if not -math.inf < lower < upper < math.inf:
            raise InputError(self._place(i), f"the bounds must be finite and rising, not {lower:g} and {upper:g}")
        if kind != "uniform" and lower <= 0:
            raise InputError(self._place(i), f"a {kind} prior needs a positive lower bound, not {lower:g}")
        if kind == "lognormal" and not (0 < self._medians[i] < math.inf and 0 < self._sigmas[i] < math.inf):
            raise InputError(self._place(i), "a lognormal prior needs a positive median and a positive sigma")


class _OneKind(Prior):
    kind: str

    def __init__(self, lower: ArrayLike, upper: ArrayLike, names: Sequence[str] | None = None) -> None:
        super().__init__(lower, upper, names, self.kind)

    @classmethod
    def from_mechanism(cls, mec: Any) -> Self:
        """The prior between the limits of each free rate of a mechanism, ours or scalcs'."""
        if not hasattr(mec, "Rates"):
            return cls(mec.lower, mec.upper, mec.free_names)
        free = [rate for rate in mec.Rates if not (rate.fixed or rate.is_constrained or rate.mr)]
        if unlimited := [rate.name for rate in free if not len(rate.limits or ())]:
            raise InputError("prior", f"these free rates have no limits: {', '.join(unlimited)}")
        lower, upper = np.array([np.ravel(rate.limits)[:2] for rate in free]).T
        return cls(lower, upper, [rate.name for rate in free])


class UniformPrior(_OneKind):
    """Flat in each rate, so that the posterior's mode is the maximum-likelihood estimate (Epstein et al. 2016)."""

    kind = "uniform"


class LogUniformPrior(_OneKind):
    """Flat in the logarithm of each rate: every decade between the bounds has the same probability."""

    kind = "loguniform"
