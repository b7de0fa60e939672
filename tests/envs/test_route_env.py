import subprocess
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import skeinway
from skeinway.envs import render
from skeinway.learning.inference.policy import roll_out
from skeinway.learning.network import best_action, q_values
from skeinway.policies.store import shipped_policy
from skeinway.world.lattice import MOVES

ROUTE = "skeinway/Route-v0"
YARD = Path(__file__).parents[2] / "examples/single.yaml"
EAST, WEST = (MOVES.tolist().index([x, 0, 0]) for x in (1, -1))


def started(**options):
    env = gymnasium.make(ROUTE, random_starts=False, **options)
    return env, *env.reset(seed=0)


@pytest.mark.parametrize("options", [{}, {"mission": YARD, "recipe": "learned"}])
def test_it_passes_gymnasiums_checks_without_a_warning(options):
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium.make(ROUTE, render_mode="rgb_array", **options).unwrapped)


@pytest.mark.parametrize(
    "imports",
    [
        "import gymnasium, skeinway",
        "import skeinway; assert 'numpy' not in sys.modules; import gymnasium",
        "import skeinway, importlib.util as u; u.find_spec('gymnasium'); import gymnasium.spaces",
    ],
)
def test_importing_skeinway_registers_it_in_either_order_and_leaves_no_hook(imports):
    script = (
        f"import sys; {imports}; gymnasium.spec('{ROUTE}');"
        "assert 'skeinway' not in repr([sys.meta_path, type(gymnasium.__spec__.loader)])"
        ".replace('_skeinway', '')"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_step_of_the_papers_process_by_hand():
    env, _, info = started()
    assert info["position"].tolist() == [2, 2, 6]
    _, reward, terminated, truncated, info = env.step(EAST)
    approach = np.linalg.norm([18, 18, 1]) - np.linalg.norm([17, 18, 1])
    assert reward == pytest.approx(5 * approach - 0.3)
    assert (terminated, truncated, info["position"].tolist()) == (False, False, [3, 2, 6])


@pytest.mark.parametrize("recipe", ["rndqn", "tuned"])
def test_a_masked_move_ends_the_episode_at_a_price(recipe):
    env, _, _ = started(recipe=recipe)
    info = [env.step(WEST) for _ in range(2)][-1][-1]
    assert info["action_mask"].tolist() == (MOVES[:, 0] >= 0).tolist()
    assert env.unwrapped.action_masks().tolist() == info["action_mask"].tolist()
    _, reward, terminated, _, info = env.step(WEST)
    assert (reward < -50, terminated, info["is_success"]) == (True, True, False)


@pytest.mark.parametrize(("recipe", "moves"), [("rndqn", 500), ("tuned", 61)])
def test_a_time_out_truncates(recipe, moves):
    env, _, _ = started(recipe=recipe)
    ends = [env.step(WEST if move % 2 else EAST)[2:4] for move in range(moves)]
    assert ends == [(False, False)] * (moves - 1) + [(False, True)]


def test_the_shipped_policy_flies_the_environment_as_it_flies_when_planning():
    env, observation, info = started(mission=skeinway.load_mission(YARD), recipe="learned")
    policy, problem, positions = shipped_policy(), env.unwrapped.problem, [info["position"]]
    cells, _ = roll_out(policy, problem.lattice, problem.tasks.starts[0], problem.tasks.goals[0])
    for _ in cells[1:]:
        values = q_values(policy.design, policy.layers, observation)
        observation, _, terminated, _, info = env.step(best_action(values, info["action_mask"]))
        assert observation in env.observation_space
        positions.append(info["position"])
    assert (terminated, info["is_success"]) == (True, True)
    assert np.array_equal(positions, problem.lattice.points(cells))


def test_the_picture_shows_the_drone_the_goal_and_what_blocks_its_layer():
    env, _, _ = started(render_mode="rgb_array")
    env.step(EAST)
    frame = env.render()
    scale = frame.shape[1] // 31
    places = [(3, 2), (20, 20), (7, 11), (20, 26), (28, 2)]
    colours = [tuple(frame[int((30.5 - y) * scale), int((x + 0.5) * scale)]) for x, y in places]
    assert colours == [render.DRONE, render.GOAL, render.BLOCKED, render.BLOCKED, render.FREE]
    env.step(MOVES.tolist().index([0, 0, 1]))
    over_the_low_box = env.render()[int(4.5 * scale), int(20.5 * scale)]
    assert tuple(over_the_low_box) == render.BLOCKED_ELSEWHERE


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_native_vector_environment_does_as_gymnasiums_own_does(mode):
    recipe = skeinway.load_recipe("rndqn", impatient=True, patience=5)
    options = {"recipe": recipe, "random_starts": False}
    ours = gymnasium.make_vec(ROUTE, 3, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec(ROUTE, 3, "sync", {"autoreset_mode": mode}, **options)
    assert ours.reset(seed=0)[0] == pytest.approx(theirs.reset(seed=0)[0], abs=1e-6)
    ends = np.zeros(2)
    for actions in np.random.default_rng(0).integers(26, size=(100, 3)):
        (*mine, info), (*expected, expected_info) = ours.step(actions), theirs.step(actions)
        for field, expected_field in zip(mine, expected, strict=True):
            assert field.dtype == expected_field.dtype
            np.testing.assert_allclose(field, expected_field, atol=1e-4)
        assert np.array_equal(info["action_mask"], expected_info["action_mask"])
        for index in np.flatnonzero(expected_info.get("_final_obs", [])):
            assert info["_final_obs"][index]
            last = expected_info["final_obs"][index]
            assert info["final_obs"][index] == pytest.approx(last, abs=1e-6)
        ends += np.sum(mine[2:], axis=1)
    assert ends.all()


def test_vector_episodes_are_seeded_varied_and_work_with_wrappers():
    env = RecordEpisodeStatistics(gymnasium.make_vec(ROUTE, 64, render_mode="rgb_array"))
    first, other, again = (env.reset(seed=seed)[0] for seed in (1, 2, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert len(np.unique(first, axis=0)) > 32
    assert len(env.render()) == 64
    infos = [env.step(np.full(64, WEST))[-1] for _ in range(3)]
    assert infos[-1]["episode"]["l"].max() == 3


@pytest.mark.parametrize("action", [26, -1, 1.0, [1, 2], None])
def test_a_wrong_action_is_refused(action):
    with pytest.raises(skeinway.InputError, match="from 0 to 25"):
        started()[0].unwrapped.step(action)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_envs": 0}, "above 0"),
        ({"autoreset_mode": "Disabled"}, "'NextStep' or 'SameStep'"),
        ({"render_mode": "ansi"}, "rgb_array"),
        ({"recipe": "rndq"}, "Did you mean 'rndqn'"),
        ({"mission": "missing.yaml"}, "does not exist"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(skeinway.InputError, match=message):
        gymnasium.make_vec(ROUTE, **options)


def test_a_mission_needs_a_fly_step():
    with pytest.raises(skeinway.InputError, match="no fly step"):
        mission = replace(skeinway.load_mission(YARD), steps=(skeinway.Hold(seconds=1),))
        gymnasium.make(ROUTE, mission=mission)


def test_the_single_environment_needs_no_jax_and_loads_by_its_modules_name():
    script = (
        "import sys, gymnasium; sys.modules['jax'] = None;"
        f"env = gymnasium.make('skeinway:{ROUTE}'); env.reset(); env.step(0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
