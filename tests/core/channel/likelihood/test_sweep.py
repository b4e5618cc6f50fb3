"""However groups are laid out in lanes, pieces, chunks and threads, the answer is the plain product."""

import gc
import tracemalloc

import numpy as np
import pytest

from core import Record, ln_likelihood
from core.channel.likelihood.exported import interval_terms
from tests.core.channel.likelihood import plain
from tests.core.channel.likelihood.random_mechanisms import (
    TRES,
    evaluator_of,
    gradient_error,
    random_groups,
    random_q,
)

TWO_STATES = np.array([[-3000.0, 3000.0], [500.0, -500.0]])


def test_long_and_short_groups_match_the_plain_product():
    rng = np.random.default_rng(0)
    q, n_open = random_q("cycles", 6, rng, 2, 5)
    groups = random_groups(rng, [1, 3, 31, 33, 63, 65, 201], longest=10)
    expected = plain.ln_likelihood(q, n_open, groups, TRES, 2e-3)
    assert ln_likelihood(q, n_open, Record(0.0, groups, TRES, 2e-3)) == pytest.approx(expected, abs=1e-7, rel=0)


@pytest.mark.parametrize("seed", range(25))
def test_any_mixture_of_lengths(seed):
    rng = np.random.default_rng(seed)
    q, n_open = random_q("tree", int(rng.integers(2, 14)), rng, 2, 5.5)
    lengths = 2 * rng.geometric(rng.choice([0.9, 0.3, 0.01]), rng.integers(1, 120)) - 1
    record = Record(0.0, random_groups(rng, lengths, rng.choice([2.5, 10, 100])), TRES, (None, 2e-2)[seed % 2])
    evaluator, rates = evaluator_of(q, n_open, record)
    one_by_one = interval_terms(evaluator.plans[0], rates, evaluator.workspace).sum()
    assert evaluator.value(rates) == pytest.approx(one_by_one, rel=1e-11)
    assert gradient_error(q, n_open, record, rng) < 1e-6


def test_threads_change_no_bit(monkeypatch):
    rng = np.random.default_rng(1)
    q, n_open = random_q("cycles", 5, rng, 2, 4.5)
    record = Record(0.0, random_groups(rng, [200_001, *[3] * 30_000], longest=30), TRES, 4e-3)
    answers = []
    for threads in ("1", "2", "5"):
        monkeypatch.setenv("OPENSHUT_THREADS", threads)
        evaluator, rates = evaluator_of(q, n_open, record)
        value, gradient = evaluator.value_and_gradient(rates)
        answers.append([evaluator.value(rates), value, *gradient])
    assert answers[0] == answers[1] == answers[2]
    assert value == pytest.approx(interval_terms(evaluator.plans[0], rates, evaluator.workspace).sum(), rel=1e-11)
    assert gradient_error(q, n_open, record, rng) < 1e-6


def test_no_dead_time_gives_the_ideal_likelihood():
    expected = 2 * np.log(3000) + np.log(500) - 3000 * (1e-4 + 5e-4) - 500 * 2e-3
    assert ln_likelihood(TWO_STATES, 1, Record(0.0, [[1e-4, 2e-3, 5e-4]], 0.0)) == pytest.approx(expected, abs=1e-10)


def test_states_that_are_empty_at_equilibrium_change_nothing():
    q = np.array([[-3000.0, 3000.0, 0.0], [500.0, -500.0, 0.0], [0.0, 70.0, -70.0]])
    record = Record(0.0, [[2e-4, 2e-3, 5e-4]], TRES)
    assert ln_likelihood(q, 1, record) == ln_likelihood(TWO_STATES, 1, record) > 0


@pytest.mark.parametrize(
    "rates", [(np.nan, 1), (np.inf, 1), (-1, 1), (0, 1), (0, 0), (1e300, 1), (1e8, 1e8), (1e-320, 1e-320)]
)
def test_what_cannot_be_computed_is_minus_infinity(rates):
    evaluator, _ = evaluator_of(TWO_STATES, 1, Record(0.0, [[2e-4, 2e-3, 5e-4]], TRES))
    value, gradient = evaluator.value_and_gradient(rates)
    assert evaluator.value(rates) == value == -np.inf
    assert not gradient.any()


def test_failures_leak_no_memory():
    record = Record(0.0, [[2e-4]], TRES)
    evaluator_of(TWO_STATES, 1, record)[0].value([1, 1])
    tracemalloc.start()
    for _ in range(20):
        evaluator_of(TWO_STATES, 1, record)[0].value([-1, 1])
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 200_000


def test_bad_arguments_are_refused():
    record = Record(0.0, [[2e-4]], TRES)
    with pytest.raises(ValueError, match="add up to zero"):
        ln_likelihood(abs(TWO_STATES), 1, record)
    with pytest.raises(ValueError, match="open and shut states"):
        ln_likelihood(TWO_STATES, 2, record)
    with pytest.raises(ValueError, match="expected 2 rates"):
        evaluator_of(TWO_STATES, 1, record)[0].value([1.0])
