"""The S-curve: a move from rest to rest within a speed, an acceleration and a jerk."""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.motion import TICK, Pace

JUMP = 0.25
"""The ticks over which a jump in acceleration counts as spread. Another move may adjoin it."""


class SCurve(NamedTuple):
    """A profile of seven phases. It is three moving averages of a step, of so many ticks each.

    Of its way it covers 1 / cruise in a tick at most. Its greatest acceleration is
    1 / (cruise ramp), and its jerk 1 / (cruise ramp rise). It lasts the sum of the three.
    """

    cruise: int
    ramp: int
    rise: int
    """0 where the acceleration is so slight that it may jump."""

    @classmethod
    def farthest(cls, ticks: int, cruise: int, pace: Pace) -> "SCurve":
        """The profile that goes farthest within a pace's acceleration and jerk.

        `cruise` is at least half of the ticks, and fewer than all.
        """
        rises = np.arange((ticks - cruise) // 2 + 1)
        accelerations = np.minimum(pace.acceleration, pace.jerk * TICK * np.maximum(rises, JUMP))
        rise = int((accelerations * (ticks - cruise - rises)).argmax())
        return cls(cruise, ticks - cruise - rise, rise)

    def metres_per_limit(self) -> tuple[float, float, float]:
        """How far it goes for each m/s, each m/s^2 and each m/s^3 that it may use."""
        cruise, ramp, rise = (TICK * each for each in (self.cruise, self.ramp, self.rise or JUMP))
        return cruise, cruise * ramp, cruise * ramp * rise

    def pieces(self) -> tuple[Floats, Floats]:
        """The knots in ticks, and the control points, (piece, 4), as shares of the way."""
        cruise, ramp, rise = self
        ramp_spans = rise, ramp - rise, rise
        spans = np.array([*ramp_spans, cruise - ramp - rise, *ramp_spans], np.float64)
        pushes = np.array([0, 1, 1, 0, 0, -1, -1, 0]) / (cruise * ramp)
        rates = np.cumulative_sum(spans * (pushes[:-1] + pushes[1:]) / 2, include_initial=True)
        gains = spans * rates[:-1] + spans**2 * (2 * pushes[:-1] + pushes[1:]) / 6
        shares = np.cumulative_sum(gains, include_initial=True)
        knots = np.cumulative_sum(spans, include_initial=True)
        shares[knots == knots[-1]], rates[knots == knots[-1]] = 1.0, 0.0
        inner = shares[:-1] + rates[:-1] * spans / 3, shares[1:] - rates[1:] * spans / 3
        return np.unique(knots), np.column_stack([shares[:-1], *inner, shares[1:]])[spans > 0]
