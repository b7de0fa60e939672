"""Whole studies. Training is tested once; elsewhere an agent with known routes takes its place."""

import csv
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace

import numpy as np
import pytest
from typer.testing import CliRunner

from skeinway import InputError
from skeinway.cli.main import app
from skeinway.learning.recipes import DQN, RNDQN
from skeinway.studies import agents, executors, rndqn, sweeps
from skeinway.studies.agents import agents_run
from skeinway.studies.baselines import lattice_run
from skeinway.studies.runs import Runner
from skeinway.studies.scenes import TEN_BOXES


def known_agent(scene, recipe, seed):
    """It flies the lattice optimum, after a hop up and down if it is DQN. Seed 1 never arrives."""
    route = lattice_run(scene)["route"]
    if recipe.name == "dqn":
        route = [route[0], np.add(route[0], (0, 0, 3)).tolist(), *route]
    curve = {
        "updates": [1, 2],
        "episodes": [10, 40 if recipe.name == "rndqn" else 20],
        "episode_reward": [0, 9],
        "trial_arrival": [0, 1],
    }
    return {
        "route": None if seed == 1 else route,
        "final_route": None,
        "route_seconds": 1,
        "training_seconds": 1,
        "curve": curve,
    }


def known_agents(scenes, recipe, first_seed, device):
    records = [known_agent(scene, recipe, seed) for seed, scene in enumerate(scenes, first_seed)]
    return {"agents": [record | {"device": f"{device} with {len(scenes)}"} for record in records]}


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.setattr(executors, "open_executor", lambda *_: ThreadPoolExecutor(1))
    monkeypatch.setattr(agents, "agents_run", known_agents)

    def run(*arguments):
        result = CliRunner().invoke(app, ["study", *arguments, "-o", str(tmp_path)])
        assert result.exit_code == 0, result.exception
        return {
            file.stem: list(csv.DictReader(file.read_text("utf-8").splitlines()))
            for file in tmp_path.glob("*.csv")
        }

    return run


def test_the_rndqn_study_judges_each_claim_on_the_routes_that_arrive(study, tmp_path):
    tables = study("rndqn", "--seeds", "3")
    fixed = {row["Method"]: row for row in tables["fixed-query"]}
    assert float(fixed["RNDQN"]["Arrives"]) == pytest.approx(2 / 3)
    assert float(fixed["DQN"]["Length"]) == pytest.approx(28.1168 + 6, abs=1e-4)
    claims = {row["Claim"]: (row["Ours"], row["Verdict"]) for row in tables["claims"]}
    ours, verdict = claims["Fixed query: RNDQN is shorter than DQN, by %"]
    assert (float(ours), verdict) == (pytest.approx(600 / 34.1168, abs=1e-3), "holds")
    sooner = claims["Random scenes: RNDQN converges sooner than DQN, by %"]
    assert sooner == ("-100.0", "does not hold: the reverse")
    assert len(tables["ablations"]) == 10
    for row in tables["learning"] + tables["ablations"]:
        assert float(row["Kept weights arrive"]) > 0.6 > float(row["Last weights arrive"])
    page = (tmp_path / "study.html").read_text("utf-8")
    assert page.count("data:image/png") == len(list(tmp_path.glob("*.png"))) == 2
    assert "37.72 (1.32)" in page


def test_the_formation_study_reports_hits_and_leaders_that_do_not_arrive(study, monkeypatch):
    monkeypatch.setattr(sweeps, "SWEEPS", {"mu": sweeps.SWEEPS["mu"]})
    tables = study("formation", "--seeds", "2")
    rows = {row["Followers"]: row for row in tables["followers"] if row["Leader"] == "DDQN"}
    assert rows["safe"]["Arrives"] == "0.5"
    assert rows["safe"]["Hit"] == "0 of 5" != rows["published"]["Hit"]
    verdicts = {row["Claim"]: row["Verdict"] for row in tables["claims"]}
    assert verdicts["Published followers hit nothing, in runs"] == "does not hold"
    turning = [float(row["turning_per_metre"]) for row in tables["sweep-runs"][:6]]
    lowered = float(tables["sweeps"][0]["It lowers S by, %"])
    assert lowered == pytest.approx(100 * (1 - turning[3] / max(turning)))


def test_each_ablation_changes_one_part():
    full = asdict(RNDQN)
    changes = [
        {name for name, value in asdict(recipe).items() if value != full[name]}
        for recipe in rndqn.ablations(RNDQN, DQN).values()
    ]
    assert changes == [{"reward"}] * 6 + [{"priority_exponent"}, {"noise", "epsilon"}, {"design"}]


def test_an_agent_that_does_not_arrive_gets_no_help_from_search():
    design = replace(DQN.design, hidden=(8,))
    untrained = replace(DQN, design=design, rounds=2, stretches_per_round=2, capacity=256, batch=8)
    (record,) = agents_run([TEN_BOXES], untrained, 0, "cpu")["agents"]
    assert record["route"] is record["final_route"] is None
    assert record["curve"]["moves"] == (64, 128)
    assert record["device"].startswith("CPU, JAX ")


def test_a_gpu_trains_seeds_in_batches_and_reuses_no_run_of_a_cpu(study, tmp_path, monkeypatch):
    monkeypatch.setattr(agents, "SEEDS_A_BATCH", 2)
    study("rndqn", "--quick", "--seeds", "3")
    runs = study("rndqn", "--quick", "--seeds", "3", "--device", "cuda")["runs"]
    assert [(r["seed"], r["arrived"], r["device"]) for r in runs if r["method"] == "DQN"] == [
        ("0", "True", "cuda with 2"),
        ("1", "False", "cuda with 2"),
        ("2", "True", "cuda with 1"),
    ]
    assert "Trained on: cuda with 1; cuda with 2." in (tmp_path / "study.html").read_text("utf-8")


def test_a_missing_device_is_refused_before_any_other_run(tmp_path):
    with ThreadPoolExecutor(1) as executor, pytest.raises(InputError, match="no 'abacus' device"):
        rndqn.rndqn_study(Runner(tmp_path, executor), 1, quick=True, device="abacus")
    assert not any(tmp_path.iterdir())


def test_an_output_that_is_a_file_is_refused_untouched(tmp_path):
    (file := tmp_path / "taken").write_text("mine")
    result = CliRunner().invoke(app, ["study", "rndqn", "-o", str(file)])
    assert (result.exit_code, file.read_text()) == (2, "mine")
    assert "Cannot keep runs" in result.output
