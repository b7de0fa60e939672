"""Flying all paths at once, each drone by its own clock.

Where two legs come within the separation, the later in the fleet's order waits for the earlier to
be over: an action dependency graph (Hoenig et al. 2019, "Persistent and robust execution of MAPF
schedules in warehouses"). The earliest leg that is left waits for none, so all drones arrive.

Each drone promises to fly at least as far, at every tick, as if it braked from now on. Others plan
on that promise, and so follow closely at speed. A drone takes the longest step from which its own
braking keeps its limits and enters no leg too early.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel, plain_int, rare_kernel
from skeinway.core.motion import TICK, ticks_for
from skeinway.core.vectors import row
from skeinway.fleet.roadmap.graph import NONE
from skeinway.fleet.roadmap.occupancy import (
    Occupancy,
    Rules,
    find_below,
    occupancy_of,
    remove,
    segment_gap,
    squashed,
)
from skeinway.fleet.roadmap.paths import Paths
from skeinway.fleet.roadmap.speed_limits import Course

_NEVER = plain_int(1 << 60)
_ROUNDING = 1e-9
_BISECTIONS = 5
_TICKS_TO_RECOVER = 8
"""After braking at speed, a drone takes so long to use its full acceleration again."""
_TICKS_AT_ONCE = 256


class _Legs(NamedTuple):
    """Each array has an entry for each leg of the course."""

    unflown: Occupancy
    """Their middles, by rank."""
    by_rank: Ints
    half: float
    """Of the longest."""
    separation: float
    longest_lag: int
    over: Ints
    """The tick by which its drone has promised to be at its end."""
    leader: Ints
    """Of the legs that it waits for, the one that was to be over last; or NONE."""
    others_over: Ints
    """The tick by which the rest of them are over."""


class _Drones(NamedTuple):
    arc: Floats
    step: Floats
    urge: Floats
    """The most by which its next step may be longer."""
    rested: Ints
    """The ticks for which it has stood still."""
    flown: Ints
    """The last point that it has passed."""
    cleared: Ints
    """The last of its legs that no other drone need heed any more."""
    permitted: Ints
    """The last of its legs for which all that come first have been promised."""
    awaited: Ints
    """A leg that holds up the next, or NONE."""


def schedule(paths: Paths, course: Course, rules: Rules, gain: float) -> list[Floats]:
    """Each drone's track. `gain` is the most by which one step may differ from the last."""
    half, count = float(paths.lengths().max()) / 2, len(course.arcs)
    middles = (paths.points + paths.origins()) / 2
    unflown = occupancy_of(middles, rules.separation + 2 * half, rules.downwash)
    over, leader, others_over = np.full(count, _NEVER), np.full(count, NONE), np.full(count, NONE)
    over[course.first[:-1]] = NONE
    by_rank = np.argsort(course.ranks)
    legs = _Legs(
        unflown, by_rank, half, rules.separation, course.lags.max(), over, leader, others_over
    )
    starts, lasts = course.first[:-1], course.first[1:] - 1
    (arc, step), urge = np.zeros((2, paths.starts)), np.full(paths.starts, gain)
    drones = _Drones(
        arc,
        step,
        urge,
        np.zeros_like(starts),
        starts.copy(),
        starts - 1,
        starts.copy(),
        np.full_like(starts, NONE),
    )
    batches = [np.zeros((paths.starts, 1))]
    while (drones.flown < lasts).any():
        tick = ticks_for((len(batches) - 1) * _TICKS_AT_ONCE * TICK)
        batches.append(np.empty((paths.starts, _TICKS_AT_ONCE)))
        _fly(course, legs, drones, gain, tick, batches[-1])
    tracks = []
    for drone, part in enumerate(map(slice, starts, lasts + 1)):
        arcs = np.concatenate([[0.0], *(batch[drone] for batch in batches)])
        end = course.arcs[part][-1]
        arcs = np.append(arcs[: max(np.searchsorted(arcs, end - _ROUNDING), 2)], [end, end])
        axes = course.points[part].T
        tracks.append(np.column_stack([np.interp(arcs, course.arcs[part], at) for at in axes]))
    return tracks


@kernel
def _fly(course: Course, legs: _Legs, drones: _Drones, gain: float, now: int, arcs: Floats) -> None:
    """Fill `arcs`, (drone, tick), with how far each drone has come after each further tick."""
    for tick in range(now, now + arcs.shape[1]):
        for drone in range(len(arcs)):
            last = course.first[drone + 1] - 1
            past = tick - legs.longest_lag
            while drones.cleared[drone] < last and legs.over[drones.cleared[drone] + 1] < past:
                drones.cleared[drone] += 1
                remove(legs.unflown, course.ranks[drones.cleared[drone]])
            if drones.flown[drone] < last:
                _look_ahead(course, legs, drones, drone, gain)
                step = _longest_step(course, legs, drones, drone, gain, tick)
                _take_step(course, legs, drones, drone, step, gain, tick)
            arcs[drone, tick - now] = drones.arc[drone]


@kernel
def _look_ahead(course: Course, legs: _Legs, drones: _Drones, drone: int, gain: float) -> None:
    """Get as many legs permitted as the drone could need to speed up and then brake."""
    arc, step = drones.arc[drone], drones.step[drone]
    horizon = arc + (step + 2 * gain) ** 2 / (2 * gain)
    for point in range(drones.permitted[drone], course.first[drone + 1] - 1):
        must_stop = course.rests[point] > (
            drones.rested[drone] if drones.flown[drone] == point else 0
        )
        is_held = drones.awaited[drone] != NONE and legs.over[drones.awaited[drone]] == _NEVER
        if course.arcs[point] > horizon or must_stop or is_held:
            return
        drones.awaited[drone] = _depend(course, legs, point + 1)
        if drones.awaited[drone] != NONE:
            return
        drones.permitted[drone] = point + 1


@rare_kernel
def _find_earlier(course: Course, legs: _Legs, leg: int) -> int:
    """Put the unflown legs that a leg waits for in the index's `found`, and count them."""
    found, downwash, count = legs.unflown.found, legs.unflown.downwash, 0
    a, b = row(course.points, leg - 1), row(course.points, leg)
    near = find_below(legs.unflown, a, b, legs.separation + legs.half, course.ranks[leg])
    a, b = squashed(a, downwash), squashed(b, downwash)
    for index in range(near):
        other = found[count] = legs.by_rank[found[index]]
        if course.drones[other] != course.drones[leg] and course.arcs[other] > 0.0:
            c, d = row(course.points, other - 1), row(course.points, other)
            gap = segment_gap(a, b, squashed(c, downwash), squashed(d, downwash))
            count += gap < legs.separation
    return count


@kernel
def _depend(course: Course, legs: _Legs, leg: int) -> int:
    """Note what a leg waits for. Returns the last of those that is not yet promised, or NONE."""
    earlier, leader = legs.unflown.found[: _find_earlier(course, legs, leg)], NONE
    for other in earlier:
        lateness = legs.over[other], course.ranks[other]
        if leader == NONE or lateness > (legs.over[leader], course.ranks[leader]):
            leader = other
    if leader != NONE and legs.over[leader] == _NEVER:
        return leader
    legs.leader[leg] = leader
    for other in earlier:
        if course.drones[other] != course.drones[leader]:
            legs.others_over[leg] = max(legs.others_over[leg], legs.over[other])
    return NONE


@kernel
def _stopping_step(room: float, gain: float) -> float:
    """The step from which braking ends after exactly `room` metres."""
    ticks = math.floor((math.sqrt(1 + 8 * room / gain) - 1) / 2)
    return room / (ticks + 1) + gain * ticks / 2


@kernel
def _longest_step(
    course: Course, legs: _Legs, drones: _Drones, drone: int, gain: float, tick: int
) -> float:
    room = max(course.arcs[drones.permitted[drone]] - drones.arc[drone], 0.0)
    low: float = max(drones.step[drone] - gain, 0.0)
    high: float = min(
        drones.step[drone] + drones.urge[drone], course.cruise[drones.flown[drone] + 1]
    )
    high = min(high, _stopping_step(room, gain))
    if high <= low + _ROUNDING / 1000:
        return low
    if _may_take(course, legs, drones, drone, high, gain, tick):
        return high
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if _may_take(course, legs, drones, drone, middle, gain, tick):
            low = middle
        else:
            high = middle
    return low


@rare_kernel
def _may_take(
    course: Course, legs: _Legs, drones: _Drones, drone: int, step: float, gain: float, tick: int
) -> bool:
    """Whether this step, and braking after it, keeps the speed limits and the order of legs."""
    arc, leg = drones.arc[drone], drones.flown[drone] + 1
    while step > 0.0:
        arc += step
        while leg <= drones.permitted[drone] and arc > course.arcs[leg - 1] + _ROUNDING / 2:
            leader, past = legs.leader[leg], tick - course.lags[leg]
            if leader != NONE and max(legs.over[leader], legs.others_over[leg]) >= past:
                return False
            if step > course.cruise[leg]:
                return False
            if arc < course.arcs[leg] - _ROUNDING:
                break
            if step > course.cornering[leg]:
                return False
            leg += 1
        step, tick = step - gain, tick + 1
    return True


@kernel
def _take_step(
    course: Course, legs: _Legs, drones: _Drones, drone: int, step: float, gain: float, tick: int
) -> None:
    """Fly a step, and promise the braking after it."""
    arc, leg = drones.arc[drone], drones.flown[drone] + 1
    urge = max(step - drones.step[drone], 0.0) + gain / _TICKS_TO_RECOVER
    drones.urge[drone] = min(max(urge, gain - step / 4), gain)
    drones.rested[drone] = 0 if step > 0.0 else drones.rested[drone] + 1
    drones.arc[drone], drones.step[drone], now = arc + step, step, tick + 1
    while step > 0.0:
        arc, step, tick = arc + step, step - gain, tick + 1
        while leg <= drones.permitted[drone] and arc >= course.arcs[leg] - _ROUNDING:
            legs.over[leg] = max(tick + course.lags[leg], legs.over[leg - 1])
            drones.flown[drone] += tick == now
            leg += 1
