import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from skeinway import World
from skeinway.search.adaptive_cells import CellSizes, leaves_touching, uncut_cells
from skeinway.search.heap import empty_heap, pop, push
from tests import naive


@given(st.lists(st.integers(0, 30), max_size=40))
def test_the_heap_gives_its_keys_in_order(keys):
    heap = empty_heap(40)
    for item, key in enumerate(keys):
        push(heap, float(key), item)
    popped = [pop(heap) for _ in keys]
    assert [key for key, _ in popped] == sorted(keys)
    assert sorted(item for key, item in popped if keys[item] == key) == list(range(len(keys)))


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.booleans())
def test_the_leaves_hold_every_free_point_once(seed, snaps):
    obstacles = naive.random_obstacles(seed, 10)
    space = World(obstacles, [(0, 0, 0), (20, 20, 20)]).airspace(0.5).space
    cells = uncut_cells(
        space, CellSizes(8.0, 4.0, 1.5, 0.45, snaps), space.lower, space.upper, 50_000
    )
    leaves = cells.found[: leaves_touching(space, cells, space.lower, space.upper)]
    points = np.random.default_rng(seed).uniform(0, 20, (200, 1, 3))
    holders = ((cells.lower[leaves] < points) & (points < cells.upper[leaves])).all(-1).sum(-1)
    is_free = np.min([naive.distances(each, points) for each in obstacles], axis=0) >= 0.5
    assert (holders[is_free] == 1).all()
