import numpy as np
import pytest
from scipy import stats

from core import InputError, MALAKernel, RWMKernel, smMALAKernel

PRECISION = np.array([[4.0, 1.0], [1.0, 2.0]])
HERE, THERE = np.array([0.3, -0.2]), np.array([-0.1, 0.5])


def likelihood(x):
    return -PRECISION @ x - x**3, -x @ PRECISION @ x / 2 - (x**4).sum() / 4


def prior(x):
    return -x @ x / 2


PRIOR = prior, lambda x: -x, lambda x: -np.eye(2)


def metric(x):
    return PRECISION + np.diag(3 * x**2) + np.eye(2)


def log_posterior(x):
    return likelihood(x)[1] + prior(x)


def proposal(x, covariance):
    return stats.multivariate_normal(x + covariance @ (likelihood(x)[0] - x) / 2, covariance)


KERNELS = {
    "rwm": (lambda: RWMKernel(likelihood, prior, 0.7, rng=1), lambda x: stats.multivariate_normal(x, 0.49)),
    "mala": (lambda: MALAKernel(0.3, likelihood, *PRIOR[:2], rng=1), lambda x: proposal(x, 0.3 * np.eye(2))),
    "smmala": (
        lambda: smMALAKernel(0.8, likelihood, *PRIOR, rng=1),
        lambda x: proposal(x, 0.8 * np.linalg.inv(metric(x))),
    ),
}


@pytest.mark.parametrize("name", KERNELS)
def test_the_ratio_is_that_of_metropolis_and_hastings(name):
    make, q = KERNELS[name]
    kernel = make()
    wanted = log_posterior(THERE) + q(THERE).logpdf(HERE) - log_posterior(HERE) - q(HERE).logpdf(THERE)
    assert kernel.log_accept(HERE, kernel.get_params(HERE), THERE, kernel.get_params(THERE)) == pytest.approx(wanted)


@pytest.mark.parametrize("name", KERNELS)
def test_proposals_have_the_documented_mean_and_covariance(name):
    make, q = KERNELS[name]
    kernel = make()
    result = kernel.get_params(HERE)
    steps = np.array([kernel.propose(HERE, result)[0] for _ in range(2000)])
    z = np.linalg.solve(np.linalg.cholesky(q(HERE).cov), (steps - q(HERE).mean).T)
    np.testing.assert_allclose(z.mean(axis=1), 0, atol=0.09)
    np.testing.assert_allclose(np.cov(z), np.eye(2), atol=0.12)


def test_log_q_is_a_normalised_density():
    mala, smmala = KERNELS["mala"][0](), KERNELS["smmala"][0]()
    assert mala.log_q(THERE, mala.get_params(HERE).mu) == pytest.approx(KERNELS["mala"][1](HERE).logpdf(THERE))
    at = smmala.get_params(HERE)
    assert smmala.log_q(THERE, at.G, at.det_sqrt, at.mu) == pytest.approx(KERNELS["smmala"][1](HERE).logpdf(THERE))
    np.testing.assert_allclose(at.cholesky @ at.cholesky.T, metric(HERE), rtol=1e-6)


def test_a_given_fisher_information_is_used():
    kernel = smMALAKernel(0.5, likelihood, *PRIOR, fisher_information=lambda _: PRECISION)
    np.testing.assert_array_equal(kernel.get_params(HERE).G, PRECISION + np.eye(2))


def test_a_metric_that_is_not_positive_definite_is_never_entered():
    kernel = smMALAKernel(0.5, likelihood, *PRIOR, fisher_information=lambda x: PRECISION * 9 * np.sign(x[0]))
    assert kernel.log_accept(HERE, kernel.get_params(HERE), THERE, kernel.get_params(THERE)) == -np.inf
    with pytest.raises(InputError, match="not positive definite"):
        kernel.one_step(THERE, kernel.get_params(THERE))


def test_one_step_says_whether_it_moved():
    kernel, step, moves = KERNELS["rwm"][0](), HERE, []
    for _ in range(50):
        new, result, log_ratio, moved = kernel.one_step(step, kernel.get_params(step), return_info=True)
        assert moved == (new is not step)
        assert moved or log_ratio < 0
        assert result == kernel.get_params(new)
        step = new
        moves.append(moved)
    assert 0 < sum(moves) < 50


def test_the_likelihood_is_not_asked_where_the_prior_is_zero():
    kernel = MALAKernel(0.3, lambda _: pytest.fail("asked"), lambda _: -np.inf, np.zeros_like)
    assert kernel.get_params(HERE).log_likelihood == -np.inf


def test_a_random_walk_given_two_functions_needs_no_gradient():
    kernel = RWMKernel((lambda _: pytest.fail("asked"), lambda x: likelihood(x)[1]), prior, 0.7)
    assert kernel.get_params(HERE) == (likelihood(HERE)[1], prior(HERE))


def test_bad_arguments_are_named():
    with pytest.raises(InputError, match="step_size"):
        RWMKernel(likelihood, prior, 0.0)
    with pytest.raises(InputError, match="rng="):
        RWMKernel(likelihood, prior, 1.0, np.random.default_rng(1))
    with pytest.raises(InputError, match="shape"):
        RWMKernel(likelihood, prior, 1.0, (2, 2)).get_params(HERE)
