import itertools

import jax
import numpy as np
import pytest

from skeinway.learning.mdp.observation import OBSERVERS, local_observation, paper_observation
from skeinway.learning.mdp.ray_sensor import RAYS, indices_in
from skeinway.learning.mdp.state import advance, initial_state
from skeinway.world.lattice import MOVES

SHAPE = np.array([60, 50, 20], np.int32)


def wanderer(rng, memory=128, moves=150):
    state = initial_state(*rng.integers(8, 18, size=(2, 3), dtype=np.int32), memory)
    for move in rng.choice(MOVES, moves):
        state = advance(state, move)
    return state


def test_the_papers_state_by_hand():
    state = advance(
        initial_state(np.array([14, 25, 5]), np.array([18, 29, 5]), 1), np.array([1, 0, 0])
    )
    ranges = np.array([0, 1, 3, *[9] * 23], np.uint8)
    observation = paper_observation(state, ranges, SHAPE)
    position, target = [-0.5, 0, -0.5], [-0.4, 0.16, -0.5]
    offset, heading, time = [0.6, 0.8, 0, 1, 1, 0, 5 / 60], [1, 0, 0], 1 / 500
    nearness = [1, 0.5, 0.25, *[0.1] * 23]
    assert observation.features == pytest.approx(
        [*position, *target, *offset, *heading, time, *nearness]
    )
    assert observation.legal.tolist() == [False] + [True] * 25
    assert observation.moves.tolist() == list(range(26))


@pytest.mark.parametrize("name", OBSERVERS)
def test_a_jax_batch_sees_what_numpy_sees_one_at_a_time(name):
    rng, observer = np.random.default_rng(0), OBSERVERS[name]
    states = [wanderer(rng, observer.memory) for _ in range(12)]
    ranges = rng.integers(33, size=(12, observer.rays), dtype=np.uint8)
    batch = jax.tree.map(lambda *fields: np.stack(fields), *states)
    observations = jax.jit(observer.observe)(batch, ranges, np.tile(SHAPE, (12, 1)))
    for index, state in enumerate(states):
        for single, batched in zip(
            observer.observe(state, ranges[index], SHAPE), observations, strict=True
        ):
            np.testing.assert_allclose(np.asarray(batched)[index], single, atol=1e-5)


@pytest.mark.parametrize(("x", "y", "swap"), list(itertools.product((1, -1), (1, -1), (0, 1))))
def test_mirror_images_look_alike_and_their_actions_are_mirrored_moves(x, y, swap):
    rng = np.random.default_rng(2)
    state, ranges = wanderer(rng), rng.integers(4, size=len(RAYS), dtype=np.uint8)
    state = state._replace(goal=state.cell + np.array([3, -7, 2], np.int32))
    axes, signs = [swap, 1 - swap, 2], np.array([x, y, 1])

    def mirror(cells):
        return np.where(signs < 0, SHAPE - 1 - cells, cells)[..., axes]

    image = state._replace(
        cell=mirror(state.cell),
        goal=mirror(state.goal),
        closest=mirror(state.closest),
        trail=mirror(state.trail.T).T,
    )
    image_ranges = np.empty_like(ranges)
    image_ranges[indices_in((RAYS * signs)[:, axes], RAYS)] = ranges
    observation, seen = (
        local_observation(state, ranges, SHAPE),
        local_observation(image, image_ranges, SHAPE[axes]),
    )
    np.testing.assert_allclose(seen.features, observation.features, atol=1e-6)
    assert (MOVES[seen.moves] == (MOVES[observation.moves] * signs)[:, axes]).all()
    assert (seen.legal == (image_ranges[seen.moves] > 0)).all()


def test_the_visit_features_match_a_plain_count_of_the_trail():
    state = wanderer(np.random.default_rng(3))
    state = state._replace(goal=state.cell + np.array([9, 4, 0], np.int32))
    trail = (state.trail.T - state.cell).tolist()
    cells = np.array([trail.count(move) for move in [[0, 0, 0], *MOVES.tolist()]])
    blocks = np.array(
        [
            sum((round(x / width), round(y / width)) == block for x, y, _ in trail)
            for width in (3, 9)
            for block in itertools.product(range(-2, 3), repeat=2)
        ]
    )
    features = local_observation(state, np.ones(len(RAYS), np.uint8), SHAPE).features
    assert cells.any()
    assert features[-77:] == pytest.approx([*cells / (cells + 1), *blocks / (blocks + 6)])


def test_far_from_the_bounds_the_local_view_is_the_same_anywhere():
    state, ranges = wanderer(np.random.default_rng(4)), np.arange(len(RAYS), dtype=np.uint8) % 33

    def seen_from(shift):
        places = {
            name: getattr(state, name) + shift for name in ("cell", "goal", "trail", "closest")
        }
        return local_observation(state._replace(**places), ranges, SHAPE + 3 * shift).features

    assert (seen_from(100) == seen_from(20_000)).all()
