import pickle
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from core.channel.mechanism import Mechanism
from core.errors import InputError
from tests.mechanisms import BINDING, BLOCKED, TRIANGLE, built, occupancies, random_section, transitions


def values(mechanism, free=None):
    return dict(zip(mechanism.rate_names, mechanism.rates(mechanism.guess if free is None else free), strict=True))


def constrained(seed):
    """A random mechanism with cycles, and ties and fixed rates that its first rates satisfy, so none contradict."""
    rng = np.random.default_rng(seed)
    section = random_section(rng, int(rng.integers(4, 15)), int(rng.integers(1, 6)))
    known = values(Mechanism(section))
    names = [str(name) for name in rng.permutation(list(known))]
    section["fixed"] = {name: known[name] for name in names[:2]}
    section["tied"] = {a: {"to": b, "times": known[a] / known[b]} for a, b in pairwise(names[2:6])}
    return section, rng


def test_q_has_open_states_first_and_each_ligand_on_its_own_rates():
    mechanism = built(BLOCKED)
    assert mechanism.states == ("AR*", "R", "AR", "B")
    expected = [[-700, 0, 500, 200], [0, -100, 100, 0], [15000, 2000, -17000, 0], [4000, 0, 0, -4000]]
    assert_allclose(mechanism.q(mechanism.rates(mechanism.guess), {"ACh": 1e-6, "QX": 1e-5}), expected)
    assert_array_equal(mechanism.limits[:2], [[1e-2, 1e10], [1e-2, 1e6]])


@pytest.mark.parametrize(
    ("conc", "words"), [(1e-6, "several ligands"), ({"ACh": 1}, "QX"), ({"ach": 1, "QX": 0}, "Did you mean 'ACh'")]
)
def test_a_concentration_must_name_every_ligand(conc, words):
    with pytest.raises(InputError, match=words):
        built(BLOCKED).scale(conc)


@pytest.mark.parametrize("seed", range(25))
def test_all_constraints_hold_at_once_for_any_free_rates(seed):
    section, rng = constrained(seed)
    mechanism = Mechanism(section)
    rates = values(mechanism, mechanism.guess * rng.lognormal(0, 0.3, len(mechanism.guess)))
    assert {name: rates[name] for name in section["fixed"]} == section["fixed"]
    for name, tie in section["tied"].items():
        assert rates[name] == pytest.approx(tie["times"] * rates[tie["to"]], rel=1e-12)
    # Kolmogorov's criterion: ln(q_ij / q_ji) is a difference of energies.
    q, states = mechanism.q(list(rates.values()), 0), np.eye(len(mechanism.states))
    steps = states[mechanism.target] - states[mechanism.source]
    drops = np.log(q[mechanism.source, mechanism.target] / q[mechanism.target, mechanism.source])
    assert_allclose(steps @ np.linalg.lstsq(steps, drops, rcond=None)[0], drops, atol=1e-10)
    assert mechanism.reversible


@pytest.mark.parametrize("seed", range(10))
def test_the_order_of_constraints_does_not_matter(seed):
    section, _ = constrained(seed)
    turned = section | {key: dict(reversed(section[key].items())) for key in ("fixed", "tied")}
    one, other = Mechanism(section), Mechanism(turned)
    assert one.free_names == other.free_names
    assert_allclose(one.rates(one.guess), other.rates(one.guess), rtol=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_derivatives_agree_with_differences(seed):
    section, rng = constrained(seed)
    mechanism = Mechanism(section)
    free, rates = mechanism.guess, mechanism.rates(mechanism.guess)
    steps = np.exp(1e-5 * np.eye(len(free)))
    slopes = np.array([np.log(mechanism.rates(free * h) / mechanism.rates(free / h)) / 2e-5 for h in steps]).T
    assert_allclose(mechanism.jacobian(free) * free / rates[:, None], slopes, atol=1e-8)
    weights = rng.normal(size=len(rates))
    assert_allclose(mechanism.free_gradient(free, rates, weights / rates) * free, weights @ slopes, atol=1e-7)


@pytest.mark.parametrize("seed", range(10))
def test_written_out_is_the_same_mechanism(seed):
    one = Mechanism(constrained(seed)[0])
    other = Mechanism(one.written_out())
    assert (other.states, other.free_names, other.roles) == (one.states, one.free_names, one.roles)
    assert_allclose(other.rates(other.guess), one.rates(one.guess), rtol=1e-12)


def test_reversibility_derives_the_last_rate_that_serves_unless_one_is_named():
    assert values(built(TRIANGLE))["ac"] == pytest.approx(10 * 30 * 50 / (20 * 40))
    assert "ca" not in built(TRIANGLE | {"fixed": {"ac": 5}}).free_names
    for mr in ("ab", ["ab"]):
        assert values(built(TRIANGLE | {"mr": mr}))["ab"] == pytest.approx(20 * 40 * 60 / (30 * 50))
    unbalanced = built(TRIANGLE | {"mr": False})
    assert len(unbalanced.free) == 6
    assert not unbalanced.reversible


def test_a_rate_tied_round_its_own_cycle_is_a_square_root():
    mechanism = built(TRIANGLE | {"tied": {"ba": {"to": "ac"}}})
    rates = mechanism.rates(mechanism.guess)
    assert rates[1] == pytest.approx((10 * 30 * 50 / 40) ** 0.5)
    flux = occupancies(mechanism.q(rates, 0))[:, None] * mechanism.q(rates, 0)
    assert_allclose(flux, flux.T)


def test_only_the_listed_cycles_are_reversible():
    more = transitions(("cd", "c", "d", 1), ("dc", "d", "c", 2), ("da", "d", "a", 3), ("ad", "a", "d", 4))
    mechanism = built({"open": ["a"], "transitions": TRIANGLE["transitions"] + more, "cycles": [["a", "b", "c"]]})
    assert [name for name in mechanism.rate_names if name not in mechanism.free_names] == ["ac"]
    assert not mechanism.reversible
    assert Mechanism(mechanism.written_out()).roles == mechanism.roles


def test_a_step_fixed_at_zero_is_no_part_of_a_cycle():
    mechanism = built(TRIANGLE | {"fixed": {"ac": 0}, "tied": {"ca": {"to": "ac", "times": 2}}})
    assert_array_equal(mechanism.rates(mechanism.guess), [10, 20, 30, 40, 0, 0])
    assert [constant.name for constant in mechanism.equilibrium_constants()] == ["ba/ab", "bc/cb"]


def test_a_long_cycle_of_fast_rates_does_not_overflow():
    forward = [(f"f{i}", f"S{i}", f"S{(i + 1) % 100}", 1e6) for i in range(100)]
    backward = [(f"b{name}", b, a, rate) for name, a, b, rate in forward]
    mechanism = built({"open": ["S0"], "transitions": transitions(*forward, *backward)})
    assert_allclose(mechanism.rates(mechanism.guess), 1e6, rtol=1e-10)


def test_equilibrium_constants_are_dissociation_and_gating_constants():
    assert built(BINDING).equilibrium_constants() == [("koff/kon", 1, 0), ("beta/alpha", 2, 3)]


def test_a_mechanism_is_not_changed_by_use_and_survives_pickling():
    mechanism = built(TRIANGLE)
    moved = pickle.loads(pickle.dumps(mechanism.with_guess([1, 2, 3, 4, 5])))
    assert_allclose(moved.rates(moved.guess), [1, 2, 3, 4, 5, 15 / 8])
    assert_array_equal(mechanism.guess, [10, 20, 30, 40, 50])
    with pytest.raises(InputError, match="expected 5"):
        mechanism.rates([1.0])


def test_derived_rates_outside_their_limits_are_named():
    mechanism = built(TRIANGLE | {"limits": {"ac": [1, 10]}})
    assert mechanism.outside_limits(mechanism.rates(mechanism.guess)) == ["ac"]


def extended(*steps, base=BINDING):
    return base | {"transitions": base["transitions"] + transitions(*steps)}


CHAIN = [(f"{a}_{b}", f"S{a}", f"S{b}", 1) for i in range(100) for a, b in ((i, i + 1), (i + 1, i))]


@pytest.mark.parametrize(
    ("section", "place", "words"),
    [
        (extended(("x", "D", "R", 1)), "transitions", "D is unreachable"),
        (extended(("x", "R", "D", 1)), "transitions", "no way back from D"),
        (extended(("beta", "R", "AR*", 1)), "transitions[4].name", "duplicate name"),
        (extended(("x", "AR", "R", 1)), "transitions[4]", "koff and x both lead from AR to R"),
        (extended(("x", "R", "R", 1)), "transitions[4].to", "to itself"),
        (extended(("x", "AR*", "R", 1)), "mr", "no transition from R to AR*"),
        (extended(("x", "AR*", "R", 1), ("y", "R", "AR*", 1)), "mr", "binds ACh"),
        (extended(("x", "R", "D", 1e8), ("y", "D", "R", 1)), "transitions[4].rate", "name its `ligand`"),
        ({"open": ["S0"], "transitions": transitions(*CHAIN)}, "transitions", "101 states; the limit is 100"),
        (BINDING | {"open": ["AR**"]}, "open", "Did you mean 'AR*'"),
        (BINDING | {"open": ["AR*", "AR*"]}, "open", "listed twice"),
        (BINDING | {"open": ["AR*", "AR", "R"]}, "open", "must be shut"),
        (BINDING | {"rates": {"betta": 1}}, "rates.betta", "Did you mean 'beta'"),
        (BINDING | {"rates": {"beta": 0}}, "rates.beta", "cannot start at 0"),
        (BINDING | {"limits": {"x": [1, 2]}}, "limits.x", "no rate 'x'"),
        (BINDING | {"tied": {"beta": {"to": "x"}}}, "tied.beta.to", "no rate 'x'"),
        (BINDING | {"tied": {"beta": {"to": "beta"}}}, "tied.beta.to", "itself"),
        (
            BINDING | {"tied": {"beta": {"to": "alpha", "times": 2}, "alpha": {"to": "beta"}}},
            "tied.alpha",
            "factor of 2",
        ),
        (BINDING | {"fixed": {"beta": 2, "alpha": 1}, "tied": {"beta": {"to": "alpha"}}}, "tied.beta", "alpha = 1"),
        (
            BINDING | {"fixed": {"beta": 2, "alpha": 0}, "tied": {"beta": {"to": "alpha"}}},
            "fixed.beta",
            "contradictory",
        ),
        (TRIANGLE | {"fixed": {each["name"]: each["rate"] for each in TRIANGLE["transitions"]}}, "mr", "contradictory"),
        (BINDING | {"mr": "beta"}, "mr", "in no cycle"),
        (TRIANGLE | {"mr": ["ab", "bc"]}, "mr", "cannot derive bc"),
        (TRIANGLE | {"cycles": [["a", "b"]]}, "cycles[0]", "three or more"),
        (BINDING | {"nfree": 3}, "nfree", "4 rates are free"),
    ],
)
def test_errors_name_the_cause(section, place, words):
    with pytest.raises(InputError) as caught:
        built(section)
    assert caught.value.place == f"mechanism.{place}"
    assert words in caught.value.reason
