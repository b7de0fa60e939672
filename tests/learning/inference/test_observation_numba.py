import numpy as np
import pytest

from skeinway.learning.inference.observation_numba import fill_observation
from skeinway.learning.inference.quantised_mlp import best_quantised_action, quantise
from skeinway.learning.mdp.observation import RAY_ORDERS, local_observation
from skeinway.learning.mdp.ray_sensor import RAYS, REACH
from skeinway.learning.mdp.state import advance, initial_state
from skeinway.learning.network import NetworkConfig, allowed_actions, q_values, random_layers
from skeinway.world.lattice import MOVES


def situations(seed, walks):
    """Drifting walks in boxes from tiny to huge, so that frames tie and trails leave the blocks."""
    rng = np.random.default_rng(seed)
    for _ in range(walks):
        shape = rng.integers(1, rng.choice([4, 40, 3000]), size=3, dtype=np.int32)
        state = initial_state(*rng.integers(shape, size=(2, 3), dtype=np.int32), 128)
        for number, move in enumerate(rng.choice(MOVES, 160, p=rng.dirichlet(np.full(26, 0.2)))):
            if number % 8 == 0:
                most = rng.choice([2, REACH + 1])
                yield state, rng.integers(most, size=len(RAYS), dtype=np.uint8), shape
            state = advance(state, move)


def test_the_compiled_observation_is_the_local_one():
    frames = set()
    for state, ranges, shape in situations(seed=0, walks=40):
        plain = local_observation(state, ranges, shape)
        features, counts = np.empty_like(plain.features), map(int, state[4:])
        frame = fill_observation(*state[:4], shape, ranges, *counts, features)
        np.testing.assert_allclose(features, plain.features, atol=1e-6)
        assert (RAY_ORDERS[frame, : len(MOVES)] == plain.moves).all()
        frames.add(frame)
    assert len(frames) == 8


@pytest.mark.parametrize(
    "options",
    [{}, {"masked": True, "normalised": True, "dueling": True}, {"quantiles": 3, "dueling": True}],
)
def test_the_quantised_network_takes_an_action_of_the_highest_value(options):
    design = NetworkConfig(observer="local", hidden=(37, 20), **options)
    layers = random_layers(design, np.random.default_rng(1))
    layers = tuple(layer._replace(weight=4 * layer.weight) for layer in layers)
    mlp, taken = quantise(design, layers), set()
    for situation in situations(seed=2, walks=8):
        observation = local_observation(*situation)
        values = q_values(design, layers, observation.features)
        action = best_quantised_action(mlp, observation.features, observation.legal)
        assert allowed_actions(design, observation)[action]
        assert values[action] == pytest.approx(
            values[allowed_actions(design, observation)].max(), abs=1e-3
        )
        taken.add(action)
    assert len(taken) > 3
