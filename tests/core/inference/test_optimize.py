import numpy as np
import pytest
from scipy.optimize import lsq_linear, rosen, rosen_der

from core.inference.journal import Journal, Paused
from core.inference.optimize import summit
from tests.core.inference.hills import double_well, exponential_times, quadratic, random_information, surface


@pytest.mark.parametrize("seed", range(20))
def test_a_quadratic_in_a_box_matches_bounded_least_squares(seed):
    rng = np.random.default_rng(seed)
    k = int(rng.integers(1, 13))
    centre, information = rng.normal(0, 2, k), random_information(rng, k)
    root = np.linalg.cholesky(information).T
    best = lsq_linear(root, root @ centre, (-2, 2), method="bvls", tol=1e-14)
    peak = summit(surface(quadratic(centre, information), k, -2, 2), rng.uniform(-2, 2, k))
    assert peak.converged
    assert peak.value == pytest.approx(-best.cost, abs=1e-4)
    np.testing.assert_allclose(peak.information, information, atol=1e-3)


def test_it_follows_a_curved_ridge():
    peak = summit(surface(lambda y: (-100 * rosen(y), -100 * rosen_der(y)), 3), np.array([-1.2, 1.0, 0.5]))
    np.testing.assert_allclose(peak.y, 1, atol=1e-3)


def test_a_symmetric_start_does_not_end_on_the_saddle():
    peak = summit(surface(double_well, 2), np.array([0.5, 0.5]))
    assert peak.converged
    np.testing.assert_allclose(np.sort(peak.y), [-1, 1], atol=1e-3)


def test_a_rate_too_small_to_matter_is_brought_back():
    def f(y):
        x = np.exp(y)
        return float(2 * x[0] - x[0] ** 2), 2 * x - 2 * x**2

    assert summit(surface(f, 1, -35), np.array([-34.0])).y == pytest.approx([0], abs=1e-2)


def test_it_backs_away_from_failures_and_counts_them():
    inner = quadratic(np.array([0.3, 0.0]), np.diag([50.0, 1.0]))
    hill = surface(lambda y: inner(y) if y[0] < 0.31 else (-np.inf, np.zeros(2)), 2)
    peak = summit(hill, np.array([-0.2, 3.0]))
    assert peak.y == pytest.approx([0.3, 0], abs=1e-3)
    assert 0 < hill.nfailures < hill.nevals


def test_a_slope_that_ends_at_a_wall_of_failures_is_no_maximum():
    assert not summit(surface(lambda y: (y[0], [1.0]) if y[0] < 1 else (-np.inf, [0.0]), 1), np.zeros(1)).converged


def test_a_spent_budget_or_an_impossible_start_is_not_convergence():
    assert not summit(surface(lambda y: (-rosen(y), -rosen_der(y)), 2), np.array([-1.2, 1.0]), budget=5).converged
    assert not summit(surface(lambda y: (-np.inf, np.zeros(2)), 2), np.zeros(2)).converged


def test_pausing_at_every_evaluation_changes_nothing():
    f = exponential_times(np.array([30.0, 500.0]), np.array([0.2, 4.0]))

    def search(journal):
        hill = surface(f, 2, journal=journal)
        starts = (np.zeros(2), np.array([7.0, 1.0]))
        return [journal.part(str(y), lambda y=y: summit(hill, y).to_json()) for y in starts], hill.nevals

    whole, saved, pauses = search(Journal()), None, 0
    while True:
        journal = Journal(saved, lambda: True)
        try:
            pieces = search(journal)
            break
        except Paused:
            saved, pauses = journal.save(), pauses + 1
    assert pieces == whole
    assert pauses == whole[1] - 1
    assert np.exp(whole[0][0]["y"]) == pytest.approx([150, 125], rel=1e-3)
