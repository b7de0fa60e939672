import numpy as np
import pytest
from scipy.spatial import KDTree

from benchmarks.fleet_missions import maze
from skeinway import Box, Cylinder, Flight, Limits, NoFlightError, NoRouteError, World, check
from skeinway.core.motion import TICK, Pace
from skeinway.fleet.roadmap import planner
from skeinway.fleet.roadmap.planner import plan_on_roadmap
from skeinway.trajectory.cubic_fit import Envelope, fit
from skeinway.trajectory.jerk_limiting import peak_jerk
from tests import naive

CLEARANCE, SEPARATION, DRIFT = 1.0, 2.0, 0.01
PACE = Pace(5.0, 2.0, 3.0)
PACES = PACE, PACE._replace(jerk=8.0)


def plan(obstacles, bounds, starts, goals, any_goal=False, downwash=1.0, pace=PACE, seed=0):
    world = World(obstacles, np.array(bounds, float))
    return plan_on_roadmap(
        world.airspace(CLEARANCE),
        np.array(starts, float),
        np.array(goals, float),
        any_goal=any_goal,
        pace=pace,
        separation=SEPARATION,
        downwash=downwash,
        drift=DRIFT,
        seed=seed,
        must_keep_jerk=pace.jerk < np.inf,
    )


def fly(obstacles, bounds, starts, goals, any_goal=False, downwash=1.0, pace=PACE, seed=0):
    """Plan, hold the tracks to sampling and their splines to the check, and return the seconds."""
    tracks, taken = plan(obstacles, bounds, starts, goals, any_goal, downwash, pace, seed)
    assert sorted(taken) == list(range(len(starts)))
    assert any_goal or (taken == np.arange(len(starts))).all()
    ticks = max(map(len, tracks))
    points = np.stack([np.pad(t, [(0, ticks - len(t)), (0, 0)], "edge") for t in tracks], axis=1)
    assert np.abs(points[:2] - starts).max() < 1e-7
    assert all(
        np.abs(track[-2:] - goals[goal]).max() < 1e-7
        for track, goal in zip(tracks, taken, strict=True)
    )
    assert (points >= np.array(bounds[0]) - 1e-9).all()
    assert (points <= np.array(bounds[1]) + 1e-9).all()
    dense = np.linspace(points[:-1], points[1:], 4, endpoint=False).reshape(-1, len(tracks), 3)
    assert naive.clearance(obstacles, dense) >= CLEARANCE - 1e-7
    if len(tracks) > 1:
        assert naive.separation(dense / [1, 1, downwash]) >= SEPARATION - 1e-7
    assert pace.seconds_at_top_speed(np.diff(points, axis=0).reshape(-1, 3)).max() <= TICK + 1e-9
    changes = np.diff(points, 2, axis=0).reshape(-1, 3) / TICK**2
    assert pace.shares_of_acceleration(changes).max() <= 1 + 1e-9
    assert peak_jerk(points) <= pace.jerk

    envelope = Envelope(0.001, pace, *(tuple(map(float, corner)) for corner in bounds))
    limits = Limits(
        clearance=CLEARANCE - DRIFT - 0.003,
        separation=SEPARATION - 2 * DRIFT - 0.005,
        downwash=downwash,
        speed=1.01 * pace.speed,
        climb=1.01 * max(pace.climb, pace.upward),
        acceleration=1.01 * pace.acceleration,
        min_altitude=0,
    )
    flight = Flight.from_curves([fit(track, envelope) for track in tracks])
    assert not check(flight, World(obstacles), limits, rounding=0, vehicle="ideal").violations
    return (ticks - 2) * TICK


def cloud(seed, count, spacing, size, downwash=1.0):
    """Random points in a box round the origin, packed until few more fit."""
    random, points = np.random.default_rng(seed), np.empty((0, 3))
    for point in random.uniform(-0.5, 0.5, (400 * count, 3)) * size:
        if len(points) < count and (np.linalg.norm(points - point, axis=1) >= spacing).all():
            points = np.vstack([points, point])
    assert len(points) == count
    return points * [1, 1, downwash]


def close_packed(count, spacing):
    """The ball of a face-centred cubic lattice: no drone can pass between its neighbours."""
    cells = np.argwhere(np.indices((15, 15, 15)).sum(axis=0) % 2 == 1) - 7
    return cells[KDTree(cells).query([0, 0, 0], count)[1]] * spacing / np.sqrt(2)


def lane(width, length=12.0, y=0.37):
    """Two blocks, with a lane between them in which a drone's centre has `width` metres."""
    half = CLEARANCE + width / 2
    return [Box((0, -99, 0), (length, y - half, 99)), Box((0, y + half, 0), (length, 99, 99))]


def row_at(x, count, z=10.0):
    return np.array([[x, 2.3 * (index - count / 2), z] for index in range(count)])


OPEN = [(-60, -60, 3), (60, 60, 60)]
PLANE = [(-20, -20, 9.95), (32, 20, 10.05)]


@pytest.mark.parametrize("any_goal", [False, True])
@pytest.mark.parametrize(("downwash", "pace"), [(1.0, PACES[0]), (2.0, PACES[1])])
def test_a_close_packed_ball_is_shuffled_in_place(any_goal, downwash, pace):
    ball = close_packed(55, 1.03 * SEPARATION) * [1, 1, downwash] + [0, 0, 30]
    goals = np.random.default_rng(0).permutation(ball) + np.array([0.7, 0.2, 0.4])
    fly([], OPEN, ball, goals, any_goal, downwash, pace)


@pytest.mark.parametrize("pace", PACES)
def test_starts_and_goals_may_have_no_room_to_spare(pace):
    grid = np.argwhere(np.ones((3, 3, 2))) * SEPARATION + [0.0, 0.0, 10.0]
    fly([Box((-5, -9, 0), (-CLEARANCE, 9, 30))], OPEN, grid, grid[::-1], pace=pace)


@pytest.mark.parametrize("seed", range(4))
def test_clouds_change_places_through_a_forest(seed):
    random = np.random.default_rng(seed)
    trees = [Cylinder((*random.uniform(-12, 12, 2), 0), 1.5, 40) for _ in range(12)]
    west, east = (cloud(seed, 12, 2.1, 7) + np.array([x, 0, 10]) for x in (-22, 22))
    pace = (*PACES, Pace(6.0, 1.0, 4.0, 1.5, 2.0), Pace(6.0, 3.0, 4.0, 3.0, 0.5, 2.0, 3.0))[seed]
    bounds = [(-40, -15, 3), (40, 15, 16)]
    fly(trees, bounds, np.vstack([west, east]), np.vstack([east, west]), pace=pace, seed=seed)


@pytest.mark.parametrize("width", [0.5, 0.02])
@pytest.mark.parametrize("pace", PACES)
def test_two_rows_pass_through_one_lane_in_a_plane(width, pace):
    west, east = row_at(-6, 4), row_at(18, 4)
    fly(lane(width), PLANE, np.vstack([west, east]), np.vstack([east, west]), pace=pace)


@pytest.mark.parametrize("seed", range(6))
def test_drones_pass_by_the_side_branches_of_a_maze_with_no_room(seed):
    world, length, half = maze(np.random.default_rng(seed), 2 * CLEARANCE + 0.03, 8.0)
    walls = [Box(wall["box"]["min"], wall["box"]["max"]) for wall in world["obstacles"]]
    ends = np.vstack([row_at(-5, 2), row_at(length + 5, 2)])
    fly(walls, [(-12, -half, 9.95), (length + 12, half, 10.05)], ends, ends[::-1], pace=PACES[1])


def test_a_queue_passes_a_lane():
    count, bounds = 14, [(-30, -20, 9.95), (42, 20, 10.05)]
    lone = fly(lane(0.5), bounds, row_at(-20, count)[:1], row_at(32, count)[:1])
    queue = fly(lane(0.5), bounds, row_at(-20, count), row_at(32, count), any_goal=True)
    assert queue < lone + 1.75 * count


def test_a_lone_drone_flies_nearly_straight_and_never_stops():
    seconds = fly([], OPEN, np.array([[-50, -30, 10]]), np.array([[50, 40, 15]]))
    assert seconds < 1.15 * (np.hypot(100, 70) / PACE.speed + PACE.speed / PACE.acceleration)


def test_drones_at_their_goals_stay_there():
    points = cloud(0, 5, 8, 20) + np.array([0, 0, 30])
    assert fly([], OPEN, points, points) == 2 * TICK


def test_free_goals_stay_on_their_side_of_a_wall():
    starts = np.array([[-3, 0, 10], [3, 15, 10], [9, 0, 10]])
    goals = np.array([[3, 0, 10], [-3, 15, 10], [9, 9, 10]])
    fly([Box((-1, -99, 0), (1, 99, 99))], PLANE, starts, goals, any_goal=True)


def test_the_same_seed_gives_the_same_tracks():
    west, east = row_at(-6, 3), row_at(18, 3)
    ends = np.vstack([west, east]), np.vstack([east, west])
    (first, _), (second, _) = (plan(lane(0.5), PLANE, *ends, seed=3) for _ in range(2))
    assert all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))


def test_a_goal_behind_a_wall_names_its_drone():
    starts, goals = [[-9, 0, 10], [-9, 9, 10]], [[-5, 0, 10], [9, 9, 10]]
    with pytest.raises(NoRouteError, match="Drone 1: No route exists"):
        plan([Box((-1, -99, 0), (1, 99, 99))], PLANE, starts, goals)


def test_two_drones_cannot_pass_in_a_tube():
    ends, tube = np.array([[0, 0, 10], [12, 0, 10]]), [(0, -0.1, 9.9), (12, 0.1, 10.1)]
    with pytest.raises(NoFlightError, match=r"No plan exists on the roadmap: drone . .* more room"):
        plan([], tube, ends, ends[::-1])


def test_too_little_effort_is_another_answer(monkeypatch):
    monkeypatch.setattr(planner, "_EFFORT", 3)
    with pytest.raises(NoFlightError, match="No plan was found within the effort"):
        plan([], PLANE, row_at(-16, 3), row_at(28, 3))
