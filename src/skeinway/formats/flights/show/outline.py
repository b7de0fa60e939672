"""What a show says of its flight as a whole: when its parts begin, and a geofence round it."""

import math

import numpy as np

from skeinway.core.arrays import Flags, Floats, Ints
from skeinway.core.flights.flight import Flight
from skeinway.verify.firmware.crossings import VERTICAL, first_pieces

FENCE_MARGIN = 10.0
"""Metres from the flight to its geofence."""

_STILL = 1e-5
_BEARINGS = np.radians(np.arange(0.0, 360.0, 45.0))
_NORMALS = np.column_stack([np.cos(_BEARINGS), np.sin(_BEARINGS)])
_POINTS_AT_ONCE = 65_536


def show_segments(
    flight: Flight, starts_on_pad: Flags, ends_on_pad: Flags
) -> dict[str, list[float]]:
    """`meta.segments`: the show lies between the last drone's climb and the first one's descent."""
    begins, stops = flight.first[:-1], flight.first[1:]
    climbed = _vertical_run(flight, begins, stops, 1)[starts_on_pad]
    sinking = _vertical_run(flight, stops - 1, begins - 1, -1)[ends_on_pad]
    closes = round(float(flight.spans[sinking, 0].min(initial=flight.duration)), 3)
    opens = min(round(float(flight.spans[climbed, 1].max(initial=0.0)), 3), closes)
    segments = {"takeoff": [0.0, opens]} if len(climbed) else {}
    segments["show"] = [opens, closes]
    return segments | ({"landing": [closes, round(flight.duration, 3)]} if len(sinking) else {})


def _vertical_run(flight: Flight, begins: Ints, stops: Ints, step: int) -> Ints:
    """The highest piece of each drone's climb from its pad. Backwards, that is its descent."""

    def moves(pieces: Ints) -> Floats:
        move: Floats = step * (flight.controls[pieces, 3] - flight.controls[pieces, 0])
        return move

    def is_under_way(_: Ints, pieces: Ints) -> Flags:
        under_way: Flags = np.abs(moves(pieces)).max(axis=1) > _STILL
        return under_way

    def is_no_climb(drones: Ints, pieces: Ints) -> Flags:
        move, heights = moves(pieces), flight.controls[pieces, ::step, 2]
        starts_anew = (heights[:, 1] == heights[:, 0]) & (pieces != leaving[drones])
        others: Flags = (move[:, 2] <= 0.0) | (np.abs(move[:, :2]).max(axis=1) > VERTICAL)
        others |= starts_anew
        return others

    leaving = first_pieces(begins, stops, step, is_under_way)
    ended = np.where(leaving == stops, begins, first_pieces(leaving, stops, step, is_no_climb))
    return np.where(ended == begins, begins, ended - step)


def fence_corners(flight: Flight) -> Floats:
    """An octagon round the flight, with its margin, anticlockwise: (8, 3), at z = 0."""
    points = flight.controls.reshape(-1, 3)
    parts = np.array_split(points, math.ceil(len(points) / _POINTS_AT_ONCE))
    reaches = np.max([(_NORMALS @ part[:, :2].T).max(axis=1) for part in parts], axis=0)
    sides = np.stack([_NORMALS, np.roll(_NORMALS, -1, axis=0)], axis=1)
    distances = np.column_stack([reaches, np.roll(reaches, -1)]) + FENCE_MARGIN
    return np.pad(np.linalg.solve(sides, distances[..., None])[..., 0], [(0, 0), (0, 1)])
