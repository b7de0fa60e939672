"""Moves along a route: a rigid formation where there is room, and followers where there is not."""

from contextlib import suppress
from copy import copy
from dataclasses import replace

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.curves import Curve
from skeinway.core.errors import NoFlightError, NoRouteError, place
from skeinway.core.motion import TICK
from skeinway.core.polylines import path_length
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.fleet.followers.simulate import follow
from skeinway.fleet.followers.state import FollowerParams, braking_time_for
from skeinway.fleet.reference import Formation, changing, facing_ahead, travelling
from skeinway.planning.script.segments import FormationState, Travel
from skeinway.planning.segments.altitude_shifts import shift_into
from skeinway.planning.segments.metrics import Leg, Measures
from skeinway.planning.segments.primitives import (
    DRIFT_SHARE,
    PlannedSegment,
    PlanningContext,
    with_shifts,
)
from skeinway.planning.segments.sensed_transit import SensedTransit
from skeinway.routing.names import TRAINED_HERE
from skeinway.routing.planners import PolicySource, Query, Route, plan_route
from skeinway.routing.shortening import with_room
from skeinway.trajectory.corner_blending import blend_corners
from skeinway.trajectory.synchronised import least_ticks
from skeinway.trajectory.time_parameterisation import time_parameterise
from skeinway.world.airspace import Airspace
from skeinway.world.free_space import Space
from skeinway.world.geometry.convex_pieces import Pieces, gathered, indexed, pieces_of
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
_MOST_ROOM = 3.0
"""Times the separation. A wider formation flows round obstacles whatever its leader does."""
_ENOUGH_ROOM = 10.0
"""Metres round the obstacles and the fleet, in a world with no bounds."""
_RIGID_DETOUR = 0.02, 0.15
"""A rigid route may be longer by the formation's half-breadth, within these shares of the route."""
_ROUGH_EXCESS = 1.13
"""How many times as long a route may be before it is pulled taut."""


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
    ) -> None:
        """`floor` is the least altitude on the way."""
        self._context, self._planner, self._policies = context, planner, policies
        self._leaders_pace = context.pace.share(*_LEADER_SHARE)
        world, limits, script = context.mission.world, context.mission.limits, context.script
        reach = limits.clearance + 2 * (script.nominal.total + script.tracking_room)
        gap = world.gaps(np.vstack([start.slots, end.slots]), limits.clearance, reach).min()
        self._spacing = min(
            closest_pair(limits.squashed(state.offsets))[0] for state in (start, end)
        )
        available = min(gap - limits.clearance, (self._spacing - limits.separation) / 2)
        # Half is left over, so that drones can still move past what their slots are close to.
        self._margins = script.nominal.within(available / 2, script.minimum)
        self._drift = DRIFT_SHARE * self._margins.fit_tolerance
        self._aside, self._start, self._end = np.zeros(3), start, end
        box = _flying_box(context, start, end, floor)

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

    def _quicker(self, narrow: Airspace, wide: Airspace) -> Airspace:
        """A lone drone takes a detour with room where a narrow place would slow it for longer."""
        ends = self._start.slots[0], self._end.slots[0]
        if wide.margin <= narrow.margin or not all(wide.sees(end, end) for end in ends):
            return narrow
        with suppress(NoRouteError):
            shortest = plan_route(Query(narrow, *ends), "search", self._policies).length
            longest = shortest + _DETOUR_SECONDS * self._context.pace.speed
            if Query(wide, *ends).has_route_within(_ROUGH_EXCESS * longest):
                return wide
        return narrow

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

    def travel(self, segment: Travel) -> PlannedSegment:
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
        begins += TICK * least_ticks(self._shifts[0][None], context.pace)
        sensed_transit = SensedTransit(context, query, offsets, self._drift)
        route, track, thinnest = sensed_transit.fly(
            self._planner, self._policies, pace.isotropic(), begins, spare
        )
        leg = Leg(route, path_length(track), Measures.of("rigid", [track]), thinnest, track)
        if segment.must_be_rigid:
            planned = self._as_one(track, query.start, sensed_transit.space)
            return self._between_true_ends(replace(planned, leg=leg))
        return self.behind(segment, leg)

    def behind(self, segment: Travel, leg: Leg) -> PlannedSegment:
        """Followers of a leader that has flown by its scans. What they know does not move it.

        After a step aside, they close up on it evenly.
        """
        assert leg.track is not None
        fading = np.pad(np.linspace(1, 0, len(leg.track) - 2), 1, mode="edge")
        planned = self._led(segment, leg.track + np.outer(fading, self._aside), leg.route.cell)
        leg = replace(leg, length=path_length(leg.track), measures=planned.measures)
        return self._between_true_ends(replace(planned, leg=leg))

    def _between_true_ends(self, planned: PlannedSegment) -> PlannedSegment:
        return with_shifts(self._context, planned, self._shifts[0], -self._shifts[1])

    def _travel(self, segment: Travel) -> PlannedSegment:
        """The papers' agents are trained for one query, so with them a formation always flows."""
        if segment.must_be_rigid:
            query = self._rigid_query()
            return self._rigid(query, self._demanded_route(query))
        query, route = self._leaders_route()
        if segment.keep_shape is None and not segment.turn and self._planner not in TRAINED_HERE:
            with suppress(NoRouteError):
                return self._rigid(*self._short_rigid_route(route))
        path = self._smoothed(query, route)
        leader = time_parameterise(path, self._leaders_pace)
        planned = self._led(segment, leader, route.cell)
        return replace(planned, leg=Leg(route, path_length(path), planned.measures))

    def _led(self, segment: Travel, leader: Floats, cell: float) -> PlannedSegment:
        offsets = self._start.slots - leader[0]
        formation = (
            facing_ahead(leader, offsets, *segment.turn, self._leaders_pace)
            if segment.turn
            else travelling(leader, offsets)
        )
        return self._flowing(formation, cell)

    def reshape(self, slots: Ints, *, may_swap: bool) -> PlannedSegment:
        """Followers that go to the given slots of the end formation, changing shape on the way."""
        transit = copy(self)
        transit._end = self._end._replace(offsets=self._end.offsets[slots])
        return self._between_true_ends(replace(transit._changing(may_swap=may_swap), slots=slots))

    def _changing(self, *, may_swap: bool) -> PlannedSegment:
        (query, route), pace = self._leaders_route(), self._leaders_pace
        if len(self._start.offsets) == 1:
            return self._rigid(query, route)
        before, after = self._start.slots - query.start, self._end.slots - query.goal
        formation = changing(
            time_parameterise(self._smoothed(query, route), pace), before, after, pace
        )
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
        states = self._start, self._end
        if all(
            (offsets.min(axis=0) <= 0).all()
            and (offsets.max(axis=0) >= 0).all()
            and self._airspace.sees(at, at)
            for at, offsets in states
        ):
            return self._start.at, self._end.at
        central = sum(np.linalg.norm(state.offsets, axis=1) for state in states)
        return self._start.slots[np.argmin(central)], self._end.slots[np.argmin(central)]

    def _route(self, query: Query) -> Route:
        self._context.progress("Routing the leader", 0.0)
        try:
            return plan_route(query, self._planner, self._policies, seed=self._context.mission.seed)
        finally:
            self._context.progress("Routing the leader", 1.0)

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
        limits, space = self._context.mission.limits, query.airspace.space
        cell = min(route.cell, self._airspace.default_step())
        room = _TURNING_ROOM * max(limits.clearance, cell / 2)
        needed = _CORNER_ROOM * self._context.script.tracking_room
        room += needed
        if not is_rigid:
            breadth = _half_breadth(self._start.slots - query.start, route.points)
            room += min(breadth, _MOST_ROOM * limits.separation)
        self._context.progress("Smoothing", 0.0)
        path = blend_corners(space, with_room(space, route.points, room, needed), room, needed)
        self._context.progress("Smoothing", 1.0)
        return path

    def _rigid(self, query: Query, route: Route) -> PlannedSegment:
        path, space = self._smoothed(query, route, is_rigid=True), query.airspace.space
        planned = self._as_one(
            time_parameterise(path, self._context.pace, self._drift), query.start, space
        )
        return replace(planned, leg=Leg(route, path_length(path), planned.measures))

    def _as_one(self, track: Floats, start: Floats, space: Space) -> PlannedSegment:
        def curves(track: Floats, ticks: int) -> list[Curve]:
            box = space.lower, space.upper
            (leader,) = self._context.fit_tracks(track[:, None], ticks, self._margins, box)
            return [leader.moved(offset) for offset in self._start.slots - start]

        return self._context.along(track, curves, Measures.of("rigid", [track]))

    def _flowing(
        self, formation: Formation, cell: float, *, may_swap: bool = True
    ) -> PlannedSegment:
        context, limits, space = self._context, self._context.mission.limits, self._airspace.space
        separation, pace = limits.separation + 2 * self._margins.total, context.pace
        wanted = 2 * _PAIR_ROOM * context.script.tracking_room
        separation += max(min(wanted, (self._spacing - separation) / 2), 0.0)
        rules = FollowerParams(
            pace, braking_time_for(pace), separation, self._spacing, limits.downwash, may_swap
        )
        cell = min(cell, self._airspace.default_step())
        tracks, slot_history, mean, worst = follow(
            self._airspace, formation, rules, cell, self._drift, context.progress
        )

        def curves(tracks: Floats, ticks: int) -> list[Curve]:
            return context.fit_tracks(tracks, ticks, self._margins, (space.lower, space.upper))

        # With each coordinate in one piece of memory, the sums are quicker.
        measures = Measures.of("followers", map(np.asfortranarray, tracks.swapaxes(0, 1)))
        measures = measures._replace(mean_shape_error=float(mean), max_shape_error=float(worst))
        return replace(context.along(tracks, curves, measures), slot_history=slot_history)


def _flying_box(
    context: PlanningContext, start: FormationState, end: FormationState, floor: float
) -> Floats:
    """The box that a trip keeps to, (2, 3), with corners that a flight file holds exactly."""
    world, limits = context.mission.world, context.mission.limits
    positions = np.vstack([context.script.positions, start.slots, end.slots])
    room = _ENOUGH_ROOM + 2 * limits.clearance + np.ptp(start.offsets, axis=0).max()
    box, ground = world.box(positions, room, floor), world.terrain.ground
    box[:, :2] = np.clip(box, *world.extent(positions, room))[:, :2]
    lowest, highest = ground.lowest + limits.min_altitude, ground.highest + limits.ceiling
    box[:, 2] = np.clip(box[:, 2], lowest, highest)
    box = _inset(box, context, np.vstack([start.slots, end.slots]))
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
