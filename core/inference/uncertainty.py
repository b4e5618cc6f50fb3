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
    """The covariance of the log rates. Those on a limit are `held` there, and have none.

    A flat direction counts as very wide, not as absent. So whatever it moves is `undetermined`, and whatever it leaves
    alone, such as the ratio of two rates that can only rise together, keeps its error.
    """

    log_covariance: Matrix
    held: Mask
    undetermined: Mask

    @classmethod
    def at(cls, surface: Surface, peak: Peak) -> Self:
        """A search that did not converge gets no errors at all."""
        held = on_limits(surface, peak.y)
        if not peak.converged:
            return cls(np.full_like(peak.information, np.nan), held, np.zeros_like(held))
        inside = np.ix_(~held, ~held)
        curvatures, axes = np.linalg.eigh(peak.information[inside])
        covariance = np.zeros_like(peak.information)
        covariance[inside] = (axes / np.maximum(curvatures, WIDEST**-2)) @ axes.T
        slack = held & (np.abs(peak.gradient) < NEARLY_FLAT) & (np.diag(peak.information) < NEARLY_FLAT)
        return cls(covariance, held, slack | (np.diag(covariance) > UNDETERMINED**2))

    @property
    def relative_errors(self) -> Vector:
        """The standard error of each log rate, which is that of the rate over the rate; NaN where there is none."""
        return self.relative_errors_of(np.eye(len(self.held)))

    def relative_errors_of(self, slopes: Matrix) -> Vector:
        """The same for any quantities, by the delta method, from a row of d ln quantity / d ln rates for each."""
        errors = np.sqrt(np.maximum(((slopes @ self.log_covariance) * slopes).sum(axis=1), 0))
        follows_a_limit = (np.abs(slopes[:, self.held]) > 0.01).any(axis=1)
        return np.where(follows_a_limit | (errors > UNDETERMINED), np.nan, errors)

    def covariance(self, rates: Vector) -> Matrix:
        """The covariance of the rates themselves, with NaN for those that have no standard error."""
        scale = np.where(np.isnan(self.relative_errors), np.nan, rates)
        return np.asarray(self.log_covariance * np.outer(scale, scale))
