"""Every sampler takes the same test of its moments, and samplers broken on purpose show that the test can fail."""

import numpy as np
import pytest

from core.inference import kernels, nuts
from core.inference.mixture import Mixture
from core.inference.target import Walk
from tests.core.inference.known_targets import LENGTHS, TARGETS, WORST_Z, run, worst_z


@pytest.mark.parametrize("name", TARGETS)
@pytest.mark.parametrize("sampler", LENGTHS)
def test_moments_are_right(sampler, name):
    target = TARGETS[name]()
    samples = run(sampler, target)
    assert samples.convergence.least_ess > 100
    assert worst_z(samples, target) < WORST_Z


def without_hastings(patch):
    for kernel in (kernels.MALAKernel, kernels.smMALAKernel):
        patch.setattr(kernel, "_log_hastings", lambda *_: 0.0)
    patch.setattr(Mixture, "log_density", lambda _, rows: np.zeros(len(rows)))


def without_jacobian(patch):
    whole = Walk._point
    patch.setattr(Walk, "_point", lambda walk, y, x, density, _: whole(walk, y, x, density, 0.0))


def without_determinant(patch):
    whole = kernels.smMALAKernel.log_q
    patch.setattr(kernels.smMALAKernel, "log_q", lambda kernel, to, G, _, mu: whole(kernel, to, G, 1.0, mu))


def without_weights(patch):
    patch.setattr(nuts, "accepts", lambda *_: True)


@pytest.mark.parametrize(
    ("sampler", "name", "damage"),
    [
        *((sampler, "gaussian", without_hastings) for sampler in ("mala", "smmala", "auto")),
        *((sampler, "skewed", without_jacobian) for sampler in ("rwm", "mala", "smmala", "mwg")),
        ("rwm", "channel", without_jacobian),
        ("smmala", "skewed", without_determinant),
        ("nuts", "gaussian", without_weights),
    ],
)
def test_a_broken_sampler_fails(sampler, name, damage, monkeypatch):
    target = TARGETS[name]()
    damage(monkeypatch)
    assert worst_z(run(sampler, target), target) > WORST_Z
