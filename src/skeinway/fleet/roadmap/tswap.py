"""TSWAP: moves that fill a graph's goals, where any drone may take any of them.

Okumura and Defago 2022, "Solving simultaneous target assignment and path planning efficiently with
time-independent execution". Each drone goes by a shortest way. It takes over the goal of a drone
that has settled in its way, and drones that wait for each other in a cycle pass their goals on.
That always ends with every goal filled.
"""

import numpy as np

from skeinway.core.arrays import Ints
from skeinway.core.jit import allocating_kernel, kernel
from skeinway.fleet.roadmap.graph import NONE, Distances, Graph, distances_to, heading, slope

_OCCUPIED = 4.0
"""It outweighs any heading."""


def tswap(graph: Graph, starts: Ints, goals: Ints) -> tuple[Ints, Ints]:
    """The moves, (move, 2) as drone and vertex, and the goal that each drone ends on.

    Drone i first heads for goal i, which it must be able to reach.
    """
    taken = np.arange(len(starts))
    return _moves(graph, distances_to(graph, goals), starts.copy(), taken).reshape(-1, 2), taken


@kernel
def _next_vertex(graph: Graph, distances: Distances, occupant: Ints, goal: int, here: int) -> int:
    """A neighbour that is nearer to a goal: a free one if there is any, and the straightest."""
    best, least = NONE, np.inf
    for edge in range(graph.first[here], graph.first[here + 1]):
        vertex = graph.neighbours[edge]
        if slope(distances, goal, here, vertex) < 0:
            cost = _OCCUPIED * (occupant[vertex] != NONE)
            cost -= heading(graph, here, vertex, distances.goals[goal])
            if cost < least:
                best, least = vertex, cost
    return best


@allocating_kernel
def _moves(graph: Graph, distances: Distances, now: Ints, taken: Ints) -> Ints:
    """In each round a drone moves at most once, and after the drone that it waits for."""
    occupant, moves = np.full(len(graph.points), NONE), [NONE][:0]
    for drone in range(len(now)):
        occupant[now[drone]] = drone
    waiting, depths, rounds = np.empty_like(now), np.full_like(now, NONE), np.zeros_like(now)
    this_round, is_done = 0, False
    while not is_done:
        this_round, is_done = this_round + 1, True
        for first in range(len(now)):
            depth, waiting[0] = 0 if rounds[first] < this_round else NONE, first
            while depth >= 0:
                drone = waiting[depth]
                rounds[drone], depths[drone] = this_round, depth
                if now[drone] != distances.goals[taken[drone]]:
                    is_done = False
                    vertex = _next_vertex(graph, distances, occupant, taken[drone], now[drone])
                    ahead = occupant[vertex]
                    if ahead == NONE:
                        occupant[now[drone]], occupant[vertex], now[drone] = NONE, drone, vertex
                        moves.extend([drone, vertex])
                    elif depths[ahead] != NONE:
                        for level in range(depths[ahead], depth):
                            other = waiting[level + 1]
                            taken[ahead], taken[other] = taken[other], taken[ahead]
                    else:
                        if vertex == distances.goals[taken[ahead]]:
                            taken[drone], taken[ahead] = taken[ahead], taken[drone]
                        if rounds[ahead] < this_round:
                            depth += 1
                            waiting[depth] = ahead
                            continue
                depths[drone], depth = NONE, depth - 1
    return np.array(moves)
