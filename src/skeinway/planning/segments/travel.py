"""A formation's travel: as one body, behind its leader, or as a crowd."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from skeinway.core.errors import NoFlightError, NoRouteError
from skeinway.core.polylines import arc_lengths, points_at
from skeinway.fleet.followers.simulate import FormationLostError
from skeinway.planning.script.segments import Travel
from skeinway.planning.segments.metrics import Leg
from skeinway.planning.segments.multi_drone import MultiDronePlanner
from skeinway.planning.segments.primitives import PlannedSegment, PlanningContext
from skeinway.planning.segments.transit import TransitPlanner
from skeinway.routing.planners import Route

_CROWD = 0.5
"""Drones queue as a crowd once obstacles block this share of their straight lines."""


def travel(
    context: PlanningContext, transit: TransitPlanner, segment: Travel, planner: str
) -> PlannedSegment:
    """Followers fly it where they keep the formation well, and otherwise each drone is planned.

    A step that asks for followers, or names a planner, gets them unless they are stuck.
    """
    is_free = segment.keep_shape is None and not segment.turn and planner in ("auto", "search")
    if segment.must_be_rigid or len(segment.via.points):
        return transit.travel(segment, must_keep_formation=is_free and segment.via.has_goals)
    try:
        return transit.travel(segment, must_keep_formation=is_free)
    except FormationLostError:
        with suppress(NoFlightError):
            return _keeping_colours(_as_crowd(context, transit))
        return transit.travel(segment)
    except NoRouteError:
        raise
    except NoFlightError:
        return _keeping_colours(_as_crowd(context, transit))


def _keeping_colours(planned: PlannedSegment) -> PlannedSegment:
    """In a formation that travels, a drone that takes another slot has swapped into it."""
    assert planned.slots is not None
    return replace(
        planned, slots=None, slot_history=np.array([np.sort(planned.slots), planned.slots])
    )


def _as_crowd(context: PlanningContext, transit: TransitPlanner) -> PlannedSegment:
    route = transit.searched_route()
    middle = points_at(route.points, arc_lengths(route.points)[-1:] / 2)[0]
    return with_leg(MultiDronePlanner(context, transit.corridor).as_crowd(middle), route)


def with_leg(planned: PlannedSegment, route: Route) -> PlannedSegment:
    """Drones that fly apart have no leader. Their leg has the route that one would take."""
    return replace(planned, leg=Leg((route,), (route.length,), planned.measures))


def change_drone_by_drone(
    context: PlanningContext, transit: TransitPlanner, straight: PlannedSegment, *, may_swap: bool
) -> PlannedSegment:
    """A change of shape whose straight, synchronised motion is not safe."""
    planner, slots = MultiDronePlanner(context, transit.corridor), straight.slots
    assert slots is not None
    if may_swap and planner.blocked_share(slots) > _CROWD:
        return replace(_as_crowd(context, transit), leg=None)
    return planner.to_slots(slots, planner.in_step(slots) if may_swap else None)
