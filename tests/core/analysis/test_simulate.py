import numpy as np
import pytest

from core.analysis.documents import from_json
from core.analysis.simulate import simulate_and_refit, simulate_records
from core.analysis.steps import RESULT, Job
from core.errors import InputError
from core.fitter import quick_fit
from core.posterior import posterior_of
from core.problem import build_problem
from core.spec import parse_spec
from tests.studies import CO, experiment, finish, mechanism, result_of


@pytest.mark.parametrize("format", ["scn", "dwt", "columns", "json"])
def test_written_records_give_back_their_rates(format):
    options = {"format": format, "intervals": 6000, "rates": {"O>C": 2000.0}}
    _, files = finish(Job("simulate", *experiment(CO, {"tcrit": 1e-3}, {}, n=50), options))
    problem = build_problem(parse_spec(from_json(files[RESULT])["simulated_spec"]), files.__getitem__)
    fit = quick_fit(posterior_of(problem), np.array([500.0, 500.0]))
    assert list(problem.mechanism.guess) == [1500, 2000]
    assert [record.n_intervals for record in problem.records] == pytest.approx([6000, 6000], rel=0.04)
    assert (abs(fit.free_values - [1500, 2000]) < 4 * fit.standard_errors).all()


def test_a_seed_fixes_each_record_and_no_two_share_a_stream():
    problem = build_problem(*experiment(CO, {}, {}, n=50))
    first, again, other = (simulate_records(problem, intervals=100, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first[0].durations, again[0].durations)
    assert len({each.durations[0] for each in (*first, *other)}) == 4


def test_refits_have_the_spread_and_coverage_of_theory():
    """With almost no dead time, a rate estimated from n sojourns has a CV of 1/√n."""
    problem = build_problem(*experiment(CO, {"tres": 1e-7}, n=50))
    result = simulate_and_refit(problem, 150, intervals=800)
    assert (result["notes"], result["refits"]["failed"]) == ([], 0)
    for row in result["refits"]["summary"]:
        assert row["cv"] == pytest.approx(400**-0.5, rel=0.2)
        assert row["median_error"] / row["true"] == pytest.approx(400**-0.5, rel=0.03)
        assert row["coverage"] == pytest.approx(0.95, abs=0.05)
        assert abs(row["bias"]) < 4 * row["bias_error"]


def test_an_experiment_that_cannot_answer_says_so():
    """At one concentration, with every shut time cut away, nothing measures the opening rate well."""
    slow = mechanism("O", ("C", "O", 0.1), ("O", "C", 800.0))
    result = simulate_and_refit(build_problem(*experiment(slow, {"tcrit": 1e-4}, n=200)), 10)
    assert result["notes"][0].endswith("no error for: C>O.")


def test_refits_are_the_same_however_they_are_sliced(monkeypatch):
    monkeypatch.setattr("core.analysis.simulate.MOST_TASKS", 2)
    job = Job("simulate", *experiment(CO, n=300), {"refits": 5})
    result = result_of(job)
    assert result == result_of(job, interrupted=True)
    assert len({tuple(row) for row in result["refits"]["estimates"]}) == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "xlsx"}, "options.format"),
        ({"rates": {"O>C": 3e5}, "intervals": 10_000}, "the limit is 20,000,000"),
        ({"rates": {"C>O": 1e-5}, "refits": 2}, "exclude the true rate"),
    ],
)
def test_what_cannot_be_simulated_is_refused_at_once(options, message):
    with pytest.raises(InputError, match=message):
        finish(Job("simulate", *experiment(CO, n=50), options))
