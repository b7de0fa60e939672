"""Where Skybrush's firmware puts a show's coordinates: on a sphere, and not on WGS 84.

It takes a degree of latitude for 111,318.845 m everywhere, and a degree of longitude for that
times the cosine of the mean latitude. A kilometre is thus off by up to 6.7 m.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.flights.flight import Location
from skeinway.core.jit import kernel

METRES_PER_DEGREE = 111_318.84502145034
"""ArduPilot's LATLON_TO_M."""
_RADIUS = math.degrees(METRES_PER_DEGREE)
_LEAST_COSINE = 0.01
_POWERS = [(i, j) for i in range(4) for j in range(4 - i)]
_GRID = np.stack(np.meshgrid(*[np.linspace(-1.0, 1.0, 6)] * 2)).reshape(2, -1)

Plane: TypeAlias = tuple[Floats, Floats]
"""Two coordinates of some points."""


def _parallel(anchor: Location, lat: Floats) -> Floats:
    """The metres in a degree of longitude, on the way to some latitudes."""
    return METRES_PER_DEGREE * np.maximum(np.cos(np.radians(anchor.lat + lat) / 2), _LEAST_COSINE)


def sphere_to_geographic(anchor: Location, east: Floats, north: Floats) -> Plane:
    """The longitude and latitude that the firmware flies to, for metres from a show's origin."""
    lat = anchor.lat + north / METRES_PER_DEGREE
    lon = anchor.lon + east / _parallel(anchor, lat)
    return (lon + 180.0) % 360.0 - 180.0, np.clip(lat, -90.0, 90.0)


def geographic_to_sphere(anchor: Location, lon: Floats, lat: Floats) -> Plane:
    """The metres east and north of a show's origin that take a drone to some places."""
    turn = (lon - anchor.lon + 180.0) % 360.0 - 180.0
    return turn * _parallel(anchor, lat), (lat - anchor.lat) * METRES_PER_DEGREE


def curvature(anchor: Location) -> float:
    """A piece L metres wide lies within this times L^2 of the one with its control points moved."""
    return abs(math.tan(math.radians(anchor.lat))) / (8 * _RADIUS)


def piece_widths(controls: Floats) -> Floats:
    """Of each piece, a horizontal length that its own does not exceed, in metres."""
    widths = np.empty(len(controls))
    _fill_widths(controls, widths)
    return widths


@kernel
def _fill_widths(controls: Floats, widths: Floats) -> None:
    for piece in range(len(controls)):
        longest = 0.0
        for leg in range(3):
            x = controls[piece, leg + 1, 0] - controls[piece, leg, 0]
            y = controls[piece, leg + 1, 1] - controls[piece, leg, 1]
            longest = max(longest, x * x + y * y)
        widths[piece] = 3 * math.sqrt(longest)


class PlaneMap(NamedTuple):
    """A smooth change of x and y as a cubic polynomial, since geodesics are slow to solve."""

    terms: Floats
    """(2, 4, 4): for each new coordinate, by the powers of x and y from the middle of a box."""
    middle: Floats
    error: float
    """The most that it misses by at the points that it was fitted to, in metres."""

    @classmethod
    def fitted(cls, change: Callable[[Floats, Floats], Plane], points: Floats) -> "PlaneMap":
        """The polynomial for a change within the box round some points, (..., 3)."""
        box = np.array([(points[..., axis].min(), points[..., axis].max()) for axis in (0, 1)])
        middle, half = box.mean(axis=1), max(float(np.ptp(box, axis=1).max()) / 2, 1.0)
        exact = np.column_stack(change(*(middle[:, None] + half * _GRID)))
        basis = np.column_stack([_GRID[0] ** i * _GRID[1] ** j for i, j in _POWERS])
        weights = np.linalg.lstsq(basis, exact)[0]
        terms = np.zeros((2, 4, 4))
        for (i, j), weight in zip(_POWERS, weights, strict=True):
            terms[:, i, j] = weight / half ** (i + j)
        return cls(terms, middle, float(np.linalg.norm(basis @ weights - exact, axis=1).max()))

    def apply(self, points: Floats) -> None:
        """Move contiguous points, (..., 3), in place."""
        _apply(self.terms, self.middle, points.reshape(-1, 3))


@kernel
def _apply(terms: Floats, middle: Floats, points: Floats) -> None:
    for point in range(len(points)):
        x, y = points[point, 0] - middle[0], points[point, 1] - middle[1]
        for axis in range(2):
            value = 0.0
            for i in range(3, -1, -1):
                factor = 0.0
                for j in range(3 - i, -1, -1):
                    factor = factor * y + terms[axis, i, j]
                value = value * x + factor
            points[point, axis] = np.rint(value * 1e9) / 1e9  # So that a zero stays zero.
