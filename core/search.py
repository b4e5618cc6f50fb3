"""The search that a specification asks for, in parts that a journal can pause and resume."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from core.channel.symmetry import Symmetry
from core.errors import InputError
from core.fitter import HJCFitter, climb_message
from core.inference.journal import Journal
from core.inference.maxima import Maximum, distinct, scattered
from core.inference.optimize import SAME_HEIGHT, Peak, measured, summit
from core.inference.profile import profile_bound
from core.problem import Problem
from core.types import Json, Vector

PATIENCE = 40
"""Gradients for each rate, about four times what a climb from a scattered start usually takes."""


@dataclass(frozen=True)
class Outcome:
    """`estimate` is one of the `maxima`, which are in descending order. `bounds` are profile intervals, in ln rate."""

    maxima: list[Maximum]
    estimate: Maximum
    message: str
    tried: int = 0
    failed: int = 0
    bounds: list[list[float | None]] | None = None

    @property
    def higher(self) -> Maximum | None:
        """The highest maximum, if it is above the estimate."""
        return self.maxima[0] if self.maxima[0].peak.value > self.estimate.peak.value + SAME_HEIGHT else None


class Search:
    """`report` is told what is being done, how many parts of that are finished, and how many there are."""

    def __init__(self, problem: Problem, journal: Journal, report: Callable[[str, int, int], None]) -> None:
        self.settings, self.journal, self.report = problem.spec.search, journal, report
        solver = {"nmax": problem.spec.likelihood.nmax}
        self.fitter = HJCFitter(
            problem.mechanism, problem.records, self.settings.log_params, solver=solver, journal=journal
        )
        self.surface = self.fitter.surface
        self.mechanism, self.symmetry = problem.mechanism, Symmetry(problem.mechanism)
        self.guess = self.surface.logs(problem.mechanism.guess)

    def run(self) -> Outcome:
        """Raises `Paused` if the journal is told to stop."""
        outcome = self._climbs() if self.settings.method == "auto" else self._direct()
        if self.settings.intervals is None or not outcome.estimate.peak.converged:
            return outcome
        return replace(outcome, bounds=self._profiles(outcome.estimate.peak))

    def _climbs(self) -> Outcome:
        """A climb that is cut short is left out, unless it has got higher than the one from the guess."""
        first, *peaks = self._peaks()
        others = [peak for peak in peaks if peak.converged or peak.value > first.value + SAME_HEIGHT]
        maxima = distinct(self.surface, first, others, self._relabelled)
        estimate = next(maximum for maximum in maxima if maximum.from_guess)
        outcome = Outcome(maxima, estimate, "", len(peaks), len(peaks) - len(others))
        if self.settings.keep == "best":
            estimate = outcome.higher or estimate
        return replace(outcome, estimate=estimate, message=climb_message(estimate.peak))

    def _peaks(self) -> Iterator[Peak]:
        total = self.settings.starts + 1
        self.report("fit", 0, total)
        yield (first := Peak.from_json(self.journal.part("guess", self._from_guess)))
        for index in range(1, total):
            self.report("fit", index, total)
            yield Peak.from_json(self.journal.part(f"start {index}", partial(self._from_elsewhere, index, first.value)))
        self.report("fit", total, total)

    def _from_guess(self) -> Json:
        return self._labelled(summit(self.surface, self._possible_guess(), self.settings.maxfev)).to_json()

    def _from_elsewhere(self, index: int, to_beat: float) -> Json:
        """A climb that wanders for long gets the whole budget only if it is above `to_beat` by then."""
        start = scattered(self.surface, self.guess, self.settings.seed, index, self._allowed)
        peak = summit(self.surface, start, min(self.settings.maxfev, PATIENCE * (len(start) + 4)))
        if not peak.converged and peak.value > to_beat:
            peak = summit(self.surface, peak.y, self.settings.maxfev - peak.iterations)
        return self._labelled(peak).to_json()

    def _allowed(self, y: Vector) -> bool:
        """Whether the derived rates exist, and lie within those of their limits that they do at the guess."""
        try:
            here, there = (self.mechanism.outside_limits(self.mechanism.rates(np.exp(x))) for x in (y, self.guess))
        except ArithmeticError:
            return False
        return set(here) <= set(there)

    def _labelled(self, peak: Peak) -> Peak:
        """The same maximum, under the labels for equivalent states that bring it nearest the guess."""
        if peak.converged and (y := self._relabelled(peak.y, self.guess)) is not peak.y:
            return self._measured(y, peak.iterations, converged=True)
        return peak

    def _direct(self) -> Outcome:
        self.report("fit", 0, 1)
        found = self.journal.part("search", self._simplex)
        self.report("fit", 1, 1)
        maxima = distinct(self.surface, Peak.from_json(found["peak"]), [], self._relabelled)
        return Outcome(maxima, maxima[0], found["message"])

    def _simplex(self) -> Json:
        self._possible_guess()
        keys = self.settings.model_dump(include={"restarts", "xatol", "fatol", "maxfev", "maxiter", "options"})
        result = self.fitter.fit(search=self.settings.method, **keys)
        peak = self._measured(self.surface.logs(result.free_values), result.niter, result.success)
        return {"peak": peak.to_json(), "message": result.message}

    def _profiles(self, peak: Peak) -> list[list[float | None]]:
        bounds, k = [], len(peak.y)
        for rate in range(k):
            self.report("profiles", rate, k)
            ends = {side: partial(profile_bound, self.surface, peak, rate, side) for side in (-1, 1)}
            bounds.append([self.journal.part(f"profile {rate} {side}", end) for side, end in ends.items()])
        self.report("profiles", k, k)
        return bounds

    def _possible_guess(self) -> Vector:
        if self.surface.value(self.guess) == -math.inf:
            reason = "the likelihood cannot be computed at the guess. Check its units, or start from other rates."
            raise InputError("mechanism.rates", reason)
        return self.guess

    def _measured(self, y: Vector, iterations: int, converged: bool) -> Peak:
        return measured(self.surface, Peak(y, *self.surface(y), np.eye(len(y)), iterations, converged))

    def _relabelled(self, y: Vector, reference: Vector) -> Vector:
        free = self.surface.rates(y)
        nearest = self.symmetry.nearest(free, np.exp(reference))
        return y if nearest is free else self.surface.logs(nearest)
