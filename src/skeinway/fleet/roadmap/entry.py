"""Bringing drones from any points onto the vertices of a roadmap, one at a time.

A formation may be denser than the roadmap. So it is taken apart from the outside: a drone flies to
a vertex that it can reach past the others, and those already on the roadmap shift along it to make
way. Flown backwards, the same legs put a formation together.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from skeinway.core.arrays import Ints
from skeinway.core.jit import allocating_kernel, rare_kernel
from skeinway.core.vectors import row
from skeinway.fleet.roadmap.construction import (
    Roadmap,
    append_edge,
    append_way,
    edge_between,
    edge_intruder,
)
from skeinway.fleet.roadmap.graph import NONE
from skeinway.fleet.roadmap.occupancy import (
    Occupancy,
    Rules,
    find,
    is_clear,
    is_vacant,
    occupancy_of,
    remove,
)

_CHOICES = 4, 16, 64, 256
"""How many of the nearest vertices a drone tries. More are tried only when none can go on."""


class Entry(NamedTuple):
    legs: Ints
    """(leg, 2): a drone, and the sample that it flies to."""
    vertices: Ints
    """(drone,): where it ends, or NONE if it is shut in."""


class _State(NamedTuple):
    homes: Ints
    """(drone,): the sample that it starts on."""
    waiting: Occupancy
    """The drones that are still there."""
    vertices: Occupancy
    occupant: Ints
    """(vertex,)."""
    is_in_the_way: Ints
    """(vertex,): 1 if it is near the way that a drone is about to fly."""
    came_from: Ints
    """(vertex,), in a search; else NONE."""


def enter(roadmap: Roadmap, rules: Rules, homes: Ints) -> Entry:
    """Legs from some samples onto the roadmap. Each drone stays in its sample's component."""
    points, graph, cell = roadmap.cells.points[homes], roadmap.graph, 2 * rules.separation
    waiting, vertices = (occupancy_of(at, cell, rules.downwash) for at in (points, graph.points))
    occupant, came_from = np.full((2, len(graph.points)), NONE)
    state = _State(homes, waiting, vertices, occupant, np.zeros_like(occupant), came_from)
    tree, squashed = KDTree(vertices.points, balanced_tree=False), waiting.points
    left = np.argsort(-np.linalg.norm(squashed - squashed.mean(axis=0), axis=1), kind="stable")
    legs, level = [], 0
    while len(left) and level < len(_CHOICES):
        nearest = tree.query(squashed[left], min(_CHOICES[level], tree.n))[1]
        choices = np.column_stack([roadmap.samples[nearest], homes[left]])
        legs.append(_enter_some(roadmap, rules, state, left, choices))
        is_left = waiting.keys[left] != NONE
        left, level = left[is_left], level + 1 if is_left.all() else 0
    ends = np.full(len(homes), NONE)
    ends[occupant[occupant != NONE]] = np.flatnonzero(occupant != NONE)
    return Entry(np.concatenate(legs).reshape(-1, 2), ends)


@allocating_kernel
def _enter_some(roadmap: Roadmap, rules: Rules, state: _State, drones: Ints, choices: Ints) -> Ints:
    """Each drone flies straight to the first of its choices of sample that it can, and on from it.

    It prefers one for which no other drone must move.
    """
    legs, vertices = [NONE][:0], roadmap.cells.vertices
    for index, drone in enumerate(drones):
        for attempt in range(2 * choices.shape[1]):
            may_push, column = divmod(attempt, choices.shape[1])
            sample = choices[index, column]
            if not _is_open(roadmap, rules, state, drone, sample):
                continue
            near = _vertices_near(roadmap, state, drone, sample, rules.separation)
            is_free = True
            for vertex in near:
                if is_free and state.occupant[vertex] != NONE:
                    is_free = may_push > 0 and _vacate(
                        roadmap, state, vertex, rules.separation, legs
                    )
            for vertex in near:
                state.is_in_the_way[vertex] = 0
            if is_free:
                append_way(roadmap.cells, sample, drone, legs)
                state.occupant[vertices[sample]] = drone
                remove(state.waiting, drone)
                break
    return np.array(legs)


@rare_kernel
def _is_open(roadmap: Roadmap, rules: Rules, state: _State, drone: int, sample: int) -> bool:
    """Whether the way by a sample keeps clear of obstacles and of the drones that still wait."""
    cells, home, own = roadmap.cells, state.homes[drone], (drone, drone)
    a, b = row(cells.points, home), row(cells.points, sample)
    return bool(
        roadmap.components[cells.vertices[home]] == roadmap.components[cells.vertices[sample]]
        and is_vacant(state.waiting, a, b, rules.separation, drone)
        and edge_intruder(cells, sample, sample, state.waiting, rules.separation, own) == NONE
        and is_clear(rules.space, a, b)
    )


@allocating_kernel
def _vertices_near(
    roadmap: Roadmap, state: _State, drone: int, sample: int, reach: float
) -> list[int]:
    """Mark and list the vertices that must be empty for the way by a sample."""
    near, points, last = [NONE][:0], roadmap.cells.points, state.homes[drone]
    while sample != NONE:
        for index in range(find(state.vertices, row(points, last), row(points, sample), reach)):
            near.append(state.vertices.found[index])
            state.is_in_the_way[near[-1]] = 1
        last, sample = sample, roadmap.cells.parents[sample]
    return near


@allocating_kernel
def _vacate(roadmap: Roadmap, state: _State, source: int, reach: float, legs: list[int]) -> bool:
    """Empty a vertex, by shifting drones towards the nearest empty one that is not in the way."""
    graph, queue, head, target = roadmap.graph, [source], 0, NONE
    state.came_from[source] = source
    while head < len(queue) and target == NONE:
        vertex, head = queue[head], head + 1
        for edge in range(graph.first[vertex], graph.first[vertex + 1]):
            other, a, b = graph.neighbours[edge], roadmap.links[edge, 0], roadmap.links[edge, 1]
            if state.came_from[other] != NONE:
                continue
            if edge_intruder(roadmap.cells, a, b, state.waiting, reach, (NONE, NONE)) == NONE:
                state.came_from[other] = vertex
                queue.append(other)
                if state.occupant[other] == NONE and not state.is_in_the_way[other]:
                    target = other
    way = [target]
    while target != NONE and way[-1] != source:
        way.append(state.came_from[way[-1]])
        drone = state.occupant[way[-1]]
        if drone != NONE:
            for index in range(len(way) - 1, 0, -1):
                append_edge(roadmap, edge_between(graph, way[index], way[index - 1]), drone, legs)
            state.occupant[way[0]], state.occupant[way[-1]] = drone, NONE
            way = way[-1:]
    for vertex in queue:
        state.came_from[vertex] = NONE
    return target != NONE
