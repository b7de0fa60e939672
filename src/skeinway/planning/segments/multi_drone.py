"""Segments in which each drone has a path and a clock of its own."""

import math
from copy import copy
from dataclasses import replace
from itertools import pairwise

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.curves import Curve, concatenate
from skeinway.core.errors import NoFlightError
from skeinway.core.flights.flight import Flight
from skeinway.core.motion import TICK, Pace
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.core.vectors import as_vec
from skeinway.fleet.assignment.bottleneck import bottleneck_bound
from skeinway.fleet.assignment.matching import match_within
from skeinway.fleet.assignment.reach import Reach
from skeinway.fleet.goals import plan_fleet
from skeinway.fleet.mapf.crowds import queue_up
from skeinway.fleet.mapf.problem import GOAL, START, Problem
from skeinway.fleet.mapf.replanning import NO_TRAFFIC, Traffic
from skeinway.fleet.mapf.routes import find_blocked
from skeinway.planning.script.segments import PadFlight
from skeinway.planning.segments.metrics import Measures
from skeinway.planning.segments.primitives import (
    DRIFT_SHARE,
    PlannedSegment,
    PlanningContext,
    with_shifts,
)
from skeinway.planning.segments.transit import Corridor
from skeinway.planning.segments.vertical import takeoff_wait
from skeinway.trajectory.cubic_fit import Envelope, fit
from skeinway.trajectory.synchronised import least_ticks, straight
from skeinway.world.free_space import Space
from skeinway.world.geometry.distance import point_distances

_IN_STEP_SPACING, _CHORD_ROOM = 1.45, 1.005
_BOUND_SLACK = 1.005
_ERROR_SHARE, _GENTLEST = 0.6, 0.1
"""The tracking error that a pace is to leave, for each metre of room in a pair; and the least share
of the acceleration."""
_PAIR_ROOM = 0.5
"""The share of the tracking error by which each drone keeps farther from the others."""


class MultiDronePlanner:
    """Plans the drones of a corridor's start to the slots of its end."""

    def __init__(
        self,
        context: PlanningContext,
        corridor: Corridor,
        traffic: Traffic = NO_TRAFFIC,
        rate: float = 1.0,
    ) -> None:
        self._context, self._corridor, self._traffic = context, corridor, traffic
        self._rate = rate
        self._least_separation = context.mission.limits.separation + 2 * corridor.margins.total
        limits, separation = context.mission.limits, self._separation(corridor.spacing)
        pace = self._pace(separation)
        ends = np.array([corridor.start.slots, corridor.end.slots])
        space = _inset(corridor.airspace.space, ends, corridor.margins.total)
        self._problem = Problem(space, pace, ends, separation, limits.downwash)

    def _separation(self, spacing: float) -> float:
        """With room for tracking, and for two splines to leave their polylines, as slots allow."""
        context, least = self._context, self._least_separation
        wanted = context.pace.acceleration * TICK**2 / 4
        wanted += 2 * _PAIR_ROOM * context.script.tracking_room
        return min(least + max(min(wanted, (spacing - least) / 2), 0.0), spacing - 1e-9)

    def _pace(self, separation: float) -> Pace:
        """Drones on their own paths err in different directions, each in proportion to its
        acceleration. Less of that costs less time than slowing the whole motion afterwards."""
        context, error = self._context, self._context.script.tracking_room
        room = separation - context.mission.limits.separation
        share = min(max(_ERROR_SHARE * room / error, _GENTLEST), 1.0) if error else 1.0
        return context.pace.share(math.sqrt(self._rate), share * self._rate**2)

    def in_step(self, slots: Ints) -> Floats:
        """(tick,): the shares of their ways that drones have gone in a synchronised move."""
        (starts, goals), pace = self._problem.ends, self._problem.pace
        moves, ticks = goals[slots] - starts, least_ticks(goals[slots] - starts, pace)
        longest = int(np.linalg.norm(moves, axis=1).argmax())
        curve = straight(0 * moves, moves, pace, ticks)[longest]
        points = Flight.from_curves([curve]).sample(0, np.arange(ticks + 1.0) * TICK)
        gone: Floats = np.linalg.norm(points, axis=1)
        return gone / float(gone[-1])

    def blocked_share(self, slots: Ints) -> float:
        """The share of the straight lines to some slots that obstacles block."""
        starts, goals = self._problem.ends
        return float(find_blocked(self._problem, np.array([starts, goals[slots]])).mean())

    def with_pads(self, segment: PadFlight) -> "MultiDronePlanner":
        """This planner with one end on the pads. Drones fly vertically up to the lowest layer.

        None flies by within a separation of the drones that are under the minimum altitude.
        """
        limits, problem, end = self._context.mission.limits, self._problem, int(not segment.upward)
        space, pads, ends = problem.space, segment.pads, problem.ends.copy()
        separation = self._separation(closest_pair(limits.squashed(ends[1 - end]))[0])
        floor = float(pads[:, 2].max()) + limits.min_altitude + limits.downwash * separation
        column = float(max(floor, ends[end, :, 2].min()) - pads[:, 2].min())
        feet = pads + np.array([0.0, 0.0, column])
        gap = point_distances(space.solids, feet, space.clearance + 1).min() - space.clearance
        is_between = floor <= ends[1 - end, :, 2].min() and feet[:, 2].max() <= space.upper[2]
        if not (gap > 0 and is_between and limits.min_altitude) or np.any(self._corridor.shifts):
            raise NoFlightError("There is no room to fly straight between the pads and the figure.")
        ends[end], planner = pads, copy(self)
        planner._problem = problem._replace(
            space=space._replace(lower=(*space.lower[:2], max(space.lower[2], floor))),
            ends=ends,
            pace=self._pace(separation),
            separation=separation,
            columns=(column * (end == START), column * (end == GOAL)),
            low=limits.min_altitude - self._corridor.margins.total,
        )
        return planner

    def to_slots(self, slots: Ints | None, in_step: Floats | None = None) -> PlannedSegment:
        """Each drone goes to a given slot, or to whichever takes the least time.

        With `in_step`, (tick,), each tries first to fly straight by those shares of its way.
        """
        if slots is None:
            slots = self._match_with_pads()
        return self._plan(slots, None, in_step)

    def _match_with_pads(self) -> Ints:
        """Neighbours take turns, as their layers would. A later turn counts as a deeper pad."""
        problem, corridor = self._problem, self._corridor
        ends, end = (
            np.array([corridor.start.slots, corridor.end.slots]),
            int(problem.columns[GOAL] > 0),
        )
        ends[end, :, 2] -= ends[end, :, 2].max() - problem.ends[end, :, 2].max()
        seconds = _BOUND_SLACK * bottleneck_bound(ends[START], ends[GOAL], problem.pace)
        return match_within(ends[START], ends[GOAL], Reach.within(seconds, problem.pace))

    def as_crowd(self, portal: Floats) -> PlannedSegment:
        """The drones queue past a place, (3,), to whichever slots that suits."""
        return self._plan(*queue_up(self._problem, portal), None)

    def _plan(self, slots: Ints, order: Ints | None, in_step: Floats | None) -> PlannedSegment:
        context, (starts, goals) = self._context, self._problem.ends
        problem = self._problem._replace(ends=np.array([starts, goals[slots]]))
        if in_step is not None:  # Most straight lines keep the spacing over sqrt 2, and no more.
            kept = max(
                self._corridor.spacing / _IN_STEP_SPACING, _CHORD_ROOM * self._least_separation
            )
            problem = problem._replace(separation=min(problem.separation, kept))
        tracks, taken, method = plan_fleet(
            problem,
            DRIFT_SHARE * self._corridor.margins.fit_tolerance,
            order=order,
            in_step=in_step,
            traffic=self._traffic,
            must_keep_jerk=context.mission.limits.jerk is not None,
            seed=context.mission.seed,
            progress=context.progress,
        )
        return self._segment(tracks, slots[taken], method)

    def _segment(self, each: list[Floats], slots: Ints, method: str) -> PlannedSegment:
        context, corridor, space = self._context, self._corridor, self._corridor.airspace.space
        box, fitter, columns = (space.lower, space.upper), fit, self._problem.columns
        if any(columns):
            ground = float(self._problem.ends[..., 2].min())
            box, fitter = ((*space.lower[:2], ground), space.upper), _fit_with_columns
        if columns[START]:
            vehicle = context.mission.vehicle
            wait = max(takeoff_wait(own[:, 2:] - own[0, 2], vehicle) for own in each)
            each = [np.pad(own, ((wait, 0), (0, 0)), mode="edge") for own in each]
        tracks = np.empty((len(each), max(map(len, each)), 3))
        for track, own in zip(tracks, each, strict=True):
            track[: len(own)], track[len(own) :] = own, own[-1]

        def curves(tracks: Floats, ticks: int) -> list[Curve]:
            return context.fit_tracks(tracks, ticks, corridor.margins, box, fitter)

        planned = context.along(tracks.swapaxes(0, 1), curves, Measures.of(method, each))
        before, after = corridor.shifts
        return with_shifts(context, replace(planned, slots=slots), before, -after)


def _fit_with_columns(track: Floats, envelope: Envelope) -> Curve:
    """Cubics that are exactly vertical for as long as a track is, at both its ends."""
    moves = np.flatnonzero(np.abs(np.diff(track[:, :2], axis=0)).max(axis=1) > 1e-9)
    cuts = [moves[0] - 1, moves[-1] + 1] if len(moves) else []
    knots = np.unique([0, *cuts, len(track) - 2]).tolist()
    return concatenate([fit(track[first : last + 2], envelope) for first, last in pairwise(knots)])


def _inset(space: Space, ends: Floats, margin: float) -> Space:
    """A space whose faces no rounding takes a drone past, as far as the ends allow."""
    lower = np.minimum(np.add(space.lower, margin), ends.min(axis=(0, 1)))
    upper = np.maximum(np.subtract(space.upper, margin), ends.max(axis=(0, 1)))
    return space._replace(lower=as_vec(lower), upper=as_vec(upper))
