import numpy as np
import pytest

from core.inference.chain import Chain
from core.inference.loop import ChainState, Run
from core.inference.moves import Stream
from core.inference.rounds import Goal, review
from core.inference.samplers import run_chains
from core.inference.starts import SAMPLERS, Design, start_chains
from core.inference.stored import dump, restore
from core.inference.target import Target
from tests.core.inference.known_targets import skewed


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_chain_saved_and_restored_at_random_is_the_uninterrupted_one(sampler):
    known, goal, rng = skewed(), Goal(100, 1e6, 2), np.random.default_rng(1)
    target = Target(known.log_density, np.zeros(2), np.full(2, np.inf), known.options["gradient"])

    def start():
        return start_chains(target, np.array(known.start), Design(sampler, 2, 5, 300, 200))

    states, pieces, ending = start(), [[], []], None
    while ending is None:
        for i in range(2):
            while states[i].iteration < states[i].until:
                states[i] = restore(ChainState, dump(states[i]))
                pieces[i].append(Run(target, states[i]).advance(lambda: rng.random() < 0.2).chain())
        ending = review(target, states, [Chain.join(chain) for chain in pieces], goal)
    for whole, chain in zip(run_chains(target, start(), goal).chains, pieces, strict=True):
        assert len(chain) > 20
        np.testing.assert_equal(vars(Chain.join(chain)) | {"seconds": 0}, vars(whole) | {"seconds": 0})


def test_no_two_seeds_chains_or_iterations_share_numbers():
    streams = [Stream(seed, chain) for seed in range(4) for chain in range(4)]
    numbers = np.array([[stream.at(i).random(40) for i in range(5)] for stream in streams])
    assert len(np.unique(numbers)) == numbers.size
    np.testing.assert_array_equal(streams[0].at(2).random(40), numbers[0, 2])


def test_a_later_version_of_the_state_is_refused():
    with pytest.raises(ValueError, match="version 2"):
        restore(ChainState, b'{"openshut_sampler_state": 2}')
