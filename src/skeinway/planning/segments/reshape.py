"""A change of shape: which drone takes which slot, and how it gets there."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np

from skeinway.core.arrays import Ints
from skeinway.core.errors import NoFlightError
from skeinway.core.limits import Limits
from skeinway.core.motion import TICK
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.fleet.assignment.bottleneck import bottleneck_bound
from skeinway.fleet.assignment.least_time import match_for_time
from skeinway.fleet.goals import METHODS
from skeinway.planning.script.dilation import dilate, is_tight
from skeinway.planning.script.segments import Reshape
from skeinway.planning.segments.leg_heights import stays_high
from skeinway.planning.segments.primitives import PlannedSegment, PlanningContext, between
from skeinway.planning.segments.synchronised import straight_motion
from skeinway.planning.segments.timeline import FleetState
from skeinway.planning.segments.travel import change_drone_by_drone
from skeinway.verify.verdict import Kind, Violation

if TYPE_CHECKING:
    from skeinway.planning.segments.planners import SegmentPlanners

_SLOW = 1.15
"""A change with conflicts that takes so many times its bound is also tried with longer moves, and
with a clock for each drone."""
_MANY = 2000, 200
"""A larger fleet is widened without first planning each drone: where only its start is tight, and
where its end is. It is far harder to get into a tight formation than out of one."""
_MOST_ROOM = 0.2
"""Times the separation."""
_MOST_LEEWAY, _OWN_CLOCK_LEEWAY = 0.1, 0.005


def plan_reshape(
    planners: "SegmentPlanners", segment: Reshape, start: FleetState
) -> PlannedSegment:
    """Straight and synchronised where that verifies, and drone by drone where it does not."""
    context, own, ends = planners.context, start.own_slots(segment), (segment.start, segment.end)
    limits, direct = _roomy_limits(context), partial(_plan_direct, planners, segment, own)
    if not any(is_tight(state, limits) for state in ends):
        return direct()
    if len(start.drones) <= _MANY[is_tight(segment.end, limits)]:
        planned = direct()
        dilated = (
            _plan_dilated(planners, segment, own) if planned.measures.method in METHODS else None
        )
        return min(planned, dilated or planned, key=attrgetter("least"))
    if not any(is_tight(state, context.mission.limits) for state in ends):
        slots = match_slots(context, segment) if own is None else own
        straight, violation, is_high = _straight(planners, segment, slots)
        if is_high and not violation:
            return straight
    return _plan_dilated(planners, segment, own) or direct()


def _roomy_limits(context: PlanningContext) -> Limits:
    """With the separation that a vehicle's drones need where each has a path of its own."""
    limits = context.mission.limits
    room = min(context.script.tracking_room / 2, _MOST_ROOM * limits.separation)
    return replace(limits, separation=limits.separation + room)


def _straight(
    planners: "SegmentPlanners", segment: Reshape, slots: Ints
) -> tuple[PlannedSegment, Violation | None, bool]:
    """The straight motion, the limit that it breaks, and whether it stays high over a terrain."""
    context, starts, ends = planners.context, segment.start.slots, segment.end.slots[slots]
    straight = straight_motion(context, starts, ends, slots)
    if not straight.least:
        return straight, None, True
    if not stays_high(context.mission.world, starts, ends, planners.floors(segment)):
        return straight, None, False
    return straight, context.first_violation(straight.curves(straight.least)), True


def _plan_dilated(
    planners: "SegmentPlanners", segment: Reshape, own: Ints | None
) -> PlannedSegment | None:
    """The change between its ends widened. None if there is no room for that."""
    context, limits = planners.context, _roomy_limits(planners.context)
    top = context.mission.world.terrain.ground.lowest + limits.ceiling - limits.separation
    start, end = (dilate(state, limits, top) for state in (segment.start, segment.end))
    if np.allclose(segment.start.slots, segment.end.slots):
        return None
    for tight, wide in (segment.start, start), (segment.end, end):
        widening = straight_motion(context, tight.slots, wide.slots)
        if widening.least and context.first_violation(widening.curves(widening.least)):
            return None
    try:
        middle = _plan_direct(planners, replace(segment, start=start, end=end), own)
    except NoFlightError:
        return None
    before = straight_motion(context, segment.start.slots, start.slots)
    after = straight_motion(context, end.slots[middle.slots], segment.end.slots[middle.slots])
    return between(before, middle, after)


def _plan_direct(planners: "SegmentPlanners", segment: Reshape, own: Ints | None) -> PlannedSegment:
    context = planners.context
    if own is not None:
        return _to_slots(planners, segment, own, may_swap=False)[0]
    planned, delay = _to_slots(planners, segment, match_slots(context, segment), may_swap=True)
    ends = segment.start.slots, segment.end.slots
    if (
        delay <= 1
        or len(ends[0]) > _MANY[0]
        or planned.least * TICK <= _SLOW * bottleneck_bound(*ends, context.pace)
    ):
        return planned
    for leeway, in_step in (min((delay - 1) / 2, _MOST_LEEWAY), True), (_OWN_CLOCK_LEEWAY, False):
        with suppress(NoFlightError):
            slots = match_slots(context, segment, leeway, in_step=in_step)
            other, _ = _to_slots(planners, segment, slots, may_swap=in_step)
            planned = min(planned, other, key=lambda each: each.least)
    return planned


def _to_slots(
    planners: "SegmentPlanners", segment: Reshape, slots: Ints, *, may_swap: bool
) -> tuple[PlannedSegment, float]:
    """The motion, and how many times longer the conflicts between its drones make it."""
    context, (straight, violation, is_high) = planners.context, _straight(planners, segment, slots)
    if is_high and not violation:
        return straight, 1.0
    planned = planners.route(
        segment,
        lambda transit: change_drone_by_drone(context, transit, straight, may_swap=may_swap),
    )
    is_conflict = violation and violation.kind is Kind.SEPARATION
    return planned, planned.least / straight.least if is_conflict else 1.0


def match_slots(
    context: PlanningContext, segment: Reshape, leeway: float = 0.0, *, in_step: bool = True
) -> Ints:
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
    context.progress("Matching slots", 0.0)
    slots = match_for_time(
        *ends, context.pace, separation, limits.downwash, leeway=leeway, in_step=in_step
    )
    context.progress("Matching slots", 1.0)
    return slots
