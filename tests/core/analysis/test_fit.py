"""The `fit` and `evaluate` jobs."""

import hashlib
import json
from dataclasses import replace

import numpy as np
import pytest

import core
from core import analysis
from core.analysis.local import run_job
from core.analysis.steps import RESULT, START, Job
from core.channel.formats import write_recording
from core.channel.popen import DoseResponse
from core.channel.recording import Recording
from core.channel.simulate import simulate
from core.errors import InputError
from core.example import example_spec_path
from core.posterior import posterior_of
from core.problem import load_spec, local_reader
from core.spec import parse_spec
from tests.core.analysis.small_jobs import OneRecord, two_state_job


def result_of(job, **search):
    return json.loads(run_job(replace(job, spec=job.spec.changed("search", **search)), processes=1)[RESULT])


def case(shared, name, kind="fit"):
    path = shared / f"cases/{name}.toml"
    return Job(kind, load_spec(path), local_reader(path))


def two_shut_states(guess, recording=None, **mechanism):
    """C1 ⇌ O ⇌ C2, whose shut states are equivalent. The true rates are 600, 5000, 400 and 100."""
    q = np.array([[-1000.0, 600, 400], [5000, -5000, 0], [100, 0, -100]])
    steps = [("a1", "O", "C1"), ("b1", "C1", "O"), ("a2", "O", "C2"), ("b2", "C2", "O")]
    transitions = [{"name": n, "from": a, "to": b, "rate": k} for (n, a, b), k in zip(steps, guess, strict=True)]
    spec = {
        "data": [{"record": "r.json", "conc": 0.0, "tres": 2e-5}],
        "mechanism": {"open": ["O"], "transitions": transitions} | mechanism,
    }
    return Job("fit", parse_spec(spec), OneRecord(write_recording(recording or simulate(q, 1, 4000, 0), "json")))


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "cases/reference.json").read_text())


@pytest.fixture(scope="module")
def achr(shared):
    return result_of(case(shared, "achr"))


def test_achr_has_the_reference_estimate_and_errors(achr, reference):
    expected = reference["achr"]["maximum"]
    assert achr["fit"]["ln_likelihood"] == pytest.approx(expected["ln_likelihood"], abs=0.01)
    assert achr["fit"]["free_values"] == pytest.approx(expected["rates"], rel=1e-3)
    assert achr["standard_errors"] == pytest.approx(expected["standard_errors"], rel=0.02)
    assert achr["undetermined"] == achr["at_limits"] == []


def test_achr_opens_with_a_higher_maximum_that_can_be_adopted(achr, reference, shared):
    higher = achr["higher_maximum"]
    assert next(iter(achr)) == "higher_maximum"
    assert achr["verdict"]["headline"].startswith("A higher maximum exists")
    assert higher["ln_likelihood"] == achr["maxima"][0]["ln_likelihood"] > achr["fit"]["ln_likelihood"] + 100
    heights = np.array([maximum["ln_likelihood"] for maximum in achr["maxima"]])
    assert any(
        np.abs(heights - known["ln_likelihood"]).min() < 0.01 for known in reference["achr"]["some_higher_maxima"]
    )
    assert np.diff(heights).max() < -0.01
    adopted = result_of(replace(case(shared, "achr"), spec=parse_spec(higher["spec"])), starts=0)
    assert adopted["fit"]["ln_likelihood"] == pytest.approx(higher["ln_likelihood"], abs=1e-3)
    assert higher["intervals"][0]["duration"] == achr["worst_intervals"][0]["duration"] > 0.03


def test_keep_best_makes_the_highest_maximum_the_estimate(shared):
    job = case(shared, "ch82")
    rates = dict(zip(job.problem.mechanism.free_names, [5800, 2.4e4, 390, 680, 7100, 2800, 7.5e7, 1e10], strict=True))
    job = replace(job, spec=job.spec.starting_at(rates))
    local, best = result_of(job), result_of(job, keep="best")
    assert best["fit"]["ln_likelihood"] == local["higher_maximum"]["ln_likelihood"] > local["fit"]["ln_likelihood"] + 10
    assert best["higher_maximum"] is None
    assert (best["maxima"][0]["estimate"], best["maxima"][0]["from_guess"]) == (True, False)


@pytest.mark.parametrize("method", ["auto", "simplex"])
def test_ch82_does_not_determine_the_first_binding_rate(shared, method):
    result = result_of(case(shared, "ch82"), method=method, intervals="profile")
    assert result["undetermined"] == ["2k(+1)"]
    assert [error is None for error in result["standard_errors"]] == [i == 6 for i in range(8)]
    assert [row["name"] for row in result["intervals"] if None in (row["lower"], row["upper"])] == ["2k(+1)"]
    assert result["higher_maximum"] is None


@pytest.mark.parametrize("guess", [(500, 3000, 500, 200), (500, 200, 500, 3000), (500, 1000, 500, 1000)])
def test_swapped_states_are_one_maximum_under_the_labels_of_the_guess(guess):
    result = result_of(two_shut_states(guess), starts=8)
    best, *others = result["maxima"]
    assert best["estimate"]
    assert best["starts"] > 6
    assert all(other["ln_likelihood"] < best["ln_likelihood"] - 1 for other in others)
    found, errors = np.array(result["fit"]["free_values"]), np.array(result["standard_errors"])
    swapped = found[1] < found[3] if guess[1] == guess[3] else guess[1] < guess[3]
    assert (np.abs(found - np.roll([600, 5000, 400, 100], 2 * swapped)) < 3 * errors).all()


def test_a_profile_bound_is_where_a_fit_with_that_rate_fixed_loses_1_92():
    result = result_of(two_shut_states((500, 3000, 500, 200)), starts=0, intervals="profile")
    for side in ("lower", "upper"):
        held = two_shut_states((500, 3000, 500, 200), fixed={"b1": result["intervals"][1][side]})
        fall = result["fit"]["ln_likelihood"] - result_of(held, method="scipy")["fit"]["ln_likelihood"]
        assert fall == pytest.approx(1.9207, abs=0.005)


def test_errors_of_derived_rates_and_constants_follow_from_a_hessian_of_values():
    job = two_shut_states((500, 3000, 500, 200), tied={"a2": {"to": "a1", "times": 0.7}}, limits={"a2": [1, 100]})
    result = result_of(job, starts=2)
    free = np.array(result["fit"]["free_values"])
    normal = core.gaussian_approximation(posterior_of(job.problem), free)
    assert result["correlation"] == pytest.approx(normal.correlation, abs=1e-3)
    (derived,) = result["derived"]
    assert (derived["value"], derived["standard_error"]) == pytest.approx((0.7 * free[0], 0.7 * normal.sd[0]), rel=1e-3)
    assert derived["outside_limits"]
    slope = np.array([-free[1] / free[0] ** 2, 1 / free[0], 0])
    constant = result["equilibrium_constants"][0]
    assert constant["name"] == "b1/a1"
    assert constant["standard_error"] == pytest.approx(np.sqrt(slope @ normal.covariance @ slope), rel=1e-3)


def test_a_rate_on_a_limit_is_named_and_gets_no_error():
    result = result_of(two_shut_states((500, 2000, 500, 200), limits={"b1": [1000, 3000], "b2": [1, 999]}), starts=2)
    assert result["at_limits"] == [{"rate": "b1", "value": 3000, "which": "upper", "limit": 3000}]
    assert [error is None for error in result["standard_errors"]] == [False, True, False, False]
    assert "b1 ended on its upper limit" in result["verdict"]["reasons"][0]


def test_a_planted_stray_opening_is_the_worst_interval_and_is_dated():
    durations = 3e-5 + np.random.default_rng(0).exponential(np.resize([1e-3, 3e-3], 2001))
    recording = Recording(durations, np.arange(2001) % 2 == 0, np.zeros(2001, bool))
    quiet = result_of(two_shut_states((500, 3000, 500, 200), recording), starts=0)
    durations[1000] = 0.06
    result = result_of(two_shut_states((500, 3000, 500, 200), recording), starts=0)
    worst = result["worst_intervals"][0]
    assert (worst["kind"], worst["duration"], worst["time"]) == ("open", 0.06, pytest.approx(durations[:1000].sum()))
    assert "60 ms open" in " ".join(result["verdict"]["reasons"])
    assert "too unlikely" not in " ".join(quiet["verdict"]["reasons"])


@pytest.mark.parametrize("method", ["auto", "simplex", "scipy"])
def test_a_search_cut_short_fails_and_gives_no_errors(method):
    result = result_of(two_shut_states((50, 300, 5000, 20)), method=method, maxfev=6, intervals="profile")
    assert analysis.exit_status("fit", result) == 2
    assert result["standard_errors"] == [None] * 4
    assert result["intervals"] is None
    assert result["verdict"]["headline"].startswith("The fit did not converge")


@pytest.mark.parametrize("method", ["auto", "simplex", "scipy"])
def test_with_every_rate_fixed_the_fit_is_the_guess(method):
    job = two_shut_states((1, 1, 1, 1), fixed={"a1": 600, "b1": 5000, "a2": 400, "b2": 100})
    result = result_of(job, method=method)
    assert result["fit"]["success"]
    assert result["fit"]["ln_likelihood"] == pytest.approx(result_of(replace(job, kind="evaluate"))["ln_likelihood"])


class Impatient:
    def __init__(self, patience):
        self.patience = patience

    def should_stop(self):
        self.patience -= 1
        return self.patience < 0

    def report(self, progress):
        assert 0 <= progress.done <= progress.total


@pytest.mark.parametrize("method", ["auto", "simplex", "scipy"])
def test_a_fit_cut_into_slices_is_the_same_fit(method):
    job = two_shut_states((500, 3000, 500, 200))
    job = replace(job, spec=job.spec.changed("search", method=method, starts=3, intervals="profile"))
    pieces = [analysis.run(job, START, None, {}, Impatient(0))]
    while pieces[-1].state is not None:
        pieces.append(analysis.run(job, START, pieces[-1].state, {}, Impatient(11)))
    sliced, whole = json.loads(pieces[-1].files[RESULT]), result_of(job)
    for each in (sliced, whole):
        del each["fit"]["seconds"], each["provenance"]["when"]
    assert len(pieces) > 10
    assert sliced == whole


def test_a_result_carries_what_is_needed_to_repeat_it():
    job = two_state_job("fit")
    result = result_of(job, seed=5)
    assert parse_spec(result["spec"]) == job.spec.changed("search", seed=5)
    assert result["provenance"]["seed"] == 5
    assert result["provenance"]["records"][0]["sha256"] == hashlib.sha256(job.read.content).hexdigest()
    assert result["provenance"]["versions"]["numpy"] == np.__version__


def test_a_bad_option_is_refused_before_any_work():
    job = two_state_job("fit")
    with pytest.raises(InputError, match=r"search\.options\.errfact: unknown key"):
        analysis.check(replace(job, spec=job.spec.changed("search", method="simplex", options={"errfact": 1})))


def test_evaluate_gives_the_reference_likelihood_shared_among_the_records(shared, reference):
    result = result_of(case(shared, "achr", "evaluate"))
    assert result["ln_likelihood"] == pytest.approx(reference["achr"]["ln_likelihood_at_guess"]["nmax=3"], abs=1e-6)
    assert sum(row["ln_likelihood"] for row in result["records"]) == pytest.approx(result["ln_likelihood"], abs=1e-5)
    assert [[row["groups"], row["intervals"]] for row in result["records"]] == reference["achr"]["groups_and_intervals"]


def test_a_fit_keeps_the_ec50_that_it_is_given():
    """Fixing the EC50 at that of the free fit loses nothing, and gives the rate that it sets the same value."""
    job = Job("fit", load_spec(example_spec_path()), local_reader(example_spec_path()))
    free = result_of(job, starts=0)
    ec50 = DoseResponse(job.problem.mechanism, np.array(list(free["fit"]["rates"].values()))).ec50()
    spec = job.spec.changed("mechanism", ec50={"rate": "kon2", "value": float(ec50)})
    held = result_of(replace(job, spec=spec), starts=4)
    assert held["fit"]["ln_likelihood"] == pytest.approx(free["fit"]["ln_likelihood"], abs=1e-4)
    row = next(row for row in held["derived"] if row["name"] == "kon2")
    assert row["value"] == pytest.approx(free["fit"]["rates"]["kon2"], rel=1e-3)
    assert 0 < row["standard_error"] < free["standard_errors"][free["fit"]["free_names"].index("kon2")]
