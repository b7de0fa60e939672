from dataclasses import replace

import numpy as np
import pytest

from skeinway.core.errors import NoRouteError
from skeinway.learning.mdp.environment import act, observe, start_episodes
from skeinway.learning.mdp.observation import OBSERVERS
from skeinway.learning.mdp.ray_sensor import indices_in
from skeinway.learning.mdp.tasks import (
    Task,
    build_tasks,
    largest_region,
    query_tasks,
    random_queries,
    random_tasks,
)
from skeinway.learning.recipes import LEARNED, RNDQN
from skeinway.world.lattice import MOVES
from skeinway.world.obstacles import Box
from tests.learning.lattices import GOAL, START, lattice_of, walled

PAPER = OBSERVERS["paper"]


def test_random_queries_stay_in_the_largest_region_and_have_two_ends():
    lattice = lattice_of(Box((2.4, 0, 0), (2.5, 7, 2)))
    assert len(largest_region(lattice)) == 7 * 8 * 3
    starts, goals = random_queries(lattice, 2000, np.random.default_rng(0))
    assert min(starts[:, 0].min(), goals[:, 0].min()) == 3
    assert (starts != goals).any(axis=1).all()


def test_a_full_world_has_no_queries():
    lattice = lattice_of(Box((0, 0, 0), (9, 7, 2)))
    assert random_queries(lattice, 5, np.random.default_rng(0))[0].shape == (0, 3)


def test_a_querys_episodes_begin_often_at_its_start_and_never_at_its_goal():
    training, evaluation = query_tasks(RNDQN.mdp, walled(), START, GOAL, seed=0)
    assert (training.starts == START).all(axis=1).mean() == pytest.approx(0.25, abs=0.01)
    assert not (training.starts == GOAL).all(axis=1).any()
    assert (training.goals == GOAL).all()
    assert tuple(evaluation.starts[0]) == START


def test_a_query_with_no_route_is_refused_before_training():
    with pytest.raises(NoRouteError, match=r"No route joins \(1, 1, 1\) to \(8, 1, 1\)"):
        query_tasks(RNDQN.mdp, walled(until=7), START, GOAL, seed=0)


def test_obstacle_distances_are_in_cells():
    boxes = Box((8, 0, 0), (9, 7, 2)), Box((0, 0, 0), (1, 7, 2))
    lattice = lattice_of(*boxes, step=2)
    distances = build_tasks(RNDQN.mdp, [Task(lattice, [START], [START])]).obstacle_distances
    assert sorted(distances[lattice.index((2, 1, 0))])[:3] == [1.5, 2, np.inf]


def test_the_worlds_of_a_batch_keep_their_own_moves_crashes_and_arrivals():
    starts, goals = [(3, 1, 1), (0, 0, 0)], [(4, 1, 1), (0, 1, 0)]
    worlds = lattice_of(size=(5, 3, 3)), walled()
    tasks = build_tasks(RNDQN.mdp, [Task(lattice, starts, goals) for lattice in worlds])
    episodes = start_episodes(tasks, PAPER, np.arange(4))
    actions = indices_in(np.array([(1, 0, 0), (-1, 0, 0), (1, 0, 0), (1, 1, 1)]), MOVES)
    after, step = act(tasks, episodes, observe(tasks, PAPER, episodes), actions)
    assert after.state.cell.tolist() == [[4, 1, 1], [0, 0, 0], [3, 1, 1], [1, 1, 1]]
    assert step.arrived.tolist() == [True, False, False, False]
    assert step.crashed.tolist() == [False, True, True, False]
    assert step.obstacle_distances.min(axis=1).tolist() == [np.inf, np.inf, 1, np.inf]


def test_random_tasks_follow_their_seed_and_try_on_other_worlds():
    recipe = replace(LEARNED, worlds=(("clutter", 2),))
    first, again, other = (random_tasks(recipe.mdp, seed) for seed in (0, 0, 1))
    assert all(map(np.array_equal, first.training, again.training))
    assert first.training.shapes.tolist() != other.training.shapes.tolist()
    assert first.evaluation.shapes[0].tolist() not in first.training.shapes.tolist()
