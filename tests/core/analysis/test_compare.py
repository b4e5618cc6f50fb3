from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import chi2

from core.analysis.candidate import Candidate
from core.analysis.compare import compare
from core.analysis.earlier import inputs_of
from core.analysis.steps import Job
from core.analysis.weighing import pooled
from core.errors import InputError
from core.posterior import posterior_of
from core.spec import parse_spec
from tests.studies import CCO, CO, experiment, finish, mechanism, result_of


def comparing(*inputs, **options):
    return Job("compare", inputs[0][0].spec, inputs[0][0].read, options, inputs)


def changed(spec, **sections):
    return parse_spec(spec.to_json() | sections)


@pytest.fixture(scope="module")
def two_states():
    return finish(Job("sample", *experiment(CO, {"tcrit": 1.5e-3}, n=120, mcmc={"ess": 1000})))


@pytest.fixture(scope="module")
def compared(two_states):
    return result_of(comparing(two_states))["mechanisms"][0]


def test_evidence_and_cross_validation_match_quadrature(two_states, compared):
    posterior = posterior_of(two_states[0].problem)
    steps = np.linspace(-1.6, 1.6, 49)
    grid = np.exp(np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)) * [1500, 800]
    by_group = np.array([posterior.likelihood.by_group(rates)[0] for rates in grid])
    ln_mass = by_group.sum(axis=1) + 2 * np.log(steps[1] - steps[0])
    uniform = ln_mass + np.log(grid).sum(axis=1) - 2 * np.log(1e6 - 1e-2)
    evidence, left_out = compared["evidence"], compared["cross_validation"]
    assert evidence["ln_evidence"] == pytest.approx(logsumexp(uniform), abs=0.02)
    assert evidence["log_uniform"]["ln_evidence"] == pytest.approx(
        logsumexp(ln_mass) - 2 * np.log(np.log(1e8)), abs=0.05
    )
    exact = (logsumexp(uniform) - logsumexp(uniform[:, None] - by_group, axis=0)).sum()
    assert left_out["elpd"] == pytest.approx(exact, abs=0.25)
    assert evidence["reliable"] and evidence["log_uniform"]["reliable"] and not evidence["one_of_several_modes"]


def test_a_comparison_is_the_same_however_it_is_sliced(two_states):
    job = comparing(two_states, draws=200)
    assert result_of(job) == result_of(job, interrupted=True)


def test_batches_of_groups_change_nothing(two_states, compared, monkeypatch):
    monkeypatch.setattr("core.analysis.candidate.GROUPS_A_TASK", 9)
    batched = result_of(comparing(two_states))["mechanisms"][0]
    assert batched["cross_validation"] == pytest.approx(compared["cross_validation"])


def test_the_true_mechanism_beats_a_smaller_and_a_larger():
    spec, read = experiment(CCO, {"tcrit": 1e-2}, n=3000, mcmc={"ess": 200})
    steps = [(each["from"], each["to"], each["rate"]) for each in CCO["transitions"]]
    larger = mechanism("OP", *steps, ("C", "P", 100.0), ("P", "C", 10_000.0))
    larger["limits"] = {"C>P": [1, 2e4], "P>C": [3e3, 2e4]}
    inputs = [finish(Job("sample", changed(spec, mechanism=each), read)) for each in (CO, CCO, larger)]
    result = result_of(comparing(*inputs, names=["smaller", "true", "larger"], draws=1000))
    smaller, true, _ = rows = result["mechanisms"]
    assert [result["best"][key] for key in ("aic", "bic", "evidence")] == ["true"] * 3
    assert true["evidence"]["probability"] > 0.9
    assert smaller["cross_validation"]["delta"] < -3 * smaller["cross_validation"]["delta_error"]
    assert true["aic"] == pytest.approx(8 - 2 * true["ln_likelihood"])
    assert true["bic"] == pytest.approx(4 * np.log(result["intervals"]) - 2 * true["ln_likelihood"])
    first, _, last = result["likelihood_ratios"]
    assert first["p_if_nested"] < 1e-20
    assert last["p_if_nested"] == pytest.approx(chi2.sf(2 * (rows[2]["ln_likelihood"] - true["ln_likelihood"]), 2))


def test_one_group_cannot_be_cross_validated():
    result = result_of(comparing(finish(Job("sample", *experiment(CO, n=400, mcmc={"ess": 100}))), draws=400))
    assert not result["mechanisms"][0]["cross_validation"]["reliable"]
    assert result["best"]["cross_validation"] is None


def test_other_modes_and_bad_chains_are_declared(two_states, compared):
    [source], ln_l = inputs_of(comparing(two_states)), compared["ln_likelihood"]
    sound = Candidate("sound", posterior_of(source.job.problem), ln_l, source.chains(200), [ln_l - 500])
    result = compare([
        sound,
        replace(sound, name="local", other_maxima=[ln_l + 30]),
        replace(sound, name="unsettled", converged=False),
        replace(sound, name="stuck", chains=np.full((2, 100, 2), 1000.0), converged=False),
    ])  # fmt: skip
    sound, local, unsettled, stuck = result["mechanisms"]
    assert [row["evidence"]["one_of_several_modes"] for row in (sound, local)] == [False, True]
    assert "higher by 30" in local["notes"][0]
    assert not unsettled["evidence"]["reliable"]
    assert stuck["evidence"] is None
    assert result["best"]["evidence"] is None


@pytest.fixture(scope="module")
def two_records():
    return finish(Job("fit", *experiment(CO, {"tcrit": 2e-3}, {"tcrit": 2e-3}, n=300)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tres": 6e-5}, "dead times"),
        ({"tcrit": 3e-3}, "critical times"),
        ({"vectors": "equilibrium"}, "vectors"),
        ({"conc": 1e-6}, "concentrations"),
        ({"max_open": 2e-3}, "intervals"),
        ({"record": "r0.scn"}, "intervals"),
        (None, "numbers of records"),
    ],
)
def test_different_groups_are_refused(two_records, change, message):
    job = two_records[0]
    first, second = job.spec.to_json()["data"]
    other = finish(Job("fit", changed(job.spec, data=[first, second | change] if change else [first]), job.read))
    with pytest.raises(InputError, match=rf"inputs\[1\].*different .*{message}"):
        finish(comparing(two_records, other))


def test_the_order_of_records_does_not_matter(two_records):
    job = two_records[0]
    swapped = finish(Job("fit", changed(job.spec, data=job.spec.to_json()["data"][::-1]), job.read))
    result = result_of(comparing(two_records, swapped))
    assert [row["delta_aic"] for row in result["mechanisms"]] == pytest.approx([0, 0], abs=1e-4)
    assert result["best"]["evidence"] is None


def test_a_record_that_changed_since_the_fit_is_refused(two_records):
    job, files = two_records
    stale = Job("fit", job.spec, experiment(CO, {}, {}, n=300, seed=9)[1])
    with pytest.raises(InputError, match="changed since"):
        finish(comparing((stale, files)))


def test_equivalent_states_are_declared_as_modes():
    twins = mechanism("O", ("O", "C", 500.0), ("C", "O", 4000.0), ("O", "D", 500.0), ("D", "O", 200.0))
    result = result_of(comparing(finish(Job("sample", *experiment(twins, n=1000, mcmc={"ess": 100}))), draws=200))
    evidence = result["mechanisms"][0]["evidence"]
    assert (evidence["equivalent_modes"], evidence["one_of_several_modes"]) == (2, True)
    assert any("by 0.69" in note for note in result["notes"])


def test_a_posterior_that_the_prior_rules_is_sampled_again_under_the_other():
    """No shut time is short enough to see, so the data only bound the opening rate from above."""
    slow = mechanism("O", ("C", "O", 0.1), ("O", "C", 800.0))
    sampled = finish(Job("sample", *experiment(slow, {"tcrit": 1e-4}, n=200, mcmc={"ess": 200})))
    posterior = posterior_of(sampled[0].problem)
    opening, shutting = np.linspace(np.log(1e-2), np.log(1e4), 120), np.log(800) + np.linspace(-0.7, 0.7, 25)
    ln_l = np.array([[posterior.log_likelihood(np.exp([x, y])) for y in shutting] for x in opening])
    exact = np.log(np.trapezoid(np.trapezoid(np.exp(ln_l - ln_l.max()), shutting), opening) / np.log(1e8) ** 2)
    other = result_of(comparing(sampled, draws=400))["mechanisms"][0]["evidence"]["log_uniform"]
    assert (other["method"], other["reliable"]) == ("sampled", True)
    assert other["ln_evidence"] == pytest.approx(exact + ln_l.max(), abs=0.05)


def test_a_poor_chain_counts_for_little_and_one_in_another_mode_spoils_the_error():
    agreeing = [[10.0, 0.05], [10.02, 0.05], [9.98, 0.05]]
    poor, elsewhere = (pooled(1.0, np.array([*agreeing, last])) for last in ([7.0, 1.2], [7.0, 0.05]))
    assert (poor["ln_evidence"], poor["error"]) == pytest.approx((10, 0.05 / 3**0.5), abs=0.005)
    assert elsewhere["error"] > 1
