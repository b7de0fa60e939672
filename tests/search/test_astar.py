import heapq

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import route_maps
from skeinway import Box, NoRouteError, World, find_route, load_mission
from skeinway.core.polylines import path_length
from skeinway.search import best_first
from skeinway.search.astar import astar
from skeinway.search.infeasibility import is_cut_off
from skeinway.world.lattice import MOVE_LENGTHS, MOVES
from tests import naive

BOUNDS = [(0, 0, 0), (20, 20, 20)]


def dijkstra(legal, start):
    costs, pending = {}, [(0.0, start)]
    while pending:
        cost, cell = heapq.heappop(pending)
        if cell not in costs:
            costs[cell] = cost
            for move in np.flatnonzero(legal[cell]):
                heapq.heappush(pending, (cost + MOVE_LENGTHS[move], tuple(cell + MOVES[move])))
    return costs


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_astar_is_exact_and_no_route_is_ever_proved_away(seed):
    lattice = World(naive.random_obstacles(seed, 25), BOUNDS).airspace(1.0).lattice(3)
    free = np.argwhere(lattice.free_table())
    start, *goals = free[np.random.default_rng(seed).integers(len(free), size=9)]
    costs = dijkstra(lattice.move_table(), tuple(start))
    for goal in goals:
        cells = astar(lattice, start, goal)
        assert (cells is not None) == (tuple(goal) in costs)
        if cells is not None:
            assert path_length(cells) == pytest.approx(costs[tuple(goal)])
            assert not is_cut_off(lattice.space, *lattice.points([start, goal]), 0.7, 4096)


@pytest.mark.realdata
@pytest.mark.parametrize(("clearance", "optimum"), [(0, 28.1168), (1, 29.3383)])
def test_the_known_optimum_among_the_ten_boxes(shared, clearance, optimum):
    world = load_mission(shared / "missions" / "boxes.yaml").world
    route = find_route(
        world, (2, 2, 6), (20, 20, 7), clearance=clearance, planner="astar", refine=False
    )
    assert route.length == pytest.approx(optimum, abs=1e-4)


def slit(width):
    return World([Box((9, 0, 0), (11, 10.2, 20)), Box((9, 10.2 + width, 0), (11, 20, 20))], BOUNDS)


def test_the_lattice_is_refined_until_it_sees_a_slit():
    route = find_route(slit(0.9), (2, 3, 5), (18, 3, 5), clearance=0.35, planner="astar")
    assert route.cell < 0.5
    assert naive.clearance(slit(0.9).obstacles, naive.along(route.points)) >= 0.35 - 1e-6


def test_no_route_and_none_at_this_resolution_are_different_answers():
    with pytest.raises(NoRouteError, match="No route exists") as walled:
        find_route(slit(0.2), (2, 3, 5), (18, 3, 5), clearance=1, planner="astar")
    with pytest.raises(NoRouteError, match="lattice of 1 m") as coarse:
        find_route(slit(0.9), (2, 3, 5), (18, 3, 5), clearance=0.35, planner="astar", cell=1)
    assert walled.value.proven
    assert not coarse.value.proven


@pytest.mark.realdata
@pytest.mark.parametrize("name", ["Simple", "Complex", "DA1"])
def test_the_published_optima_among_voxels(name):
    world = route_maps.ground(name).world
    for ends, cost in zip(*route_maps.scenarios(name, 20, seed=0), strict=True):
        route = find_route(world, *ends, clearance=0, planner="astar", refine=False)
        assert route.length == pytest.approx(cost, abs=1e-5)


def test_a_large_map_has_a_fine_lattice_that_costs_what_is_visited():
    world = World([Box((2500, 2400, 0), (2504, 2530, 900))], [(0, 0, 0), (5000, 5000, 900)])
    airspace = world.airspace(1.0)
    lattice = airspace.lattice(airspace.default_step())
    cells = astar(lattice, lattice.attach((2400, 2500, 40)), lattice.attach((2600, 2500, 40)))
    assert lattice.step == 4
    assert lattice.grid.moves.nbytes <= 2**26
    assert path_length(cells) == pytest.approx(50 + 16 * (np.sqrt(2) - 1))


def test_a_search_that_outgrows_its_memory_says_so(monkeypatch):
    monkeypatch.setattr(best_first, "MOST_REACHED", 2048)
    with pytest.raises(NoRouteError, match="gave up"):
        find_route(slit(0.2), (2, 3, 5), (18, 3, 5), clearance=1, planner="astar", cell=0.25)
