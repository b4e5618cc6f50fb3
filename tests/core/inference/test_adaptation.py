import numpy as np
import pytest

from core.inference.adaptation import Moments, StepSize, renewed_factor, window_ends


def moments(rows):
    running = Moments.empty(rows.shape[1])
    for row in rows:
        running.add(row)
    return running


def test_running_moments_are_numpys():
    rows = np.random.default_rng(1).normal(1e9, 1, (100, 3))
    np.testing.assert_allclose(moments(rows).covariance(), np.cov(rows.T), atol=1e-6)


def test_gradients_give_a_normal_targets_covariance_from_draws_that_have_not_mixed():
    covariance = np.array([[4.0, -1.8], [-1.8, 1.0]])
    draws = np.random.default_rng(1).normal(0, [30, 5], (40, 2))
    factor = renewed_factor(np.eye(2), moments(draws), moments(-draws @ np.linalg.inv(covariance)))
    np.testing.assert_allclose(factor @ factor.T, covariance, rtol=0.02)


@pytest.mark.parametrize("start", [1e-3, 1.0, 1e3])
def test_the_step_size_settles_where_the_acceptance_is_the_goal(start):
    size = StepSize.around(start, 0.6)
    for _ in range(2000):
        size.learn(np.exp(-size.trial))
    assert np.exp(-size.settled) == pytest.approx(0.6, abs=0.05)


@pytest.mark.parametrize("burnin", [0, 10, 19, 100, 5000])
def test_windows_are_long_enough_and_leave_time_for_the_step_size(burnin):
    ends = window_ends(15, burnin)
    assert np.all(np.diff([0, *ends]) >= 15)
    assert ends[-1:] == ([burnin - burnin // 5] if burnin > 15 else [])
