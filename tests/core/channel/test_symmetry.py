import numpy as np
import pytest

from core.channel.mechanism import Mechanism
from core.channel.quantities import Quantities
from core.channel.symmetry import Symmetry


def star(n, **section):
    """One open state, with n shut states that each lead only to it."""
    pairs = [((f"a{i}", "O", f"C{i}"), (f"b{i}", f"C{i}", "O")) for i in range(n)]
    steps = [dict(zip(("name", "from", "to"), step, strict=True)) | {"rate": 100.0} for pair in pairs for step in pair]
    return Mechanism({"open": ["O"], "transitions": steps} | section)


def diamond(second="A", **section):
    """Two binding sites, a and b, and an opening from the fully bound state."""
    bindings = [("1a", "R", "Ra", "A"), ("1b", "R", "Rb", second), ("2a", "Rb", "R2", "A"), ("2b", "Ra", "R2", second)]
    steps = [
        {"name": "beta", "from": "R2", "to": "O", "rate": 1e4},
        {"name": "alpha", "from": "O", "to": "R2", "rate": 1e3},
    ]
    for name, before, after, ligand in bindings:
        steps.append({"name": f"on{name}", "from": before, "to": after, "rate": 1e8, "ligand": ligand})
        steps.append({"name": f"off{name}", "from": after, "to": before, "rate": 1e3})
    return Mechanism({"open": ["O"], "transitions": steps} | section)


@pytest.mark.parametrize(
    ("mechanism", "count"),
    [
        (star(1), 1),
        (star(4), 24),
        (star(3, fixed={"a0": 5.0}), 2),
        (star(2, fixed={"a0": 5.0, "a1": 5.0}), 2),
        (star(2, fixed={"a0": 5.0, "a1": 6.0}), 1),
        (star(2, tied={"a0": {"to": "a1", "times": 2}}), 1),
        (star(2, open=["O", "C1"]), 1),
        (diamond(), 2),
        (diamond(second="B"), 1),
    ],
)
def test_swaps_respect_conductance_ligands_and_constraints(mechanism, count):
    assert len(Symmetry(mechanism).swaps) == count


@pytest.mark.parametrize("seed", range(5))
def test_a_swap_through_a_derived_rate_is_the_same_channel(seed):
    mechanism = diamond(limits={"off2b": [1e-9, 1e15]})
    free = mechanism.guess * np.random.default_rng(seed).lognormal(0, 0.5, len(mechanism.guess))
    symmetry = Symmetry(mechanism)
    mirror = mechanism.rates(free)[symmetry.swaps[1]][mechanism.free]
    assert not np.allclose(mirror, free)
    spectra = [np.sort(np.linalg.eigvals(mechanism.q(mechanism.rates(each), 1e-5)).real) for each in (free, mirror)]
    assert spectra[0] == pytest.approx(spectra[1], abs=1e-6)
    assert symmetry.nearest(mirror, 1.1 * free) == pytest.approx(free)


def test_a_swap_that_leaves_the_limits_is_not_taken():
    free, reference = np.array([1.0, 2, 300, 400]), np.array([200.0, 500, 1, 1])
    assert Symmetry(star(2)).nearest(free, reference).tolist() == [300, 400, 1, 2]
    assert Symmetry(star(2, limits={"a0": [0.1, 250]})).nearest(free, reference).tolist() == free.tolist()


def test_derived_rates_and_equilibrium_constants_and_their_slopes():
    mechanism = diamond()
    free = mechanism.guess * np.random.default_rng(0).lognormal(0, 0.5, len(mechanism.guess))
    quantities, k = Quantities(mechanism), dict(zip(mechanism.free_names, free, strict=True))
    tables = quantities.tables([{"value": value} for value in quantities.values(free)])
    balanced = k["on1a"] * k["on2b"] * k["off2a"] * k["off1b"] / (k["on1b"] * k["on2a"] * k["off1a"])
    assert tables["derived"] == [{"name": "off2b", "unit": "s⁻¹", "value": pytest.approx(balanced)}]
    assert tables["equilibrium_constants"][:2] == [
        {"name": "beta/alpha", "unit": "", "value": pytest.approx(k["beta"] / k["alpha"])},
        {"name": "off1a/on1a", "unit": "M", "value": pytest.approx(k["off1a"] / k["on1a"])},
    ]
    doubled = [np.log2(quantities.values(free * (1 + row)) / quantities.values(free)) for row in np.eye(len(free))]
    assert quantities.log_slopes(free) == pytest.approx(np.transpose(doubled), abs=1e-9)
