"""Carrying out one travel: a route for the leader, and a track for every drone."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import NoRouteError
from skeinway.core.motion import Pace
from skeinway.core.progress import Progress
from skeinway.fields.potential import Gains
from skeinway.fleet.following import Journey, follow
from skeinway.fleet.spacing import closest_pair
from skeinway.fleet.swarm import Formation, rules_for
from skeinway.mission.itinerary import Itinerary, Travel
from skeinway.mission.margins import Margins
from skeinway.mission.model import Mission
from skeinway.routing.planners import PolicySource, Query, Route, plan_route
from skeinway.routing.shortening import with_room
from skeinway.routing.smoothing import smooth
from skeinway.routing.timing import timed
from skeinway.world.airspace import Airspace
from skeinway.world.distance import point_distances

PLANNING_SHARE = 0.99, 0.97
"""The shares of the speeds and of the acceleration that tracks use. The rest is for the fit."""
DRIFT_SHARE = 0.3
"""The share of the play that a track's spline may use. The rest is for the fit."""

_LEADER_SHARE = 0.85, 0.65
"""A leader of followers is slower still, so that they can go round things and catch up."""
_TURNING_ROOM = 0.25
"""The room that a route keeps for rounding its corners, as a share of the clearance."""
_MOST_ROOM = 3.0
"""Times the separation. A wider formation flows round obstacles whatever its leader does."""
_ENOUGH_ROOM = 10.0
"""Metres round the obstacles and the fleet, in a world with no bounds."""


class Flown(NamedTuple):
    route: Route
    path: Floats
    """(n, 3): the smoothed route, as the leader flies it."""
    journey: Journey


@dataclass(frozen=True, eq=False)
class Trip:
    """A travel in its airspace, with the margins that its ends leave room for."""

    mission: Mission
    travel: Travel
    airspace: Airspace
    margins: Margins
    spacing: float
    anchor: Floats
    """The point of the formation that is routed, from the leader."""

    @classmethod
    def of(cls, mission: Mission, itinerary: Itinerary, travel: Travel) -> "Trip":
        world, limits, offsets = mission.world, mission.limits, travel.offsets
        ends = np.array([travel.start, travel.goal])
        slots = (ends[:, None] + offsets).reshape(-1, 3)
        gap = point_distances(
            world.solids, slots, limits.clearance + 2 * itinerary.ample.total
        ).min()
        spacing = closest_pair(offsets)[0]
        available = min(gap - limits.clearance, (spacing - limits.separation) / 2)
        # Half is left over, so that drones can still move past what their slots are close to.
        margins = itinerary.ample.within(available / 2, itinerary.least)
        room = _ENOUGH_ROOM + 2 * limits.clearance + np.ptp(offsets, axis=0).max()
        box = world.box(itinerary.positions, room)
        box[:, 2] = np.clip(box[:, 2], limits.min_altitude, limits.ceiling)
        airspace = world.airspace(limits.clearance + margins.total, box=_in_micrometres(box))
        return cls(mission, travel, airspace, margins, spacing, _anchor(airspace, ends, offsets))

    def query(self, *, squeezed: bool = False) -> Query:
        """The leader's query, at heights that leave room for the formation unless `squeezed`."""
        space, heights = self.airspace.space, self.travel.offsets[:, 2] - self.anchor[2]
        box = np.array([space.lower, space.upper])
        if not squeezed:
            box[:, 2] -= heights.min(), heights.max()
            box[1, 2] = box[:, 2].max()
        airspace = self.mission.world.airspace(space.clearance, box=box)
        return Query(airspace, self.travel.start + self.anchor, self.travel.goal + self.anchor)

    def fly(self, planner: str, policies: PolicySource, progress: Progress) -> Flown:
        progress("Routing the leader", 0.0)
        query = self.query()
        try:
            route = plan_route(query, planner, policies)
        except NoRouteError:
            if not np.ptp(self.travel.offsets[:, 2]):
                raise
            query = self.query(squeezed=True)
            route = plan_route(query, planner, policies)
        progress("Routing the leader", 1.0)
        return self._along(query.airspace, route, progress)

    def _along(self, leaders: Airspace, route: Route, progress: Progress) -> Flown:
        limits, offsets = self.mission.limits, self.travel.offsets - self.anchor
        pace, drift = Pace.of(limits).share(*PLANNING_SHARE), DRIFT_SHARE * self.margins.play
        cell = min(route.cell, self.airspace.default_step())
        breadth = min(_half_breadth(offsets, route.points), _MOST_ROOM * limits.separation)
        room = breadth + _TURNING_ROOM * max(limits.clearance, cell / 2)
        progress("Smoothing", 0.0)
        path = smooth(leaders.space, with_room(leaders.space, route.points, room, cell / 2), room)
        progress("Smoothing", 1.0)
        if len(offsets) == 1:
            return Flown(
                route, path, Journey(timed(path, pace, drift)[:, None], np.zeros(1, np.int64))
            )
        formation = Formation(timed(path, pace.share(*_LEADER_SHARE)), offsets)
        separation = limits.separation + 2 * self.margins.total
        rules = rules_for(pace, separation, self.spacing, Gains())
        return Flown(route, path, follow(self.airspace, formation, rules, cell, drift, progress))


def _in_micrometres(box: Floats) -> Floats:
    """The box, shrunk to corners that a flight file holds exactly."""
    lower, upper = (box * 1e6).round(3)
    return np.array([np.ceil(lower) / 1e6, np.floor(upper) / 1e6])


def _anchor(airspace: Airspace, ends: Floats, offsets: Floats) -> Floats:
    """The virtual leader or, where it is blocked or outside the formation, the nearest slot."""
    is_within = (offsets.min(axis=0) <= 0).all() and (offsets.max(axis=0) >= 0).all()
    if is_within and all(airspace.sees(end, end) for end in ends):
        return np.zeros(3)
    nearest: Floats = offsets[np.linalg.norm(offsets, axis=1).argmin()]
    return nearest


def _half_breadth(offsets: Floats, route: Floats) -> float:
    """How far the slots reach to the side of a route, on average along it."""
    steps = np.diff(route[:, :2], axis=0)
    reaches = np.abs(offsets[:, :2] @ (steps[:, ::-1] * (1, -1)).T).max(axis=0)
    return float(reaches.sum() / max(np.linalg.norm(steps, axis=1).sum(), 1e-9))
