"""How much more than its limits a plan keeps, so that the flight as written still keeps them."""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.limits import Limits
from skeinway.formats.skyc import rounding_error
from skeinway.world.world import World

_CHECK_SLACK = 0.001
"""Metres from a limit within which the check may refuse."""
_LEAST_PLAY = 0.001
_PLAY = 0.01
"""How far the written curve may stray from the planned one, as a share of the separation."""
_DETOUR = 200.0


class Margins(NamedTuple):
    """Metres that one drone's position may be off, in two parts."""

    rounding: float
    """For the consumer's rounding and the check."""
    play: float
    """For the spline's cutting of turns, and for the fit."""

    @property
    def total(self) -> float:
        return self.rounding + self.play

    @classmethod
    def least(cls, positions: Floats, world: World) -> "Margins":
        """What any flight through these positions, (n, 3), needs. The first is the start."""
        rounding = rounding_error(positions, world.terrain, world.origin)
        return cls(rounding + _CHECK_SLACK, _LEAST_PLAY)

    @classmethod
    def ample(cls, positions: Floats, limits: Limits, world: World) -> "Margins":
        """Enough for a flight that strays well beyond these positions, and needs few cubics."""
        lower, upper = positions.min(axis=0), positions.max(axis=0)
        detour = _DETOUR + (upper - lower).max() / 2
        bounds, ground = (
            (None, None) if world.bounds is None else world.bounds,
            world.terrain.ground,
        )
        reach = np.clip([lower - detour, upper + detour], *bounds)
        reach[:, 2] = np.clip(reach[:, 2], ground.lowest, ground.highest + limits.ceiling)
        rounding = rounding_error(np.vstack([positions, reach]), world.terrain, world.origin)
        return cls(rounding + _CHECK_SLACK, max(_PLAY * limits.separation, 2 * _LEAST_PLAY))

    def within(self, available: float, least: "Margins") -> "Margins":
        """These margins, shrunk towards the least until their total is available."""
        if available >= self.total:
            return self
        share = max(available - least.total, 0.0) / (self.total - least.total)
        return Margins(*(low + share * (high - low) for low, high in zip(least, self, strict=True)))
