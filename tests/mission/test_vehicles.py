"""Planning for a vehicle: within what it can track, and slowly where room is short."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import skeinway
from skeinway import InputError, Limits, check, load_mission, load_vehicle, plan
from skeinway.cli.main import app
from skeinway.core.motion import TICK, Pace, resample
from skeinway.trajectory.clocks import slowed_clock
from skeinway.trajectory.time_parameterisation import time_parameterise

CASES = Path(__file__).parent / "vehicle_cases"
REAL = "arducopter", "show-drone", "crazyflie"


def case(name, vehicle="arducopter"):
    return replace(load_mission(CASES / f"{name}.yaml"), vehicle=vehicle)


def written(tmp_path, text):
    (tmp_path / "mission.yaml").write_text(text)
    return load_mission(tmp_path / "mission.yaml")


@pytest.mark.parametrize("name", ["wall", "tight"])
def test_a_plan_for_the_ideal_vehicle_fails_on_the_stock_one(name):
    mission = case(name, "ideal")
    verdict = check(plan(mission).flight, mission.world, mission.limits, vehicle="arducopter")
    assert {violation.vehicle for violation in verdict.violations} == {"arducopter"}


@pytest.mark.parametrize("vehicle", REAL)
@pytest.mark.parametrize("name", ["wall", "tight", "slalom"])
def test_a_plan_keeps_within_its_vehicle_and_says_so(name, vehicle):
    result, figures = plan(case(name, vehicle)), load_vehicle(vehicle)
    assert result.summary["vehicle"] == vehicle
    assert result.summary["tracking"]["max_error_m"] > 0.05
    able = Limits(
        speed=figures.speed,
        climb=figures.descent,
        ascent=figures.ascent,
        acceleration=None,
        acceleration_xy=figures.acceleration_xy,
        acceleration_z=figures.acceleration_z,
    )
    assert check(result.flight, None, able).verified


@pytest.mark.parametrize("spacing", [1.05, 2.0, 2.95, 3.1, 3.2])
@pytest.mark.parametrize("vehicle", REAL)
def test_a_fleet_leaves_pads_of_any_spacing_and_returns(tmp_path, vehicle, spacing):
    fleet = f"fleet: {{at: [0, 0, 0], count: 9, spacing: {spacing}}}"
    steps = "steps: [takeoff: {height: 6}, hold: {seconds: 2}, land]"
    result = plan(written(tmp_path, f"vehicle: {vehicle}\n{fleet}\n{steps}"))
    assert result.launchable
    assert result.flight.duration < 120


@pytest.mark.parametrize("vehicle", REAL)
def test_a_pad_may_lie_a_hand_beyond_the_clearance(tmp_path, vehicle):
    world = "world: {obstacles: [box: {min: [2.1, -9, 0], max: [9, 9, 40]}]}"
    steps = "steps: [takeoff: {height: 10}, fly: {to: [-30, 0, 10]}, land]"
    text = f"vehicle: {vehicle}\n{world}\nfleet: {{at: [0, 0, 0]}}\n{steps}"
    assert plan(written(tmp_path, text)).verdict.tracking.min_clearance_m >= 2


def test_only_the_approach_to_a_wall_is_slowed():
    mission = case("wall", "show-drone")
    beside, away = plan(mission), plan(replace(mission, world=skeinway.World()))
    times = np.arange(0, beside.flight.duration, 0.25)
    assert beside.flight.duration > away.flight.duration + 3
    assert beside.verdict.max_speed_m_s > 7
    early = times[times < beside.summary["steps"][1]["start_s"] + 1]
    assert np.abs(beside.flight.positions(early) - away.flight.positions(early)).max() < 0.3


@pytest.mark.parametrize("seed", range(5))
def test_a_slowed_track_keeps_its_pace_and_its_rates(seed):
    random, pace = np.random.default_rng(seed), Pace(8.0, 2.0, 2.0, 0.7, 3.0)
    track = time_parameterise(random.uniform(0, 80, (4, 3)), pace)
    rates, first = np.ones(len(track) - 1), random.integers(len(track) - 30)
    rates[first : first + 20] = random.uniform(0.1, 0.8)
    clock = slowed_clock(rates, pace)
    slower = resample(track, clock)
    assert (slower[[0, -1]] == track[[0, -1]]).all()
    assert pace.shares_of_acceleration(np.diff(slower, 2, axis=0) / TICK**2).max() <= 1 + 1e-6
    during = (clock[:-1] >= first) & (clock[1:] <= first + 19)
    assert np.diff(clock)[during].max() <= rates.min() + 1e-9


@pytest.mark.parametrize("vehicle", REAL[:2])
def test_the_curve_leaves_the_firmware_the_time_for_its_take_off(vehicle):
    flight, times = plan(case("tight", vehicle)).flight, np.arange(0, 9, 0.01)
    crossing = times[(flight.positions(times)[..., 2] >= 2.5).any(axis=1)][0]
    assert 0 <= crossing - load_vehicle(vehicle).takeoff_lead < 1.5


def test_a_time_that_is_too_soon_names_the_vehicle_and_one_that_works(tmp_path):
    text = (CASES / "wall.yaml").read_text().replace("15]}", "15], until: 25}")
    assert plan(written(tmp_path, text + "vehicle: ideal")).summary["steps"][1]["end_s"] == 25
    with pytest.raises(InputError, match="'vehicle'") as refusal:
        plan(written(tmp_path, text))
    least = re.search(r"works is 'until: ([\d.]+)'", str(refusal.value))[1]
    result = plan(written(tmp_path, text.replace("until: 25", f"until: {least}")))
    assert result.summary["steps"][1]["end_s"] == float(least)


TO_THE_EDGE = "\nfleet: {at: [0, 0, 9]}\nsteps: [fly: {to: [30, 0, 20]}]\n"


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("limits: {ceiling: 20}", (30, 0, 19.87)),
        ("world: {bounds: [[-9, -9, 0], [30, 9, 40]]}", (29.87, 0, 20)),
    ],
)
def test_a_goal_at_the_ceiling_or_the_bounds_is_moved_just_inside(tmp_path, text, end):
    flight = plan(written(tmp_path, text + TO_THE_EDGE)).flight
    assert flight.positions(flight.duration)[0, 0] == pytest.approx(end, abs=1e-3)


def test_a_take_off_to_the_ceiling_returns_below_it(tmp_path):
    steps = "steps: [takeoff: {height: 20}, fly: {to: [30, 0, 9]}, land]"
    text = f"limits: {{ceiling: 20}}\nfleet: {{at: [0, 0, 0]}}\n{steps}"
    assert 19.8 < plan(written(tmp_path, text)).verdict.tracking.max_altitude_m <= 20


def test_a_goal_too_near_a_wall_to_hover_at_is_refused_with_one_that_works(tmp_path):
    text = "world: {obstacles: [box: {min: [32.02, -5, 0], max: [40, 5, 50]}]}" + TO_THE_EDGE
    assert plan(written(tmp_path, text + "vehicle: ideal")).verdict.verified
    with pytest.raises(InputError, match="'vehicle'") as refusal:
        plan(written(tmp_path, text))
    place = re.search(r"free position is (\[.*\])", str(refusal.value))[1]
    assert plan(written(tmp_path, text.replace("[30, 0, 20]", place))).verdict.verified


def test_a_mission_gives_a_preset_a_file_or_figures(tmp_path):
    (tmp_path / "my.param").write_text("WPNAV_ACCEL,400\n")

    def vehicle(entry):
        return written(
            tmp_path, f"{entry}\nfleet: {{at: [0, 0, 9]}}\nsteps: [hold: {{seconds: 1}}]"
        ).vehicle

    assert vehicle("").name == "arducopter"
    assert vehicle("vehicle: {preset: show-drone, speed: 5}") == load_vehicle("show-drone", speed=5)
    from_file = vehicle("vehicle: {file: my.param, error: 0.2}")
    assert (from_file.acceleration_xy, from_file.error) == (4, 0.2)
    with pytest.raises(InputError, match="Did you mean 'show-drone'"):
        vehicle("vehicle: showdrone")
    with pytest.raises(InputError, match="no figures"):
        vehicle("vehicle: {preset: ideal, speed: 5}")


def test_check_takes_the_vehicle_from_its_flag_then_the_mission_then_the_file(tmp_path):
    plan(case("wall", "ideal")).save(tmp_path, report=False, formats=["csv"])
    (tmp_path / "site.yaml").write_text((CASES / "wall.yaml").read_text() + "vehicle: show-drone")

    def judged(file, *options):
        run = CliRunner().invoke(app, ["check", str(tmp_path / file), "--json", *map(str, options)])
        return json.loads(run.stdout)["vehicle"], run.exit_code

    plain, stated = ("--mission", CASES / "wall.yaml"), ("--mission", tmp_path / "site.yaml")
    assert judged("flight.skyc", *plain) == ("ideal", 0)
    assert judged("flight.skyc", *stated) == ("show-drone", 1)
    assert judged("flight.skyc", *stated, "--vehicle", "arducopter") == ("arducopter", 1)
    assert judged("flight.csv.zip", *plain) == (None, 0)
    assert judged("flight.csv.zip", *plain, "--vehicle", "arducopter") == ("arducopter", 1)


def test_one_drone_flies_50_km_as_waypoints_and_its_run_is_kept_like_any(tmp_path):
    result = plan(written(tmp_path, (CASES / "far5.yaml").read_text().replace("5000", "50000")))
    with pytest.raises(skeinway.NoFlightError, match="Skybrush reaches"):
        result.save(tmp_path / "out")
    names = [path.name for path in result.save(tmp_path / "out", report=False, formats=["plan"])]
    assert names == ["flight.plan", "summary.json"]
    plan(case("wall")).save(tmp_path / "out", report=False)
    assert (tmp_path / "out/previous/flight.plan").exists()
    assert not (tmp_path / "out/flight.plan").exists()
