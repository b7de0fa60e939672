"""An ArduPilot parameter file, as Mission Planner, MAVProxy or QGroundControl saves it."""

import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from skeinway.core.errors import InputError
from skeinway.core.vehicle import GRAVITY, Vehicle
from skeinway.formats.io.files import MEGABYTE, decode_text, error_context, read_bytes, title_of

_FIGURES = {
    "WPNAV_SPEED": ("speed", 0.01),
    "WPNAV_SPEED_UP": ("ascent", 0.01),
    "WPNAV_SPEED_DN": ("descent", 0.01),
    "WPNAV_ACCEL": ("acceleration_xy", 0.01),
    "WPNAV_ACCEL_Z": ("acceleration_z", 0.01),
    "PSC_JERK_XY": ("jerk_xy", 1.0),
    "PSC_JERK_Z": ("jerk_z", 1.0),
    "ANGLE_MAX": ("lean_angle", 0.01),
    "SHOW_TAKEOFF_ALT": ("takeoff_height", 1.0),
    "MOT_SPOOL_TIME": ("spool_time", 1.0),
    "LAND_SPEED": ("landing_speed", 0.01),
    "WPNAV_JERK": ("waypoint_jerk", 1.0),
    "WPNAV_RADIUS": ("waypoint_radius", 0.01),
    "RTL_ALT": ("return_height", 0.01),
}
"""For each parameter, the vehicle's figure and the SI units in the parameter's unit."""
_RENAMED = {
    "WP_SPD": ("WPNAV_SPEED", 100),
    "WP_SPD_UP": ("WPNAV_SPEED_UP", 100),
    "WP_SPD_DN": ("WPNAV_SPEED_DN", 100),
    "WP_ACC": ("WPNAV_ACCEL", 100),
    "WP_ACC_Z": ("WPNAV_ACCEL_Z", 100),
    "WP_JERK": ("WPNAV_JERK", 1),
    "WP_RADIUS_M": ("WPNAV_RADIUS", 100),
    "RTL_ALT_M": ("RTL_ALT", 100),
    "LAND_SPD_MS": ("LAND_SPEED", 100),
    "ATC_ANGLE_MAX": ("ANGLE_MAX", 100),
    "ATC_ACC_R_MAX": ("ATC_ACCEL_R_MAX", 100),
    "ATC_ACC_P_MAX": ("ATC_ACCEL_P_MAX", 100),
    **dict.fromkeys(["PSC_JERK_NE", "PSC_NE_JERK"], ("PSC_JERK_XY", 1)),
    **dict.fromkeys(["PSC_JERK_D", "PSC_D_JERK"], ("PSC_JERK_Z", 1)),
}
"""ArduPilot 4.7 counts in metres and degrees. Each new name has its old one, and the factor."""
_MODELLED_ONLY_AS = {"SHOW_VEL_FF_GAIN": 1.0, "SHOW_POST_ACTION": 1.0}
_OTHERS = ("SHOW_CTRL_MODE", "SHOW_CTRL_RATE", "ATC_ACCEL_R_MAX", "ATC_ACCEL_P_MAX")
_VELOCITY_CONTROL, _ACCELERATION_CONTROL = 1, 2
_LEAST_CONTROL_RATE = 10.0
_TURNING = 110_000.0
"""The default angular acceleration, in hundredths of a degree a second squared."""

_LINE = re.compile(r'(\d+\s+\d+\s+)?"?([A-Za-z]\w*)"?[\s,;=]*([^#@]*)')
"""A name and its value. QGroundControl puts the vehicle's and the component's number first, and
a type last."""


def read_vehicle(file: Path) -> Vehicle:
    """The vehicle with these parameters. Those that the file leaves out have their defaults."""
    subject = f"The parameter file '{file}'"
    text = decode_text(read_bytes(file, "parameter file", 2 * MEGABYTE), subject)
    values = _parse(text, subject)
    if not values:
        raise InputError(
            f"{subject} has none of ArduCopter's parameters of motion, such as WPNAV_ACCEL. For "
            "another autopilot, give the vehicle's figures in the mission."
        )
    mode = int(values.get("SHOW_CTRL_MODE", _VELOCITY_CONTROL))
    unmodelled = [
        name for name, only in _MODELLED_ONLY_AS.items() if values.get(name, only) != only
    ]
    unmodelled += ["SHOW_CTRL_MODE"] * (not mode & _VELOCITY_CONTROL)
    unmodelled += ["SHOW_CTRL_RATE"] * (
        values.get("SHOW_CTRL_RATE", math.inf) < _LEAST_CONTROL_RATE
    )
    if unmodelled:
        raise InputError(
            f"{subject} sets {unmodelled[0]} to {values[unmodelled[0]]:g}, and the flight of such "
            "a drone cannot be predicted. Set it back to its default, on the drone too."
        )
    figures: dict[str, Any] = {
        key: values[name] * unit for name, (key, unit) in _FIGURES.items() if name in values
    }
    name, is_fed = f"{title_of(file)} (parameter file)", bool(mode & _ACCELERATION_CONTROL)
    with error_context(f"{subject} cannot be used. "):
        return _within_attitude_limits(Vehicle(name=name, feedforward=is_fed, **figures), values)


def _within_attitude_limits(vehicle: Vehicle, values: dict[str, float]) -> Vehicle:
    """With the horizontal acceleration and jerk that lean angle and angular acceleration allow."""
    acceleration = min(vehicle.acceleration_xy, vehicle.lean_acceleration)
    turning = min(values.get(f"ATC_ACCEL_{axis}_MAX", _TURNING) or math.inf for axis in "RP")
    snap = GRAVITY * math.radians(abs(turning) / 100)
    jerk = min(vehicle.jerk_xy, math.sqrt(acceleration * snap) / 2)
    return replace(vehicle, acceleration_xy=acceleration, jerk_xy=jerk)


def _parse(text: str, subject: str) -> dict[str, float]:
    """The parameters that bear on the model. As on the drone, the last value of a name counts."""
    values = {}
    for number, line in enumerate(text.splitlines(), start=1):
        match = _LINE.match(line.strip())
        spelt = match[2].upper() if match else ""
        name, factor = _RENAMED.get(spelt, (spelt, 1))
        if match and (name in _FIGURES or name in _MODELLED_ONLY_AS or name in _OTHERS):
            written = match[3].strip(' \t",;')
            written = written.split()[0] if match[1] and written else written
            if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", written):
                raise InputError(
                    f"{subject} gives {spelt} as '{written:.40}' in line {number}. Write one "
                    "number, with a decimal point."
                )
            values[name] = float(written) * factor
    return values
