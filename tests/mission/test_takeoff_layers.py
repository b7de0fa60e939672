"""Taking off from close or uneven pads, and landing on them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from skeinway import InputError, Land, Limits, Mission, Takeoff, World, load_mission, plan
from skeinway.shapes.flat_layouts import shape_offsets

CASES = Path(__file__).parent / "fleet_cases"


def case(name, vehicle="ideal"):
    return replace(load_mission(CASES / f"{name}.yaml"), vehicle=vehicle)


def up_and_down(mission):
    return replace(mission, steps=(mission.steps[0], Land()))


def layers_of(result):
    top = result.flight.positions([result.summary["steps"][0]["end_s"]])[0]
    return np.unique(top[:, 2].round(3))


def vertical_speeds(result):
    return result.flight.velocities(np.arange(0, result.flight.duration, 0.125))[..., 2]


def test_a_grid_takes_off_in_the_fewest_layers_though_a_figure_follows():
    mission = case("takeoff_land")
    heights = layers_of(plan(replace(mission, steps=mission.steps[:2])))
    assert len(heights) == 8
    assert heights[0] == 5
    assert heights[-1] < 19.5


def test_a_takeoff_keeps_to_ascent_and_a_landing_to_climb():
    speeds = vertical_speeds(plan(up_and_down(case("takeoff_land"))))
    assert (speeds.max(), speeds.min()) == pytest.approx((4, -2), rel=0.02)


def test_with_no_ascent_both_keep_to_climb():
    speeds = vertical_speeds(plan(up_and_down(case("takeoff_climb4"))))
    assert (speeds.max(), speeds.min()) == pytest.approx((4, -4), rel=0.02)


@pytest.mark.parametrize("jerk", [0.5, 3.0])
def test_layers_keep_a_limit_on_jerk(jerk):
    mission = up_and_down(case("takeoff_land"))
    result = plan(replace(mission, limits=replace(mission.limits, jerk=jerk)))
    assert jerk / 3 < result.summary["max_jerk_m_s3"] <= jerk


@pytest.mark.parametrize("vehicle", ["ideal", "arducopter"])
@pytest.mark.parametrize("name", ["pitch_1m", "uneven", "rooftop"])
def test_the_fleet_returns_to_its_pads(name, vehicle):
    mission = case(name, vehicle)
    flight = plan(mission).flight
    first, last = flight.positions([0, flight.duration])
    assert first == pytest.approx(mission.at + mission.offsets, abs=1e-3)
    assert last == pytest.approx(first, abs=1e-3)


def test_pads_half_a_metre_apart_fit_under_the_ceiling():
    result = plan(case("pads05_any"))
    assert len(layers_of(result)) <= 38


def test_a_heap_of_pads_is_refused_at_once():
    pads, limits = shape_offsets("grid", 10_000, 0.05), Limits(pad_separation=0.05)
    with pytest.raises(InputError, match=r"step 1 \(takeoff\).*of layers, above the ceiling"):
        plan(Mission(World(), limits, np.zeros(3), pads, (Takeoff(5),)))
