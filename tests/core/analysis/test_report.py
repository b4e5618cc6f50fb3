"""Summaries, verdicts and diagnostics, of chains whose distribution is known."""

import json

import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter

from core.analysis import report
from core.analysis.documents import to_json
from core.errors import InputError
from core.inference.chain import Chain
from core.inference.views import histogram
from core.posterior import posterior_of
from tests.core.analysis.small_jobs import two_state_job

MEAN, SD = np.array([900.0, 300.0]), np.array([40.0, 10.0])
FIT = {
    "fit": {"free_names": ["alpha", "beta"], "free_values": MEAN.tolist()},
    "standard_errors": SD.tolist(),
    "higher_maximum": None,
    "records": [{"intervals": 400}],
    "worst_intervals": [],
}


@pytest.fixture(scope="module")
def posterior():
    return posterior_of(two_state_job().problem)


def chain(seed, n=3000, burnin=500, phi=0.5, shift=0.0, spread=1.0):
    """Normal draws with correlation 0.6, and autocorrelation φ^lag."""
    noise = np.random.default_rng(seed).standard_normal((n, 2)) @ [[1, 0.6], [0, 0.8]]
    samples = MEAN + SD * (shift + spread * lfilter([np.sqrt(1 - phi**2)], [1, -phi], noise, axis=0))
    samples[:burnin] *= 1.3
    return Chain(samples, np.zeros(n), samples + 1, np.arange(n) % 4 == 0, np.ones(n), burnin)


def test_the_summary_is_that_of_the_kept_draws(posterior):
    result, _ = report.documents([chain(seed) for seed in range(4)], FIT, posterior)
    assert (result["converged"], result["local"], result["verdict"]["reasons"]) == (True, False, [])
    for row, mean, sd in zip(result["summary"], MEAN, SD, strict=True):
        expected = [*stats.norm(mean, sd).ppf([0.5, 0.025, 0.5, 0.975]), sd]
        assert [row[key] for key in ("mean", "q2.5", "median", "q97.5", "sd")] == pytest.approx(expected, abs=0.12 * sd)
        assert [row["ess"], row["ess_bulk"]] == pytest.approx([10000 / 3] * 2, rel=0.15)
        assert row["determined_by"] == "data"
    assert result["correlation"][0][1] == pytest.approx(0.6, abs=0.03)
    assert result["equilibrium_constants"][0]["median"] == pytest.approx(1 / 3, rel=0.005)
    assert result["chains"][0]["acceptance"] == [0.25]


def test_the_views_match_the_distribution(posterior):
    chains = [chain(seed) for seed in range(4)]
    found = report.diagnostics(chains, FIT, posterior, pair=("beta", "alpha"))
    beta = found["rates"][1]
    assert beta["histogram"]["density"] == pytest.approx(beta["histogram"]["gaussian"], abs=0.004)
    assert beta["autocorrelation"]["values"] == pytest.approx(
        0.5 ** np.array(beta["autocorrelation"]["lags"]), abs=0.05
    )
    assert beta["trace"][2] == pytest.approx(chains[2].samples[found["chains"][2]["iterations"], 1], rel=1e-5)
    assert np.mean(found["pair"]["samples"], axis=1) == pytest.approx(MEAN[::-1], rel=0.01)
    assert np.subtract(found["pair"]["proposals"], found["pair"]["samples"]) == pytest.approx(1, abs=0.02)
    with pytest.raises(InputError, match="Did you mean 'beta'"):
        report.diagnostics(chains, FIT, posterior, pair=("bta", "alpha"))


def test_a_rate_spread_over_decades_is_binned_in_logs():
    bins = histogram(np.random.default_rng(0).lognormal(5, 2, 50000), np.nan, np.nan)
    centres = np.log(bins["edges"][1:] * bins["edges"][:-1]) / 2
    assert (bins["scale"], bins["gaussian"]) == ("log", None)
    assert bins["density"] == pytest.approx(stats.norm(5, 2).pdf(centres), abs=0.012)


@pytest.mark.parametrize(
    ("chains", "failed", "reason"),
    [
        ([chain(0), chain(1, shift=6)], True, "plainly disagree on alpha"),
        ([chain(0), chain(1), chain(2, spread=0)], True, "never moved in chain 2"),
        ([chain(0, spread=0), chain(1, spread=0)], True, "never moved in chain 0, 1"),
        ([chain(0), chain(1, shift=0.4)], False, "R-hat is above 1.01"),
        ([chain(0, n=600, phi=0), chain(1, n=600, phi=0)], False, "ESS is below 400"),
        ([chain(0), chain(1, n=200)], True, "too few draws"),
    ],
)
def test_what_is_wrong_is_said(posterior, chains, failed, reason):
    result, found = report.documents(chains, None, posterior)
    assert (result["converged"], result["verdict"]["failed"]) == (False, failed)
    assert any(reason in each for each in result["verdict"]["reasons"])
    assert result["verdict"]["advice"]
    assert found["verdict"] == result["verdict"]
    json.dumps([result, found], allow_nan=False)


def test_a_higher_maximum_opens_the_verdict(posterior):
    fit = FIT | {"higher_maximum": {"gain": 12.0, "free_values": [200.0, 50.0], "explains": []}}
    result, _ = report.documents([chain(0), chain(1)], fit, posterior)
    assert (result["converged"], result["local"]) == (True, True)
    assert result["verdict"]["headline"].startswith("This is not the whole posterior")
    assert "alpha = 200" in result["verdict"]["reasons"][0]


def test_in_warm_up_there_are_only_traces(posterior):
    found = report.diagnostics([chain(0, n=40, burnin=40), chain(1, n=1, burnin=1)], FIT, posterior, stopped="running")
    assert "still running" in found["verdict"]["headline"]
    assert [len(trace) for trace in found["rates"][0]["trace"]] == [40, 1]
    assert [found["rates"][0][key] for key in ("mean", "histogram", "determined_by")] == [None] * 3


def test_a_million_draws_make_no_larger_a_document_than_ten_thousand(posterior):
    small, large = (
        report.diagnostics([chain(i, n, phi=0.98) for i in range(4)], FIT, posterior) for n in (2500, 250000)
    )
    assert len(to_json(large)) < 1.1 * len(to_json(small))
    assert large["rates"][0]["ess_bulk"] == pytest.approx(1e6 / 99, rel=0.15)
    lags, values = large["rates"][0]["autocorrelation"].values()
    assert values == pytest.approx(0.98 ** np.array(lags), abs=0.03)
