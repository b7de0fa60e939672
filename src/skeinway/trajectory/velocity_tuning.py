"""Pacing a fleet's move among moving obstacles: where along it to wait, and where to slow down.

The drones keep their paths and share one clock, which runs at between none and all of its full
rate. So whatever the move keeps between drones, and from still obstacles, it keeps at any pace.

The search is over the delay so far, the progress and the rate, with the least delay first. It asks
whether the fleet, in one tick of its move, is clear during one tick of the show, and remembers.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Floats, Ints
from skeinway.core.bezier import Cubic, bow, box_gaps, derivative, hull
from skeinway.core.flights.arrays import FlightArrays, curve_between, leg_at
from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.motion import TICK, Pace
from skeinway.core.spatial.bvh import END, START, build_tree, next_during
from skeinway.core.vectors import distance, highest, lerp, lowest, norm, row, set_row, sub
from skeinway.trajectory.pace_shares import acceleration_share
from skeinway.world.dynamic.arrays import DynamicArrays, body_at, curve_from
from skeinway.world.geometry.distance import piece_is_clear

_RATES = 4
"""The clock runs at a whole number of these parts of its full rate, and changes by one a step."""
_RAMP_SHARE = 0.5
"""The share of the acceleration that a change of rate takes at the move's top speed."""
_SHORTEST_STEP = 4
"""Ticks."""
_SQUAD = 32
"""How many neighbours share one look at the index."""
_MOST_STATES = 30_000_000
_CLEAR, _BLOCKED = 1, 2
_SPEED, _PUSH = 0, 1
_FURTHEST, _LATEST = 0, 1


class Hazards(NamedTuple):
    movers: DynamicArrays
    keep: Floats
    """(body,): the metres to keep from each."""
    reach: float
    """The greatest of those."""


class SweptVolumes(NamedTuple):
    """A move tick by tick. One more tick stands for the rest at its end."""

    tracks: FlightArrays
    """Their knots are at whole ticks, from 0."""
    order: Ints
    """(drone,): neighbours adjoin, and each _SQUAD of them is a squad."""
    lower: Floats
    """(tick, squad + 1, 3): a box round each squad, and last round the whole fleet."""
    upper: Floats
    peaks: Floats
    """(tick, 2): the greatest _SPEED and _PUSH of any drone: its velocity and its acceleration,
    each divided by the acceleration that the pace allows in that direction."""


class Conflict(NamedTuple):
    """The furthest meeting that a search could not avoid. Ticks count from the move's beginning."""

    body: int
    tick: int
    swept: int | None
    """When the last place where the fleet could wait is swept. None if it can go on waiting."""


class _Search(NamedTuple):
    volumes: SweptVolumes
    hazards: Hazards
    begin: float
    step: int
    """Ticks between decisions. Delay and progress count in units of step / (2 _RATES) ticks."""
    is_steady: bool
    known: NDArray[np.int8]
    """(ticks of delay + 1, tick of the move): 0, _CLEAR or _BLOCKED."""
    changes: NDArray[np.int16]
    """(delay, steps of progress, rate): 1 + the fewest changes of rate to a state; 0 if no way."""
    came_at: NDArray[np.int8]
    """The rate before each state."""
    conflicts: Ints
    """(2, 3): the body, progress and tick of the _FURTHEST and of the _LATEST conflict."""


def swept_volumes(tracks: FlightArrays, pace: Pace) -> SweptVolumes:
    starts, ticks = tracks.controls[tracks.first[:-1], 0], round(tracks.spans.max() / TICK)
    order = build_tree(starts, starts).items[: len(starts)].copy()
    shape = ticks + 1, math.ceil(len(order) / _SQUAD) + 1, 3
    volumes = SweptVolumes(
        tracks, order, np.full(shape, np.inf), np.full(shape, -np.inf), np.zeros((ticks + 1, 2))
    )
    _fill_boxes(volumes, pace)
    volumes.lower[:, -1], volumes.upper[:, -1] = (
        volumes.lower.min(axis=1),
        volumes.upper.max(axis=1),
    )
    return volumes


def tune_velocity(
    volumes: SweptVolumes,
    hazards: Hazards,
    begin: float,
    least: int,
    patience: int,
    *,
    is_steady: bool = False,
) -> Floats | Conflict:
    """The clock with the least delay, of `patience` ticks at most, for a move at the time `begin`.

    It gives the progress, in ticks of the move, for each tick that the move then lasts: `least` or
    more. The control points of tracks are to be taken there. A steady clock waits only at the
    start, and then keeps one rate.
    """
    ticks = len(volumes.peaks) - 1
    ramp = volumes.peaks[:, _SPEED].max() / (_RATES * _RAMP_SHARE)
    step = max(math.ceil(ramp / TICK), _SHORTEST_STEP)
    unit, steps = step / (2 * _RATES), max(ticks, least) // step + 3
    delays = min(int(patience / unit), _MOST_STATES // (steps * (_RATES + 1))) + 1
    shape = delays + 2 * _RATES, steps, _RATES + 1
    known = np.zeros((int(delays * unit) + step + steps * step - ticks + 4, ticks + 1), np.int8)
    tables = known, np.zeros(shape, np.int16), np.zeros(shape, np.int8), np.full((2, 3), -1)
    search = _Search(volumes, hazards, float(begin), step, is_steady, *tables)
    delay, progress, rate, last = _explore(search, delays, least)
    if delay < 0:
        (body, _, tick), (_, _, latest) = search.conflicts.tolist()
        return Conflict(body, tick, None if search.changes[delays:].any() else latest)
    clock = _clock(search, delay, progress, rate, last)
    return np.minimum(clock[: max(int(np.searchsorted(clock, ticks)) + 1, least)], ticks)


def _clock(search: _Search, delay: int, progress: int, rate: int, last: int) -> Floats:
    """The progress at each tick, back from a state and the rate that follows it."""
    shares, parts = np.arange(search.step) / search.step, []
    while True:
        parts.append(progress + (2 * rate + (last - rate) * shares) * shares)
        if not progress:
            break
        rate, last = int(search.came_at[delay, progress // (2 * _RATES), rate]), rate
        delay, progress = delay - 2 * _RATES + rate + last, progress - rate - last
    waiting = np.zeros(delay // (2 * _RATES) * search.step)
    return np.concatenate([waiting, *parts[::-1]]) * (search.step / (2 * _RATES))


@kernel
def _fill_boxes(volumes: SweptVolumes, pace: Pace) -> None:
    for place, drone in enumerate(volumes.order):
        piece, squad = volumes.tracks.first[drone], place // _SQUAD
        for tick in range(len(volumes.peaks)):
            piece = leg_at(volumes.tracks, drone, piece, tick * TICK)[0]
            curve = curve_between(volumes.tracks, piece, tick * TICK, (tick + 1) * TICK)
            (low, high), lower, upper = hull(curve), volumes.lower[tick], volumes.upper[tick]
            set_row(lower, squad, lowest(row(lower, squad), low))
            set_row(upper, squad, highest(row(upper, squad), high))
            for column in range(2):
                curve = derivative(curve, TICK)
                for control in curve:
                    share = acceleration_share(pace, control)
                    volumes.peaks[tick, column] = max(volumes.peaks[tick, column], share)


@kernel
def _curve_in(tracks: FlightArrays, drone: int, tick: int) -> Cubic:
    piece, last = tracks.first[drone], tracks.first[drone + 1] - 1
    while piece < last:
        middle = (piece + last) // 2
        is_over = tracks.spans[middle, 1] <= tick * TICK
        piece, last = (middle + 1, last) if is_over else (piece, middle)
    return curve_between(tracks, piece, tick * TICK, (tick + 1) * TICK)


@kernel
def _meets(
    volumes: SweptVolumes, hazards: Hazards, squad: int, tick: int, body: int, path: Cubic
) -> bool:
    """Whether a body, anywhere on a path, is too near a squad anywhere in one tick of its move."""
    movers, centre = hazards.movers, lerp(path[0], path[3], 0.5)
    keep = hazards.keep[body] + distance(path[0], centre) + bow(path)
    lower, upper = row(volumes.lower[tick], squad), row(volumes.upper[tick], squad)
    box = row(movers.boxes[body], 0), row(movers.boxes[body], 1)
    if norm(box_gaps(sub(lower, centre), sub(upper, centre), *box)) >= keep:
        return False
    for drone in volumes.order[squad * _SQUAD : (squad + 1) * _SQUAD]:
        curve = _curve_in(volumes.tracks, drone, tick)
        a, b, least = sub(curve[0], centre), sub(curve[3], centre), keep + bow(curve)
        for piece in range(movers.pieces[body, 0], movers.pieces[body, 1]):
            if not piece_is_clear(movers.shapes, piece, a, b, least):
                return True
    return False


@rare_kernel
def _blocker(volumes: SweptVolumes, hazards: Hazards, tick: int, time: float) -> int:
    """A body that is in the way of a tick of the move, in the tick from `time`; or -1."""
    tree, span, squads = hazards.movers.tree, (time, time + TICK), volumes.lower.shape[1] - 1
    lower, upper = volumes.lower[tick], volumes.upper[tick]
    if next_during(tree, START, row(lower, squads), row(upper, squads), span, hazards.reach) == END:
        return -1
    for squad in range(squads):
        low, high = row(lower, squad), row(upper, squad)
        leaf = next_during(tree, START, low, high, span, hazards.reach)
        while leaf != END:
            body, until = body_at(hazards.movers, leaf), time
            while until < span[1]:
                path, until = curve_from(hazards.movers, body, until, span[1])
                if _meets(volumes, hazards, squad, tick, body, path):
                    return body
            leaf = next_during(tree, leaf, low, high, span, hazards.reach)
    return -1


@kernel
def _is_clear(search: _Search, progress: int, tick: int) -> bool:
    """Whether the fleet may be in the tick `progress` of its move during a tick of the show."""
    late = tick - progress + 1
    if not search.known[late, progress]:
        body = _blocker(search.volumes, search.hazards, progress, search.begin + tick * TICK)
        search.known[late, progress] = _CLEAR if body < 0 else _BLOCKED
        for kind in (_FURTHEST, _LATEST):
            noted = search.conflicts[kind]
            if body >= 0 and (tick > noted[2] if kind == _LATEST else progress > noted[1]):
                noted[0], noted[1], noted[2] = body, progress, tick
    return bool(search.known[late, progress] == _CLEAR)


@kernel
def _try_step(
    search: _Search, delay: int, progress: int, rate: int, after: int, least: int
) -> tuple[bool, bool]:
    """Whether a step from one rate to another is safe, and whether it ends the move.

    At the rate r, a drone's acceleration is at most r^2 a + |dr/dt| v. A control point at one tick
    puts the spline within half a tick of it, during the next tick.
    """
    peaks, step = search.volumes.peaks, search.step
    end, first = len(peaks) - 1, (delay + progress) // (2 * _RATES) * step
    ramp = abs(after - rate) / (_RATES * step * TICK)
    for tick in range(step):
        share = tick / step
        now = (rate + (after - rate) * share) / _RATES
        at = (progress + (2 * rate + (after - rate) * share) * share) * (step / (2 * _RATES))
        for near in range(min(max(int(at - now / 2), 0), end), min(int(at + now), end) + 1):
            top = min(now + 1 / (_RATES * step), 1.0)
            push = top**2 * peaks[near, _PUSH] + ramp * peaks[near, _SPEED]
            if ramp and (push > 1.0 or search.is_steady):
                return False, False
            if (near <= at or near < at + now / 2) and not _is_clear(search, near, first + tick):
                return False, False
        if at >= end and first + tick + 1 >= least:
            return True, True
    return True, False


@kernel
def _explore(search: _Search, delays: int, least: int) -> tuple[int, int, int, int]:
    """The delay, progress and rate of the last state, and the rate after it. All -1 if none.

    A step adds its two rates to the progress and the rest of a whole step to the delay. So no
    state leads to an earlier one in this order. At rest at its start, the fleet may take any rate.
    """
    changes, whole = search.changes, 2 * _RATES
    changes[0, 0, 0] = 1
    for delay in range(delays):
        for steps in range(changes.shape[1] - 1):
            progress = steps * whole + -delay % whole
            for rate in range(_RATES + 1):
                so_far = changes[delay, steps, rate if progress else 0]
                if not so_far:
                    continue
                for after in range(min(rate + 1, _RATES), max(rate - 2, -1), -1):
                    later, ahead = delay + whole - rate - after, (progress + rate + after) // whole
                    count, best = so_far + (after != rate), changes[later, ahead, after]
                    if best and best <= count:
                        continue
                    is_safe, is_done = _try_step(search, delay, progress, rate, after, least)
                    if is_done:
                        return delay, progress, rate, after
                    if is_safe:
                        changes[later, ahead, after] = count
                        search.came_at[later, ahead, after] = rate
    return -1, -1, -1, -1
