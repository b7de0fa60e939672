import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from benchmarks import route_maps
from skeinway import Box, Boxes, Cylinder, NoRouteError, World, find_route, load_mission, load_world
from skeinway.routing.any_angle import has_route_within
from tests import naive

BOUNDS = [(0, 0, 0), (20, 20, 20)]


def search(world, start, goal, clearance, **options):
    return find_route(world, start, goal, clearance=clearance, planner="search", **options)


@settings(max_examples=25)
@given(st.integers(0, 10**6), st.sampled_from([0.0, 0.4, 1.0]))
def test_a_route_keeps_the_clearance_and_is_no_longer_than_the_lattices(seed, clearance):
    obstacles = [*naive.random_obstacles(seed, 20), naive.random_mesh(seed)]
    world = World(obstacles, BOUNDS)
    points = np.random.default_rng(seed).uniform(0, 20, (30, 3))
    free = points[world.distances(points) > clearance + 0.01]
    assume(len(free) > 1)
    start, goal = free[0], free[np.linalg.norm(free - free[0], axis=1).argmax()]
    try:
        exact = find_route(
            world, start, goal, clearance=clearance, planner="astar", cell=1, refine=False
        )
    except NoRouteError:
        assume(False)
    route = search(world, start, goal, clearance)
    assert route.length <= exact.length + 1e-9
    assert naive.clearance(obstacles, naive.along(route.points, 50)) > max(clearance - 1e-6, 0)
    assert ((route.points >= 0) & (route.points <= 20)).all()
    assert route.points[[0, -1]].tolist() == [start.tolist(), goal.tolist()]


def test_corners_slide_along_edges_that_are_askew():
    wall = route_maps.walled(0, turn=25).obstacles
    world = World([type(each)(each.footprint, 0, 30) for each in wall], [(0, 0, 0), (999, 999, 99)])
    ends = np.array([-40 - 30j, 70.7 + 90j]) * np.exp(1j * np.radians(25)) + 500 + 500j
    route = search(world, *np.column_stack([ends.real, ends.imag, [10, 5]]), 0)
    unfolded = np.hypot(np.hypot(40.2, 20) + 0.3 + np.hypot(70.2, 25), 120)
    assert unfolded <= route.length <= 1.0001 * unfolded


@pytest.mark.parametrize("turn", [0, 25])
def test_a_door_of_a_metre_is_found_in_a_square_kilometre(turn):
    world = route_maps.walled(1.0, turn)
    route = search(world, (100, 100, 30), (900, 200, 50), 0.3)
    assert naive.clearance(world.obstacles, naive.along(route.points, 2000)) >= 0.3 - 1e-6


def test_a_door_is_preferred_to_a_long_way_round():
    world = World(route_maps.walled(1.0).obstacles, [(0, -600, 0), (1000, 1400, 120)])
    assert search(world, (497, 610, 10), (503, 614, 20), 0.3).length < 20


@pytest.mark.parametrize("turn", [0, 25])
def test_a_door_that_is_too_narrow_is_proved_so_unless_the_cells_must_be_coarse(turn):
    world, ends = route_maps.walled(0.5, turn), ((100, 100, 30), (900, 200, 50))
    with pytest.raises(NoRouteError, match="No route exists") as walled:
        search(world, *ends, 0.3)
    with pytest.raises(NoRouteError, match="cells of 20 m") as coarse:
        search(route_maps.walled(0.5, 25), *ends, 0.3, cell=20)
    assert (walled.value.proven, coarse.value.proven) == (True, False)


@pytest.mark.parametrize("order", [1, -1])
def test_either_end_is_proved_shut_in_a_room_of_thin_walls(order):
    lower, upper = np.array([300.0, 400, 20]), np.array([306.0, 405, 23])
    walls = [Box(lower, np.where(axis, lower + 0.1, upper)) for axis in np.eye(3)]
    walls += [Box(np.where(axis, upper - 0.1, lower), upper) for axis in np.eye(3)]
    world = World(walls, [(0, 0, 0), (5000, 5000, 120)])
    with pytest.raises(NoRouteError, match="No route exists"):
        search(world, *[(303, 402, 21), (4000, 4000, 50)][::order], 0)


def test_a_route_does_not_depend_on_earlier_queries():
    obstacles, ends = (
        [*naive.random_obstacles(3, 12), Cylinder((10, 10, 0), 3, 12)],
        ((-5, -5, 3), (25, 24, 9)),
    )
    fresh, used = (World(obstacles, [(-6, -6, 0), (26, 26, 12)]) for _ in range(2))
    for planner in ("search", "astar"):
        find_route(used, (25, -5, 9), (-5, 25, 1), clearance=0.5, planner=planner)
        one, other = (
            find_route(each, *ends, clearance=0.5, planner=planner) for each in (fresh, used)
        )
        assert len(one.points) > 2
        assert one.points.tolist() == other.points.tolist()


def test_a_brief_search_keeps_to_a_length():
    space = World([Cylinder((10, 10, 0), 4, 20)], BOUNDS).airspace(1).space
    start, goal = np.array([0.0, 10, 5]), np.array([20.0, 10, 5])
    assert has_route_within(space, start, goal, 25, 0.5)
    assert not has_route_within(space, start, goal, 22, 0.5)
    assert not has_route_within(space, start, np.array([10.0, 10, 5]), 99, 0.5)


@pytest.mark.realdata
@pytest.mark.parametrize("clearance", [0, 0.05])
@pytest.mark.parametrize("name", route_maps.COURSE)
def test_the_course_worlds_are_solved(shared, name, clearance):
    world = load_world(shared / "data" / "maps" / "boxes" / f"{name}.txt")
    route = search(world, *route_maps.COURSE[name], clearance)
    points = naive.along(route.points, 400)
    assert naive.clearance(world.obstacles, points) > max(clearance - 1e-6, 0)


@pytest.mark.realdata
@pytest.mark.parametrize(("clearance", "optimum"), [(0, 25.856), (0.5, 26.07)])
def test_the_known_any_angle_optimum_among_the_ten_boxes(shared, clearance, optimum):
    world = load_mission(shared / "missions" / "boxes.yaml").world
    assert search(world, (2, 2, 6), (20, 20, 7), clearance).length == pytest.approx(optimum, 5e-4)


def test_hairpins_round_thin_walls_are_pulled_taut():
    walls = [Box((x, y, 0), (x + 0.1, y + 19, 5)) for x, y in ((1, 0), (2.1, 1), (3.2, 0))]
    route = search(World(walls, [(0, 0, 0), (4.3, 20, 5)]), (0.5, 1, 4.9), (3.8, 1, 0.1), 0)
    unfolded = np.hypot(2 * np.hypot(18, 0.5) + 2 * np.hypot(18, 1) + 0.3, 4.8)
    assert unfolded <= route.length <= 1.0002 * unfolded


def test_a_large_city_is_crossed_by_its_streets_and_not_round_its_edge():
    plots = 10.0 * np.argwhere(np.ones((100, 100, 1)))
    plots[:, :2] += np.random.default_rng(0).uniform(-1, 1, (len(plots), 2))
    city = Boxes(plots, plots + np.array([6, 6, 50]))
    world = World([city], [(-30, -30, 0), (1030, 1030, 40)])
    round_the_edge = 2 * 1020
    assert search(world, (-20, -20, 10), (1020, 1020, 10), 1).length < 0.95 * round_the_edge
