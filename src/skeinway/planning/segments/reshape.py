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
    """Drones get room for the rounding and the tracking error, where the shapes' spacing has it.

    The least sum of squares would keep that spacing divided by sqrt 2.
    """
    limits, script = context.mission.limits, context.script
    ends = segment.start.slots, segment.end.slots
    spacing = min(closest_pair(limits.squashed(slots))[0] for slots in ends) - 1e-6
    least = limits.separation + 2 * script.minimum.total
    rounded = least + 2 * max(script.nominal.rounding - script.minimum.rounding, 0.0)
    separation = min(rounded + script.tracking_room, spacing / math.sqrt(2))
    separation = separation if separation >= least else min(rounded, spacing)
    return match_for_time(*ends, context.pace, separation, limits.downwash)
