"""Waypoint files as ground stations write them."""

import json
from pathlib import Path

import numpy as np

from skeinway.core.flights.flight import Location
from skeinway.formats.flights.detect import decode_flight
from skeinway.world.geodesy import to_geographic

CASES = Path(__file__).parent / "routes"
ORIGIN = Location(-33.9, 179.9999)
TAKE_OFF, WAYPOINT, LAND, RETURN, JUMP = 22, 16, 21, 20, 177


def at(x, y):
    lon, lat = to_geographic(ORIGIN, x, y)
    return [float(lat), float(lon)]


def item(command, spot=None, height=0, frame=3, params=(0, 0, 0, 0)):
    return frame, command, *params, *(at(*spot) if spot else (0, 0)), height


def speed(metres_a_second):
    return item(178, frame=2, params=(1, metres_a_second, -1, 0))


def wpl(*items):
    rows = enumerate([item(WAYPOINT, (0, 0), 400, frame=0), *items])
    lines = (" ".join(map(str, (number, 0, *row, 1))) for number, row in rows)
    return "\r\n".join(["\ufeffQGC WPL 110", "# a remark", *lines]).encode()


def plan(*items, firmware=0, **sections):
    entries = [
        {"type": "SimpleItem", "doJumpId": number, "frame": frame, "command": command, "params": p}
        for number, (frame, command, *p) in enumerate(items, start=1)
    ]
    mission = {"items": entries, "plannedHomePosition": [*at(0, 0), 400], "firmwareType": firmware}
    return json.dumps({"fileType": "Plan", "mission": mission, **sections}).encode()


def route(data):
    return decode_flight(data, "route", ORIGIN)


def corners(data):
    controls = route(data).controls
    return np.vstack([controls[:1, 0], controls[:, 3]]).round(3).tolist()
