"""A waypoint mission as a flight: the straight legs that its autopilot makes of it."""

from dataclasses import replace

import numpy as np

from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Flight, Location
from skeinway.core.flights.mavlink import MAX_ITEMS, WaypointMission, is_position
from skeinway.core.flights.source import Source
from skeinway.core.vehicle import ARDUCOPTER
from skeinway.formats.flights.samples import flight_of_legs, local_points, nominally_timed
from skeinway.verify.waypoints.legs import trace_route
from skeinway.verify.waypoints.sequence import (
    POSITIONED,
    find_autopilots,
    has_position,
    require_known,
)

ROUNDING = 0.019
"""How far an autopilot may move a waypoint: it stores 1e-7 degrees and, in height, centimetres."""


def route_of(mission: WaypointMission, name: str, origin: Location | None) -> Flight:
    """The straight legs through a mission's items, round `origin` or else their first place.

    The flight's source keeps the mission, from which the check predicts what is flown.
    Messages continue a sentence whose subject is the file.
    """
    if len(mission.items) > MAX_ITEMS:
        raise InputError(f"it has {len(mission.items):,} items; the limit is {MAX_ITEMS:,}.")
    require_known(mission.items)
    origin = _require_near(mission, origin)
    route, *_ = (
        trace_route(mission, autopilot, origin, None, ARDUCOPTER)
        for autopilot in find_autopilots(mission)
    )
    points = np.column_stack([route.points, [leg.datum for leg in route.legs]])
    return replace(
        flight_of_legs([nominally_timed(points)], [name]),
        origin=origin,
        rounding=ROUNDING,
        timed=False,
        unchecked=tuple(route.notes),
        source=Source(missions=(mission,)),
    )


def _require_near(mission: WaypointMission, origin: Location | None) -> Location:
    """The origin, once every place of the mission is known to be within reach of it."""
    home = [(*mission.home[:2], 0.0)] if mission.home and is_position(*mission.home[:2]) else []
    places = [*home, *(item.params[4:] for item in mission.items if has_position(item))]
    origin = origin or (Location(*places[0][:2]) if places else Location(0.0, 0.0))
    places += mission.rally_points
    places += [(*point, 0.0) for shape in mission.fence for point in shape.points]
    places += [
        (origin.lat, origin.lon, item.params[6])
        for item in mission.items
        if item.command in POSITIONED and not has_position(item)
    ]
    if places:
        local_points(np.nan_to_num(np.array(places)[:, [1, 0, 2]]), origin)
    return origin
