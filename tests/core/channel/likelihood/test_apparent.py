"""Densities against simulated records, which share no mathematics with them, and against the plain likelihood's."""

import numpy as np
import pytest
from scipy import integrate, stats

from core.channel.dead_time import impose_dead_time
from core.channel.likelihood import Apparent, stationary
from core.channel.simulate import simulate
from tests.core.channel.likelihood import plain
from tests.core.channel.likelihood.random_mechanisms import TRES, random_q

KINDS = ("tree", "cycles", "unbalanced", "one-way", "symmetric")


@pytest.mark.parametrize("kind", KINDS)
def test_pairs_of_simulated_intervals(kind):
    """Each opening with the shutting after it, in a table of 6 × 6 bins. Pairs far apart are nearly independent."""
    q, n_open = random_q(kind, 6, np.random.default_rng(3), 3, 4.3)
    durations = impose_dead_time(simulate(q, n_open, 2_000_000, 0), TRES)
    first = int(np.argmax(durations.is_open[2:])) + 2
    openings, shuttings = durations.durations[first:-3:20], durations.durations[first + 1 : -2 : 20]
    edges = [np.array([TRES, *np.quantile(times, np.arange(1, 6) / 6), np.inf]) for times in (openings, shuttings)]
    seen = Apparent(q, n_open, TRES, nmax=4)
    entered = seen.open.entry @ seen.open.integral(edges[0][:-1], edges[0][1:])
    expected = entered @ seen.shut.integral(edges[1][:-1], edges[1][1:]).sum(axis=2).T
    counts = np.histogram2d(openings, shuttings, edges)[0]
    assert expected.sum() == pytest.approx(1, abs=1e-4)
    assert stats.chisquare(counts.ravel(), (expected * counts.sum() / expected.sum()).ravel()).pvalue > 1e-3


@pytest.mark.parametrize("kind", KINDS)
def test_exact_densities_state_by_state(kind):
    q, n_open = random_q(kind, 7, np.random.default_rng(4), 2, 5)
    shut, times = Apparent(q, n_open, TRES).shut, TRES * np.array([1, 1.3, 2, 2.9])
    reference = plain.Sojourn(q, list(range(n_open, len(q))), TRES, None)
    expected = np.array([reference.density(t)[0] for t in times])
    np.testing.assert_allclose(shut.density(times), expected, atol=1e-9 * expected.max(), rtol=0)
    assert not shut.density([0.0, 0.99 * TRES]).any()


@pytest.mark.parametrize("kind", KINDS)
def test_integrals_and_moments_match_quadrature(kind):
    q, n_open = random_q(kind, 5, np.random.default_rng(6), 2.5, 5)
    shut, lo, hi = Apparent(q, n_open, TRES).shut, 1.4 * TRES, 40 * TRES
    for order, closed_form in enumerate((shut.integral, shut.moment)):
        expected = integrate.quad_vec(lambda t, n=order: t**n * shut.density(t), lo, hi, points=[2 * TRES, 3 * TRES])[0]
        np.testing.assert_allclose(closed_form(lo, hi), expected, atol=1e-8 * expected.max(), rtol=0)


def test_occupancies_keep_their_precision_over_many_decades():
    rates = np.diag(np.full(9, 1e-2), 1) + np.diag(np.full(9, 1e6), -1)
    expected = 1e-8 ** np.arange(10)
    np.testing.assert_allclose(stationary(rates - np.diag(rates.sum(axis=1))), expected / expected.sum(), rtol=1e-13)
