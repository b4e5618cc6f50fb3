"""Simulated records against the distributions that the matrix exponential gives."""

import numpy as np
import pytest
from scipy.linalg import expm, null_space
from scipy.stats import chisquare

from core.channel.simulate import simulate
from core.errors import InputError


def generator_of(rates):
    q = np.array(rates, float)
    return q - np.diag(q.sum(axis=1))


CASES = {
    "two states": (1, [[0, 500], [2000, 0]]),
    "correlated and stiff": (
        2,
        [[0, 50, 0, 3000, 0], [0.6667, 0, 500, 0, 0], [0, 15000, 0, 4000, 0], [15, 0, 50, 0, 2000], [0, 0, 0, 10, 0]],
    ),
    "entered and left by different states": (1, [[0, 900, 0, 0], [0, 0, 5e4, 0], [0, 4e4, 0, 9e4], [700, 0, 3e4, 0]]),
    "complex eigenvalues": (1, [[0, 900, 0, 0], [0, 0, 5000, 0], [0, 0, 0, 5000], [1000, 4000, 0, 0]]),
    "equal eigenvalues": (1, [[0, 900, 0, 0], [0, 0, 1000, 0], [0, 0, 0, 1000], [1000, 0, 0, 0]]),
    "a state that is left for good": (2, [[0, 50, 0], [0, 0, 300], [0, 2000, 0]]),
}


def bin_matrices(q, inside, edges):
    """For each bin, the chance that a sojourn from each state lasts that long and ends in each other state."""
    block, exits = q[np.ix_(inside, inside)], q[np.ix_(inside, ~inside)]
    beyond = [expm(block * edge) @ np.linalg.solve(-block, exits) for edge in edges]
    return -np.diff([*beyond, np.zeros_like(exits)], axis=0)


def joint_p_value(q, inside, first, second):
    edges = [np.append(0, np.quantile(times[:2000], np.arange(1, 8) / 8)) for times in (first, second)]
    entry = np.abs(null_space(q.T)[:, 0])[~inside] @ q[np.ix_(~inside, inside)]
    expected = np.einsum(
        "i,aij,bjk->ab", entry / entry.sum(), bin_matrices(q, inside, edges[0]), bin_matrices(q, ~inside, edges[1])
    )
    # Pairs this far apart are as good as independent.
    observed = np.histogram2d(first[2000::5], second[2000::5], [np.append(each, np.inf) for each in edges])[0]
    return chisquare(observed.ravel(), expected.ravel() * observed.sum()).pvalue


@pytest.mark.parametrize("name", CASES)
def test_adjacent_intervals_have_the_right_joint_distribution(name):
    n_open, q = CASES[name][0], generator_of(CASES[name][1])
    durations, is_open = simulate(q, n_open, 1_000_001, 3).durations, np.arange(len(q)) < n_open
    assert joint_p_value(q, is_open, durations[:-1:2], durations[1::2]) > 1e-3
    assert joint_p_value(q, ~is_open, durations[1::2], durations[2::2]) > 1e-3


def test_the_comparison_sees_rates_that_are_three_percent_out():
    q = generator_of(CASES["correlated and stiff"][1])
    durations = simulate(q * 1.03, 2, 1_000_000, 3).durations
    assert joint_p_value(q, np.arange(5) < 2, durations[::2], durations[1::2]) < 1e-6


def test_the_first_opening_is_at_equilibrium():
    q = generator_of([[0, 0, 1e4], [0, 0, 1], [300, 100, 0]])
    firsts = np.array([simulate(q, 2, 1, seed).durations[0] for seed in range(400)])
    assert (firsts > 2e-3).mean() == pytest.approx(0.25, abs=0.07)


def test_a_seed_fixes_the_record():
    q = generator_of(CASES["two states"][1])
    first, again, other = (simulate(q, 1, 5, seed) for seed in (1, 1, 2))
    assert first.durations.tolist() == again.durations.tolist() != other.durations.tolist()
    assert first.is_open.tolist() == [True, False, True, False, True]


@pytest.mark.parametrize(
    ("q", "n_intervals", "message"),
    [
        (generator_of([[0, 5], [0, 0]]), 10, "never opening"),
        (generator_of([[0, 5], [5, 0]]), 10**9, "intervals: 1,000,000,000"),
        (np.array([[-5.0, 5], [5, -4]]), 10, "add up to zero"),
        (generator_of([[0, 1, 0, 0], [0, 0, 1e9, 0], [0, 0, 0, 1e9], [1e-2, 1e9, 0, 0]]), 10, "too many to simulate"),
    ],
)
def test_errors(q, n_intervals, message):
    with pytest.raises(InputError, match=message):
        simulate(q, 1, n_intervals, 0)
