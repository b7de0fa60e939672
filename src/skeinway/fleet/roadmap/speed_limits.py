"""How far a drone may fly in one tick, at each place on its path.

Lengths are in metres and time is in ticks, so a speed is a tick's step, and an acceleration is the
change from one step to the next.
"""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Flags, Floats, Ints
from skeinway.core.jit import allocating_kernel
from skeinway.core.motion import TICK, Pace
from skeinway.fleet.roadmap.paths import Paths

_ALONG, _TURNING = 0.75, 0.6
"""The shares of the acceleration that may change the speed, and that may turn."""
_SKEW = 0.7
"""In a sharp turn, those two are not at right angles. This slows it enough for their sum."""
_STRAIGHT = 1e-9


class Agility(NamedTuple):
    """The most that a step may change by."""

    along: float
    turning: float

    @classmethod
    def of(cls, pace: Pace, drift: float) -> "Agility":
        """A spline leaves its track's polyline by an eighth of the change that turns it."""
        pace = pace.isotropic()
        whole, slowest = pace.acceleration * TICK**2, min(pace.speed, pace.climb) * TICK
        return cls(min(_ALONG * whole, slowest), min(_TURNING * whole, 8 * drift))

    @property
    def cut(self) -> float:
        """The most by which a step's chord leaves the path."""
        return self.turning / 4


class Course(NamedTuple):
    """The points of all paths, drone by drone. Leg i ends at point i."""

    points: Floats
    drones: Ints
    first: Ints
    """(drone + 1,): its start."""
    ranks: Ints
    """(point,): its place in the fleet's order."""
    arcs: Floats
    """(point,): the distance along its path."""
    cruise: Floats
    """(point,): the longest step on its leg."""
    cornering: Floats
    """(point,): the longest step past it."""
    rests: Ints
    """(point,): the ticks for which the drone must stand still there."""
    lags: Ints
    """(point,): the further ticks between its leg and any that goes before or after it."""


def course_of(paths: Paths, is_tight: Flags, pace: Pace, agility: Agility, window: int) -> Course:
    """A drone stops at sharp turns, and at any turn near a leg too tight for it to be cut.

    There it stays for the `window` of ticks over which its track will be averaged.
    """
    ranks = np.argsort(paths.drones, kind="stable")
    first = np.searchsorted(paths.drones[ranks], np.arange(paths.starts + 1))
    points, legs = paths.points[ranks], (paths.points - paths.origins())[ranks]
    lengths = np.linalg.norm(legs, axis=1)
    cruise = TICK * lengths / np.maximum(pace.seconds_at_top_speed(legs), 1e-300)
    directions = legs / np.maximum(lengths, 1e-300)[:, None]
    turns = np.append(np.linalg.norm(np.diff(directions, axis=0), axis=1), 0.0)
    turns[first[:-1]] = turns[first[1:] - 1] = 0.0
    arcs = np.concatenate([np.cumsum(part) for part in np.split(lengths, first[1:-1])])
    is_tight, longest = is_tight[ranks], cruise.max()
    parts = list(map(slice, first[:-1], first[1:]))
    is_near = [_is_near(arcs[part], is_tight[part], (window + 1) * longest) for part in parts]
    is_exact = np.concatenate(is_near) & (turns > _STRAIGHT)
    is_sharp = turns * (1 + _SKEW * turns) * agility.along > 2 * agility.turning
    turns[is_exact | is_sharp] = 0.0
    cornering = np.concatenate(
        [_cornering_steps(arcs[part], turns[part], longest, agility.turning) for part in parts]
    )
    rests = np.where(is_exact, window, is_sharp | (cornering < agility.along / 2))
    cornering[rests > 0] = np.inf
    lags = (window - 1) * is_tight
    return Course(points, paths.drones[ranks], first, ranks, arcs, cruise, cornering, rests, lags)


def _is_near(arcs: Floats, is_marked: Flags, reach: float) -> Flags:
    """Which points are within `reach`, along the path, of a marked leg."""
    legs = np.flatnonzero(is_marked)
    begun = np.searchsorted(arcs[legs - 1] - reach, arcs, "right")
    return begun > np.searchsorted(arcs[legs] + reach, arcs)


@allocating_kernel
def _cornering_steps(arcs: Floats, turns: Floats, longest: float, most: float) -> Floats:
    """The longest step d at each point for which sum(turn * (d - gap)) is at most `most`.

    The sum is over the turns less than d away, and bounds the change between two steps. It is
    convex in d, so Newton's method reaches the root from above.
    """
    steps = np.empty_like(arcs)
    for point in range(len(arcs)):
        step, last = longest, np.inf
        while step < last:
            low, turning, moment = point, 1e-300, 0.0
            while low and arcs[point] - arcs[low - 1] < step:
                low -= 1
            while low < len(arcs) and arcs[low] - arcs[point] < step:
                turning += turns[low]
                moment += turns[low] * abs(arcs[low] - arcs[point])
                low += 1
            step, last = min(step, (most + moment) / turning), step
        steps[point] = step / (1 + _SKEW * min(turning, 2.0))
    return steps
