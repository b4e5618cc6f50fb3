"""Rates as products of powers of the independent rates: the form in which `constraints.solve` leaves them."""

import numpy as np

from core.compiled import kernel
from core.types import Matrix, Vector


class Products:
    """rate[i] = factors[i] × Π independent[j] ** powers[i, j], kept as the list of powers that are not zero."""

    def __init__(self, powers: Matrix, factors: Vector) -> None:
        self.powers, self.factors = powers, factors
        alone = (np.count_nonzero(powers, axis=1) == 1) & (powers.sum(axis=1) == 1)
        self._terms = np.array([(i, j, powers[i, j], alone[i]) for i, j in np.argwhere(powers)], float).reshape(-1, 4)

    def rates(self, free: Vector) -> Vector:
        return _expand(self._terms, self.factors, free)

    def pull_back(self, free: Vector, rates: Vector, gradient: Vector) -> Vector:
        return _pull_back(self._terms, free, rates, gradient)

    def log_jacobian(self, rates: Vector) -> Matrix:
        return self.powers


@kernel
def _expand(terms: Matrix, factors: Vector, free: Vector) -> Vector:
    """Plain multiples are exact. Longer products are summed as logarithms, so that no partial product overflows."""
    rates = factors.copy()
    log = 0.0
    for n in range(len(terms)):
        i, j, power, alone = int(terms[n, 0]), int(terms[n, 1]), terms[n, 2], terms[n, 3]
        if alone:
            rates[i] *= free[j]
            continue
        log += power * np.log(free[j])
        if n + 1 == len(terms) or terms[n + 1, 0] != i:
            rates[i] *= np.exp(log)
            log = 0.0
    return rates


@kernel
def _pull_back(terms: Matrix, free: Vector, rates: Vector, gradient: Vector) -> Vector:
    """d rate[i] / d free[j] = power × rate[i] / free[j]."""
    result = np.zeros(len(free))
    for n in range(len(terms)):
        i, j, power = int(terms[n, 0]), int(terms[n, 1]), terms[n, 2]
        result[j] += power * rates[i] / free[j] * gradient[i]
    return result
