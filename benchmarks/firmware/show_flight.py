"""One drone of a show, flown on the firmware as a pilot with Skybrush Live would set it up.

It shares no code with skeinway. Positions come back on the WGS 84 ellipsoid, through PROJ.
"""

import io
import json
import math
import zipfile
from typing import NamedTuple

import numpy as np
from pyproj import Proj

from benchmarks.firmware.simulator import TRUE_PATH, Home, Simulator
from benchmarks.firmware.skyb import skyb

ANYWHERE = {"origin": [470_000_000, 80_000_000], "orientation": 90}
"""Where a show with no location is flown."""
_METRES_A_DEGREE = 111_318.845
"""On the firmware's sphere."""
_COUNTDOWN = 20
"""Seconds. The firmware sets its home at 10, and the simulator runs on as it is told."""
_GPS_EPOCH, _WEEK = 315_964_800 - 18, 604_800
"""In Unix time, less the leap seconds since."""
_PLACE_SHOW = 31011
"""MAV_CMD_USER_2, by which Skybrush's server sets the origin and the orientation."""
_NO_SEA_LEVEL = -20_000_000
"""Heights then count from each drone's own pad, which is Live's default."""
_SETTLING = 40.0
_TAKEOFF_STAGE = 3


class Flown(NamedTuple):
    times: np.ndarray
    """Seconds on the show's clock."""
    lon_lat: np.ndarray
    """(time, 2)."""
    heights: np.ndarray
    """Above the drone's pad."""
    takeoff: float
    """When the firmware began its take-off."""

    def local(self, lat, lon):
        """Metres east, north and up of a place, (time, 3). Up counts from the pad."""
        projection = Proj(proj="aeqd", lat_0=lat, lon_0=lon, ellps="WGS84")
        return np.column_stack([*projection(*self.lon_lat.T), self.heights])


def fly_drone(program, archive, drone, parameters, seconds):
    """Fly a drone, counted from 0, until it has landed or the show's `seconds` are well past."""
    show = json.loads(zipfile.ZipFile(io.BytesIO(archive)).read("show.json"))
    location = show.get("environment", {}).get("location", ANYWHERE)
    lat, lon = location["origin"][:2]
    home = _pad(location, show["swarm"]["drones"][drone]["settings"]["home"])
    files = {"collmot/show.skyb": skyb(archive, drone)}
    with Simulator(program, home, parameters, files) as simulator:
        simulator.wait_until_ready()
        settings = 0, 0, 0, location["orientation"], lat, lon, _NO_SEA_LEVEL
        simulator.link.mav.command_int_send(1, 1, 0, _PLACE_SHOW, 0, 0, *settings)
        simulator.wait("COMMAND_ACK", lambda answer: answer.result == 0)
        now = simulator.wait("SYSTEM_TIME").time_unix_usec / 1e6
        simulator.set("SHOW_START_TIME", math.ceil(now - _GPS_EPOCH + _COUNTDOWN) % _WEEK)
        simulator.set("SHOW_START_AUTH", 1)
        simulator.wait_until(armed=True, seconds=seconds + 100)
        simulator.wait_until(armed=False, seconds=seconds + _SETTLING + 20)
        log = simulator.read_log(SIM=TRUE_PATH, SHOW=("TimeUS", "ClockMS", "Stage"))
    path, (micros, clock, stages) = log["SIM"], log["SHOW"].T
    start = np.median(micros / 1e6 - clock / 1e3)
    takeoff = clock[np.argmax(stages == _TAKEOFF_STAGE)] / 1e3
    return Flown(path[:, 0] / 1e6 - start, path[:, [2, 1]], path[:, 3] - path[0, 3], takeoff)


def _pad(location, home):
    """Where the firmware expects a drone to stand."""
    bearing = math.radians(location["orientation"])
    north = home[0] * math.cos(bearing) + home[1] * math.sin(bearing)
    east = home[0] * math.sin(bearing) - home[1] * math.cos(bearing)
    lat, lon = (units / 1e7 for units in location["origin"][:2])
    rise = north / _METRES_A_DEGREE
    return Home(lat + rise, lon + east / _METRES_A_DEGREE / math.cos(math.radians(lat + rise / 2)))
