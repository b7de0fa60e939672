import itertools

import jax
import numpy as np
import pytest

from skeinway.learning.observation import OBSERVERS, local_view, paper_view
from skeinway.learning.process import advance, begin
from skeinway.learning.rays import RAYS, indices_in
from skeinway.world.lattice import MOVES

SHAPE = np.array([60, 50, 20], np.int32)


def wanderer(rng, memory=128, moves=150):
    walker = begin(*rng.integers(8, 18, size=(2, 3), dtype=np.int32), memory)
    for move in rng.choice(MOVES, moves):
        walker = advance(walker, move)
    return walker


def test_the_papers_state_by_hand():
    walker = advance(begin(np.array([14, 25, 5]), np.array([18, 29, 5]), 1), np.array([1, 0, 0]))
    ranges = np.array([0, 1, 3, *[9] * 23], np.uint8)
    view = paper_view(walker, ranges, SHAPE)
    position, target = [-0.5, 0, -0.5], [-0.4, 0.16, -0.5]
    offset, heading, time = [0.6, 0.8, 0, 1, 1, 0, 5 / 60], [1, 0, 0], 1 / 500
    nearness = [1, 0.5, 0.25, *[0.1] * 23]
    assert view.features == pytest.approx([*position, *target, *offset, *heading, time, *nearness])
    assert view.legal.tolist() == [False] + [True] * 25
    assert view.moves.tolist() == list(range(26))


@pytest.mark.parametrize("name", OBSERVERS)
def test_a_jax_batch_sees_what_numpy_sees_one_at_a_time(name):
    rng, observer = np.random.default_rng(0), OBSERVERS[name]
    walkers = [wanderer(rng, observer.memory) for _ in range(12)]
    ranges = rng.integers(33, size=(12, observer.rays), dtype=np.uint8)
    batch = jax.tree.map(lambda *fields: np.stack(fields), *walkers)
    views = jax.jit(observer.view)(batch, ranges, np.tile(SHAPE, (12, 1)))
    for index, walker in enumerate(walkers):
        for single, batched in zip(observer.view(walker, ranges[index], SHAPE), views, strict=True):
            np.testing.assert_allclose(np.asarray(batched)[index], single, atol=1e-5)


@pytest.mark.parametrize(("x", "y", "swap"), list(itertools.product((1, -1), (1, -1), (0, 1))))
def test_mirror_images_look_alike_and_their_actions_are_mirrored_moves(x, y, swap):
    rng = np.random.default_rng(2)
    walker, ranges = wanderer(rng), rng.integers(4, size=len(RAYS), dtype=np.uint8)
    walker = walker._replace(goal=walker.cell + np.array([3, -7, 2], np.int32))
    axes, signs = [swap, 1 - swap, 2], np.array([x, y, 1])

    def mirror(cells):
        return np.where(signs < 0, SHAPE - 1 - cells, cells)[..., axes]

    image = walker._replace(
        cell=mirror(walker.cell),
        goal=mirror(walker.goal),
        closest=mirror(walker.closest),
        trail=mirror(walker.trail.T).T,
    )
    image_ranges = np.empty_like(ranges)
    image_ranges[indices_in((RAYS * signs)[:, axes], RAYS)] = ranges
    view, seen = local_view(walker, ranges, SHAPE), local_view(image, image_ranges, SHAPE[axes])
    np.testing.assert_allclose(seen.features, view.features, atol=1e-6)
    assert (MOVES[seen.moves] == (MOVES[view.moves] * signs)[:, axes]).all()
    assert (seen.legal == (image_ranges[seen.moves] > 0)).all()


def test_the_visit_features_match_a_plain_count_of_the_trail():
    walker = wanderer(np.random.default_rng(3))
    walker = walker._replace(goal=walker.cell + np.array([9, 4, 0], np.int32))
    trail = (walker.trail.T - walker.cell).tolist()
    cells = np.array([trail.count(move) for move in [[0, 0, 0], *MOVES.tolist()]])
    blocks = np.array(
        [
            sum((round(x / width), round(y / width)) == block for x, y, _ in trail)
            for width in (3, 9)
            for block in itertools.product(range(-2, 3), repeat=2)
        ]
    )
    features = local_view(walker, np.ones(len(RAYS), np.uint8), SHAPE).features
    assert cells.any()
    assert features[-77:] == pytest.approx([*cells / (cells + 1), *blocks / (blocks + 6)])


def test_far_from_the_bounds_the_local_view_is_the_same_anywhere():
    walker, ranges = wanderer(np.random.default_rng(4)), np.arange(len(RAYS), dtype=np.uint8) % 33

    def seen_from(shift):
        places = {
            name: getattr(walker, name) + shift for name in ("cell", "goal", "trail", "closest")
        }
        return local_view(walker._replace(**places), ranges, SHAPE + 3 * shift).features

    assert (seen_from(100) == seen_from(20_000)).all()
