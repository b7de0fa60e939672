import numpy as np
import pytest

from skeinway import Box, Fly, InputError, Limits, Mission, NoRouteError, World, find_route, plan
from skeinway.routing import planners
from tests import naive

WALL = Box((14, 0, 0), (16, 22, 20))
WORLD = World([WALL], [(0, 0, 0), (30, 30, 20)])
ENDS = (3.3, 4, 5), (27, 5.5, 9)


@pytest.mark.parametrize("planner", ["learned", "search", "astar", "auto"])
def test_every_planner_keeps_the_clearance_and_the_altitudes(planner):
    route = find_route(WORLD, *ENDS, clearance=1, planner=planner, min_altitude=4, ceiling=10)
    assert naive.clearance([WALL], naive.along(route.points)) >= 1 - 1e-6
    assert 4 <= route.points[:, 2].min() <= route.points[:, 2].max() <= 10
    assert route.unaided == (route.planner == "learned")


def test_auto_is_the_shorter_and_reports_both():
    route = find_route(WORLD, *ENDS, clearance=1)
    assert set(route.alternatives) == {"learned", "search"}
    assert route.length == min(route.alternatives.values())


def test_a_route_that_search_finished_is_not_called_unaided(monkeypatch):
    def gives_up(policy, lattice, start, goal):
        return np.array([start, start + np.array([1, 0, 0])]), False

    monkeypatch.setattr(planners, "roll_out", gives_up)
    route = find_route(WORLD, *ENDS, clearance=1, planner="learned", refine=False)
    assert (route.planner, route.unaided) == ("learned", False)
    assert route.points[2].tolist() == [4, 4, 5]
    assert route.points[-1].tolist() == list(ENDS[1])


@pytest.mark.parametrize("planner", ["learned", "search"])
def test_a_start_at_the_goal_and_a_world_with_no_bounds(planner):
    assert find_route(WORLD, ENDS[0], ENDS[0], planner=planner).length == 0
    assert find_route(World(), (0, 0, 5), (30, 40, 5), planner=planner).length == pytest.approx(50)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"start": (15, 5, 5)}, "inside a box"),
        ({"goal": (31, 5, 5)}, "outside the bounds"),
        ({"goal": (np.nan, 5, 5)}, "three finite numbers"),
        ({"planner": "astra"}, "Did you mean 'astar'"),
        ({"cell": 0}, "'cell'"),
    ],
)
def test_bad_queries_name_their_cause(change, cause):
    with pytest.raises(InputError, match=cause):
        find_route(WORLD, **{"start": ENDS[0], "goal": ENDS[1], **change})


@pytest.mark.parametrize(
    ("gap", "answer"),
    [(4.002, "A way may exist, but none that leaves the"), (3.99, "No route exists")],
)
def test_a_gap_within_the_margin_of_a_plan_is_not_proved_away(gap, answer):
    with pytest.raises(NoRouteError, match=f"keeps 2 m .*{answer}|{answer}.* keeps 2 m"):
        plan(through(gap))


def test_a_gap_that_needs_the_least_margins_is_flown():
    assert 2 < plan(through(4.02)).summary["min_clearance_m"] <= 2.01


def through(gap):
    walls = [Box((20, 0, 0), (21, 10, 20)), Box((20, 10 + gap, 0), (21, 30, 20))]
    world, start = World(walls, [(0, 0, 0), (40, 30, 20)]), np.array([5.0, 5, 5])
    return Mission(world, Limits(), start, np.zeros((1, 3)), (Fly((35, 5, 5)),), vehicle="ideal")
