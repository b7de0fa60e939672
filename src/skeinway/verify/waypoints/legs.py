"""A mission's items as the legs that one autopilot makes of them, before it rounds any corner.

The rules are those of ArduCopter 4.6 (mode_auto.cpp, mode_rtl.cpp, AC_Circle.cpp) and of PX4's
navigator, at their default parameters. Messages continue a sentence whose subject is the file.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Location
from skeinway.core.flights.mavlink import (
    CLIMB_SPEED,
    DESCENT_SPEED,
    HOME_FRAMES,
    SEA_FRAMES,
    TERRAIN_FRAMES,
    Autopilot,
    Command,
    Item,
    Place,
    WaypointMission,
    is_position,
)
from skeinway.core.vehicle import Vehicle
from skeinway.verify.waypoints import px4
from skeinway.verify.waypoints.curves import circle_points, spline_points
from skeinway.verify.waypoints.sequence import POSITIONED, has_position, order_as_flown
from skeinway.world.geodesy import to_local
from skeinway.world.ground.terrain import FLAT, Terrain

FOLLOWS_TERRAIN = "heights above the terrain: the autopilot's own terrain data are taken as true"

_TAKEOFFS, _LANDINGS = (Command.TAKEOFF, Command.VTOL_TAKEOFF), (Command.LAND, Command.VTOL_LAND)
_HOLDING = (Command.WAYPOINT, Command.SPLINE_WAYPOINT, Command.LOITER_TIME)
_PASSED = (Command.WAYPOINT, Command.SPLINE_WAYPOINT)
_APPROACHED_AT_SPEED = (*_HOLDING, Command.LOITER_UNLIMITED)
"""ArduCopter flies through a waypoint with no hold only if one of these comes next."""
_LEAST_TAKEOFF, _LEAST_HEIGHT, _LEAST_SPEED = 1.0, 0.01, 0.1
_RETURN_SLOPE, _RALLY_REACH = 3.0, 300.0
"""RTL_CONE_SLOPE and RALLY_LIMIT_KM."""
_RETURN_DRIFT = 0.6
_NEAR_CENTRE = 3.0
_SAME_PLACE = 1e-6
_UNSET = math.nan, math.nan, math.nan


class MissionLeg(NamedTuple):
    """A straight line from the end of the last leg, and what happens at its own end."""

    end: Floats
    """(3,), metres."""
    datum: Floats
    """(2,): the x and y of the ground that the end's height counts from."""
    speeds: tuple[float, float, float]
    """Horizontal, up and down, in m/s. NaN where the mission has set none."""
    stops: bool = True
    """Whether ArduCopter comes to rest at the end."""
    hold: float = 0.0
    acceptance_radius: float = px4.ACCEPTANCE_RADIUS
    is_approximate: bool = False
    """Whether it is a chord of a spline or a circle, or the end of a loiter to a height."""
    follows_terrain: bool = False
    lands: bool = False
    drift: float = 0.0
    """Metres by which it may be displaced, since it begins wherever the drone comes to rest."""


class MissionRoute(NamedTuple):
    legs: list[MissionLeg]
    """The first has no length, and ends where the route begins."""
    home: Floats
    """(2,): where the autopilot's frame has its origin."""
    notes: list[str]
    """What the mission leaves open, as a verdict lists it."""

    @property
    def points(self) -> Floats:
        return np.array([leg.end for leg in self.legs])


def trace_route(
    mission: WaypointMission,
    autopilot: Autopilot,
    origin: Location,
    terrain: Terrain | None,
    vehicle: Vehicle,
    *,
    lag: float = 0.0,
) -> MissionRoute:
    """The legs round an origin, over a terrain. With None, each z counts from its datum.

    A loiter leaves the autopilot some freedom. With a `lag` of 0 it flies all of it. With 1, it
    starts a climb as early, and keeps as far inside a circle, as it may.
    """
    tracer = _Tracer(mission, autopilot, origin, terrain, vehicle, lag)
    items = list(order_as_flown(mission.items))
    upcoming: list[Item | None] = [None]
    for item in items[:0:-1]:
        upcoming.append(upcoming[-1] if item.command == Command.CHANGE_SPEED else item)
    for item, following in zip(items, reversed(upcoming), strict=False):
        tracer.follow(item, following)
    if not tracer.legs:
        raise InputError("it has no take-off and no waypoint.")
    home = tracer.legs[0].end[:2] if tracer.home is None else tracer.home
    return MissionRoute(tracer.legs, home, list(dict.fromkeys(tracer.notes)))


class _Tracer:
    def __init__(
        self,
        mission: WaypointMission,
        autopilot: Autopilot,
        origin: Location,
        terrain: Terrain | None,
        vehicle: Vehicle,
        lag: float,
    ) -> None:
        self._is_px4, self._vehicle, self._lag = autopilot is Autopilot.PX4, vehicle, lag
        self._origin, self._terrain = origin, terrain or FLAT
        self._rally_points = mission.rally_points
        self._knows_ground = terrain is not None
        home = mission.home if mission.home and is_position(*mission.home[:2]) else None
        self.home = None if home is None else self._to_local(home)
        self._elevation = math.nan if home is None else home.height
        placed = [item.params[4:6] for item in mission.items if has_position(item)]
        lat, lon = np.reshape(placed, (-1, 2)).T
        spots = np.column_stack(to_local(origin, lon, lat))
        self._spots = dict(zip(map(tuple, placed), spots, strict=True))
        self._speeds = _UNSET
        self._tangent, self._circle_radius = np.zeros(3), 0.0
        self.legs: list[MissionLeg] = []
        self.notes: list[str] = []

    def follow(self, item: Item, following: Item | None) -> None:
        if item.command == Command.CHANGE_SPEED:
            self._change_speed(*item.params[:2])
        elif item.command in _TAKEOFFS:
            self._take_off(item)
        elif item.command in _LANDINGS:
            self._land(self._spot(item), follows_terrain=item.frame in TERRAIN_FRAMES)
        elif item.command == Command.RETURN_TO_LAUNCH:
            self._return()
        elif item.command == Command.PAYLOAD_PLACE:
            self._place_payload(item)
        elif item.command in POSITIONED:
            self._visit(item, following)

    def _add(self, leg: MissionLeg) -> None:
        """A leg of no length is a stop at the end of the last one."""
        if self.legs and math.dist(leg.end, self._here) < _SAME_PLACE and self._is_level(leg):
            last = self.legs[-1]
            radius = min(last.acceptance_radius, leg.acceptance_radius)
            self.legs[-1] = last._replace(
                stops=True, hold=last.hold + leg.hold, acceptance_radius=radius
            )
        else:
            self.legs.append(leg)

    def _is_level(self, leg: MissionLeg) -> bool:
        """Ends that count from different ground part company once they are put on a terrain."""
        return self._knows_ground or np.array_equal(leg.datum, self.legs[-1].datum)

    @property
    def _here(self) -> Floats:
        return self.legs[-1].end

    def _level_to(self, spot: Floats) -> MissionLeg:
        return MissionLeg(np.append(spot, self._here[2]), self.legs[-1].datum, self._speeds)

    def _above(self, spot: Floats, height: float, datum: Floats) -> MissionLeg:
        return MissionLeg(np.append(spot, self._ground(datum) + height), datum, self._speeds)

    def _ground(self, spot: Floats) -> float:
        return 0.0 if self._terrain.is_flat else float(self._terrain.pad_heights(spot))

    def _change_speed(self, kind: float, speed: float) -> None:
        if speed >= _LEAST_SPEED:
            which = 0 if self._is_px4 else {CLIMB_SPEED: 1, DESCENT_SPEED: 2}.get(kind, 0)
            level, up, down = (speed if at == which else was for at, was in enumerate(self._speeds))
            self._speeds = level, up, down

    def _take_off(self, item: Item) -> None:
        if not self.legs:
            self.home = self._spot(item) if self.home is None else self.home
            self._add(self._above(self.home, 0.0, self.home))
        is_landed = self._here[2] <= self._ground(self._here[:2])
        climb = self._leg_to(item, self._here[:2])._replace(follows_terrain=False)
        if self._is_px4:
            if is_landed:
                self._add(climb)
            self._add(self._leg_to(item, self._spot(item)))
        else:  # ArduCopter ignores the item's latitude and longitude.
            climb.end[2] = max(climb.end[2], self._here[2] + _LEAST_TAKEOFF * is_landed)
            self._add(climb)

    def _visit(self, item: Item, following: Item | None) -> None:
        leg = self._leg_to(item, self._spot(item))
        if not self.legs:
            self.notes.append("the way to the first waypoint: the file has no take-off")
            self._add(leg)
        hold = item.params[0] if item.command in _HOLDING and item.params[0] > 0 else 0.0
        passes = item.command in _PASSED and hold < 1  # ArduCopter stores whole seconds.
        goes_on = following is not None and following.command in _APPROACHED_AT_SPEED
        leg = leg._replace(stops=not (passes and goes_on), hold=hold)
        if item.command == Command.WAYPOINT and item.params[1] > 0:
            leg = leg._replace(acceptance_radius=item.params[1])
        if item.command == Command.SPLINE_WAYPOINT:
            self._fly_spline(leg, following if passes else None)
        elif item.command == Command.LOITER_TURNS:
            self._fly_circle(leg, *np.nan_to_num([item.params[0], item.params[2]]))
        elif item.command == Command.LOITER_TO_ALT:
            self._loiter_to_height(leg, abs(np.nan_to_num(item.params[1])))
        else:
            self._tangent = leg.end - self._here
            self._add(leg)

    def _fly_spline(self, leg: MissionLeg, following: Item | None) -> None:
        start, arriving = self._here, np.zeros(3)
        leaving = np.zeros(3) if self.legs[-1].stops else self._tangent
        if following is not None and following.command in POSITIONED:
            self.legs.append(leg)  # What the next item leaves unset, it takes from this one.
            beyond = self._leg_to(following, self._spot(following), is_height_optional=True).end
            self.legs.pop()
            arriving = beyond - (start if following.command == Command.SPLINE_WAYPOINT else leg.end)
        self._tangent = arriving
        self._add_curve(spline_points(start, leg.end, leaving, arriving), leg)

    def _fly_circle(self, centre: MissionLeg, turns: float, radius: float) -> None:
        """With no radius it keeps that of the last circle, and at first turns on the spot."""
        stored = math.trunc(abs(radius)) if abs(radius) <= 255 else min(abs(radius) // 10, 200) * 10
        self._circle_radius = stored or self._circle_radius
        outward = self._here - centre.end
        if (gap := math.hypot(*outward)) > _NEAR_CENTRE:
            edge = centre.end + outward * (1.0, 1.0, 0.0) * self._circle_radius / gap
            self._add(centre._replace(end=edge))
        if self._circle_radius:
            bearing = outward if math.hypot(*outward[:2]) > _SAME_PLACE else -self._tangent
            # Whole turns end where they began, and by the second the drone has settled.
            turns = math.copysign(max(turns, 0.0) if turns < 1 else min(turns // 1, 2.0), radius)
            middle = np.append(centre.end[:2], self._here[2])
            points = circle_points(middle, self._circle_radius, bearing, turns, self._lag)
            self._add_curve(points, centre._replace(end=points[-1]))

    def _add_curve(self, points: Floats, last: MissionLeg) -> None:
        before = self.legs[-1].datum
        shares = np.linspace(0.0, 1.0, len(points) + 1)[1:-1]
        for point, share in zip(points[:-1], shares, strict=True):
            datum = before + (last.datum - before) * share
            self._add(last._replace(end=point, datum=datum, hold=0.0, is_approximate=True))
        self._add(last._replace(is_approximate=True))

    def _loiter_to_height(self, leg: MissionLeg, radius: float) -> None:
        """ArduCopter flies a slant until it is near, and PX4 flies level. Then they climb."""
        way = leg.end - self._here
        near = px4.ACCEPTANCE_RADIUS + radius if self._is_px4 else self._vehicle.waypoint_radius
        share = 1.0 - near / max(math.hypot(*way[:2]), near)
        spot = self._here[:2] + way[:2] * (1.0 - self._lag * (1.0 - share))
        if self._is_px4:
            self._add(self._level_to(spot))
            self._add(leg)
        else:
            self._add(leg._replace(end=self._here + way * share))
            leg = leg._replace(is_approximate=True, follows_terrain=False)
            self._add(leg._replace(end=np.append(spot, self._here[2])))
            self._add(leg._replace(end=np.append(spot, leg.end[2])))

    def _land(self, spot: Floats, *, follows_terrain: bool = False) -> None:
        if not self.legs:
            return
        if follows_terrain:
            self.notes.append(FOLLOWS_TERRAIN)
            height = self._here[2] - self._ground(self._here[:2])
            self._add(self._above(spot, height, spot)._replace(follows_terrain=True))
        else:
            self._add(self._level_to(spot))
        self._add(self._above(spot, 0.0, spot)._replace(lands=True))

    def _place_payload(self, item: Item) -> None:
        """The descent is taken to reach the ground, since the payload's rope is not known."""
        if self.legs:
            self._land(self._spot(item), follows_terrain=item.frame in TERRAIN_FRAMES)
            self._add(
                self.legs[-2:][0]._replace(hold=0.0, is_approximate=False, follows_terrain=False)
            )

    def _return(self) -> None:
        if not self.legs:
            return
        if self.home is None:
            self.notes.append("return to launch: the file has no home position")
            return
        self.notes.append("return to launch: its height is set on the autopilot, not in the file")
        self._speeds = _UNSET
        here, reach = self._here, math.inf if self._is_px4 else _RALLY_REACH
        rallies = [(self._to_local(point), point.height) for point in self._rally_points]
        choices = [(self.home, 0.0), *(r for r in rallies if math.dist(r[0], here[:2]) <= reach)]
        goal, height = min(choices, key=lambda choice: math.dist(choice[0], here[:2]))
        gap = math.dist(goal, here[:2])
        if self._is_px4:
            height += px4.return_height(gap)
        else:
            height = min(max(height, self._vehicle.return_height), _RETURN_SLOPE * gap)
        if (climb := self._above(here[:2], height, self.home)).end[2] > here[2]:
            self._add(climb._replace(drift=_RETURN_DRIFT))
        self._add(self._level_to(goal)._replace(drift=_RETURN_DRIFT))
        self._land(goal)

    def _to_local(self, place: Place) -> Floats:
        return np.array(to_local(self._origin, place.lon, place.lat))

    def _spot(self, item: Item) -> Floats:
        """An item's x and y. Where it has none, the drone stays where it is."""
        if has_position(item):
            _require_global(item)
            spot: Floats = self._spots[tuple(item.params[4:6])]
            return spot
        if self.legs:
            return self._here[:2]
        if self.home is None:
            raise InputError(f"item {item.number} has no position, and there is no home position.")
        return self.home

    def _leg_to(self, item: Item, spot: Floats, *, is_height_optional: bool = False) -> MissionLeg:
        """The leg to an item's height over a spot. To ArduCopter, 0 is the present height."""
        height, over_terrain = item.params[6], item.frame in TERRAIN_FRAMES
        if math.isnan(height) and not is_height_optional:
            raise InputError(f"item {item.number} has no height.")
        if self.legs and not self._is_px4 and not abs(height) >= _LEAST_HEIGHT:
            if not over_terrain:
                return self._level_to(spot)
            height = self._here[2] - self._ground(self._here[:2])
        _require_global(item)
        if over_terrain:
            self.notes.append(FOLLOWS_TERRAIN)
            return self._above(spot, height, spot)._replace(follows_terrain=True)
        if item.frame in SEA_FRAMES:
            height -= self._home_elevation(item)
        start = self.legs[0].end[:2] if self.legs else spot
        return self._above(spot, height, start if self.home is None else self.home)

    def _home_elevation(self, item: Item) -> float:
        if math.isnan(self._elevation):
            raise InputError(
                f"item {item.number} gives its height above the sea (frame {item.frame}), and no "
                "home position says how high the ground is. Save it with heights above home."
            )
        self.notes.append(
            f"heights above the sea: home is taken to be at {self._elevation:g} m, as the file says"
        )
        return self._elevation


def _require_global(item: Item) -> None:
    if item.frame not in (*SEA_FRAMES, *HOME_FRAMES, *TERRAIN_FRAMES):
        raise InputError(f"item {item.number} is in frame {item.frame}, which has no latitude.")
