import numpy as np
import pytest

from skeinway.learning.dqn.losses import (
    action_gap,
    double_q_target,
    multi_step_returns,
    q_target,
    soft_update,
)

REWARD, DISCOUNT = np.array([1.0, 2.0, 3.0]), np.array([0.5, 0.5, 0.0])
LATER = np.array([[4.0, 8.0, 6.0]] * 3)
ALLOWED = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], bool)


def test_the_dqn_target_takes_the_highest_allowed_value_unless_the_episode_ended():
    assert q_target(REWARD, DISCOUNT, LATER, ALLOWED).tolist() == [5, 5, 3]


def test_the_double_target_values_the_online_networks_choice():
    online = np.array([[90.0, 10.0, 20.0], [10.0, 90.0, 20.0], [0.0, 0.0, 9.0]])
    assert double_q_target(REWARD, DISCOUNT, LATER, online, ALLOWED).tolist() == [3, 5, 3]


def test_the_action_gap_is_measured_from_the_best_allowed_move():
    assert action_gap(LATER, np.array([0, 0, 1]), ALLOWED).tolist() == [4, 2, 0]


def test_a_soft_update_moves_the_target_by_tau():
    assert soft_update(2.0, 12.0, 0.001) == pytest.approx(2.01)
    assert soft_update(2.0, 12.0, 1.0) == 12


def test_returns_stop_before_an_exploring_move_and_at_an_episodes_end():
    returns = multi_step_returns(
        rewards=np.array([1.0, 2.0, 4.0, 8.0, 16.0]),
        discounts=np.array([0.5, 0.5, 0.5, 0.0, 0.5]),
        greedy=np.array([False, True, False, True, True]),
    )
    assert returns.reward.tolist() == [2, 2, 8, 8, 16]
    assert returns.discount.tolist() == [0.25, 0.5, 0, 0, 0.5]
    assert returns.landing[[0, 1, 4]].tolist() == [2, 2, 5]
