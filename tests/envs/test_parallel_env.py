import itertools
import warnings

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

import skeinway
from skeinway.core.errors import InputError
from skeinway.envs import render
from skeinway.envs.conflicts import ranges_among
from skeinway.envs.parallel import CONFLICT_COST, DronesEnv, policy_actions
from skeinway.learning.mdp.ray_sensor import RAYS, REACH, STAIRCASES, ranges_at
from skeinway.world.lattice import MOVES
from tests.learning.lattices import walled

UNTURNED = skeinway.load_recipe("tuned", reward=["detour_penalty"])
"""Its actions are the rows of MOVES, and a straight move to the goal earns 0."""


def action(*move):
    return MOVES.tolist().index(list(move))


def placed(starts, goals, seed=0):
    env = DronesEnv(recipe=UNTURNED, drones=len(starts))
    return env, env.reset(seed, {"starts": starts, "goals": goals})[1]


def step(env, *moves):
    results = env.step(
        {agent: action(*move) for agent, move in zip(env.agents, moves, strict=True)}
    )
    return [list(result.values()) for result in results[1:]]


def test_it_passes_pettingzoos_checks_without_a_warning():
    with warnings.catch_warnings(action="error"):
        parallel_api_test(DronesEnv(drones=3), num_cycles=500)
        parallel_seed_test(lambda: DronesEnv(recipe="rndqn", drones=40))


def test_one_drone_flies_the_single_environments_episode():
    single = gymnasium.make("skeinway/Route-v0", recipe="learned", random_starts=False)
    observation, info = single.reset(seed=0)
    env, ended = DronesEnv(drones=1), False
    goal = env.problem.lattice.points(env.problem.tasks.goals[0])
    observations, infos = env.reset(options={"starts": [info["position"]], "goals": [goal]})
    while not ended:
        assert (observations["drone_0"] == observation).all()
        actions = policy_actions(observations, infos)
        observation, reward, ended, _, info = single.step(actions["drone_0"])
        observations, rewards, terminations, _, infos = env.step(actions)
        assert (rewards["drone_0"], terminations["drone_0"]) == (pytest.approx(reward), ended)
    assert (infos["drone_0"]["is_success"], env.agents) == (True, [])


def test_rays_end_before_other_drones_as_a_plain_walk_finds():
    lattice, rng = walled(until=7), np.random.default_rng(0)
    cells = rng.choice(np.argwhere(lattice.free_table()), 25, replace=False)
    alone, present = (
        np.array([ranges_at(lattice, c, len(RAYS)) for c in cells]),
        rng.random(25) < 0.7,
    )
    others, expected = cells[present].tolist(), alone.copy()
    for drone, ray, count in itertools.product(range(25), range(len(RAYS)), range(REACH)):
        if count < expected[drone, ray]:
            reached = cells[drone] + MOVES[STAIRCASES[ray, : count + 1]].sum(0)
            expected[drone, ray] = count if reached.tolist() in others else expected[drone, ray]
    assert (expected < alone).any()
    assert (ranges_among(cells, alone, present, lattice.shape) == expected).all()


def test_drones_cannot_swap_and_pay_for_trying():
    env, infos = placed([(1, 1, 6), (2, 1, 6)], [(4, 1, 6), (0, 1, 6)])
    assert np.flatnonzero(infos["drone_0"]["action_mask"] == 0).tolist() == [action(1, 0, 0)]
    rewards, terminated, _, infos = step(env, (1, 0, 0), (-1, 0, 0))
    assert (rewards, terminated) == ([-CONFLICT_COST] * 2, [False] * 2)
    assert [info["position"][0] for info in infos] == [1, 2]


@pytest.mark.parametrize(
    ("second", "moves"),
    [
        ((3, 1, 6), [(1, 0, 0), (-1, 0, 0)]),
        ((2, 1, 6), [(1, 1, 0), (-1, 1, 0)]),
        ((2, 1, 6), [(1, 1, 1), (-1, 1, 1)]),
    ],
)
def test_of_two_moves_that_meet_or_cross_a_lot_lets_one_go_and_both_pay(second, moves):
    starts = np.array([(1, 1, 6), second])
    options = {"starts": starts, "goals": starts + 2 * np.array(moves)}
    env, goers = DronesEnv(recipe=UNTURNED, drones=2), set()
    for seed in range(8):
        env.reset(seed, options)
        rewards, _, _, infos = step(env, *moves)
        goes = np.array([not info["held"] for info in infos])
        assert (rewards, goes.sum()) == (pytest.approx([-CONFLICT_COST] * 2), 1)
        assert ([info["position"] for info in infos] == starts + goes[:, None] * moves).all()
        goers.add(goes.argmax())
    assert goers == {0, 1}


def test_a_drone_that_is_hemmed_in_waits_free_and_one_that_crashes_leaves():
    env = DronesEnv(recipe=UNTURNED, drones=8)
    corner = env.problem.lattice.points(list(itertools.product((0, 1), repeat=3)))
    _, infos = env.reset(0, {"starts": corner, "goals": [(2, 2, 6)] * 8})
    assert not infos["drone_0"]["action_mask"].any()
    rewards, terminated, _, _ = step(env, *[(-1, -1, -1)] * 8)
    assert (rewards[0], terminated) == (0, [False, *[True] * 6, False])
    assert env.agents == ["drone_0", "drone_7"]
    assert step(env, (1, 0, 0), (1, 0, 0))[3][0]["position"][0] == 1


def test_a_dense_crowd_of_random_drones_never_touches():
    env, conflicts, least = DronesEnv(recipe="rndqn", drones=400), 0, np.inf
    _, infos = env.reset(seed=1)
    for _ in range(12):
        before = np.array([infos[agent]["position"] for agent in env.agents])
        chosen = env.np_random.integers(26, size=len(before))
        infos = env.step(dict(zip(env.agents, chosen, strict=True)))[-1]
        after = np.array([info["position"] for info in infos.values()])
        conflicts += sum(info["conflict"] for info in infos.values())
        i, j = np.triu_indices(len(before), 1)
        apart, change = before[i] - before[j], (after - before)[i] - (after - before)[j]
        share = np.clip(-np.vecdot(apart, change) / np.maximum(np.vecdot(change, change), 1), 0, 1)
        least = min(least, np.linalg.norm(apart + share[:, None] * change, axis=1).min())
    assert conflicts > 100
    assert least == pytest.approx(5**-0.5)


def test_the_baseline_brings_every_drone_home_and_is_drawn():
    env, arrivals = DronesEnv(drones=30, render_mode="rgb_array"), 0
    observations, infos = env.reset(seed=0)
    while env.agents:
        observations, *_, infos = env.step(policy_actions(observations, infos))
        arrivals += sum(info["is_success"] for info in infos.values())
    assert arrivals == 30
    colours = set(map(tuple, np.unique(env.render().reshape(-1, 3), axis=0).tolist()))
    assert {render.DRONE, render.GOAL, render.TRAIL} <= colours


def test_bad_input_is_refused_by_name():
    with pytest.raises(InputError, match="'drones' must be a whole number from 1 to"):
        DronesEnv(drones=10**6)
    env, _ = placed([(1, 1, 6), (3, 1, 6)], [(2, 2, 6)] * 2)
    with pytest.raises(InputError, match="drone_1 has none"):
        env.step({"drone_0": 0})
    with pytest.raises(InputError, match="from 0 to 25"):
        env.step({"drone_0": 0, "drone_1": 26})
    with pytest.raises(InputError, match="observer 'local'"):
        policy_actions(*env.reset())
    for starts, message in [
        ([(1, 1, 6)] * 2, "a cell of its own"),
        ([(1, 1, 6)], "must be 2 points"),
        ([(1, 1, 6), (1, 1, 600)], "no drone can reach"),
    ]:
        with pytest.raises(InputError, match=message):
            env.reset(options={"starts": starts, "goals": [(2, 2, 6)] * 2})
