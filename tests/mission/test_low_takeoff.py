"""Take-offs that end below the height to which the firmware climbs by itself."""

import numpy as np
import pytest

from skeinway import Box, Fly, Land, Limits, Mission, NoFlightError, Takeoff, World, plan

ROOF = Box((-5, -5, 2), (12, 5, 3), "the roof")
WALL = Box((18, -40, 0), (20, 40, 4), "the wall")


def low(goal, *obstacles, drones=1, vehicle="arducopter"):
    world = World(obstacles, bounds=((-20, -20, 0), (60, 20, 30)))
    offsets = np.outer(np.arange(drones), (3.0, 0, 0))
    limits = Limits(clearance=0.5, separation=2, min_altitude=0.5)
    steps = Takeoff(1), Fly(np.array(goal, float)), Land(pads="here")
    return Mission(world, limits, np.zeros(3), offsets, steps, "astar", vehicle=vehicle)


def top_of_takeoff(result):
    return result.flight.positions([result.summary["steps"][0]["end_s"]])[0, :, 2]


@pytest.mark.parametrize("drones", [1, 3])
def test_a_flight_that_goes_higher_first_climbs_past_the_takeoff_height(drones):
    result = plan(low((40, 0, 12), drones=drones))
    assert top_of_takeoff(result) == pytest.approx(2.6, abs=0.01)
    assert result.launchable


def test_so_does_one_whose_route_alone_goes_higher():
    assert top_of_takeoff(plan(low((40, 0, 1), WALL))) == pytest.approx(2.6, abs=0.01)


@pytest.mark.parametrize(("height", "vehicle"), [(1, "arducopter"), (12, "ideal")])
def test_a_takeoff_that_no_firmware_follows_up_stays_low(height, vehicle):
    result = plan(low((40, 0, height), vehicle=vehicle))
    assert top_of_takeoff(result) == pytest.approx(1, abs=0.01)


def test_with_no_room_to_climb_the_refusal_names_the_takeoff_height():
    with pytest.raises(NoFlightError, match=r"below the take-off height of 2\.5 m.*the roof"):
        plan(low((40, 0, 12), ROOF))
