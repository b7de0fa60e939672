"""The aircraft that flies a plan: what it can track, and how it takes off and lands."""

import math
from dataclasses import asdict, dataclass, fields, replace
from numbers import Real
from typing import Any, TypeAlias

from skeinway.core.errors import InputError, suggestion
from skeinway.core.flights.flight import Flight

AUTOPILOTS = "ardupilot", "crazyflie"
GRAVITY = 9.80665

_STEEPEST_LEAN = 80.0
_MAY_BE_ZERO = frozenset({"takeoff_height", "spool_time", "return_height", "error"})
_RANGE = 0.01, 1000.0
"""Of every figure, in metres and seconds."""


@dataclass(frozen=True, kw_only=True)
class Vehicle:
    """An aircraft and its autopilot, in metres and seconds. The defaults are stock ArduCopter's.

    The names in capitals are the ArduPilot parameters that the figures stand for.
    """

    name: str = "custom"
    """A vehicle named `ideal` flies every curve exactly, whatever its figures."""
    speed: float = 10.0
    """Horizontal. WPNAV_SPEED."""
    ascent: float = 2.5
    """WPNAV_SPEED_UP."""
    descent: float = 1.5
    """WPNAV_SPEED_DN."""
    acceleration_xy: float = 2.5
    """WPNAV_ACCEL."""
    acceleration_z: float = 1.0
    """WPNAV_ACCEL_Z."""
    jerk_xy: float = 5.0
    """PSC_JERK_XY."""
    jerk_z: float = 5.0
    """PSC_JERK_Z."""
    lean_angle: float = 30.0
    """In degrees. ANGLE_MAX."""
    feedforward: bool = False
    """Whether the controller is given the curve's acceleration. Bit 1 of SHOW_CTRL_MODE."""
    takeoff_height: float = 2.5
    """Below it the firmware takes off and lands by itself. SHOW_TAKEOFF_ALT. With 0, it follows
    the curve from the ground."""
    spool_time: float = 0.5
    """From the start of a take-off until the motors give thrust. MOT_SPOOL_TIME."""
    landing_speed: float = 0.5
    """LAND_SPEED."""
    waypoint_jerk: float = 1.0
    """Along the legs of a waypoint mission. WPNAV_JERK."""
    waypoint_radius: float = 2.0
    """How far from a waypoint its corner may be cut. WPNAV_RADIUS."""
    return_height: float = 15.0
    """The least height of a return to launch. RTL_ALT."""
    autopilot: str = "ardupilot"
    """Whose position controller it has. That of `crazyflie` follows the curve's acceleration as it
    is, and has no use for the jerks or for `feedforward`."""
    error: float = 0.0
    """Added to the model's own error, for an airframe that tracks worse than the simulator's."""
    indoor: bool = False
    """Whether it flies in a room, with no satellites. Its show is then an indoor one."""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not isinstance(self.feedforward, bool):
            raise InputError(
                "A vehicle's 'name' must be text, and its 'feedforward' true or false."
            )
        if self.autopilot not in AUTOPILOTS:
            raise InputError(
                f"There is no model of the autopilot '{self.autopilot!s:.60}'. "
                + suggestion(str(self.autopilot), AUTOPILOTS)
            )
        for name in FIGURES:
            value, least = getattr(self, name), 0.0 if name in _MAY_BE_ZERO else _RANGE[0]
            if not (isinstance(value, Real) and least <= float(value) <= _RANGE[1]):
                raise InputError(
                    f"The vehicle's '{name}' must be a number from {least:g} to {_RANGE[1]:g}, "
                    f"not {value!r:.40}."
                )
            object.__setattr__(self, name, float(value))

    @property
    def is_ideal(self) -> bool:
        return self.name == "ideal"

    @property
    def lean_acceleration(self) -> float:
        """The horizontal thrust at the greatest lean angle, g tan(angle), in m/s^2."""
        return GRAVITY * math.tan(math.radians(min(self.lean_angle, _STEEPEST_LEAN)))

    @property
    def takeoff_lead(self) -> float:
        """How long before its curve first reaches `takeoff_height` the firmware takes off.

        It allows for the motors, and for a climb from rest to rest at its own limits.
        """
        if self.is_ideal or not self.takeoff_height:
            return 0.0
        top = min(self.ascent, math.sqrt(self.acceleration_z * self.takeoff_height))
        return self.spool_time + self.takeoff_height / top + top / self.acceleration_z

    def as_dict(self) -> dict[str, Any]:
        return {"name": self.name} if self.is_ideal else asdict(self)


FIGURES = tuple(field.name for field in fields(Vehicle) if field.type is float)

ARDUCOPTER = Vehicle(name="arducopter")
IDEAL = Vehicle(name="ideal", takeoff_height=0.0)
VEHICLES = {
    vehicle.name: vehicle
    for vehicle in (
        ARDUCOPTER,
        Vehicle(
            name="show-drone",
            ascent=5.0,
            descent=3.5,
            acceleration_xy=8.0,
            acceleration_z=5.0,
            jerk_xy=20.0,
            jerk_z=20.0,
            waypoint_jerk=20.0,
            lean_angle=45.0,
        ),
        Vehicle(
            name="crazyflie",
            speed=3.0,
            ascent=2.0,
            descent=2.0,
            acceleration_xy=4.0,
            acceleration_z=3.0,
            takeoff_height=0.0,
            autopilot="crazyflie",
            indoor=True,
        ),
        IDEAL,
    )
}


VehicleLike: TypeAlias = Vehicle | str


def as_vehicle(vehicle: VehicleLike, **figures: Any) -> Vehicle:
    """A vehicle, or the preset of that name, with any figures changed."""
    if not isinstance(vehicle, Vehicle):
        name = str(vehicle).strip().lower()
        if name not in VEHICLES:
            raise InputError(f"There is no vehicle '{vehicle!s:.60}'. {suggestion(name, VEHICLES)}")
        vehicle = VEHICLES[name]
    if figures and vehicle.is_ideal:
        raise InputError("The vehicle 'ideal' has no figures to change. Set 'limits' instead.")
    return replace(replace(vehicle, name="custom"), **figures) if figures else vehicle


def flown_by(flight: Flight, vehicle: VehicleLike | None) -> Flight:
    """The flight for this vehicle. With None it keeps its own."""
    return flight if vehicle is None else replace(flight, vehicle=as_vehicle(vehicle))
