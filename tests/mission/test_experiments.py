import json
import math
import shutil
import struct
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from tensorboardX.proto.event_pb2 import Event
from typer.testing import CliRunner

import skeinway
from skeinway import Box, Fly, InputError, Limits, Mission, NoFlightError, World
from skeinway.cli.main import app
from skeinway.formats.training import checkpoint
from skeinway.formats.training.weights import encode_weights
from skeinway.learning.dqn.trainer import Trainer
from skeinway.learning.mdp.tasks import query_tasks
from skeinway.planning import train as experiments
from skeinway.planning.train import CHECKPOINT
from tests.faults import contents, filled, left_by_kills
from tests.learning.lattices import GOAL, START, always, walled


def crowding(gain):
    def crowding_penalty(step):
        return -gain * (step.obstacle_distances < 1.5).sum(-1)

    return crowding_penalty


WORLD = World([Box((12, 0, 0), (14, 6, 6))], [(0, 0, 0), (30, 12, 6)])
MISSION = Mission(
    WORLD, Limits(clearance=0.5), np.array([2.0, 2, 4]), np.zeros((1, 3)), (Fly((26, 2, 4)),)
)
RECIPE = skeinway.load_recipe(
    "rndqn",
    reward=[crowding(1.0)],
    hidden=[8],
    environments=8,
    batch=8,
    capacity=128,
    stretches_per_round=30,
    rounds=4,
)


def train_until(share, folder, **options):
    def stop(stage, done):
        if done >= share:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), pytest.MonkeyPatch.context() as patch:
        patch.setattr(experiments, "_WORK_PER_CHECKPOINT", 0)
        skeinway.train(MISSION, RECIPE, folder, progress=stop, **options)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    return folder, skeinway.train(MISSION, RECIPE, folder, tensorboard=True)


@pytest.fixture(scope="module")
def halted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("halted")
    train_until(0.5, folder)
    return folder


@pytest.fixture
def folder(halted, tmp_path):
    return shutil.copytree(halted, tmp_path / "run")


def test_a_users_term_is_the_reward_and_sees_the_obstacles(unbroken):
    assert min(scores.episode_reward for scores in unbroken[1].curve) < 0


def test_a_resumed_run_ends_as_an_unbroken_one_and_tidies_up(unbroken, folder):
    (folder / f".{CHECKPOINT}.0123abcd.partial").write_text("cut short")
    shares = []
    resumed = skeinway.train(
        MISSION, RECIPE, folder, resume=True, progress=lambda _, done: shares.append(done)
    )
    assert shares == [0.5, 0.75, 1.0]
    weights = "weights.safetensors"
    assert (folder / weights).read_bytes() == (unbroken[0] / weights).read_bytes()
    assert encode_weights(resumed.final, {}) == encode_weights(unbroken[1].final, {})
    for ours, theirs in zip(resumed.curve, unbroken[1].curve, strict=True):
        assert ours._replace(seconds=0) == theirs._replace(seconds=0)
    assert set(contents(folder)) == {weights, "curve.csv"}


@pytest.mark.parametrize("tensorboard", [False, True])
def test_a_kill_while_saving_keeps_the_earlier_run_and_mixes_none(folder, tensorboard):
    names = "weights.safetensors", "curve.csv", "tensorboard/events.out.tfevents.1.host"
    filled(folder, dict.fromkeys(names, b"old"))
    options = {"resume": True, "tensorboard": tensorboard}
    for state in left_by_kills(folder, lambda: skeinway.train(MISSION, RECIPE, folder, **options)):
        assert any(
            state.get(at + names[0]) == state.get(at + names[1]) == b"old"
            for at in ("", "previous/")
        )
        assert len({state[name] == b"old" for name in names if name in state}) == 1
        assert names[1] in state or CHECKPOINT in state
    assert len(contents(folder)) == 4 + tensorboard


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"resume": False}, "unfinished run"),
        ({"seed": 1}, "its seed is 0, not 1"),
        ({"recipe": skeinway.load_recipe(RECIPE, hidden=[9])}, r"its hidden is \[8\], not \[9\]"),
        ({"recipe": replace(RECIPE, reward=(crowding(2.0),))}, "its reward differs"),
        ({"mission": replace(MISSION, steps=(Fly((26, 9, 4)),))}, "its mission differs"),
        ({"mission": replace(MISSION, world=World([], WORLD.bounds))}, "its mission differs"),
    ],
)
def test_the_checkpoint_of_another_run_is_refused_and_kept(folder, change, message):
    before = (folder / CHECKPOINT).read_bytes()
    arguments = {"mission": MISSION, "recipe": RECIPE, "folder": folder, "resume": True}
    with pytest.raises(InputError, match=message):
        skeinway.train(**arguments | change)
    assert (folder / CHECKPOINT).read_bytes() == before


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[:-9],
        lambda data: data[:-1] + bytes([data[-1] ^ 1]),
        lambda data: encode_weights(always((1, 0, 0)), {}),
    ],
    ids=["cut", "flipped", "weights"],
)
def test_a_damaged_checkpoint_is_refused(folder, spoil):
    (folder / CHECKPOINT).write_bytes(spoil((folder / CHECKPOINT).read_bytes()))
    with pytest.raises(InputError, match="not a whole checkpoint"):
        skeinway.train(MISSION, RECIPE, folder, resume=True)


def test_a_checkpoint_of_another_version_is_refused(folder, monkeypatch):
    monkeypatch.setattr(checkpoint, "VERSION", 3)
    with pytest.raises(InputError, match="format version 2"):
        skeinway.train(MISSION, RECIPE, folder, resume=True)


def test_a_snapshot_that_lacks_an_array_is_refused():
    split = query_tasks(RECIPE.mdp, walled(), START, GOAL, 0)
    snapshot = Trainer(RECIPE, split, 0).snapshot()
    del snapshot.arrays["state.key"]
    with pytest.raises(InputError, match="do not fit"):
        Trainer(RECIPE, split, 0, snapshot=snapshot)


def test_a_run_that_diverges_leaves_no_checkpoint_in_the_way(folder, monkeypatch):
    def diverge(_):
        raise NoFlightError

    monkeypatch.setattr(Trainer, "run_round", diverge)
    with pytest.raises(NoFlightError):
        skeinway.train(MISSION, RECIPE, folder, resume=True)
    assert not contents(folder)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        (lambda step: 1.0 if step.arrived.any() else 0.0, "in the place of 'if'"),
        (lambda step: step.height, "no attribute 'height'"),
        (lambda step: step.move, r"shape \(5, 3\)"),
    ],
)
def test_a_term_that_cannot_train_is_named_before_anything_is_written(tmp_path, term, message):
    with pytest.raises(InputError, match=message):
        skeinway.train(MISSION, replace(RECIPE, reward=(term,)), tmp_path / "run")
    assert not list(tmp_path.iterdir())


def test_the_tensorboard_log_holds_the_curve(unbroken):
    (file,) = (unbroken[0] / "tensorboard").iterdir()
    data, losses = file.read_bytes(), {}
    while data:  # A record is its length, a checksum, an event and another checksum.
        end = 12 + struct.unpack("<Q", data[:8])[0]
        event, data = Event.FromString(data[12:end]), data[end + 4 :]
        for value in event.summary.value:
            assert math.isfinite(value.simple_value)
            if value.tag == "loss":
                losses[event.step] = value.simple_value
    assert losses == {scores.updates: scores.loss for scores in unbroken[1].curve}


def test_given_weights_fly_in_the_place_of_the_planners_own():
    world, ends = World([], [(0, 0, 0), (30, 30, 9)]), ((1, 5, 5), (28, 5, 5))
    east, north = always((1, 0, 0)), always((0, 1, 0))
    assert skeinway.find_route(world, *ends, weights=east).unaided
    aided = skeinway.find_route(world, *ends, weights=north, planner="learned")
    assert (aided.unaided, aided.planner) == (False, "learned")
    with pytest.raises(InputError, match="'astar' uses no weights"):
        skeinway.find_route(world, *ends, weights=east, planner="astar")


def test_plan_flies_the_weights_that_train_wrote_without_jax(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.yaml").write_text(
        "{world: {bounds: [[0, 0, 0], [30, 12, 6]]}, fleet: {at: [2, 2, 4]},"
        " steps: [{fly: {to: [26, 9, 4]}}], planner: search}"
    )
    (tmp_path / "r.yaml").write_text("{base: tuned, name: dqn, hidden: [32], stretch: 1}")
    training = "train m.yaml --recipe r.yaml --set rounds=3 -o agent --resume"
    result = CliRunner().invoke(app, training.split())
    assert "Trained for 900 updates" in result.stdout
    assert "holds no checkpoint" in result.stderr
    script = "import sys; sys.modules['jax'] = None; from skeinway.cli.main import app; app()"
    planning = "plan m.yaml --weights agent/weights.safetensors -o out --no-report --json"
    output = subprocess.check_output([sys.executable, "-c", script, *planning.split()])
    (leg,) = json.loads(output)["legs"]
    assert (leg["planner"], leg["unaided"]) == ("dqn", True)
