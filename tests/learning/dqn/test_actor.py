from dataclasses import replace
from functools import partial

import jax
import numpy as np
import pytest

from skeinway.learning.dqn.actor import collect_experience
from skeinway.learning.mdp.environment import start_episodes
from skeinway.learning.mdp.observation import OBSERVERS
from skeinway.learning.mdp.tasks import Task, build_tasks
from skeinway.learning.recipes import DDQN
from tests.learning.lattices import KEY, always, lattice_of


def test_arrivals_and_crashes_are_final_and_a_time_out_keeps_its_value():
    policy = always((1, 0, 0))
    recipe = replace(DDQN, design=policy.design, environments=3, stretch=2, value_unit=2.0)
    starts, goals = [(0, 1, 1), (8, 1, 1), (0, 3, 1)], [(2, 1, 1), (0, 1, 1), (9, 3, 1)]
    tasks = build_tasks(recipe.mdp, [Task(lattice_of(), starts, goals)])
    episodes = start_episodes(tasks, OBSERVERS["paper"], np.arange(3))
    episodes = episodes._replace(state=episodes.state._replace(moves=np.array([0, 0, 499])))
    run = jax.jit(partial(collect_experience, recipe, "float32"))
    after, made, stats = run(tasks, policy.layers, 0.0, 0.99, episodes, KEY)

    closer, farther = 5 - 1, -5 - 1
    last = np.array([closer + 200, farther - 50, closer])
    both = np.array([closer, farther, closer]) + 0.99 * last
    assert made.reward.tolist() == pytest.approx(np.concatenate([both, last]) / 2)
    assert made.discount.tolist() == pytest.approx([0, 0, 0.99**2, 0, 0, 0.99])
    assert made.next_features[2, :3].tolist() == pytest.approx([-0.6, -0.25, -1 / 3])
    assert (stats.episodes, stats.arrivals) == (3, 1)
    assert after.state.moves.tolist() == [0, 0, 0]
