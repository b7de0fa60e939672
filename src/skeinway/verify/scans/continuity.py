"""Jumps in position and in velocity where one piece meets the next."""

import math

from skeinway.core.arrays import Flags
from skeinway.core.bezier import derivative
from skeinway.core.flights.arrays import FlightArrays, curve_of
from skeinway.core.jit import kernel
from skeinway.core.vectors import ZERO, Vec, add, capped, distance, lerp, norm, scale, sub
from skeinway.verify.scans.branch_and_bound import BoundRecord, note_value

_SAME_POINT = 2e-6
"""Points this close, in metres, are the same to six decimals."""
_STEP_PER_HERTZ = 3 * math.sqrt(3) * 1e-3
"""The most that rounding to millimetres changes the velocity at the end of a one-second piece."""
_GREATEST_ROUNDING_STEP = 0.1
"""In m/s. Without it, very short pieces would excuse any jump, or any run of small ones."""
_LEAST_ROUNDING_STEP = 0.005
"""In m/s. The Earth's curvature puts such steps between pieces that are hundreds of metres long."""
_SLIGHT_LAG = 1e-3
"""In m/s. A lag this small is carried on as it is, which is stricter and quicker."""


@kernel
def mark_straight_legs(arrays: FlightArrays, straight: Flags) -> None:
    """Mark the drones that move, but only in straight lines at steady speeds."""
    for drone in range(len(straight)):
        straight[drone] = False
        for piece in range(arrays.first[drone], arrays.first[drone + 1]):
            a, b, c, d = curve_of(arrays.controls, piece)
            if max(distance(b, lerp(a, d, 1 / 3)), distance(c, lerp(a, d, 2 / 3))) > _SAME_POINT:
                straight[drone] = False
                break
            straight[drone] |= distance(a, d) > _SAME_POINT


@kernel
def scan_position_jumps(arrays: FlightArrays, record: BoundRecord, start: int, stop: int) -> None:
    """Scan the drones from `start` up to `stop`."""
    for drone in range(start, stop):
        for piece in range(arrays.first[drone] + 1, arrays.first[drone + 1]):
            before, after = curve_of(arrays.controls, piece - 1), curve_of(arrays.controls, piece)
            jump = distance(before[3], after[0])
            if jump > _SAME_POINT:
                note_value(record, drone, (arrays.spans[piece, 0], arrays.spans[piece, 0]), jump)


@kernel
def _stepped(
    record: BoundRecord, drone: int, time: float, lag: Vec, step: Vec, hertz: float
) -> Vec:
    """The lag after a step in velocity. What rounding does not explain is noted instead.

    `hertz` is 1 / h1 + 1 / h2, for the durations of the pieces on either side.
    """
    explained = max(_STEP_PER_HERTZ * hertz, _LEAST_ROUNDING_STEP)
    is_rounding = norm(step) <= min(explained, _GREATEST_ROUNDING_STEP)
    lag = add(lag, step) if is_rounding else step
    if is_rounding and norm(lag) <= _GREATEST_ROUNDING_STEP:
        return lag
    note_value(record, drone, (time, time), norm(lag))
    return ZERO


@kernel
def _attainable(change: Vec, accelerations: Vec, duration: float) -> Vec:
    """As much of a change in velocity as a drone may make in a time."""
    whole, level, upright = scale(accelerations, duration)
    x, y, _ = capped((change[0], change[1], 0.0), level)
    return capped((x, y, min(max(change[2], -upright), upright)), whole)


@kernel
def scan_velocity_jumps(
    arrays: FlightArrays,
    skipped: Flags,
    accelerations: Vec,
    record: BoundRecord,
    start: int,
    stop: int,
) -> None:
    """Scan the drones from `start` up to `stop`. Each begins and ends in an endless hold.

    `accelerations` are the limits on the magnitude, the level part and the upright part. Steps that
    rounding explains could add up to any acceleration, so the scan keeps the *lag*: how far behind
    the velocity of a drone would be that made up for them within those limits.
    """
    for drone in range(start, stop):
        if skipped[drone]:
            continue
        arriving, lag, hertz, end = ZERO, ZERO, 0.0, 0.0
        for piece in range(arrays.first[drone], arrays.first[drone + 1]):
            begin, end = arrays.spans[piece, 0], arrays.spans[piece, 1]
            duration = end - begin
            velocity = derivative(curve_of(arrays.controls, piece), duration)
            step = sub(velocity[0], arriving)
            lag = _stepped(record, drone, begin, lag, step, hertz + 1 / duration)
            if norm(lag) > _SLIGHT_LAG:
                lag = add(lag, _attainable(sub(velocity[3], velocity[0]), accelerations, duration))
                lag = sub(lag, _attainable(lag, accelerations, duration))
            arriving, hertz = velocity[3], 1 / duration
        _stepped(record, drone, end, lag, sub(ZERO, arriving), hertz)
