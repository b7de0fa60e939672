"""Carrying out a mission's acts in order, and keeping track of which drone is in which slot."""

import math
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from skeinway.core.arrays import Colours, Floats
from skeinway.core.curves import Curve, joined
from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.flight import Flight
from skeinway.core.lights import Cue
from skeinway.core.motion import LONGEST, TICK
from skeinway.core.vehicle import Vehicle
from skeinway.fleet.matching import match
from skeinway.mission.leg_heights import leg_floors, plan_highest, stays_high
from skeinway.mission.legs import Leg, Measures
from skeinway.mission.lighting import Lighting
from skeinway.mission.model import Fly, Step
from skeinway.mission.motions import Motion, Setting, rest, rotation, straight_motion, vertical
from skeinway.mission.moves import Act, Move, Reshape, Rest, Rotation, Travel, Vertical
from skeinway.mission.slowdowns import Slowdowns
from skeinway.mission.timetable import ObstructedError, Timetable, Window
from skeinway.mission.travel import Trip
from skeinway.routing.planners import PolicySource
from skeinway.world.solids import Pieces

_STILL_FADE = 1.0
"""Seconds in which colours change by default in a step that does not move."""
_MOST_RETRIES = 8
"""How often earlier steps are delayed for the sake of one step."""
_STATE = "_slots", "_pads", "_curves", "_lighting", "_time", "_cues", "_moved", "legs", "steps"
"""The attributes that acts change."""


class TooSoonError(InputError):
    """A step asks for less time than it needs."""


class Performance:
    def __init__(self, setting: Setting, planner: str, policies: PolicySource) -> None:
        self._setting, self._planner, self._policies = setting, planner, policies
        drones = len(setting.mission.offsets)
        self._slots = self._pads = np.arange(drones)
        self._curves: list[list[Curve]] = []
        """For each move, each drone's."""
        self._lighting = Lighting(setting.itinerary.colours)
        self._time = 0.0
        self._cues: list[Cue] = []
        self._timetable = Timetable(setting)
        self._routed: dict[tuple[Move, bytes], Motion] = {}
        self._floors: dict[Move, float] = {}
        """The least altitude that each routed move keeps."""
        self._not_before: dict[Move, float] = {}
        """The times before which some moves are not to end."""
        self._moved: list[Move] = []
        """The timetabled moves, since the last other one, that took the fleet anywhere."""
        self.legs: list[Leg] = []
        self.steps: list[dict[str, Any]] = []
        self.slowdowns = Slowdowns()
        self._is_untimed = False
        self._beginning = {name: copy(getattr(self, name)) for name in _STATE}

    def trip(self, move: Travel | Reshape, planner: str) -> Trip:
        floor = self._floors.get(move, self._floors_for(move)[0])
        return Trip(self._setting, move.start, move.end, planner, self._policies, floor)

    def _floors_for(self, move: Travel | Reshape) -> list[float]:
        mission = self._setting.mission
        ends, limits = (move.start.slots, move.end.slots), mission.limits
        return leg_floors(mission.world, ends, limits.min_altitude, limits.ceiling)

    def _highest(self, move: Travel | Reshape, plan: Callable[[], Motion]) -> Motion:
        """A move as high over a terrain as its lower end, or else as high as a route allows."""

        def plan_at(floor: float) -> Motion:
            self._floors[move] = floor
            return plan()

        return plan_highest(self._setting.mission.world, self._floors_for(move), plan_at)

    def perform_all(self, *, untimed: bool = False) -> None:
        """Carry out every act. Where the fleet would be hit as it waits, it arrives there later.

        It may be done again, with further slowdowns. `untimed` leaves out every `until`, and the
        `seconds` of each step that moves.
        """
        vars(self).update({name: copy(value) for name, value in self._beginning.items()})
        self._not_before, self._is_untimed = {}, untimed
        acts, furthest = self._setting.itinerary.acts, 0
        states: list[dict[str, Any]] = []
        errors: list[ObstructedError] = []
        while len(states) < len(acts):
            states.append({name: copy(getattr(self, name)) for name in _STATE})
            try:
                self._perform(acts[len(states) - 1])
            except ObstructedError as error:
                errors.append(error)
                if error.swept is None or not self._moved or len(errors) > _MOST_RETRIES:
                    raise errors[0] from None
                self._not_before[self._moved[-1]] = error.swept
                index = next(n for n, act in enumerate(acts) if self._moved[-1] in act.moves)
                furthest = max(furthest, len(states))
                vars(self).update(states[index])
                del states[index:]
            except InputError:
                if errors:  # It was only the later arrival that left a step too little time.
                    raise errors[0] from None
                raise
            if len(states) >= furthest:
                errors.clear()

    def _perform(self, act: Act) -> None:
        begin, step = self._time, act.step
        try:
            first, *others = self._flown(act)
        except NoFlightError as error:
            error.args = (f"In {act.label}: {error}",)
            raise
        name = step.name or type(step).__name__.lower()
        self._cues.append(Cue(name, begin))
        waited = sum(motion.waited for motion in (first, *others)) * TICK
        times = {"start_s": begin, "end_s": self._time, "waited_s": waited}
        measures = reduce(Measures.then, [motion.measures for motion in others], first.measures)
        self.steps.append({"name": name} | times | measures.as_dict())
        if isinstance(step, Fly) and first.leg:
            self.legs.append(first.leg)

    def _flown(self, act: Act) -> list[Motion]:
        step = act.step
        motions = [self._planned(move, isinstance(step, Fly)) for move in act.moves]
        is_still = motions[0].least == 0
        fade = _STILL_FADE if step.fade is None and is_still else step.fade
        least = sum(motion.least for motion in motions)
        unasked = round(fade / TICK) if is_still and fade and act.colours is not None else least
        left = self._ticks(act, least, unasked)
        for index, move in enumerate(act.moves):
            motion, later = motions[index], sum(each.least for each in motions[index + 1 :])
            ticks = motion.least if index else left - later
            latest = None if step.until is None or self._is_untimed else left - later
            if self._is_timetabled(move):
                motion = motions[index] = self._in_traffic(move, motion, ticks, latest)
                ticks = motion.least
            else:
                self._moved.clear()
                if self._setting.mission.world.moving and ticks > motion.least:
                    spare = ticks - motion.least
                    motion = motions[index] = self._on_watch(move, step, spare, latest)
                    ticks = motion.least
            self.slowdowns.note(move, motion, self._time, self._time + ticks * TICK)
            self._fly(motion, ticks, None if index else act.colours, None if index else fade)
            left -= ticks
        return motions

    def _is_timetabled(self, move: Move) -> bool:
        """Whether a move heeds known tracks. Drones that fly by their scans know none."""
        mission = self._setting.mission
        is_sensed = mission.sensing and isinstance(move, Travel) and move.must_be_rigid
        return bool(mission.world.moving) and not is_sensed

    def _on_watch(self, move: Move, step: Step, spare: int, latest: int | None) -> Motion:
        """A sensed move with time to spare. Slowed evenly, it would meet what it had dodged."""
        assert isinstance(move, Travel)
        motion = self._trip_of(move, isinstance(step, Fly)).sensed(move, self._time, spare)
        if latest is not None and motion.least > latest:
            raise NoFlightError(
                "The leader has left the goal to dodge a moving obstacle when its time is up. "
                f"Give 'until: {self._time + motion.least * TICK:g}', or another goal."
            )
        return motion

    def _trip_of(self, move: Travel, is_leg: bool) -> Trip:
        return self.trip(move, self._planner if is_leg else "search")

    def _planned(self, move: Move, is_leg: bool) -> Motion:
        """A move may be tried at several times and speeds, and is routed once."""
        if isinstance(move, Vertical) and move.upward:
            self._pads = self._slots
        mission = self._setting.mission
        is_timetabled = self._is_timetabled(move)
        is_tried_once = mission.vehicle.is_ideal and not (
            is_timetabled and isinstance(move, Travel)
        )
        if is_tried_once or (mission.world.moving and not is_timetabled):
            return self._motion(move, is_leg)
        is_homing = isinstance(move, Reshape) and move.own_pads
        key = move, self._pads[np.argsort(self._slots)].tobytes() if is_homing else b""
        if key not in self._routed:
            self._routed[key] = self._motion(move, is_leg)
        return self.slowdowns.apply(move, self._routed[key])

    def _in_traffic(self, move: Move, motion: Motion, ticks: int, latest: int | None) -> Motion:
        earliest = math.ceil((self._not_before.get(move, 0.0) - self._time) / TICK)
        window = Window(self._time, ticks, min(earliest, latest or earliest), latest)
        detour = None
        if motion.least and isinstance(move, Travel | Reshape):
            detour = partial(self._detour, move, motion)
        fitted = self._timetable.fit(motion, window, np.argsort(self._slots), detour)
        if motion.least:
            self._moved.append(move)
        return fitted

    def _detour(
        self, move: Travel | Reshape, first: Motion, closed: Pieces, aside: Floats
    ) -> Motion:
        trip = self.trip(move, "search").avoiding(closed, aside)
        if isinstance(move, Reshape):
            assert first.slots is not None
            motion = trip.reshape(first.slots, may_swap=not move.own_pads)
        elif first.leg is None or first.leg.track is None:
            motion = trip.travel(move)
        else:
            motion = trip.behind(move, first.leg)
        return self.slowdowns.apply(move, motion)

    def flight(self) -> Flight:
        if not self._time:  # A flight has at least one piece.
            self._fly(rest(self._setting, Rest(self._setting.itinerary.start.slots)), 1, None, None)
        flight = Flight.from_curves(
            list(map(joined, zip(*self._curves, strict=True))),
            origin=self._setting.mission.world.origin,
        )
        return replace(
            flight,
            lights=self._lighting.programs(),
            cues=tuple(self._cues),
            vehicle=self._setting.mission.vehicle,
        )

    def _ticks(self, act: Act, least: int, unasked: int) -> int:
        """How many ticks a step takes: those nearest to the time that it asks for, if it does."""
        if self._is_untimed and (least or act.step.until is not None):
            return unasked
        if act.step.until is not None:
            key, asked, before = "until", act.step.until, self._time
        elif act.step.seconds is not None:
            key, asked, before = "seconds", act.step.seconds, 0.0
        else:
            return unasked
        ticks = round((asked - before) / TICK)
        if ticks < least:
            waited = sum(step["waited_s"] for step in self.steps) if key == "until" else 0
            after = f", after {waited:g} s of waiting for moving obstacles," if waited else ""
            raise TooSoonError(
                f"'{key}: {asked:g}' is too soon for {act.label}, which begins at "
                f"{self._time:g} s{after} and needs {least * TICK:.10g} s. "
                f"{_vehicle_note(self._setting.mission.vehicle)}"
                f"The least that works is '{key}: {before + least * TICK:.10g}'."
            )
        if self._time + ticks * TICK > LONGEST:
            raise InputError(
                f"With '{key}: {asked:g}' in {act.label}, the flight lasts over a day."
            )
        return ticks

    def _motion(self, move: Move, is_leg: bool) -> Motion:
        match move:
            case Travel() if self._setting.mission.sensing:
                return self._highest(
                    move, lambda: self._trip_of(move, is_leg).sensed(move, self._time)
                )
            case Travel():
                return self._highest(move, lambda: self._trip_of(move, is_leg).travel(move))
            case Reshape():
                return self._reshape(move)
            case Rotation():
                return rotation(self._setting, move)
            case Vertical():
                return vertical(self._setting, move)
            case Rest():
                return rest(self._setting, move)

    def _reshape(self, move: Reshape) -> Motion:
        """Straight and synchronised where that verifies, and by the followers where it does not."""
        setting, starts, ends = self._setting, move.start.slots, move.end.slots
        setting.progress("Matching slots", 0.0)
        if move.own_pads:
            slots = self._pads[np.argsort(self._slots)]
        else:
            limits = setting.mission.limits
            slots = match(limits.squashed(starts), limits.squashed(ends))
        setting.progress("Matching slots", 1.0)
        motion = straight_motion(setting, starts, ends[slots], slots)
        is_high = stays_high(setting.mission.world, starts, ends[slots], self._floors_for(move))
        if not motion.least or (
            is_high and not setting.first_violation(motion.curves(motion.least))
        ):
            return motion
        may_swap = not move.own_pads
        return self._highest(
            move, lambda: self.trip(move, "search").reshape(slots, may_swap=may_swap)
        )

    def _fly(self, motion: Motion, ticks: int, colours: Colours | None, fade: float | None) -> None:
        """Add a motion to the drones' curves and lights. `colours` are those of its final slots."""
        lanes = (
            np.array([self._slots] * 2) if motion.lanes is None else motion.lanes[:, self._slots]
        )
        slots = np.arange(len(self._slots)) if motion.slots is None else motion.slots
        if ticks:
            curves = motion.curves(ticks)
            self._curves.append([curves[slot] for slot in self._slots.tolist()])
        seconds = ticks * TICK
        kept = self._lighting.colours[np.argsort(self._slots)]
        targets = kept if colours is None else colours[slots]
        fade = seconds if fade is None else min(fade, seconds)
        self._lighting.change(self._time, self._time + seconds, fade, targets, lanes)
        self._slots, self._time = slots[lanes[-1]], self._time + seconds


def _vehicle_note(vehicle: Vehicle) -> str:
    if vehicle.is_ideal:
        return ""
    return (
        f"That is for the vehicle '{vehicle.name}'. If yours tracks better, give it as 'vehicle', "
        "such as 'vehicle: show-drone'. "
    )
