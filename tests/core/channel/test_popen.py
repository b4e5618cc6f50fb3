import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scalcs import popen
from scalcs.samples import samples

from core.channel.popen import DoseResponse
from core.errors import InputError
from tests.mechanisms import BINDING, BLOCKED, built, occupancies

ACHR = "load_AChR_diamond_independent_binding"
K, E, KB = 2000 / 1e8, 15000 / 500, 4000 / 2e7


def curve(section, *arguments):
    mechanism = built(section)
    return DoseResponse(mechanism, mechanism.rates(mechanism.guess), *arguments)


def test_one_site_follows_del_castillo_and_katz():
    response = curve(BINDING)
    assert response.popen(K) == pytest.approx(E / (2 + E), rel=1e-12)
    found = response.ec50(), response.max_popen(), response.hill_slope()
    assert found == pytest.approx((K / (1 + E), E / (1 + E), 1), rel=1e-9)


def test_a_blocker_has_an_ic50_and_shifts_the_agonist():
    inhibition = curve(BLOCKED, "QX", {"ACh": K})
    assert (inhibition.ec50(), inhibition.hill_slope()) == pytest.approx((KB * (2 + E) / E, -1), rel=1e-9)
    assert inhibition.max_popen() == pytest.approx(E / (2 + E))
    assert curve(BLOCKED, "ACh", {"QX": KB}).ec50() == pytest.approx(K / (1 + 2 * E), rel=1e-9)
    with pytest.raises(InputError, match="several"):
        curve(BLOCKED)


@pytest.mark.parametrize("name", ["CH82", "CCOB", "CHME97", "GlyR_flip"])
def test_samples_agree_with_scalcs(name):
    ours, theirs = curve({"sample": name}), getattr(samples, name)()
    assert ours.ec50() == pytest.approx(popen.EC50(theirs, 0), rel=1e-5)
    assert ours.max_popen() == pytest.approx(popen.maxPopen(theirs, 0)[0], rel=1e-5)
    assert ours.hill_slope() == pytest.approx(popen.nH(theirs, 0), rel=1e-3)


def test_the_published_ec50s(shared):
    reference = json.loads((shared / "cases" / "reference.json").read_text())["ec50_of_scalcs_AChR_diamond"]
    for name, ec50 in reference.items():
        found = curve({"sample": "AChR_diamond", "rates": samples.CHH2003_RATES[name]}).ec50()
        assert found == pytest.approx(ec50, rel=3e-4)


def test_without_a_ligand_there_is_no_ec50():
    response = curve({"sample": "CO"})
    assert np.isnan([response.ec50(), response.hill_slope()]).all()
    assert response.max_popen() == pytest.approx(20 / 70)


def test_an_ec50_sets_its_rate_as_the_formula_does():
    mechanism = built(BINDING | {"ec50": {"rate": "kon", "value": 1e-6}})
    assert mechanism.free_names == ("koff", "beta", "alpha")
    assert mechanism.rates([3000, 9000, 1000])[0] == pytest.approx(3000 / 1e-6 / (1 + 9), rel=1e-10)


CONSTRAINED = [
    {"sample": "CH82", "ec50": {"rate": "k(+2)", "value": 3e-6}},
    {"sample": "CH82", "ec50": {"rate": "2k*(-2)", "value": 3e-6}},
    {"sample": ACHR, "ec50": {"rate": "k(+2a)", "value": 5e-6}},
    {"sample": ACHR, "ec50": {"rate": "k(-1b)", "value": 5e-6}, "fixed": {"beta2": 4e4}},
    {"sample": "CCOB", "ec50": {"rate": "beta", "value": 1e-6}},
    {"sample": "load_GlyR_flip_independent_binding", "ec50": {"rate": "k(+3)", "value": 5e-5}},
    BLOCKED | {"ec50": {"rate": "kb", "value": 1e-4, "ligand": "QX", "conc": {"ACh": 1e-5}}},
]


@pytest.mark.parametrize("section", CONSTRAINED)
def test_an_ec50_holds_together_with_ties_and_cycles(section):
    mechanism, target = built(section), section["ec50"]
    free = mechanism.guess * np.random.default_rng(0).lognormal(0, 0.2, len(mechanism.guess))
    rates = mechanism.rates(free)
    mechanism.rates(mechanism.guess)
    assert_array_equal(mechanism.rates(free), rates)

    def plain_popen(conc):
        q = mechanism.q(rates, target.get("conc", {}) | {target.get("ligand", "c"): conc})
        return occupancies(q)[: mechanism.n_open].sum()

    responses = np.array([plain_popen(c) for c in np.logspace(-9, 1, 1000)]) - plain_popen(0)
    assert abs(plain_popen(target["value"]) - plain_popen(0)) == pytest.approx(np.abs(responses).max() / 2, rel=1e-4)
    assert mechanism.reversible


@pytest.mark.parametrize("section", CONSTRAINED)
def test_the_gradient_through_an_ec50_is_exact(section):
    mechanism = built(section)
    free, rates = mechanism.guess, mechanism.rates(mechanism.guess)
    steps = np.exp(1e-5 * np.eye(len(free)))
    slopes = np.array([np.log(mechanism.rates(free * h) / mechanism.rates(free / h)) / 2e-5 for h in steps]).T
    assert_allclose(mechanism.jacobian(free) * free / rates[:, None], slopes, atol=1e-7)
    assert_allclose(mechanism.free_gradient(free, rates, 1 / rates) * free, slopes.sum(axis=0), atol=1e-7)


def test_an_ec50_out_of_reach_is_an_error_and_never_clamped():
    with pytest.raises(InputError, match=r"ec50.value: .*cannot be reached by changing kon.*6.45e-09 M"):
        built(BINDING | {"ec50": {"rate": "kon", "value": 1e-9}})
    with pytest.raises(ArithmeticError):
        built(BINDING | {"ec50": {"rate": "kon", "value": 1e-6}}).rates([1e6, 1, 1000])


@pytest.mark.parametrize("free", [[0, 1, 1], [np.nan, 1, 1], [np.inf, 1, 1], [-1, 1, 1], [1e300, 1e-300, 1e300]])
def test_impossible_rates_have_no_ec50(free):
    with pytest.raises(ArithmeticError):
        built(BINDING | {"ec50": {"rate": "kon", "value": 1e-6}}).rates(free)


@pytest.mark.parametrize(
    ("section", "words"),
    [
        ({"sample": "CO", "ec50": {"rate": "beta", "value": 1}}, "mechanism.ec50: .*no ligand"),
        (BLOCKED | {"ec50": {"rate": "kon", "value": 1e-6}}, "mechanism.ec50.ligand: is required"),
        ({"sample": ACHR, "fixed": {"k(+1a)": 1e8}, "ec50": {"rate": "k(+2a)", "value": 1e-6}}, "contradictory"),
    ],
)
def test_an_ec50_that_makes_no_sense_is_refused(section, words):
    with pytest.raises(InputError, match=words):
        built(section)
