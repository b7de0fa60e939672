"""The constants of each autopilot's model, from `python -m benchmarks.firmware.fit`."""

from typing import NamedTuple

from skeinway.core.vehicle import Vehicle
from skeinway.verify.tracking.controller import Airframe, Shaping
from skeinway.verify.tracking.simulation import Model


class ModelError(NamedTuple):
    """A bound on the model's error in metres, as a sum of terms.

    Each term that varies keeps its peak, which fades as the controller settles.
    """

    at_rest: float
    per_acceleration: float
    """For each m/s^2 of the aircraft."""
    per_deviation: float
    """For each metre that it is from its curve."""
    per_overload: float
    """For each m/s^2 of acceleration close to the vehicle's limit, or past it."""
    per_excess_lean: float
    """The same for the horizontal thrust, which must overcome the drag too."""
    per_speed: float
    """For each m/s. It lies along the path, like the next, so still obstacles are free of both."""
    in_takeoff: float


class FittedAutopilot(NamedTuple):
    horizontal: Airframe
    vertical: Airframe
    error: ModelError
    lead: float = 0.0
    """Seconds by which the aircraft is ahead of the model's clock."""
    liftoff_lead: float = 0.0
    """Seconds before the motors are up to speed at which the model's climb begins."""


_MOST_THRUST = 8.5
"""Horizontal m/s^2 beyond which the simulated airframe runs short of thrust, however it leans."""

FITTED = {
    "ardupilot": FittedAutopilot(
        Airframe(1.078, 1.623, 0.934, 0.166, 0.297, 0.02, 0.054),
        Airframe(0.4, 1.965, 0.0, 0.172, 0.051, 0.0, 0.038),
        ModelError(0.04, 0.04, 0.06, 1.8, 0.6, 0.01, 0.22),
        lead=0.018,
        liftoff_lead=0.133,
    ),
    "crazyflie": FittedAutopilot(
        Airframe(1.577, 4.382, 0.0, 0.17, 0.261, 0.0, 0.0),
        Airframe(1.724, 8.631, 0.002, 0.05, 0.179, 0.0, 0.0),
        ModelError(0.01, 0.01, 0.1, 0.0, 0.0, 0.0, 0.0),
    ),
}


def model_of(vehicle: Vehicle, autopilot: FittedAutopilot) -> Model:
    return Model(
        Shaping(vehicle.speed, vehicle.acceleration_xy, vehicle.jerk_xy),
        Shaping(vehicle.ascent, vehicle.acceleration_z, vehicle.jerk_z),
        autopilot.horizontal,
        autopilot.vertical,
        min(vehicle.lean_acceleration, _MOST_THRUST),
        vehicle.descent,
        float(vehicle.feedforward),
        vehicle.autopilot == "ardupilot",
        vehicle.takeoff_height,
        vehicle.landing_speed,
    )
