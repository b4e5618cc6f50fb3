import numpy as np
import pytest
from scipy.optimize import rosen
from scipy.spatial.distance import pdist

from core.inference.simplex import ScipyOptions, SimplexOptions, nelder_mead, simplex

START = np.array([-1.2, 1.0, 0.4])


def searched(x0=START, logs=True, cost=rosen, **options):
    points = []
    found = simplex(lambda x: points.append(x.copy()) or cost(x), x0, logs, SimplexOptions(**options), lambda x: None)
    return found, np.array(points)


def test_it_finds_the_minimum_to_about_errfac():
    loose, tight = searched(errfac=0.1)[0], searched(errfac=1e-7)[0]
    assert tight.success
    assert np.abs(tight.x - 1).max() < 1e-6 < np.abs(loose.x - 1).max()


def test_the_first_simplex_is_regular_with_edges_of_stpfac():
    assert pdist(searched()[1][:4]) == pytest.approx(np.log(5))
    assert pdist(searched(stpfac=2)[1][:4]) == pytest.approx(np.log(2))
    rates = np.array([3.0, 2e3, 1e8])
    assert pdist(searched(rates, logs=False, maxfev=10)[1][:4] / rates) == pytest.approx(0.2)


def test_confac_is_the_contraction():
    points = searched(np.zeros(1), cost=lambda x: abs(x[0] + 0.01), stpfac=np.e, confac=0.3)[1]
    assert points[:4, 0] == pytest.approx([0, 1, -1, -0.3])


def test_the_local_search_restarts_from_a_false_minimum():
    cost = lambda x: float((x[0] - 30) ** 2)  # noqa: E731
    stalled = {"x0": np.zeros(1), "cost": cost, "stpfac": 1.0001}
    assert searched(**stalled, local_search=False)[0].x < 0.001
    assert searched(**stalled, nresmax=0)[0].x < 0.01
    found, points = searched(**stalled, resfac=20)
    assert found.x == pytest.approx([30], abs=1e-3)
    assert points[4] - points[2] == pytest.approx(0.02)


def test_a_spent_budget_is_a_failure():
    found, points = searched(maxfev=30)
    assert not found.success
    assert 30 <= len(points) <= 35


def test_scipy_restarts_gain_and_share_one_budget():
    start, calls = np.linspace(-2, 2, 8), []
    once = nelder_mead(rosen, start, 0, ScipyOptions(maxiter=200), lambda x: None)
    again = nelder_mead(lambda x: calls.append(1) or rosen(x), start, 9, ScipyOptions(maxiter=200, maxfev=900), len)
    assert again.cost < once.cost
    assert len(calls) == 900
