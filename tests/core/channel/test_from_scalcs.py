import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scalcs.samples import samples

from core.channel.from_scalcs import SAMPLES
from core.channel.mechanism import as_mechanism
from core.errors import InputError
from core.spec import section_json
from tests.mechanisms import built

GLYR = "load_GlyR_flip_independent_binding"


def original(name):
    made = getattr(samples, name)()
    return made[0] if isinstance(made, tuple) else made


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_gives_the_q_matrix_of_scalcs_at_any_free_rates_and_so_does_its_written_form(name):
    theirs, ours = original(name), built({"sample": name})
    free = ours.guess * np.random.default_rng(0).lognormal(size=len(ours.guess))
    by_name = dict(zip(ours.free_names, free, strict=True))
    theirs.theta_unsqueeze([by_name.get(each, 1.0) for each in theirs.get_free_parameter_names()])
    theirs.set_eff("c", 3e-6)
    for mechanism in (ours, built(section_json(ours.written_out()))):
        assert_allclose(mechanism.q(mechanism.rates(free), 3e-6), theirs.Q, rtol=1e-12)
        assert_array_equal(mechanism.limits, [rate.limits[0] for rate in theirs.Rates])
    # In this sample scalcs counts as free three rates that its cycles overwrite.
    assert len(theirs.theta()) - len(free) == (3 if name == "fully_connected_cycle" else 0)


@pytest.mark.parametrize("name", ["apply_rates", "mechanism", "__import__", "os.system", "../CH82"])
def test_a_sample_comes_from_the_fixed_list(name):
    with pytest.raises(InputError, match="there is no sample"):
        built({"sample": name})


def test_the_argument_is_not_modified():
    theirs = original(GLYR)
    before = copy.deepcopy(theirs)
    ours = as_mechanism(theirs)
    ours.rates(ours.guess * 2)
    assert_array_equal(theirs.unit_rates(), before.unit_rates())
    assert_array_equal(theirs.Q, before.Q)
    assert as_mechanism(ours) is ours


def test_an_ec50_constraint_of_scalcs_carries_over():
    theirs = samples.CH82()
    theirs.set_EC50_constraint(6, 3e-6)
    ours = as_mechanism(theirs)
    assert list(ours.free_names) == theirs.get_free_parameter_names()
    theirs.theta_unsqueeze(ours.guess * 1.1)
    assert_allclose(ours.rates(ours.guess * 1.1), theirs.unit_rates(), rtol=1e-5)


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ({"func": lambda rate, effectors: rate[0] * 2}, "own rate function"),
        ({"effectors": "v"}, "voltage"),
        ({"is_constrained": True, "constrain_func": pow, "constrain_args": [1, 2]}, "own constraint function"),
    ],
)
def test_what_cannot_be_carried_over_is_refused_by_name(attributes, words):
    theirs = samples.CCO()
    for key, value in attributes.items():
        setattr(theirs.Rates[3], key, value)
    with pytest.raises(InputError, match=f"kon .*{words}"):
        as_mechanism(theirs)


def test_unnamed_rates_are_named_after_their_states():
    theirs = samples.CO()
    theirs.Rates[0].name = " "
    assert as_mechanism(theirs).rate_names == ("C→O", "alpha")


@pytest.mark.parametrize(
    ("section", "derived"),
    [
        ({"sample": "CH82", "mr": "beta1"}, ["beta1"]),
        ({"sample": "CH82", "mr": "k*(+2)"}, ["k*(+2)"]),
        ({"sample": "CH82", "mr": False}, []),
        ({"sample": "CH82", "fixed": {"2k*(-2)": 1}}, ["k(+2)"]),
        ({"sample": "CH82", "fixed": {"beta1": 0}}, []),
        ({"sample": "AChR_diamond"}, []),
        ({"sample": "AChR_diamond", "mr": True}, ["k(+1b)"]),
        ({"sample": "GlyR_flip", "mr": "delta1"}, ["delta1"]),
        ({"sample": "GlyR_flip", "mr": ["delta1"]}, ["delta1", "k(+3)"]),
        ({"sample": GLYR, "mr": "gamma2"}, ["delta3", "gamma2"]),
        ({"sample": GLYR, "mr": "gamma2", "mr_cycle": 1}, ["gamma2", "delta1"]),
    ],
)
def test_which_rates_reversibility_derives_in_a_sample(section, derived):
    mechanism = built(section)
    for each in (mechanism, built(section_json(mechanism.written_out()))):
        assert [name for name, role in zip(each.rate_names, each.roles, strict=True) if role == "mr"] == derived


@pytest.mark.parametrize(("change", "place"), [({"mr": "k(-1)"}, "mr"), ({"mr": "beta1", "mr_cycle": 1}, "mr_cycle")])
def test_mr_must_lie_in_its_cycle(change, place):
    with pytest.raises(InputError, match=f"mechanism.{place}: .*0 is A2R"):
        built({"sample": "CH82"} | change)
