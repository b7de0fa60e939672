"""Turning waypoints into motion that can always stop, without knowing the waypoints to come.

A stop point runs along the line from waypoint to waypoint, and the drone flies straight at it, the
slower the nearer. So it stays within the triangle of where it was, the last waypoint and the next,
which is what the shield proves clear.
"""

import math

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.motion import TICK, Pace

_SNAP = 0.4
"""The share of a tick's acceleration that may end the drone's endless approach to a stop."""


class Glide:
    """A drone that is at most `lead` metres behind its stop point. It moves a tick at a time."""

    def __init__(self, start: Floats, pace: Pace, lead: float) -> None:
        self.position = self._stop = self._waypoint = np.array(start, np.float64)
        self._pace, self._step = pace, np.zeros(3)
        self.speed = min(math.hypot(pace.speed, pace.climb), math.sqrt(pace.acceleration * lead))
        """The most, in m/s."""
        self._share = min(TICK * pace.acceleration / self.speed, 0.5)
        """Of the way to the stop point, that the drone flies in a tick."""
        self._kick = pace.acceleration * TICK**2

    @property
    def is_ready(self) -> bool:
        """Whether it can take another waypoint."""
        return bool((self._stop == self._waypoint).all())

    def make_for(self, waypoint: Floats) -> None:
        self._waypoint = waypoint

    def advance(self) -> Floats:
        """The next control point of the track."""
        if not self.is_ready:
            self._move_stop()
        gap = self._stop - self.position
        is_near = max(math.hypot(*gap), math.hypot(*self._step)) <= _SNAP * self._kick
        ahead = self._stop if is_near and self.is_ready else self.position + self._share * gap
        self._step, self.position = ahead - self.position, ahead
        return ahead

    def _move_stop(self) -> None:
        """As far as the speeds and the acceleration allow, in even parts of what is left."""
        way, pace = self._waypoint - self._stop, self._pace
        left = math.hypot(*way)
        heading = way / left
        slowness = max(
            math.hypot(*heading[:2]) / pace.speed, abs(heading[2]) / pace.climb, 1 / self.speed
        )
        # The drone's step changes by share * (coasting + length * heading).
        coasting = self._stop - self.position - self._step / self._share
        ahead = float(coasting @ heading)
        spare = ahead**2 - float(coasting @ coasting) + (self._kick / self._share) ** 2
        length = min(TICK / slowness, math.sqrt(max(spare, 0.0)) - ahead)
        if length >= left:
            self._stop = self._waypoint
        elif length > 0:
            self._stop = self._stop + way / math.ceil(left / length)
