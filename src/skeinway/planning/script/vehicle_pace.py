"""How briskly a plan flies a vehicle, and how much room it leaves for the tracking error."""

import math

from skeinway.core.limits import Limits
from skeinway.core.motion import Pace
from skeinway.core.vehicle import Vehicle
from skeinway.verify.tracking.prediction import resting_error

LAYER_ACCELERATION = 0.8
"""m/s^2. A layer that stops harder overshoots into the next."""

_ACCELERATION_SHARE = 0.6, 0.7
"""Of the vehicle's own, horizontally and vertically. Its controller needs the rest to catch up."""
_DRAG_SECONDS_SQUARED = {"ardupilot": 0.35, "crazyflie": 0.08}
"""Metres of error for each m/s^2, from the airframe."""
_SETTLING = 2.2
"""Seconds in which that error builds up. A drone that is up to speed sooner has less."""
_HANDOVER_SHARE = 0.85
"""Of the top speed in the firmware's own climb."""
_TAKEOFF_ROOM, _LAYER_ROOM = 1.2, 0.5
"""Metres: while the firmware hands over to the curve, and otherwise."""
_LEVEL_ROOM = 0.9
"""Metres. The check allows for the error of the firmware's climb in every direction."""


def briskest_pace(
    limits: Limits, vehicle: Vehicle, shares: tuple[float, float] = _ACCELERATION_SHARE
) -> Pace:
    """The briskest pace that keeps the limits, and some shares of the vehicle's accelerations.

    By default, it is one that the vehicle can track.
    """
    pace = Pace.of(limits)
    if vehicle.is_ideal:
        return pace
    level = min(pace.level_acceleration, shares[0] * vehicle.acceleration_xy)
    vertical = min(pace.vertical_acceleration, shares[1] * vehicle.acceleration_z)
    return pace._replace(
        speed=min(pace.speed, vehicle.speed),
        climb=min(pace.climb, vehicle.descent),
        ascent=min(pace.upward, vehicle.ascent),
        acceleration=max(level, vertical),
        acceleration_xy=level,
        acceleration_z=vertical,
    )


def tracking_error(limits: Limits, vehicle: Vehicle) -> float:
    """About how many metres the vehicle is off its curve as it accelerates at that pace.

    Input shaping with no feedforward settles at an error of 2 (A / J)^2 a, for the vehicle's
    acceleration A and jerk J. This only sizes the planner's room: the check predicts the flight.
    """
    if vehicle.is_ideal:
        return 0.0
    is_fed = vehicle.feedforward or vehicle.autopilot != "ardupilot"
    shaping = 0.0 if is_fed else 2 * (vehicle.acceleration_xy / vehicle.jerk_xy) ** 2
    pace = briskest_pace(limits, vehicle)
    acceleration = min(pace.level_acceleration, max(pace.speed, pace.upward) / _SETTLING)
    return (shaping + _DRAG_SECONDS_SQUARED[vehicle.autopilot]) * acceleration


def handover_speed(vehicle: Vehicle) -> float:
    """The climb rate, in m/s, that a curve can take over from the firmware's take-off."""
    return _HANDOVER_SHARE * math.sqrt(vehicle.acceleration_z * vehicle.takeoff_height)


def level_room(vehicle: Vehicle) -> float:
    """Metres beyond the separation that the drones of one layer keep, side by side."""
    has_takeoff = vehicle.takeoff_height > 0 and not vehicle.is_ideal
    return 2 * resting_error(vehicle) + _LEVEL_ROOM * has_takeoff


def layer_room(vehicle: Vehicle, *, upward: bool) -> float:
    """Metres beyond the separation that layers keep as they climb or descend."""
    if vehicle.is_ideal:
        return 0.0
    has_takeoff = upward and vehicle.takeoff_height > 0
    return 2 * resting_error(vehicle) + (_TAKEOFF_ROOM if has_takeoff else _LAYER_ROOM)
