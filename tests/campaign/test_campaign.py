"""A share of the campaign in docs/checking.md, and proof that its judge can fail."""

import json
from dataclasses import replace

import numpy as np
import pytest

import skeinway
from skeinway.planning import plan as planning
from tests.campaign import decoders, trial
from tests.campaign.missions import Case, map_of
from tests.campaign.reference import Samples, Scene, broken, excesses
from tests.campaign.shows import Show
from tests.campaign.sites import KINDS
from tests.campaign.steps import misshapen, missteps

SEEDS = range(26)


@pytest.mark.parametrize("seed", SEEDS)
def test_what_is_written_keeps_its_limits_and_what_is_refused_is_impossible(seed, tmp_path):
    assert trial.run(seed, tmp_path).faults == []


def test_an_indoor_show_from_uneven_pads_has_one_level(tmp_path):
    case = Show(4250, tmp_path)
    assert (case.vehicle, case.takes_off, case.scene.doubt > 0) == ("crazyflie", True, True)
    result = trial.run(4250, tmp_path)
    assert (result.outcome, result.faults) == ("verified", [])


def test_the_share_has_every_kind_of_map():
    assert set(map(map_of, SEEDS)) == set(KINDS)


def is_found(fault, seeds, folder):
    return any(fault in each for seed in seeds for each in trial.run(seed, folder).faults)


def seeds_with(kind, below=200):
    return [seed for seed in range(below) if map_of(seed) == kind and not trial.is_show(seed)]


def test_a_planner_that_ignores_the_map_is_found_out(tmp_path, monkeypatch):
    def plan_blindly(mission, **options):
        world = mission.world
        bare = skeinway.World([], world.bounds, world.origin, terrain=world.terrain)
        return planning.plan(replace(mission, world=bare), **options)

    monkeypatch.setattr(skeinway, "plan", plan_blindly)
    assert is_found("flight.skyc breaks {'clearance'", range(1, 6), tmp_path)


@pytest.mark.parametrize(
    ("kind", "maker"),
    [
        ("tif terrain", "elevation.unknown_columns"),
        ("ply shell", "scans.shell_of_points"),
    ],
)
def test_a_reader_that_leaves_out_obstacles_is_found_out(kind, maker, tmp_path, monkeypatch):
    monkeypatch.setattr(f"skeinway.maps.{maker}", lambda *arguments: [])
    assert is_found("flight.skyc breaks {'clearance'", seeds_with(kind), tmp_path)


def test_a_reader_that_leaves_a_gap_in_a_scan_open_is_found_out(tmp_path, monkeypatch):
    def crosses_a_gap(seed):
        case = Case(seed, tmp_path)
        middle = (case.start + case.goal)[None] / 2
        return "a gap in a scan" in case.features and case.scene.solids[0].distances(middle) < 2

    monkeypatch.setattr("skeinway.maps.elevation.unknown_columns", lambda *arguments: [])
    seeds = filter(crosses_a_gap, seeds_with("pcd points", 20_000))
    assert is_found("flight.skyc breaks {'clearance'", seeds, tmp_path)


def test_a_show_that_is_written_for_another_earth_is_found_out(tmp_path, monkeypatch):
    monkeypatch.setattr("skeinway.formats.flights.show.sphere.METRES_PER_DEGREE", 111_000.0)
    assert is_found("(fly) is out in", seeds_with("geojson"), tmp_path)


def test_a_check_that_passes_everything_is_found_out(tmp_path, monkeypatch):
    check = skeinway.check
    monkeypatch.setattr(skeinway, "check", lambda *a, **k: replace(check(*a, **k), violations=()))
    assert is_found("check misses", range(3), tmp_path)


@pytest.mark.parametrize(("miss", "faults"), [(2.01, set()), (1.99, {"separation"})])
def test_one_brief_meeting_among_150_drones_is_found(miss, faults):
    places = np.argwhere(np.ones((149, 1, 1))) * 4.0 + (0, 0, 10)
    ways = [np.array([place, place]) for place in places]
    ways.append(places[-1] + [(miss, -20, 0), (miss, 20, 0)])
    flight = Samples([decoders.legs(np.array([0, 5.0]), way) for way in ways])
    scene = Scene({"separation": 2, "pad_separation": 1, "ceiling": 20, "min_altitude": 1})
    assert set(broken(excesses(flight, scene), scene)) == faults


def loaded(case, **keys):
    case.document |= keys
    case.file.write_text(json.dumps(case.document))
    return skeinway.load_mission(case.file)


@pytest.mark.parametrize("name", ["text", "svg", "image", "mesh", "csv"])
def test_a_mirrored_or_shrunken_picture_is_found_out(name, tmp_path):
    case = Show(0, tmp_path)
    keys = case.shape(name) | {"facing": "south"} | ({"text": "L"} if name == "text" else {})
    keys.pop("font", None)
    fleet = {"at": case.document["fleet"]["at"], "count": 20}
    offsets = loaded(case, fleet=fleet, steps=[{"form": keys}]).steps[0].offsets
    assert max(misshapen(offsets, keys, case.spacing).values()) < 0.03
    assert misshapen(offsets * (-1, 1, 1), keys, case.spacing)["picture"]
    assert misshapen(offsets / 4, keys, case.spacing)["spacing"] > 0.1


def test_each_step_that_is_flown_otherwise_is_found_out(tmp_path):
    case = Show(0, tmp_path)
    case.scene, case.takes_off = Scene(case.limits, has_pads=True), True
    steps = [
        ("takeoff", {"height": 8}, {"height": 8.1}),
        ("fly", {"to": [5, 0, 9]}, {"to": [5, 0.1, 9]}),
        ("spin", {"degrees": 90}, {"degrees": -90}),
        ("form", {"shape": "line", "at": [5, 0, 9]}, {"at": [5, 0, 9.1]}),
        ("hold", {"seconds": 1}, {"seconds": 1.125}),
        ("land", {"pads": "here"}, {"pads": "any"}),
    ]
    flown, fleet = [{kind: keys} for kind, keys, _ in steps], {"at": [0, 0, 0], "count": 3}
    result = skeinway.plan(loaded(case, world={}, fleet=fleet, steps=flown))
    result.save(tmp_path / "out", report=False)
    flight = decoders.skyc(tmp_path / "out/flight.skyc", case.scene)
    assert missteps(case, flight, result.summary["steps"]) == []
    for index, (kind, keys, other) in enumerate(steps):
        case.document["steps"] = [*flown[:index], {kind: keys | other}, *flown[index + 1 :]]
        assert f"({kind})" in missteps(case, flight, result.summary["steps"])[0]
