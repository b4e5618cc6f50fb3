"""Standard errors from the curvature at a maximum, for those directions that have one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from core.inference.optimize import NEARLY_FLAT, Peak, on_limits
from core.inference.surface import Surface
from core.types import Mask, Matrix, Vector

UNDETERMINED = 2.0
"""Beyond this standard error of its logarithm, a 95% interval spans over three decades: the rate is not determined."""
WIDEST = 30.0
"""The spread in ln rate given to a direction with no curvature: about the range that limits allow."""


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """The spread of the log rates: each column of `axes` is one SD along a principal axis, and some axes are `flat`.

    Whatever owes most of its variance to flat axes is not determined. Whatever they leave alone, such as the ratio of
    two rates that can only rise together, keeps its error. Rates on a limit are `held` there, and have no error;
    those that the likelihood does not even press against it are `slack`.
    """

    axes: Matrix
    flat: Mask
    held: Mask
    slack: Mask

    @classmethod
    def at(cls, surface: Surface, peak: Peak) -> Self:
        """A search that did not converge gets no errors at all."""
        held = on_limits(surface, peak.y)
        if not peak.converged:
            return cls(np.full_like(peak.information, np.nan), np.zeros_like(held), held, np.zeros_like(held))
        curvatures, directions = np.linalg.eigh(peak.information[~held][:, ~held])
        axes = np.zeros((len(held), len(curvatures)))
        axes[~held] = directions / np.sqrt(np.maximum(curvatures, WIDEST**-2))
        slack = held & (np.abs(peak.gradient) < NEARLY_FLAT) & (np.diag(peak.information) < NEARLY_FLAT)
        return cls(axes, curvatures < WIDEST**-2, held, slack)

    @property
    def undetermined(self) -> Mask:
        return self.slack | self._undetermined(self.axes)

    @property
    def relative_errors(self) -> Vector:
        """The standard error of each log rate, which is that of the rate over the rate; NaN where there is none."""
        return self.relative_errors_of(np.eye(len(self.held)))

    def relative_errors_of(self, slopes: Matrix) -> Vector:
        """The same for any quantities, by the delta method, from a row of d ln quantity / d ln rates for each."""
        moves = slopes @ self.axes
        follows_a_limit = (np.abs(slopes[:, self.held]) > 0.01).any(axis=1)
        return np.where(follows_a_limit | self._undetermined(moves), np.nan, np.linalg.norm(moves, axis=1))

    def covariance(self, rates: Vector) -> Matrix:
        """The covariance of the rates themselves, with NaN for those that have no standard error."""
        scale = np.where(np.isnan(self.relative_errors), np.nan, rates)
        return np.asarray(self.axes @ self.axes.T * np.outer(scale, scale))

    def _undetermined(self, moves: Matrix) -> Mask:
        variances = (moves**2).sum(axis=1)
        return np.asarray((variances > UNDETERMINED**2) | ((moves[:, self.flat] ** 2).sum(axis=1) > variances / 2))
