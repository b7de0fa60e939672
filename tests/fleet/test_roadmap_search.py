from itertools import product

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from benchmarks.roadmap import assert_valid, grid_graph, random_grid
from skeinway.fleet.roadmap.graph import distances_to, edges_to_go, graph_of
from skeinway.fleet.roadmap.lacam import lacam
from skeinway.fleet.roadmap.moves import one_at_a_time, without_loops
from skeinway.fleet.roadmap.tswap import tswap


def neighbours(graph, vertex):
    return graph.neighbours[graph.first[vertex] : graph.first[vertex + 1]].tolist()


def replay(graph, starts, moves):
    """Where the drones end, if each move is along an edge to an empty vertex."""
    now = list(starts)
    for drone, vertex in moves:
        assert vertex in neighbours(graph, now[drone]) and vertex not in now
        now[drone] = vertex
    return now


def random_graph(random, vertices, extra):
    """A tree, with some more edges."""
    edges = {(int(random.integers(vertex)), vertex) for vertex in range(1, vertices)}
    edges |= {tuple(sorted(random.choice(vertices, 2, replace=False))) for _ in range(extra)}
    return graph_of(random.uniform(size=(vertices, 3)), np.array(sorted(edges)))


def is_solvable(graph, starts, goals):
    """By visiting every configuration that single moves reach."""
    seen, stack = {tuple(starts)}, [tuple(starts)]
    while stack:
        now = stack.pop()
        for drone, here in enumerate(now):
            for vertex in set(neighbours(graph, here)) - set(now):
                after = (*now[:drone], vertex, *now[drone + 1 :])
                if after not in seen:
                    seen.add(after)
                    stack.append(after)
    return tuple(goals) in seen


def test_distances_are_those_of_a_plain_search():
    random = np.random.default_rng(0)
    graph, goals = random_graph(random, 150, 30), random.permutation(150)[:100]
    matrix = csr_array((np.ones(len(graph.neighbours)), graph.neighbours, graph.first))
    expected, distances = shortest_path(matrix, indices=goals), distances_to(graph, goals)
    for goal, vertex in product(range(100), range(0, 150, 7)):
        assert edges_to_go(graph, distances, goal, vertex) == expected[goal, vertex]


def test_lacam_solves_exactly_the_small_cases_that_have_a_solution():
    answers = []
    for seed in range(150):
        random = np.random.default_rng(seed)
        graph, drones = random_graph(random, 6, seed % 3), random.integers(2, 5)
        starts, goals = (random.permutation(6)[:drones] for _ in range(2))
        outcome = lacam(graph, starts, goals, 1_000_000, seed)
        assert outcome.is_complete and outcome.is_solved == is_solvable(graph, starts, goals)
        answers.append(outcome.is_solved)
        if outcome.is_solved:
            moves = without_loops(starts, one_at_a_time(outcome.configurations, 6), 6)
            assert replay(graph, starts, moves) == list(goals)
    assert 20 < sum(answers) < 130


@pytest.mark.parametrize(("shape", "blocked"), [((32, 32), 0.1), ((12, 12, 6), 0.3)])
def test_lacam_solves_crowded_grids(shape, blocked):
    free, starts, goals = random_grid(100, shape, 250, blocked)
    graph = grid_graph(free)
    steps = lacam(graph, starts, goals, 5000, 0).configurations
    assert_valid(free, steps, starts, goals)
    moves = one_at_a_time(steps, free.sum())
    fewer = without_loops(starts, moves, free.sum())
    assert replay(graph, starts, fewer) == list(goals) and len(fewer) < len(moves)


def test_drones_back_out_of_a_long_dead_end_to_change_places():
    edges = np.array([*((vertex, vertex + 1) for vertex in range(40)), (39, 41)])
    graph = graph_of(np.zeros((42, 3)), edges)
    assert lacam(graph, np.array([0, 1]), np.array([1, 0]), 120, 0).is_solved


def test_a_goal_in_another_component_has_no_solution():
    graph = graph_of(np.zeros((4, 3)), np.array([[0, 1], [2, 3]]))
    outcome = lacam(graph, np.array([0]), np.array([3]), 10, 0)
    assert outcome.is_complete and not outcome.is_solved


@pytest.mark.parametrize("seed", range(20))
def test_tswap_fills_every_goal(seed):
    random = np.random.default_rng(seed)
    graph, drones = random_graph(random, 40, seed), random.integers(1, 41)
    starts, goals = (random.permutation(40)[:drones] for _ in range(2))
    moves, taken = tswap(graph, starts, goals)
    assert replay(graph, starts, moves) == list(goals[taken])
