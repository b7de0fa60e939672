"""What a flight's file carries besides curves."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class ShowFile:
    """A Skybrush show as it was read."""

    data: bytes = field(repr=False)
    """The archive, or the bare `show.json`. A conversion takes from it what no flight holds."""
    indoor: bool = False
    location: dict[str, Any] | None = None
    """Its `environment.location`."""
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """The position, in the world that it was planned in, of its x = y = z = 0."""


class ShowDrone(NamedTuple):
    """One drone of a Skybrush show, and how an upload stores its curve."""

    file: ShowFile
    number: int
    """Its place in the file, from 0."""
    start: tuple[float, float, float]
    """Its first point in the file's own axes."""
    unit_mm: int
    """Each coordinate is cut to a multiple of this."""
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
    unread: tuple[str, ...] = ()
    """What the file holds and the flight does not, such as "yaw". An export lists it as dropped."""

    @property
    def shows(self) -> tuple[ShowFile, ...]:
        return tuple(dict.fromkeys(drone.file for drone in self.show_drones if drone))

    def only(self, drone: int) -> "Source":
        """The same for one drone of the flight."""
        return replace(self, show_drones=self.show_drones[drone : drone + 1])

    @classmethod
    def joined(cls, sources: Sequence["Source"], drones: Sequence[int]) -> "Source":
        """That of several flights in turn, which have so many drones each."""
        show_drones = [
            each
            for source, count in zip(sources, drones, strict=True)
            for each in source.show_drones or [None] * count
        ]
        return cls(
            show_drones=tuple(show_drones) if any(show_drones) else (),
            unread=tuple(dict.fromkeys(name for source in sources for name in source.unread)),
        )
