import numpy as np
import pytest

from skeinway.core.errors import InputError
from skeinway.learning.mdp.observation import OBSERVERS
from skeinway.learning.mdp.ray_sensor import REACH
from skeinway.learning.mdp.state import advance, initial_state
from skeinway.learning.network import q_values
from skeinway.policies.store import shipped_policy
from skeinway.world.lattice import MOVES


def test_a_runner_remembers_and_chooses_as_the_arrays_of_training_do():
    rng, policy = np.random.default_rng(3), shipped_policy()
    runner, observer, shape = (
        policy.new_runner(),
        OBSERVERS["local"],
        np.array([60, 50, 40], np.int32),
    )
    for start, goal in rng.integers(15, 25, (2, 2, 3), np.int32):
        runner.reset(*(tuple(each.tolist()) for each in (start, goal, shape)))
        state = initial_state(start, goal, observer.memory)
        for move in rng.integers(26, size=150).tolist():
            assert all(map(np.array_equal, runner.state, state))
            ranges = rng.integers(rng.choice([3, REACH + 1]), size=observer.rays, dtype=np.uint8)
            observation = observer.observe(state, ranges, shape)
            values = np.where(
                observation.legal,
                q_values(policy.design, policy.layers, observation.features),
                -9e9,
            )
            (chosen,) = values[observation.moves == runner.act(ranges)]
            assert chosen == pytest.approx(values.max(), abs=1e-3)
            runner.advance(move)
            state = advance(state, MOVES[move])


def test_a_runner_refuses_too_few_ranges():
    with pytest.raises(InputError, match="ranges, not 26"):
        shipped_policy().new_runner().act(np.ones(26, np.uint8))
