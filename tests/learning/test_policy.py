import numpy as np
import pytest

from skeinway.core.errors import InputError
from skeinway.learning.network import Design
from skeinway.learning.policy import Policy, roll_out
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
        Policy(Design(), always((1, 0, 0)).layers)
