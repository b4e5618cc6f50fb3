"""Predictions against the worked example, scalcs, and long simulations, which share no mathematics with them."""

import json

import numpy as np
import pytest
from scalcs import qmatlib, scalcslib, scburst
from scalcs.samples import samples
from scipy.integrate import simpson

from core.channel.grouping import make_record
from core.channel.mechanism import Mechanism, as_mechanism
from core.channel.predict.expected import Groups, expected, groups_at
from core.channel.predict.ideal import IdealSojourn, between_bursts
from core.channel.predict.observed import Cuts, Observed
from core.channel.predict.replicate import grouped_like, simulate_for
from core.channel.record import Record
from core.channel.recording import Recording
from core.channel.simulate import simulate
from tests.studies import CCO, mechanism

ONE_WAY = mechanism(
    "AB", ("A", "B", 900.0), ("B", "X", 2500.0), ("A", "Y", 6000.0), ("X", "Y", 1500.0), ("X", "B", 3000.0),
    ("Y", "Z", 1000.0), ("Z", "A", 400.0), mr=False,
)  # fmt: skip


def predicted_and_seen(model, conc, n, seed=0, **cuts):
    rates = model.rates(model.guess)
    recording = simulate(model.q(rates, conc), model.n_open, n, seed)
    record = make_record(recording, conc=conc, vectors="chs" if cuts["tcrit"] else "equilibrium", **cuts)
    data, groups = Observed(record), groups_at(model, model.guess, record, 3)
    return expected(groups, data, between_bursts(model, None)), data.describe(), groups, record


def assert_counts_agree(counts, means, weight=1):
    """A count has at most `weight` times Poisson's variance where one opening can be counted that often."""
    counts, means = np.ravel(counts), np.ravel(means)
    scores = (counts - means)[means > 20] / np.sqrt(weight * means[means > 20])
    assert len(scores) > 5
    assert abs(scores).max() < 5
    assert (scores**2).mean() < 2.2


def assert_all_agree(predicted, seen, tolerance=0.015):
    for side in ("open", "shut"):
        assert_counts_agree(seen[side]["counts"], predicted[side]["expected"])
        assert predicted[side]["mean"] == pytest.approx(seen[side]["observed_mean"], rel=tolerance)
    for ours, theirs in zip(predicted["conditional"], seen["conditional"], strict=True):
        if theirs["counts"].sum() > 2000:
            assert_counts_agree(theirs["counts"], ours["expected"], 2)
    means = seen["mean_open"]
    assert np.nanmax(abs(means["observed"] - predicted["mean_open"]["expected"]) / means["error"]) < 5
    pairs = seen["dependency"]["counts"]
    chance = np.outer(pairs.sum(axis=1), pairs.sum(axis=0)) / pairs.sum()
    assert_counts_agree(pairs, chance * (1 + predicted["dependency"]["expected"]), 2)


@pytest.mark.parametrize(
    ("section", "conc", "cuts"),
    [
        ("CH82", 1e-7, {"tres": 1e-4, "tcrit": 4e-3}),
        ("CH82", 1e-7, {"tres": 5e-5, "tcrit": None}),
        ("CH82", 1e-6, {"tres": 5e-5, "tcrit": 1e-3, "max_open": 2e-3}),
        ("load_AChR_diamond_independent_binding", 5e-8, {"tres": 2.5e-5, "tcrit": 2e-3}),
        ("load_GlyR_flip_independent_binding", 1e-5, {"tres": 3e-5, "tcrit": 4e-3}),
        (ONE_WAY, 0.0, {"tres": 1e-4, "tcrit": 1.5e-3, "max_open": 1.5e-3}),
    ],
)
def test_everything_agrees_with_a_long_simulation(section, conc, cuts):
    model = as_mechanism(getattr(samples, section)()) if isinstance(section, str) else Mechanism(section)
    predicted, seen, groups, record = predicted_and_seen(model, conc, 1_000_000, **cuts)
    assert_all_agree(predicted, seen)
    for key in ("length", "openings", "popen") if cuts["tcrit"] else ("popen",):
        assert predicted["bursts"]["apparent"][key] == pytest.approx(seen["bursts"]["observed"][key], rel=0.02)
    assert record.n_intervals * groups.raw_per_usable() == pytest.approx(1_000_000, rel=0.01)


@pytest.mark.parametrize("seed", range(6))
def test_random_mechanisms_agree_with_simulation(seed):
    rng = np.random.default_rng(seed)
    steps = [("A", "X"), ("B", "Y"), ("X", "Y"), ("Y", "Z"), ("A", "B")][: 4 + seed % 2]
    section = mechanism(
        "AB", *((*s, 10 ** rng.uniform(2.5, 4)) for step in steps for s in (step, step[::-1])), mr=False
    )
    cuts = {"tres": rng.uniform(2e-5, 1e-4), "tcrit": rng.uniform(5e-4, 3e-3), "max_open": rng.uniform(1e-3, 5e-3)}
    predicted, seen, *_ = predicted_and_seen(Mechanism(section), 0.0, 400_000, seed, **cuts)
    assert_all_agree(predicted, seen)


def test_the_comparison_with_simulation_fails_when_the_cuts_differ():
    model, cuts = Mechanism(ONE_WAY), {"tres": 1e-4, "tcrit": 1.5e-3, "max_open": 3e-4}
    _, seen, groups, record = predicted_and_seen(model, 0.0, 1_000_000, **cuts)
    uncut = Groups(groups.q, 2, Cuts(1e-4))
    with pytest.raises(AssertionError):
        assert_all_agree(expected(uncut, Observed(record), between_bursts(model, None)), seen)


@pytest.fixture(scope="module")
def ch82():
    theirs = samples.CH82()
    theirs.set_eff("c", 1e-7)
    return theirs, *predicted_and_seen(as_mechanism(theirs), 1e-7, 5000, tres=1e-4, tcrit=None)


def test_the_worked_example(ch82, shared):
    example = json.loads((shared / "cases/reference.json").read_text())["ch82"]["worked_example"]
    for side in ("open", "shut"):
        components = ch82[1][side]["components"]
        assert -1 / components["tau"][::-1] == pytest.approx(example[f"{side}_roots"], rel=1e-7)
        assert components["area"][::-1] == pytest.approx(example[f"{side}_areas"], abs=1e-6)


def test_means_and_densities_agree_with_scalcs(ch82):
    mec, predicted, seen, groups, _ = ch82
    blocks = (1e-4, mec.Q, mec.QAA, mec.QAI, mec.QII, mec.QIA)
    assert groups.means() == pytest.approx(scalcslib.exact_mean_open_shut_time(mec, 1e-4), rel=1e-5)
    t = seen["shut"]["t"]
    mean_open = np.mean(scalcslib.HJC_adjacent_mean_open_to_shut_time_pdf(t, *blocks), axis=0).ravel()
    assert predicted["mean_open"]["curve"] == pytest.approx(mean_open, rel=1e-5)
    top = np.geomspace(1.5e-4, 2e-2, 5)
    opens, shuts = groups.open.density(top), groups.shut.density(t)
    ours = groups.open_then_shut(opens, shuts) / np.outer(groups.openings(opens), groups.shuttings(shuts)) - 1
    assert ours == pytest.approx(scalcslib.HJC_dependency(top, t, *blocks), abs=1e-5)


def test_ideal_components_agree_with_scalcs(ch82):
    mec, predicted, *_ = ch82
    for side, block, entry in (("open", mec.QAA, qmatlib.phiA(mec)), ("shut", mec.QII, qmatlib.phiF(mec))):
        rates, amplitudes = scalcslib.ideal_dwell_time_pdf_components(block, entry)
        ours, order = predicted[side]["ideal_components"], np.argsort(rates)
        assert ours["tau"] == pytest.approx(1 / rates[order])
        assert ours["area"] == pytest.approx((amplitudes / rates)[order])


@pytest.mark.parametrize("name", ["CH82", "AChR_diamond", "GlyR_flip"])
def test_ideal_bursts_agree_with_scalcs(name):
    theirs = getattr(samples, name)()
    theirs.set_eff("c", 1e-6)
    ours = predicted_and_seen(as_mechanism(theirs), 1e-6, 2000, tres=3e-5, tcrit=4e-3)[0]["bursts"]["ideal"]
    assert ours["length"] == pytest.approx(scburst.length_mean(theirs), rel=1e-6)
    assert ours["openings"] == pytest.approx(scburst.openings_mean(theirs), rel=1e-6)


def test_curves_and_histograms_have_the_same_area():
    predicted, seen, *_ = predicted_and_seen(Mechanism(CCO), 0.0, 20_000, tres=1e-4, tcrit=2e-3, max_open=3e-3)
    parts = [(predicted[side], seen[side], key) for side in ("open", "shut") for key in ("curve", "ideal")]
    parts += [(*pair, "curve") for pair in zip(predicted["conditional"], seen["conditional"], strict=True)]
    for ours, data, key in parts:
        assert simpson(ours[key], dx=0.5) == pytest.approx(data["counts"].sum(), rel=1e-3)
        assert data["heights"] == pytest.approx(data["counts"])


def test_an_ideal_density_with_a_repeated_time_constant():
    q = np.array([[-1000.0, 1000, 0], [0, -1000, 1000], [50, 0, -50]])
    t = np.geomspace(1e-4, 1e-2, 9)
    sojourn = IdealSojourn(q, np.array([1, 1, 20]) / 22, np.array([True, True, False]))
    assert sojourn.density(t, 0.0, np.inf) == pytest.approx(1e6 * t * np.exp(-1000 * t))


def test_durations_counted_in_samples_leave_no_comb_in_the_histogram():
    model, step = Mechanism(CCO), 2e-5
    exact = simulate(model.q(model.rates(model.guess), 0.0), 1, 200_000, 0)
    sampled = Recording(np.maximum(np.round(exact.durations / step), 1) * step, exact.is_open, exact.unusable)
    record = make_record(sampled, conc=0.0, tres=2.5 * step, tcrit=None, vectors="equilibrium")
    data = Observed(record)
    predicted = expected(groups_at(model, model.guess, record, 3), data, between_bursts(model, None))
    assert_counts_agree(data.describe()["open"]["counts"], predicted["open"]["expected"])


def test_pairs_never_join_two_groups():
    data = Observed(Record(0.0, [[1e-3, 2e-4, 3e-3], [5e-3], [7e-3, 9e-4, 2e-3, 2e-4, 4e-3]], 1e-4, 1e-3))
    assert data.dwells.neighbours(0, 5e-4).tolist() == [1, 1, 0, 0, 1, 1]
    assert data.dwells.neighbours(0, 1).tolist() == [1, 1, 0, 1, 2, 1]


def test_a_repeat_has_the_size_and_cuts_of_its_record():
    *_, groups, record = predicted_and_seen(Mechanism(CCO), 0.0, 50_000, tres=1e-4, tcrit=2e-3, max_open=3e-3)
    repeat = grouped_like(record, simulate_for(groups, record.n_intervals, 7))
    assert repeat.n_intervals == pytest.approx(record.n_intervals, rel=0.03)
    assert (repeat.tres, repeat.tcrit, repeat.max_open) == (1e-4, 2e-3, 3e-3)
