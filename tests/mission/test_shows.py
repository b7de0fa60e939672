import re

import numpy as np
import pytest

import skeinway
from skeinway import InputError, NoFlightError
from tests import naive

AIR = "fleet: {at: [0, 0, 20], count: 9, spacing: 5}\n"
PADS = "fleet: {at: [0, 0, 0], count: 25, spacing: 1.5}\n"
POLE = "world: {obstacles: [cylinder: {base: [40, 1, 0], radius: 1, height: 200}]}\n"
GAP = """world:
  bounds: [[-30, -30, 0], [110, 30, 40]]
  obstacles:
  - box: {min: [40, -30, 0], max: [41, -4, 40]}
  - box: {min: [40, 4, 0], max: [41, 30, 40]}
"""


@pytest.fixture
def plan(tmp_path):
    def plan(head, *steps):
        (tmp_path / "show.yaml").write_text(head + "steps:\n" + "".join(f"- {s}\n" for s in steps))
        return skeinway.plan(skeinway.load_mission(tmp_path / "show.yaml"))

    return plan


def methods(result):
    return [step["method"] for step in result.summary["steps"]]


def ends(result):
    return result.flight.positions([0, result.flight.duration])


def test_a_show_from_pads_to_pads(plan):
    result = plan(
        PADS,
        "takeoff: {height: 10}",
        "form: {shape: sphere, at: [0, 0, 40], color: gold, name: ball}",
        "spin: {degrees: 90}",
        "hold: {seconds: 4}",
        "form: {shape: circle}",
        "land",
    )
    assert result.launchable
    assert methods(result) == ["vertical", "straight", "rigid", "rest", "straight", "straight"]
    assert [cue.name for cue in result.flight.cues][:2] == ["takeoff", "ball"]
    first, last = ends(result)
    assert sorted(map(tuple, first.round(4))) == sorted(map(tuple, last.round(4)))
    held = result.summary["steps"][3]["start_s"] + 1
    radii = np.linalg.norm(result.flight.positions([held])[0] - (0, 0, 40), axis=1)
    assert np.ptp(radii) < 0.15 * radii.mean()
    assert (result.flight.colours([held, held + 8]) == (255, 215, 0)).all()


def test_each_drone_can_land_on_its_own_pad(plan):
    steps = "takeoff: {height: 10}", "form: {shape: sphere, at: [0, 0, 40]}", "spin: {degrees: 180}"
    first, last = ends(plan(PADS, *steps, "land: {pads: own}"))
    assert last == pytest.approx(first, abs=1e-5)


@pytest.mark.parametrize(
    "step",
    [
        "fly: {to: [80, 0, 20], keep_shape: true, TIME}",
        "fly: {to: [80, 0, 20], keep_shape: false, TIME}",
        "form: {shape: circle, TIME}",
        "spin: {TIME}",
        "land: {TIME}",
    ],
)
def test_a_step_takes_the_time_it_is_given_or_names_the_least(plan, step):
    def timed(time):
        return plan(POLE + AIR, "hold: {seconds: 2}", step.replace("TIME", time))

    assert timed("seconds: 60").flight.duration == 62
    assert timed("until: 45.5").flight.duration == 45.5
    assert timed("until: 1:05.5").flight.duration == 65.5
    with pytest.raises(InputError, match="too soon for step 2") as refusal:
        timed("until: 3")
    least = re.search(r"least that works is '(until: (.*))'", str(refusal.value))
    assert timed(least[1]).flight.duration == float(least[2])
    with pytest.raises(InputError, match="too soon"):
        timed(f"until: {float(least[2]) - 0.125}")


def test_a_formation_is_rigid_where_that_is_short_and_flows_where_it_is_not(plan):
    rigid = plan(POLE + AIR, "fly: {to: [80, 0, 20]}")
    positions = rigid.flight.positions(np.linspace(0, rigid.flight.duration, 50))
    assert np.ptp(positions - positions[:, :1], axis=0).max() < 1e-5
    assert methods(plan(GAP + AIR, "fly: {to: [80, 0, 20]}")) == ["prioritised"]
    (leg,) = plan(GAP + AIR, "fly: {to: [80, 0, 20], keep_shape: false}").summary["legs"]
    assert leg["method"] == "followers"
    assert leg["max_shape_error_m"] > 3
    assert leg["max_shape_error_m"] > 2 * leg["mean_shape_error_m"] > 0
    with pytest.raises(NoFlightError, match="keep_shape"):
        plan(GAP + AIR, "fly: {to: [80, 0, 20], keep_shape: true}")


def test_a_change_of_shape_goes_round_what_is_in_the_way(plan):
    result = plan(GAP + AIR, "form: {shape: circle, at: [80, 0, 20]}")
    assert methods(result) == ["prioritised"]
    assert ends(result)[1].mean(axis=0) == pytest.approx((80, 0, 20), abs=0.5)


def test_a_triangle_flies_tip_first(plan):
    fleet = "fleet: {at: [0, 0, 20], count: 3, shape: triangle, spacing: 6}\n"
    flight = plan(fleet, "fly: {to: [-200, 0, 20], face_heading: true}").flight
    for positions in flight.positions([flight.duration / 2, flight.duration]):
        offsets = positions - positions.mean(axis=0)
        assert offsets[offsets[:, 0].argmin()] == pytest.approx((-6 / np.sqrt(3), 0, 0), abs=0.2)


def test_colours_stay_with_their_slots_when_drones_swap(plan):
    fleet = "fleet: {at: [0, 0, 20], count: 49, spacing: 3.5,"
    fleet += " gradient: {colors: [red, blue], along: y}}\n"
    result = plan(GAP + fleet, "fly: {to: [90, 0, 20]}")
    positions, colours = ends(result), result.flight.colours([0, result.flight.duration + 1])
    assert np.abs(positions[1, :, 1] - positions[0, :, 1]).max() > 3
    assert colours[..., 2] == pytest.approx((positions[..., 1] + 10.5) / 21 * 255, abs=1.5)


def test_a_light_step_fades_and_holds(plan):
    steps = "light: {color: black, fade: 0}", "light: {colors: [red, '#00f'], fade: 2, seconds: 5}"
    flight = plan(AIR, *steps).flight
    assert flight.duration == 5
    expected = [[[128, 0, 0], [0, 0, 128]], [[255, 0, 0], [0, 0, 255]]]
    assert flight.colours([1, 4])[:, :2] == pytest.approx(np.array(expected), abs=3)


def test_downwash_keeps_drones_from_flying_over_each_other(plan):
    steps = "takeoff: {height: 10}", "form: {shape: cube, at: [80, 0, 22]}", "land"
    flight = plan(
        GAP.replace("40]", "80]") + "limits: {downwash: 2}\n" + PADS.replace("25", "8"), *steps
    ).flight
    positions = flight.positions(np.arange(0, flight.duration, 0.1))
    aloft = positions[(positions[..., 2] >= 2.5).all(axis=1)]
    assert naive.separation(aloft / (1, 1, 2)) >= 3


@pytest.mark.parametrize(
    ("head", "step", "error", "cause"),
    [
        (AIR, "hold: {}", InputError, "say how long"),
        (AIR, "hold: {until: 1:5}", InputError, "minutes and seconds"),
        (AIR, "hold: {seconds: 1, until: 2}", InputError, "not both"),
        (AIR, "light: {color: glod}", InputError, "Did you mean 'gold'"),
        (AIR, "light:\n    color: #ff0000", InputError, "Put quotes"),
        (AIR, "form: {shape: sphere, at: [0, 0, 3]}", InputError, "below the minimum altitude"),
        (AIR, "form: {shape: circle, spacing: 2}", InputError, "closer than the separation"),
        (AIR + POLE.replace("40, 1", "8.5, 0"), "spin", NoFlightError, "no room"),
        (AIR + "limits: {endurance: 60}\n", "hold: {seconds: 61}", NoFlightError, "60 s"),
    ],
)
def test_a_show_that_cannot_be_flown_names_the_cause(plan, head, step, error, cause):
    with pytest.raises(error, match=cause):
        plan(head, step)


@pytest.mark.parametrize(
    ("fleet", "steps"),
    [
        ("{at: [-100, 0, 10], offsets: [[98, 0, 0], [102, 0, 0]]}", []),
        (
            "{at: [0, 0, 0], count: 2, shape: line, spacing: 4}",
            [
                "takeoff: {height: 10}",
                "fly: {to: [0, 90, 10]}",
                "land: {}",
                "takeoff: {height: 10}",
            ],
        ),
    ],
    ids=["off its leader", "back above its pads"],
)
def test_a_wide_shape_forms_round_a_pole_wherever_the_fleet_is(plan, fleet, steps):
    pole = "world: {obstacles: [cylinder: {base: [15, 0, 0], radius: 2, height: 60}]}\n"
    result = plan(f"{pole}fleet: {fleet}\n", *steps, "form: {shape: line, spacing: 80}")
    assert methods(result)[-1] == "prioritised"
    np.testing.assert_allclose(ends(result)[1], [(-40, 0, 10), (40, 0, 10)], atol=1e-5)


def test_a_landing_counts_the_way_home_and_the_descent(plan):
    fleet = "fleet: {at: [0, 0, 0], count: 4, spacing: 5}\n"
    result = plan(fleet, "takeoff: {height: 10}", "fly: {to: [30, 0, 10]}", "land: {}")
    assert result.summary["steps"][-1]["mean_drone_length_m"] == pytest.approx(40)
    result = plan(fleet, "takeoff: {height: 10}", "land: {pads: own}")
    assert methods(result) == ["vertical", "vertical"]


def test_a_lone_drone_goes_back_to_its_own_pad_by_a_route(plan):
    head = POLE + "fleet: {at: [0, 0, 0]}\n"
    result = plan(head, "takeoff: {height: 10}", "fly: {to: [80, 2, 10]}", "land: {pads: own}")
    assert methods(result) == ["vertical", "rigid", "rigid"]
    assert np.allclose(*ends(result))
