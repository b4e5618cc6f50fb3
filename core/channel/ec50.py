"""One rate set by a measured EC50 (Colquhoun, Hatton & Hawkes 2003), solved at each evaluation."""

from collections.abc import Callable
from functools import cache
from math import exp, isnan, log

import numpy as np
from scipy.optimize import brentq

from core.channel.mechanism import Mechanism
from core.channel.popen import TRACE, DoseResponse
from core.channel.products import Products
from core.errors import InputError
from core.spec import EC50Spec
from core.types import Matrix, Vector

_STEP = log(10)


class EC50Constraint:
    """Finds the rate x, within its limits, at which the response at the stated EC50 is one half.

    x is the last of the independent rates of `products`, so rates that are tied to it, or share a cycle, follow it.
    The search always starts from the written value of x, so the same free rates give the same answer.
    """

    def __init__(self, mechanism: Mechanism, target: EC50Spec, products: Products) -> None:
        if not mechanism.ligand_names:
            raise InputError("mechanism.ec50", "the mechanism has no ligand, so it has no EC50")
        try:
            self._curve = DoseResponse(mechanism, mechanism.written_values, target.ligand, target.conc)
        except InputError as error:
            raise InputError(f"mechanism.ec50.{error.place}", error.reason) from None
        self._target, self._products = target, products
        self._rate = mechanism.rate_names.index(target.rate)
        lower, upper = mechanism.limits[self._rate]
        self._bounds = log(lower), log(upper)
        self._start = log(np.clip(mechanism.written_values[self._rate], lower, upper))

    def rates(self, free: Vector) -> Vector:
        @cache
        def curve(log_x: float) -> DoseResponse:
            return self._curve.at(self._products.rates(np.append(free, exp(log_x))))

        def excess(log_x: float) -> float:
            """Above zero where the EC50 is below its target. Past a peak, the full response has been reached."""
            return curve(log_x).response(min(self._target.value, curve(log_x).full_effect)) - 0.5

        bracket = self._bracket(excess)
        root = None if bracket is None else brentq(excess, *bracket, xtol=1e-14, disp=False)
        if root is None or not abs(curve(root).ec50() / self._target.value - 1) < 1e-6:
            raise ArithmeticError(self._unreachable([curve(bound).ec50() for bound in self._bounds]))
        return curve(root).rates

    def pull_back(self, free: Vector, rates: Vector, gradient: Vector) -> Vector:
        return np.asarray((gradient * rates) @ self.log_jacobian(rates) / free)

    def log_jacobian(self, rates: Vector) -> Matrix:
        """d ln rates / d ln free, by differentiating 2 P(EC50) − P(0) − P(full effect) = 0 implicitly.

        The concentration of full effect moves too, but P is stationary there.
        """
        curve, powers = self._curve.at(rates), self._products.powers
        slope = curve.log_gradient
        by_independent = (2 * slope(self._target.value) - slope(TRACE) - slope(curve.full_effect)) @ powers
        return np.asarray(powers[:, :-1] - np.outer(powers[:, -1], by_independent[:-1] / by_independent[-1]))

    def _bracket(self, excess: Callable[[float], float]) -> tuple[float, float] | None:
        """The decade of x nearest to the start in which `excess` changes sign."""
        lower, upper = self._bounds
        for n in range(int((upper - lower) / _STEP) + 1):
            for side in (1, -1):
                near, far = (min(max(self._start + side * m * _STEP, lower), upper) for m in (n, n + 1))
                if near != far and excess(near) * excess(far) <= 0:
                    return near, far
        return None

    def _unreachable(self, ends: list[float]) -> str:
        name, (lower, upper) = self._target.rate, map(exp, self._bounds)
        found = " and ".join("undefined" if isnan(ec50) else f"{ec50:.3g} M" for ec50 in ends)
        return (
            f"an EC50 of {self._target.value:g} M cannot be reached by changing {name}: "
            f"at its limits, {lower:.3g} and {upper:.3g}, the EC50 is {found}"
        )
