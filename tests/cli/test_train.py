import csv
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from skeinway.cli.main import app
from skeinway.formats.training.weights import read_weights
from skeinway.learning.dqn.trainer import Trainer
from skeinway.learning.recipes import LEARNED, RECIPES
from tests.learning.lattices import QUICK

MISSION = """
world:
  bounds: [[0, 0, 0], [30, 12, 6]]
  obstacles: [{box: {min: [12, 0, 0], max: [14, 6, 6]}}]
limits: {clearance: 0.5}
fleet: {at: [2, 2, 4]}
steps: [{fly: {to: [26, 2, 4]}}]
seed: 7
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A working folder with a mission, and an earlier result in out/."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(RECIPES, "tuned", QUICK)
    (tmp_path / "m.yaml").write_text(MISSION)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/weights.safetensors").write_text("earlier")
    return tmp_path


def train(arguments):
    return CliRunner().invoke(app, ["train", *arguments.split()])


def output(folder):
    return {path.name: path.read_bytes() for path in (folder / "out").glob("[!.]*")}


def test_training_writes_a_curve_and_weights_that_the_seed_decides(folder):
    result = train("m.yaml --recipe tuned -o out")
    assert result.exit_code == 0
    assert "Trained for 1,600 updates" in result.stdout
    rows = list(csv.DictReader(output(folder)["curve.csv"].decode().splitlines()))
    assert [row["updates"] for row in rows] == ["400", "800", "1200", "1600"]
    policy, record = read_weights("out/weights.safetensors")
    assert (policy.design, record["seed"], record["recipe"]["rounds"]) == (QUICK.design, 7, 4)

    train("m.yaml --recipe tuned -o same/seed --seed 7")
    train("m.yaml --recipe tuned -o other --seed 8")
    same = (folder / "same/seed/weights.safetensors").read_bytes()
    assert same == output(folder)["weights.safetensors"]
    other = read_weights("other/weights.safetensors").policy
    assert (other.layers[0].weight != policy.layers[0].weight).any()


def test_the_shipped_recipe_trains_on_a_cpu_when_scaled_down(monkeypatch):
    sizes = {"environments": 16, "batch": 32, "capacity": 512, "stretches_per_round": 2}
    design = replace(LEARNED.design, hidden=(16,))
    small = replace(LEARNED, design=design, worlds=(("forest", 2),), rounds=1, **sizes)
    monkeypatch.setitem(RECIPES, "learned", small)
    assert train("--recipe learned -o out").exit_code == 0
    policy, record = read_weights("out/weights.safetensors")
    assert (policy.design, record["updates"]) == (design, 24)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("m.yaml --recipe tunde -o out", "Did you mean 'tuned'"),
        ("--recipe rndqn -o out", "Name a mission file"),
        ("m.yaml --recipe learned -o out", "Leave the mission out"),
        ("missing.yaml --recipe tuned -o out", "does not exist"),
        ("m.yaml --recipe tuned -o m.yaml/out", "it is a file"),
        ("m.yaml --recipe missing.yaml -o out", "recipe file 'missing.yaml' does not exist"),
        ("m.yaml --recipe tuned -o out --set bach=4", "Did you mean 'batch'"),
        ("m.yaml --recipe tuned -o out --seed -1", "--seed"),
        ("m.yaml --recipe tuned -o out --device tpu", "--device"),
    ],
)
def test_bad_input_exits_with_2_and_touches_nothing(folder, arguments, message):
    result = train(arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert output(folder) == {"weights.safetensors": b"earlier"}


def test_an_interruption_keeps_the_earlier_result(folder, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Trainer, "run_round", interrupt)
    assert train("m.yaml --recipe tuned -o out").exit_code == 130
    assert output(folder) == {"weights.safetensors": b"earlier"}
