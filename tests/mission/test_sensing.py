from dataclasses import replace

import numpy as np
import pytest

import skeinway
from skeinway import (
    Box,
    Cylinder,
    Fly,
    InputError,
    Limits,
    Mission,
    Moving,
    NoFlightError,
    NoRouteError,
    Scanner,
    Sphere,
    World,
)
from skeinway.navigation.casting import Simulator
from skeinway.navigation.lidar.range_image import level_rays
from skeinway.navigation.local.lookahead import Lookahead
from skeinway.navigation.local.perception import NavigatorConfig, Perception
from skeinway.navigation.local.pilots import SearchPilot
from skeinway.navigation.local.reactive_loop import ReactiveLoop
from tests import naive

BOUNDS = [(0, 0, 0), (70, 40, 6)]
ONE, PAIR = np.zeros((1, 3)), np.array([(0, -1.6, 0), (0, 1.6, 0.0)])
LIMITS = Limits(clearance=1)
FILE = """
world:
  bounds: [[0, 0, 0], [40, 40, 12]]
  obstacles: [{cylinder: {base: [20, 20, 0], radius: 6, height: 30}}]
fleet: {at: [4, 5, 5]}
steps: [{fly: {to: [35.5, 36, 7]}}]
"""


def mission(obstacles, scanner, offsets=ONE, keep_shape=None, **settings):
    steps = (Fly(np.array([66.0, 20, 4]), keep_shape),)
    world, start = World(obstacles, BOUNDS), np.array([4.0, 20, 4])
    return Mission(world, LIMITS, start, offsets, steps, sensing=scanner, **settings)


def load(tmp_path, more):
    (tmp_path / "mission.yaml").write_text(FILE + more)
    return skeinway.load_mission(tmp_path / "mission.yaml")


def sampled(result):
    return result.flight.positions(np.arange(0, result.flight.duration, 0.125))


def test_a_sensed_leg_says_so_and_repeats_byte_for_byte(tmp_path):
    sensed = load(tmp_path, "sensing: {range: 30, noise: 0.05, dropout: 0.1}")
    first, again = skeinway.plan(sensed), skeinway.plan(sensed)
    (leg,) = first.summary["legs"]
    assert (leg["sensed"], leg["unaided"], leg["planner"]) == (True, True, "learned")
    assert 0.3 < leg["thinnest_obstacle_m"] < 1
    assert first.archives == again.archives
    assert not skeinway.plan(load(tmp_path, "")).summary["legs"][0]["sensed"]
    assert load(tmp_path, "sensing:").sensing.range == 50


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("sensing: {noise: 5}", "sensing > noise"),
        ("sensing: {rang: 5}", "Did you mean 'range'"),
        ("sensing: {range: 2}", "too short"),
        ("sensing: {}\nplanner: rrt", "needs the whole map"),
    ],
)
def test_sensing_that_cannot_work_is_refused(tmp_path, more, message):
    with pytest.raises(InputError, match=message):
        skeinway.plan(load(tmp_path, more))


@pytest.mark.parametrize("planner", ["learned", "search"])
def test_the_flight_is_the_same_until_an_obstacle_is_in_range(planner):
    pen = [Box((30, y, 0), (51, y + 1, 9)) for y in (13, 26)]
    worlds = pen, [*pen, Box((50, 13, 0), (51, 27, 9))]
    through, blocked = (
        sampled(skeinway.plan(mission(world, Scanner(14), planner=planner)))[:, 0]
        for world in worlds
    )
    unseen = np.argmax(through[:, 0] > 50 - 14)
    assert blocked[:unseen] == pytest.approx(through[:unseen], abs=0.05)
    assert abs(blocked[:, 1] - 20).max() > 7 > abs(through[:, 1] - 20).max()


def test_a_zone_is_known_beforehand_and_hides_nothing():
    zone = Box((40, 0, 0), (45, 30, 99), is_zone=True)
    known, sensed = (
        skeinway.plan(mission([each], Scanner(14), planner="search")).legs[0].route.points
        for each in (zone, replace(zone, is_zone=False))
    )
    assert len(known) < len(sensed)
    assert (sensed[sensed[:, 0] < 25, 1] == 20).all()


def test_the_zones_of_a_mission_file_are_not_things(tmp_path):
    zones = (
        "  keep_in: {at: [20, 20], radius: 30}\n  obstacles: [{no_fly: {at: [9, 30], radius: 2}}, "
    )
    (tmp_path / "mission.yaml").write_text(FILE.replace("  obstacles: [", zones))
    obstacles = skeinway.load_mission(tmp_path / "mission.yaml").world.obstacles
    assert [each.is_zone for each in obstacles] == [True, False, True]


@pytest.mark.parametrize(("keep_shape", "method"), [(True, "rigid"), (None, "followers")])
def test_a_formation_goes_with_a_leader_that_senses(keep_shape, method):
    pillar = Cylinder((35, 21, 0), 4, 9, clearance=2)
    result = skeinway.plan(mission([pillar], Scanner(30, 0.05, 0.1), PAIR, keep_shape))
    assert result.summary["legs"][0]["method"] == method
    assert result.mission.world.distances(sampled(result)).min() >= 2


def test_sensing_costs_little_time_and_reaches_a_goal_beside_a_wall():
    obstacles = [Cylinder((35, 21, 0), 4, 9), Box((68, 0, 0), (70, 40, 9))]
    known, sensed = (
        skeinway.plan(
            mission(obstacles, scanner, planner="search", vehicle="ideal")
        ).flight.duration
        for scanner in (None, Scanner(30, 0.05, 0.1))
    )
    assert sensed < 1.5 * known


def test_a_leader_that_is_stuck_flies_back_and_searches(monkeypatch):
    monkeypatch.setattr(
        ReactiveLoop, "failure", property(lambda self: "Stuck" * (self.position[0] > 15))
    )
    result = skeinway.plan(mission([Cylinder((35, 21, 0), 4, 9)], Scanner(30)))
    east = sampled(result)[:, 0, 0]
    assert east[np.argmax(east > 15) :].min() == pytest.approx(4, abs=0.05)
    assert east[-1] == pytest.approx(66, abs=0.05)
    assert result.summary["legs"][0]["unaided"] is False


def among(obstacle, offsets=ONE, **timing):
    still = mission([], Scanner(30), offsets)
    steps = (replace(still.steps[0], **timing),)
    return replace(still, world=still.world.with_moving([obstacle]), steps=steps)


def test_the_leader_gives_way_to_what_it_sees_coming():
    ball = Moving(Sphere(2), (0, 20), [(60, 20, 4), (-20, 20, 4)])
    result = skeinway.plan(among(ball))
    times = np.arange(0, result.flight.duration, 0.02)
    assert result.mission.world.moving_distances(result.flight.positions(times), times).min() >= 1
    assert result.summary["waited_s"] == 0


def test_the_leader_does_not_know_where_a_track_will_lead():
    onward, back = (
        sampled(skeinway.plan(among(Moving(Sphere(2), (0, 4, 9), [(40, 2, 4), (40, 14, 4), end]))))
        for end in ((40, 29, 4), (40, -1, 4))
    )
    assert onward[:32] == pytest.approx(back[:32], abs=0.05)
    assert abs(onward[:64] - back[:64]).max() > 0.25


def test_spare_time_is_spent_on_watch_at_the_goal():
    ball = Moving(Sphere(2), (0, 40), [(66, -24, 4), (66, 56, 4)])  # It is at the goal at 22 s.
    result = skeinway.plan(replace(among(ball, seconds=32), vehicle="ideal"))
    assert result.flight.duration == 32
    assert result.flight.positions(32)[0, 0] == pytest.approx((66, 20, 4), abs=0.01)
    with pytest.raises(NoFlightError, match="left the goal to dodge"):
        skeinway.plan(replace(among(ball, until=22), vehicle="ideal"))


def test_followers_heed_a_track_that_their_leader_cannot_see():
    def speck(at):
        return Moving(Sphere(0), (0, 12, 22), [at, at, np.add(at, (0, 30, 0))])

    free = skeinway.plan(among(speck((0, 99, 0)), PAIR))
    result = skeinway.plan(among(speck(free.flight.positions(6)[0, 0]), PAIR))
    assert result.legs[0].route.points == pytest.approx(free.legs[0].route.points)
    assert not skeinway.check(free.flight, result.mission.world, LIMITS).verified


def test_a_flight_that_is_caught_by_a_moving_obstacle_is_refused():
    wall = Moving(Box((0, -30, -9), (1, 30, 9)), (0, 10), [(60, 20, 4), (-20, 20, 4)])
    with pytest.raises(NoFlightError, match="caught by a moving one"):
        skeinway.plan(among(wall))


def test_a_wall_right_across_is_an_answer():
    with pytest.raises(NoRouteError, match="What has been seen leaves no route"):
        skeinway.plan(mission([Box((30, -9, 0), (32, 49, 9))], Scanner(30), planner="search"))


def test_a_leader_that_senses_follows_the_ground():
    terrain = naive.random_terrain(4, rise=40)
    ends = [np.array([x, x, terrain.under([x, x]) + 4]) for x in (-40.0, 40.0)]
    bounds = [(-60, -60, -100), (60, 60, np.inf)]
    world = World([Cylinder((0, 0, -50), 6, 200)], bounds, terrain=terrain)
    limits, steps = Limits(ceiling=20, min_altitude=4), (Fly(ends[1]),)
    result = skeinway.plan(Mission(world, limits, ends[0], ONE, steps, sensing=Scanner()))
    assert result.summary["legs"][0]["sensed"]
    assert terrain.altitudes(sampled(result)).min() >= 4 - 1e-3


def test_a_lone_drone_beside_its_leader_ends_turned_to_its_heading():
    lone = mission([], Scanner(), np.array([(3.0, 0, 0)]))
    turning = replace(lone, steps=(replace(lone.steps[0], face_heading=True),))
    sensed, known = (
        skeinway.plan(each).flight for each in (turning, replace(turning, sensing=None))
    )
    np.testing.assert_allclose(sensed.positions([1e3]), known.positions([1e3]), atol=1e-5)


def test_a_leader_leaves_a_gap_that_its_map_shuts():
    scanner = Scanner(range=30, noise=0.03, dropout=0.05)
    config = NavigatorConfig(
        bounds=np.array(BOUNDS, float), scanner=scanner, clearance=1.5, cell=1.0
    )
    around = Perception(config, np.array([4.0, 20, 3]))
    walls = World([Box((10, 12, 0), (18, 18.3, 9)), Box((10, 21.7, 0), (18, 28, 9))])
    simulator = Simulator(scanner, walls.barriers(1.5), np.random.default_rng(0))
    trail = Lookahead(around, SearchPilot(), (40.0, 20.0, 3.0))
    for x in range(4, 14):
        position = float(x), 20.0, 3.0
        around.take(position, level_rays(scanner), simulator.scan(position), is_at_cell=False)
        trail.drop()
        points = trail.points(position, 20.0)
    assert not trail.is_blocked
    assert points[0][0] < position[0]


def test_a_leader_keeps_to_one_way_along_a_long_wall():
    world = World([Box((50, 0, 0), (52, 55, 30))], [(0, 0, 0), (120, 80, 30)])
    steps, scanner = (Fly([108, 25, 10]),), Scanner(50, 0.05, 0.1)
    flown = Mission(world, Limits(), [8, 15, 8], ONE, steps, sensing=scanner)
    (leg,) = skeinway.plan(flown, planner="learned").legs
    assert leg.route.unaided
    assert leg.length < 150
