"""A waypoint file flown in ArduCopter's AUTO mode. pymavlink reads and uploads it."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.firmware.simulator import TRUE_PATH, TUNINGS, Home, Simulator

# isort: split
from pymavlink import mavutil, mavwp

_ARM_AND_TAKE_OFF_IN_AUTO = 3
_OFF_THE_GROUND = 0.02


class Flown(NamedTuple):
    """The true path, from the start of the mission until the drone is back on the ground."""

    seconds: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    height: np.ndarray
    """Above the pad."""


def fly_waypoints(program, wpl, vehicle="arducopter", seconds=3600.0):
    """Fly the text of a `QGC WPL 110` file that ends in a landing, from its home position."""
    loader = mavwp.MAVWPLoader(target_system=1, target_component=1)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "route.waypoints")).write_bytes(wpl)
        loader.load(str(path))
    home = Home(loader.wp(0).x, loader.wp(0).y, loader.wp(0).z)
    parameters = TUNINGS[vehicle] | {"AUTO_OPTIONS": _ARM_AND_TAKE_OFF_IN_AUTO}
    with Simulator(program, home, parameters) as simulator:
        simulator.wait_until_ready()
        _upload(simulator, loader)
        simulator.link.set_mode("AUTO")
        simulator.wait("HEARTBEAT", lambda beat: mavutil.mode_string_v10(beat) == "AUTO")
        simulator.link.arducopter_arm()
        simulator.wait_until(armed=True)
        simulator.wait_until(armed=False, seconds=seconds)
        microseconds, lat, lon, altitude = simulator.read_log(SIM=TRUE_PATH)["SIM"].T
    armed = microseconds[0]  # The log begins as the motors are armed.
    height = altitude - altitude[0]
    flying = slice(np.flatnonzero(height > _OFF_THE_GROUND)[-1] + 2)
    return Flown((microseconds[flying] - armed) / 1e6, lat[flying], lon[flying], height[flying])


def _upload(simulator, loader):
    send = simulator.link.mav
    send.mission_count_send(1, 1, loader.count())
    for number in range(loader.count()):
        simulator.wait("MISSION_REQUEST", lambda request, number=number: request.seq == number)
        item = loader.wp(number)
        fields = item.frame, item.command, 0, 1, item.param1, item.param2, item.param3, item.param4
        place = round(item.x * 1e7), round(item.y * 1e7), item.z
        send.mission_item_int_send(1, 1, number, *fields, *place)
    if result := simulator.wait("MISSION_ACK").type:
        raise RuntimeError(f"The firmware refused the mission with MAV_MISSION_RESULT {result}.")
