import numpy as np
import pytest

from core import InputError, adaptive_sample, mwg_sample
from core.inference.diagnostics import convergence
from core.inference.samplers import Samples, sample
from tests.core.inference.known_targets import WORST_Z, gaussian, skewed, worst_z


def flat(_):
    return 0.0


def normal(x):
    return -float(x @ x) / 2


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (mwg_sample, {"log_space": False, "initial_scale": [3.0, 10.0]}),
        (adaptive_sample, {"log_space": True}),
        (adaptive_sample, {"mixture": "choice", "beta": 0.2}),
    ],
)
def test_every_option_leaves_the_target_as_it_is(function, options):
    target = skewed()
    chain = function(target.log_density, target.start, 12000, 2000, 1, **options)
    assert worst_z(Samples([chain], "length", convergence([chain.kept()])), target) < WORST_Z
    np.testing.assert_array_equal(chain.log_posterior[::500], [target.log_density(x) for x in chain.samples[::500]])


def test_scales_follow_each_parameters_acceptance_until_the_burn_in_ends():
    def steep_in_second(x):
        return -1e12 * x[1] ** 2

    chain = mwg_sample(steep_in_second, [0, 0], 100, 45, 1, log_space=False, tune_every=20, tune_step=0.25)
    steps = np.minimum(np.arange(100) // 20, 2)
    np.testing.assert_allclose(chain.scales, np.transpose([1.25**steps, 0.75**steps]))
    np.testing.assert_array_equal(chain.acceptance_rate(), [1, 0])
    np.testing.assert_array_equal(chain.proposals[:, 0], chain.samples[:, 0])


def test_the_first_steps_have_the_initial_covariance():
    covariance = np.array([[4.0, 1.0], [1.0, 1.0]])
    chain = adaptive_sample(flat, [0, 0], 12000, 0, 1, adapt_start=12000, initial_step=3, initial_covariance=covariance)
    np.testing.assert_allclose(np.cov(np.diff(chain.samples, axis=0).T), 9 / 2 * covariance, rtol=0.12)


@pytest.mark.parametrize(("mixture", "weights"), [("sum", (0.7**2, 0.3**2)), ("choice", (0.7, 0.3))])
def test_later_steps_mix_the_learnt_covariance_with_the_small_one(mixture, weights):
    chain = adaptive_sample(normal, [0.0], 12000, 1000, 1, mixture=mixture, beta=0.3, initial_step=2.0)
    learnt = 2.38**2 * chain.scales[-1] * np.var([0, *chain.samples[:, 0]], ddof=1)
    assert chain.proposal_covariance[0, 0] == pytest.approx(learnt)
    steps = chain.proposals[1:, 0] - chain.samples[:-1, 0]
    assert steps[2000:].var() == pytest.approx(weights[0] * learnt + weights[1] * 4, rel=0.08)


def test_a_chain_that_has_not_moved_when_adaptation_starts_recovers():
    chain = adaptive_sample(normal, [0.0, 0.0], 3000, 1500, 1, adapt_start=0, initial_step=10)
    np.testing.assert_allclose(chain.kept().std(axis=0), 1, atol=0.2)


def test_the_callback_sees_the_chain_so_far():
    seen = []
    chain = mwg_sample(normal, [1.0], 70, 50, 1, callback=lambda *call: seen.append(call), callback_every=30)
    assert [(iteration, part.n, part.burnin) for iteration, part in seen] == [(30, 30, 30), (60, 60, 50)]
    np.testing.assert_array_equal(seen[0][1].samples, chain.samples[:30])


def test_a_generator_is_used_up_and_a_seed_repeats():
    rng = np.random.default_rng(1)
    first, second, third, fourth = (mwg_sample(normal, [1.0], 20, 0, seed).samples for seed in (rng, rng, 7, 7))
    assert not np.array_equal(first, second)
    np.testing.assert_array_equal(third, fourth)


def test_a_density_that_is_not_a_number_is_rejected_and_its_failures_counted():
    class Patchy:
        names, nfailures = ("a",), 5

        def __call__(self, x):
            self.nfailures += x[0] > 1
            return np.nan if x[0] > 1 else normal(x)

    chain = mwg_sample(Patchy(), [0.0], 300, 0, 1, log_space=False)
    assert chain.samples.max() <= 1
    assert (chain.names, chain.nevals, chain.nfailures) == (("a",), 301, (chain.proposals > 1).sum())


def test_auto_needs_only_a_density():
    target = gaussian()
    samples = sample(target.log_density, target.start, rng=1)
    assert (samples.stopped, samples.converged, len(samples.chains)) == ("converged", True, 4)
    assert worst_z(samples, target) < WORST_Z


def test_auto_says_when_time_ran_out():
    samples = sample(normal, [0.0], rng=1, max_seconds=1e-9)
    assert (samples.stopped, samples.converged, len(samples.kept())) == ("max_seconds", False, 0)


def test_auto_travels_to_a_bulk_far_from_its_start():
    samples = sample(normal, np.full(5, 300.0), gradient=lambda x: (-x, normal(x)), rng=1)
    assert samples.converged
    np.testing.assert_allclose(samples.kept().mean(axis=0), 0, atol=0.2)


def test_chains_in_different_modes_have_not_converged():
    def two_modes(x):
        return -50 * min(abs(x[0]), 1) - (abs(x[0]) - 1) ** 2 * 300 if abs(x[0]) > 1e-3 else -340 - x[0] ** 2

    samples = sample(two_modes, [0.0], "rwm", n=1500, chains=6, rng=1)
    assert {np.sign(chain.kept().mean()) for chain in samples.chains} == {-1, 1}
    assert samples.convergence.failed


def test_nuts_counts_trajectories_that_hit_a_wall():
    def walled(x):
        return -x, normal(x) if x[0] < 0.5 else -np.inf

    chain = sample(lambda x: walled(x)[1], [0.0], "nuts", gradient=walled, n=300, chains=1, rng=1).chains[0]
    assert chain.divergences > 5
    assert chain.samples.max() < 0.5


@pytest.mark.parametrize(
    ("call", "place"),
    [
        (lambda: mwg_sample(normal, [1.0], 10, 11), "burnin"),
        (lambda: mwg_sample(normal, [1.0], 1e4, 10), "n"),
        (lambda: mwg_sample(normal, [-1.0], 10, 0), "x0"),
        (lambda: mwg_sample(normal, [np.nan], 10, 0), "x0"),
        (lambda: mwg_sample(normal, [1.0], 10, 0, initial_scale=[1, 2]), "initial_scale"),
        (lambda: mwg_sample(normal, [1.0], 10, 0, tune_every=0), "tune_every"),
        (lambda: mwg_sample(lambda _: -np.inf, [1.0], 10, 0), "start"),
        (lambda: adaptive_sample(normal, [1.0], 10, 0, mixture="both"), "mixture"),
        (lambda: adaptive_sample(normal, [1.0], 10, 0, initial_covariance=[[-1]]), "initial_covariance"),
        (lambda: sample(normal, [1.0], "hmc", n=10), "sampler"),
        (lambda: sample(normal, [1.0], "nuts"), "n"),
        (lambda: sample(normal, [1.0], n=100), "n, burnin"),
        (lambda: sample(normal, [1.0], lower=2), "x0"),
    ],
)
def test_bad_arguments_are_named(call, place):
    with pytest.raises(InputError) as caught:
        call()
    assert caught.value.place == place
