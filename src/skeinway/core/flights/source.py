"""What a flight's file carries besides curves."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from skeinway.core.flights.flight import Location
from skeinway.core.flights.mavlink import FenceShape, WaypointMission

NOWHERE = Location(0.0, 0.0)
"""The origin round which a show with no location has the degrees of its fence."""

_Value = TypeVar("_Value")


@dataclass(frozen=True, eq=False)
class ShowFile:
    """A Skybrush show as it was read."""

    data: bytes = field(repr=False)
    """The archive, or the bare `show.json`. A conversion takes from it what no flight holds."""
    indoor: bool = False
    location: dict[str, Any] | None = None
    """Its `environment.location`."""
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Where x = y = z = 0 of a file with no location is in the flight."""
    fence: tuple[FenceShape, ...] = ()
    """Its geofence, unless that is the one that we drew round its flight."""


class ShowDrone(NamedTuple):
    """One drone of a Skybrush show, and how an upload stores its curve."""

    file: ShowFile
    number: int
    """Its place in the file, from 0."""
    start: tuple[float, float, float]
    """Its first point in the file's own axes."""
    unit_mm: int
    """Each coordinate is cut to a multiple of this. With 0, none is."""
    degrees: NDArray[np.int8]
    """(piece,): 1 for a line, 2 for a quadratic, 3 for a cubic."""
    home_z: float | None = None
    """The z in the flight that is taken for its pad's, since the firmware counts heights from that.

    None once it stands on a world's ground, and where its heights do not count from its pad.
    """


@dataclass(frozen=True, eq=False)
class Source:
    """The part of a file that bears on how it is flown, or that a conversion must keep."""

    show_drones: tuple[ShowDrone | None, ...] = field(default=(), repr=False)
    """For each drone, what it is in a Skybrush show. Empty if none is from one."""
    above_sea: tuple[bool, ...] = field(default=(), repr=False)
    """For each drone, whether its z counts from sea level. Empty once it is in a world."""
    missions: tuple[WaypointMission | None, ...] = field(default=(), repr=False)
    """For each drone, the waypoint mission whose legs it flies. Empty if none has one."""
    unread: tuple[str, ...] = ()
    """What the file holds and the flight does not, such as "yaw". An export lists it as dropped."""

    @property
    def shows(self) -> tuple[ShowFile, ...]:
        return tuple(dict.fromkeys(drone.file for drone in self.show_drones if drone))

    def only(self, drone: int) -> "Source":
        """The same for one drone of the flight."""
        own = slice(drone, drone + 1)
        return replace(
            self,
            show_drones=self.show_drones[own],
            above_sea=self.above_sea[own],
            missions=self.missions[own],
        )

    @classmethod
    def joined(cls, sources: Sequence["Source"], drones: Sequence[int]) -> "Source":
        """That of several flights in turn, which have so many drones each."""
        return cls(
            show_drones=_in_turn([source.show_drones for source in sources], drones, None),
            above_sea=_in_turn([source.above_sea for source in sources], drones, False),
            missions=_in_turn([source.missions for source in sources], drones, None),
            unread=tuple(dict.fromkeys(name for source in sources for name in source.unread)),
        )


def _in_turn(
    parts: Sequence[tuple[_Value, ...]], drones: Sequence[int], absent: _Value
) -> tuple[_Value, ...]:
    """Several flights' values for each drone as one tuple, which is empty if all of theirs are."""
    filled = (part or [absent] * count for part, count in zip(parts, drones, strict=True))
    return tuple(value for part in filled for value in part) if any(parts) else ()
