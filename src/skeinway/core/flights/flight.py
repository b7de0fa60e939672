"""A flight: the timed curve of every drone."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from skeinway.core.arrays import Floats, Ints
from skeinway.core.curves import Curve, bezier_points, derivative_controls
from skeinway.core.flights.lights import Cue, Lights

if TYPE_CHECKING:  # No kernel reads it, so a change to it recompiles none.
    from skeinway.core.flights.source import Source
    from skeinway.core.vehicle import Vehicle


@dataclass(frozen=True)
class Location:
    """A place on the WGS 84 ellipsoid, in degrees."""

    lat: float
    lon: float


@dataclass(frozen=True, eq=False)
class Flight:
    """Piecewise cubic Bezier curves, one for each drone, in metres and seconds.

    A drone holds its position before its first piece and after its last.
    """

    spans: Floats
    """(piece, 2): when each piece begins and ends. A drone's pieces adjoin, in time order."""
    controls: Floats
    """(piece, 4, 3)."""
    first: Ints
    """(drone + 1,): drone d has the pieces from first[d] up to first[d + 1], at least one."""
    names: tuple[str, ...]
    origin: Location | None = None
    """Where x = y = 0, if known."""
    declared: dict[str, float] = field(default_factory=dict)
    """The limits that the flight's file declares, by their names in `Limits`."""
    rounding: float = 0.0
    """How far the consumer of the flight's file may move any position, in metres."""
    lights: tuple[Lights, ...] | None = None
    """One for each drone. None is white throughout."""
    cues: tuple[Cue, ...] = ()
    timed: bool = True
    """False for routes of waypoints. Their times are nominal, and only their paths are checked."""
    unchecked: tuple[str, ...] = ()
    """What the flight's file leaves open, as a verdict lists it."""
    datums: Floats | None = None
    """(piece, 2, 2): for each end of a piece, the x and y of the ground that its z counts from.

    None or NaN where z is the world's own. It makes a difference only on a terrain.
    """
    highest_pad: float | None = None
    """Set for a flight that was planned over a terrain: a z that no pad of it is above."""
    whole_fleet: int = 0
    """For one of several files of a show, how many drones they hold together."""
    epoch: float | None = None
    """Where its file has dates: that of time 0, in seconds from the start of 2000."""
    vehicle: "Vehicle | None" = None
    """What is to fly it, where its file or its user says so."""
    source: "Source | None" = None
    """What else its file carries. None for a flight that was not read from a file."""

    @classmethod
    def from_curves(
        cls,
        curves: Sequence[Curve],
        names: Sequence[str] | None = None,
        origin: Location | None = None,
        declared: dict[str, float] | None = None,
    ) -> "Flight":
        return cls(
            spans=np.concatenate([np.column_stack([c.knots[:-1], c.knots[1:]]) for c in curves]),
            controls=np.concatenate([curve.controls for curve in curves]),
            first=np.cumsum([0, *(len(curve.controls) for curve in curves)]),
            names=tuple(names or (f"drone_{index + 1}" for index in range(len(curves)))),
            origin=origin,
            declared=declared or {},
        )

    @property
    def drones(self) -> int:
        return len(self.names)

    @property
    def duration(self) -> float:
        return float(self.spans[:, 1].max())

    def curve(self, drone: int) -> Curve:
        pieces = slice(self.first[drone], self.first[drone + 1])
        spans = self.spans[pieces]
        return Curve(np.append(spans[:, 0], spans[-1, 1]), self.controls[pieces])

    def only(self, drone: int) -> "Flight":
        """The flight of one drone."""
        pieces = slice(self.first[drone], self.first[drone + 1])
        return replace(
            self,
            spans=self.spans[pieces],
            controls=self.controls[pieces],
            first=np.array([0, pieces.stop - pieces.start]),
            names=(self.names[drone],),
            lights=self.lights and (self.lights[drone],),
            whole_fleet=0,
            datums=None if self.datums is None else self.datums[pieces],
            source=self.source and self.source.only(drone),
        )

    def positions(self, times: ArrayLike) -> Floats:
        """Positions at the given times, (time, drone, 3)."""
        return self._sample(times, order=0)

    def velocities(self, times: ArrayLike) -> Floats:
        """Velocities at the given times, (time, drone, 3)."""
        return self._sample(times, order=1)

    def colours(self, times: ArrayLike) -> Floats:
        """Red, green and blue from 0 to 255 at the given times, (time, drone, 3)."""
        instants = np.atleast_1d(np.asarray(times, dtype=np.float64))
        if self.lights is None:
            return np.full((len(instants), self.drones, 3), 255.0)
        return np.stack([lights.at(instants) for lights in self.lights], axis=1)

    def sample(self, drone: int, times: Floats, order: int = 0) -> Floats:
        """One drone's positions, or with `order` 1 its velocities, (time, 3)."""
        knots, controls = self.curve(drone)
        durations = np.diff(knots)
        held = np.clip(times, knots[0], knots[-1])
        piece = np.searchsorted(knots[1:-1], held, side="right")
        if order:
            controls = derivative_controls(controls, durations)
        samples = bezier_points(controls[piece], (held - knots[piece]) / durations[piece])
        if order:
            samples[held != times] = 0.0
        return samples

    def _sample(self, times: ArrayLike, order: int) -> Floats:
        instants = np.atleast_1d(np.asarray(times, dtype=np.float64))
        samples = np.empty((len(instants), self.drones, 3))
        for drone in range(self.drones):
            samples[:, drone] = self.sample(drone, instants, order)
        return samples
