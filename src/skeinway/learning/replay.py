"""Experience replay in a ring, drawn from evenly or by priority."""

from typing import Any, NamedTuple

from skeinway.learning.backend import backend
from skeinway.learning.namespace import Array, namespace, pick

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


def empty_replay(capacity: int, example: Transition, xp: Any) -> Replay:
    """A ring in the namespace `xp`, for transitions like those of an example batch."""
    slots = Transition(*(xp.zeros((capacity, *field.shape[1:]), field.dtype) for field in example))
    return Replay(slots, xp.zeros(capacity, xp.float32), xp.float32(1), xp.int32(0), xp.int32(0))


def remember(replay: Replay, batch: Transition) -> Replay:
    """Write a batch over the oldest transitions."""
    xp = namespace(replay.priorities)
    capacity, count = len(replay.priorities), len(batch.action)
    slots = (replay.cursor + xp.arange(count)) % capacity

    def write(ring: Array, new: Array) -> Array:
        return backend(ring).written(ring, slots, new, unique=True)

    return replay._replace(
        transitions=Transition(*map(write, replay.transitions, batch)),
        priorities=write(replay.priorities, replay.highest),
        cursor=(replay.cursor + count) % capacity,
        size=xp.minimum(replay.size + count, capacity),
    )


def priority(error: Array, exponent: float) -> Array:
    """RNDQN: p = (|delta| + epsilon)^alpha, for a TD error delta.

    Departure: the paper's one alpha is its learning rate; the exponent is a setting of its own.
    """
    return (abs(error) + PRIORITY_FLOOR) ** exponent


def reprioritise(replay: Replay, slots: Array, priorities: Array) -> Replay:
    return replay._replace(
        priorities=backend(replay.priorities).written(replay.priorities, slots, priorities),
        highest=namespace(replay.priorities).maximum(replay.highest, priorities.max()),
    )


def draw_by_priority(priorities: Array, shares: Array) -> Array:
    """RNDQN: P(i) = p_i / sum(p). The slot at each given share, 0 to 1, of the summed priorities.

    The tree of sums is built anew for each draw, so that no rounding error gathers in it, and the
    descent never enters a branch whose sum is zero.
    """
    xp, levels, sums = namespace(priorities), [], priorities
    while len(sums) > 1:
        levels.append(xp.pad(sums, (0, -len(sums) % _BRANCHES)).reshape(-1, _BRANCHES))
        sums = levels[-1].sum(-1)
    rest, node = shares * sums[0], xp.zeros(shares.shape, xp.int32)
    for level in reversed(levels):
        branches = level[node]
        starts = branches.cumsum(-1) - branches
        entered = (starts <= rest[:, None]) & (branches > 0)
        branch = (entered * xp.arange(_BRANCHES)).max(-1)
        rest, node = rest - pick(starts, branch), node * _BRANCHES + branch
    return node


def importance_weights(priorities: Array, exponent: Array) -> Array:
    """w = (N P(i))^-beta over its largest value in the batch, from the priorities drawn.

    Departure: neither paper corrects the bias of drawing by priority.
    """
    return (priorities.min() / priorities) ** exponent
