"""Take-off and landing, straight above the pads."""

import math

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.curves import Curve
from skeinway.core.motion import Pace, duration_in_ticks, ticks_for
from skeinway.core.vehicle import Vehicle
from skeinway.planning.script.formation_state import LEVEL
from skeinway.planning.script.segments import Vertical
from skeinway.planning.script.vehicle_pace import (
    LAYER_ACCELERATION,
    handover_speed,
    layer_room,
    level_room,
)
from skeinway.planning.segments.metrics import Measures
from skeinway.planning.segments.primitives import (
    PlannedSegment,
    PlanningContext,
    Retimed,
    pad_with_shifts,
)
from skeinway.trajectory.layering import ClosePairs, layers
from skeinway.trajectory.takeoff_landing import Climb, ascent, least_lags


def vertical(context: PlanningContext, segment: Vertical) -> PlannedSegment:
    limits, vehicle = context.mission.limits, context.mission.vehicle
    least = limits.separation + 2 * context.script.minimum.total
    near = max(least, limits.separation + level_room(vehicle) * segment.upward)
    pairs = ClosePairs.of(segment.pads * LEVEL, near)
    is_stacked = bool((pairs.distances < limits.separation).any())
    levels, level = _levels(segment.slots, near * is_stacked)
    rises = np.column_stack([(segment.slots - segment.pads)[:, 2], level])
    kinds, kind = np.unique(rises, axis=0, return_inverse=True)
    heights, kind_levels = kinds[:, 0], kinds[:, 1].astype(np.int64)
    box = (0.0, 0.0, 0.0), (0.0, 0.0, float(heights[-1]))
    room = layer_room(vehicle, upward=segment.upward) * is_stacked
    differs = level[pairs.first] != level[pairs.second]
    lower, upper = np.sort([level[pairs.first], level[pairs.second]], axis=0)[:, differs]
    pace = _vertical_pace(context, upward=segment.upward, is_stacked=is_stacked)

    def retime(rates: Floats) -> Retimed:
        """The firmware's own climb cannot be slowed, so the layers also leave more room."""
        rate = float(rates.min())
        slower = pace.share(math.sqrt(rate), rate**2)
        climb = Climb.to(heights, slower.climb, slower.acceleration, slower.jerk)
        wanted = max(limits.separation + room / rate, least)
        gaps = limits.downwash * np.sqrt(np.maximum(wanted**2 - pairs.distances[differs] ** 2, 0.0))
        needs = gaps + climb.lead(heights, limits.min_altitude) - (levels[upper] - levels[lower])
        altitudes = ascent(
            heights, climb, least_lags(len(levels), upper, lower, needs)[kind_levels]
        )
        tracks = (altitudes if segment.upward else altitudes[::-1])[..., None] * (0.0, 0.0, 1.0)
        wait = takeoff_wait(altitudes, vehicle) if segment.upward else 0
        tracks = context.between_rests(tracks)

        def curves(ticks: int) -> list[Curve]:
            fitted = context.fit_tracks(tracks, ticks - wait, context.script.minimum, box)
            fitted = pad_with_shifts(context, fitted, (wait, 0))
            return [fitted[k].moved(pad) for k, pad in zip(kind, segment.pads, strict=True)]

        return Retimed(wait + duration_in_ticks(tracks), curves)

    ticks, curves, _ = retime(np.ones(1))
    measures = Measures("vertical", float(heights[kind].mean()))
    return PlannedSegment(ticks, curves, measures, retime=retime)


def _levels(slots: Floats, apart: float) -> tuple[Floats, Ints]:
    """The z of each group that flies together, from the lowest up, and the group of each slot.

    A layer flies as several groups if some of its slots are less than `apart`.
    """
    layer = np.unique(slots[:, 2], return_inverse=True)[1]
    turns = layers(np.column_stack([slots[:, :2], 2 * layer * apart]), apart)
    groups, group = np.unique(np.column_stack([slots[:, 2], turns]), axis=0, return_inverse=True)
    return groups[:, 0], group


def _vertical_pace(context: PlanningContext, *, upward: bool, is_stacked: bool) -> Pace:
    """Its `climb` is the speed in the direction of the move."""
    pace, vehicle = context.pace, context.mission.vehicle
    speed, acceleration = pace.upward if upward else pace.climb, pace.vertical_acceleration
    if is_stacked and not vehicle.is_ideal:
        acceleration = min(acceleration, LAYER_ACCELERATION)
    if is_stacked and upward and vehicle.takeoff_height:
        speed = min(speed, handover_speed(vehicle))
    return Pace(0.0, speed, acceleration, jerk=pace.jerk)


def takeoff_wait(altitudes: Floats, vehicle: Vehicle) -> int:
    """The ticks on the pads that leave the firmware the time for its own take-off."""
    is_up = altitudes.max(axis=1) >= vehicle.takeoff_height
    if not (vehicle.takeoff_height and is_up.any()):
        return 0
    return max(ticks_for(vehicle.takeoff_lead) - (int(is_up.argmax()) - 2), 0)
