import json

import numpy as np
import pytest
from scalcs import popen
from scalcs.samples import samples

from core.analysis.predict import predict
from core.analysis.steps import Job
from core.errors import InputError
from core.problem import build_problem
from tests.studies import BINDING, CCO, CO, experiment, finish, mechanism, result_of


@pytest.fixture(scope="module")
def binding():
    return experiment(BINDING, {"conc": 1e-6, "tcrit": 2e-3}, {"conc": 3e-5}, mcmc={"ess": 100})


@pytest.mark.parametrize("name", ["true1", "true2"])
def test_the_reference_ec50s(shared, name):
    reference = json.loads((shared / "cases/reference.json").read_text())["ec50_of_scalcs_AChR_diamond"][name]
    theirs = samples.AChR_diamond(name)
    rates = {rate.name: rate.unit_rate() for rate in theirs.Rates if rate.is_free}
    spec, read = experiment(BINDING, {"conc": 1e-6}, n=200)
    spec = spec.model_copy(update={"mechanism": type(spec.mechanism)(sample="AChR_diamond")})
    result = result_of(Job("predict", spec, read, {"rates": rates, "replicates": 0}))
    assert result["ec50"] == pytest.approx(reference, rel=5e-4)
    assert result["max_popen"] == pytest.approx(popen.maxPopen(theirs, 0)[0], rel=1e-3)
    assert result["hill_slope"] == pytest.approx(popen.nH(theirs, 0), rel=1e-2)


def test_bands_are_quantiles_of_closed_forms(binding):
    problem = build_problem(*binding)
    draws = problem.mechanism.guess * np.exp(0.2 * np.random.default_rng(0).standard_normal((60, 4)))
    result, (on, off, beta, alpha) = predict(problem, draws, replicates=0), draws.T
    curve, record = result["dose_response"], result["records"][0]
    top, ec50 = beta / (alpha + beta), off / on * alpha / (alpha + beta)
    for band, exact in [
        (curve["ec50"], ec50),
        (curve["max_popen"], top),
        (curve["popen"], top[:, None] / (1 + ec50[:, None] / curve["conc"])),
        (record["bursts"]["ideal"]["openings"], 1 + beta / off),
        (record["open"]["ideal_components"]["tau"], 1 / alpha[:, None]),
    ]:
        ours = np.array([band[key] for key in ("low", "value", "high")])
        assert ours == pytest.approx(np.quantile(exact, [0.025, 0.5, 0.975], axis=0), rel=1e-6)
    assert (result["ec50"], result["at"], record["bursts"]["between"]) == (curve["ec50"]["value"], "posterior", ["R"])


def test_the_check_passes_the_true_rates_and_fails_wrong_ones():
    p_values = []
    for seed in range(12):
        problem = build_problem(*experiment(CCO, {"tcrit": 3e-3}, n=1500, seed=100 + seed))
        p_values += [row["p"] for row in predict(problem, replicates=40)["records"][0]["check"]["statistics"]]
    assert np.mean(p_values) == pytest.approx(0.5, abs=0.12)
    assert np.mean(abs(np.array(p_values) - 0.5) > 0.45) < 0.25
    wrong = predict(problem, problem.mechanism.guess * [1, 1.5, 1, 1], replicates=40)
    outside = {row["name"] for row in wrong["records"][0]["check"]["statistics"] if row["outside"]}
    assert {"open_misfit", "mean_open"} <= outside
    assert "mean open time" in wrong["notes"][0]


def test_a_job_over_a_posterior_is_the_same_however_it_is_sliced(binding):
    job = Job("predict", *binding, {"draws": 12, "replicates": 3}, (finish(Job("sample", *binding)),))
    result = result_of(job)
    assert result == result_of(job, interrupted=True)
    mean = result["records"][1]["open"]
    assert (result["at"], result["draws"]) == ("posterior", 12)
    assert mean["mean"]["low"] < mean["mean"]["value"] < mean["mean"]["high"]
    assert mean["mean"]["value"] == pytest.approx(mean["observed_mean"], rel=0.08)


def test_a_fit_predicts_other_records_but_not_another_mechanism(binding):
    fit = finish(Job("fit", *binding))
    held_out = result_of(Job("predict", *experiment(BINDING, {"conc": 1e-5}, seed=5), {"replicates": 0}, (fit,)))
    assert held_out["free_values"] == json.loads(fit[1]["result.json"])["fit"]["free_values"]
    with pytest.raises(InputError, match="another mechanism"):
        finish(Job("predict", *experiment(CCO), {}, (fit,)))


def test_a_record_of_single_openings_with_no_ligand():
    result = result_of(Job("predict", *experiment(CO, {"tcrit": 5.0001e-5}, n=300), {"replicates": 5}))
    [record] = result["records"]
    assert (result["ec50"], result["dose_response"], sum(record["shut"]["counts"])) == (None, None, 0)
    assert record["bursts"]["apparent"]["openings"]["value"] == pytest.approx(1, abs=1e-4)


def test_the_agonist_is_chosen_over_a_blocker():
    steps = [
        tuple(each[key] for key in ("from", "to", "rate", "ligand") if key in each) for each in BINDING["transitions"]
    ]
    blocked = mechanism("O", ("O", "B", 1e7, "QX"), ("B", "O", 500.0), *steps)
    result = predict(build_problem(*experiment(blocked, {"conc": {"ACh": 1e-5, "QX": 1e-5}})), replicates=0)
    assert (result["dose_response"]["ligand"], result["dose_response"]["records"]) == ("ACh", [])
    assert result["ec50"] == pytest.approx(4e-6)


@pytest.mark.parametrize(
    ("options", "place"),
    [
        ({"rates": {"R>B": 1.0}}, "options.rates.R>B"),
        ({"between": ["O"]}, "options.between"),
        ({"ligand": "Gly"}, "options.ligand"),
        ({"shut_ranges": [[2e-3, 1e-3]]}, "options.shut_ranges"),
        ({"draws": 10**6}, "options.draws"),
    ],
)
def test_bad_options_are_named(binding, options, place):
    with pytest.raises(InputError) as error:
        finish(Job("predict", *binding, options))
    assert error.value.place.startswith(place)
