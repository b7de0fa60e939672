"""Rewards. A reward is a tuple of terms, each a function from `RewardInputs` to (...) values.

Distances are in lattice cells. The constants are the papers' unless marked as ours.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from skeinway.core.errors import InputError, suggestion
from skeinway.learning.mdp.state import EPISODE_MOVES, octile_distance
from skeinway.learning.namespace import Array, length, namespace

REPULSION_RANGE = 2.0
"""d_rep. Ours: the RNDQN paper gives no value."""
REPULSION_FLOOR = 0.5
"""Ours: the least distance that counts, since 1 / d^2 has no bound."""
MOST_OBSTACLES_IN_RANGE = 8
"""Ours: how many obstacles a step gives the distance to."""
PROGRESS_GAIN = 5.0
"""kappa. Ours: the formation paper gives no value."""
MOVE_COST = 1.0
"""-delta. Ours, likewise."""
TURN_COST = 0.05
"""Ours: enough to choose the straighter of two equally long routes."""
BACKTRACK_SHARE = 0.15
"""Ours: turning right round then costs 0.75 cells."""


class RewardInputs(NamedTuple):
    """All that a reward may know about one move."""

    offset: Array
    """(..., 3): from the cell that the move leaves to the goal."""
    move: Array
    """(..., 3)."""
    heading: Array
    """(..., 3): the move before; zero at the start."""
    moves: Array
    """(...): t, the number of moves before this one."""
    arrived: Array
    """(...), flags."""
    crashed: Array
    """(...), flags: the move met an obstacle or left the world."""
    obstacle_distances: Array
    """(..., n): from the new cell to each obstacle in range, padded with infinity."""


Term: TypeAlias = Callable[[RewardInputs], Array]


def total_reward(terms: tuple[Term, ...], step: RewardInputs) -> Array:
    return namespace(step.move).broadcast_to(sum(term(step) for term in terms), step.moves.shape)


def _approach(step: RewardInputs) -> Array:
    """The fall in the straight distance to the goal."""
    return length(step.offset) - length(step.offset - step.move)


def _turn_cosine(step: RewardInputs) -> Array:
    """The cosine of the angle between the move and the one before; 1 for the first move."""
    xp = namespace(step.move)
    lengths = length(step.move) * length(step.heading)
    return xp.where(lengths > 0, (step.move * step.heading).sum(-1) / xp.maximum(lengths, 1), 1.0)


def goal_bonus(step: RewardInputs) -> Array:
    """RNDQN, R_goal: 1000 on arrival."""
    return 1000.0 * step.arrived


def crash_penalty(step: RewardInputs) -> Array:
    """RNDQN, R_fail, and the formation paper's r_env on a collision: -50."""
    return -50.0 * step.crashed


def attraction(step: RewardInputs) -> Array:
    """RNDQN, R_att: the approach times 15, 10 or 5, within 5 cells of the goal, 20, or beyond.

    The gain goes by the distance after the move.
    """
    xp = namespace(step.move)
    distance = length(step.offset - step.move)
    return xp.where(distance < 5, 15.0, xp.where(distance < 20, 10.0, 5.0)) * _approach(step)


def repulsion(step: RewardInputs) -> Array:
    """RNDQN, R_rep: the sum of -10 / d^2 over the obstacles with d <= d_rep.

    Departure: d has a floor.
    """
    xp = namespace(step.move)
    distances = xp.maximum(step.obstacle_distances, REPULSION_FLOOR)
    return xp.where(distances <= REPULSION_RANGE, -10.0 / distances**2, 0.0).sum(-1)


def time_penalty(step: RewardInputs) -> Array:
    """RNDQN, R_time: -(beta1 + beta2 t / T), with beta1 = 0.3 and beta2 = 10.

    Departure: the paper prints it without the minus sign, which would pay a drone to dawdle.
    """
    return -(0.3 + 10.0 * step.moves / EPISODE_MOVES)


def reversal_penalty(step: RewardInputs) -> Array:
    """RNDQN, R_dir: -5 |cos theta| for a turn theta of more than 90 degrees."""
    return 5.0 * namespace(step.move).minimum(_turn_cosine(step), 0.0)


def progress_reward(step: RewardInputs) -> Array:
    """Formation paper: kappa (G_t - G_t+1), where G is the straight distance to the goal."""
    return PROGRESS_GAIN * _approach(step)


def move_penalty(step: RewardInputs) -> Array:
    """Formation paper: delta, the same for every move."""
    return namespace(step.move).full(step.moves.shape, -MOVE_COST)


def arrival_bonus(step: RewardInputs) -> Array:
    """Formation paper, r_env on arrival: 200."""
    return 200.0 * step.arrived


def detour_penalty(step: RewardInputs) -> Array:
    """Ours: the fall in `octile_distance` less the move's length, which is 0 for a perfect move.

    Over a route to the goal it adds up to the octile distance less the route's length.
    """
    gain = octile_distance(step.offset) - octile_distance(step.offset - step.move)
    return gain - length(step.move)


def turn_penalty(step: RewardInputs) -> Array:
    """Ours: -TURN_COST (1 - cos theta) for a turn theta."""
    return -TURN_COST * (1.0 - _turn_cosine(step))


def backtrack_penalty(step: RewardInputs) -> Array:
    """Ours: a share of R_dir. It teaches at once not to shuttle to and fro in front of a wall."""
    return BACKTRACK_SHARE * reversal_penalty(step)


POTENTIAL_FIELD: tuple[Term, ...] = (
    goal_bonus,
    crash_penalty,
    attraction,
    repulsion,
    time_penalty,
    reversal_penalty,
)
"""The RNDQN paper's reward."""
GOAL_PROGRESS: tuple[Term, ...] = (progress_reward, move_penalty, arrival_bonus, crash_penalty)
"""The formation paper's reward."""
ROUTE_LENGTH: tuple[Term, ...] = (detour_penalty, turn_penalty)
"""Ours. It does not punish a crash, so illegal moves must be masked."""

REWARDS = {
    "potential_field": POTENTIAL_FIELD,
    "goal_progress": GOAL_PROGRESS,
    "route_length": ROUTE_LENGTH,
}
TERMS: dict[str, Term] = {term.__name__: term for terms in REWARDS.values() for term in terms}
TERMS[backtrack_penalty.__name__] = backtrack_penalty


def term_name(term: Term) -> str:
    return getattr(term, "__name__", type(term).__name__)


def reward_of(parts: Any) -> tuple[Term, ...]:
    """The terms of one part or a list of parts: names in `REWARDS` or `TERMS`, or functions."""
    named = REWARDS | {name: (term,) for name, term in TERMS.items()}
    terms: list[Term] = []
    for part in parts if isinstance(parts, list | tuple) else [parts]:
        if callable(part):
            terms.append(part)
        elif str(part) in named:
            terms += named[part]
        else:
            raise InputError(f"There is no reward or term '{part}'. {suggestion(str(part), named)}")
    return tuple(terms)


def needs_distances(terms: tuple[Term, ...]) -> bool:
    """Whether any term may read `obstacle_distances`, as a user's own may."""
    return any(term is repulsion or term not in TERMS.values() for term in terms)
