"""One step of all drones on a graph, by priority inheritance with backtracking (PIBT).

Okumura et al. 2022, with the swap operation of Okumura 2023, "Improving LaCAM for scalable
eventually optimal multi-agent pathfinding". There are two departures. Drones never rotate round a
full cycle, so the moves of a step can always be flown one after another. And a drone that is pushed
from behind in a queue goes on or stays, but does not step aside, so that crowds do not jostle.
"""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel, rare_kernel
from skeinway.fleet.roadmap.graph import NONE, Distances, Graph, degree, heading, slope

_NEARER, _IN_THE_WAY, _OCCUPIED, _STRAIGHT, _STAYING = 16.0, 3.0, 2.0, 3.0, -4.0
"""Weights in a drone's choice of a vertex, beside noise from 0 to 1. Distance comes first."""


class Step(NamedTuple):
    """Drone i has goal i. Where there is no drone or no vertex yet, an entry is NONE."""

    now: Ints
    """(drone,): its vertex."""
    next: Ints
    occupant: Ints
    """(vertex,): the drone that is there now."""
    claimant: Ints
    """(vertex,): the drone that will be there next."""
    choices: Ints
    """(drone, most neighbours + 1): where it may go, the best first."""
    costs: Floats
    """(most neighbours + 1,): room for sorting."""
    options: Ints
    """(drone,): how many of those it will take."""
    tried: Ints
    """(drone,): how many of its choices."""
    partner: Ints
    """(drone,): the drone that it backs away from and pulls along, to change places."""
    pushers: Ints
    """(drone,): a stack, in which each drone pushes the next."""


def empty_step(graph: Graph, drones: int) -> Step:
    now, after, options, tried, partner, pushers = np.full((6, drones), NONE)
    occupant, claimant = np.full((2, len(graph.points)), NONE)
    width = int(np.diff(graph.first).max()) + 1
    choices = np.empty((drones, width), np.int64)
    return Step(
        now, after, occupant, claimant, choices, np.empty(width), options, tried, partner, pushers
    )


@kernel
def scramble(a: int, b: int) -> int:
    """A hash of two numbers, below 2^53, by the mixing steps of SplitMix64."""
    bits = (np.uint64(a) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(b)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return int(np.int64((bits ^ bits >> np.uint64(31)) >> np.uint64(11)))


@kernel
def choice(graph: Graph, vertex: int, index: int) -> int:
    """A vertex's neighbours by number, and after them the vertex itself."""
    is_move = index < degree(graph, vertex)
    return int(graph.neighbours[graph.first[vertex] + index]) if is_move else vertex


@kernel
def claim(step: Step, drone: int, vertex: int) -> bool:
    """Give a drone its next vertex, unless that is taken or the move would close a cycle."""
    if step.claimant[vertex] != NONE:
        return False
    ahead = step.occupant[vertex]
    while ahead != NONE and step.next[ahead] != NONE:
        ahead = step.occupant[step.next[ahead]]
    if ahead == drone and vertex != step.now[drone]:
        return False
    step.claimant[vertex], step.next[drone] = drone, vertex
    return True


@kernel
def _ways_on(graph: Graph, goals: Ints, step: Step, behind: int, vertex: int) -> tuple[int, int]:
    """How many ways lead on from a vertex, and one of them. A settled dead end is none."""
    count, way = 0, NONE
    for edge in range(graph.first[vertex], graph.first[vertex + 1]):
        other = graph.neighbours[edge]
        drone = step.occupant[other]
        is_settled = degree(graph, other) == 1 and drone != NONE and goals[drone] == other
        if other != behind and not is_settled:
            count, way = count + 1, other
            if count == 2:
                break
    return count, way


@kernel
def _must_swap(
    graph: Graph, distances: Distances, step: Step, pusher: int, pushed: int, back: int, front: int
) -> bool:
    """Whether pushing along a corridor ends with the pushed drone wanting to come back past."""
    while slope(distances, pusher, back, front) < 0:
        count, way = _ways_on(graph, distances.goals, step, back, front)
        if count == 2:
            return False
        if count == 0:
            break
        back, front = front, way
    is_pressing = back == distances.goals[pusher] or slope(distances, pusher, back, front) < 0
    return is_pressing and slope(distances, pushed, front, back) < 0


@kernel
def _can_swap(graph: Graph, goals: Ints, step: Step, front: int, back: int) -> bool:
    """Whether backing along a corridor leads to a junction."""
    origin = front
    while back != origin:
        count, way = _ways_on(graph, goals, step, front, back)
        if count != 1:
            return count == 2
        front, back = back, way
    return False


@kernel
def _swap_partner(graph: Graph, distances: Distances, step: Step, drone: int) -> int:
    """The drone ahead that this one must pass, or one behind that must pass it; or NONE."""
    here, best = step.now[drone], step.choices[drone, 0]
    if best == here:
        return NONE
    partner: int = step.occupant[best]
    is_free = partner != NONE and step.next[partner] == NONE
    if not (is_free and _must_swap(graph, distances, step, drone, partner, here, best)):
        partner = NONE
        for edge in range(graph.first[here], graph.first[here + 1]):
            other = step.occupant[graph.neighbours[edge]]
            is_behind = other != NONE and graph.neighbours[edge] != best
            if is_behind and _must_swap(graph, distances, step, other, drone, here, best):
                partner = other
                break
    if partner != NONE and _can_swap(graph, distances.goals, step, best, here):
        return partner
    return NONE


@kernel
def _is_queue(distances: Distances, step: Step, pusher: int, drone: int) -> bool:
    """Whether a drone's best move is the way that its pusher is going."""
    here, best = step.now[drone], step.choices[drone, 0]
    is_advancing = slope(distances, pusher, step.now[pusher], here) < 0
    return is_advancing and slope(distances, pusher, here, best) < 0


@kernel
def _rank_choices(
    graph: Graph, distances: Distances, step: Step, drone: int, pusher: int, salt: int
) -> None:
    """Sort a drone's choices. Of equally near ones, it takes the one that hinders others least."""
    here = step.now[drone]
    count = degree(graph, here) + 1
    for index in range(count):
        vertex = choice(graph, here, index)
        cost = _NEARER * slope(distances, drone, here, vertex)
        cost += scramble(salt + drone, vertex) / 2.0**53
        cost += _STAYING if vertex == here else _OCCUPIED * (step.occupant[vertex] != NONE)
        cost -= _STRAIGHT * heading(graph, here, vertex, distances.goals[drone])
        if pusher != NONE:
            cost += _IN_THE_WAY * (slope(distances, pusher, here, vertex) < 0)
        slot = index
        while slot and step.costs[slot - 1] > cost:
            step.costs[slot] = step.costs[slot - 1]
            step.choices[drone, slot] = step.choices[drone, slot - 1]
            slot -= 1
        step.costs[slot], step.choices[drone, slot] = cost, vertex
    step.tried[drone], step.partner[drone] = 0, _swap_partner(graph, distances, step, drone)
    step.options[drone] = count
    if pusher != NONE and step.partner[drone] == NONE and _is_queue(distances, step, pusher, drone):
        while slope(distances, drone, here, step.choices[drone, step.options[drone] - 1]) >= 0:
            step.options[drone] -= 1


@kernel
def _claim_a_choice(step: Step, drone: int) -> bool:
    """Claim the best choice not yet tried; for a drone that backs away, the worst."""
    count = step.options[drone]
    step.next[drone] = NONE
    while step.tried[drone] < count:
        index = step.tried[drone] if step.partner[drone] == NONE else count - 1 - step.tried[drone]
        step.tried[drone] += 1
        if claim(step, drone, step.choices[drone, index]):
            return True
    return False


@kernel
def _push(graph: Graph, distances: Distances, step: Step, drone: int, salt: int) -> bool:
    """Move a drone and those in its way. False if it can neither move nor stay."""
    depth, is_new, step.pushers[0] = 0, True, drone
    while depth >= 0:
        drone = step.pushers[depth]
        if is_new:
            pusher = step.pushers[depth - 1] if depth else NONE
            _rank_choices(graph, distances, step, drone, pusher, salt)
        is_new = _claim_a_choice(step, drone)
        if not is_new:
            step.next[drone], step.claimant[step.now[drone]] = step.now[drone], drone
            depth -= 1
            continue
        ahead = step.occupant[step.next[drone]]
        if ahead == NONE or step.next[ahead] != NONE:
            break
        depth += 1
        step.pushers[depth] = ahead
    for level in range(depth, -1, -1):
        drone = step.pushers[level]
        partner = step.partner[drone]
        if partner != NONE and step.tried[drone] == 1 and step.next[partner] == NONE:
            claim(step, partner, step.now[drone])
    return depth >= 0


@rare_kernel
def complete_step(graph: Graph, distances: Distances, step: Step, order: Ints, salt: int) -> bool:
    """Give a next vertex to each drone that has none, in order of priority. False if one fails."""
    for drone in order:
        if step.next[drone] != NONE:
            continue
        here = step.now[drone]
        if here == distances.goals[drone] and claim(step, drone, here):
            continue
        if not _push(graph, distances, step, drone, salt):
            return False
    return True
