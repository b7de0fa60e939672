"""The sequencer plans a script's segments in order, times them and appends them to a timeline."""

import math
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from skeinway.core.arrays import Colours, Floats, Ints
from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.flights.flight import Flight
from skeinway.core.flights.lights import Cue
from skeinway.core.motion import LONGEST, TICK
from skeinway.core.vehicle import Vehicle
from skeinway.fleet.goals import METHODS
from skeinway.fleet.mapf.replanning import Traffic
from skeinway.mission.model import Land, Takeoff
from skeinway.planning.flow.joins import Joiner, Move
from skeinway.planning.flow.legs import (
    MergedSteps,
    UntimelyError,
    keep_times,
    merge_legs,
    passing_ticks,
    split,
)
from skeinway.planning.lighting import light_timeline
from skeinway.planning.script.segments import CompiledStep, Rest, Segment, Travel
from skeinway.planning.segments.deconfliction import Deconflictor, ObstructedError, Window
from skeinway.planning.segments.metrics import Leg, Measures
from skeinway.planning.segments.planners import SegmentPlanners
from skeinway.planning.segments.primitives import PlannedSegment
from skeinway.planning.segments.synchronised import rest
from skeinway.planning.segments.timeline import FleetState, Timeline
from skeinway.planning.slowdowns import Slowdowns, slow
from skeinway.world.geometry.convex_pieces import Pieces

_STILL_FADE = 1.0
"""Seconds in which colours change by default in a step that does not move."""
_BRIEF_WAIT = round(15 / TICK)
"""Ticks that a formation may lose to moving obstacles before its drones fly apart."""
_MOST_RETRIES = 8
"""How often earlier steps are delayed for the sake of one step."""


class TooSoonError(InputError):
    """A step asks for less time than it needs."""


class Sequence(NamedTuple):
    """The steps so far: what is flown, and what the summary says of it."""

    timeline: Timeline
    steps: tuple[dict[str, Any], ...] = ()
    legs: tuple[Leg, ...] = ()
    last_moved: Segment | None = None
    """The last segment that took the fleet anywhere, unless one since has ignored known tracks."""
    flowing: Move | None = None
    """The last segment, if it is to run into the next without stopping."""


class Sequencer:
    """It may run again with further `slowdowns`, and then routes no segment twice."""

    def __init__(self, planners: SegmentPlanners) -> None:
        self._planners, self._context = planners, planners.context
        self._deconflictor = Deconflictor(planners.context)
        self._routed: dict[tuple[Segment, bytes], PlannedSegment] = {}
        self._not_before: dict[Segment, float] = {}
        """The times before which some segments are not to end."""
        self._is_untimed = False
        self._unflyable: dict[Segment, NoFlightError] = {}
        self._steps = merge_legs(self._context.script.steps, self._context.mission)
        self.slowdowns = Slowdowns(len(self._context.mission.offsets))
        self.joiner = Joiner(planners.context)

    def run(self, *, untimed: bool = False) -> Sequence:
        """Sequence every step. Where the fleet would be hit as it waits, it arrives there later.

        `untimed` leaves out every `until`, and the `seconds` of each step that moves.
        """
        self._not_before, self._is_untimed = {}, untimed
        steps, furthest = self._steps, 0
        done = [Sequence(Timeline.at_rest(self._context.script.start.slots))]
        errors: list[ObstructedError] = []
        while len(done) <= len(steps):
            try:
                done.append(self._append_step(done[-1], steps[len(done) - 1]))
            except ObstructedError as error:
                errors.append(error)
                if error.swept is None or not error.cause or len(errors) > _MOST_RETRIES:
                    raise errors[0] from None
                self._not_before[error.cause], furthest = error.swept, max(furthest, len(done))
                culprit = next(n for n, each in enumerate(steps) if each.holds(error.cause))
                del done[culprit + 1 :]
            except InputError:
                if errors:  # It was only the later arrival that left a step too little time.
                    raise errors[0] from None
                raise
            if len(done) > furthest:
                errors.clear()
        return done[-1]

    def flight(self, sequence: Sequence) -> Flight:
        mission, script = self._context.mission, self._context.script
        timeline = sequence.timeline
        if not timeline.end.time:  # A flight has at least one piece.
            still = Rest(script.start.slots)
            timeline = timeline.append(still, rest(self._context, still), 1)
        return replace(
            Flight.from_curves(timeline.curves(), origin=mission.world.origin),
            lights=light_timeline(timeline, script.colours),
            cues=tuple(Cue(step["name"], step["start_s"]) for step in sequence.steps),
            vehicle=mission.vehicle,
        )

    def _append_step(self, before: Sequence, compiled: CompiledStep) -> Sequence:
        if isinstance(compiled, MergedSteps):
            return self._append_merged(before, compiled)
        try:
            after, plans = self._append_segments(before, compiled)
        except NoFlightError as error:
            error.args = (f"In {compiled.label}: {error}",)
            raise
        return self._summarised(after, compiled, plans)

    def _append_merged(self, before: Sequence, merged: MergedSteps) -> Sequence:
        """Fly steps as one motion or, where there is none, one after the other."""
        try:
            planned, ends = self._plan_merged(before, merged)
        except NoFlightError as error:
            try:
                return reduce(self._append_step, merged.parts, before)
            except TooSoonError:
                if isinstance(error, UntimelyError):
                    raise TooSoonError(*error.args) from None
                raise
        (segment,), after = merged.segments, before._replace(last_moved=merged.segments[0])
        is_timed = (merged.is_timed and not self._is_untimed) or bool(
            self._context.mission.world.moving
        )
        for part, own in zip(merged.parts, split(merged, planned, ends), strict=True):
            move = Move.of(segment, own, own.least, is_timed=is_timed)
            if part is not merged.parts[0]:
                after = _with_last_step(after._replace(flowing=None), flows=True)
            lights = part.colours, part.step.fade
            after = self._append(after, segment, (own, own.least), lights, move)
            after = self._summarised(after, part, [own])
        end = after.timeline.end.time
        self.slowdowns.note(segment, planned, end - ends[-1] * TICK, end)
        return after

    def _plan_merged(
        self, before: Sequence, merged: MergedSteps
    ) -> tuple[PlannedSegment, list[int]]:
        """The one motion of some fly steps, and the tick at which each of them ends."""
        (segment,), start = merged.segments, before.timeline.end
        if segment in self._unflyable:
            raise self._unflyable[segment]
        try:
            planned = self._plan(segment, start)
        except NoFlightError as error:
            self._unflyable[segment] = error
            raise
        if self._heeds_tracks(segment):
            ticks = planned.least, None
            planned = self._deconflict(segment, planned, start, ticks, before.last_moved)
        if self._is_untimed or not merged.is_timed:
            return planned, passing_ticks(merged, planned)
        planned, rates = self.slowdowns.unslowed(segment, planned)
        rates, ends = keep_times(merged, planned, rates, start.time, self._context.pace)
        return slow(planned, rates), ends

    def _append(
        self,
        before: Sequence,
        segment: Segment,
        motion: tuple[PlannedSegment, int],
        lights: tuple[Colours | None, float | None],
        move: Move | None,
    ) -> Sequence:
        """A segment of so many ticks, joined to the last one if that flows."""
        after = before._replace(timeline=before.timeline.append(segment, *motion, *lights))
        if before.flowing and move:
            joined = self.joiner.join(after.timeline, before.flowing, move)
            after = after._replace(timeline=joined or after.timeline)
            if before.steps and before.steps[-1]["end_s"] == before.timeline.end.time:
                end = after.timeline.entries[-1].start.time if joined else before.timeline.end.time
                after = _with_last_step(after, end_s=end, flows=joined is not None)
        return after._replace(flowing=move)

    def _summarised(
        self, after: Sequence, compiled: CompiledStep, plans: list[PlannedSegment]
    ) -> Sequence:
        first, *others = plans
        if isinstance(compiled.step, Land) or not self._context.mission.flows(compiled.step):
            after = after._replace(flowing=None)
        is_fused = isinstance(compiled.step, Takeoff) and not first.least  # The next step flies it.
        measures = reduce(Measures.then, [planned.measures for planned in others], first.measures)
        summary = {
            "name": compiled.step.name or type(compiled.step).__name__.lower(),
            "start_s": after.steps[-1]["end_s"] if after.steps else 0.0,
            "end_s": after.timeline.end.time,
            "flows": True if is_fused else None,
            "waited_s": sum(planned.waited for planned in (first, *others)) * TICK,
        }
        is_leg = isinstance(compiled.segments[0], Travel) and compiled.segments[0].is_leg
        legs = (*after.legs, first.leg) if is_leg and first.leg else after.legs
        return after._replace(steps=(*after.steps, summary | measures.as_dict()), legs=legs)

    def _append_segments(
        self, before: Sequence, compiled: CompiledStep
    ) -> tuple[Sequence, list[PlannedSegment]]:
        step, after, last_moved = compiled.step, before, before.last_moved
        plans = [self._plan(each, before.timeline.end.of(each.group)) for each in compiled.segments]
        is_still = plans[0].least == 0
        fade = _STILL_FADE if step.fade is None and is_still else step.fade
        least = sum(planned.least for planned in plans)
        unasked = (
            round(fade / TICK) if is_still and fade and compiled.colours is not None else least
        )
        left = self._ticks(before, compiled, least, unasked)
        for index, segment in enumerate(compiled.segments):
            planned, later = plans[index], sum(each.least for each in plans[index + 1 :])
            start = after.timeline.end.of(segment.group)
            ticks = planned.least if index else left - later
            latest = None if step.until is None or self._is_untimed else left - later
            if self._heeds_tracks(segment):
                moves = planned.least > 0
                asked = 0 if ticks == planned.least and not compiled.is_timed else ticks
                planned = self._deconflict(segment, planned, start, (asked, latest), last_moved)
                ticks, last_moved = planned.least, segment if moves else last_moved
            else:
                last_moved = None
                if self._context.mission.world.moving and ticks > planned.least:
                    planned = self._keep_watch(segment, start, ticks - planned.least, latest)
                    ticks = planned.least
            lights = (None, None) if index else (compiled.colours, fade)
            is_timed = (compiled.is_timed and not self._is_untimed) or segment in self._not_before
            move = Move.of(segment, planned, ticks, is_timed=is_timed)
            if index and not self._context.mission.flows(step):
                after = after._replace(flowing=None)
            after = self._append(after, segment, (planned, ticks), lights, move)
            entry = after.timeline.entries[-1]
            end = entry.start.time + entry.seconds
            self.slowdowns.note(segment, planned, end - ticks * TICK, end)
            plans[index], left = planned, left - ticks
        return after._replace(last_moved=last_moved), plans

    def _heeds_tracks(self, segment: Segment) -> bool:
        """Whether a segment must avoid known tracks. Drones that fly by their scans know none."""
        mission = self._context.mission
        is_sensed = mission.sensing and isinstance(segment, Travel) and segment.must_be_rigid
        return bool(mission.world.moving) and not is_sensed

    def _plan(self, segment: Segment, start: FleetState) -> PlannedSegment:
        """A segment may be tried at several times and speeds, and is routed once."""
        mission, heeds_tracks = self._context.mission, self._heeds_tracks(segment)
        is_tried_once = mission.vehicle.is_ideal and not (
            heeds_tracks and isinstance(segment, Travel)
        )
        if is_tried_once or (mission.world.moving and not heeds_tracks):
            return self._planners.plan(segment, start)
        own = start.own_slots(segment)
        key = segment, b"" if own is None else own.tobytes()
        if key not in self._routed:
            self._routed[key] = self._planners.plan(segment, start)
        return self.slowdowns.apply(segment, self._routed[key])

    def _keep_watch(
        self, segment: Segment, start: FleetState, spare: int, latest: int | None
    ) -> PlannedSegment:
        """A sensed segment with time to spare. Slowed evenly, it would meet what it had dodged."""
        assert isinstance(segment, Travel)
        planned = self._planners.transit(segment).sensed(segment, start.time, spare)
        if latest is not None and planned.least > latest:
            raise NoFlightError(
                "The leader has left the goal to dodge a moving obstacle when its time is up. "
                f"Give 'until: {start.time + planned.least * TICK:g}', or another goal."
            )
        return planned

    def _deconflict(
        self,
        segment: Segment,
        planned: PlannedSegment,
        start: FleetState,
        ticks: tuple[int, int | None],
        last_moved: Segment | None,
    ) -> PlannedSegment:
        """`ticks` are those that the segment is to fill, and the most that it may take."""
        asked, latest = ticks
        earliest = math.ceil((self._not_before.get(segment, 0.0) - start.time) / TICK)
        window = Window(start.time, asked, min(earliest, latest or earliest), latest)
        try:
            return self._pass_traffic(
                segment, planned, window, start.drones[np.argsort(start.slots)]
            )
        except ObstructedError as error:
            error.cause = last_moved
            raise

    def _pass_traffic(
        self, segment: Segment, planned: PlannedSegment, window: Window, drones: Ints
    ) -> PlannedSegment:
        """On one clock if that costs little time, else drone by drone, else on one at any cost."""
        fit, method = partial(self._deconflictor.fit, drones=drones), planned.measures.method
        detour = None
        if planned.least and isinstance(segment, Travel):
            detour = partial(self._detour, segment, planned)
        if not (planned.least and self._planners.may_fly_apart(segment)):
            return fit(planned, window, detour=detour)
        is_apart, is_lone = method in METHODS, len(drones) == 1
        soon = max(window.asked, window.earliest, planned.least) + (0 if is_apart else _BRIEF_WAIT)
        brief = window if is_lone else window._replace(latest=min(soon, window.latest or soon))
        with suppress(ObstructedError):
            return fit(planned, brief, detour=detour if method == "rigid" else None)
        traffic = Traffic(self._deconflictor.hazards, window.begin)
        stay = window._replace(asked=0, earliest=max(window.asked, window.earliest))
        # Slowing only where a vehicle errs costs less than a slow pace, but may meet an obstacle.
        # A formation then has its detours to try instead.
        slowest = self.slowdowns.least_rate(segment) if is_apart else 1.0
        for rate in sorted({1.0, slowest}, reverse=True):
            with suppress(NoFlightError):
                apart = self._planners.among(traffic, segment, planned, rate)
                apart = self.slowdowns.apply(segment, apart) if rate == 1.0 else apart
                if apart.least <= (window.latest or apart.least):
                    return fit(apart, stay, detour=None)
        return fit(planned, window, detour=None if is_apart else detour)

    def _detour(
        self, segment: Travel, first: PlannedSegment, closed: Pieces, aside: Floats
    ) -> PlannedSegment:
        return self.slowdowns.apply(segment, self._planners.detour(segment, first, closed, aside))

    def _ticks(self, before: Sequence, compiled: CompiledStep, least: int, unasked: int) -> int:
        """How many ticks a step takes: those nearest to the time that it asks for, if it does."""
        now = before.timeline.end.time
        if self._is_untimed and (least or compiled.step.until is not None):
            return unasked
        if compiled.step.until is not None:
            key, asked, since = "until", compiled.step.until, now
        elif compiled.step.seconds is not None:
            key, asked, since = "seconds", compiled.step.seconds, 0.0
        else:
            return unasked
        ticks = round((asked - since) / TICK)
        if ticks < least:
            waited = sum(step["waited_s"] for step in before.steps) if key == "until" else 0
            after = f", after {waited:g} s of waiting for moving obstacles," if waited else ""
            raise TooSoonError(
                f"'{key}: {asked:g}' is too soon for {compiled.label}, which begins at "
                f"{now:g} s{after} and needs {least * TICK:.10g} s. "
                f"{_vehicle_note(self._context.mission.vehicle)}"
                f"The least that works is '{key}: {since + least * TICK:.10g}'."
            )
        if now + ticks * TICK > LONGEST:
            raise InputError(
                f"With '{key}: {asked:g}' in {compiled.label}, the flight lasts over a day."
            )
        return ticks


def _with_last_step(sequence: Sequence, **entries: Any) -> Sequence:
    return sequence._replace(steps=(*sequence.steps[:-1], sequence.steps[-1] | entries))


def _vehicle_note(vehicle: Vehicle) -> str:
    if vehicle.is_ideal:
        return ""
    return (
        f"That is for the vehicle '{vehicle.name}'. If yours tracks better, give it as 'vehicle', "
        "such as 'vehicle: show-drone'. "
    )
