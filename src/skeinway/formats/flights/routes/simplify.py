"""One drone's curve as few waypoints."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Flags, Floats
from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Flight
from skeinway.core.limits import Limits
from skeinway.core.motion import TICK
from skeinway.core.polylines import segment_lengths
from skeinway.formats.flights.samples import STILL, corner_times
from skeinway.verify.waypoints.px4 import ACCEPTANCE_RADIUS
from skeinway.world.ground.terrain import ON_GROUND, Terrain

_MOST_SAMPLES = 200_000
_UNDER_WAY = 0.01
"""A horizontal speed, in m/s, above which a corner of the curve is no stop."""
_LONGEST_LEG = 2000.0
"""ArduPilot's legs bow away from the straight line, by 8 cm at this length and 47 degrees north."""
_LOW = 2.5
"""The height of a take-off or a landing where the flight has none, and that at which the
autopilot's own slow landing takes over."""
_SHORTEST_STOP = 0.5


class Waypoint(NamedTuple):
    position: Floats
    """(3,). The first and the last may be on the ground."""
    is_fixed: bool = False
    """Whether the flight stops here, or turns from or to the vertical. Others may be moved."""
    hold: float = 0.0
    acceptance_radius: float = ACCEPTANCE_RADIUS


def simplify_flight(
    flight: Flight, tolerance: float, limits: Limits, terrain: Terrain
) -> list[Waypoint]:
    """Waypoints whose legs stay within `tolerance` of the first drone's path.

    An end on the ground has a waypoint straight above it, since an autopilot takes off and lands
    vertically.
    """
    curve = flight.curve(0)
    corners = corner_times(curve)
    step = max(TICK / 2, (corners[-1] - corners[0]) / _MOST_SAMPLES)
    times = np.union1d(corners, np.arange(corners[0], corners[-1], step))
    speeds = [np.hypot(*flight.sample(0, corners + side, 1).T[:2]) for side in (-1e-7, 1e-7)]
    fixed = np.isin(times, corners[np.minimum(*speeds) < _UNDER_WAY])
    points = flight.sample(0, times)
    kept = _simplified(points, fixed, tolerance)
    times, points, fixed = times[kept], points[kept], fixed[kept]
    arrivals = np.flatnonzero(np.append(True, segment_lengths(points) > STILL))
    departures = np.append(arrivals[1:], len(points)) - 1
    holds = (times[departures] - times[arrivals]).round(3) * flight.timed
    # ArduCopter cuts a hold to whole seconds, and flies through if none is left.
    holds = np.where(holds < _SHORTEST_STOP, holds, np.ceil(holds))
    columns = points[arrivals], (fixed[arrivals] | fixed[departures]).tolist(), holds.tolist()
    waypoints = [Waypoint(*each) for each in zip(*columns, strict=True)]
    return _with_short_legs(_with_vertical_ends(waypoints, limits, terrain))


def is_grounded(waypoint: Waypoint, terrain: Terrain) -> bool:
    return bool(waypoint.position[2] - terrain.pad_heights(waypoint.position) <= ON_GROUND)


def _with_vertical_ends(route: list[Waypoint], limits: Limits, terrain: Terrain) -> list[Waypoint]:
    aloft = [at for at, waypoint in enumerate(route) if not is_grounded(waypoint, terrain)]
    if len(aloft) != (aloft[-1] + 1 - aloft[0] if aloft else -1):
        raise InputError(
            "A waypoint file holds one flight, and this drone never takes off or lands midway."
        )
    flown = route[aloft[0] : aloft[-1] + 1]
    height = min(max(_LOW, limits.min_altitude), limits.ceiling)
    if aloft[0]:
        flown = _rising_from(route[0], flown, height)
    if aloft[-1] < len(route) - 1:
        flown = _rising_from(route[-1], flown[::-1], height)[::-1]
        # Left to itself, ArduCopter takes 20 s over the last 10 m.
        if flown[-2].position[2] - flown[-1].position[2] > height + 1.0:
            flown.insert(-1, Waypoint(np.add(flown[-1].position, (0, 0, height)), is_fixed=True))
    return flown


def _rising_from(pad: Waypoint, route: list[Waypoint], height: float) -> list[Waypoint]:
    """A route that begins with one vertical leg from a pad."""

    def is_above(waypoint: Waypoint) -> bool:
        return bool(np.hypot(*(waypoint.position - pad.position)[:2]) <= 10 * STILL)

    if not is_above(route[0]):
        rise = min(height, max(each.position[2] for each in route) - pad.position[2])
        route = [Waypoint(np.add(pad.position, (0, 0, max(rise, 1.0))), is_fixed=True), *route]
    while len(route) > 1 and is_above(route[1]) and route[0].hold < 1:
        if route[1].position[2] < route[0].position[2]:
            break
        route = route[1:]
    top = route[0]._replace(position=np.append(pad.position[:2], route[0].position[2]))
    return [pad._replace(hold=0.0), top._replace(is_fixed=True), *route[1:]]


def _with_short_legs(route: list[Waypoint]) -> list[Waypoint]:
    divided = route[:1]
    for start, end in pairwise(route):
        parts = int(np.linalg.norm(end.position - start.position) // _LONGEST_LEG) + 1
        divided += [*map(Waypoint, np.linspace(start.position, end.position, parts + 1)[1:-1]), end]
    return divided


def _simplified(points: Floats, fixed: Flags, tolerance: float) -> Flags:
    """The points that Douglas and Peucker's method keeps, besides some fixed ones."""
    kept, anchors = fixed.copy(), np.flatnonzero(fixed).tolist()
    stretches = list(pairwise(anchors))
    while stretches:
        first, last = stretches.pop()
        offsets, leg = points[first:last] - points[first], points[last] - points[first]
        # A leg cannot turn back, so a path that does is measured from where it turned.
        shares = np.maximum.accumulate(offsets @ leg / max(leg @ leg, STILL**2)).clip(0.0, 1.0)
        misses = np.linalg.norm(offsets - shares[:, None] * leg, axis=1)
        if misses.max() > tolerance:
            furthest = first + int(misses.argmax())
            kept[furthest] = True
            stretches += [(first, furthest), (furthest, last)]
    return kept
