"""The moves that all drones make in step: rests, straight moves and spins."""

import math

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.curves import Curve
from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.motion import duration_in_ticks
from skeinway.planning.script.segments import Rest, Rotation
from skeinway.planning.segments.metrics import Measures
from skeinway.planning.segments.primitives import (
    DRIFT_SHARE,
    PlannedSegment,
    PlanningContext,
    Retimed,
    pad_with_shifts,
)
from skeinway.trajectory.spins import circling, rotate_about_leader
from skeinway.trajectory.synchronised import least_ticks, straight

_CRUISE = 1.5
"""A straight move that is slowed keeps so many times more of its speed, which is harmless."""
_MOST_LEVEL_CUBICS = 4369
"""What Skybrush's 65,535 bytes hold, at 15 for a cubic that moves on two axes."""


def rest(context: PlanningContext, segment: Rest) -> PlannedSegment:
    return straight_motion(context, segment.slots, segment.slots)


def straight_motion(
    context: PlanningContext, starts: Floats, ends: Floats, slots: Ints | None = None
) -> PlannedSegment:
    """Every drone flies straight from its start to its end, in step with the others."""
    length = float(np.linalg.norm(ends - starts, axis=1).mean())

    def retime(rates: Floats) -> Retimed:
        rate = float(rates.min())
        pace = context.pace.share(min(_CRUISE * rate, 1.0), rate**2)
        least, rests = least_ticks(ends - starts, pace), context.resting_ticks * bool(length)

        def curves(ticks: int) -> list[Curve]:
            moving = straight(starts, ends, pace, ticks - 2 * rests)
            return pad_with_shifts(context, moving, (rests, rests)) if rests else moving

        return Retimed(least + 2 * rests, curves)

    least, curves, _ = retime(np.ones(1))
    measures = Measures("straight" if length else "rest", length)
    return PlannedSegment(least, curves, measures, slots=slots, retime=retime)


def rotation(context: PlanningContext, segment: Rotation) -> PlannedSegment:
    radii = np.hypot(*segment.start.offsets.T[:2])
    if radii.max() * abs(segment.angle) < 1e-6:
        return rest(context, Rest(segment.start.slots))
    margins = context.script.minimum
    drift = DRIFT_SHARE * context.script.nominal.fit_tolerance
    track = context.between_rests(circling(radii.max(), segment.angle, context.pace, drift))

    def curves(ticks: int) -> list[Curve]:
        turn = context.fit_tracks(track[:, None], ticks, margins)[0]
        if len(turn.controls) > _MOST_LEVEL_CUBICS:
            raise InputError("The spin is too long for a drone's memory. Spin it less far.")
        return rotate_about_leader(*segment.start, turn)

    if violation := context.first_violation(curves(0)):
        raise NoFlightError(
            f"The spin has no room. Counting from its start, {violation.describe()} "
            "Move the formation away first, or spin it less far."
        )
    turning = np.mean(np.divide(math.degrees(1), radii, out=0 * radii, where=radii > 1e-6))
    measures = Measures("rigid", float(radii.mean()) * abs(segment.angle), float(turning))
    return PlannedSegment(duration_in_ticks(track), curves, measures)
