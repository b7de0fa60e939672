import numpy as np
import pytest

from skeinway.core.errors import InputError
from skeinway.learning.mdp.tasks import largest_region
from skeinway.world.random_worlds import KINDS, random_scene


def free_cells(kind, seed):
    return random_scene(kind, np.random.default_rng(seed)).lattice().free_table()


@pytest.mark.parametrize("kind", KINDS)
def test_the_seed_decides_the_world(kind):
    assert np.array_equal(free_cells(kind, 1), free_cells(kind, 1))
    assert not np.array_equal(free_cells(kind, 1), free_cells(kind, 2))


@pytest.mark.parametrize("kind", sorted(set(KINDS) - {"open"}))
def test_a_world_has_both_obstacles_and_room_to_fly(kind):
    size = (400, 300, 40) if kind == "city" else (60, 50, 12)
    scene = random_scene(kind, np.random.default_rng(0), size)
    lattice = scene.lattice()
    assert scene.world.bounds.tolist() == [[0, 0, 0], list(size)]
    assert 0.15 < len(largest_region(lattice)) / np.prod(lattice.shape) < 0.99


def test_sizes_run_from_one_cell_high_to_tall():
    rng = np.random.default_rng(0)
    heights = {random_scene("open", rng).lattice().shape[2] for _ in range(300)}
    assert min(heights) == 1
    assert max(heights) > 50


def test_an_unknown_kind_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'forest'"):
        random_scene("forrest", np.random.default_rng(0))
