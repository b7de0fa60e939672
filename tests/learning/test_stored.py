"""Weights and checkpoints that version 0.1.0 wrote."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import skeinway
from skeinway.formats.training.weights import read_weights
from skeinway.learning.dqn.trainer import Trainer

STORED = Path(__file__).with_name("stored")
CHECKPOINT, WEIGHTS = "checkpoint.safetensors", "weights.safetensors"


def resume(name, folder, **options):
    shutil.copy(STORED / name / CHECKPOINT, folder)
    mission = replace(skeinway.load_mission(STORED / "mission.yaml"), vehicle="ideal")
    return skeinway.train(mission, STORED / name / "recipe.yaml", folder, resume=True, **options)


@pytest.mark.parametrize("name", ["tuned", "rndqn"])
def test_weights_open_whole(name):
    policy, record = read_weights(STORED / name / WEIGHTS)
    assert policy.design == skeinway.load_recipe(STORED / name / "recipe.yaml").design
    assert (record["recipe"]["name"], record["seed"]) == (name, 0)
    found = {
        f"layers.{number}.{part}": array
        for number, layer in enumerate(policy.layers)
        for part, array in layer._asdict().items()
    }
    np.testing.assert_equal(found, load_file(STORED / name / WEIGHTS))


def test_a_jax_checkpoint_resumes_to_the_weights_that_its_run_ended_with(tmp_path):
    shares = []
    training = resume("rndqn", tmp_path, progress=lambda _, done: shares.append(done))
    assert shares == [0.5, 0.75, 1.0]
    expected = read_weights(STORED / "rndqn" / WEIGHTS).policy
    for ours, theirs in zip(training.policy.layers, expected.layers, strict=True):
        np.testing.assert_allclose(ours.weight, theirs.weight, atol=1e-5)  # CPUs round apart.


def test_a_checkpoint_from_before_vehicles_is_refused_with_the_remedy(tmp_path):
    shutil.copy(STORED / "tuned" / CHECKPOINT, tmp_path)
    with pytest.raises(skeinway.InputError, match="needs 'vehicle: ideal'"):
        skeinway.train(STORED / "mission.yaml", STORED / "tuned/recipe.yaml", tmp_path, resume=True)


def test_a_numpy_checkpoint_resumes_with_all_its_state(tmp_path, monkeypatch):
    snapshots, run_round = [], Trainer.run_round

    def record_and_run(trainer):
        snapshots.append(trainer.snapshot())
        return run_round(trainer)

    monkeypatch.setattr(Trainer, "run_round", record_and_run)
    training = resume("tuned", tmp_path)
    assert [point.updates for point in training.curve] == [50, 100, 150, 200]
    assert len(snapshots) == 2
    stored, restored = load_file(STORED / "tuned" / CHECKPOINT), snapshots[0].arrays
    for name, array in stored.items():
        if not name.startswith(("state.optimiser", "state.key")):
            np.testing.assert_array_equal(restored[name.replace("walker", "state")], array)
    adam = "state.optimiser.1."
    assert restored[adam + "0.count"] == restored[adam + "1.count"] == 100
    parts = "0.weight", "0.bias", "1.weight", "1.bias"
    for new, old, factor in (("mu", "mean", 0.1), ("nu", "square", 0.001)):
        moment = np.concatenate([restored[f"{adam}0.{new}.means.{at}"].ravel() for at in parts])
        np.testing.assert_allclose(moment, factor * stored[f"state.optimiser.{old}"], rtol=1e-6)
