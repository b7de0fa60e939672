"""Many episodes on a course at once, in NumPy or JAX. Every array has the episode axis first."""

from typing import NamedTuple

from skeinway.learning.course import Course
from skeinway.learning.namespace import Array, namespace, pick
from skeinway.learning.observation import Observer, View
from skeinway.learning.process import EPISODE_MOVES, Walker, advance, begin, has_arrived, heading
from skeinway.learning.recipes import Recipe
from skeinway.learning.rewards import Step
from skeinway.world.lattice import MOVES


class Episodes(NamedTuple):
    world: Array
    walker: Walker


def start_episodes(course: Course, observer: Observer, queries: Array) -> Episodes:
    """An episode for each index of a query."""
    walker = begin(course.starts[queries], course.goals[queries], observer.memory)
    return Episodes(course.worlds[queries], walker)


def restarted(episodes: Episodes, new: Episodes, ended: Array) -> Episodes:
    """The episodes, with a new one in the place of each that has ended."""

    xp = namespace(ended)

    def choose(new: Array, old: Array) -> Array:
        return xp.where(ended.reshape(-1, *[1] * (new.ndim - 1)), new, old)

    walker = Walker(*map(choose, new.walker, episodes.walker))
    return Episodes(choose(new.world, episodes.world), walker)


def has_timed_out(recipe: Recipe, episodes: Episodes) -> Array:
    stalled = recipe.impatient & (episodes.walker.stalled >= recipe.design.patience)
    return stalled | (episodes.walker.moves >= EPISODE_MOVES)


def _table_rows(course: Course, episodes: Episodes) -> Array:
    cell, shape = episodes.walker.cell, course.shapes[episodes.world]
    within = (cell[:, 0] * shape[:, 1] + cell[:, 1]) * shape[:, 2] + cell[:, 2]
    return course.first_cells[episodes.world] + within


def observe(course: Course, observer: Observer, episodes: Episodes) -> View:
    ranges = course.ranges[_table_rows(course, episodes)]
    return observer.view(episodes.walker, ranges, course.shapes[episodes.world])


def act(course: Course, episodes: Episodes, view: View, action: Array) -> tuple[Episodes, Step]:
    """Take one action in each episode. A walker that crashes stays in its cell."""
    before = episodes.walker
    move = namespace(action).asarray(MOVES, dtype=before.cell.dtype)[pick(view.moves, action)]
    legal = pick(view.legal, action)
    after = Episodes(episodes.world, advance(before, move * legal[:, None]))
    step = Step(
        offset=before.goal - before.cell,
        move=move,
        heading=heading(before),
        moves=before.moves,
        arrived=has_arrived(after.walker) & legal,
        crashed=~legal,
        obstacle_distances=course.obstacle_distances[_table_rows(course, after)],
    )
    return after, step
