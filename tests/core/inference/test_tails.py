import numpy as np
import pytest
from scipy import stats

from core.inference.samplers import sample
from core.inference.tails import trace_tails
from core.inference.target import Target, Walk


def ridge(x):
    """a is normal but for 1% spread with SD 10, and b follows a² / 10 closely."""
    a, b = x.tolist()
    bulk, tail, off = 0.99 * np.exp(-(a**2) / 2), 0.001 * np.exp(-(a**2) / 200), (b - a**2 / 10) / 0.3
    slope = -a * (bulk + tail / 100) / (bulk + tail)
    return np.array([slope + off / 0.3 * a / 5, -off / 0.3]), np.log(bulk + tail) - off**2 / 2


def walk(both):
    return Walk(Target(lambda x: both(x)[1], np.full(2, -np.inf), np.full(2, np.inf), both), "unbounded")


def test_a_normal_target_has_no_tails_to_cover():
    assert trace_tails(walk(lambda x: (-x, -x @ x / 2)), np.zeros(2), np.eye(2)) is None


def test_components_lie_along_a_curved_ridge_both_ways():
    a, b = trace_tails(walk(ridge), np.zeros(2), np.diag([1.0, 0.1])).centres.T
    assert a.min() < -10 < 10 < a.max()
    np.testing.assert_allclose(b, a**2 / 10, atol=0.3)


def test_auto_gives_a_thin_tail_its_share():
    samples = sample(lambda x: ridge(x)[1], [0.0, 0.0], gradient=ridge, rng=1, ess=10000)
    assert samples.converged
    assert np.mean(np.abs(samples.kept()[:, 0]) > 6) == pytest.approx(0.02 * stats.norm.sf(0.6), rel=0.35)
