"""The likelihood against the reference values of real records, and against the hard cases."""

import json
import pickle
from functools import cache

import numpy as np
import pytest

import core
from core.channel.likelihood import Likelihood
from tests.core.channel.likelihood.random_mechanisms import gradient_error, richardson

CASES = ("ch82", "achr", "glyr")


@cache
def _problem(path):
    return core.load(path)


@pytest.fixture(params=CASES)
def case(request, shared):
    reference = json.loads((shared / "cases/reference.json").read_text())[request.param]
    return _problem(shared / f"cases/{request.param}.toml"), reference


@pytest.fixture(scope="module")
def hard(shared):
    return json.loads((shared / "cases/hard.json").read_text())


@pytest.mark.parametrize("nmax", [2, 3, 4])
def test_reference_likelihoods(case, nmax):
    problem, reference = case
    posterior = core.LogPosterior(problem.mechanism, problem.records, solver={"nmax": nmax})
    expected = reference["ln_likelihood_at_guess"][f"nmax={nmax}"]
    assert posterior.log_likelihood(problem.mechanism.guess) == pytest.approx(expected, abs=1e-6, rel=0)


def test_hard_matrices(hard):
    assert len(hard["matrices"]) > 10
    for entry in hard["matrices"]:
        q, record = np.array(entry["q"]), core.Record(0.0, entry["groups"], entry["tres"], entry["tcrit"])
        value = core.ln_likelihood(q, entry["n_open"], record)
        assert value == pytest.approx(entry["ln_likelihood"], abs=entry["tolerance"], rel=0), entry["name"]
        assert gradient_error(q, entry["n_open"], record, np.random.default_rng(0)) < 1e-6, entry["name"]


def test_rates_far_from_the_guess(hard, shared):
    assert len(hard["scattered"]) > 10
    for entry in hard["scattered"]:
        problem = _problem(shared / "cases" / entry["spec"])
        posterior = core.LogPosterior(problem.mechanism, problem.records)
        value = posterior.log_likelihood([entry["rates"][name] for name in posterior.names])
        assert value == pytest.approx(entry["ln_likelihood"], abs=1e-3, rel=0)


def test_no_scattered_rates_fail(case):
    mechanism = case[0].mechanism
    posterior = core.LogPosterior(mechanism, case[0].records)
    scatter = np.exp(1.5 * np.random.default_rng(1).normal(size=(1000, posterior.k)))
    for rates in np.clip(mechanism.guess * scatter, mechanism.lower, mechanism.upper):
        gradient, value = posterior.grad_and_log_likelihood(rates)
        assert np.isfinite(value) and np.isfinite(gradient).all(), rates
    assert posterior.nfailures == 0


@pytest.mark.parametrize("scatter", [0.0, 1.5])
def test_gradient_through_constraints(case, scatter):
    posterior = core.LogPosterior(case[0].mechanism, case[0].records)
    rates = case[0].mechanism.guess * np.exp(scatter * np.random.default_rng(2).normal(size=posterior.k))
    gradient, value = posterior.grad_and_log_likelihood(rates)
    expected = np.array([richardson(posterior.log_likelihood, rates, axis) for axis in np.eye(posterior.k)])
    assert value == posterior.log_likelihood(rates)
    assert np.linalg.norm(gradient * rates - expected) < 1e-6 * np.linalg.norm(expected)


def test_the_terms_of_intervals_and_groups_add_up(case):
    mechanism, records = case[0].mechanism, case[0].records
    likelihood, rates = Likelihood(mechanism, records), mechanism.rates(mechanism.guess)
    assert [terms.size for terms in likelihood.by_interval(rates)] == [record.n_intervals for record in records]
    assert sum(terms.sum() for terms in likelihood.by_group(rates)) == pytest.approx(likelihood.value(rates), abs=1e-6)


def test_block_scores_estimate_the_information(shared):
    problem = _problem(shared / "cases/achr.toml")
    maximum = json.loads((shared / "cases/reference.json").read_text())["achr"]["maximum"]
    information = core.LogPosterior(problem.mechanism, problem.records).fisher_information(np.array(maximum["rates"]))
    ratios = np.sqrt(np.diag(np.linalg.inv(information))) / maximum["standard_errors"]
    assert np.all((ratios > 0.2) & (ratios < 2))


def test_the_same_rates_give_the_same_bits(case):
    mechanism = case[0].mechanism
    likelihood, rates = Likelihood(mechanism, case[0].records), mechanism.rates(mechanism.guess)
    value, gradient = likelihood.value_and_gradient(rates)
    for factor in (1e3, np.nan, 0.01):
        likelihood.value_and_gradient(rates * factor)
    for again in (likelihood, pickle.loads(pickle.dumps(likelihood))):
        assert again.value(rates) == value
        assert np.array_equal(again.value_and_gradient(rates)[1], gradient)
