"""What Q-learning regresses on. Batch axes come first, except where time does."""

from typing import NamedTuple

from skeinway.learning.namespace import Array, namespace, pick
from skeinway.learning.network import best_action


def q_target(reward: Array, discount: Array, next_values: Array, allowed: Array) -> Array:
    """DQN: y = r + gamma max_a Q(s', a; theta-).

    `discount`, (...), is gamma, or 0 where the episode has ended. `next_values`, (..., 26), come
    from the target network.
    """
    return double_q_target(reward, discount, next_values, next_values, allowed)


def double_q_target(
    reward: Array, discount: Array, next_values: Array, online_values: Array, allowed: Array
) -> Array:
    """Formation paper: y = r + gamma Q(s', argmax_a Q(s', a; theta); theta-)."""
    return reward + discount * pick(next_values, best_action(online_values, allowed))


def action_gap(values: Array, action: Array, allowed: Array) -> Array:
    """max_b Q(s, b) - Q(s, a).

    Advantage learning takes a share k of this from the target. The best move keeps its value and
    the others fall 1 / (1 - k) times as far below it, clear of the network's error.
    """
    return pick(values, best_action(values, allowed)) - pick(values, action)


def soft_update(target: Array, online: Array, rate: Array) -> Array:
    """Formation paper: theta- becomes tau theta + (1 - tau) theta-. A rate of 1 is a copy."""
    return rate * online + (1 - rate) * target


class Returns(NamedTuple):
    """Each field is (time, ...)."""

    reward: Array
    """The discounted sum of the rewards from this move on, as far as `landing`."""
    discount: Array
    """The weight of the value of the state at `landing`."""
    landing: Array
    """The time of the state whose value stands for the rest."""


def multi_step_returns(rewards: Array, discounts: Array, greedy: Array) -> Returns:
    """Join each move of a stretch with the greedy moves that follow it. All are (time, ...).

    A sum stops before an exploring move, so that it estimates the greedy policy's return. A
    discount of 0 ends it too.
    """
    xp = namespace(rewards)
    last = len(rewards) - 1
    rows = [Returns(rewards[last], discounts[last], xp.full(rewards.shape[1:], last + 1))]
    for time in reversed(range(last)):
        later, joined = rows[-1], greedy[time + 1]
        rows.append(
            Returns(
                rewards[time] + discounts[time] * xp.where(joined, later.reward, 0),
                discounts[time] * xp.where(joined, later.discount, 1),
                xp.where(joined, later.landing, time + 1),
            )
        )
    return Returns(*(xp.stack(field[::-1]) for field in zip(*rows, strict=True)))
