import json
import subprocess
import sys
import zlib
from dataclasses import asdict, fields, replace

import numpy as np
import pytest

from skeinway.core.errors import InputError
from skeinway.formats.training.weights import read_weights
from skeinway.learning.dqn.trainer import Round, Training
from skeinway.learning.inference.greedy import GreedyPolicy
from skeinway.learning.inference.policy import roll_out
from skeinway.learning.mdp.tasks import Purpose, random_queries
from skeinway.learning.network import random_layers
from skeinway.learning.recipes import LEARNED, RECIPES
from skeinway.mission.load import load_mission
from skeinway.policies import store as agents
from skeinway.policies.jax_cache import delete_unusable_loops
from skeinway.policies.store import SHIPPED, policy_for, shipped_policy
from skeinway.search.astar import astar
from skeinway.world.obstacles import Box
from skeinway.world.random_worlds import random_scene
from tests.learning.lattices import GOAL, START, lattice_of, walled


def relative_length(policy, lattice, start, goal):
    """A route's length over the lattice optimum; infinite if it does not arrive."""
    cells, arrived = roll_out(policy, lattice, start, goal)
    lengths = [
        np.linalg.norm(np.diff(route, axis=0), axis=1).sum()
        for route in (cells, astar(lattice, start, goal))
    ]
    return lengths[0] / lengths[1] if arrived else np.inf


def test_the_shipped_weights_are_small_and_come_from_the_current_recipe():
    assert SHIPPED.stat().st_size < 2_000_000
    policy, record = read_weights(SHIPPED)
    recipe = record["recipe"] | {"design": asdict(policy.design)}  # Fills in unstated defaults.
    defaults = {field.name: field.default for field in fields(LEARNED)}
    assert json.loads(json.dumps(defaults | recipe)) == json.loads(
        json.dumps(LEARNED.description())
    )


def test_the_shipped_policy_finds_short_routes_in_unseen_clutter():
    ratios = []
    for number in range(20):
        rng = np.random.default_rng([Purpose.BENCHMARK, 1000, number])
        lattice = random_scene("clutter", rng, (47, 47, 23)).lattice()
        queries = zip(*random_queries(lattice, 5, rng), strict=True)
        ratios += [relative_length(shipped_policy(), lattice, *query) for query in queries]
    assert np.mean(ratios) < 1.07


def u_trap(top):
    sides = [Box((20, y, 0), (36, y + 1, top)) for y in (18, 41)]
    return [Box((35, 18, 0), (36, 42, top)), *sides]


@pytest.mark.parametrize("top", [0, 1, 4, 20])
@pytest.mark.parametrize(
    ("obstacles", "longest"),
    [([], 1.001), (u_trap(20), 2.0), ([Box((30.4, 12, 0), (30.41, 48, 20))], 1.5)],
    ids=["empty", "u-trap", "thin-wall"],
)
def test_the_shipped_policy_copes_at_any_height_of_lattice(obstacles, longest, top):
    lattice = lattice_of(*obstacles, size=(60, 60, top))
    assert relative_length(shipped_policy(), lattice, (25, 30, 0), (55, 31, top)) < longest


def test_the_shipped_policy_gives_up_on_a_goal_that_is_walled_off():
    cells, arrived = roll_out(shipped_policy(), walled(until=7), START, GOAL)
    assert not arrived
    assert len(cells) < 2 * LEARNED.design.patience


def test_flying_the_shipped_policy_does_not_import_jax():
    script = (
        "import sys; from skeinway import World, find_route;"
        "world = World([], [(0, 0, 0), (30, 30, 9)]);"
        "route = find_route(world, (1, 1, 1), (28, 20, 8), planner='learned');"
        "sys.exit(not route.unaided or 'jax' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.realdata
@pytest.mark.parametrize("step", [2, 4])
def test_the_shipped_policy_crosses_manhattan(shared, step):
    world = load_mission(shared / "missions/manhattan.yaml").world
    lattice = world.airspace(3.1, min_altitude=2.5, ceiling=40).lattice(step)
    ends = lattice.attach((-380, -50, 20)), lattice.attach((380, 290, 20))
    assert relative_length(shipped_policy(), lattice, *ends) < 1.15


@pytest.fixture
def trainings(monkeypatch, tmp_path):
    """Puts random weights in the place of training, and lists the recipes that were asked for."""
    asked = []

    def draw_weights(recipe, split, seed, progress):
        asked.append(recipe.name)
        policy = GreedyPolicy(
            recipe.design, random_layers(recipe.design, np.random.default_rng(seed))
        )
        return Training(policy, policy, [], Round(*[0] * len(Round._fields)))

    monkeypatch.setattr(agents, "train_agent", draw_weights)
    monkeypatch.setattr(agents, "cache_folder", lambda name: tmp_path / name)
    return asked


def test_an_agent_is_trained_once_for_each_lattice_query_recipe_and_seed(trainings, monkeypatch):
    first, again = (policy_for("tuned", walled(), START, GOAL, 0) for _ in range(2))
    assert (again.layers[0].weight == first.layers[0].weight).all()
    assert len(trainings) == 1
    policy_for("tuned", walled(5), START, GOAL, 0)
    policy_for("tuned", walled(), GOAL, START, 0)
    policy_for("tuned", walled(), START, GOAL, 1)
    monkeypatch.setitem(RECIPES, "tuned", replace(RECIPES["tuned"], batch=3))
    policy_for("tuned", walled(), START, GOAL, 0)
    monkeypatch.setattr(agents, "source_hash", lambda file: "edited")
    policy_for("tuned", walled(), START, GOAL, 0)
    assert len(trainings) == 6


def test_a_damaged_cache_entry_is_trained_again_and_mended(trainings, tmp_path):
    policy_for("dqn", walled(), START, GOAL)
    (entry,) = (tmp_path / "agents").iterdir()
    whole = entry.read_bytes()
    for damaged in (whole[:-100], whole[:-100] + bytes([whole[-100] ^ 1]) + whole[-99:]):
        entry.write_bytes(damaged)
        policy_for("dqn", walled(), START, GOAL)
        assert entry.read_bytes() == whole
    assert len(trainings) == 3


def test_a_compiled_loop_that_a_kill_cut_short_is_deleted(tmp_path):
    whole = zlib.compress(b"code")
    for name, entry in {"whole": whole, "short": whole[:-1], "empty": b""}.items():
        (tmp_path / f"{name}-cache").write_bytes(entry)
    delete_unusable_loops(tmp_path)
    assert [entry.name for entry in tmp_path.iterdir()] == ["whole-cache"]


def test_a_cache_that_cannot_be_written_does_not_stop_planning(trainings, tmp_path):
    (tmp_path / "agents").write_text("in the way")
    assert policy_for("ddqn", walled(), START, GOAL).design == RECIPES["ddqn"].design


def test_a_recipe_for_random_worlds_is_no_planner():
    with pytest.raises(InputError, match="not a planner"):
        policy_for("learned-small", walled(), START, GOAL)
