import math

import jax
import numpy as np
import pytest

from skeinway.learning.mdp import rewards
from skeinway.learning.mdp.rewards import RewardInputs, total_reward

ROOT2, ROOT3 = math.sqrt(2), math.sqrt(3)


def step(**fields):
    """By default, one move straight at a goal that is 10 cells away."""
    defaults = {
        "offset": (10, 0, 0),
        "move": (1, 0, 0),
        "heading": (0, 0, 0),
        "moves": 0,
        "arrived": False,
        "crashed": False,
        "obstacle_distances": (math.inf, math.inf),
    }
    return RewardInputs(**{name: np.array(value) for name, value in (defaults | fields).items()})


CASES = [
    (rewards.goal_bonus, step(arrived=True), 1000),
    (rewards.goal_bonus, step(crashed=True), 0),
    (rewards.arrival_bonus, step(arrived=True), 200),
    (rewards.arrival_bonus, step(), 0),
    (rewards.crash_penalty, step(crashed=True), -50),
    (rewards.crash_penalty, step(arrived=True), 0),
    (rewards.attraction, step(offset=(5, 0, 0)), 15),
    (rewards.attraction, step(offset=(6, 0, 0)), 10),
    (rewards.attraction, step(offset=(20, 0, 0)), 10),
    (rewards.attraction, step(offset=(21, 0, 0)), 5),
    (rewards.attraction, step(offset=(3, 3, 0), move=(0, -1, 0)), 10 * (3 * ROOT2 - 5)),
    (rewards.repulsion, step(obstacle_distances=(1.0, 2.0)), -10 - 2.5),
    (rewards.repulsion, step(obstacle_distances=(2.01, math.inf)), 0),
    (rewards.repulsion, step(obstacle_distances=(0.0, math.inf)), -40),
    (rewards.time_penalty, step(moves=0), -0.3),
    (rewards.time_penalty, step(moves=250), -5.3),
    (rewards.reversal_penalty, step(), 0),
    (rewards.reversal_penalty, step(heading=(1, 1, 0)), 0),
    (rewards.reversal_penalty, step(heading=(0, 1, 0)), 0),
    (rewards.reversal_penalty, step(heading=(-1, 1, 1)), -5 / ROOT3),
    (rewards.reversal_penalty, step(heading=(-1, 0, 0)), -5),
    (rewards.progress_reward, step(offset=(3, 3, 0), move=(1, 1, 0)), 5 * ROOT2),
    (rewards.progress_reward, step(move=(-1, 0, 0)), -5),
    (rewards.move_penalty, step(), -1),
    (rewards.detour_penalty, step(offset=(5, -3, 1), move=(1, -1, 1)), 0),
    (rewards.detour_penalty, step(offset=(5, -3, 1), move=(1, 0, 0)), 0),
    (rewards.detour_penalty, step(move=(1, 1, 0)), 2 - 2 * ROOT2),
    (rewards.detour_penalty, step(move=(-1, 0, 0)), -2),
    (rewards.turn_penalty, step(), 0),
    (rewards.turn_penalty, step(heading=(0, 0, 1)), -0.05),
]


@pytest.mark.parametrize(("term", "move", "expected"), CASES)
def test_each_term_gives_its_hand_computed_value_in_numpy_and_jax(term, move, expected):
    assert term(move) == pytest.approx(expected, abs=1e-9)
    assert float(jax.jit(term)(move)) == pytest.approx(expected, abs=1e-4)


def test_the_papers_rewards_are_the_sums_of_their_terms():
    last = step(
        offset=(1, 0, 0), heading=(-1, 0, 0), moves=50, arrived=True, obstacle_distances=(2.0,)
    )
    assert total_reward(rewards.POTENTIAL_FIELD, last) == pytest.approx(1000 + 15 - 2.5 - 1.3 - 5)
    assert total_reward(rewards.GOAL_PROGRESS, last) == pytest.approx(5 - 1 + 200)
    crash = step(crashed=True)
    assert total_reward(rewards.POTENTIAL_FIELD, crash) == pytest.approx(-50 + 10 - 0.3)
    assert total_reward(rewards.GOAL_PROGRESS, crash) == pytest.approx(5 - 1 - 50)
