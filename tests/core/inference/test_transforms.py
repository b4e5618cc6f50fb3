import numpy as np
import pytest

from core.inference.transforms import unbounded

LOWER = np.array([1e-2, 0.0, -3.0, 2.0, -np.inf, -np.inf])
UPPER = np.array([1e10, 5.0, 4.0, np.inf, 7.0, np.inf])


@pytest.mark.parametrize("which", [slice(None), *(slice(i, i + 1) for i in range(6))])
def test_every_kind_of_bound_is_opened_out_with_the_right_derivatives(which):
    transform = unbounded(LOWER[which], UPPER[which])
    y = np.random.default_rng(1).normal(0, 2, (50, 6))[:, which]
    image = transform.forward(y)
    assert np.all((LOWER[which] < image.x) & (image.x < UPPER[which]))
    np.testing.assert_allclose(transform.inverse(image.x), y, atol=1e-9)
    slope = (transform.forward(y + 1e-5).x - transform.forward(y - 1e-5).x) / 2e-5
    np.testing.assert_allclose(image.slope, slope, rtol=1e-6)
    np.testing.assert_allclose(image.log_jacobian, np.log(np.abs(slope)).sum(axis=1), atol=1e-6)
    for i, h in enumerate(1e-5 * np.eye(y.shape[1])):
        pull = (transform.forward(y + h).log_jacobian - transform.forward(y - h).log_jacobian) / 2e-5
        np.testing.assert_allclose(image.pull[:, i], pull, atol=1e-6)


def test_far_from_its_limits_a_rate_walks_its_logarithm():
    y = unbounded(LOWER[:1], UPPER[:1]).inverse(np.array([[1e3], [1e6]]))
    assert y[1] - y[0] == pytest.approx(np.log(1000), abs=1e-3)
