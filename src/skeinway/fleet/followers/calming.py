"""Calming the followers' tracks by a moving average.

The safety filter may change a drone's acceleration at once. An average of the tracks does not, but
it cuts their turns. So the followers fly with that much more clearance and separation.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.motion import TICK, Pace
from skeinway.trajectory.jerk_limiting import averaging_ticks, greatest_cut, moving_average

_DRONES_AT_ONCE = 256


class Calming(NamedTuple):
    pace: Pace
    """What the followers fly by."""
    window: int
    """The ticks over which their tracks are then averaged."""

    @classmethod
    def within(cls, pace: Pace, room: float, *, is_required: bool) -> "Calming":
        """The calming that moves no drone by more than `room` metres.

        If that is too little for the pace's jerk, and the jerk is required, they accelerate less.
        """
        wanted = averaging_ticks(pace._replace(acceleration=2 * pace.acceleration))
        if not is_required:
            windows = range(wanted, 0, -1)
            return cls(pace, next(w for w in windows if greatest_cut(pace.acceleration, w) <= room))

        def acceleration(window: int) -> float:
            in_room = room / greatest_cut(1.0, window) if window > 1 else math.inf
            return min(pace.acceleration, window * TICK * pace.jerk / 2, in_room)

        window = max(range(1, wanted + 1), key=acceleration)
        return cls(pace._replace(acceleration=acceleration(window)), window)

    @property
    def cut(self) -> float:
        """The most that it moves a drone, in metres."""
        return greatest_cut(self.pace.acceleration, self.window)

    def apply(self, tracks: Floats) -> Floats:
        """Calm tracks, (tick, drone, 3). A few are averaged at a time, to save memory."""
        calm = np.empty((len(tracks) + self.window - 1, *tracks.shape[1:]))
        for first in range(0, tracks.shape[1], _DRONES_AT_ONCE):
            some = slice(first, first + _DRONES_AT_ONCE)
            calm[:, some] = moving_average(tracks[:, some], self.window)
        return calm
