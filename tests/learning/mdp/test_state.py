import numpy as np
import pytest

from skeinway.learning.mdp.state import (
    advance,
    has_arrived,
    heading,
    initial_state,
    octile_distance,
)
from skeinway.search.astar import astar
from skeinway.world.world import World


def test_a_state_remembers_its_trail_and_its_closest_approach():
    state = initial_state(np.array([0, 0, 0]), np.array([2, 0, 0]), memory=3)
    assert heading(state).tolist() == [0, 0, 0]
    for move in [(1, 0, 0), (0, 1, 0), (-1, 0, 0), (1, -1, 0)]:
        state = advance(state, np.array(move))
    assert state.trail.T.tolist() == [[0, 1, 0], [1, 1, 0], [1, 0, 0]]
    assert heading(state).tolist() == [1, -1, 0]
    assert state.closest.tolist() == [1, 0, 0]
    assert (state.moves, state.stalled, has_arrived(state)) == (4, 3, False)
    state = advance(state, np.array([1, 0, 0]))
    assert (state.stalled, has_arrived(state)) == (0, True)


def test_the_open_distance_is_the_optimum_on_an_empty_lattice():
    lattice = World([], [(0, 0, 0), (9, 9, 9)]).airspace(0).lattice(1)
    for start, goal in np.random.default_rng(0).integers(10, size=(30, 2, 3)):
        moves = np.diff(astar(lattice, start, goal), axis=0)
        assert octile_distance(goal - start) == pytest.approx(np.linalg.norm(moves, axis=1).sum())
