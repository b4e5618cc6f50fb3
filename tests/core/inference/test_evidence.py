from itertools import count

import numpy as np
import pytest
from scipy import special, stats

from core.inference.evidence import bridge_sampling, prior_change
from core.inference.fresh_evidence import fresh_evidence
from core.inference.importance import leave_one_out, smooth
from core.inference.journal import Journal, Paused
from core.inference.recovery import recovery
from core.inference.target import Target


def correlated_normals(rng, shape, memory):
    """Standard normal chains along the second axis, with this autocorrelation at lag one."""
    z = rng.standard_normal(shape)
    for i in range(1, shape[1]):
        z[:, i] = memory * z[:, i - 1] + np.sqrt(1 - memory**2) * z[:, i]
    return z


def log_gamma_chains(rng, shapes, n, memory=0.0):
    """Logarithms of gamma variables: skewed, with density exp(a y − eʸ) / Γ(a)."""
    return np.log(special.gammaincinv(shapes, special.ndtr(correlated_normals(rng, (4, n, len(shapes)), memory))))


@pytest.mark.parametrize("offset", [0.0, 2.5e5, -1e4])
def test_the_evidence_of_a_skewed_target_is_its_known_constant(offset):
    shapes = np.array([1.0, 2.0, 5.0, 30.0])
    chains = log_gamma_chains(np.random.default_rng(1), shapes, 1000)
    value, error = bridge_sampling(lambda y: offset + shapes @ y - np.exp(y).sum(), chains)
    assert value == pytest.approx(offset + special.gammaln(shapes).sum(), abs=4 * error)
    assert error < 0.02


@pytest.mark.parametrize("memory", [0.0, 0.9])
def test_the_stated_error_is_the_scatter_of_repeats(memory):
    shapes, rng = np.array([1.0, 3.0]), np.random.default_rng(2)
    runs = [
        bridge_sampling(lambda y: shapes @ y - np.exp(y).sum(), log_gamma_chains(rng, shapes, 300, memory), seed)
        for seed in range(40)
    ]
    scores = np.array([(value - special.gammaln(shapes).sum()) / error for value, error in runs])
    assert abs(scores.mean()) < 0.6
    assert 0.65 < scores.std() < 1.45


def test_a_fresh_chain_gives_the_same_evidence_however_it_is_paused():
    shapes = np.array([2.0, 6.0])

    def gradient(x):
        return (shapes - 1) / x - 1, (shapes - 1) @ np.log(x) - x.sum()

    target = Target(lambda x: gradient(x)[1], np.full(2, 1e-9), np.full(2, 100.0), gradient)
    whole, calls, saved, pauses = fresh_evidence(target, shapes, 3, Journal()), count(1), None, 0
    while True:
        journal = Journal(saved, lambda: next(calls) % 257 == 0)
        try:
            assert fresh_evidence(target, shapes, 3, journal) == whole
            break
        except Paused:
            saved, pauses = journal.save(), pauses + 1
    assert pauses > 5
    assert whole.value == pytest.approx(special.gammaln(shapes).sum(), abs=4 * whole.error)


def test_stuck_chains_have_no_evidence():
    with pytest.raises(ArithmeticError, match="did not move"):
        bridge_sampling(lambda y: 0.0, np.ones((2, 100, 2)))


def test_a_change_of_prior_is_the_posterior_mean_of_their_ratio():
    draws = np.random.default_rng(3).gamma(12.0, size=(4, 1000))
    (change, error), k = prior_change(-np.log(draws))
    assert change == pytest.approx(-np.log(11), abs=4 * error)
    assert error < 0.01
    assert k < 0.5


def test_a_change_of_prior_says_when_the_draws_cannot_give_it():
    draws = np.random.default_rng(3).gamma(0.8, size=(4, 1000))  # the mean of 1/x is infinite
    assert prior_change(-np.log(draws))[1] > 0.7


def test_leaving_out_matches_the_conjugate_answer_and_flags_an_outlier():
    rng = np.random.default_rng(4)
    y = np.append(rng.standard_normal(19), 14.0)
    means = rng.normal(y.mean(), len(y) ** -0.5, 4000)
    result = leave_one_out(stats.norm.logpdf(y, means[:, None]))
    exact = stats.norm.logpdf(y, (y.sum() - y) / 19, np.sqrt(1 + 1 / 19))
    assert result.left_out[:-1] == pytest.approx(exact[:-1], abs=0.04)
    assert result.left_in[:-1] == pytest.approx(stats.norm.logpdf(y, y.mean(), np.sqrt(1 + 1 / 20))[:-1], abs=0.04)
    assert result.pareto_k[:-1].max() < 0.5 < result.pareto_k[-1]


def test_weights_without_a_tail():
    assert smooth(np.zeros(200))[1] == 0
    assert smooth(np.repeat([0.0, 1.0], 100))[1] == np.inf


def test_recovery_flags_only_estimators_at_fault():
    estimates = 100 * np.exp(0.05 * np.random.default_rng(5).standard_normal(2000))
    honest = recovery(100.0, estimates, 0.05 * estimates)
    assert (honest["coverage"], honest["cv"]) == pytest.approx((0.95, 0.05), rel=0.03)
    assert not (honest["biased"] or honest["undercovered"] or honest["often_undetermined"])
    boastful = recovery(100.0, estimates, 0.025 * estimates)
    assert boastful["coverage"] == pytest.approx(0.673, abs=0.03)
    assert boastful["undercovered"]
    assert recovery(97.0, estimates, 0.05 * estimates)["biased"]
    blind = recovery(100.0, estimates, np.full(2000, np.nan))
    assert blind["undetermined"] == 2000
    assert np.isnan(blind["coverage"])
