import numpy as np
import pytest

import skeinway
from skeinway.core.errors import InputError
from skeinway.learning.inference.greedy import GreedyPolicy
from skeinway.learning.inference.policy import roll_out
from skeinway.learning.network import NetworkConfig
from skeinway.world.lattice import MOVES
from tests.learning.lattices import GOAL, START, always, lattice_of, walled


def test_a_route_runs_from_the_start_to_the_goal():
    cells, arrived = roll_out(always((1, 0, 0)), lattice_of(), START, GOAL)
    assert arrived
    assert cells.dtype == np.int64
    assert cells.tolist() == [[x, 1, 1] for x in range(1, 9)]


def test_a_start_at_the_goal_has_arrived():
    cells, arrived = roll_out(always((1, 0, 0)), lattice_of(), START, START)
    assert (cells.tolist(), arrived) == ([list(START)], True)


def test_an_unmasked_policy_stops_short_of_its_crash():
    cells, arrived = roll_out(always((1, 0, 0)), walled(), START, GOAL)
    assert (cells[-1].tolist(), arrived) == ([3, 1, 1], False)


def test_a_masked_policy_keeps_to_legal_moves_until_its_patience_ends():
    cells, arrived = roll_out(always((1, 0, 0), masked=True, patience=9), walled(7), START, GOAL)
    assert (len(cells), arrived) == (3 + 9, False)
    assert cells[:, 0].max() == 3
    assert cells.min() >= 0


def test_layers_must_fit_the_design():
    with pytest.raises(InputError, match="the design needs"):
        GreedyPolicy(NetworkConfig(), always((1, 0, 0)).layers)


class Constant:
    """A policy with no network, which is its own runner."""

    rays = 26

    def __init__(self, move):
        self.move = move

    def new_runner(self):
        return self

    def act(self, ranges):
        return self.move

    def reset(self, start, goal, shape): ...
    def advance(self, move): ...


EAST = MOVES.tolist().index([1, 0, 0])


def test_any_policy_can_route_a_drone():
    world = skeinway.World([], [(0, 0, 0), (30, 30, 9)])
    route = skeinway.find_route(world, (1, 5, 5), (28, 5, 5), weights=Constant(EAST))
    assert (route.planner, route.unaided) == ("learned", True)


@pytest.mark.parametrize(("move", "stop"), [(EAST, 3), (EAST - 26, 1), (26, 1)])
def test_no_policy_is_followed_into_a_wall_or_by_a_move_that_does_not_exist(move, stop):
    cells, arrived = roll_out(Constant(move), walled(), START, GOAL)
    assert (cells[-1].tolist(), arrived) == ([stop, 1, 1], False)
