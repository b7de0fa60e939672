"""Vertical shifts that join an end close to a terrain's altitude limits to the planners' airspace.

That airspace gives up a little of the band between the limits, so a position exactly at the minimum
altitude or the ceiling lies just outside it.
"""

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import NoRouteError, place
from skeinway.core.vectors import as_vec
from skeinway.world.airspace import Airspace
from skeinway.world.geometry.distance import least_distance, point_distances, segment_is_clear

_SHIFTS = [0.0, *(sign * 0.125 * 2**power for power in range(9) for sign in (1, -1))]
"""Metres, the smallest first."""


def shift_into(airspace: Airspace, points: Floats) -> Floats:
    """The least shift, (3,), that takes points, (n, 3), into an airspace past no obstacle."""
    space, band = airspace.space, airspace.band
    if band is None:
        return np.zeros(3)
    for height in _SHIFTS:
        shift = np.array([0.0, 0.0, height])
        moved = points + shift
        gap = point_distances(space.solids, moved, space.clearance + 1.0).min()
        is_inside = space.lower[2] <= moved[:, 2].min() and moved[:, 2].max() <= space.upper[2]
        if gap >= least_distance(space.clearance) and is_inside:
            ways = zip(map(as_vec, points), map(as_vec, moved), strict=True)
            if all(segment_is_clear(band.obstacles, *way, space.clearance) for way in ways):
                return shift
    raise NoRouteError(
        f"At {place(points[0])} there is too little room between the minimum altitude, the ceiling "
        "and the obstacles to follow the ground. Move that end, or widen the range of altitudes."
    )
