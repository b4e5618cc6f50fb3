"""Critical shut times, against their definitions."""

import numpy as np
import pytest

from core.channel.critical_time import Division, automatic_tcrit
from core.channel.mixture import Mixture
from core.errors import InputError


def test_two_components_meet_the_published_equations():
    fast, slow, a_fast, a_slow = 2e-4, 3e-2, 0.8, 0.2
    division = Division(np.array([fast, slow]), np.array([a_fast, a_slow]), 1)
    t = division.critical_time("equal_proportions")
    assert np.exp(-t / fast) == pytest.approx(1 - np.exp(-t / slow))
    t = division.critical_time("equal_numbers")
    assert a_fast * np.exp(-t / fast) == pytest.approx(a_slow * (1 - np.exp(-t / slow)))
    assert division.critical_time("least_total") == pytest.approx(
        np.log(a_fast * slow / (a_slow * fast)) / (1 / fast - 1 / slow)
    )


def test_several_components_against_counted_misclassifications():
    taus, areas = np.array([5e-5, 6e-4, 2e-2, 0.5]), np.array([0.5, 0.2, 0.2, 0.1])
    generator = np.random.default_rng(0)
    component = generator.choice(4, 400_000, p=areas)
    times, brief = generator.exponential(taus[component]), component < 2
    division = Division(taus, areas, 2)

    def wrong(t):
        return (times[brief] > t).sum(), (times[~brief] < t).sum()

    short, long = wrong(division.critical_time("equal_numbers"))
    assert short == pytest.approx(long, rel=0.05)
    short, long = wrong(division.critical_time("equal_proportions"))
    assert short / brief.sum() == pytest.approx(long / (~brief).sum(), rel=0.05)
    least = division.critical_time("least_total")
    assert sum(wrong(least)) < min(sum(wrong(least * 0.75)), sum(wrong(least / 0.75)))
    assert division.describe("least_total")["misclassified"] == pytest.approx(sum(wrong(least)) / len(times), rel=0.04)


def test_densities_that_never_cross_have_no_least_total():
    assert Division(np.array([1e-3, 2e-3]), np.array([0.1, 0.9]), 1).critical_time("least_total") is None


def mixture_of(taus, shares):
    return Mixture(np.array(taus), np.array(shares), 2.5e-5, 1e4, 1000, 0.0)


def test_auto_takes_the_clearest_gap_and_ignores_a_few_pauses():
    assert 1e-3 < automatic_tcrit(mixture_of([1e-4, 1e-3, 0.2, 500], [0.4, 0.3, 0.298, 0.002]), 2.5e-5) < 1e-2


def test_auto_refuses_a_single_component():
    with pytest.raises(InputError, match="do not fall into brief and long"):
        automatic_tcrit(mixture_of([1e-3], [1.0]), 2.5e-5)
