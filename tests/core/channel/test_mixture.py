"""Mixtures of exponentials, against the truth and against an unbinned fit."""

import numpy as np
import pytest
from scipy.optimize import minimize

from core.channel.histogram import log_edges, sampling_interval
from core.channel.mixture import fit_mixture

TRES = 5e-5


def drawn(taus, areas, size=40_000, seed=0):
    generator = np.random.default_rng(seed)
    return generator.exponential(generator.choice(taus, size, p=areas))


@pytest.mark.parametrize(
    ("taus", "areas"), [([1e-3], [1]), ([1e-4, 2e-2], [0.7, 0.3]), ([8e-5, 1.5e-3, 4e-2, 2.0], [0.5, 0.2, 0.25, 0.05])]
)
def test_the_components_are_recovered_with_their_missed_events(taus, areas):
    durations = drawn(taus, areas)
    mixture = fit_mixture(durations[durations >= TRES], TRES)
    assert mixture.taus == pytest.approx(taus, rel=0.08)
    assert mixture.areas == pytest.approx(areas, abs=0.015)


def test_the_fit_is_the_maximum_of_the_unbinned_likelihood():
    excess = drawn([1e-4, 2e-3], [0.6, 0.4], size=3000)

    def cost(x):
        fast, slow, share = np.exp(x[0]), np.exp(x[1]), 1 / (1 + np.exp(-x[2]))
        return -np.log(share / fast * np.exp(-excess / fast) + (1 - share) / slow * np.exp(-excess / slow)).sum()

    best = minimize(cost, [-9, -6, 0], method="Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-9})
    mixture = fit_mixture(excess + TRES, TRES)
    assert cost([*np.log(mixture.taus), np.log(mixture.shares[0] / mixture.shares[1])]) - best.fun < 0.01


def test_ties_at_the_dead_time_make_no_component():
    durations = np.round(drawn([3e-4], [1]) / 5e-5) * 5e-5
    mixture = fit_mixture(durations[durations > 9e-5], 1e-4)
    assert mixture.taus == pytest.approx([3e-4], rel=0.02)


def test_an_upper_limit_does_not_shorten_the_time_constant():
    durations = drawn([1e-2], [1])
    kept = durations[(durations >= TRES) & (durations <= 2e-2)]
    mixture = fit_mixture(kept, TRES, 2e-2)
    assert mixture.taus == pytest.approx([1e-2], rel=0.04)
    assert mixture.expected(log_edges(kept, start=TRES)).sum() == pytest.approx(len(kept))


@pytest.mark.parametrize("first", [1, 2, 5, 12])
def test_sampled_durations_get_edges_between_samples(first):
    samples = first + np.floor(drawn([20], [1], size=2000))
    durations = (samples + np.random.default_rng(1).uniform(-1e-3, 1e-3, 2000)) * 2e-5
    assert sampling_interval(durations) == pytest.approx(2e-5, rel=1e-3)
    assert log_edges(durations)[:5] / 2e-5 % 1 == pytest.approx(0.5, abs=0.01)
    assert np.histogram(durations, log_edges(durations))[0].sum() == 2000


def test_continuous_durations_have_no_sampling_interval():
    assert all(sampling_interval(TRES + drawn([1e-4], [1], 200, seed)) is None for seed in range(20))
