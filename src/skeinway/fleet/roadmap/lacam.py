"""LaCAM: a complete search for the moves that take each drone to its own vertex of a graph.

Okumura 2023, "LaCAM: search-based algorithm for quick multi-agent pathfinding". It goes depth first
through configurations, which give each drone a vertex. PIBT proposes a successor. Each time that
the search comes back to a configuration, it fixes the next moves of more drones beforehand, so that
in the end it has tried every successor.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Ints
from skeinway.core.jit import allocating_kernel, kernel, plain_int
from skeinway.fleet.roadmap.graph import (
    NONE,
    Distances,
    Graph,
    degree,
    distances_to,
    edges_to_go,
)
from skeinway.fleet.roadmap.pibt import Step, choice, claim, complete_step, empty_step, scramble

_EXHAUSTED, _GAVE_UP, _ROOT = plain_int(-1), plain_int(-2), plain_int(0)
_MOST_ENTRIES = 50_000_000
"""Configurations times drones. Each entry takes 8 bytes."""
_RESTART = 1000
"""One in so many returns to a known configuration goes to the first instead."""


class Outcome(NamedTuple):
    configurations: NDArray[np.int32]
    """(step, drone), from the starts to the goals; or, unsolved, the one with most at a goal."""
    is_solved: bool
    is_complete: bool
    """Whether the search came to an end. If it did so unsolved, there is no solution."""


class _Nodes(NamedTuple):
    configurations: NDArray[np.int32]
    """(node, drone)."""
    orders: NDArray[np.int32]
    """(node, drone): the drones, from the one that has been away from its goal for longest."""
    parents: Ints
    visits: Ints
    table: Ints
    """A hash table of 1 + each node, by its configuration."""
    size: Ints
    """(1,)."""


def lacam(graph: Graph, starts: Ints, goals: Ints, effort: int, seed: int) -> Outcome:
    """Search with at most `effort` proposals. No two starts, and no two goals, are the same."""
    distances, drones = distances_to(graph, goals), len(starts)
    lengths = _lengths(graph, distances, starts)
    if (lengths == NONE).any():
        return Outcome(starts[None].astype(np.int32), False, True)
    most = min(effort + 1, _MOST_ENTRIES // drones)
    configurations, orders = np.empty((2, most, drones), np.int32)
    parents, visits = np.zeros((2, most), np.int64)
    table, count = np.zeros(2 * most, np.int64), np.zeros(1, np.int64)
    nodes = _Nodes(configurations, orders, parents, visits, table, count)
    configurations[_ROOT], orders[_ROOT] = starts, np.argsort(-lengths, kind="stable")
    last = _search(graph, distances, empty_step(graph, drones), nodes, effort, seed)
    if last < 0:
        best = (configurations[: count[0]] == goals).sum(axis=1).argmax()
        return Outcome(configurations[[best]], False, last == _EXHAUSTED)
    chain = [last]
    while chain[-1] != _ROOT:
        chain.append(parents[chain[-1]])
    return Outcome(configurations[chain[::-1]], True, True)


@allocating_kernel
def _lengths(graph: Graph, distances: Distances, starts: Ints) -> Ints:
    lengths = np.empty_like(starts)
    for drone in range(len(starts)):
        lengths[drone] = edges_to_go(graph, distances, drone, starts[drone])
    return lengths


@allocating_kernel
def _search(
    graph: Graph, distances: Distances, step: Step, nodes: _Nodes, effort: int, seed: int
) -> int:
    """The node at the goals, or _EXHAUSTED, or _GAVE_UP."""
    stack, depth, order = np.zeros(effort + 1, np.int64), 0, np.empty_like(step.now)
    _find_or_add(nodes)
    for proposal in range(effort):
        node, salt = stack[depth], scramble(seed, proposal)
        if _enter(distances.goals, step, nodes, node, order):
            return int(node)
        if nodes.size[0] == len(nodes.parents):
            break
        is_left, is_valid = _constrain(graph, step, order, nodes.visits[node], node + seed)
        nodes.visits[node] += is_left
        if not is_left:
            depth -= 1
            if depth < 0:
                return _EXHAUSTED
        elif is_valid and complete_step(graph, distances, step, order, salt):
            fresh = _write_successor(distances.goals, step, nodes, node)
            found, depth = _find_or_add(nodes), depth + 1
            stack[depth] = _ROOT if found != fresh and salt % _RESTART == 0 else found
        _leave(step)
    return _GAVE_UP


@kernel
def _enter(goals: Ints, step: Step, nodes: _Nodes, node: int, order: Ints) -> bool:
    """Put the drones on a node's vertices, and tell whether those are the goals."""
    has_arrived = True
    for drone in range(len(goals)):
        step.now[drone], order[drone] = nodes.configurations[node, drone], nodes.orders[node, drone]
        step.occupant[step.now[drone]] = drone
        has_arrived &= step.now[drone] == goals[drone]
    return has_arrived


@kernel
def _leave(step: Step) -> None:
    for drone in range(len(step.now)):
        step.occupant[step.now[drone]] = NONE
        if step.next[drone] != NONE:
            step.claimant[step.next[drone]], step.next[drone] = NONE, NONE


@kernel
def _constrain(graph: Graph, step: Step, order: Ints, visit: int, salt: int) -> tuple[bool, bool]:
    """Fix the moves for one visit to a node. Tells whether any were left, and whether they agree.

    The paper keeps a queue of constraints. Here the count of visits stands for it: the first fixes
    no drone, the next each move of one drone, then each pair of moves of two, and so on.
    """
    fixed, combinations = 0, 1
    while visit >= combinations:
        if fixed == len(order):
            return False, False
        visit -= combinations
        combinations *= degree(graph, step.now[order[fixed]]) + 1
        fixed += 1
    for rank in range(fixed):
        here = step.now[order[rank]]
        count = degree(graph, here) + 1
        vertex = choice(graph, here, (visit + scramble(salt, rank)) % count)
        if not claim(step, order[rank], vertex):
            return True, False
        visit //= count
    return True, True


@kernel
def _write_successor(goals: Ints, step: Step, nodes: _Nodes, parent: int) -> int:
    """Write the step's outcome after the last node. Drones at their goals go last in its order."""
    node: int = nodes.size[0]
    nodes.parents[node], rank = parent, 0
    for drone in nodes.orders[parent]:
        nodes.configurations[node, drone] = step.next[drone]
        if step.next[drone] != goals[drone]:
            nodes.orders[node, rank], rank = drone, rank + 1
    for drone in nodes.orders[_ROOT]:
        if step.next[drone] == goals[drone]:
            nodes.orders[node, rank], rank = drone, rank + 1
    return node


@kernel
def _find_or_add(nodes: _Nodes) -> int:
    """The node with the configuration that stands after the last one. If none has it, it is new."""
    fresh: int = nodes.size[0]
    drones, key = nodes.configurations.shape[1], 0
    for drone in range(drones):
        key ^= scramble(drone, nodes.configurations[fresh, drone])
    slot = key % len(nodes.table)
    while nodes.table[slot]:
        node, same = int(nodes.table[slot] - 1), 0
        while same < drones and (
            nodes.configurations[node, same] == nodes.configurations[fresh, same]
        ):
            same += 1
        if same == drones:
            return node
        slot = (slot + 1) % len(nodes.table)
    nodes.table[slot] = nodes.size[0] = fresh + 1
    return fresh
