"""A climb from known rates on other data, whose result can be set beside those rates."""

from core.channel.symmetry import Symmetry
from core.fitter import Estimate, quick_fit
from core.inference.journal import Journal
from core.posterior import posterior_of
from core.problem import Problem
from core.types import Vector


def refit(problem: Problem, start: Vector, journal: Journal | None = None) -> Estimate:
    """Equivalent states keep the labels that they have at `start`, so that a swap is not taken for a move."""
    posterior = posterior_of(problem)
    fit = quick_fit(posterior, start, journal)
    relabelled = Symmetry(problem.mechanism).nearest(fit.free_values, start)
    return fit if relabelled is fit.free_values else quick_fit(posterior, relabelled, journal)
