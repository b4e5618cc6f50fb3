import numpy as np
import pytest
from scipy.signal import lfilter

from core.inference import diagnostics
from core.inference.diagnostics import autocorrelation, convergence, effective_sample_size, potential_scale_reduction
from core.inference.influence import prior_influence
from core.inference.priors import LogUniformPrior, Prior, UniformPrior


def ar1(seed, phi, n, k=2):
    """Autocorrelation φ^lag, so n (1 − φ) / (1 + φ) effective draws."""
    return lfilter([1], [1, -phi], np.random.default_rng(seed).standard_normal((n + 500, k)), axis=0)[500:]


@pytest.mark.parametrize("phi", [-0.5, 0, 0.3, 0.9, 0.999])
@pytest.mark.parametrize("n", [7, 50, 151, 3000])
def test_the_documented_estimators_are_hjcfits(phi, n):
    from HJCFIT.likelihood import mcmc

    draws = ar1(n, phi, n)
    x, y = draws.T
    calls = [("effective_sample_size", draws, lag) for lag in (None, 0, 5, 6, 5000)]
    calls += [("significant_lags", x), ("significant_lags", x, 5, 1.0), ("autocorrelation", x, 10)]
    calls += [("potential_scale_reduction", [x]), ("potential_scale_reduction", [x, 2 * y[:-2]])]
    for name, *arguments in calls:
        np.testing.assert_allclose(getattr(diagnostics, name)(*arguments), getattr(mcmc, name)(*arguments), atol=1e-9)


def test_an_autoregression_has_its_known_memory():
    chains = [ar1(seed, 0.8, 20000) for seed in range(4)]
    assert autocorrelation(chains[0][:, 0], 5) == pytest.approx(0.8 ** np.arange(6), abs=0.03)
    assert effective_sample_size(chains[0]) == pytest.approx([20000 / 9] * 2, rel=0.15)
    judged = convergence(chains)
    assert judged.converged
    assert judged.ess_bulk == pytest.approx([80000 / 9] * 2, rel=0.1)
    assert judged.mcse == pytest.approx([np.sqrt(9 / 80000 / 0.36)] * 2, rel=0.1)
    assert not convergence(chains, ess=20000).converged


def test_thinning_for_speed_keeps_the_ess_of_a_slow_chain():
    judged = convergence([ar1(seed, 0.95, 50000, 1) for seed in range(4)], most=20000)
    assert judged.stride == 10
    assert judged.ess_bulk == pytest.approx([200000 / 39], rel=0.15)


def test_chains_in_different_modes_fail_although_each_is_worth_much():
    judged = convergence([ar1(0, 0, 2000), ar1(1, 0, 2000) + np.array([0, 6])])
    assert judged.failed
    assert judged.least_ess < 10


@pytest.mark.parametrize("moving", [0, 3])
def test_a_stuck_chain_fails_even_in_the_middle_of_the_others(moving):
    judged = convergence([np.zeros((1000, 2)), *(ar1(seed, 0, 1000) for seed in range(moving))])
    assert judged.stuck == (0,)
    assert judged.failed
    assert not judged.converged


def test_what_never_moves_has_no_rhat_or_autocorrelation():
    assert not np.isfinite(potential_scale_reduction([np.full(10, 0.1)] * 2))
    assert not np.isfinite(potential_scale_reduction([np.full(10, 0.1), np.full(10, 0.3)]))
    with pytest.raises(ValueError, match="stays at 1"):
        effective_sample_size(np.ones(100))


def test_one_chain_is_judged_by_its_halves_and_a_few_draws_are_not_judged():
    steady = ar1(0, 0, 2001)
    assert convergence([steady]).converged
    assert convergence([steady + np.linspace(0, 4, 2001)[:, None]]).failed
    assert not convergence([steady[:3], steady], ess=1).converged


def influence(column, prior, estimate=None):
    return prior_influence(column[:, None], prior, estimate)[0]


def test_the_data_or_the_prior_determine_a_rate():
    rng, flat = np.random.default_rng(0), UniformPrior([0.01], [1e6])
    assert influence(rng.gamma(50, 10, 4000), flat, np.array([490.0])) is None
    assert influence(rng.lognormal(5, 0.6, 4000), flat) is None
    assert "lower limit" in influence(0.01 + rng.exponential(10, 4000), flat)
    assert "upper limit" in influence(1e6 * rng.beta(3, 1, 4000), flat)
    assert "away from the maximum" in influence(rng.gamma(50, 10, 4000), flat, np.array([20.0]))
    narrow = Prior([0.01], [1e6], kinds="lognormal", medians=100, sigmas=0.3)
    assert "very little" in influence(narrow.sample(rng, 4000)[:, 0], narrow)
    assert influence(rng.lognormal(np.log(100), 0.05, 4000), narrow) is None


def test_rates_that_rise_together_move_with_the_prior():
    """Dividing by four log-normal rates that share a factor of spread 0.4 lowers each by 4 × 0.4² in ln rate."""
    rng = np.random.default_rng(0)
    draws = 1000 * rng.lognormal(0, [0.02] * 5, (20000, 5))
    draws[:, :4] *= rng.lognormal(0, 0.4, (20000, 1))
    for prior, other in ((UniformPrior, "log-uniform"), (LogUniformPrior, "uniform")):
        reasons = prior_influence(draws, prior([0.01] * 5, [1e6] * 5))
        assert reasons == [f"Under a {other} prior the mean moves by more than an SD."] * 4 + [None]
