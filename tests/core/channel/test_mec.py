import numpy as np
import pytest
from numpy.testing import assert_allclose
from scalcs import scalcsio

from core.catalogue import mec_contents
from core.errors import InputError
from tests.mechanisms import BINDING, BLOCKED, built, mec_entry, mec_file, transitions


def loaded(data, **keys):
    return built({"mec_file": "m"} | keys, {"m": data})


@pytest.mark.parametrize(("name", "number"), [("demomec", 1), ("demomec", 2), ("demomec", 3), ("mec63", 1)])
def test_real_files_read_as_in_scalcs(shared, name, number):
    path = shared / "formats" / f"{name}.mec"
    theirs = scalcsio.mec_load(path, scalcsio.mec_get_list(path)[1][number - 1][0])
    theirs.set_eff("c", 1e-6)
    ours = loaded(path.read_bytes(), mec_number=number)
    order = [ours.states.index(state.name) for state in theirs.States]
    assert_allclose(ours.q(ours.rates(ours.guess), 1e-6)[np.ix_(order, order)], theirs.Q, rtol=1e-14)
    assert ours.n_open == theirs.kA
    assert list(ours.free_names) == [name.strip() for name in theirs.get_free_parameter_names()]
    assert_allclose(ours.limits, [rate.limits[0] for rate in theirs.Rates])


def test_names_may_keep_the_padding_that_hjcfit_needs(shared):
    data = (shared / "formats" / "demomec.mec").read_bytes()
    mechanism = loaded(data, mec_number=1, mr="2k(-2)'   ", rates={"alpha(1)  ": 1500})
    assert mechanism.rates(mechanism.guess)[[0, 3]] == pytest.approx([1500, 4 / 3])


def test_two_ligands_stay_two():
    ours, written = loaded(mec_file(mec_entry(BLOCKED))), built(BLOCKED)
    conc = {"ACh": 1e-6, "QX": 3e-5}
    assert_allclose(ours.q(ours.rates(ours.guess), conc), written.q(written.guess, conc))


def test_stored_constraints_of_independent_subunits_hold():
    steps = [("on", "R", "AR", 1e8, "A"), ("off", "AR", "R", 50), ("x", "AR", "O", 1), ("y", "O", "AR", 1)]
    section = {"open": ["O"], "transitions": transitions(*steps)}
    ties = [("x", "on", 0.1), ("y", "off", 2)]
    mechanism = loaded(mec_file(mec_entry(section, ties=ties, n_named=2, state_names=["R", "A"])))
    assert mechanism.free_names == ("on", "off")
    assert_allclose(mechanism.q(mechanism.rates([1e7, 30]), 1e-6), [[-60, 0, 60], [0, -10, 10], [1, 30, -31]])


def test_a_number_is_needed_only_to_choose_and_the_last_set_of_rates_counts():
    assert loaded(mec_file(mec_entry(BINDING, title="old"), mec_entry(BINDING, title="new"))).title == "new"
    two = mec_file(mec_entry(BINDING, 1, "plain"), mec_entry(BLOCKED, 7, "blocked"))
    assert loaded(two, mec_number=7).title == "blocked"
    for keys in ({}, {"mec_number": 2}):
        with pytest.raises(InputError, match=r"mec_number: .* 1 \(plain\), 7 \(blocked\)"):
            loaded(two, **keys)


@pytest.mark.parametrize(
    ("keys", "words"), [({"voltage": ["alpha"]}, "voltage-dependent rates (alpha)"), ({"fast": 1}, "fast")]
)
def test_an_unsupported_mechanism_is_refused_by_name_and_its_neighbours_still_read(keys, words):
    data = mec_file(mec_entry(BINDING, 1, "odd", **keys), mec_entry(BINDING, 2))
    refused, usable = mec_contents(data)
    assert refused["error"].startswith("mechanism 1 (odd)")
    assert words in refused["error"]
    assert usable["description"]["free_names"] == ["kon", "koff", "beta", "alpha"]


def test_damaged_files_give_a_mechanism_or_an_input_error():
    whole = mec_file(mec_entry(BLOCKED, ties=[("ku", "koff", 2)]))
    for length in range(len(whole) - 24):
        with pytest.raises(InputError):
            loaded(whole[:length])
    rng, refused = np.random.default_rng(0), 0
    for _ in range(1500):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.integers(len(whole), size=2)] = rng.choice([0, 1, 2, 5, 127, 128, 255], 2)
        try:
            mechanism = loaded(damaged.tobytes())
            assert np.isfinite(mechanism.rates(mechanism.guess)).all()
            assert "error" not in mec_contents(damaged.tobytes())[0]
        except InputError:
            refused += 1
    assert 300 < refused < 1400
