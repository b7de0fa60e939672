"""How much more than its limits a plan keeps, so that the flight as written still keeps them."""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.limits import Limits
from skeinway.core.vehicle import Vehicle
from skeinway.formats.flights.routes.mavlink import ROUNDING as WAYPOINT_ROUNDING
from skeinway.formats.flights.show.skyc import rounding_error
from skeinway.formats.flights.show.trajectory import REACH, upload_error
from skeinway.verify.tracking.prediction import resting_error
from skeinway.world.world import World

_CHECK_SLACK = 0.001
"""Metres from a limit within which the check may refuse."""
_LEAST_FIT_TOLERANCE = 0.001
_FIT_SHARE = 0.01
"""How far the written curve may stray from the planned one, as a share of the separation."""
_DETOUR = 200.0
_CREEPING = 1.3
"""Times the error at rest, which leaves a vehicle the room to creep."""


class Margins(NamedTuple):
    """Metres that one drone's position may be off, in three parts."""

    rounding: float
    """For the consumer's rounding and the check."""
    fit_tolerance: float
    """For the spline's cutting of turns, and for the fit."""
    tracking: float = 0.0
    """For the vehicle, however slowly it flies."""

    @property
    def total(self) -> float:
        return self.rounding + self.fit_tolerance + self.tracking

    @classmethod
    def minimum(cls, positions: Floats, world: World, vehicle: Vehicle) -> "Margins":
        """What any flight through these positions, (n, 3), needs. The first is the start."""
        rounding = _rounding(positions, positions, world) + _CHECK_SLACK
        return cls(rounding, _LEAST_FIT_TOLERANCE, _least_tracking(vehicle))

    @classmethod
    def nominal(
        cls, positions: Floats, limits: Limits, world: World, vehicle: Vehicle
    ) -> "Margins":
        """Enough for a flight that strays well beyond these positions, and needs few cubics."""
        lower, upper = positions.min(axis=0), positions.max(axis=0)
        detour = _DETOUR + (upper - lower).max() / 2
        bounds, ground = (
            (None, None) if world.bounds is None else world.bounds,
            world.terrain.ground,
        )
        reach = np.clip([lower - detour, upper + detour], *bounds)
        reach[:, 2] = np.clip(reach[:, 2], ground.lowest, ground.highest + limits.ceiling)
        rounding = _rounding(positions, np.vstack([positions, reach]), world)
        fit_tolerance = max(_FIT_SHARE * limits.separation, 2 * _LEAST_FIT_TOLERANCE)
        return cls(rounding + _CHECK_SLACK, fit_tolerance, _least_tracking(vehicle))

    def within(self, available: float, least: "Margins") -> "Margins":
        """These margins, shrunk towards the least until their total is available."""
        if available >= self.total or self.total <= least.total:
            return self
        share = max(available - least.total, 0.0) / (self.total - least.total)
        return Margins(*(low + share * (high - low) for low, high in zip(least, self, strict=True)))


def _rounding(positions: Floats, reached: Floats, world: World) -> float:
    """That of a show file, unless the positions that the mission gives are too far for one."""
    if rounding_error(positions, world.terrain, world.origin) > upload_error(
        np.full((1, 3), REACH)
    ):
        return WAYPOINT_ROUNDING
    return rounding_error(reached, world.terrain, world.origin)


def _least_tracking(vehicle: Vehicle) -> float:
    return vehicle.error + _CREEPING * (resting_error(vehicle) - vehicle.error)
