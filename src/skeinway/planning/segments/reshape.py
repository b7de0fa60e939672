"""A change of shape: which drone takes which slot, and how it gets there."""

from typing import TYPE_CHECKING

from skeinway.fleet.assignment.matching import match
from skeinway.planning.script.segments import Reshape
from skeinway.planning.segments.leg_heights import stays_high
from skeinway.planning.segments.primitives import PlannedSegment
from skeinway.planning.segments.synchronised import straight_motion
from skeinway.planning.segments.timeline import FleetState

if TYPE_CHECKING:
    from skeinway.planning.segments.planners import SegmentPlanners


def plan_reshape(
    planners: "SegmentPlanners", segment: Reshape, start: FleetState
) -> PlannedSegment:
    """Straight and synchronised where that verifies, and by the followers where it does not."""
    context, starts, ends = planners.context, segment.start.slots, segment.end.slots
    world, limits = context.mission.world, context.mission.limits
    context.progress("Matching slots", 0.0)
    slots = start.own_pads if segment.own_pads else match(*map(limits.squashed, (starts, ends)))
    context.progress("Matching slots", 1.0)
    planned = straight_motion(context, starts, ends[slots], slots)
    is_high = stays_high(world, starts, ends[slots], planners.floors(segment))
    if not planned.least or (
        is_high and not context.first_violation(planned.curves(planned.least))
    ):
        return planned
    return planners.route(
        segment, lambda transit: transit.reshape(slots, may_swap=not segment.own_pads)
    )
