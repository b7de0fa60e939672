import numpy as np
import pytest

from skeinway.learning.process import advance, begin, has_arrived, heading, open_distance
from skeinway.search.astar import astar
from skeinway.world.world import World


def test_a_walker_remembers_its_trail_and_its_closest_approach():
    walker = begin(np.array([0, 0, 0]), np.array([2, 0, 0]), memory=3)
    assert heading(walker).tolist() == [0, 0, 0]
    for move in [(1, 0, 0), (0, 1, 0), (-1, 0, 0), (1, -1, 0)]:
        walker = advance(walker, np.array(move))
    assert walker.trail.T.tolist() == [[0, 1, 0], [1, 1, 0], [1, 0, 0]]
    assert heading(walker).tolist() == [1, -1, 0]
    assert walker.closest.tolist() == [1, 0, 0]
    assert (walker.moves, walker.stalled, has_arrived(walker)) == (4, 3, False)
    walker = advance(walker, np.array([1, 0, 0]))
    assert (walker.stalled, has_arrived(walker)) == (0, True)


def test_the_open_distance_is_the_optimum_on_an_empty_lattice():
    lattice = World([], [(0, 0, 0), (9, 9, 9)]).airspace(0).lattice(1)
    for start, goal in np.random.default_rng(0).integers(10, size=(30, 2, 3)):
        moves = np.diff(astar(lattice, start, goal), axis=0)
        assert open_distance(goal - start) == pytest.approx(np.linalg.norm(moves, axis=1).sum())
