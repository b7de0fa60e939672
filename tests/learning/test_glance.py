import numpy as np
import pytest

from skeinway.learning.glance import fill_features
from skeinway.learning.network import Design, allowed_actions, q_values, random_layers
from skeinway.learning.observation import RAY_ORDERS, local_view
from skeinway.learning.process import advance, begin
from skeinway.learning.rays import RAYS, REACH
from skeinway.learning.reflex import reflex_action, reflex_of
from skeinway.world.lattice import MOVES


def situations(seed, walks):
    """Drifting walks in boxes from tiny to huge, so that frames tie and trails leave the blocks."""
    rng = np.random.default_rng(seed)
    for _ in range(walks):
        shape = rng.integers(1, rng.choice([4, 40, 3000]), size=3, dtype=np.int32)
        walker = begin(*rng.integers(shape, size=(2, 3), dtype=np.int32), 128)
        for number, move in enumerate(rng.choice(MOVES, 160, p=rng.dirichlet(np.full(26, 0.2)))):
            if number % 8 == 0:
                most = rng.choice([2, REACH + 1])
                yield walker, rng.integers(most, size=len(RAYS), dtype=np.uint8), shape
            walker = advance(walker, move)


def test_a_glance_is_the_local_view():
    frames = set()
    for walker, ranges, shape in situations(seed=0, walks=40):
        plain = local_view(walker, ranges, shape)
        features, counts = np.empty_like(plain.features), map(int, walker[4:])
        frame = fill_features(*walker[:4], shape, ranges, *counts, features)
        np.testing.assert_allclose(features, plain.features, atol=1e-6)
        assert (RAY_ORDERS[frame, : len(MOVES)] == plain.moves).all()
        frames.add(frame)
    assert len(frames) == 8


@pytest.mark.parametrize(
    "options",
    [{}, {"masked": True, "normalised": True, "dueling": True}, {"quantiles": 3, "dueling": True}],
)
def test_a_reflex_takes_an_action_of_the_highest_value(options):
    design = Design(observer="local", hidden=(37, 20), **options)
    layers = random_layers(design, np.random.default_rng(1))
    layers = tuple(layer._replace(weight=4 * layer.weight) for layer in layers)
    reflex, taken = reflex_of(design, layers), set()
    for situation in situations(seed=2, walks=8):
        view = local_view(*situation)
        values = q_values(design, layers, view.features)
        action = reflex_action(reflex, view.features, view.legal)
        assert allowed_actions(design, view)[action]
        assert values[action] == pytest.approx(
            values[allowed_actions(design, view)].max(), abs=1e-3
        )
        taken.add(action)
    assert len(taken) > 3
