"""Equilibrium occupancies."""

import numpy as np

from core.compiled import kernel
from core.types import Matrix, Vector


@kernel
def stationary(q: Matrix) -> Vector:
    """The p with p Q = 0 of an irreducible Q, by state elimination (Grassmann, Taksar & Heyman 1985).

    Nothing is subtracted, so every occupancy has full relative precision. The diagonal of `q` is not read.
    """
    q = q.copy()
    p = np.ones(len(q))
    for n in range(len(q) - 1, 0, -1):
        leaving = q[n, :n].sum()
        for i in range(n):
            q[i, n] /= leaving
            if q[i, n] > 0:
                for j in range(n):
                    q[i, j] += q[i, n] * q[n, j]
    for n in range(1, len(q)):
        p[n] = 0.0
        for i in range(n):
            p[n] += p[i] * q[i, n]
        total = 1 + p[n]
        for i in range(n + 1):
            p[i] /= total
    return p
