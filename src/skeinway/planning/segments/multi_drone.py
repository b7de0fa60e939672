"""Segments in which each drone has a path and a clock of its own."""

from dataclasses import replace

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.curves import Curve
from skeinway.core.errors import NoFlightError
from skeinway.core.motion import TICK
from skeinway.core.vectors import as_vec
from skeinway.fleet.mapf.crowds import queue_up
from skeinway.fleet.mapf.prioritised import NO_TRAFFIC, Traffic, plan_by_priority
from skeinway.fleet.mapf.problem import GOAL, START, Problem
from skeinway.fleet.mapf.routes import find_blocked, route_alone
from skeinway.fleet.roadmap.planner import plan_on_roadmap
from skeinway.planning.segments.metrics import Measures
from skeinway.planning.segments.primitives import (
    DRIFT_SHARE,
    PlannedSegment,
    PlanningContext,
    with_shifts,
)
from skeinway.planning.segments.transit import Corridor
from skeinway.world.airspace import Airspace
from skeinway.world.free_space import Space

_PAIR_ROOM = 0.5
"""The share of the tracking error by which each drone keeps farther from the others."""


class MultiDronePlanner:
    """Plans the drones of a corridor's start to the slots of its end."""

    def __init__(
        self, context: PlanningContext, corridor: Corridor, traffic: Traffic = NO_TRAFFIC
    ) -> None:
        self._context, self._corridor, self._traffic = context, corridor, traffic
        limits, pace = context.mission.limits, context.pace
        least = limits.separation + 2 * corridor.margins.total
        # Two splines leave their polylines by up to a TICK^2 / 8 each.
        wanted = pace.acceleration * TICK**2 / 4 + 2 * _PAIR_ROOM * context.script.tracking_room
        separation = least + max(min(wanted, (corridor.spacing - least) / 2), 0.0)
        separation = min(separation, corridor.spacing - 1e-9)
        ends = np.array([corridor.start.slots, corridor.end.slots])
        space = _inset(corridor.airspace.space, ends, corridor.margins.total)
        self._problem = Problem(space, pace, ends, separation, limits.downwash)

    def blocked_share(self, slots: Ints) -> float:
        """The share of the straight lines to some slots that obstacles block."""
        starts, goals = self._problem.ends
        return float(find_blocked(self._problem, np.array([starts, goals[slots]])).mean())

    def to_slots(self, slots: Ints, in_step: Floats | None = None) -> PlannedSegment:
        """Each drone goes to a given slot, and tries first to keep to a synchronised profile."""
        return self._plan(slots, None, in_step)

    def as_crowd(self, portal: Floats) -> PlannedSegment:
        """The drones queue past a place, (3,), to whichever slots that suits."""
        return self._plan(*queue_up(self._problem, portal), None)

    def _plan(self, slots: Ints, order: Ints | None, in_step: Floats | None) -> PlannedSegment:
        context, (starts, goals) = self._context, self._problem.ends
        problem = self._problem._replace(ends=np.array([starts, goals[slots]]))
        routes, seconds = route_alone(problem, context.progress)
        try:
            tracks = plan_by_priority(
                problem,
                routes,
                seconds,
                np.argsort(-seconds, kind="stable") if order is None else order,
                traffic=self._traffic,
                in_step=in_step,
                seed=context.mission.seed,
                progress=context.progress,
            )
        except NoFlightError:
            if self._traffic.hazards is not None:
                raise
            return self._on_roadmap(slots, any_goal=order is not None or in_step is not None)
        return self._segment(tracks, slots)

    def _on_roadmap(self, slots: Ints, *, any_goal: bool) -> PlannedSegment:
        problem, drift = self._problem, DRIFT_SHARE * self._corridor.margins.fit_tolerance
        tracks, taken = plan_on_roadmap(
            Airspace(problem.space),
            problem.ends[START],
            problem.ends[GOAL, slots],
            any_goal=any_goal,
            pace=problem.pace,
            separation=problem.separation,
            downwash=problem.downwash,
            drift=drift,
            seed=self._context.mission.seed,
        )
        return self._segment(tracks, slots[taken], "roadmap")

    def _segment(
        self, each: list[Floats], slots: Ints, method: str = "prioritised"
    ) -> PlannedSegment:
        context, corridor, space = self._context, self._corridor, self._corridor.airspace.space
        tracks = np.empty((len(each), max(map(len, each)), 3))
        for track, own in zip(tracks, each, strict=True):
            track[: len(own)], track[len(own) :] = own, own[-1]

        def curves(tracks: Floats, ticks: int) -> list[Curve]:
            return context.fit_tracks(tracks, ticks, corridor.margins, (space.lower, space.upper))

        planned = context.along(tracks.swapaxes(0, 1), curves, Measures.of(method, each))
        before, after = corridor.shifts
        return with_shifts(context, replace(planned, slots=slots), before, -after)


def _inset(space: Space, ends: Floats, margin: float) -> Space:
    """A space whose faces no rounding takes a drone past, as far as the ends allow."""
    lower = np.minimum(np.add(space.lower, margin), ends.min(axis=(0, 1)))
    upper = np.maximum(np.subtract(space.upper, margin), ends.max(axis=(0, 1)))
    return space._replace(lower=as_vec(lower), upper=as_vec(upper))
