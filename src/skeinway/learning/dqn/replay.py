"""Experience replay in a ring buffer: uniform, or prioritised (Schaul et al. 2016)."""

from typing import NamedTuple

import jax.numpy as jnp

from skeinway.learning.namespace import Array, pick

PRIORITY_FLOOR = 1e-3
"""epsilon in the priority, in the units of Q. Ours: the RNDQN paper gives no value."""

_BRANCHES = 16


class Transition(NamedTuple):
    """One or more moves. Every field has the same leading axis."""

    features: Array
    allowed: Array
    action: Array
    reward: Array
    discount: Array
    next_features: Array
    next_allowed: Array


class Replay(NamedTuple):
    transitions: Transition
    priorities: Array
    """(capacity,); zero in the slots that are still empty."""
    highest: Array
    """The highest priority so far. New transitions get it, so that each is soon drawn."""
    cursor: Array
    size: Array


def empty_replay(capacity: int, example: Transition) -> Replay:
    """A ring for transitions like those of an example batch."""
    slots = Transition(*(jnp.zeros((capacity, *field.shape[1:]), field.dtype) for field in example))
    return Replay(
        slots, jnp.zeros(capacity, jnp.float32), jnp.float32(1), jnp.int32(0), jnp.int32(0)
    )


def add_transitions(replay: Replay, batch: Transition) -> Replay:
    """Write a batch over the oldest transitions."""
    capacity, count = len(replay.priorities), len(batch.action)
    slots = (replay.cursor + jnp.arange(count)) % capacity

    def write(ring: Array, new: Array) -> Array:
        return ring.at[slots].set(new, unique_indices=True)

    return replay._replace(
        transitions=Transition(*map(write, replay.transitions, batch)),
        priorities=write(replay.priorities, replay.highest),
        cursor=(replay.cursor + count) % capacity,
        size=jnp.minimum(replay.size + count, capacity),
    )


def priority(error: Array, exponent: float) -> Array:
    """RNDQN: p = (|delta| + epsilon)^alpha, for a TD error delta.

    Departure: the paper's one alpha is its learning rate; the exponent is a setting of its own.
    """
    return (abs(error) + PRIORITY_FLOOR) ** exponent


def update_priorities(replay: Replay, slots: Array, priorities: Array) -> Replay:
    return replay._replace(
        priorities=replay.priorities.at[slots].set(priorities),
        highest=jnp.maximum(replay.highest, priorities.max()),
    )


def draw_by_priority(priorities: Array, shares: Array) -> Array:
    """RNDQN: P(i) = p_i / sum(p). The slot at each given share, 0 to 1, of the summed priorities.

    The tree of sums is built anew for each draw, so that no rounding error gathers in it, and the
    descent never enters a branch whose sum is zero.
    """
    levels, sums = [], priorities
    while len(sums) > 1:
        levels.append(jnp.pad(sums, (0, -len(sums) % _BRANCHES)).reshape(-1, _BRANCHES))
        sums = levels[-1].sum(-1)
    rest, node = shares * sums[0], jnp.zeros(shares.shape, jnp.int32)
    for level in reversed(levels):
        branches = level[node]
        starts = branches.cumsum(-1) - branches
        entered = (starts <= rest[:, None]) & (branches > 0)
        branch = (entered * jnp.arange(_BRANCHES)).max(-1)
        rest, node = rest - pick(starts, branch), node * _BRANCHES + branch
    return node


def importance_weights(priorities: Array, exponent: Array) -> Array:
    """w = (N P(i))^-beta over its largest value in the batch, from the priorities drawn.

    Departure: neither paper corrects the bias of drawing by priority.
    """
    return (priorities.min() / priorities) ** exponent
