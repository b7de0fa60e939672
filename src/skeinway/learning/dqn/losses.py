"""Temporal-difference targets and losses. Batch axes come first, except where time does."""

from typing import NamedTuple

from skeinway.learning.namespace import Array, namespace, pick
from skeinway.learning.network import best_action


def q_target(reward: Array, discount: Array, next_values: Array, allowed: Array) -> Array:
    """DQN (Mnih et al. 2015): y = r + gamma max_a Q(s', a; theta-).

    `discount`, (...), is gamma, or 0 where the episode has ended. `next_values`, (..., 26), come
    from the target network.
    """
    return double_q_target(reward, discount, next_values, next_values, allowed)


def double_q_target(
    reward: Array, discount: Array, next_values: Array, online_values: Array, allowed: Array
) -> Array:
    """Formation paper: y = r + gamma Q(s', argmax_a Q(s', a; theta); theta-).

    This is double DQN (van Hasselt, Guez and Silver 2016).
    """
    return reward + discount * pick(next_values, best_action(online_values, allowed))


def quantile_target(
    reward: Array, discount: Array, next_quantiles: Array, choice: Array, allowed: Array
) -> Array:
    """RNDQN: y_j = r + gamma Z_j(s', a*), where a* has the highest of `choice`, (..., 26).

    (..., quantile, 26) gives (..., quantile). Its mean is the target in the paper's TD error.
    """
    return double_q_target(
        reward[..., None],
        discount[..., None],
        next_quantiles,
        choice[..., None, :],
        allowed[..., None, :],
    )


def _quantile_levels(quantiles: Array) -> Array:
    """tau_i = (i + 1/2) / N: (..., N) gives (N, 1)."""
    count = quantiles.shape[-1]
    return (namespace(quantiles).arange(count)[:, None] + 0.5) / count


def quantile_loss(quantiles: Array, targets: Array) -> Array:
    """The mean over i and j of |tau_i - [u < 0]| Huber(u), for u = y_j - Z_i: (..., N) gives (...).

    Huber(u) is u^2 / 2 within one unit of Q and linear beyond.
    Departure: the RNDQN paper gives no loss for Z, so this is QR-DQN's (Dabney et al. 2018).
    """
    xp, levels = namespace(quantiles), _quantile_levels(quantiles)
    errors = targets[..., None, :] - quantiles[..., None]
    huber = xp.where(abs(errors) <= 1, errors**2 / 2, abs(errors) - 0.5)
    return (xp.where(errors < 0, 1 - levels, levels) * huber).mean((-2, -1))


def action_gap(values: Array, action: Array, allowed: Array) -> Array:
    """max_b Q(s, b) - Q(s, a).

    Advantage learning (Bellemare et al. 2016) takes a share k of this from the target. The best
    move keeps its value and the others fall 1 / (1 - k) times as far below it, clear of the
    network's error.
    """
    return pick(values, best_action(values, allowed)) - pick(values, action)


def soft_update(target: Array, online: Array, rate: Array) -> Array:
    """Formation paper: theta- becomes tau theta + (1 - tau) theta-. A rate of 1 is a copy."""
    return rate * online + (1 - rate) * target


class NStepReturns(NamedTuple):
    """Each field is (time, ...)."""

    reward: Array
    """The discounted sum of the rewards from this move on, as far as `landing`."""
    discount: Array
    """The weight of the value of the state at `landing`."""
    landing: Array
    """The time of the state whose value stands for the rest."""


def multi_step_returns(rewards: Array, discounts: Array, greedy: Array) -> NStepReturns:
    """n-step returns: each move with the greedy moves that follow it. All are (time, ...).

    A sum stops before an exploring move, so that it estimates the greedy policy's return, as in
    Watkins's Q(lambda) (1989). A discount of 0 ends it too.
    """
    xp = namespace(rewards)
    last = len(rewards) - 1
    rows = [NStepReturns(rewards[last], discounts[last], xp.full(rewards.shape[1:], last + 1))]
    for time in reversed(range(last)):
        later, joined = rows[-1], greedy[time + 1]
        rows.append(
            NStepReturns(
                rewards[time] + discounts[time] * xp.where(joined, later.reward, 0),
                discounts[time] * xp.where(joined, later.discount, 1),
                xp.where(joined, later.landing, time + 1),
            )
        )
    return NStepReturns(*(xp.stack(field[::-1]) for field in zip(*rows, strict=True)))
