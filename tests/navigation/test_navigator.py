import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from skeinway import Box, InputError, Navigator, Scanner, World
from skeinway.core.motion import TICK, Pace
from skeinway.navigation.casting import Simulator
from skeinway.navigation.gliding import Glide
from skeinway.policies.store import shipped_policy
from skeinway.world.dynamic.obstacles import Moving, Sphere
from skeinway.world.geometry.distance import path_distance

BOUNDS = [(0, 0, 0), (30, 30, 4)]
START, GOAL = (2, 2, 2), (27.3, 26.6, 1.2)
CLEAN, NOISY = Scanner(40), Scanner(40, 0.05, 0.1)
NOTHING = np.full(len(CLEAN.directions), np.inf)
PILLAR = World([Box((10, 8, -5), (19, 20, 9))])


def fly(navigator, world, start=START, goal=GOAL):
    """The drone is put on each waypoint, at 1 m/s."""
    rng, points, times = np.random.default_rng(0), [np.array(start, float)], [0.0]
    simulator = Simulator(navigator.config.scanner, world.solids, rng, world.traffic)
    for _ in range(3000):
        decision = navigator.step(points[-1], goal, simulator.scan(points[-1], times[-1]))
        if decision.status in ("arrived", "no_route"):
            return decision, np.array(points), np.array(times)
        times.append(times[-1] + max(np.linalg.norm(decision.waypoint - points[-1]), 0.5))
        points.append(decision.waypoint)
    raise AssertionError("It neither arrived nor gave up.")


@pytest.mark.parametrize("scanner", [CLEAN, NOISY])
def test_it_arrives_exactly_and_keeps_its_clearance(scanner):
    navigator = Navigator(BOUNDS, scanner, clearance=1)
    decision, points, _ = fly(navigator, PILLAR)
    assert (decision.status, decision.unaided) == ("arrived", True)
    assert points[-1].tolist() == list(GOAL)
    assert path_distance(PILLAR.solids, points, 9.0) >= 1.1
    decision, back, _ = fly(navigator, PILLAR, GOAL, START)
    assert decision.status == "arrived"
    assert back[-1].tolist() == list(START)
    assert path_distance(PILLAR.solids, back, 9.0) >= 1.1


def impatient():
    policy = shipped_policy()
    return replace(policy, design=replace(policy.design, patience=10))


def spiral():
    """Rings round the goal, with their doors on alternate sides."""
    walls = []
    for ring, half in enumerate((5, 11, 17, 23)):
        low, high, door = 30 - half, 30 + half, (30 - half, 30 + half)[ring % 2]
        walls += [Box((low, y, -5), (high + 0.6, y + 0.6, 9)) for y in (low, high)]
        walls += [Box((x, low + 5 * (x == door), -5), (x + 0.6, high, 9)) for x in (low, high)]
    return World(walls)


@pytest.mark.parametrize("scanner", [CLEAN, NOISY])
def test_search_finishes_a_maze_and_says_so(scanner):
    navigator = Navigator([(0, 0, 2), (60, 60, 2)], scanner, clearance=0.5, weights=impatient())
    decision, points, _ = fly(navigator, spiral(), (2, 58, 2), (30, 30, 2))
    assert (decision.status, decision.unaided) == ("arrived", False)
    assert path_distance(spiral().solids, points, 9.0) >= 0.6


@pytest.mark.parametrize("fallback", [True, False])
def test_a_goal_that_cannot_be_reached_ends_with_an_answer(fallback):
    navigator = Navigator(BOUNDS, CLEAN, clearance=1, fallback=fallback, weights=impatient())
    decision, points, _ = fly(navigator, PILLAR, goal=(15, 14, 2))
    assert decision.status == "no_route"
    assert ("leaves no route to (15, 14, 2)" if fallback else "stalled") in decision.reason
    assert path_distance(PILLAR.solids, points, 9.0) >= 1.1
    assert fly(navigator, PILLAR, points[-1], GOAL)[0].status == "arrived"


def test_it_keeps_out_of_zones_that_no_ray_meets():
    decision, points, _ = fly(Navigator(BOUNDS, CLEAN, zones=PILLAR.obstacles), World())
    assert decision.status == "arrived"
    assert path_distance(PILLAR.solids, points, 9.0) >= 2


def test_it_leaves_a_start_that_barely_has_the_clearance():
    assert fly(Navigator(BOUNDS, NOISY), PILLAR, (7.95, 14, 2))[0].status == "arrived"


def test_it_keeps_away_from_what_comes_at_it():
    tracks = [[(28, y, 2), (-22, y, 2)] for y in (11, 15, 19)]
    world = World(moving=[Moving(Sphere(1.5), (0, 100), track) for track in tracks])
    navigator = Navigator(BOUNDS, NOISY, clearance=1, obstacle_speed=0.5)
    decision, points, times = fly(navigator, world, (2, 15, 2), (28, 15, 2))
    instants = np.arange(0, times[-1], 0.02)
    path = np.column_stack([np.interp(instants, times, axis) for axis in points.T])
    assert decision.status == "arrived"
    assert world.moving_distances(path, instants).min() >= 1


def test_a_tilted_scanner_with_rays_of_its_own_serves():
    rng, index = np.random.default_rng(1), np.arange(6000) + 0.5
    z, turn = 1 - index / 3000, np.pi * (3 - np.sqrt(5)) * index
    own = np.column_stack([np.sqrt(1 - z * z) * np.cos(turn), np.sqrt(1 - z * z) * np.sin(turn), z])
    attitude = Rotation.from_euler("xz", [0.4, 2.0]).as_matrix()
    simulator = Simulator(Scanner(40, directions=own @ attitude.T), PILLAR.solids, rng)
    navigator, points = Navigator(BOUNDS, Scanner(40, directions=5 * own), clearance=1), [START]
    while (
        step := navigator.step(points[-1], GOAL, simulator.scan(points[-1]), attitude)
    ).status == ("flying"):
        points.append(step.waypoint)
    assert step.status == "arrived"
    assert navigator.thinnest > 1.5 * Navigator(BOUNDS, CLEAN, clearance=1).thinnest
    assert path_distance(PILLAR.solids, np.array(points), 9.0) >= 1.1


@pytest.mark.parametrize("reading", [np.nan, 0.0, -1.0])
def test_it_holds_where_rays_say_nothing(reading):
    navigator, blind = Navigator(BOUNDS, NOISY), NOTHING.copy()
    blind[5000:5600] = reading
    decision = navigator.step(START, GOAL, blind)
    assert (decision.status, decision.waypoint.tolist()) == ("holding", list(START))
    assert navigator.step(START, GOAL, NOTHING).waypoint.tolist() != list(START)


def test_the_next_waypoint_waits_until_the_drone_is_near_the_last():
    navigator = Navigator(BOUNDS, CLEAN, lead=0.5)
    first = navigator.step(START, GOAL, NOTHING).waypoint
    assert (navigator.step(START, GOAL, NOTHING).waypoint == first).all()
    second = navigator.step(first - 0.2, GOAL, NOTHING).waypoint
    assert (second != first).any()
    assert (navigator.decide(GOAL).waypoint == second).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (((2, np.nan, 2), GOAL, NOTHING), "position must be three finite"),
        ((START, (1, 2), NOTHING), "goal must be three finite"),
        ((START, "home", NOTHING), "goal must be an array"),
        ((START, (99, 2, 2), NOTHING), "outside the bounds"),
        ((START, GOAL, NOTHING[1:]), r"shape \(24960,\)"),
        ((START, GOAL, NOTHING, 2 * np.eye(3)), "rotation matrix"),
        (((9, 2, 2), GOAL, NOTHING), "off the way"),
    ],
)
def test_bad_input_is_refused_and_spoils_nothing(arguments, message):
    navigator = Navigator(BOUNDS, CLEAN)
    waypoint = navigator.step(START, GOAL, NOTHING).waypoint
    with pytest.raises(InputError, match=message):
        navigator.step(*arguments)
    assert fly(navigator, World(), waypoint)[0].status == "arrived"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bounds": [(0, 0, 0), (9, 9, np.inf)]}, "finite"),
        ({"bounds": [1, 2]}, "two corners"),
        ({"cell": 0}, "'cell' must be over"),
        ({"clearance": -1}, "0 or more"),
        ({"tolerance": 0.6}, "half a cell"),
        ({"obstacle_speed": 3}, "share of the drone's"),
        ({"scanner": Scanner(3)}, "too short"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        Navigator(**({"bounds": BOUNDS} | settings))


def test_vast_bounds_cost_little_memory():
    fly(Navigator(BOUNDS, CLEAN), PILLAR)
    tracemalloc.start()
    decision = fly(Navigator([(-1e6, -1e6, 0), (1e6, 1e6, 4)], CLEAN), PILLAR)[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert decision.status == "arrived"
    assert peak < 20e6


def test_it_never_imports_jax():
    code = (
        "import sys, skeinway\n"
        "skeinway.Navigator([(0, 0, 0), (9, 9, 9)]).step((1, 1, 1), (8, 8, 8), [99] * 24960)\n"
        "assert 'jax' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("pace", "lead"), [(Pace(8, 2, 4), 3), (Pace(1, 3, 9), 0.3)])
def test_a_glide_keeps_its_pace_and_comes_to_rest(pace, lead):
    rng, glide = np.random.default_rng(0), Glide(np.zeros(3), pace, lead)
    waypoints, track = np.cumsum(rng.integers(-1, 2, (60, 3)) * lead / 3, axis=0), [np.zeros(3)] * 2
    for waypoint in waypoints:
        glide.make_for(waypoint)
        while not glide.is_ready:
            track.append(glide.advance())
        assert np.linalg.norm(glide.position - waypoint) <= lead
    track += [glide.advance() for _ in range(60)]
    velocities = np.diff(track, axis=0) / TICK
    assert (track[-1] == waypoints[-1]).all()
    assert np.hypot(*velocities.T[:2]).max() <= pace.speed + 1e-9
    assert abs(velocities[:, 2]).max() <= pace.climb + 1e-9
    assert (
        np.linalg.norm(np.diff(velocities, axis=0), axis=1).max() <= pace.acceleration * TICK + 1e-9
    )
