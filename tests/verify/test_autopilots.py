"""Waypoint missions, checked as ArduCopter and PX4 fly them."""

import json
from pathlib import Path

import numpy as np
import pytest

import skeinway
from benchmarks.firmware.corners import overstated_clearance
from skeinway import Box, Cylinder, InputError, Limits, Location, Terrain, World, check
from skeinway.core.flights.mavlink import Command, Item
from skeinway.core.polylines import subdivided
from skeinway.core.vehicle import ARDUCOPTER, IDEAL, as_vehicle
from skeinway.formats.flights.load import join_flights
from skeinway.formats.flights.routes.wpl import decode_wpl
from skeinway.verify.waypoints.prediction import Role, predict_mission
from skeinway.verify.waypoints.scurve import plan_scurve, scurve_state
from skeinway.verify.waypoints.sequence import order_as_flown
from skeinway.world.geodesy import to_geographic
from skeinway.world.ground.terrain import FLAT
from tests.formats.missions import (
    CASES,
    JUMP,
    LAND,
    ORIGIN,
    RETURN,
    TAKE_OFF,
    WAYPOINT,
    at,
    corners,
    item,
    plan,
    route,
    speed,
    wpl,
)

ARDUPILOT, PX4 = 3, 12
LOGS = sorted((Path(__file__).parent / "logs").glob("route_*.npz"))


def case(name, world=None, **options):
    return check(skeinway.load_flight(CASES / name), world, **options)


def flown_by(verdict):
    return [(each.kind, each.vehicle) for each in verdict.violations]


def wall(east):
    return World([Box((east, -50, 0), (east + 1, 50, 50))])


@pytest.mark.parametrize("name", ["takeoff_position.waypoints", "jump_tag.waypoints"])
def test_a_leg_that_only_the_firmware_makes_hits_the_tower(name):
    verdict = case(name, skeinway.load_mission(CASES / "tower.yaml").world)
    assert "hits obstacle 1 (tower)" in verdict.violations[0].describe()


def test_a_route_is_held_to_its_own_geofence():
    (violation,) = case("own_fence.plan").violations
    assert "hits its own geofence (shape 1, a keep-out circle)" in violation.describe()
    out_and_stop = item(TAKE_OFF, (0, 0), 10), speed(8), item(WAYPOINT, (100, 0), 10)

    def within(east):
        ring = [at(-9, -9), at(-9, 9), at(east, 9), at(east, -9)]
        fence = {"polygons": [{"inclusion": True, "polygon": ring}]}
        return check(route(plan(*out_and_stop, geoFence=fence))).verified

    assert (within(102), within(100.4), within(50)) == (True, False, False)


def test_a_height_of_zero_is_the_present_one_to_arducopter_and_the_ground_to_px4():
    verdict = case("altitude_zero.waypoints")
    assert (verdict.verified, round(verdict.min_altitude_m, 3)) == (True, 20)
    items = item(TAKE_OFF, (0, 0), 20), item(WAYPOINT, (80, 0), 0)
    assert check(route(plan(*items, firmware=ARDUPILOT))).verified
    assert ("min_altitude", "PX4") in flown_by(check(route(plan(*items))))


@pytest.mark.parametrize(("name", "top"), [("loiter_to_alt", 40), ("loiter_turns", 20)])
def test_loiters_are_checked(name, top):
    verdict = case(f"{name}.waypoints")
    assert (verdict.verified, round(verdict.max_altitude_m, 3)) == (True, top)
    mast = World([Cylinder((80, 0, 0), 0.5, 60)], origin=Location(46.5, 7.5))
    assert not case(f"{name}.waypoints", mast).verified


def test_a_circle_is_flown_round_its_centre():
    circle = route(wpl(item(TAKE_OFF, height=9), item(18, (80, 0), 9, params=(1, 0, 20, 0))))
    assert check(circle, World([Cylinder((80, 0, 0), 1, 50)])).verified
    for north in 20, 16:  # The drone lags its target, and so keeps inside the circle.
        assert not check(circle, World([Cylinder((80, north, 0), 0.1, 50)])).verified


def test_a_loiter_to_a_height_is_a_slant_to_arducopter_and_level_to_px4():
    items = item(TAKE_OFF, (0, 0), 10), item(31, (100, 0), 50)
    low, high = (World([Box((50, -9, z), (51, 9, z + 10))]) for z in (5, 25))
    assert flown_by(check(route(wpl(*items)), low)) == [("clearance", "PX4")]
    assert flown_by(check(route(wpl(*items)), high)) == [("clearance", "ArduCopter")]


def test_a_spline_swings_wide_of_its_legs():
    def square(command):
        spots = (60, 0), (60, 60), (0, 60)
        return route(wpl(item(TAKE_OFF, height=9), *(item(command, each, 9) for each in spots)))

    outside = wall(66)
    assert (check(square(16), outside).verified, check(square(82), outside).verified) == (
        True,
        False,
    )


BEND = item(TAKE_OFF, (0, 0), 10), speed(8), item(WAYPOINT, (100, 0), 10)
ONWARD = item(WAYPOINT, (187, 50), 10)
INSIDE_THE_BEND = World([Cylinder((99.2, 3, 0), 0.1, 50)])


def test_a_cut_corner_breaks_a_clearance_that_the_legs_keep():
    bent = route(plan(*BEND, ONWARD, firmware=ARDUPILOT))
    assert flown_by(check(bent, INSIDE_THE_BEND)) == [("clearance", "ArduCopter")]
    ideal = check(bent, INSIDE_THE_BEND, vehicle=IDEAL)
    assert ideal.verified
    assert any(note.startswith("tracking") for note in ideal.unchecked)
    held = item(WAYPOINT, (100, 0), 10, params=(1, 0, 0, 0))
    assert check(route(plan(*BEND[:2], held, ONWARD, firmware=ARDUPILOT)), INSIDE_THE_BEND).verified
    tight = as_vehicle("arducopter", waypoint_radius=0.3)
    assert check(bent, INSIDE_THE_BEND, vehicle=tight).verified


def test_a_hold_of_under_a_second_is_no_stop_to_arducopter():
    brief = item(WAYPOINT, (100, 0), 10, params=(0.9, 0, 0, 0))
    assert not check(route(wpl(*BEND[:2], brief, ONWARD)), INSIDE_THE_BEND).verified


def test_the_overshoot_at_a_stop_grows_with_the_speed():
    def stop(pace):
        return check(route(wpl(BEND[0], speed(pace), BEND[2])), wall(102.5))

    assert (stop(1).verified, stop(8).verified) == (True, False)
    (breach,) = stop(8).violations
    assert 2.5 - breach.worst - breach.deviation == pytest.approx(0.72, abs=0.05)  # As simulated.


def test_px4_turns_at_the_acceptance_radius_which_arducopter_ignores():
    items = BEND[0], item(WAYPOINT, (100, 0), 10, params=(0, 30, 0, 0)), item(16, (100, 99), 10)
    for spot in (85, 9), (93, 5):
        post = World([Cylinder((*spot, 0), 0.1, 50)])
        assert check(route(plan(*items, firmware=ARDUPILOT)), post).verified
        for data in plan(*items, firmware=PX4), plan(*items), wpl(*items):
            assert flown_by(check(route(data), post)) == [("clearance", "PX4")]


def test_a_take_off_goes_to_its_position_only_on_px4():
    items = item(TAKE_OFF, (30, 0), 10), item(WAYPOINT, (30, 30), 10)
    assert corners(plan(*items, firmware=ARDUPILOT)) == [[0, 0, 0], [0, 0, 10], [30, 30, 10]]
    assert corners(plan(*items, firmware=PX4))[2] == [30, 0, 10]
    for spot, autopilot in ((15, 15), "ArduCopter"), ((25, 0), "PX4"):
        post = World([Cylinder((*spot, 0), 1, 50)])
        assert flown_by(check(route(wpl(*items)), post)) == [("clearance", autopilot)]


@pytest.mark.parametrize(("firmware", "height"), [(ARDUPILOT, 15), (PX4, 30)])
def test_a_return_climbs_first_and_makes_for_a_nearer_rally_point(firmware, height):
    items = item(TAKE_OFF, (0, 0), 5), item(WAYPOINT, (100, 0), 5), item(RETURN)
    assert corners(plan(*items, firmware=firmware))[3:] == [
        [100, 0, height],
        [0, 0, height],
        [0, 0, 0],
    ]
    rally = {"points": [[*at(100, 40), 0]]}
    assert corners(plan(*items, firmware=firmware, rallyPoints=rally))[-1] == [100, 40, 0]


def test_a_long_leg_bows_as_on_the_firmwares_grid_of_latitude_and_longitude():
    home = Location(47.0, 8.0)
    rows = ["0 1 0 16 0 0 0 0 47 8 0 1", "1 0 3 22 0 0 0 0 0 0 9 1", "2 0 3 16 0 0 0 0 47 8.5 9 1"]
    mission = decode_wpl("\n".join(["QGC WPL 110", *rows]).encode())
    for path in predict_mission(mission, home, FLAT, ARDUCOPTER, 2.0).paths:
        _, lat = to_geographic(home, *subdivided(path.rows, 50).T[:2])
        assert np.abs(lat - 47).max() * 111_000 < 0.01  # A straight line would be 30 m off.


def test_a_leg_above_the_terrain_follows_it_between_the_waypoints():
    hill = Terrain([[0, 30, 0]], [[100, 0, 0], [0, 100, 0]])
    over = route(wpl(item(TAKE_OFF, height=10), item(WAYPOINT, (200, 0), 10, frame=10)))
    assert check(over, World(origin=ORIGIN, terrain=hill)).verified
    cable = World([Box((99, -9, 40), (101, 9, 41))], origin=ORIGIN, terrain=hill)
    assert not check(over, cable).verified


def test_each_of_several_routes_is_predicted():
    near, far = (route(wpl(*BEND[:2], item(WAYPOINT, (east, 0), 10))) for east in (100, 50))
    verdict = check(join_flights([far, near], "ab"), wall(102.5))
    assert [(each.drones, each.names) for each in verdict.violations] == [((1,), ("b:route",))]
    assert json.dumps(verdict.as_dict())


@pytest.mark.parametrize("command", [30, 92, 113, 176, 179, 192, 213, 217, 218, 3000, 42702, 31010])
def test_a_command_that_could_move_the_drone_is_refused_even_where_it_is_jumped_over(command):
    items = BEND[0], item(JUMP, params=(4, -1, 0, 0)), item(command), item(LAND)
    with pytest.raises(InputError, match=f"item 3 has the command {command}"):
        route(wpl(*items))


def test_jumps_are_counted_as_the_autopilot_counts_them():
    jumps = {2: (4, 1), 5: (7, 2), 8: (1, 2)}
    items = [
        Item(n, Command.JUMP if n in jumps else Command.WAYPOINT, 3, [*jumps.get(n, (0, 0))])
        for n in range(1, 10)
    ]
    flown = [each.number for each in order_as_flown(items)]
    assert flown == [1, 4, 7, 1, 3, 4, 7, 1, 3, 4, 6, 7, 9]


def test_laps_that_repeat_are_not_flown_and_a_route_too_long_is_refused():
    loops = item(JUMP, params=(2, 30_000, 0, 0)), item(JUMP, params=(2, -1, 0, 0))
    assert len(route(wpl(*BEND, ONWARD, *loops)).spans) < 10
    with pytest.raises(InputError, match="the limit is 20,000"):
        route(wpl(*[ONWARD] * 20_001))


@pytest.mark.parametrize("seed", range(20))
def test_an_s_curve_covers_its_leg_within_its_limits(seed):
    rng = np.random.default_rng(seed)
    length, first, second, acceleration, jerk = 10 ** rng.uniform((-1, 0, 0, 0, 0), (3, 1, 1, 1, 1))
    curve = plan_scurve(length, first, second, acceleration, jerk)
    times, step = np.linspace(0, curve.duration, 4001, retstep=True)
    flown, speeds, accelerations = np.array([scurve_state(curve, time) for time in times]).T
    assert (flown[-1], speeds[-1]) == pytest.approx((length, 0), abs=1e-6)
    np.testing.assert_allclose(np.gradient(flown, step)[1:-1], speeds[1:-1], atol=0.02)
    assert speeds.max() <= max(first, second) + 1e-6
    assert np.abs(accelerations).max() <= acceleration + 1e-6
    assert np.abs(np.diff(accelerations)).max() / step <= jerk + 1e-6


@pytest.mark.parametrize("log", LOGS, ids=[log.stem for log in LOGS])
def test_the_firmwares_true_path_lies_within_the_margin_of_the_prediction(log):
    """The logs are those of `python -m benchmarks.firmware.corners --record`."""
    with np.load(log) as saved:
        flown = saved["wpl"].item(), saved["vehicle"].item(), saved["path_mm"] / 1000
    assert overstated_clearance(*flown)[1] < 0
    assert overstated_clearance(*flown, roles=[Role.LEGS])[0] > 0.5


def test_there_are_logs_of_both_tunings():
    assert {np.load(log)["vehicle"].item() for log in LOGS} == {"arducopter", "show-drone"}


def test_a_route_at_the_ceiling_and_the_floor_passes():
    spots = (0, 0, 2.5), (40, 0, 2.5), (40, 40, 30), (0, 40, 30), (0, 0, 2.5)
    items = [item(16 if n else TAKE_OFF, spot[:2], spot[2]) for n, spot in enumerate(spots)]
    assert check(route(wpl(*items, item(LAND, (0, 0)))), limits=Limits(ceiling=30)).verified
