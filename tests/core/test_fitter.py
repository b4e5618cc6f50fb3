import json

import numpy as np
import pytest

import core
from core.errors import InputError
from core.fitter import FAILURE_COST, HJCFitter, quick_fit
from tests.core.analysis.small_jobs import two_state_job


@pytest.fixture(scope="module")
def mechanism():
    return two_state_job().problem.mechanism


@pytest.fixture(scope="module")
def ideal():
    """With next to no dead time, each rate's estimate is the reciprocal of the mean time spent in its state."""
    durations = 1e-8 + np.random.default_rng(0).exponential(np.resize([1e-3, 4e-3], 801))
    return core.Record(0.0, [durations], 1e-10), 1 / np.array([durations[::2].mean(), durations[1::2].mean()])


@pytest.mark.parametrize("log_params", [True, False])
@pytest.mark.parametrize("search", ["simplex", "scipy", "gradient"])
def test_every_search_finds_the_closed_form(mechanism, ideal, search, log_params):
    record, exact = ideal
    fitter = HJCFitter(mechanism, [record], log_params)
    result = fitter.fit(search=search)
    assert result.success
    assert result.free_values == pytest.approx(exact, rel=2e-3)
    assert result.rates == dict(zip(("alpha", "beta"), result.free_values, strict=True))
    assert result.log10_likelihood * np.log(10) == pytest.approx([401, 400] @ (np.log(exact) - 1), abs=2e-3)
    assert fitter.ln_likelihood() == pytest.approx(result.ln_likelihood)
    assert mechanism.guess.tolist() == [800, 400]


def test_standard_errors_are_in_natural_logarithms(mechanism, ideal):
    record, exact = ideal
    estimate = quick_fit(core.LogPosterior(mechanism, [record]), start=[1e9, 1e-9])
    assert estimate.standard_errors == pytest.approx(exact / np.sqrt([401, 400]), rel=1e-3)


@pytest.mark.parametrize("search", ["simplex", "scipy", "gradient"])
def test_a_rate_that_wants_to_pass_its_limit_ends_on_it(mechanism, search):
    record = core.Record(0.0, [np.resize([1e-4, 4e-3], 201)], 1e-6)
    assert HJCFitter(mechanism, [record]).fit(search=search).free_values[0] == 1500


def test_paths_and_evaluations_are_kept_when_asked_for(mechanism, ideal):
    fitter = HJCFitter(mechanism, [ideal[0]], store_path=True, store_evaluations=True)
    result = fitter.fit(np.log([500, 500]), maxfev=20)
    assert (len(result.evaluations), len(result.path)) == (result.nevals, result.niter)
    point, cost = result.evaluations[0]
    assert np.exp(point) == pytest.approx([500, 500])
    assert cost == -fitter.log10_likelihood(point)
    assert not result.success
    assert "[no convergence after 20 evaluations]" in str(result)
    assert HJCFitter(mechanism, [ideal[0]]).fit().evaluations == []


def test_a_failure_raises_or_costs_a_penalty(mechanism, ideal):
    fitter = HJCFitter(mechanism, [ideal[0]])
    with pytest.raises(ArithmeticError):
        fitter.log10_likelihood([np.nan, 5.0])
    assert fitter.cost([np.nan, 5.0]) == FAILURE_COST
    assert fitter.nfailures == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"search": "newton"}, "search: must be one of"),
        ({"options": {"stepfac": 2}}, "options.stepfac: unknown key. Did you mean 'stpfac'"),
        ({"options": {"confac": 1.5}}, "options.confac"),
        ({"options": {"stpfac": 1}}, "no step at all"),
        ({"x0": [1.0]}, "expected 2 values"),
    ],
)
def test_bad_input_is_named(mechanism, ideal, keys, message):
    with pytest.raises(InputError, match=message):
        HJCFitter(mechanism, [ideal[0]]).fit(**keys)


@pytest.mark.parametrize("search", ["gradient", "simplex", "scipy"])
@pytest.mark.parametrize("case", ["ch82", "achr", "glyr"])
def test_the_reference_maxima(shared, case, search):
    reference = json.loads((shared / "cases/reference.json").read_text())[case]["maximum"]
    problem = core.load(shared / f"cases/{case}.toml")
    result = HJCFitter(problem.mechanism, problem.records).fit(search=search)
    assert result.success
    assert result.ln_likelihood == pytest.approx(reference["ln_likelihood"], abs=0.01)
    known = [i for i, rate in enumerate(reference["rates"]) if rate]
    assert result.free_values[known] == pytest.approx([reference["rates"][i] for i in known], rel=0.01)
