"""Obstacles that move along known tracks. Times are seconds from the start of the flight."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.arrays import Position
from skeinway.core.curves import Curve
from skeinway.core.errors import InputError, place
from skeinway.core.flights.arrays import MAX_COORDINATE, MAX_TIME
from skeinway.core.flights.flight import Flight, Location
from skeinway.world.obstacles import Box, Cylinder, Prism, require_clearance

_SHARES = np.linspace(0.0, 1.0, 4)
_SHORTEST_LEG = 1e-3
"""Seconds."""
_SHORTEST_LAP = 1.0
"""Seconds. Every lap is checked on its own, so a flight may not hold millions."""
_CLOSED = 1e-6


@dataclass(frozen=True)
class Sphere:
    """A ball, as the shape of a moving obstacle. A radius of 0 makes it a point."""

    radius: float
    centre: Position = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        if not (0 <= self.radius < math.inf and np.isfinite(self.centre).all()):
            raise InputError("A sphere needs a finite centre and a radius of 0 or more.")


Shape: TypeAlias = Sphere | Box | Cylinder | Prism


@dataclass(frozen=True, eq=False)
class Moving:
    """A shape that is carried along a track, without turning.

    The shape's (0, 0, 0) is at `points`, (n, 3), at `times`, (n,), and goes straight between them
    at a steady speed. It stands at the first before, and at the last after, unless it repeats.
    """

    shape: Shape
    times: ArrayLike
    points: ArrayLike
    name: str = "a moving obstacle"
    repeat: bool = field(default=False, kw_only=True)
    """Whether it goes round again and again. The track must then end where it begins."""
    clearance: float | None = field(default=None, kw_only=True)
    """What drones keep from it, in the place of the shape's own or the limits' clearance."""

    def __post_init__(self) -> None:
        if not isinstance(self.shape, Shape):
            raise InputError(f"The shape of {self.name} must be a Sphere, Box, Cylinder or Prism.")
        if self.clearance is None:
            object.__setattr__(self, "clearance", getattr(self.shape, "clearance", None))
        require_clearance(self.clearance, self.name)
        times, points = np.array(self.times, np.float64), np.array(self.points, np.float64)
        if times.ndim != 1 or len(times) < 2 or points.shape != (len(times), 3):
            raise InputError(
                f"The track of {self.name} needs two times or more, and a position of three "
                "numbers for each."
            )
        if not ((np.abs(times) <= MAX_TIME).all() and (np.abs(points) <= MAX_COORDINATE).all()):
            raise InputError(
                f"The track of {self.name} must keep within {MAX_TIME:,.0f} s and "
                f"{MAX_COORDINATE:,.0f} m of zero."
            )
        for early in np.flatnonzero(np.diff(times) < _SHORTEST_LEG - 1e-9)[:1].tolist():
            raise InputError(
                f"The times of {self.name} must rise, by a millisecond or more, but point "
                f"{early + 2} is at {times[early + 1]:g} s and the one before at "
                f"{times[early]:g} s. List the points in order of time."
            )
        if self.repeat and math.dist(points[0], points[-1]) > _CLOSED:
            raise InputError(
                f"The track of {self.name} repeats, so it must end where it begins. Add a last "
                f"point at {place(points[0])}, with the time at which it is back."
            )
        if self.repeat and times[-1] - times[0] < _SHORTEST_LAP:
            raise InputError(f"A lap of {self.name} must last {_SHORTEST_LAP:g} s or more.")
        object.__setattr__(self, "times", times)
        object.__setattr__(self, "points", points)

    @property
    def curve(self) -> Curve:
        """One lap of the track."""
        points = np.asarray(self.points)
        legs = np.diff(points, axis=0)[:, None]
        return Curve(np.asarray(self.times), points[:-1, None] + legs * _SHARES[:, None])


@dataclass(frozen=True, eq=False)
class OtherShow:
    """Another fleet's flight. Each of its drones is a moving point, also while it is parked."""

    flight: Flight
    start: float = 0.0
    """When its time 0 comes. Negative if it is under way already."""
    name: str = "another show"
    clearance: float | None = field(default=None, kw_only=True)
    """By default the greater of the clearance and the separation. Its file's rounding is added."""

    def __post_init__(self) -> None:
        require_clearance(self.clearance, self.name)
        if not abs(self.start) <= MAX_TIME:
            raise InputError(f"The start of {self.name} must be within {MAX_TIME:,.0f} s of zero.")
        if not self.flight.timed:
            raise InputError(
                f"The flight of {self.name} is a route of waypoints, which does not say when a "
                "drone is where. Give a timed flight, such as a .skyc file."
            )


MovingObstacle: TypeAlias = Moving | OtherShow


def valid_moving(
    moving: Iterable[MovingObstacle], origin: Location | None
) -> tuple[MovingObstacle, ...]:
    """The moving obstacles of a world round `origin`."""
    obstacles = tuple(moving)
    for each in obstacles:
        if not isinstance(each, MovingObstacle):
            raise InputError(f"A moving obstacle is a Moving or an OtherShow, not {each!r:.40}.")
        if isinstance(each, OtherShow) and (there := each.flight.origin) and origin is None:
            raise InputError(
                f"The flight of {each.name} has a place on Earth, and the world has none. Give "
                f"the world its 'origin'. That flight's is {{lat: {there.lat}, lon: {there.lon}}}."
            )
    return obstacles
