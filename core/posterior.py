"""The posterior density of a mechanism's free rates: where the channel's likelihood meets a prior."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from core.channel.likelihood import Likelihood
from core.channel.mechanism import as_mechanism
from core.channel.record import Record
from core.errors import InputError
from core.inference.priors import Prior, UniformPrior
from core.types import Matrix, Vector
from core.validation import suggestion

if TYPE_CHECKING:
    from core.problem import Problem

SOLVER_OPTIONS = ("nmax", "xtol", "rtol", "itermax", "lower_bound", "upper_bound")
"""What `solver` may hold. Only `nmax` matters: roots are always found to full precision, and need no bounds."""


class LogPosterior:
    """ln p(θ) + ln L(θ), for the free rates θ of a mechanism and any number of records.

    `mec` is one of ours or a scalcs mechanism, and is never modified. `prior` needs `logpdf` and `k`, and `gradient` if
    gradients are wanted; by default it is uniform between the rates' limits. Rates are used as given, never clipped.
    A likelihood that cannot be computed is -inf, and is counted in `nfailures` as well as in `nevals`.
    """

    def __init__(
        self, mec: Any, records: Sequence[Record], prior: Any = None, solver: Mapping[str, float] | None = None
    ) -> None:
        self.mechanism = as_mechanism(mec)
        self.records = _checked(records)
        self.names = self.mechanism.free_names
        self.solver = dict(solver or {})
        self.prior: Prior = UniformPrior.from_mechanism(self.mechanism) if prior is None else prior
        if self.prior.k != self.k:
            raise InputError("prior", f"it has {self.prior.k} parameters, and the mechanism has {self.k} free rates")
        self.likelihood = Likelihood(self.mechanism, self.records, nmax=_nmax(self.solver))
        self.nevals = 0
        self.nfailures = 0

    @property
    def k(self) -> int:
        """The number of free rates."""
        return len(self.names)

    def __call__(self, rates: ArrayLike) -> float:
        """The log posterior, unnormalised. The likelihood is not computed where the prior is zero."""
        prior = self.prior.logpdf(rates)
        return prior if prior == -math.inf else prior + self.log_likelihood(rates)

    def log_prior(self, rates: ArrayLike) -> float:
        return self.prior.logpdf(rates)

    def log_likelihood(self, rates: ArrayLike) -> float:
        """ln L, summed over the records."""
        try:
            return self._counted(self.likelihood.value(self.mechanism.rates(rates)))
        except ArithmeticError:
            return self._counted(-math.inf)

    def grad_and_log_likelihood(self, rates: ArrayLike) -> tuple[Vector, float]:
        """d ln L / d rates, and ln L. The gradient is zero where ln L is -inf."""
        try:
            every = self.mechanism.rates(rates)
            value, gradient = self.likelihood.value_and_gradient(every)
            if value > -math.inf:
                return self.mechanism.free_gradient(rates, every, gradient), self._counted(value)
        except ArithmeticError:
            pass
        return np.zeros(self.k), self._counted(-math.inf)

    def grad_and_log_posterior(self, rates: ArrayLike) -> tuple[Vector, float]:
        """The gradient of the log posterior by the rates, and its value."""
        if (prior := self.prior.logpdf(rates)) == -math.inf:
            return np.zeros(self.k), prior
        gradient, value = self.grad_and_log_likelihood(rates)
        return gradient + self.prior.gradient(rates), prior + value

    def fisher_information(self, rates: ArrayLike) -> Matrix:
        """Σ s sᵀ over the scores s = d ln L / d rates of short blocks of intervals; NaN if they cannot be computed."""
        try:
            scores = self.likelihood.block_scores(self.mechanism.rates(rates)) @ self.mechanism.jacobian(rates)
        except ArithmeticError:
            return np.full((self.k, self.k), np.nan)
        return np.asarray(scores.T @ scores)

    def _counted(self, value: float) -> float:
        self.nevals += 1
        if value == -math.inf:
            self.nfailures += 1
        return value


def posterior_of(problem: "Problem") -> LogPosterior:
    """The posterior that a specification asks for, with its priors and its `nmax`."""
    mechanism, mcmc = problem.mechanism, problem.spec.mcmc
    chosen = [mcmc.priors.get(name) for name in mechanism.free_names]
    prior = Prior(
        mechanism.lower,
        mechanism.upper,
        mechanism.free_names,
        kinds=[each.kind if each else mcmc.prior for each in chosen],
        medians=[(each and each.median) or 1.0 for each in chosen],
        sigmas=[(each and each.sigma) or 1.0 for each in chosen],
    )
    return LogPosterior(mechanism, problem.records, prior, {"nmax": problem.spec.likelihood.nmax})


def _checked(records: Sequence[Record]) -> tuple[Record, ...]:
    if not (given := tuple(records)):
        raise InputError("records", "there are none. Give a list of at least one Record")
    for i, record in enumerate(given):
        try:
            record.check()
        except InputError as error:
            raise InputError(f"records[{i}].{error.place}", error.reason) from None
    return given


def _nmax(solver: Mapping[str, float]) -> int:
    for key in solver:
        if key not in SOLVER_OPTIONS:
            raise InputError(f"solver.{key}", f"unknown solver option. {suggestion(key, SOLVER_OPTIONS)}")
    nmax = solver.get("nmax", 3)
    if nmax < 1 or nmax % 1:
        raise InputError("solver.nmax", f"must be a whole number of dead times, at least 1, not {nmax}")
    return int(nmax)
