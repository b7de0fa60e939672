"""Plans on a graph as moves, (move, 2): a drone and the vertex that it goes to, one at a time."""

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Flags, Ints
from skeinway.core.jit import allocating_kernel
from skeinway.fleet.roadmap.graph import NONE


@allocating_kernel
def one_at_a_time(configurations: NDArray[np.int32], vertices: int) -> Ints:
    """The moves of some steps, (step, drone), each after the move that frees its vertex."""
    moves = np.empty(((configurations[1:] != configurations[:-1]).sum(), 2), np.int64)
    now, count = configurations[0].astype(np.int64), 0
    occupant, train = np.full(vertices, NONE), np.empty_like(now)
    for drone in range(len(now)):
        occupant[now[drone]] = drone
    for after in configurations[1:]:
        for last in range(len(now)):
            length, drone = 0, last
            while drone != NONE and now[drone] != after[drone]:
                train[length], length, drone = drone, length + 1, occupant[after[drone]]
            for drone in train[:length][::-1]:
                occupant[now[drone]], occupant[after[drone]] = NONE, drone
                now[drone] = after[drone]
                moves[count, 0], moves[count, 1], count = drone, now[drone], count + 1
    return moves


def without_loops(starts: Ints, moves: Ints, vertices: int) -> Ints:
    """The moves, less each trip from a vertex and back during which no other drone came there."""
    while not (is_needed := _needed(starts, moves, vertices)).all():
        moves = moves[is_needed]
    return moves


@allocating_kernel
def _needed(starts: Ints, moves: Ints, vertices: int) -> Flags:
    is_needed, earlier = np.ones(len(moves), np.bool_), np.empty(len(moves), np.int64)
    visitor, arrival = np.full(vertices, NONE), np.full(vertices, NONE)
    latest = np.full(len(starts), NONE)
    for drone in range(len(starts)):
        visitor[starts[drone]] = drone
    for move in range(len(moves)):
        drone, vertex = moves[move, 0], moves[move, 1]
        earlier[move], latest[drone] = latest[drone], move
        if visitor[vertex] == drone and (arrival[vertex] == NONE or is_needed[arrival[vertex]]):
            while latest[drone] != arrival[vertex]:
                is_needed[latest[drone]], latest[drone] = False, earlier[latest[drone]]
        else:
            visitor[vertex], arrival[vertex] = drone, move
    return is_needed
