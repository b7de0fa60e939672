import numpy as np
import pytest

from skeinway import Box, Cylinder, NoRouteError, World, find_route
from skeinway.core.polylines import segment_lengths
from skeinway.search import rrt
from tests import naive

BOUNDS = (0, 0, 0), (30, 30, 20)
POSTS = [Cylinder((12, 14, 0), 3, 30), Cylinder((21, 19, 0), 2, 30)]
SHEET = Box((15, 0, 0), (15.01, 24, 20))
ENDS = (3, 4, 5), (27, 26, 9)
ACROSS = (3, 4, 5), (27, 4, 5)


def raw(obstacles, ends, planner, clearance=1):
    world = World(obstacles, BOUNDS)
    return find_route(world, *ends, clearance=clearance, planner=planner, refine=False)


@pytest.mark.parametrize(("planner", "step"), [("rrt", 2.0), ("apf", 0.8)])
def test_a_raw_route_keeps_its_step_and_the_clearance(planner, step):
    route = raw(POSTS, ENDS, planner)
    assert route.points[[0, -1]].tolist() == np.array(ENDS).tolist()
    assert segment_lengths(route.points).max() == pytest.approx(step)
    assert naive.clearance(POSTS, naive.along(route.points)) >= 1 - 1e-6
    assert (route.planner, route.unaided) == (planner, False)
    refined = find_route(World(POSTS, BOUNDS), *ENDS, clearance=1, planner=planner)
    assert refined.length < route.length


@pytest.mark.parametrize("planner", ["rrt", "apf"])
def test_a_start_at_the_goal(planner):
    assert raw(POSTS, (ENDS[0], ENDS[0]), planner).length == 0


def test_the_tree_goes_round_a_wall_thinner_than_its_step():
    assert raw([SHEET], ACROSS, "rrt", clearance=0).points[:, 1].max() > 24


def test_the_seed_decides_the_tree():
    world = World(POSTS, BOUNDS)
    routes = (find_route(world, *ENDS, planner="rrt", seed=seed) for seed in (3, 3, 4))
    first, again, other = (route.length for route in routes)
    assert first == again != other


def test_a_tree_that_runs_out_of_samples_proves_nothing(monkeypatch):
    monkeypatch.setattr(rrt, "_MOST_SAMPLES", 2000)
    with pytest.raises(NoRouteError, match="2,000 samples") as caught:
        raw([Box((15, 0, 0), (16, 30, 20))], ACROSS, "rrt")
    assert not caught.value.proven


def test_the_field_goes_straight_in_the_open():
    assert raw([], ACROSS, "apf").length == pytest.approx(24)


@pytest.mark.parametrize("clearance", [0, 1])
def test_the_field_names_its_local_minimum_and_never_steps_through_a_wall(clearance):
    with pytest.raises(NoRouteError, match=r"local minimum at \(1[234]") as caught:
        raw([SHEET], ACROSS, "apf", clearance)
    assert not caught.value.proven
