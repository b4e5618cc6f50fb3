import numpy as np
from scipy import stats
from scipy.special import logsumexp

from core.inference.mixture import Mixture, fit_mixture

MIXTURE = Mixture(
    weights=np.array([0.7, 0.3]),
    centres=np.array([[0.0, 1.0], [4.0, -2.0]]),
    factors=np.array([[[1.0, 0.3], [0.5, 2.0]], [[0.4, 0.0], [-1.0, 1.0]]]),
    freedom=np.array([15.0, 3.0]),
)
PARTS = list(zip(MIXTURE.weights, MIXTURE.centres, MIXTURE.factors, MIXTURE.freedom, strict=True))


def test_the_density_is_scipys():
    rows = np.random.default_rng(1).normal(0, 4, (20, 2))
    terms = [np.log(w) + stats.multivariate_t(c, f @ f.T, df=nu).logpdf(rows) for w, c, f, nu in PARTS]
    np.testing.assert_allclose(MIXTURE.log_density(rows), logsumexp(terms, axis=0))


def test_draws_follow_the_density_along_any_line():
    draws = MIXTURE.sample(20000, np.random.default_rng(1))
    for line in np.array([[1.0, 0.0], [0.0, 1.0], [1.0, -1.0]]):

        def cdf(x, line=line):
            return sum(w * stats.t.cdf(x, nu, line @ c, np.linalg.norm(line @ f)) for w, c, f, nu in PARTS)

        assert stats.kstest(draws @ line, cdf).pvalue > 0.001


def test_more_draws_buy_a_closer_fit_to_a_curved_target():
    z = np.random.default_rng(1).standard_normal((6000, 2))
    draws, log_target = z + np.outer(z[:, 0] ** 2, [0, 2]), stats.norm.logpdf(z).sum(axis=1)

    def divergence(worth):
        mixture = fit_mixture(draws[:3000], log_target[:3000], worth, np.cov(draws.T))
        return np.mean(log_target[3000:] - mixture.log_density(draws[3000:]))

    assert 0 < divergence(3000) < 0.3 < 0.8 < divergence(50)
