"""Take-off and landing, straight above the pads."""

import math

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.curves import Curve
from skeinway.core.motion import duration_in_ticks, ticks_for
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.core.vehicle import Vehicle
from skeinway.planning.script.formation_state import LEVEL
from skeinway.planning.script.segments import Vertical
from skeinway.planning.script.vehicle_pace import (
    LAYER_ACCELERATION,
    handover_speed,
    layer_room,
)
from skeinway.planning.segments.metrics import Measures
from skeinway.planning.segments.primitives import (
    PlannedSegment,
    PlanningContext,
    Retimed,
    pad_with_shifts,
)
from skeinway.trajectory.takeoff_landing import ascent


def vertical(context: PlanningContext, segment: Vertical) -> PlannedSegment:
    limits, vehicle = context.mission.limits, context.mission.vehicle
    rises = np.column_stack([(segment.slots - segment.pads)[:, 2], segment.slots[:, 2]])
    kinds, layer = np.unique(rises, axis=0, return_inverse=True)
    heights, levels = kinds.T
    box = (0.0, 0.0, 0.0), (0.0, 0.0, float(heights[-1]))
    pace = context.pace.isotropic()
    pace = pace._replace(climb=context.pace.upward) if segment.upward else pace
    is_layered = closest_pair(segment.pads * LEVEL)[0] < limits.separation
    if is_layered and not vehicle.is_ideal:
        pace = pace._replace(acceleration=min(pace.acceleration, LAYER_ACCELERATION))
    if is_layered and segment.upward and vehicle.takeoff_height:
        pace = pace._replace(climb=min(pace.climb, handover_speed(vehicle)))

    def retime(rates: Floats) -> Retimed:
        """The firmware's own climb cannot be slowed, so the layers also leave more room."""
        rate = float(rates.min())
        spread = _layer_spread(context, segment, rate) if is_layered else 0.0
        slower = pace.share(math.sqrt(rate), rate**2)
        altitudes = ascent(heights, slower, limits.min_altitude, spread * (levels.max() - levels))
        tracks = (altitudes if segment.upward else altitudes[::-1])[..., None] * (0.0, 0.0, 1.0)
        wait = _takeoff_wait(altitudes, vehicle) if segment.upward else 0

        def curves(ticks: int) -> list[Curve]:
            layers = context.fit_tracks(tracks, ticks - wait, context.script.minimum, box)
            layers = pad_with_shifts(context, layers, (wait, 0))
            return [layers[k].moved(pad) for k, pad in zip(layer, segment.pads, strict=True)]

        return Retimed(wait + duration_in_ticks(tracks), curves)

    least, curves, _ = retime(np.ones(1))
    return PlannedSegment(
        least, curves, Measures("vertical", float(heights[layer].mean())), retime=retime
    )


def _layer_spread(context: PlanningContext, segment: Vertical, rate: float) -> float:
    """By what share the layers are farther apart on the way than in their slots."""
    limits, room = (
        context.mission.limits,
        layer_room(context.mission.vehicle, upward=segment.upward),
    )
    if not room:
        return 0.0
    across = closest_pair(segment.pads * LEVEL)[0]
    closest = closest_pair(limits.squashed(segment.slots))[0]
    wanted = limits.separation + room / rate
    return max(math.sqrt((wanted**2 - across**2) / max(closest**2 - across**2, 1e-6)) - 1.0, 0.0)


def _takeoff_wait(altitudes: Floats, vehicle: Vehicle) -> int:
    """The ticks on the pads that leave the firmware the time for its own take-off."""
    is_up = altitudes.max(axis=1) >= vehicle.takeoff_height
    if not (vehicle.takeoff_height and is_up.any()):
        return 0
    return max(ticks_for(vehicle.takeoff_lead) - (int(is_up.argmax()) - 2), 0)
