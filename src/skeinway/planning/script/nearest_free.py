"""The nearest free position, for the message about one that is blocked."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Flags, Floats
from skeinway.core.errors import InputError, place
from skeinway.core.limits import STEEPEST_PAD
from skeinway.planning.script.preconditions import BlockedError
from skeinway.world.geodesy import to_geographic
from skeinway.world.ground.pads import pad_faults
from skeinway.world.world import World

_SLACK = 0.03
"""Metres kept beyond each limit, so that the position holds in degrees too."""
_INSET = np.array([_SLACK, _SLACK, 0.0])
_RADII = 0.05 * 1.08 ** np.arange(140)
"""Metres, up to 2.2 km."""
_SPHERE, _RING = 400, 96
_MOST_TRIALS = 2000


class Room(NamedTuple):
    """What each slot must keep."""

    world: World
    clearance: float
    margin: float
    lowest: float
    highest: float
    """Altitudes. Where both are 0, the slots are pads."""
    inset: float = 0.0
    """What a vehicle needs below the ceiling and within the bounds."""
    pad_slope: float = STEEPEST_PAD

    def holds(self, points: Floats) -> Flags:
        """For points, (n, 3)."""
        world, reach = self.world, self.clearance + self.margin + _SLACK
        if not self.highest:
            points = world.terrain.pads(points)
        altitudes, fit_tolerance = world.terrain.altitudes(points), self.altitude_play / 2 - 1e-9
        fits: Flags = world.gaps(points, self.clearance, reach + 1.0) >= reach
        if self.highest:
            fits &= altitudes >= self.lowest + fit_tolerance
            fits &= (
                world.ceiling_ground.altitudes(points) <= self.highest - fit_tolerance - self.inset
            )
        else:
            fits[pad_faults(world.terrain, world.water, points, self.pad_slope).indices] = False
        if world.bounds is not None:
            sides = _INSET / 2 + self.inset * np.array([[1, 1, world.bounds[0, 2] > 0], [1, 1, 1]])
            lower, upper = world.bounds[0] + sides[0], world.bounds[1] - sides[1]
            fits &= ((points >= lower) & (points <= upper)).all(axis=1)
        return fits

    @property
    def altitude_play(self) -> float:
        return 0.0 if self.world.terrain.is_flat else 2 * _SLACK


def _directions(*, is_level: bool) -> Floats:
    """A level ring and, unless `is_level`, the vertical and a Fibonacci sphere."""
    turns = np.arange(_RING) * (2 * np.pi / _RING)
    ring = np.column_stack([np.cos(turns), np.sin(turns), np.zeros(_RING)])
    if is_level:
        return ring
    rises, turns = np.linspace(-1.0, 1.0, _SPHERE), np.arange(_SPHERE) * np.pi * (3 - np.sqrt(5))
    spreads = np.sqrt(1 - rises**2)
    return np.vstack(
        [ring, np.column_stack([spreads * np.cos(turns), spreads * np.sin(turns), rises])]
    )


def _candidates(room: Room, at: Floats, offsets: Floats) -> Floats:
    """Places for the leader, in whole centimetres, the nearest first."""
    world, (lower, upper) = room.world, (offsets.min(axis=0), offsets.max(axis=0))
    box = np.array([[-np.inf] * 3, [np.inf] * 3]) if world.bounds is None else world.bounds
    inset = _INSET + 1.1 * room.inset

    def within_limits(places: Floats) -> Floats:
        places = np.clip(places, box[0] - lower + inset, box[1] - upper - inset)
        ground = world.terrain.under(places)
        least = ground + room.lowest - lower[2] + room.altitude_play
        most = (
            world.ceiling_ground.under(places)
            + room.highest
            - upper[2]
            - room.altitude_play
            - inset[2]
        )
        places[:, 2] = np.clip(places[:, 2], least, most) if room.highest else ground
        return places

    moves = (_RADII[:, None, None] * _directions(is_level=not room.highest)).reshape(-1, 3)
    places = within_limits(within_limits(at[None]) + np.vstack([np.zeros(3), moves])).round(2)
    return np.asarray(places[np.argsort(np.linalg.norm(places - at, axis=1), kind="stable")])


def free_places(room: Room, at: Floats, offsets: Floats) -> Iterator[Floats]:
    """Where a leader's slots, (n, 3), all have room, the nearest to `at` first.

    A slot that one place fails on rules out at once all the places where it fails too.
    """
    places = _candidates(room, at, offsets)
    while len(places):
        if (fits := room.holds(places[0] + offsets)).all():
            yield places[0]
            places = places[1:]
        else:
            near = places[1 : _MOST_TRIALS + 1]
            places = np.vstack(
                [near[room.holds(near + offsets[fits.argmin()])], places[len(near) + 1 :]]
            )


@contextmanager
def suggesting(
    room: Room, at: Floats, offsets: Floats, accepts: Callable[[Floats], bool] | None = None
) -> Iterator[None]:
    """Add to the message of a blocked position the nearest free one that `accepts` takes too."""
    try:
        yield
    except BlockedError as error:
        trials = islice(free_places(room, at, offsets), max(_MOST_TRIALS // len(offsets), 3))
        found = next((trial for trial in trials if accepts is None or accepts(trial)), None)
        if found is None:
            raise
        what = "place for the whole formation" if len(offsets) > 1 else "free position"
        raise InputError(f"{error} The nearest {what} is {_written(found, room)}.") from None


def _written(point: Floats, room: Room) -> str:
    """In both forms that a mission takes. A pad has a z of 0, even on a terrain."""
    world, (x, y, z) = room.world, point
    metres = f"[{place((x, y, z if room.highest else 0.0))[1:-1]}]"
    if world.origin is None:
        return metres
    lon, lat = to_geographic(world.origin, x, y)
    altitude = round(float(z - world.terrain.under(point)), 2) + 0.0 if room.highest else 0.0
    return f"{metres}, or {{lat: {lat:.7f}, lon: {lon:.7f}, alt: {altitude:g}}}"
