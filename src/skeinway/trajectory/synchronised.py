"""Moves that all drones make in step: straight changes of shape."""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.curves import Curve
from skeinway.core.motion import TICK, Pace, ticks_for
from skeinway.trajectory.s_curve import JUMP, SCurve


class _Demands(NamedTuple):
    """The least values of cruise, of cruise ramp, and of cruise ramp rise that keep a pace."""

    speed: float
    acceleration: float
    jerk: float

    @classmethod
    def of(cls, moves: Floats, pace: Pace) -> "_Demands":
        return cls(
            pace.seconds_at_top_speed(moves).max() / TICK,
            pace.shares_of_acceleration(moves).max() / TICK**2,
            np.linalg.norm(moves, axis=1).max() / pace.jerk / TICK**3,
        )

    def gentlest(self, ticks: int) -> SCurve | None:
        """The profile of so many ticks with the least acceleration, if any meets the demands."""
        rises = np.arange(ticks // 4 + 1)
        ramps = np.minimum(ticks // 2, math.floor(ticks - self.speed)) - rises
        products = (ticks - ramps - rises) * ramps
        fits = (products >= self.acceleration) & (products * np.maximum(rises, JUMP) >= self.jerk)
        for rise in np.flatnonzero(fits & (ramps >= np.maximum(rises, 1)))[:1].tolist():
            return SCurve(ticks - int(ramps[rise]) - rise, int(ramps[rise]), rise)
        return None


def least_ticks(moves: Floats, pace: Pace) -> int:
    """The fewest ticks in which every drone makes its straight move, (drone, 3), in step."""
    if not moves.any():
        return 0
    demands = _Demands.of(moves, pace)
    least = max(demands.speed, 2 * math.sqrt(demands.acceleration), 4 * math.cbrt(demands.jerk / 2))
    candidates = range(3 * ticks_for(TICK * least) + 8)
    return bisect_left(candidates, True, key=lambda ticks: demands.gentlest(ticks) is not None)


def straight(starts: Floats, ends: Floats, pace: Pace, ticks: int) -> list[Curve]:
    """Straight moves from rest to rest, as gentle as `ticks` allow: at least `least_ticks`."""
    knots, shares = np.array([0.0, ticks]), np.zeros((1, 4))
    if (ends != starts).any():
        profile = _Demands.of(ends - starts, pace).gentlest(ticks)
        assert profile is not None
        knots, shares = profile.pieces()
    controls = starts[:, None, None] + shares[..., None] * (ends - starts)[:, None, None]
    return [Curve(knots * TICK, each) for each in controls]


def turned(offsets: Floats, angle: float) -> Floats:
    """Offsets turned anticlockwise about the vertical, by an angle in radians."""
    flat = (offsets[:, 0] + 1j * offsets[:, 1]) * np.exp(1j * angle)
    return np.column_stack([flat.real, flat.imag, offsets[:, 2]])
