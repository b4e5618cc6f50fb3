import numpy as np
import pytest
from scalcs.samples import samples
from scipy import stats

from core.channel.mechanism import as_mechanism
from core.errors import InputError
from core.inference.priors import LogUniformPrior, Prior, UniformPrior

LOWER, UPPER = np.array([1.0, 0.01, 50.0]), np.array([9.0, 1e6, 4000.0])
MIXED = Prior(LOWER, UPPER, ["a", "b", "c"], ["uniform", "loguniform", "lognormal"], medians=300, sigmas=1.5)
LOGNORMAL = stats.lognorm(1.5, scale=300)
MASS = LOGNORMAL.cdf(4000) - LOGNORMAL.cdf(50)


def test_the_density_is_scipys_normalised_within_the_bounds():
    draws = MIXED.sample(np.random.default_rng(0), 20)
    a, b, c = draws.T
    expected = (
        stats.uniform(1, 8).logpdf(a) + stats.loguniform(0.01, 1e6).logpdf(b) + LOGNORMAL.logpdf(c) - np.log(MASS)
    )
    assert [MIXED.logpdf(draw) for draw in draws] == pytest.approx(expected)
    assert MIXED.logpdfs(draws) == pytest.approx(expected)


def test_bounds_are_inside_and_beyond_them_the_density_is_zero():
    assert np.isfinite([MIXED.logpdf(LOWER), MIXED.logpdf(UPPER)]).all()
    outside = np.array([[9.001, 1, 100], [2, -1, 100], [2, 1, np.nan]])
    assert [MIXED.logpdf(row) for row in outside] == MIXED.logpdfs(outside).tolist() == [-np.inf] * 3


def test_draws_follow_the_density():
    draws = MIXED.sample(np.random.default_rng(1), 4000)
    cdfs = (
        stats.uniform(1, 8).cdf,
        stats.loguniform(0.01, 1e6).cdf,
        lambda x: (LOGNORMAL.cdf(x) - LOGNORMAL.cdf(50)) / MASS,
    )
    assert all(stats.kstest(column, cdf).pvalue > 0.001 for column, cdf in zip(draws.T, cdfs, strict=True))
    assert MIXED.sample(np.random.default_rng(1)).shape == (3,)


def test_derivatives_match_differences():
    x = np.array([3.0, 70.0, 900.0])
    for i, step in enumerate(np.diag(1e-5 * x)):
        assert MIXED.gradient(x)[i] == pytest.approx((MIXED.logpdf(x + step) - MIXED.logpdf(x - step)) / (2 * step[i]))
        assert MIXED.hessian(x)[i] == pytest.approx(
            (MIXED.gradient(x + step) - MIXED.gradient(x - step)) / (2 * step[i])
        )


@pytest.mark.parametrize("kind", [UniformPrior, LogUniformPrior])
def test_a_mechanisms_prior_is_hjcfits(kind):
    from HJCFIT.likelihood import mcmc

    mechanism = samples.CH82()
    theirs = getattr(mcmc, kind.__name__).from_mechanism(mechanism)
    for ours in (kind.from_mechanism(mechanism), kind.from_mechanism(as_mechanism(mechanism))):
        assert ours.names == tuple(theirs.names)
        assert ours.logpdf(mechanism.theta()) == pytest.approx(theirs.logpdf(mechanism.theta()))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: UniformPrior([1, 5], [2, 5], ["a", "b"]), "prior of b: the bounds must be finite and rising"),
        (lambda: LogUniformPrior([0], [1]), "positive lower bound"),
        (lambda: UniformPrior([1, 2], [3]), "shapes"),
        (lambda: Prior([1], [2], kinds="lognormal", medians=1e9, sigmas=0.01), "no probability"),
        (lambda: MIXED.logpdf([1.0]), "expected 3 values"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
