"""MAVLink mission items, and the route that a multirotor flies through them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.flight import Flight, Location
from skeinway.formats.legs import flight_of_legs, local_points, nominally_timed
from skeinway.world.geodesy import to_geographic
from skeinway.world.terrain import ON_GROUND
from skeinway.world.world import World

CAPACITY = 500
"""Items that PX4 holds by default."""
MAX_ITEMS = 65_535
"""MAVLink counts items in 16 bits."""
ROUNDING = 0.019
"""How far an autopilot may move a waypoint: it stores 1e-7 degrees and, in height, centimetres."""
FOLLOWS_TERRAIN = "heights above the terrain: they are taken at the waypoints, not between them"

ABOVE_SEA, NO_POSITION, ABOVE_HOME = 0, 2, 3
SEA_FRAMES = (ABOVE_SEA, 5)
_TERRAIN_FRAMES = (10, 11)
_GROUND_FRAMES = (ABOVE_HOME, 6, *_TERRAIN_FRAMES)

WAYPOINT, _RETURN, _LAND, _TAKE_OFF, _SPLINE, _JUMP, _SET_SPEED = 16, 20, 21, 22, 82, 177, 178
_TAKE_OFFS, _LANDINGS = (_TAKE_OFF, 84), (_LAND, 85)
_VISITS = (WAYPOINT, 17, 19, _SPLINE)
"""A multirotor hovers at a loiter."""
_DELAY, _LAST_NAVIGATION = 93, 95
_OTHER_MOVES = (113, 179, 186, 192)
"""Changes of height, of home and of position that lie outside the navigation commands."""
_GROUND_SPEED, _UNCHANGED = 1.0, -1.0


class Item(NamedTuple):
    number: int
    """What a jump calls it."""
    command: int
    frame: int
    params: Sequence[float]
    """Four that depend on the command, then latitude, longitude and height. NaN is unset."""


class Home(NamedTuple):
    lat: float
    lon: float
    elevation: float
    """Above the sea; NaN if unknown."""


class Itinerary(NamedTuple):
    home: Home | None
    items: list[Item]


def itinerary_through(
    points: Floats, holds: Floats, speed: float, origin: Location, world: World
) -> Itinerary:
    """The items that fly through some points, and wait at each for some seconds.

    An end on the ground becomes a take-off or a landing, which is vertical. Heights count from the
    home, which is on the ground under the first point.
    """
    ground = world.terrain.pad_heights(points)
    heights = np.round(points[:, 2] - ground[0], 6)
    lon, lat = to_geographic(origin, points[:, 0], points[:, 1])
    places = np.column_stack([np.round(lat, 9), np.round(lon, 9), heights])
    if not np.round(places[:, :2], 7).any(axis=1).all():
        raise InputError(
            "An autopilot takes latitude 0, longitude 0 to mean its present position, and the "
            "route has a waypoint there. Give the flight its real origin."
        )
    grounded = points[:, 2] - ground <= ON_GROUND
    aloft = np.flatnonzero(~grounded)
    if not aloft.size or grounded[aloft[0] : aloft[-1]].any():
        raise InputError(
            "A waypoint file holds one flight, and this drone never takes off or lands midway."
        )
    steps = [(WAYPOINT, round(holds[at], 3), places[at]) for at in aloft]
    if grounded[0]:
        # A take-off cannot wait, so a hold at its top keeps its waypoint.
        steps[: 0 if holds[aloft[0]] else 1] = [(_TAKE_OFF, 0.0, places[aloft[0]])]
    if grounded[-1]:
        steps.append((_LAND, 0.0, places[-1]))
    rows = [
        (command, ABOVE_HOME, [hold, 0.0, 0.0, math.nan, *place.tolist()])
        for command, hold, place in steps
    ]
    pace = [_GROUND_SPEED, speed, _UNCHANGED, 0.0, 0.0, 0.0, 0.0]
    rows.insert(int(grounded[0]), (_SET_SPEED, NO_POSITION, pace))
    if len(rows) >= CAPACITY:  # The home position may take one.
        raise NoFlightError(
            f"The route needs {len(rows) + 1:,} mission items to keep its limits, and an "
            f"autopilot holds {CAPACITY}. Split the flight, or plan it with more clearance."
        )
    items = [Item(number, *row) for number, row in enumerate(rows, start=1)]
    # Both formats need a number, and no item counts from it.
    elevation = 0.0 if world.elevation is None else round(world.elevation + float(ground[0]), 2)
    return Itinerary(Home(float(places[0, 0]), float(places[0, 1]), elevation), items)


def route_of(itinerary: Itinerary, name: str, origin: Location | None) -> Flight:
    """The straight legs through some items, round `origin` or else their first place.

    Messages continue a sentence whose subject is the file.
    """
    if len(itinerary.items) > MAX_ITEMS:
        raise InputError(f"it has {len(itinerary.items):,} items; the limit is {MAX_ITEMS:,}.")
    route = _Route(itinerary.home)
    for item in _in_flown_order(itinerary.items):
        route.follow(item)
        if item.command == _RETURN:
            break
    if not route.places:
        raise InputError("it has no take-off and no waypoint.")
    origin = origin or Location(lat=route.places[0][1], lon=route.places[0][0])
    places = np.array(route.places)
    datums = local_points(places[:, [3, 4, 2]], origin)[:, :2]
    points = np.column_stack([local_points(places[:, :3], origin), datums])
    flight = flight_of_legs([nominally_timed(points)], [name])
    notes = tuple(dict.fromkeys(route.notes))
    return replace(flight, origin=origin, rounding=ROUNDING, timed=False, unchecked=notes)


def _in_flown_order(items: list[Item]) -> Iterator[Item]:
    """Each jump is taken once, which flies every leg that its repeats do."""
    places = {item.number: at for at, item in enumerate(items)}
    taken, at = set(), 0
    for _ in range(4 * MAX_ITEMS):
        if at == len(items):
            return
        item, at = items[at], at + 1
        if item.command != _JUMP:
            yield item
        elif item.params[1] and at not in taken:
            if item.params[0] not in places:
                raise InputError(f"item {item.number} jumps to an item that does not exist.")
            taken.add(at)
            at = places[int(item.params[0])]
    raise InputError(f"its jumps lead through too many items; the limit is {4 * MAX_ITEMS:,}.")


class _Route:
    """The places so far, each a longitude, a latitude, a height, and where that counts from."""

    def __init__(self, home: Home | None) -> None:
        self._home = home if home and _is_set(home.lat, home.lon) else None
        self.places: list[tuple[float, ...]] = []
        self.notes = ["corners: an autopilot rounds them off, and the legs are taken as straight"]

    def follow(self, item: Item) -> None:
        if item.command in _TAKE_OFFS:
            self._take_off(item)
        elif item.command in _VISITS:
            if not self.places:
                self.notes.append("the way to the first waypoint: the file has no take-off")
            if item.command == _SPLINE:
                self.notes.append("splines: their waypoints are joined by straight legs")
            spot = self._spot(item)
            self.places.append((*spot, self._height(item), *self._datum(item, spot)))
        elif item.command in _LANDINGS:
            self._land(self._spot(item))
        elif item.command == _RETURN:
            self._return()
        elif item.command in _OTHER_MOVES or _DELAY != item.command <= _LAST_NAVIGATION:
            raise InputError(
                f"item {item.number} has the command {item.command}, whose path is not known. "
                "Replace it with waypoints."
            )

    def _take_off(self, item: Item) -> None:
        spot, height = self._spot(item), self._height(item)
        if not self.places:
            self._home = self._home or Home(spot[1], spot[0], math.nan)
            self.places.append(
                (self._home.lon, self._home.lat, 0.0, self._home.lon, self._home.lat)
            )
        for place in (self.places[-1][:2], spot):
            self.places.append((*place, height, *self._datum(item, place)))

    def _datum(self, item: Item, spot: tuple[float, ...]) -> tuple[float, ...]:
        """The place whose ground an item's height counts from."""
        if item.frame in _TERRAIN_FRAMES:
            return spot
        if self._home:
            return self._home.lon, self._home.lat
        return self.places[0][:2] if self.places else spot

    def _land(self, spot: tuple[float, ...]) -> None:
        if self.places:
            self.places += [(*spot, *self.places[-1][2:]), (*spot, 0.0, *spot)]

    def _return(self) -> None:
        if self._home is None:
            self.notes.append("return to launch: the file has no home position")
            return
        self.notes.append("return to launch: the autopilot sets its height; it is taken as level")
        self._land((self._home.lon, self._home.lat))

    def _spot(self, item: Item) -> tuple[float, ...]:
        """An item's longitude and latitude. Where it has none, the drone stays where it is."""
        lat, lon, _ = item.params[4:]
        if _is_set(lat, lon):
            self._require_global(item)
            return lon, lat
        if self.places:
            return self.places[-1][:2]
        if self._home is None:
            raise InputError(f"item {item.number} has no position, and there is no home position.")
        return self._home.lon, self._home.lat

    def _height(self, item: Item) -> float:
        self._require_global(item)
        height = item.params[6]
        if math.isnan(height):
            raise InputError(f"item {item.number} has no height.")
        if item.frame in _TERRAIN_FRAMES:
            self.notes.append(FOLLOWS_TERRAIN)
        if item.frame in _GROUND_FRAMES:
            return height
        if self._home is None or math.isnan(self._home.elevation):
            raise InputError(
                f"item {item.number} gives its height above the sea (frame {item.frame}), and no "
                "home position says how high the ground is. Save it with heights above home."
            )
        self.notes.append(
            f"heights above the sea: home is taken to be at {self._home.elevation:g} m, "
            "as the file says"
        )
        return height - self._home.elevation

    @staticmethod
    def _require_global(item: Item) -> None:
        if item.frame not in (*SEA_FRAMES, *_GROUND_FRAMES):
            raise InputError(f"item {item.number} is in frame {item.frame}, which has no latitude.")


def _is_set(lat: float, lon: float) -> bool:
    return not (math.isnan(lat) or math.isnan(lon) or lat == lon == 0.0)
