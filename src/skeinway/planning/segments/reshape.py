"""A change of shape: which drone takes which slot, and how it gets there."""

import math
from typing import TYPE_CHECKING

from skeinway.core.arrays import Ints
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.fleet.assignment.least_time import match_for_time
from skeinway.planning.script.segments import Reshape
from skeinway.planning.segments.leg_heights import stays_high
from skeinway.planning.segments.primitives import PlannedSegment, PlanningContext
from skeinway.planning.segments.synchronised import straight_motion
from skeinway.planning.segments.timeline import FleetState
from skeinway.planning.segments.travel import change_drone_by_drone

if TYPE_CHECKING:
    from skeinway.planning.segments.planners import SegmentPlanners


def plan_reshape(
    planners: "SegmentPlanners", segment: Reshape, start: FleetState
) -> PlannedSegment:
    """Straight and synchronised where that verifies, and drone by drone where it does not."""
    context, starts, ends = planners.context, segment.start.slots, segment.end.slots
    world = context.mission.world
    context.progress("Matching slots", 0.0)
    own = start.own_slots(segment)
    slots = match_slots(context, segment) if own is None else own
    context.progress("Matching slots", 1.0)
    planned = straight_motion(context, starts, ends[slots], slots)
    is_high = stays_high(world, starts, ends[slots], planners.floors(segment))
    if not planned.least or (
        is_high and not context.first_violation(planned.curves(planned.least))
    ):
        return planned
    return planners.route(
        segment,
        lambda transit: change_drone_by_drone(context, transit, planned, may_swap=own is None),
    )


def match_slots(context: PlanningContext, segment: Reshape) -> Ints:
    """A vehicle gets as much room for its tracking error as the least sum of squares would give."""
    limits, ends = context.mission.limits, (segment.start.slots, segment.end.slots)
    margins = context.script.minimum._replace(rounding=context.script.nominal.rounding)
    spacing = min(closest_pair(limits.squashed(slots))[0] for slots in ends)
    least = min(limits.separation + 2 * margins.total, spacing - 1e-6)
    roomy = min(least + context.script.tracking_room, spacing / math.sqrt(2) - 1e-6)
    return match_for_time(*ends, context.pace, max(least, roomy), limits.downwash)
