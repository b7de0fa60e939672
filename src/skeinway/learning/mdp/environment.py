"""Many episodes at once, in NumPy or JAX. Every array has the episode axis first."""

from typing import NamedTuple

from skeinway.learning.mdp.config import MDPConfig
from skeinway.learning.mdp.observation import Observation, Observer
from skeinway.learning.mdp.rewards import RewardInputs
from skeinway.learning.mdp.state import (
    EPISODE_MOVES,
    State,
    advance,
    has_arrived,
    heading,
    initial_state,
)
from skeinway.learning.mdp.tasks import TaskBatch
from skeinway.learning.namespace import Array, namespace, pick
from skeinway.world.lattice import MOVES


class Episodes(NamedTuple):
    world: Array
    state: State


def start_episodes(tasks: TaskBatch, observer: Observer, queries: Array) -> Episodes:
    """An episode for each index of a query."""
    state = initial_state(tasks.starts[queries], tasks.goals[queries], observer.memory)
    return Episodes(tasks.worlds[queries], state)


def restart_ended(episodes: Episodes, new: Episodes, ended: Array) -> Episodes:
    """The episodes, with a new one in the place of each that has ended."""
    xp = namespace(ended)

    def choose(new: Array, old: Array) -> Array:
        return xp.where(ended.reshape(-1, *[1] * (new.ndim - 1)), new, old)

    state = State(*map(choose, new.state, episodes.state))
    return Episodes(choose(new.world, episodes.world), state)


def has_timed_out(mdp: MDPConfig, episodes: Episodes) -> Array:
    stalled = episodes.state.stalled >= mdp.patience
    return stalled | (episodes.state.moves >= EPISODE_MOVES)


def _table_rows(tasks: TaskBatch, episodes: Episodes) -> Array:
    cell, shape = episodes.state.cell, tasks.shapes[episodes.world]
    within = (cell[:, 0] * shape[:, 1] + cell[:, 1]) * shape[:, 2] + cell[:, 2]
    return tasks.first_cells[episodes.world] + within


def observe(tasks: TaskBatch, observer: Observer, episodes: Episodes) -> Observation:
    ranges = tasks.ranges[_table_rows(tasks, episodes)]
    return observer.observe(episodes.state, ranges, tasks.shapes[episodes.world])


def act(
    tasks: TaskBatch, episodes: Episodes, observation: Observation, action: Array
) -> tuple[Episodes, RewardInputs]:
    """Take one action in each episode. A drone that crashes stays in its cell."""
    before = episodes.state
    move = namespace(action).asarray(MOVES, dtype=before.cell.dtype)[
        pick(observation.moves, action)
    ]
    legal = pick(observation.legal, action)
    after = Episodes(episodes.world, advance(before, move * legal[:, None]))
    step = RewardInputs(
        offset=before.goal - before.cell,
        move=move,
        heading=heading(before),
        moves=before.moves,
        arrived=has_arrived(after.state) & legal,
        crashed=~legal,
        obstacle_distances=tasks.obstacle_distances[_table_rows(tasks, after)],
    )
    return after, step
