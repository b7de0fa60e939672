"""Missions whose drones are planned one by one: own goals, crowds, and flights from the pads."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

import skeinway
from skeinway import Fly, InputError

ROW = "fleet: {at: [0, 0, 20], offsets: [[0, 0, 0], [0, 6, 0], [0, 12, 0]]}\n"
GOALS = [[40, 12, 20], [40, 6, 25], [40, 0, 20]]
WINDOW = """world:
  bounds: [[-80, -40, 0], [80, 40, 40]]
  obstacles:
  - box: {min: [-1, -40, 0], max: [1, -3, 40]}
  - box: {min: [-1, 3, 0], max: [1, 40, 40]}
  - box: {min: [-1, -3, 0], max: [1, 3, 17]}
  - box: {min: [-1, -3, 23], max: [1, 3, 40]}
"""


@pytest.fixture
def load(tmp_path):
    def load(head, *steps):
        (tmp_path / "m.yaml").write_text(head + "steps:\n" + "".join(f"- {s}\n" for s in steps))
        return skeinway.load_mission(tmp_path / "m.yaml")

    return load


def ends(result):
    return result.flight.positions([0, result.flight.duration])


def seconds(step):
    return step["end_s"] - step["start_s"]


@pytest.mark.parametrize("vehicle", ["ideal", "arducopter"])
def test_goal_i_is_for_drone_i_whatever_slot_it_is_in(load, vehicle):
    reversal = "form: {shape: line, at: [-20, 6, 20]}", "spin: {degrees: 180}"
    result = skeinway.plan(
        load(f"{ROW}vehicle: {vehicle}\n", *reversal, f"fly: {{goals: {GOALS}}}")
    )
    np.testing.assert_allclose(ends(result)[1], GOALS, atol=0.01)


@pytest.mark.parametrize(
    "text",
    [
        "40,12,20\n40,6,25\n40,0,20\n",
        "\ufeffx;y;z\r\n40,0;12;20\r\n40;6;25\r\n40;0;20\r\n",
        "Name,x_m,y_m,z_m\na,40,12,20\nb,40,6,25\nc,40,0,20\n",
    ],
)
def test_goals_come_from_a_csv(load, tmp_path, text):
    (tmp_path / "goals.csv").write_text(text)
    assert load(ROW, "fly: {goals: {file: goals.csv}}").steps[0].goals.tolist() == GOALS


@pytest.mark.parametrize(
    ("text", "message"),
    [("y,x,z\n1,2,20\n", "has 'y' as column"), ("lat,lon,alt\n47,8,20\n", "in degrees")],
)
def test_a_csv_of_goals_is_not_misread(load, tmp_path, text, message):
    (tmp_path / "goals.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        load(ROW, "fly: {goals: {file: goals.csv}}")


@pytest.mark.parametrize(
    ("head", "step", "message"),
    [
        ("", f"{{goals: {GOALS[:2]}}}", "one goal a drone: 3, and not 2"),
        ("", f"{{goals: {GOALS}, to: [0, 0, 30]}}", "Leave out 'to'"),
        ("", f"{{goals: {[GOALS[0]] * 3}}}", "separation"),
        ("", "{}", "'to' is missing"),
        ("sensing:\n", f"{{goals: {GOALS}}}", "Leave out 'sensing'"),
    ],
)
def test_faulty_goals_are_refused_with_the_cause(load, head, step, message):
    with pytest.raises(InputError, match=message):
        skeinway.plan(load(ROW + head, f"fly: {step}"))


@pytest.mark.parametrize("timing", ["", ", seconds: 30"])
def test_drones_keep_their_goals_among_moving_obstacles(load, timing):
    track = "[{time: 0, at: [20, 6, 21]}, {time: 900, at: [20, 7, 21]}]"
    head = f"{ROW}vehicle: ideal\nworld: {{moving: [sphere: {{radius: 5, track: {track}}}]}}\n"
    result = skeinway.plan(load(head, f"fly: {{goals: {GOALS}{timing}}}"))
    np.testing.assert_allclose(ends(result)[1], GOALS, atol=0.01)
    assert result.flight.duration == 30 if timing else result.flight.duration < 15


def test_a_crowd_passes_a_single_lane_at_speed(load):
    head = f"{WINDOW}vehicle: ideal\nfleet: {{at: [-40, 0, 20], count: 49}}\n"
    mission = load(head, "fly: {to: [40, 0, 20]}")
    result = skeinway.plan(mission)
    with pytest.raises(InputError, match="1 offsets, but its 'lit' has 49"):
        replace(mission, offsets=mission.offsets[:1])
    lone = skeinway.plan(replace(mission, offsets=mission.offsets[:1], lit=None)).flight.duration
    assert result.summary["steps"][0]["method"] == "prioritised"
    assert not result.summary["legs"][0]["unaided"]
    assert result.flight.duration <= 1.5 * (lone + 48 * 3 / 8)
    before, after = ends(result)
    assert KDTree(after).query(np.add(before, (80, 0, 0)))[0].max() < 0.01


@pytest.mark.parametrize("pads", ["any", "own"])
def test_with_flow_drones_fly_straight_between_pads_and_figure(load, pads):
    head = "vehicle: ideal\nflow: true\nfleet: {at: [0, 0, 0], count: 100, spacing: 1.2}\n"
    steps = "takeoff: {height: 6}", "form: {text: HI, at: [0, 20, 70]}", "hold: {seconds: 1}"
    result = skeinway.plan(load(head, *steps, f"land: {{pads: {pads}}}"))
    takeoff, form, _, land = result.summary["steps"]
    assert result.summary["launchable"]
    assert seconds(takeoff) + seconds(form) <= 1.2 * form["bound_s"]
    assert seconds(land) <= 1.25 * land["bound_s"]
    before, after = ends(result)
    assert np.allclose(before, after, atol=0.01) == (pads == "own")


def test_a_figure_too_low_to_fly_to_straight_is_reached_through_the_layers(load):
    head = "vehicle: ideal\nflow: true\nfleet: {at: [0, 0, 0], count: 9}\n"
    steps = "takeoff: {height: 4}", "form: {shape: circle, plane: horizontal, at: [20, 0, 4]}"
    assert skeinway.plan(load(head, *steps)).summary["steps"][0]["method"] == "vertical"


def test_goals_from_python(load):
    mission = replace(load(ROW, "hold: {seconds: 1}"), steps=(Fly(goals=GOALS),))
    np.testing.assert_allclose(ends(skeinway.plan(mission))[1], GOALS, atol=0.01)


@pytest.mark.realdata
@pytest.mark.parametrize(("name", "most"), [("streets_200", 260), ("movers60_100", 80)])
def test_fleets_that_followers_could_not_fly_arrive(shared, name, most):
    mission = skeinway.load_mission(shared / f"cases/fleets/{name}.yaml")
    result = skeinway.plan(replace(mission, vehicle="ideal"))
    assert seconds(result.summary["steps"][1]) <= most
