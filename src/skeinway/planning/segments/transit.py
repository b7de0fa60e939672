"""Moves along a route: a rigid formation where there is room, and followers where there is not."""

from contextlib import suppress
from copy import copy
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.curves import Curve
from skeinway.core.errors import NoFlightError, NoRouteError, place
from skeinway.core.motion import TICK, Pace, duration_in_ticks
from skeinway.core.polylines import arc_lengths, path_length
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.fleet.followers.calming import Calming
from skeinway.fleet.followers.simulate import follow
from skeinway.fleet.followers.state import FollowerParams, braking_time_for
from skeinway.fleet.reference import Formation, facing_ahead, follower_pace, travelling
from skeinway.planning.script.margins import Margins
from skeinway.planning.script.segments import NO_VIA, FormationState, Travel, Via
from skeinway.planning.segments.altitude_shifts import shift_into
from skeinway.planning.segments.metrics import Leg, Measures
from skeinway.planning.segments.primitives import (
    DRIFT_SHARE,
    PlannedSegment,
    PlanningContext,
    Retimed,
    with_shifts,
)
from skeinway.planning.segments.sensed_transit import SensedTransit
from skeinway.planning.segments.synchronised import straight_motion
from skeinway.routing.names import TRAINED_HERE
from skeinway.routing.planners import PolicySource, Query, Route, plan_route
from skeinway.routing.shortening import with_room
from skeinway.trajectory.jerk_limiting import averaging_ticks, greatest_cut
from skeinway.trajectory.route_timing import TimedRoute, time_route
from skeinway.trajectory.synchronised import least_ticks
from skeinway.world.airspace import Airspace
from skeinway.world.free_space import Space
from skeinway.world.geometry.convex_pieces import Pieces, gathered, indexed, pieces_of
from skeinway.world.geometry.distance import path_distance, point_distances
from skeinway.world.inflation import space_for_footprint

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
_NO_MOVE = 1e-6
_MOST_CUT = 0.1
"""The share of the separation by which calming may move a follower."""
_CUT_ROOM = 3.0
"""Times what a limit on jerk cuts off a turn: the further room that a route would like."""
_MOST_ROOM = 3.0
"""Times the separation. A wider formation flows round obstacles whatever its leader does."""
_ENOUGH_ROOM = 10.0
"""Metres round the obstacles and the fleet, in a world with no bounds."""
_RIGID_DETOUR = 0.02, 0.15
"""A rigid route may be longer by the formation's half-breadth, within these shares of the route."""
_ROUGH_EXCESS = 1.13
"""How many times as long a route may be before it is pulled taut."""


class Corridor(NamedTuple):
    """Where a move is planned."""

    airspace: Airspace
    margins: Margins
    start: FormationState
    end: FormationState
    spacing: float
    """The least distance between two slots of either end, with heights over the downwash."""
    shifts: list[Floats]
    """From the true start and the true end to these, each (3,)."""


class TransitPlanner:
    """A move between two formations, with the margins that its ends leave room for."""

    def __init__(
        self,
        context: PlanningContext,
        start: FormationState,
        end: FormationState,
        planner: str,
        policies: PolicySource,
        floor: float,
        via: Via = NO_VIA,
    ) -> None:
        """`floor` is the least altitude on the way."""
        self._context, self._planner, self._policies = context, planner, policies
        world, limits, script = context.mission.world, context.mission.limits, context.script
        reach = limits.clearance + 2 * (script.nominal.total + script.tracking_room)
        stops = np.vstack([start.slots, end.slots, *via.occupied])
        gap = world.gaps(stops, limits.clearance, reach).min()
        self._spacing = min(
            closest_pair(limits.squashed(state.offsets))[0] for state in (start, end)
        )
        available = min(gap - limits.clearance, (self._spacing - limits.separation) / 2)
        # Half is left over, so that drones can still move past what their slots are close to.
        self._margins = script.nominal.within(available / 2, script.minimum)
        self._drift = DRIFT_SHARE * self._margins.fit_tolerance
        self._aside, self._start, self._end, self._via = np.zeros(3), start, end, via.points
        self._must_keep_formation = False
        box = _flying_box(context, start.offsets, stops, floor)

        def with_margin(room: float) -> Airspace:
            margin = max(
                min(self._margins.total + room, (gap - limits.clearance) / 2), self._margins.total
            )
            altitudes = limits.min_altitude, limits.ceiling
            return world.airspace(limits.clearance, *altitudes, box, margin, floor)

        room = script.tracking_room
        self._airspace = with_margin(min(room, _ROUTE_ROOM * limits.clearance))
        if context.mission.sensing and world.moving:  # A leader that dodges cannot be slowed later.
            self._airspace = with_margin(room)
        elif room and len(start.offsets) == 1 and not context.mission.sensing:
            self._airspace = self._quicker(self._airspace, with_margin(_WIDE_ROUTE_ROOM * room))
        self._shifts = [shift_into(self._airspace, state.slots) for state in (start, end)]
        self._start = start._replace(at=start.at + self._shifts[0])
        self._end = end._replace(at=end.at + self._shifts[1])
        shifts = [shift_into(self._airspace, each) for each in via.occupied]
        self._via = via.points + np.reshape(shifts, (-1, 3))

    def _quicker(self, narrow: Airspace, wide: Airspace) -> Airspace:
        """A lone drone takes a detour with room where a narrow place would slow it for longer."""
        query = Query(narrow, self._start.slots[0], self._end.slots[0])
        if wide.margin <= narrow.margin or not all(wide.sees(at, at) for at in self._stops(query)):
            return narrow
        with suppress(NoRouteError):
            for leg in self._legs(query):
                shortest = plan_route(leg, "search", self._policies).length
                longest = shortest + _DETOUR_SECONDS * self._context.pace.speed
                if not replace(leg, airspace=wide).has_route_within(_ROUGH_EXCESS * longest):
                    return narrow
            return wide
        return narrow

    @property
    def _leaders_pace(self) -> Pace:
        return self._calming().pace.share(*_LEADER_SHARE)

    def _stops(self, query: Query) -> Floats:
        """The start of a query, the via points and its goal, (n, 3), as that query has them."""
        return np.vstack([query.start, self._via + (query.start - self._start.at), query.goal])

    def _legs(self, query: Query) -> list[Query]:
        """A query from each of those to the next."""
        space, via = query.airspace.space, self._stops(query)[1:-1]
        for point in via:
            is_inside = np.abs(point - point.clip(space.lower, space.upper)).max() < 1e-6
            if not (is_inside and query.airspace.sees(point, point)):
                raise NoRouteError(f"There is no room to pass through {place(point)}.")
        stops = [query.start, *via.clip(space.lower, space.upper), query.goal]
        return [replace(query, start=start, goal=goal) for start, goal in pairwise(stops)]

    def avoiding(self, closed: Pieces, aside: Floats) -> "TransitPlanner":
        """This trip after a straight step aside, (3,), round pieces that leave its ends free."""
        transit, space, slots = copy(self), self._airspace.space, self._start.slots
        if aside.any():
            is_inside = ((space.lower <= slots + aside) & (slots + aside <= space.upper)).all()
            if not (is_inside and all(self._airspace.sees(slot, slot + aside) for slot in slots)):
                raise NoRouteError("The fleet has no room to step aside.")
            transit._start = self._start._replace(at=self._start.at + aside)
            transit._shifts, transit._aside = [self._shifts[0] + aside, self._shifts[1]], aside
        solids = indexed(gathered([pieces_of(space.solids), closed]))
        transit._airspace = Airspace(space._replace(solids=solids))
        return transit

    @property
    def corridor(self) -> Corridor:
        ends = self._start, self._end
        return Corridor(self._airspace, self._margins, *ends, self._spacing, self._shifts)

    def searched_route(self) -> Route:
        """The leader's route by search, whatever the planner."""
        return plan_route(self.leaders_query(squeezed=True), "search", self._policies)

    def travel(self, segment: Travel, *, must_keep_formation: bool = False) -> PlannedSegment:
        self._must_keep_formation = must_keep_formation
        return self._between_true_ends(self._travel(segment))

    def sensed(self, segment: Travel, begins: float, spare: int = 0) -> PlannedSegment:
        """The leader flies as it senses from the time `begins`, and stays for `spare` ticks.

        Nothing is shortened or smoothed by the true map.
        """
        context = self._context
        query, pace, offsets = self.leaders_query(), self._leaders_pace, None
        if segment.must_be_rigid:
            pace, offsets = context.pace, self._start.offsets
            swing = self._end.offsets[0] - offsets[0]  # Of a lone drone that turns to its heading.
            query = Query(self._airspace, self._start.at, self._end.at + swing)
        if context.mission.limits.jerk:  # A dodge may reverse the acceleration within a tick.
            pace = pace._replace(acceleration=min(pace.acceleration, pace.jerk * TICK / 2))
        begins += TICK * (least_ticks(self._shifts[0][None], context.pace) + 1)
        sensed_transit = SensedTransit(context, query, offsets, self._drift)
        route, track, thinnest = sensed_transit.fly(
            self._planner, self._policies, pace, begins, spare
        )
        leg = Leg((route,), (path_length(track),), Measures.of("rigid", [track]), thinnest, track)
        if segment.must_be_rigid:
            rested = np.vstack([track[0], track, track[-1]])  # The tick that `begins` allows for.
            planned = self._as_one(rested, query.start, sensed_transit.space)
            return self._between_true_ends(replace(planned, leg=leg))
        return self.behind(segment, leg)

    def behind(self, segment: Travel, leg: Leg) -> PlannedSegment:
        """Followers of a leader that has flown by its scans. What they know does not move it.

        After a step aside, they close up on it evenly.
        """
        assert leg.track is not None
        fading = np.pad(np.linspace(1, 0, len(leg.track) - 2), 1, mode="edge")
        formation = self._led(segment, leg.track + np.outer(fading, self._aside))
        planned = self._flowing(formation, leg.route.cell)
        leg = replace(leg, lengths=(path_length(leg.track),), measures=planned.measures)
        return self._between_true_ends(replace(planned, leg=leg))

    def _between_true_ends(self, planned: PlannedSegment) -> PlannedSegment:
        return with_shifts(self._context, planned, self._shifts[0], -self._shifts[1])

    def _travel(self, segment: Travel) -> PlannedSegment:
        """The papers' agents are trained for one query, so with them a formation always flows."""
        if segment.must_be_rigid:
            query = self._rigid_query()
            return self._rigid(query, self._demanded_route(query))
        query, routes = self._leaders_route()
        if segment.keep_shape is None and not segment.turn and self._planner not in TRAINED_HERE:
            with suppress(NoRouteError):
                return self._rigid(*self._short_rigid_route(routes))
        timed = self._timed(query, routes)
        formation = self._led(segment, timed.track)
        formation = formation._replace(passes=_passes(timed, formation.leader))
        planned = self._flowing(formation, min(route.cell for route in routes))
        leg = Leg(tuple(routes), tuple(timed.lengths.tolist()), planned.measures)
        return replace(planned, leg=leg, passes=formation.passes / planned.least)

    def _led(self, segment: Travel, leader: Floats) -> Formation:
        offsets = self._start.slots - leader[0]
        if segment.turn:
            return facing_ahead(leader, offsets, *segment.turn, self._leaders_pace)
        return travelling(leader, offsets)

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
        states = self._start, self._end
        is_passing = len(self._via) > 0 and len(self._start.offsets) > 1
        if all(
            (is_passing or ((offsets.min(axis=0) <= 0) & (offsets.max(axis=0) >= 0)).all())
            and self._is_free(at)
            for at, offsets in states
        ):
            return self._start.at, self._end.at
        central = sum(np.linalg.norm(state.offsets, axis=1) for state in states)
        return self._start.slots[np.argmin(central)], self._end.slots[np.argmin(central)]

    def _is_free(self, point: Floats) -> bool:
        space = self._airspace.space
        is_inside = np.abs(point - point.clip(space.lower, space.upper)).max() < 1e-5
        return bool(is_inside) and self._airspace.sees(point, point)

    def _routes(self, query: Query) -> list[Route]:
        return [self._route(leg) for leg in self._legs(query)]

    def _route(self, query: Query) -> Route:
        self._context.progress("Routing the leader", 0.0)
        try:
            return plan_route(query, self._planner, self._policies, seed=self._context.mission.seed)
        finally:
            self._context.progress("Routing the leader", 1.0)

    def _leaders_route(self) -> tuple[Query, list[Route]]:
        query, squeezed = self.leaders_query(), self.leaders_query(squeezed=True)
        if query.airspace is not squeezed.airspace:
            with suppress(NoRouteError):
                return query, self._routes(query)
        return squeezed, self._routes(squeezed)

    def _rigid_query(self, within: Floats | None = None) -> Query:
        if len(self._start.offsets) == 1:
            return self.leaders_query()
        space = space_for_footprint(self._airspace.space, self._start.offsets, within)
        return Query(Airspace(space), self._start.at, self._end.at)

    def _demanded_route(self, query: Query) -> list[Route]:
        remedy = "'keep_shape: true' needs room for the whole formation; without it, it flows."
        if not all(query.airspace.sees(end, end) for end in (query.start, query.goal)):
            raise NoFlightError(
                f"An obstacle is within the formation's outline at one end. {remedy}"
            )
        try:
            return self._routes(query)
        except NoRouteError:
            if len(self._start.offsets) == 1:
                raise
            # The footprint is larger than the formation, so its failure proves nothing.
            ends = f"from {place(query.start)} to {place(query.goal)}"
            raise NoRouteError(f"No route {ends} fits the formation's outline. {remedy}") from None

    def _short_rigid_route(self, plains: list[Route]) -> tuple[Query, list[Route]]:
        """Routes for the formation's footprint that are little longer than the leader's own."""
        lengths = np.array([plain.length for plain in plains])
        breadths = [_half_breadth(self._start.offsets, plain.points) for plain in plains]
        bounds = lengths + np.clip(breadths, *np.outer(_RIGID_DETOUR, lengths)) + 1e-9
        stops = np.vstack([self._start.at, self._via, self._end.at])
        middles = (stops[:-1] + stops[1:]) / 2  # No route that short strays further.
        reach = bounds[:, None] / 2 + _ENOUGH_ROOM
        query = self._rigid_query(
            np.array([(middles - reach).min(axis=0), (middles + reach).max(axis=0)])
        )
        routes = []
        for leg, plain, longest in zip(self._legs(query), plains, bounds, strict=True):
            if not leg.has_route_within(_ROUGH_EXCESS * longest):
                break
            route = self._route(leg)
            is_as_asked = self._planner != "learned" or route.unaided or not plain.unaided
            if route.length > longest or not is_as_asked:
                break
            routes.append(route)
        else:
            return query, routes
        raise NoRouteError("The formation has no short route as one body.")

    def _timed(self, query: Query, routes: list[Route], *, is_rigid: bool = False) -> TimedRoute:
        """The leader's track along routes, with room at their corners."""
        context, space = self._context, query.airspace.space
        limits, pace = context.mission.limits, context.pace if is_rigid else self._leaders_pace
        cell = min(self._airspace.default_step(), *(route.cell for route in routes))
        needed = _CORNER_ROOM * context.script.tracking_room
        room = _TURNING_ROOM * max(limits.clearance, cell / 2) + needed
        if limits.jerk:
            room += _CUT_ROOM * greatest_cut(pace.acceleration, averaging_ticks(pace))
        if not is_rigid:
            points = np.vstack([route.points for route in routes])
            breadth = _half_breadth(self._start.slots - query.start, points)
            room += min(breadth, _MOST_ROOM * limits.separation)
        context.progress("Smoothing", 0.0)
        legs = [with_room(space, route.points, room, needed) for route in routes]
        timed = time_route(space, legs, pace, (room, needed), self._drift)
        context.progress("Smoothing", 1.0)
        return timed

    def _rigid(self, query: Query, routes: list[Route]) -> PlannedSegment:
        timed = self._timed(query, routes, is_rigid=True)
        planned = self._as_one(timed.track, query.start, query.airspace.space)
        leg = Leg(tuple(routes), tuple(timed.lengths.tolist()), planned.measures)
        if len(routes) == 1 and len(routes[0].points) == 2 and routes[0].length > _NO_MOVE:
            slots = self._start.slots
            line = straight_motion(self._context, slots, slots + (query.goal - query.start))
            planned = _flown_as(planned, line)
        rest = (planned.least - duration_in_ticks(timed.track)) / 2
        return replace(planned, leg=leg, passes=(timed.passes + rest) / planned.least)

    def _as_one(self, track: Floats, start: Floats, space: Space) -> PlannedSegment:
        def curves(track: Floats, ticks: int) -> list[Curve]:
            box = space.lower, space.upper
            (leader,) = self._context.fit_tracks(track[:, None], ticks, self._margins, box)
            return [leader.moved(offset) for offset in self._start.slots - start]

        return self._context.along(track, curves, Measures.of("rigid", [track]))

    @property
    def _separation(self) -> float:
        """What followers keep, before they are calmed."""
        separation = self._context.mission.limits.separation + 2 * self._margins.total
        wanted = 2 * _PAIR_ROOM * self._context.script.tracking_room
        return separation + max(min(wanted, (self._spacing - separation) / 2), 0.0)

    def _calming(self, leader: Floats | None = None) -> Calming:
        """It takes at most half of the room that the slots and the leader's way have."""
        space, limits = self._airspace.space, self._context.mission.limits
        room = min(_MOST_CUT * limits.separation, (self._spacing - self._separation) / 4)
        slots = np.vstack([self._start.slots, self._end.slots])
        gap = float(point_distances(space.solids, slots, space.clearance + 2 * abs(room)).min())
        gap = gap if leader is None else path_distance(space.solids, leader, gap)
        room = max(min(room, (gap - space.clearance) / 2), 0.0)
        return Calming.within(self._context.pace, room, is_required=limits.jerk is not None)

    def _flowing(self, formation: Formation, cell: float) -> PlannedSegment:
        context, limits, space = self._context, self._context.mission.limits, self._airspace.space
        calming = self._calming(formation.leader)
        pace, separation = (
            follower_pace(formation, calming.pace),
            self._separation + 2 * calming.cut,
        )
        rules = FollowerParams(
            pace, braking_time_for(pace), separation, self._spacing, limits.downwash
        )
        cell = min(cell, self._airspace.default_step())
        airspace = Airspace(space._replace(clearance=space.clearance + calming.cut))
        tracks, slot_history, mean, worst = follow(
            airspace,
            formation,
            rules,
            cell,
            self._drift,
            context.progress,
            self._must_keep_formation,
        )
        tracks = calming.apply(tracks)

        def curves(tracks: Floats, ticks: int) -> list[Curve]:
            return context.fit_tracks(tracks, ticks, self._margins, (space.lower, space.upper))

        # With each coordinate in one piece of memory, the sums are quicker.
        measures = Measures.of("followers", map(np.asfortranarray, tracks.swapaxes(0, 1)))
        measures = measures._replace(mean_shape_error=float(mean), max_shape_error=float(worst))
        return replace(context.along(tracks, curves, measures), slot_history=slot_history)


def _flown_as(planned: PlannedSegment, line: PlannedSegment) -> PlannedSegment:
    """A straight track flown as an S-curve, which needs fewer cubics, unless a part is slowed."""

    def retime(rates: Floats) -> Retimed:
        assert planned.retime is not None
        ticks = np.linspace(0, line.least, planned.least + 1)
        return planned.retime(np.interp(ticks, np.arange(len(rates)), rates))

    return replace(planned, least=line.least, curves=line.curves, retime=retime)


def _passes(timed: TimedRoute, leader: Floats) -> Floats:
    """The ticks at which a leader passes the via points, flying that track by another clock."""
    planned, flown = arc_lengths(timed.track), arc_lengths(leader)
    metres = np.interp(timed.passes + 0.5, np.arange(len(planned)), planned)
    metres *= flown[-1] / max(planned[-1], 1e-9)
    ticks: Floats = np.interp(metres, flown, np.arange(len(flown)) - 0.5)
    return ticks


def _flying_box(context: PlanningContext, offsets: Floats, stops: Floats, floor: float) -> Floats:
    """The box that a trip keeps to, (2, 3), with corners that a flight file holds exactly."""
    world, limits = context.mission.world, context.mission.limits
    positions = np.vstack([context.script.positions, stops])
    room = _ENOUGH_ROOM + 2 * limits.clearance + np.ptp(offsets, axis=0).max()
    box, ground = world.box(positions, room, floor), world.terrain.ground
    box[:, :2] = np.clip(box, *world.extent(positions, room))[:, :2]
    lowest, highest = ground.lowest + limits.min_altitude, ground.highest + limits.ceiling
    box[:, 2] = np.clip(box[:, 2], lowest, highest)
    box = _inset(box, context, stops)
    lower, upper = (box * 1e6).round(3)
    return np.array([np.ceil(lower) / 1e6, np.floor(upper) / 1e6])


def _inset(box: Floats, context: PlanningContext, ends: Floats) -> Floats:
    """A box with room for tracking inside the bounds and the ceiling, as far as the ends allow."""
    world, script = context.mission.world, context.script
    if not script.minimum.tracking:
        return box
    ground, inset = world.terrain.ground, script.minimum.tracking
    inset += script.tracking_room * np.array([1.0, 1.0, 0.5])
    faces = np.array([[-np.inf] * 3, [np.inf] * 3]) if world.bounds is None else world.bounds.copy()
    faces[0, 2] = faces[0, 2] if faces[0, 2] > ground.lowest else -np.inf
    faces[1, 2] = min(faces[1, 2], ground.highest + context.mission.limits.ceiling)
    lower = np.maximum(box[0], np.minimum(faces[0] + inset, ends.min(axis=0)))
    return np.array([lower, np.minimum(box[1], np.maximum(faces[1] - inset, ends.max(axis=0)))])


def _half_breadth(offsets: Floats, route: Floats) -> float:
    """How far the slots reach to the side of a route, on average along it."""
    steps = np.diff(route[:, :2], axis=0)
    reaches = np.abs(offsets[:, :2] @ (steps[:, ::-1] * (1, -1)).T).max(axis=0)
    return float(reaches.sum() / max(np.linalg.norm(steps, axis=1).sum(), 1e-9))
