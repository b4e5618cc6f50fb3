"""Metropolis-Hastings kernels: a random walk, MALA, and simplified manifold MALA.

The classes and their methods are named as in the `mhn` package. A kernel holds no state of the chain and never tunes
itself. A step is a vector, and its result is what the kernel knows of the target there.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.random import Generator

from core.errors import InputError
from core.inference.moves import accepts
from core.inference.target import central_differences
from core.types import Matrix, Vector

Density = Callable[[Vector], float]
Derivative = Callable[[Vector], Vector]
Likelihood = Callable[[Vector], tuple[Vector, float]] | tuple[Derivative, Density]
"""A function that returns the gradient of ln L and ln L, or one function for each."""


class RWMResult(NamedTuple):
    log_likelihood: float
    log_prior: float


class MALAResult(NamedTuple):
    """`mu` is the mean of the proposal made from this step."""

    log_likelihood: float
    log_prior: float
    mu: Vector


class smMALAResult(NamedTuple):
    """`gradient` is the log posterior's, `G` the metric, `cholesky` its lower factor, and `det_sqrt` is √det G."""

    log_likelihood: float
    log_prior: float
    gradient: Vector
    G: Matrix
    cholesky: Matrix
    mu: Vector
    det_sqrt: float


Result = TypeVar("Result", RWMResult, MALAResult, smMALAResult)


class Kernel(ABC, Generic[Result]):
    """The Metropolis-Hastings rule. The likelihood is never evaluated where the prior is zero.

    `shape` may be left out; if it is given, steps must have as many elements. `rng` is a generator or a seed.
    """

    def __init__(
        self,
        grad_and_log_likelihood: Likelihood,
        log_prior: Density,
        shape: tuple[int, ...] | None = None,
        rng: Generator | int | None = None,
    ) -> None:
        if shape is not None and not isinstance(shape, tuple | list):
            raise InputError("shape", f"{shape!r} is not a shape. A generator or a seed is passed as rng=.")
        self.grad_and_log_likelihood = grad_and_log_likelihood
        self.log_prior = log_prior
        self.shape = shape
        self.rng = np.random.default_rng(rng)

    @abstractmethod
    def get_params(self, initial_step: Vector) -> Result:
        """Evaluate the target at a step."""

    @abstractmethod
    def propose(self, prev_step: Vector, prev_step_res: Result) -> tuple[Vector, Result]:
        """Draw a new step, and evaluate it."""

    def log_accept(self, prev_step: Vector, prev_step_res: Result, new_step: Vector, new_step_res: Result) -> float:
        """The log of the Metropolis-Hastings ratio, not capped at zero."""
        gain = (new_step_res.log_likelihood - prev_step_res.log_likelihood) + (
            new_step_res.log_prior - prev_step_res.log_prior
        )
        if not gain > -math.inf:
            return -math.inf
        return gain + self._log_hastings(prev_step, prev_step_res, new_step, new_step_res)

    def one_step(
        self, prev_step: Vector, prev_step_res: Result, return_info: bool = False
    ) -> tuple[Vector, Result] | tuple[Vector, Result, float, int]:
        """The next step and its result. `return_info` adds `log_accept`'s value, and 1 if it moved or else 0.."""
        proposal = self.propose(prev_step, prev_step_res)
        log_ratio = self.log_accept(prev_step, prev_step_res, *proposal)
        accepted = accepts(log_ratio, self.rng)
        step, result = proposal if accepted else (prev_step, prev_step_res)
        return (step, result, log_ratio, int(accepted)) if return_info else (step, result)

    def _log_hastings(self, step: Vector, result: Result, new_step: Vector, new_result: Result) -> float:
        """ln q(step | new step) − ln q(new step | step)."""
        return 0.0

    def _evaluate(self, step: Vector, gradient: bool = True) -> tuple[float, float, Vector]:
        """ln L, the log prior, and the gradient of ln L."""
        if self.shape is not None and len(step) != math.prod(self.shape):
            raise InputError("step", f"it has {len(step)} elements, which do not fill the shape {self.shape}.")
        log_prior, likelihood = float(self.log_prior(step)), self.grad_and_log_likelihood
        if not log_prior > -math.inf:
            return -math.inf, -math.inf, np.zeros(len(step))
        if callable(likelihood):
            slope, value = likelihood(step)
            return float(value), log_prior, slope
        return float(likelihood[1](step)), log_prior, likelihood[0](step) if gradient else np.zeros(len(step))


class RWMKernel(Kernel[RWMResult]):
    """Proposes from a normal distribution about the step, with standard deviation `step_size`."""

    def __init__(
        self,
        grad_and_log_likelihood: Likelihood,
        log_prior: Density,
        step_size: float,
        shape: tuple[int, ...] | None = None,
        rng: Generator | int | None = None,
    ) -> None:
        super().__init__(grad_and_log_likelihood, log_prior, shape, rng)
        self.scale = _positive(step_size)

    def get_params(self, initial_step: Vector) -> RWMResult:
        return RWMResult(*self._evaluate(initial_step, gradient=False)[:2])

    def propose(self, prev_step: Vector, prev_step_res: RWMResult) -> tuple[Vector, RWMResult]:
        step = prev_step + self.scale * self.rng.standard_normal(len(prev_step))
        return step, self.get_params(step)


class MALAKernel(Kernel[MALAResult]):
    """Proposes from N(θ + (ε/2) ∇ln p, ε I), where ε is `step_size` (Roberts & Tweedie 1996)."""

    def __init__(
        self,
        step_size: float,
        grad_and_log_likelihood: Likelihood,
        log_prior: Density,
        log_prior_grad: Derivative,
        shape: tuple[int, ...] | None = None,
        rng: Generator | int | None = None,
    ) -> None:
        super().__init__(grad_and_log_likelihood, log_prior, shape, rng)
        self.step_size = _positive(step_size)
        self.log_prior_grad = log_prior_grad

    def get_params(self, initial_step: Vector) -> MALAResult:
        log_likelihood, log_prior, gradient = self._evaluate(initial_step)
        if log_likelihood > -math.inf:
            gradient = gradient + self.log_prior_grad(initial_step)
        return MALAResult(log_likelihood, log_prior, initial_step + self.step_size / 2 * gradient)

    def propose(self, prev_step: Vector, prev_step_res: MALAResult) -> tuple[Vector, MALAResult]:
        step = prev_step_res.mu + math.sqrt(self.step_size) * self.rng.standard_normal(len(prev_step))
        return step, self.get_params(step)

    def log_q(self, theta_proposed: Vector, mu: Vector) -> float:
        """The log density of the proposal whose mean is `mu`."""
        offset = theta_proposed - mu
        return _log_normal(float(offset @ offset), len(offset), self.step_size)

    def _log_hastings(self, step: Vector, result: MALAResult, new_step: Vector, new_result: MALAResult) -> float:
        return self.log_q(step, new_result.mu) - self.log_q(new_step, result.mu)


class smMALAKernel(Kernel[smMALAResult]):
    """Proposes from N(θ + (ε/2) G⁻¹∇ln p, ε G⁻¹), where ε is `step_size` (Girolami & Calderhead 2011).

    G is `fisher_information` less the Hessian of the log prior; without that function, differences of the gradient of
    ln L give the observed information. A move to a step where G is not positive definite is rejected.
    """

    def __init__(
        self,
        step_size: float,
        grad_and_log_likelihood: Likelihood,
        log_prior: Density,
        log_prior_grad: Derivative,
        log_prior_hessian: Derivative,
        shape: tuple[int, ...] | None = None,
        rng: Generator | int | None = None,
        *,
        fisher_information: Derivative | None = None,
    ) -> None:
        super().__init__(grad_and_log_likelihood, log_prior, shape, rng)
        self.step_size = _positive(step_size)
        self.log_prior_grad = log_prior_grad
        self.log_prior_hessian = log_prior_hessian
        self.fisher_information = fisher_information or self._observed_information

    def get_params(self, initial_step: Vector) -> smMALAResult:
        """Where the target is zero or G is not positive definite, `det_sqrt` is 0 and `cholesky` and `mu` are NaN."""
        log_likelihood, log_prior, gradient = self._evaluate(initial_step)
        metric = factor = np.full((len(gradient),) * 2, np.nan)
        if log_likelihood > -math.inf:
            gradient = gradient + self.log_prior_grad(initial_step)
            metric = self.fisher_information(initial_step) - self.log_prior_hessian(initial_step)
            factor = _cholesky_or_nan(metric)
        if not np.isfinite(factor).all():
            return smMALAResult(log_likelihood, log_prior, gradient, metric, factor, factor[0], 0.0)
        mu = initial_step + self.step_size / 2 * np.linalg.solve(metric, gradient)
        return smMALAResult(log_likelihood, log_prior, gradient, metric, factor, mu, float(factor.diagonal().prod()))

    def propose(self, prev_step: Vector, prev_step_res: smMALAResult) -> tuple[Vector, smMALAResult]:
        if not prev_step_res.det_sqrt:
            raise InputError("prev_step", "the metric is not positive definite there. Start nearer to a maximum.")
        noise = np.linalg.solve(prev_step_res.cholesky.T, self.rng.standard_normal(len(prev_step)))
        step = prev_step_res.mu + math.sqrt(self.step_size) * noise
        return step, self.get_params(step)

    def log_q(self, theta_proposed: Vector, G: Matrix, det_sqrt_G: float, mu: Vector) -> float:
        """The log density of the proposal made from a step with metric `G` and proposal mean `mu`."""
        offset = theta_proposed - mu
        return math.log(det_sqrt_G) + _log_normal(float(offset @ G @ offset), len(offset), self.step_size)

    def _log_hastings(self, step: Vector, result: smMALAResult, new_step: Vector, new_result: smMALAResult) -> float:
        if not new_result.det_sqrt:
            return -math.inf
        back = self.log_q(step, new_result.G, new_result.det_sqrt, new_result.mu)
        return back - self.log_q(new_step, result.G, result.det_sqrt, result.mu)

    def _observed_information(self, step: Vector) -> Matrix:
        hessian = central_differences(lambda near: self._evaluate(near)[2], step, 1e-5)
        return -(hessian + hessian.T) / 2


def _log_normal(square: float, k: int, variance: float) -> float:
    return -(square / variance + k * math.log(2 * math.pi * variance)) / 2


def _cholesky_or_nan(matrix: Matrix) -> Matrix:
    try:
        return np.asarray(np.linalg.cholesky(matrix), dtype=np.float64)
    except np.linalg.LinAlgError:
        return np.full(matrix.shape, np.nan)


def _positive(step_size: float) -> float:
    if not 0 < step_size < math.inf:
        raise InputError("step_size", f"{step_size!r} is not a positive number.")
    return step_size
