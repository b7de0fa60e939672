"""Moves along a route: a rigid formation where there is room, and followers where there is not."""

from contextlib import suppress
from copy import copy
from dataclasses import replace

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.closest_pair import closest_pair
from skeinway.core.curves import Curve
from skeinway.core.errors import NoFlightError, NoRouteError, place
from skeinway.core.motion import TICK
from skeinway.core.paths import path_length
from skeinway.fleet.following import follow
from skeinway.fleet.formation import Formation, changing, facing_ahead, travelling
from skeinway.fleet.swarm import Rules, trail_for
from skeinway.fleet.synchronised import least_ticks
from skeinway.mission.legs import Leg, Measures
from skeinway.mission.motions import DRIFT_SHARE, Motion, Setting, with_shifts
from skeinway.mission.moves import Pose, Travel
from skeinway.mission.sensing import Scout
from skeinway.mission.shifts import shift_into
from skeinway.routing.names import TRAINED_HERE
from skeinway.routing.planners import PolicySource, Query, Route, plan_route
from skeinway.routing.shortening import with_room
from skeinway.routing.smoothing import smooth
from skeinway.routing.timing import timed
from skeinway.world.airspace import Airspace
from skeinway.world.footprint import space_for_footprint
from skeinway.world.solids import Pieces, gathered, indexed, pieces_of
from skeinway.world.space import Space

_LEADER_SHARE = 0.85, 0.65
"""A leader of followers is slower than they may be, so that they can go round and catch up."""
_TURNING_ROOM = 0.25
"""The room that a route keeps for rounding its corners, as a share of the clearance."""
_ROUTE_ROOM = 0.25
"""The most room for tracking that a whole route must have, as a share of the clearance."""
_CORNER_ROOM = 0.7
"""The share of the tracking error by which a route stands off at its corners, where it can."""
_WIDE_ROUTE_ROOM = 0.4
"""The share of it with which a route can be flown at full pace."""
_DETOUR_SECONDS = 2.0
"""About what slowing for a narrow place costs."""
_PAIR_ROOM = 0.25
"""The share of the tracking error by which each follower keeps farther from the others."""
_MOST_ROOM = 3.0
"""Times the separation. A wider formation flows round obstacles whatever its leader does."""
_ENOUGH_ROOM = 10.0
"""Metres round the obstacles and the fleet, in a world with no bounds."""
_RIGID_DETOUR = 0.02, 0.15
"""A rigid route may be longer by the formation's half-breadth, within these shares of the route."""
_ROUGH_EXCESS = 1.13
"""How many times as long a route may be before it is pulled taut."""


class Trip:
    """A move between two poses, in an airspace with the margins that its ends leave room for."""

    def __init__(
        self,
        setting: Setting,
        start: Pose,
        end: Pose,
        planner: str,
        policies: PolicySource,
        floor: float,
    ) -> None:
        """`floor` is the least altitude on the way."""
        self._setting, self._planner, self._policies = setting, planner, policies
        self._leaders_pace = setting.pace.share(*_LEADER_SHARE)
        world, limits, itinerary = setting.mission.world, setting.mission.limits, setting.itinerary
        reach = limits.clearance + 2 * (itinerary.ample.total + itinerary.tracking_room)
        gap = world.gaps(np.vstack([start.slots, end.slots]), limits.clearance, reach).min()
        self._spacing = min(closest_pair(limits.squashed(pose.offsets))[0] for pose in (start, end))
        available = min(gap - limits.clearance, (self._spacing - limits.separation) / 2)
        # Half is left over, so that drones can still move past what their slots are close to.
        self._margins = itinerary.ample.within(available / 2, itinerary.least)
        self._drift = DRIFT_SHARE * self._margins.play
        self._aside, self._start, self._end = np.zeros(3), start, end
        box = _flying_box(setting, start, end, floor)

        def with_margin(room: float) -> Airspace:
            margin = max(
                min(self._margins.total + room, (gap - limits.clearance) / 2), self._margins.total
            )
            altitudes = limits.min_altitude, limits.ceiling
            return world.airspace(limits.clearance, *altitudes, box, margin, floor)

        room = itinerary.tracking_room
        self._airspace = with_margin(min(room, _ROUTE_ROOM * limits.clearance))
        if setting.mission.sensing and world.moving:  # A leader that dodges cannot be slowed later.
            self._airspace = with_margin(room)
        elif room and len(start.offsets) == 1 and not setting.mission.sensing:
            self._airspace = self._quicker(self._airspace, with_margin(_WIDE_ROUTE_ROOM * room))
        self._shifts = [shift_into(self._airspace, pose.slots) for pose in (start, end)]
        self._start = start._replace(at=start.at + self._shifts[0])
        self._end = end._replace(at=end.at + self._shifts[1])

    def _quicker(self, narrow: Airspace, wide: Airspace) -> Airspace:
        """A lone drone takes a detour with room where a narrow place would slow it for longer."""
        ends = self._start.slots[0], self._end.slots[0]
        if wide.margin <= narrow.margin or not all(wide.sees(end, end) for end in ends):
            return narrow
        with suppress(NoRouteError):
            shortest = plan_route(Query(narrow, *ends), "search", self._policies).length
            longest = shortest + _DETOUR_SECONDS * self._setting.pace.speed
            if Query(wide, *ends).has_route_within(_ROUGH_EXCESS * longest):
                return wide
        return narrow

    def avoiding(self, closed: Pieces, aside: Floats) -> "Trip":
        """This trip after a straight step aside, (3,), round pieces that leave its ends free."""
        trip, space, slots = copy(self), self._airspace.space, self._start.slots
        if aside.any():
            is_inside = ((space.lower <= slots + aside) & (slots + aside <= space.upper)).all()
            if not (is_inside and all(self._airspace.sees(slot, slot + aside) for slot in slots)):
                raise NoRouteError("The fleet has no room to step aside.")
            trip._start = self._start._replace(at=self._start.at + aside)
            trip._shifts, trip._aside = [self._shifts[0] + aside, self._shifts[1]], aside
        solids = indexed(gathered([pieces_of(space.solids), closed]))
        trip._airspace = Airspace(space._replace(solids=solids))
        return trip

    def travel(self, move: Travel) -> Motion:
        return self._between_true_ends(self._travel(move))

    def sensed(self, move: Travel, begins: float, spare: int = 0) -> Motion:
        """The leader flies as it senses from the time `begins`, and stays for `spare` ticks.

        Nothing is shortened or smoothed by the true map.
        """
        setting = self._setting
        query, pace, offsets = self.leaders_query(), self._leaders_pace, None
        if move.must_be_rigid:
            pace, offsets = setting.pace, self._start.offsets
            swing = self._end.offsets[0] - offsets[0]  # Of a lone drone that turns to its heading.
            query = Query(self._airspace, self._start.at, self._end.at + swing)
        begins += TICK * least_ticks(self._shifts[0][None], setting.pace)
        scout = Scout(setting, query, offsets, self._drift)
        route, track, thinnest = scout.fly(
            self._planner, self._policies, pace.isotropic(), begins, spare
        )
        leg = Leg(route, path_length(track), Measures.of("rigid", [track]), thinnest, track)
        if move.must_be_rigid:
            motion = self._as_one(track, query.start, scout.space)
            return self._between_true_ends(replace(motion, leg=leg))
        return self.behind(move, leg)

    def behind(self, move: Travel, leg: Leg) -> Motion:
        """Followers of a leader that has flown by its scans. What they know does not move it.

        After a step aside, they close up on it evenly.
        """
        assert leg.track is not None
        fading = np.pad(np.linspace(1, 0, len(leg.track) - 2), 1, mode="edge")
        motion = self._led(move, leg.track + np.outer(fading, self._aside), leg.route.cell)
        leg = replace(leg, length=path_length(leg.track), measures=motion.measures)
        return self._between_true_ends(replace(motion, leg=leg))

    def _between_true_ends(self, motion: Motion) -> Motion:
        return with_shifts(self._setting, motion, self._shifts[0], -self._shifts[1])

    def _travel(self, move: Travel) -> Motion:
        """The papers' agents are trained for one query, so with them a formation always flows."""
        if move.must_be_rigid:
            query = self._rigid_query()
            return self._rigid(query, self._demanded_route(query))
        query, route = self._leaders_route()
        if move.keep_shape is None and not move.turn and self._planner not in TRAINED_HERE:
            with suppress(NoRouteError):
                return self._rigid(*self._short_rigid_route(route))
        path = self._smoothed(query, route)
        leader = timed(path, self._leaders_pace)
        motion = self._led(move, leader, route.cell)
        return replace(motion, leg=Leg(route, path_length(path), motion.measures))

    def _led(self, move: Travel, leader: Floats, cell: float) -> Motion:
        offsets = self._start.slots - leader[0]
        formation = (
            facing_ahead(leader, offsets, *move.turn, self._leaders_pace)
            if move.turn
            else travelling(leader, offsets)
        )
        return self._flowing(formation, cell)

    def reshape(self, slots: Ints, *, may_swap: bool) -> Motion:
        """Followers that go to the given slots of the end pose, changing shape on the way."""
        trip = copy(self)
        trip._end = self._end._replace(offsets=self._end.offsets[slots])
        return self._between_true_ends(replace(trip._changing(may_swap=may_swap), slots=slots))

    def _changing(self, *, may_swap: bool) -> Motion:
        (query, route), pace = self._leaders_route(), self._leaders_pace
        if len(self._start.offsets) == 1:
            return self._rigid(query, route)
        before, after = self._start.slots - query.start, self._end.slots - query.goal
        formation = changing(timed(self._smoothed(query, route), pace), before, after, pace)
        return self._flowing(formation, route.cell, may_swap=may_swap)

    def leaders_query(self, *, squeezed: bool = False) -> Query:
        """The leader's query, at heights that leave room for the formation unless `squeezed`."""
        start, goal = self._leaders_ends()
        if squeezed:
            return Query(self._airspace, start, goal)
        heights = np.array([self._start.slots[:, 2] - start[2], self._end.slots[:, 2] - goal[2]])
        bottom = self._airspace.space.lower[2] - float(heights.min(axis=1).max())
        top = self._airspace.space.upper[2] - float(heights.max(axis=1).min())
        return Query(self._airspace.between(bottom, max(bottom, top)), start, goal)

    def _leaders_ends(self) -> tuple[Floats, Floats]:
        """The leader's or, where it is blocked or outside its formation, a central slot's."""
        poses = self._start, self._end
        if all(
            (offsets.min(axis=0) <= 0).all()
            and (offsets.max(axis=0) >= 0).all()
            and self._airspace.sees(at, at)
            for at, offsets in poses
        ):
            return self._start.at, self._end.at
        central = sum(np.linalg.norm(pose.offsets, axis=1) for pose in poses)
        return self._start.slots[np.argmin(central)], self._end.slots[np.argmin(central)]

    def _route(self, query: Query) -> Route:
        self._setting.progress("Routing the leader", 0.0)
        try:
            return plan_route(query, self._planner, self._policies, seed=self._setting.mission.seed)
        finally:
            self._setting.progress("Routing the leader", 1.0)

    def _leaders_route(self) -> tuple[Query, Route]:
        query, squeezed = self.leaders_query(), self.leaders_query(squeezed=True)
        if query.airspace is not squeezed.airspace:
            with suppress(NoRouteError):
                return query, self._route(query)
        return squeezed, self._route(squeezed)

    def _rigid_query(self, within: Floats | None = None) -> Query:
        if len(self._start.offsets) == 1:
            return self.leaders_query()
        space = space_for_footprint(self._airspace.space, self._start.offsets, within)
        return Query(Airspace(space), self._start.at, self._end.at)

    def _demanded_route(self, query: Query) -> Route:
        remedy = "'keep_shape: true' needs room for the whole formation; without it, it flows."
        if not all(query.airspace.sees(end, end) for end in (query.start, query.goal)):
            raise NoFlightError(
                f"An obstacle is within the formation's outline at one end. {remedy}"
            )
        try:
            return self._route(query)
        except NoRouteError:
            if len(self._start.offsets) == 1:
                raise
            # The footprint is larger than the formation, so its failure proves nothing.
            ends = f"from {place(query.start)} to {place(query.goal)}"
            raise NoRouteError(f"No route {ends} fits the formation's outline. {remedy}") from None

    def _short_rigid_route(self, plain: Route) -> tuple[Query, Route]:
        """A route for the formation's footprint that is little longer than the leader's own."""
        breadth = _half_breadth(self._start.offsets, plain.points)
        longest = plain.length + np.clip(breadth, *np.multiply(_RIGID_DETOUR, plain.length))
        middle = (self._start.at + self._end.at) / 2  # No route that short strays further.
        query = self._rigid_query(middle + np.array([[-1], [1]]) * (longest / 2 + _ENOUGH_ROOM))
        if query.has_route_within(_ROUGH_EXCESS * longest + 1e-9):
            route = self._route(query)
            is_as_asked = self._planner != "learned" or route.unaided or not plain.unaided
            if route.length <= longest and is_as_asked:
                return query, route
        raise NoRouteError("The formation has no short route as one body.")

    def _smoothed(self, query: Query, route: Route, *, is_rigid: bool = False) -> Floats:
        limits, space = self._setting.mission.limits, query.airspace.space
        cell = min(route.cell, self._airspace.default_step())
        room = _TURNING_ROOM * max(limits.clearance, cell / 2)
        needed = _CORNER_ROOM * self._setting.itinerary.tracking_room
        room += needed
        if not is_rigid:
            breadth = _half_breadth(self._start.slots - query.start, route.points)
            room += min(breadth, _MOST_ROOM * limits.separation)
        self._setting.progress("Smoothing", 0.0)
        path = smooth(space, with_room(space, route.points, room, needed), room, needed)
        self._setting.progress("Smoothing", 1.0)
        return path

    def _rigid(self, query: Query, route: Route) -> Motion:
        path, space = self._smoothed(query, route, is_rigid=True), query.airspace.space
        motion = self._as_one(timed(path, self._setting.pace, self._drift), query.start, space)
        return replace(motion, leg=Leg(route, path_length(path), motion.measures))

    def _as_one(self, track: Floats, start: Floats, space: Space) -> Motion:
        def curves(track: Floats, ticks: int) -> list[Curve]:
            box = space.lower, space.upper
            (leader,) = self._setting.fitted(track[:, None], ticks, self._margins, box)
            return [leader.moved(offset) for offset in self._start.slots - start]

        return self._setting.along(track, curves, Measures.of("rigid", [track]))

    def _flowing(self, formation: Formation, cell: float, *, may_swap: bool = True) -> Motion:
        setting, limits, space = self._setting, self._setting.mission.limits, self._airspace.space
        separation, pace = limits.separation + 2 * self._margins.total, setting.pace
        wanted = 2 * _PAIR_ROOM * setting.itinerary.tracking_room
        separation += max(min(wanted, (self._spacing - separation) / 2), 0.0)
        rules = Rules(pace, trail_for(pace), separation, self._spacing, limits.downwash, may_swap)
        cell = min(cell, self._airspace.default_step())
        tracks, lanes, mean, worst = follow(
            self._airspace, formation, rules, cell, self._drift, setting.progress
        )

        def curves(tracks: Floats, ticks: int) -> list[Curve]:
            return setting.fitted(tracks, ticks, self._margins, (space.lower, space.upper))

        # With each coordinate in one piece of memory, the sums are quicker.
        measures = Measures.of("followers", map(np.asfortranarray, tracks.swapaxes(0, 1)))
        measures = measures._replace(mean_stray=float(mean), worst_stray=float(worst))
        return replace(setting.along(tracks, curves, measures), lanes=lanes)


def _flying_box(setting: Setting, start: Pose, end: Pose, floor: float) -> Floats:
    """The box that a trip keeps to, (2, 3), with corners that a flight file holds exactly."""
    world, limits = setting.mission.world, setting.mission.limits
    positions = np.vstack([setting.itinerary.positions, start.slots, end.slots])
    room = _ENOUGH_ROOM + 2 * limits.clearance + np.ptp(start.offsets, axis=0).max()
    box, ground = world.box(positions, room, floor), world.terrain.ground
    box[:, :2] = np.clip(box, *world.extent(positions, room))[:, :2]
    lowest, highest = ground.lowest + limits.min_altitude, ground.highest + limits.ceiling
    box[:, 2] = np.clip(box[:, 2], lowest, highest)
    box = _inset(box, setting, np.vstack([start.slots, end.slots]))
    lower, upper = (box * 1e6).round(3)
    return np.array([np.ceil(lower) / 1e6, np.floor(upper) / 1e6])


def _inset(box: Floats, setting: Setting, ends: Floats) -> Floats:
    """A box with room for tracking inside the bounds and the ceiling, as far as the ends allow."""
    world, itinerary = setting.mission.world, setting.itinerary
    if not itinerary.least.tracking:
        return box
    ground, inset = world.terrain.ground, itinerary.least.tracking
    inset += itinerary.tracking_room * np.array([1.0, 1.0, 0.5])
    faces = np.array([[-np.inf] * 3, [np.inf] * 3]) if world.bounds is None else world.bounds.copy()
    faces[0, 2] = faces[0, 2] if faces[0, 2] > ground.lowest else -np.inf
    faces[1, 2] = min(faces[1, 2], ground.highest + setting.mission.limits.ceiling)
    lower = np.maximum(box[0], np.minimum(faces[0] + inset, ends.min(axis=0)))
    return np.array([lower, np.minimum(box[1], np.maximum(faces[1] - inset, ends.max(axis=0)))])


def _half_breadth(offsets: Floats, route: Floats) -> float:
    """How far the slots reach to the side of a route, on average along it."""
    steps = np.diff(route[:, :2], axis=0)
    reaches = np.abs(offsets[:, :2] @ (steps[:, ::-1] * (1, -1)).T).max(axis=0)
    return float(reaches.sum() / max(np.linalg.norm(steps, axis=1).sum(), 1e-9))
