"""Take-offs and landings that are vertical but for the noise that other programs leave in them."""

import numpy as np

from skeinway.core.arrays import Flags
from skeinway.core.bezier import Cubic, hull, is_vertical, section
from skeinway.core.flights.arrays import FlightArrays, curve_of
from skeinway.core.flights.flight import Flight
from skeinway.core.jit import kernel
from skeinway.core.vectors import Vec, horizontal_norm, sub
from skeinway.world.ground.terrain import Ground, Terrain, altitude

WOBBLE = 0.02
"""Metres. A drone that stays this near one vertical below the minimum altitude moves vertically."""

_SECTIONS = 16
_DRIFT_SAMPLES = 65


def without_wobble(arrays: FlightArrays, terrain: Terrain, min_altitude: float) -> FlightArrays:
    """The flight with each piece that only wobbles made exactly vertical."""
    wobbles = np.zeros(len(arrays.spans), np.bool_)
    _mark_wobbles(arrays, terrain.ground, min_altitude, wobbles)
    if not wobbles.any():
        return arrays
    controls = arrays.controls.copy()
    lowest = controls[wobbles, :, 2].argmin(axis=1)
    controls[wobbles, :, :2] = controls[np.flatnonzero(wobbles), lowest, None, :2]
    return arrays._replace(controls=controls)


@kernel
def _stays_over(curve: Cubic, place: Vec, below: float) -> bool:
    """Whether a curve is within the wobble of a place wherever its z may be below a value."""
    for index in range(_SECTIONS):
        part = section(curve, index / _SECTIONS, (index + 1) / _SECTIONS)
        if hull(part)[0][2] < below:
            for point in part:
                if horizontal_norm(sub(point, place)) > WOBBLE:
                    return False
    return True


@kernel
def _mark_wobbles(
    arrays: FlightArrays, ground: Ground, min_altitude: float, wobbles: Flags
) -> None:
    """The vertical stays the same while a drone is low, so that small moves cannot add up."""
    for drone in range(len(arrays.first) - 1):
        place = curve_of(arrays.controls, arrays.first[drone])[0]
        for piece in range(arrays.first[drone], arrays.first[drone + 1]):
            curve = curve_of(arrays.controls, piece)
            if min(curve[0][2], curve[3][2]) >= ground.highest + min_altitude:
                continue
            starts_low = altitude(ground, curve[0]) < min_altitude
            if not (starts_low or altitude(ground, curve[3]) < min_altitude):
                continue
            place = place if starts_low else curve[3]
            if not is_vertical(curve):
                wobbles[piece] = _stays_over(curve, place, ground.highest + min_altitude)
                place = place if wobbles[piece] else curve[3]


def drift(flight: Flight, drone: int, begin: float, end: float) -> float:
    """How far a drone goes sideways between two times from where it is at the first, in metres."""
    places = flight.sample(drone, np.linspace(begin, end, _DRIFT_SAMPLES))[:, :2]
    return float(np.linalg.norm(places - places[0], axis=1).max())
