from dataclasses import fields

import numpy as np
import pytest
from HJCFIT.likelihood import mcmc as theirs

import core
from core import Chain, InputError
from core.inference.samplers import sample


def density(x):
    return -float(x @ x)


def same(one, other):
    for field in fields(theirs.Chain):
        np.testing.assert_equal(getattr(one, field.name), getattr(other, field.name))


@pytest.mark.parametrize("name", ["mwg_sample", "adaptive_sample"])
def test_archives_pass_both_ways_with_hjcfit(name, tmp_path):
    ours, peer = (getattr(module, name)(density, [1.0, 2.0], 200, 100, 1) for module in (core, theirs))
    ours.names = peer.names = ("α", "k(+1)")
    ours.save(tmp_path / "ours")
    peer.save(tmp_path / "peer.npz")
    same(theirs.Chain.load(tmp_path / "ours.npz"), ours)
    loaded = Chain.load(tmp_path / "peer.npz")
    same(loaded, peer)
    assert (ours.settings, ours.nevals, ours.accepted.shape) == (peer.settings, peer.nevals, peer.accepted.shape)
    for method in ("kept", "mode", "acceptance_rate"):
        np.testing.assert_equal(getattr(loaded, method)(), getattr(peer, method)())


def test_divergences_survive_the_archive_and_do_not_trouble_hjcfit(tmp_path):
    chain = sample(density, [1.0], "nuts", n=20, chains=1, rng=1).chains[0]
    chain.divergent[:] = np.arange(20) % 5 == 0
    chain.save(tmp_path / "nuts.npz")
    assert Chain.load(tmp_path / "nuts.npz").divergences == 2
    same(theirs.Chain.load(tmp_path / "nuts.npz"), chain)


def test_damaged_archives_give_a_clear_error():
    chain = core.mwg_sample(density, [1.0], 20, 10, 1)
    data, rng = chain.to_bytes(), np.random.default_rng(1)
    for cut in range(0, len(data), 97):
        with pytest.raises(InputError, match="not a chain archive"):
            Chain.from_bytes(data[:cut])
    for place in rng.integers(len(data), size=300):
        try:
            loaded = Chain.from_bytes(data[:place] + bytes([data[place] ^ 0x55]) + data[place + 1 :])
        except InputError:
            continue
        same(loaded, chain)


@pytest.mark.parametrize(
    ("change", "message"), [({"samples": np.array([{}])}, "not a chain"), ({"openshut_chain": 2}, "version 2")]
)
def test_pickles_and_later_versions_are_refused(change, message, tmp_path):
    path = tmp_path / "chain.npz"
    core.mwg_sample(density, [1.0], 20, 10, 1).save(path)
    np.savez(path, **dict(np.load(path)) | change)
    with pytest.raises(InputError, match=message):
        Chain.load(path)
