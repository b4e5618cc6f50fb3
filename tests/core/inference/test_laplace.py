import numpy as np
import pytest
from scipy import stats

from core.inference.laplace import gaussian_approximation, hessian

MEAN, SD = np.array([2.0, 3e3, 1e8]), np.array([0.1, 400, 5e6])
CORRELATION = np.array([[1, 0.9, -0.3], [0.9, 1, -0.1], [-0.3, -0.1, 1]])


class Normal:
    names = ("a", "b", "c")

    def __call__(self, x):
        return stats.multivariate_normal(cov=CORRELATION).logpdf((x - MEAN) / SD)


def test_extrapolation_gives_fourth_order_and_the_error_estimate_covers_the_error():
    exact = np.exp(2) * np.array([[4.0, 3], [3, 1]])
    errors = []
    for step in (0.1, 0.05):
        found, estimate = hessian(lambda x: np.exp(x[0] * x[1]), [1.0, 2.0], step)
        errors.append(np.abs(found - exact))
        assert (errors[-1] < estimate).all()
    assert errors[0] / errors[1] == pytest.approx(np.full((2, 2), 16), rel=0.05)


def test_it_agrees_with_hjcfit():
    from HJCFIT.likelihood import mcmc

    f, x = (lambda x: np.sin(x[0] * x[1]) + x[2] * x[0] ** 5), np.array([1.0, 2.0, -0.5])
    np.testing.assert_allclose(hessian(f, x, 0.1), mcmc.hessian(f, x, 0.1), atol=1e-10)


def test_a_bound_within_a_step_or_a_zero_step_is_refused():
    with pytest.raises(ValueError, match="not finite"):
        hessian(lambda x: 0.0 if x[0] <= 1 else -np.inf, [1.0])
    with pytest.raises(ValueError, match="give `steps`"):
        hessian(lambda x: x @ x, [0.0])
    assert hessian(lambda x: x @ x, [0.0], steps=[0.1])[0] == pytest.approx(np.array([[2]]))


def test_a_normal_density_is_its_own_approximation_across_eight_decades():
    approximation = gaussian_approximation(Normal(), MEAN)
    assert approximation.sd == pytest.approx(SD)
    assert approximation.correlation == pytest.approx(CORRELATION, abs=1e-6)
    assert approximation.relative_error < 1e-6
    assert approximation.marginal_pdf("b", [3100.0]) == pytest.approx(stats.norm(3e3, 400).pdf([3100]))
    draws = approximation.sample(np.random.default_rng(0), 20000)
    assert np.cov(((draws - MEAN) / SD).T) == pytest.approx(CORRELATION, abs=0.04)


def test_a_saddle_and_a_slope_are_refused_and_a_typical_draw_is_not():
    with pytest.raises(ValueError, match="not positive definite"):
        gaussian_approximation(lambda x: (x[0] - 1) ** 2 - (x[1] - 1) ** 2, [1.0, 1.0])
    one_sd = SD * np.linalg.cholesky(CORRELATION)[:, 0]
    assert gaussian_approximation(Normal(), MEAN + 4.6 * one_sd).sd == pytest.approx(SD)
    with pytest.raises(ValueError, match=r"rises for about 4\.9 standard deviations"):
        gaussian_approximation(Normal(), MEAN + 4.9 * one_sd)
