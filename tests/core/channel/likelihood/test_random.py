"""Seeded random mechanisms, with rates over eight decades, against the plain likelihood and against differences."""

import numpy as np
import pytest

from core import Record, ln_likelihood
from tests.core.channel.likelihood import plain
from tests.core.channel.likelihood.random_mechanisms import TRES, gradient_error, random_groups, random_q


@pytest.mark.parametrize(
    ("kind", "k"),
    [("tree", k) for k in (2, 3, 5, 8, 12, 20)] + [("cycles", k) for k in (3, 4, 6, 9, 14, 30)],
)
def test_mechanisms_in_balance(kind, k):
    rng = np.random.default_rng(k)
    q, n_open = random_q(kind, k, rng)
    groups, tcrit, nmax = random_groups(rng, [5, 1, 3]), 4e-3 if k % 2 else None, 2 + k % 3
    expected = plain.ln_likelihood(q, n_open, groups, TRES, tcrit, nmax)
    assert ln_likelihood(q, n_open, Record(0.0, groups, TRES, tcrit), nmax) == pytest.approx(expected, abs=1e-6, rel=0)


@pytest.mark.parametrize("k", [3, 5, 7, 10, 16])
def test_symmetric_mechanisms_with_equal_roots(k):
    """The plain likelihood needs distinct roots, so it gets rates that differ in their twelfth digit."""
    rng = np.random.default_rng(k)
    q, n_open = random_q("symmetric", k, rng, 0, 5)
    groups, nudged = random_groups(rng, [5, 3], longest=30), q * (1 + 1e-12 * rng.normal(size=q.shape))
    expected = plain.ln_likelihood(nudged, n_open, groups, TRES)
    assert ln_likelihood(q, n_open, Record(0.0, groups, TRES)) == pytest.approx(expected, abs=1e-6, rel=0)


@pytest.mark.parametrize(
    ("kind", "k", "low"),
    [("unbalanced", k, -2) for k in (3, 4, 6, 9, 14, 20, 30)] + [("one-way", k, 2) for k in (3, 4, 5, 7, 9)],
)
def test_mechanisms_out_of_balance(kind, k, low):
    """Against no asymptotic form at all, which ours approaches as nmax grows."""
    rng = np.random.default_rng(k)
    q, n_open = random_q(kind, k, rng, low, 6 if kind == "unbalanced" else 4.3)
    groups = random_groups(rng, [5, 1, 3], longest=12)
    expected = plain.ln_likelihood(q, n_open, groups, TRES, nmax=None)
    assert ln_likelihood(q, n_open, Record(0.0, groups, TRES), nmax=6) == pytest.approx(expected, abs=1e-3, rel=0)


@pytest.mark.parametrize("seed", range(30))
def test_an_improbable_record_of_a_one_way_cycle_is_right_or_minus_infinity(seed):
    rng = np.random.default_rng(seed)
    q, n_open = random_q("one-way", int(rng.integers(3, 12)), rng, -2, 4)
    groups = random_groups(rng, [3], longest=8)
    value = ln_likelihood(q, n_open, Record(0.0, groups, TRES))
    assert value == -np.inf or value == pytest.approx(plain.ln_likelihood(q, n_open, groups, TRES, nmax=None), abs=1e-3)


@pytest.mark.parametrize("fastest", [7, 9, 11, 12])
def test_rates_far_faster_than_the_dead_time(fastest):
    rates = np.array([[0, 0, 3e3, 0], [0, 0, 0, 8e2], [2e4, 0, 0, 10.0**fastest], [0, 1e4, 3e2, 0]])
    q, rng = rates - np.diag(rates.sum(axis=1)), np.random.default_rng(fastest)
    record = Record(0.0, random_groups(rng, [7, 3], longest=20), TRES, 1e-3)
    expected = plain.ln_likelihood(q, 2, record.groups, TRES, 1e-3)
    assert ln_likelihood(q, 2, record) == pytest.approx(expected, abs=1e-6, rel=0)
    assert gradient_error(q, 2, record, rng, step=3e-2) < 1e-6


@pytest.mark.parametrize(
    ("kind", "states", "seeds"), [("tree", (2, 31), 60), ("unbalanced", (2, 17), 60), ("unbalanced", (17, 31), 4)]
)
def test_gradients(kind, states, seeds):
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        q, n_open = random_q(kind, int(rng.integers(*states)), rng)
        record = Record(0.0, random_groups(rng, [5, 1, 3], longest=30), TRES, (None, 4e-3, 1.7e-4)[seed % 3])
        assert gradient_error(q, n_open, record, rng, nmax=2 + seed % 4, step=4e-3) < 1e-6, seed


def test_gradients_at_equal_roots():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        q, n_open = random_q("symmetric", int(rng.integers(3, 17)), rng, 0, 4.5)
        record = Record(0.0, random_groups(rng, [5, 3], longest=30), TRES, (None, 4e-3)[seed % 2])
        assert gradient_error(q, n_open, record, rng) < 1e-6, seed


def test_the_likelihood_is_continuous_as_balance_is_lost():
    rng = np.random.default_rng(5)
    q, n_open = random_q("cycles", 8, rng, 2, 5)
    record, noise = Record(0.0, random_groups(rng, [9, 9]), TRES), rng.normal(size=q.shape)
    for imbalance in 10.0 ** -np.arange(3, 14):
        rates = q * (1 + imbalance * noise) * (1 - np.eye(8))
        change = ln_likelihood(rates - np.diag(rates.sum(axis=1)), n_open, record) - ln_likelihood(q, n_open, record)
        assert abs(change) < 1e3 * imbalance + 1e-9


def test_no_root_is_mistaken_where_states_are_weakly_coupled():
    """A mistaken root shows as a jump when the rates change in their last digits."""
    for seed in range(300):
        rng = np.random.default_rng(seed)
        q, n_open = random_q("tree", int(rng.integers(4, 10)), rng, -2, 4.5)
        record = Record(0.0, random_groups(rng, [5]), TRES)
        values = [ln_likelihood(q * (1 + change), n_open, record) for change in (0, 1e-15, 1e-14, 1e-13, 1e-12)]
        assert np.ptp(values) < 1e-7, seed


@pytest.mark.parametrize("nmax", [6, 10])
def test_a_late_exact_density_is_right_or_minus_infinity(nmax):
    """The open state is so brief that the terms of the exact form cancel to ever more digits."""
    leave, back, outcomes = 80 / TRES, 1e-3 / TRES, set()
    q = np.array([[-leave, leave], [back, -back]])
    for t in np.linspace(1.1, nmax - 0.1, 9):
        value = ln_likelihood(q, 1, Record(0.0, [[t * TRES]], TRES), nmax)
        outcomes.add(value > -np.inf)
        if value > -np.inf:
            assert value == pytest.approx(plain.two_state_ln_density(leave, back, TRES, t * TRES), abs=1e-6, rel=0)
    assert outcomes == {True, False}
