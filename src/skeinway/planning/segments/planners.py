"""The planner for each kind of segment."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.fleet.goals import METHODS
from skeinway.fleet.mapf.replanning import Traffic
from skeinway.planning.script.segments import (
    NO_VIA,
    PadFlight,
    Reshape,
    Rest,
    Rotation,
    Segment,
    Travel,
    Vertical,
    Via,
)
from skeinway.planning.segments.leg_heights import leg_floors, plan_highest
from skeinway.planning.segments.multi_drone import MultiDronePlanner
from skeinway.planning.segments.primitives import (
    PlannedSegment,
    PlanningContext,
)
from skeinway.planning.segments.reshape import plan_reshape
from skeinway.planning.segments.synchronised import rest, rotation
from skeinway.planning.segments.timeline import FleetState
from skeinway.planning.segments.transit import TransitPlanner
from skeinway.planning.segments.travel import travel, with_leg
from skeinway.planning.segments.vertical import vertical
from skeinway.routing.planners import PolicySource
from skeinway.world.geometry.convex_pieces import Pieces


class SegmentPlanners:
    """Plans segments among the still obstacles. Only a `fly` step is routed by `planner`."""

    def __init__(self, context: PlanningContext, planner: str, policies: PolicySource) -> None:
        self.context, self.planner, self._policies = context, planner, policies
        self._floors: dict[Segment, float] = {}
        """The least altitude that each routed segment keeps."""

    def plan(self, segment: Segment, start: FleetState) -> PlannedSegment:
        return PLANNERS[type(segment)](self, segment, start)

    def transit(self, segment: Travel | Reshape, planner: str | None = None) -> TransitPlanner:
        is_leg = isinstance(segment, Travel) and segment.is_leg
        planner = planner or (self.planner if is_leg else "search")
        floor = self._floors.get(segment, self.floors(segment)[0])
        return TransitPlanner(
            self.context, segment.start, segment.end, planner, self._policies, floor, _via(segment)
        )

    def floors(self, segment: Travel | Reshape) -> list[float]:
        world, limits = self.context.mission.world, self.context.mission.limits
        ends = segment.start.slots, segment.end.slots, *_via(segment).occupied
        return leg_floors(world, ends, limits.min_altitude, limits.ceiling)

    def route(
        self, segment: Travel | Reshape, plan: Callable[[TransitPlanner], PlannedSegment]
    ) -> PlannedSegment:
        """A segment as high over a terrain as its lower end, or else as high as a route allows."""

        def plan_at(floor: float) -> PlannedSegment:
            self._floors[segment] = floor
            return plan(self.transit(segment))

        return plan_highest(self.context.mission.world, self.floors(segment), plan_at)

    def detour(
        self, segment: Travel, first: PlannedSegment, closed: Pieces, aside: Floats
    ) -> PlannedSegment:
        """A segment planned again: after a step aside, (3,), and round some further pieces."""
        transit = self.transit(segment, "search").avoiding(closed, aside)
        if first.leg is None or first.leg.track is None:
            return transit.travel(segment)
        return transit.behind(segment, first.leg)

    def may_fly_apart(self, segment: Segment) -> bool:
        """Whether each of a segment's drones may take a way of its own."""
        if not isinstance(segment, Travel):
            return isinstance(segment, Reshape)
        return not (segment.keep_shape or len(segment.via.points) or self.context.mission.sensing)

    def among(
        self, traffic: Traffic, segment: Segment, first: PlannedSegment, rate: float
    ) -> PlannedSegment:
        """A segment planned again, drone by drone to the same slots, among moving obstacles.

        A `rate` under 1 slows its pace, as a vehicle may need.
        """
        assert isinstance(segment, Travel | Reshape)
        transit = self.transit(segment)
        planner = MultiDronePlanner(self.context, transit.corridor, traffic, rate)
        planner = planner.with_pads(segment) if isinstance(segment, PadFlight) else planner
        slots = np.arange(len(segment.end.offsets)) if first.slots is None else first.slots
        if first.slot_history is not None and first.measures.method in METHODS:
            swaps = first.slot_history[[0, -1]]
            planned = replace(planner.to_slots(swaps[1]), slots=None, slot_history=swaps)
        else:
            planned = planner.to_slots(slots)
        return with_leg(planned, transit.searched_route()) if first.leg else planned


def _via(segment: Travel | Reshape) -> Via:
    return segment.via if isinstance(segment, Travel) else NO_VIA


def _plan_travel(planners: SegmentPlanners, segment: Travel, start: FleetState) -> PlannedSegment:
    if planners.context.mission.sensing:
        return planners.route(segment, lambda transit: transit.sensed(segment, start.time))
    return planners.route(
        segment, lambda transit: travel(planners.context, transit, segment, planners.planner)
    )


def _plan_pad_flight(
    planners: SegmentPlanners, segment: PadFlight, start: FleetState
) -> PlannedSegment:
    def plan(transit: TransitPlanner) -> PlannedSegment:
        planner = MultiDronePlanner(planners.context, transit.corridor).with_pads(segment)
        return planner.to_slots(start.own_slots(segment))

    return planners.route(segment, plan)


PLANNERS: dict[type, Callable[[SegmentPlanners, Any, FleetState], PlannedSegment]] = {
    Travel: _plan_travel,
    Reshape: plan_reshape,
    PadFlight: _plan_pad_flight,
    Rotation: lambda planners, segment, _: rotation(planners.context, segment),
    Vertical: lambda planners, segment, _: vertical(planners.context, segment),
    Rest: lambda planners, segment, _: rest(planners.context, segment),
}
