"""Standard errors, profile intervals and distinct maxima, on likelihoods where they are known."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import chi2

from core.inference.maxima import distinct, scattered
from core.inference.optimize import Peak, measured, summit
from core.inference.profile import profile_bound
from core.inference.uncertainty import Uncertainty
from tests.core.inference.hills import double_well, exponential_times, quadratic, random_information, surface

FALL = chi2.ppf(0.95, 1) / 2


def fitted(f, k, **limits):
    hill = surface(f, k, **limits)
    peak = summit(hill, hill.clip(np.full(k, 0.1)))
    return hill, peak, Uncertainty.at(hill, peak)


def test_a_rate_seen_n_times_has_a_relative_error_of_one_over_root_n():
    counts = np.array([4.0, 2500.0])
    _, _, spread = fitted(exponential_times(counts, np.array([0.2, 4.0])), 2)
    assert spread.relative_errors == pytest.approx(counts**-0.5, rel=1e-3)


def test_two_rates_that_only_move_together_are_undetermined_and_their_ratio_is_not():
    information = np.array([[100.0, -100, 0], [-100, 100, 0], [0, 0, 25]])
    _, _, spread = fitted(quadratic(np.array([1.0, 2, 3]), information), 3)
    assert spread.undetermined.tolist() == [True, True, False]
    assert spread.relative_errors == pytest.approx([np.nan, np.nan, 0.2], nan_ok=True)
    assert spread.relative_errors_of(np.array([[1.0, -1, 0]])) == pytest.approx([0.1])


def test_a_rate_pressed_against_a_limit_has_no_error_and_the_others_are_conditional_on_it():
    information = np.array([[100.0, 30], [30, 25]])
    _, _, spread = fitted(quadratic(np.array([3.0, 0]), information), 2, upper=[1, 20])
    assert spread.held.tolist() == [True, False]
    assert not spread.undetermined.any()
    assert spread.relative_errors == pytest.approx([np.nan, 0.2], nan_ok=True)


@pytest.mark.parametrize("seed", range(5))
def test_the_profile_of_a_quadratic_is_its_normal_interval(seed):
    rng = np.random.default_rng(seed)
    centre, information = rng.normal(size=5), random_information(rng, 5)
    hill, peak, _ = fitted(quadratic(centre, information), 5)
    half_widths = np.sqrt(2 * FALL * np.diag(np.linalg.inv(information)))
    for side in (-1, 1):
        bounds = np.array([profile_bound(hill, peak, rate, side) for rate in range(5)])
        assert side * (bounds - centre) == pytest.approx(half_widths, rel=5e-3)


def test_a_profile_is_skewed_as_the_likelihood_is_and_open_where_it_is_flat():
    hill, peak, _ = fitted(exponential_times(np.array([2.0, 0.0]), np.array([1.0, 3.0])), 2)
    fall = lambda y: 2 * np.log(2) - 2 - (2 * y - np.exp(y)) - FALL  # noqa: E731
    for side in (-1, 1):
        assert profile_bound(hill, peak, 0, side) == pytest.approx(brentq(fall, np.log(2), side * 9), abs=3e-3)
    assert profile_bound(hill, peak, 1, -1) is None
    assert np.exp(profile_bound(hill, peak, 1, 1)) == pytest.approx(FALL / 3, rel=3e-3)


def climbs(hill, n):
    guess = np.full(2, 0.1)
    return summit(hill, guess), [summit(hill, scattered(hill, guess, 0, index, lambda y: True)) for index in range(n)]


def test_equally_high_maxima_are_distinct_unless_a_relabelling_joins_them():
    hill = surface(lambda y: tuple(100 * part for part in double_well(y)), 2)
    first, others = climbs(hill, 10)
    assert len(distinct(hill, first, others, lambda y, reference: y)) == 2
    swap = lambda y, reference: min(y, y[::-1], key=lambda each: np.abs(each - reference).sum())  # noqa: E731
    (only,) = distinct(hill, first, others, swap)
    assert only.starts == 11
    assert only.from_guess


def test_points_along_a_flat_ridge_are_one_maximum():
    hill = surface(quadratic(np.zeros(2), np.array([[100.0, -100], [-100, 100]])), 2)
    assert len(distinct(hill, *climbs(hill, 6), lambda y, reference: y)) == 1


@pytest.mark.parametrize("seed", range(10))
def test_rates_of_which_only_the_sum_matters_are_undetermined(seed):
    """In log rates that ridge bends, so a gradient left beside it passes for curvature."""

    def f(y):
        x = np.exp(y)
        return float(1e5 * np.log(x.sum()) - 1e3 * x.sum()), (1e5 / x.sum() - 1e3) * x

    hill = surface(f, 2)
    peak = summit(hill, np.random.default_rng(seed).normal(3, 0.5, 2))
    assert peak.converged
    assert np.exp(peak.y).sum() == pytest.approx(100, rel=1e-4)
    assert Uncertainty.at(hill, peak).undetermined.all()
    beside = peak.y + 3e-5
    rough = measured(hill, Peak(beside, *hill(beside), np.eye(2), converged=True))
    assert Uncertainty.at(hill, rough).undetermined.all()
