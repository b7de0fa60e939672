"""The sequencer plans a script's segments in order, times them and appends them to a timeline."""

import math
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.flight import Flight
from skeinway.core.lights import Cue
from skeinway.core.motion import LONGEST, TICK
from skeinway.core.vehicle import Vehicle
from skeinway.mission.legs import Leg, Measures
from skeinway.mission.lighting import light_timeline
from skeinway.mission.motions import Motion, rest
from skeinway.mission.moves import Act, Move, Reshape, Rest, Travel
from skeinway.mission.segment_planners import SegmentPlanners
from skeinway.mission.slowdowns import Slowdowns
from skeinway.mission.timeline import FleetState, Timeline
from skeinway.mission.timetable import ObstructedError, Timetable, Window
from skeinway.world.solids import Pieces

_STILL_FADE = 1.0
"""Seconds in which colours change by default in a step that does not move."""
_MOST_RETRIES = 8
"""How often earlier steps are delayed for the sake of one step."""


class TooSoonError(InputError):
    """A step asks for less time than it needs."""


class Sequence(NamedTuple):
    """The steps so far: what is flown, and what the summary says of it."""

    timeline: Timeline
    steps: tuple[dict[str, Any], ...] = ()
    legs: tuple[Leg, ...] = ()
    last_moved: Move | None = None
    """The last segment that took the fleet anywhere, unless one since has ignored known tracks."""


class Sequencer:
    """It may run again with further `slowdowns`, and then routes no segment twice."""

    def __init__(self, planners: SegmentPlanners) -> None:
        self._planners, self._setting = planners, planners.setting
        self._timetable = Timetable(planners.setting)
        self._routed: dict[tuple[Move, bytes], Motion] = {}
        self._not_before: dict[Move, float] = {}
        """The times before which some segments are not to end."""
        self._is_untimed = False
        self.slowdowns = Slowdowns()

    def run(self, *, untimed: bool = False) -> Sequence:
        """Sequence every step. Where the fleet would be hit as it waits, it arrives there later.

        `untimed` leaves out every `until`, and the `seconds` of each step that moves.
        """
        self._not_before, self._is_untimed = {}, untimed
        acts, furthest = self._setting.itinerary.acts, 0
        done = [Sequence(Timeline.empty(len(self._setting.mission.offsets)))]
        errors: list[ObstructedError] = []
        while len(done) <= len(acts):
            try:
                done.append(self._append_step(done[-1], acts[len(done) - 1]))
            except ObstructedError as error:
                errors.append(error)
                if error.swept is None or not error.cause or len(errors) > _MOST_RETRIES:
                    raise errors[0] from None
                self._not_before[error.cause], furthest = error.swept, max(furthest, len(done))
                del done[next(n for n, act in enumerate(acts) if error.cause in act.moves) + 1 :]
            except InputError:
                if errors:  # It was only the later arrival that left a step too little time.
                    raise errors[0] from None
                raise
            if len(done) > furthest:
                errors.clear()
        return done[-1]

    def flight(self, sequence: Sequence) -> Flight:
        mission, script, timeline = (
            self._setting.mission,
            self._setting.itinerary,
            sequence.timeline,
        )
        if not timeline.end.time:  # A flight has at least one piece.
            still = Rest(script.start.slots)
            timeline = timeline.append(still, rest(self._setting, still), 1)
        return replace(
            Flight.from_curves(timeline.curves(), origin=mission.world.origin),
            lights=light_timeline(timeline, script.colours),
            cues=tuple(Cue(step["name"], step["start_s"]) for step in sequence.steps),
            vehicle=mission.vehicle,
        )

    def _append_step(self, before: Sequence, act: Act) -> Sequence:
        try:
            after, (first, *others) = self._append_segments(before, act)
        except NoFlightError as error:
            error.args = (f"In {act.label}: {error}",)
            raise
        measures = reduce(Measures.then, [motion.measures for motion in others], first.measures)
        summary = {
            "name": act.step.name or type(act.step).__name__.lower(),
            "start_s": before.timeline.end.time,
            "end_s": after.timeline.end.time,
            "waited_s": sum(motion.waited for motion in (first, *others)) * TICK,
        }
        is_leg = isinstance(act.moves[0], Travel) and act.moves[0].is_leg
        legs = (*after.legs, first.leg) if is_leg and first.leg else after.legs
        return after._replace(steps=(*after.steps, summary | measures.as_dict()), legs=legs)

    def _append_segments(self, before: Sequence, act: Act) -> tuple[Sequence, list[Motion]]:
        step, timeline, last_moved = act.step, before.timeline, before.last_moved
        motions = [self._plan(move, timeline.end) for move in act.moves]
        is_still = motions[0].least == 0
        fade = _STILL_FADE if step.fade is None and is_still else step.fade
        least = sum(motion.least for motion in motions)
        unasked = round(fade / TICK) if is_still and fade and act.colours is not None else least
        left = self._ticks(before, act, least, unasked)
        for index, move in enumerate(act.moves):
            motion, later = motions[index], sum(each.least for each in motions[index + 1 :])
            start, ticks = timeline.end, motion.least if index else left - later
            latest = None if step.until is None or self._is_untimed else left - later
            if self._heeds_tracks(move):
                moves = motion.least > 0
                motion = self._deconflict(move, motion, start, (ticks, latest), last_moved)
                ticks, last_moved = motion.least, move if moves else last_moved
            else:
                last_moved = None
                if self._setting.mission.world.moving and ticks > motion.least:
                    motion = self._keep_watch(move, start, ticks - motion.least, latest)
                    ticks = motion.least
            lights = (None, None) if index else (act.colours, fade)
            timeline = timeline.append(move, motion, ticks, *lights)
            self.slowdowns.note(move, motion, start.time, timeline.end.time)
            motions[index], left = motion, left - ticks
        return before._replace(timeline=timeline, last_moved=last_moved), motions

    def _heeds_tracks(self, move: Move) -> bool:
        """Whether a segment must avoid known tracks. Drones that fly by their scans know none."""
        mission = self._setting.mission
        is_sensed = mission.sensing and isinstance(move, Travel) and move.must_be_rigid
        return bool(mission.world.moving) and not is_sensed

    def _plan(self, move: Move, start: FleetState) -> Motion:
        """A segment may be tried at several times and speeds, and is routed once."""
        mission, heeds_tracks = self._setting.mission, self._heeds_tracks(move)
        is_tried_once = mission.vehicle.is_ideal and not (heeds_tracks and isinstance(move, Travel))
        if is_tried_once or (mission.world.moving and not heeds_tracks):
            return self._planners.plan(move, start)
        is_homing = isinstance(move, Reshape) and move.own_pads
        key = move, start.own_pads.tobytes() if is_homing else b""
        if key not in self._routed:
            self._routed[key] = self._planners.plan(move, start)
        return self.slowdowns.apply(move, self._routed[key])

    def _keep_watch(self, move: Move, start: FleetState, spare: int, latest: int | None) -> Motion:
        """A sensed segment with time to spare. Slowed evenly, it would meet what it had dodged."""
        assert isinstance(move, Travel)
        motion = self._planners.trip(move).sensed(move, start.time, spare)
        if latest is not None and motion.least > latest:
            raise NoFlightError(
                "The leader has left the goal to dodge a moving obstacle when its time is up. "
                f"Give 'until: {start.time + motion.least * TICK:g}', or another goal."
            )
        return motion

    def _deconflict(
        self,
        move: Move,
        motion: Motion,
        start: FleetState,
        ticks: tuple[int, int | None],
        last_moved: Move | None,
    ) -> Motion:
        """`ticks` are those that the segment is to fill, and the most that it may take."""
        asked, latest = ticks
        earliest = math.ceil((self._not_before.get(move, 0.0) - start.time) / TICK)
        window = Window(start.time, asked, min(earliest, latest or earliest), latest)
        detour = None
        if motion.least and isinstance(move, Travel | Reshape):
            detour = partial(self._detour, move, motion)
        try:
            return self._timetable.fit(motion, window, np.argsort(start.slots), detour)
        except ObstructedError as error:
            error.cause = last_moved
            raise

    def _detour(
        self, move: Travel | Reshape, first: Motion, closed: Pieces, aside: Floats
    ) -> Motion:
        return self.slowdowns.apply(move, self._planners.detour(move, first, closed, aside))

    def _ticks(self, before: Sequence, act: Act, least: int, unasked: int) -> int:
        """How many ticks a step takes: those nearest to the time that it asks for, if it does."""
        now = before.timeline.end.time
        if self._is_untimed and (least or act.step.until is not None):
            return unasked
        if act.step.until is not None:
            key, asked, since = "until", act.step.until, now
        elif act.step.seconds is not None:
            key, asked, since = "seconds", act.step.seconds, 0.0
        else:
            return unasked
        ticks = round((asked - since) / TICK)
        if ticks < least:
            waited = sum(step["waited_s"] for step in before.steps) if key == "until" else 0
            after = f", after {waited:g} s of waiting for moving obstacles," if waited else ""
            raise TooSoonError(
                f"'{key}: {asked:g}' is too soon for {act.label}, which begins at "
                f"{now:g} s{after} and needs {least * TICK:.10g} s. "
                f"{_vehicle_note(self._setting.mission.vehicle)}"
                f"The least that works is '{key}: {since + least * TICK:.10g}'."
            )
        if now + ticks * TICK > LONGEST:
            raise InputError(
                f"With '{key}: {asked:g}' in {act.label}, the flight lasts over a day."
            )
        return ticks


def _vehicle_note(vehicle: Vehicle) -> str:
    if vehicle.is_ideal:
        return ""
    return (
        f"That is for the vehicle '{vehicle.name}'. If yours tracks better, give it as 'vehicle', "
        "such as 'vehicle: show-drone'. "
    )
