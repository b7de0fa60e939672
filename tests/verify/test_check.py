"""Planted faults of every kind, and flights that sit exactly on a limit."""

import json
from dataclasses import replace

import numpy as np
import pytest
import shapely

from skeinway.core.curves import Curve, concatenate
from skeinway.core.errors import InputError
from skeinway.core.limits import Limits
from skeinway.verify.check import MAX_SUBJECTS, check
from skeinway.verify.judging import MAX_EPISODES
from skeinway.world.ground.terrain import ON_GROUND
from skeinway.world.obstacles import Box, Cylinder, Prism
from skeinway.world.world import World
from tests.verify.flights import fleet, hermite, hover, legs, stops

approx = pytest.approx


def only(verdict):
    assert not verdict.verified
    (violation,) = verdict.violations
    return violation


def kinds(verdict):
    return {violation.kind for violation in verdict.violations}


def test_extremes_match_hand_computed_values():
    flight = fleet(stops((0, (0, 0, 10)), (10, (30, 40, 20))), hover((30, 40, 26)))
    verdict = check(flight, World([Box((-20, -20, 0), (0, 0, 3))]), vehicle="ideal")
    assert verdict.verified
    assert (verdict.drones, verdict.duration_s, verdict.unchecked) == (2, 10, ())
    assert verdict.min_separation_m == approx(6, abs=1e-4)
    assert verdict.min_clearance_m == approx(7, abs=1e-4)
    assert verdict.max_speed_m_s == approx(7.5, abs=1e-4)
    assert verdict.max_climb_m_s == approx(1.5, abs=1e-4)
    assert verdict.max_acceleration_m_s2 == approx(0.06 * np.sqrt(2600), abs=1e-4)
    assert verdict.max_altitude_m == approx(26)


def test_a_crossing_between_two_sample_times_is_found():
    flight = fleet(
        legs((0, (-42, 0, 10)), (2, (38, 0, 10))), legs((0, (42, 0.5, 10)), (2, (-38, 0.5, 10)))
    )
    sampled = flight.positions(np.arange(0, 2.01, 0.1))
    assert np.linalg.norm(sampled[:, 0] - sampled[:, 1], axis=1).min() > 4

    violation = only(check(flight, limits=Limits(speed=40)))
    assert (violation.kind, violation.drones) == ("separation", (0, 1))
    assert (violation.worst, violation.limit) == (approx(0.5, abs=1e-4), 3)
    assert violation.time_s == approx(1.05, abs=1e-3)
    half = np.sqrt(9 - 0.25) / 80
    assert (violation.start_s, violation.end_s) == approx((1.05 - half, 1.05 + half), abs=1e-3)
    assert violation.place == approx((0, 0.25, 10), abs=1e-6)


def test_each_meeting_of_a_pair_is_its_own_episode_and_the_worst_is_first():
    shuttle = stops((0, (-10, 2, 10)), (10, (10, 2, 10)), (15, (10, 1, 10)), (25, (-10, 1, 10)))
    verdict = check(fleet(shuttle, hover((0, 0, 10))))
    found = [(each.worst, each.time_s) for each in verdict.violations]
    assert np.array(found) == approx(np.array([(1, 20), (2, 5)]), abs=0.01)


@pytest.mark.parametrize("parked", [(0, 1), (50, 51)], ids=["after its end", "before its start"])
def test_a_drone_is_in_the_way_while_it_holds(parked):
    holder = stops(*((time, (0, 1, 10)) for time in parked))
    violation = only(check(fleet(holder, stops((10, (-20, 0, 10)), (30, (20, 0, 10))))))
    assert (violation.worst, violation.time_s) == approx((1, 20), abs=0.01)


def test_a_violation_lasts_through_the_holds():
    verdict = check(fleet(stops((5, (0, 0, 130)), (6, (0, 0, 130))), hover((9, 9, 9), 20)))
    assert (only(verdict).start_s, only(verdict).end_s) == (0, 20)


def test_a_wall_with_no_thickness_is_hit_even_at_clearance_zero():
    world = World([Box((3.3, -5, 0), (3.3, 5, 20), "the net"), Box((0, 9, 0), (9, 12, 20))])
    flight = fleet(stops((0, (0, 0, 10)), (10, (10, 0, 10))))
    violation = only(check(flight, world, Limits(clearance=0)))
    assert (violation.kind, violation.obstacle) == ("clearance", "the net")
    assert violation.place == approx((3.3, 0, 10), abs=1e-3)
    assert "hits the net" in violation.describe()


def test_touching_is_a_hit_and_a_hair_away_is_not():
    world, limits = World([Box((-9, -9, 0), (9, 9, 10))]), Limits(clearance=0)
    assert kinds(check(fleet(hover((0, 0, 10))), world, limits)) == {"clearance"}
    assert check(fleet(hover((0, 0, 10.00001))), world, limits).verified


def test_a_curve_that_bulges_into_an_obstacle_fails_though_its_chord_is_clear():
    arc = hermite([0, 10], [(-10, 0, 10), (10, 0, 10)], [(2, 2, 0), (2, -2, 0)])
    verdict = check(fleet(arc), World([Cylinder((0, 7.5, 0), 1, 30, "the mast")]))
    violation = verdict.violations[0]
    assert (violation.obstacle, violation.worst) == ("the mast", approx(1.5, abs=1e-4))


def test_a_courtyard_is_free_and_an_endless_building_cannot_be_overflown():
    block = shapely.box(-20, -20, 20, 20).difference(shapely.box(-5, -5, 5, 5))
    world = World([Prism(block, 0, np.inf)])
    assert check(fleet(hover((1, 0, 10))), world).min_clearance_m == approx(4)
    assert only(check(fleet(hover((10, 0, 110))), world)).worst == 0


FAULTS = {
    "speed": (stops((0, (0, 0, 10)), (10, (54, 0, 10))), {}, 8.1, 5),
    "climb": (stops((0, (0, 0, 24)), (10, (0, 0, 10))), {"ascent": 5}, 2.1, 5),
    "ascent": (stops((0, (0, 0, 10)), (10, (0, 0, 20))), {"ascent": 1}, 1.5, 5),
    "ceiling": (stops((0, (0, 0, 115)), (9, (0, 0, 120.01)), (20, (0, 0, 115))), {}, 120.01, 9),
    "min_altitude": (stops((0, (0, 0, 9)), (10, (9, 0, 2.49))), {}, 2.49, 10),
    "ground": (stops((0, (0, 0, 5)), (10, (0, 0, -0.01))), {}, -0.01, 10),
    "bounds": (stops((0, (0, 0, 10)), (30, (0, -100.01, 10))), {}, 0.01, 30),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_planted_fault_is_the_only_violation(kind):
    curve, limits, worst, time = FAULTS[kind]
    world = World(bounds=[[-100, -100, 0], [100, 100, np.inf]])
    violation = only(check(fleet(hover((90, 90, 50)), curve), world, Limits(**limits)))
    assert (violation.kind, violation.drones, violation.names) == (kind, (1,), ("drone_2",))
    assert (violation.worst, violation.time_s) == approx((worst, time), abs=1e-4)
    assert violation.start_s <= violation.time_s <= violation.end_s
    assert "drone_2" in violation.describe()


def test_acceleration_is_held_as_a_magnitude_or_by_its_parts():
    flight = fleet(stops((0, (0, 0, 10)), (2, (2, 0, 12))))
    verdict = check(flight)
    assert [(each.kind, each.worst) for each in verdict.violations] == 2 * [
        ("acceleration", approx(np.sqrt(18)))
    ]
    parts = {"acceleration_xy": 3.0, "acceleration_z": 3.0}
    assert check(replace(flight, declared=parts)).verified
    for name in parts:
        assert kinds(check(replace(flight, declared=parts | {name: 2.9}))) == {name}


def test_an_overshoot_between_knots_breaks_the_ceiling():
    arch = hermite([0, 8], [(0, 0, 118), (0, 0, 118)], [(0, 0, 1.5), (0, 0, -1.5)])
    violation = check(fleet(arch)).violations[0]
    assert (violation.kind, violation.worst) == ("ceiling", approx(121))


def test_a_position_jump_is_found():
    knots, controls = stops((0, (0, 0, 10)), (5, (0, 0, 10)), (9, (0, 0, 10)))
    controls[1] += (0.01, 0, 0)
    violation = only(check(fleet(Curve(knots, controls))))
    assert (violation.kind, violation.time_s, violation.worst) == ("position_jump", 5, approx(0.01))


@pytest.mark.parametrize(("at", "time"), [(0, 0), (-1, 20)])
def test_a_curve_must_begin_and_end_at_rest(at, time):
    velocities = np.zeros((2, 3))
    velocities[at, 0] = 0.05
    violation = only(check(fleet(hermite([0, 20], [(0, 0, 10), (9, 0, 10)], velocities))))
    assert (violation.kind, violation.time_s) == ("velocity_jump", time)


def test_short_pieces_excuse_no_velocity_jump():
    before = hermite(
        [0, 5, 5.001], [(0, 0, 9), (5, 0, 9), (5.001, 0, 9)], [(0, 0, 0), *2 * [(1, 0, 0)]]
    )
    after = hover((5.001, 0, 9))
    curve = Curve(np.append(before.knots, 5.002), np.vstack([before.controls, after.controls]))
    violation = only(check(fleet(curve)))
    assert (violation.kind, violation.worst) == ("velocity_jump", approx(1))


@pytest.mark.parametrize(
    ("push", "limits", "broken"),
    [
        (3.9, Limits(), set()),
        (4.3, Limits(), {"velocity_jump"}),
        (3.9, Limits(acceleration_xy=3), {"velocity_jump"}),
        (3.9, Limits(acceleration_z=1), set()),
    ],
)
def test_small_steps_in_velocity_may_not_add_up_past_the_acceleration(push, limits, broken):
    speeds = push * 0.01 * np.r_[0:100, 100:-1:-1]
    places = np.cumulative_sum(0.01 * speeds, include_initial=True)
    dash = legs(*((0.01 * index, (x, 0, 10)) for index, x in enumerate(places)))
    rise = stops((0, (places[-1], 0, 10)), (5, (places[-1], 0, 11)))
    assert kinds(check(fleet(concatenate([dash, rise])), limits=limits)) == broken


@pytest.mark.parametrize("decimals", [3, 6])
def test_steps_in_velocity_from_rounding_pass(decimals):
    knots = np.arange(0, 20.1, 0.125)
    phase, direction = knots[:, None] * np.pi / 20, np.array([9.1, 7.3, 3.7])
    knots, controls = hermite(
        knots, 20 - np.cos(phase) * direction, np.sin(phase) * direction * np.pi / 20
    )
    assert check(fleet(Curve(knots, controls.round(decimals)))).verified


def test_straight_legs_leave_acceleration_unchecked():
    verdict = check(fleet(legs((0, (0, 0, 10)), (5, (20, 0, 10)), (10, (20, 20, 10)))))
    assert verdict.verified
    assert verdict.max_acceleration_m_s2 is None
    assert [entry.split(":")[0] for entry in verdict.unchecked] == [
        "clearance",
        "bounds",
        "tracking",
        "acceleration",
    ]


def rising(x, start, height=10):
    return stops((start, (x, 0, 0)), (start + 10, (x, 0, height)))


def test_neighbouring_pads_may_launch_one_at_a_time():
    verdict = check(fleet(rising(0, 0), rising(1, 10, height=5)))
    assert verdict.verified
    assert verdict.min_separation_m == approx(np.hypot(1, 5), abs=1e-4)


def test_neighbouring_pads_may_not_launch_together():
    violation = only(check(fleet(rising(0, 0, height=5), rising(1.5, 0, height=5))))
    assert (violation.start_s, violation.worst) == approx((5, 1.5), abs=2e-3)


def test_the_pad_separation_is_horizontal():
    violation = only(check(fleet(hover((0, 0, 0)), hover((0.9, 0, 2)))))
    assert "1 m sideways near the ground" in violation.describe()
    assert check(fleet(hover((0, 0, 0)), hover((0.9, 0, 3)))).verified
    assert check(fleet(hover((0, 0, 0)), hover((1, 0, 2)))).min_separation_m is None


def test_pads_may_be_exactly_their_separation_apart_whatever_the_rounding():
    assert check(fleet(hover((0, 0, 0)), hover((1, 0, 0))), rounding=0.02).verified
    assert not check(fleet(hover((0, 0, 0)), hover((0.998, 0, 0))), rounding=0.02).verified


def test_at_the_minimum_altitude_the_full_separation_applies():
    assert kinds(check(fleet(hover((0, 0, 2.5)), hover((2, 0, 2.5))))) == {"separation"}


def turn(height):
    points = [(0.1, 0.2, height), (20.3, 1.7, height), (25.9, 30.1, height)]
    return hermite([0, 11.1, 27.3], points, [(0, 0, 0), (2, 1.3, 0), (0, 0, 0)])


ROOF = World([Box((-50, -50, 0), (50, 50, 10.1))])
ON_A_LIMIT = {
    "at the ceiling": ([turn(120)], None),
    "at the minimum altitude": ([turn(2.5)], None),
    "at the clearance over a roof": ([turn(12.1)], ROOF),
    "at the clearance along a wall": ([stops((0, (52, -9, 5)), (9, (52, 9, 5)))], ROOF),
    "on the bounds": (
        [stops((0, (0, 0, 30)), (20, (40.7, 0, 30)))],
        World(bounds=[[0, 0, 0], [40.7, 9, 30]]),
    ),
    "on the ground": ([stops((0, (1, 1, 0)), (9, (1, 1, 9)), (18, (1, 1, 0)))], None),
    "at a steady top speed": ([legs((0, (0, 0, 9)), (0.7, (3.36, 4.48, 10.4)))], None),
    "peaking at the top speed": ([stops((0, (0, 0, 9)), (9, (48, 0, 21)))], None),
    "at the top acceleration": ([stops((0, (0, 0, 9)), (3, (6, 0, 9)))], None),
    "at the separation": ([turn(10.1), turn(13.1)], None),
}


@pytest.mark.parametrize("case", ON_A_LIMIT)
def test_a_flight_exactly_on_a_limit_passes(case):
    curves, world = ON_A_LIMIT[case]
    assert check(fleet(*curves), world).violations == ()


def test_rounding_counts_once_for_clearance_and_twice_for_separation():
    for flight, world in (
        (fleet(hover((0, 0, 12.11))), ROOF),
        (fleet(hover((0, 0, 10)), hover((3.02, 0, 10))), None),
    ):
        assert check(flight, world, rounding=0.01).verified
        assert "for rounding" in only(check(flight, world, rounding=0.0101)).describe()
    assert check(fleet(turn(120)), rounding=0.5).verified


def test_a_terrible_show_lists_only_its_worst():
    curves = [stops((0, (0, 0, 10)), (10, (60 + index / 100, 0, 10))) for index in range(2000)]
    verdict = check(fleet(*curves))
    assert set(verdict.truncated) == {"separation", "speed", "acceleration"}
    assert verdict.min_separation_m == 0
    speeding = [each.drones[0] for each in verdict.violations if each.kind == "speed"]
    assert speeding == list(range(1999, 1999 - MAX_SUBJECTS, -1))


def test_a_drone_keeps_only_its_worst_episodes():
    heights = np.random.default_rng(0).permutation(30) / 10 + 121
    waypoints = [(0, 0, z) for height in heights for z in (119, height)]
    verdict = check(fleet(stops(*((10 * n, point) for n, point in enumerate(waypoints)))))
    assert [each.worst for each in verdict.violations] == approx(
        sorted(heights)[::-1][:MAX_EPISODES]
    )
    assert verdict.truncated == ("ceiling",)


def test_the_verdict_is_plain_json():
    verdict = check(fleet(hover((0, 0, 130))))
    summary = json.loads(json.dumps(verdict.as_dict(), allow_nan=False))
    assert summary == verdict.as_dict()
    assert summary["verified"] is False
    assert summary["min_separation_m"] is summary["min_clearance_m"] is None
    assert summary["violations"][0]["kind"] == "ceiling"


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e12])
def test_a_flight_with_a_senseless_number_is_refused(value):
    flight = fleet(hover((0, 0, 10)), hover((9, 0, 10)))
    flight.controls[1, 2, 0] = value
    with pytest.raises(InputError, match="'drone_2' has a position"):
        check(flight)


def test_a_flight_with_a_gap_in_time_is_refused():
    flight = fleet(stops((0, (0, 0, 9)), (5, (1, 0, 9)), (9, (2, 0, 9))))
    flight.spans[1, 0] = 6
    with pytest.raises(InputError, match="do not follow one another"):
        check(flight)


def test_a_piece_too_short_to_have_a_speed_is_refused():
    flight = fleet(stops((0, (0, 0, 9)), (1e-310, (90, 0, 9)), (9, (90, 0, 9))))
    with pytest.raises(InputError, match="do not follow one another"):
        check(flight)


def test_without_its_terrain_a_flight_keeps_the_top_of_the_bounds_and_says_what_is_open():
    world = World([Box((20, 0, 0), (30, 9, 9))], [(-50, -50, 0), (50, 50, 150)])
    verdict = check(replace(fleet(hover((0, 0, 151))), highest_pad=100.0), world)
    assert (only(verdict).kind, only(verdict).worst) == ("bounds", 1)
    assert any(line.startswith("clearance") for line in verdict.unchecked)


def test_downwash_divides_the_difference_in_height():
    stacked = fleet(hover((0, 0, 10)), hover((1.5, 0, 14)))
    assert check(stacked, limits=Limits()).verified
    verdict = check(stacked, limits=Limits(downwash=2))
    assert verdict.min_separation_m == pytest.approx(2.5)
    assert verdict.violations[0].place == (0.75, 0, 12)
    # The pads' exemption goes by true heights.
    low, aloft = (fleet(hover((0, 0, z)), hover((1.5, 0, 4))) for z in (2.4, 2.6))
    assert check(low, limits=Limits(downwash=2)).verified
    assert not check(aloft, limits=Limits(downwash=2)).verified


def test_a_stretch_that_ends_at_a_joint_counts_towards_the_endurance():
    flown = legs((0, (0, 0, 0)), (20, (0, 0, 4)), (40, (0, 0, ON_GROUND + 4e-7)), (41, (0, 0, 0)))
    flown.controls[-1, 0, 2] -= 8e-7
    (violation,) = check(fleet(flown), limits=Limits(endurance=30)).violations
    assert violation.kind == "endurance"


def test_endurance_bounds_each_stretch_off_the_ground():
    pad, up = (0, 0, 0), (0, 0, 4)
    hops = stops((5, pad), (8, pad), (12, up), (16, pad), (30, pad), (36, up), (42, pad))
    assert check(fleet(hops), limits=Limits(endurance=12)).verified
    (violation,) = check(fleet(hops), limits=Limits(endurance=11)).violations
    assert (violation.start_s, violation.end_s, violation.worst) == (30, 42, 12)
    waiting = stops((20, (9, 0, 4)), (21, (9, 0, 4)))
    assert check(fleet(hops, waiting), limits=Limits(endurance=50)).max_aloft_s == 42
