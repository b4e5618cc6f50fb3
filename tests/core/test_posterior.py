import numpy as np
import pytest
from scalcs.samples import samples
from scipy import stats

import core
from core.errors import InputError
from core.fitter import quick_fit
from core.posterior import LogPosterior, posterior_of
from tests.core.analysis.small_jobs import two_state_job

RATES = np.array([900.0, 350.0])


@pytest.fixture
def posterior():
    priors = {"beta": {"kind": "lognormal", "median": 300, "sigma": 0.2}}
    return posterior_of(two_state_job(intervals=4000, prior="loguniform", priors=priors).problem)


def test_the_specifications_priors_multiply_the_likelihood(posterior):
    prior = stats.loguniform(100, 1500).logpdf(900) + stats.lognorm(0.2, scale=300).logpdf(350)
    assert posterior(RATES) - posterior.log_likelihood(RATES) == pytest.approx(prior)
    assert posterior.log_prior(RATES) == pytest.approx(prior)


def test_the_gradient_includes_the_prior(posterior):
    gradient, value = posterior.grad_and_log_posterior(RATES)
    assert value == pytest.approx(posterior(RATES), abs=1e-8)
    differences = [(posterior(RATES + step) - posterior(RATES - step)) / 0.02 for step in 0.01 * np.eye(2)]
    assert gradient == pytest.approx(differences, rel=1e-5)


def test_outside_the_prior_nothing_is_evaluated_and_nothing_is_clipped(posterior):
    assert posterior([1501.0, 300.0]) == posterior.grad_and_log_posterior([1501.0, 300.0])[1] == -np.inf
    assert posterior.nevals == 0
    assert -np.inf < posterior.log_likelihood([1600.0, 300.0]) < posterior.log_likelihood([1500.0, 300.0])


def test_failures_are_counted(posterior):
    assert posterior.log_likelihood([-1.0, 300.0]) == -np.inf
    gradient, value = posterior.grad_and_log_likelihood([np.nan, 300.0])
    assert (gradient.tolist(), value) == ([0, 0], -np.inf)
    posterior(RATES)
    assert (posterior.nevals, posterior.nfailures) == (3, 2)


def test_the_information_of_one_long_group_is_near_the_curvature(posterior):
    estimate = quick_fit(posterior).free_values
    curvature = -core.hessian(posterior.log_likelihood, estimate)[0]
    assert np.diag(posterior.fisher_information(estimate)) == pytest.approx(np.diag(curvature), rel=0.35)


def test_a_scalcs_mechanism_gives_hjcfits_posterior_and_is_left_alone(shared):
    from HJCFIT.likelihood import fitting, mcmc

    groups = core.read_idealized_bursts(shared / "records/CH82.scn", tau=1e-4, tcrit=4e-3)
    keys = {"conc": 1e-7, "tres": 1e-4, "tcrit": 4e-3, "groups": tuple(map(tuple, groups))}
    mechanism, solver = samples.CH82(), {"nmax": 2, "xtol": 1e-12, "rtol": 1e-12}
    before = mechanism.theta().copy()
    theirs = mcmc.LogPosterior(samples.CH82(), [fitting.Record(**keys)], solver=solver)(1.3 * before)
    assert LogPosterior(mechanism, [core.Record(**keys)], solver=solver)(1.3 * before) == pytest.approx(
        theirs, abs=1e-5
    )
    assert mechanism.theta().tolist() == before.tolist()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"records": []}, "records: there are none"),
        ({"records": [core.Record(0, [[1.0, 1.0]], 1e-4)]}, r"records\[0\].groups\[0\]: 2 intervals is an even"),
        ({"solver": {"nmx": 2}}, "solver.nmx: .*Did you mean 'nmax'"),
        ({"solver": {"nmax": 2.5}}, "whole number"),
        ({"prior": core.UniformPrior([1], [2])}, "1 parameters, and the mechanism has 2"),
    ],
)
def test_bad_input_is_named(posterior, keys, message):
    with pytest.raises(InputError, match=message):
        LogPosterior(posterior.mechanism, **{"records": posterior.records} | keys)
