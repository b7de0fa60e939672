"""A share of the campaign in docs/checking.md, and proof that its judge can fail."""

from dataclasses import replace

import pytest

import skeinway
from skeinway.mission import planning
from tests.campaign import trial
from tests.campaign.missions import Case
from tests.campaign.sites import KINDS

SEEDS = range(40)


@pytest.mark.parametrize("seed", SEEDS)
def test_what_is_written_keeps_its_limits_and_what_is_refused_is_impossible(seed, tmp_path):
    assert trial.run(seed, tmp_path).faults == []


def test_the_share_has_every_kind_of_map(tmp_path):
    assert {Case(seed, tmp_path).map for seed in SEEDS} == set(KINDS)


def test_a_planner_that_ignores_the_map_is_found_out(tmp_path, monkeypatch):
    def plan_blindly(mission, **options):
        world = mission.world
        bare = skeinway.World([], world.bounds, world.origin, terrain=world.terrain)
        return planning.plan(replace(mission, world=bare), **options)

    monkeypatch.setattr(skeinway, "plan", plan_blindly)
    faults = [fault for seed in range(1, 6) for fault in trial.run(seed, tmp_path).faults]
    assert any("flight.skyc breaks {'clearance'" in fault for fault in faults)


def test_a_check_that_passes_everything_is_found_out(tmp_path, monkeypatch):
    check = skeinway.check
    monkeypatch.setattr(skeinway, "check", lambda *a, **k: replace(check(*a, **k), violations=()))
    faults = [fault for seed in range(3) for fault in trial.run(seed, tmp_path).faults]
    assert any("check misses" in fault for fault in faults)
