"""The waypoint list of Mission Planner and other ground stations, `QGC WPL 110`."""

import math

import numpy as np

from skeinway.core.errors import InputError
from skeinway.core.flights.mavlink import (
    ABOVE_SEA,
    MAX_ITEMS,
    SEA_FRAMES,
    Command,
    Item,
    Place,
    WaypointMission,
)
from skeinway.formats.io.files import decode_text, refuse_many

_FIRST_LINE = "QGC WPL 110"
_FIELDS = 12


def encode_wpl(mission: WaypointMission) -> bytes:
    """Row 0 is the home position, as ArduPilot expects. The items must be numbered from 1."""
    home = Item(0, Command.WAYPOINT, ABOVE_SEA, [0.0] * 4 + list(mission.home or (0.0, 0.0, 0.0)))
    return "\n".join([_FIRST_LINE, *map(_line, [home, *mission.items]), ""]).encode()


def _line(item: Item) -> str:
    # Not every reader of this format takes NaN.
    params = (f"{value:.9f}" for value in np.nan_to_num(item.params))
    opening = item.number, int(item.number == 0), item.frame, int(item.command)
    return "\t".join(map(str, (*opening, *params, int(item.autocontinue))))


def decode_wpl(data: bytes) -> WaypointMission:
    """Messages continue a sentence whose subject is the file."""
    refuse_many(data, b"\n", 4 * MAX_ITEMS, "it has too many lines")
    first, *lines = decode_text(data, "it").splitlines() or [""]
    if first.upper().split() != _FIRST_LINE.split():
        raise InputError(f"its first line is '{first[:40]}', and must be '{_FIRST_LINE}'.")
    rows = [
        (number, line)
        for number, line in enumerate(lines, start=2)
        if line.strip() and not line.lstrip().startswith("#")
    ]
    if len(rows) > MAX_ITEMS:
        raise InputError(f"it has {len(rows):,} items; the limit is {MAX_ITEMS:,}.")
    items = [_item(*row) for row in rows]
    if items and items[0][:2] == (0, Command.WAYPOINT) and items[0].frame in SEA_FRAMES:
        return WaypointMission(Place(*items[0].params[4:]), items[1:])
    return WaypointMission(None, items)


def _item(number: int, line: str) -> Item:
    fields = line.split()
    if len(fields) != _FIELDS:
        raise InputError(f"line {number} has {len(fields)} fields, and needs {_FIELDS}.")
    values = []
    for column, field in enumerate(fields):
        try:
            values.append(int(field) if column < 4 else float(field))
        except ValueError:
            values.append(math.inf)
        if abs(values[-1]) > 1e30:
            kind = "a whole number" if column < 4 else "a number with a decimal point"
            raise InputError(f"line {number} has '{field[:40]}' where {kind} belongs.")
    return Item(int(values[0]), int(values[3]), int(values[2]), values[4:11], values[11] != 0)
