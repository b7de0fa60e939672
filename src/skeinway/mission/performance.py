"""Carrying out a mission's acts in order, and keeping track of which drone is in which slot."""

from dataclasses import replace
from typing import Any

import numpy as np

from skeinway.core.curves import Curve, joined
from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.flight import Flight
from skeinway.core.lights import Cue
from skeinway.core.motion import LONGEST, TICK
from skeinway.fleet.matching import match
from skeinway.fleet.paint import Colours
from skeinway.mission.legs import Leg
from skeinway.mission.lighting import Lighting
from skeinway.mission.model import Fly
from skeinway.mission.motions import Motion, Setting, rest, rotation, straight_motion, vertical
from skeinway.mission.moves import Act, Move, Pose, Reshape, Rest, Rotation, Travel, Vertical
from skeinway.mission.travel import Trip
from skeinway.routing.planners import PolicySource

_STILL_FADE = 1.0
"""Seconds in which colours change by default in a step that does not move."""


class Performance:
    def __init__(self, setting: Setting, planner: str, policies: PolicySource) -> None:
        self._setting, self._planner, self._policies = setting, planner, policies
        drones = len(setting.mission.offsets)
        self._slots = self._pads = np.arange(drones)
        self._curves: list[list[Curve]] = [[] for _ in range(drones)]
        self._lighting = Lighting(setting.itinerary.colours)
        self._time = 0.0
        self._cues: list[Cue] = []
        self.legs: list[Leg] = []
        self.steps: list[dict[str, Any]] = []

    def trip(self, start: Pose, end: Pose, planner: str) -> Trip:
        return Trip(self._setting, start, end, planner, self._policies)

    def perform(self, act: Act) -> None:
        begin, step = self._time, act.step
        try:
            first, *others = (self._motion(move, isinstance(step, Fly)) for move in act.moves)
        except NoFlightError as error:
            error.args = (f"In {act.label}: {error}",)
            raise
        is_still = first.least == 0
        fade = _STILL_FADE if step.fade is None and is_still else step.fade
        least = sum(motion.least for motion in (first, *others))
        unasked = round(fade / TICK) if is_still and fade and act.colours is not None else least
        spare = self._ticks(act, least, unasked) - least
        self._fly(first, first.least + spare, act.colours, fade)
        for motion in others:
            self._fly(motion, motion.least, None, None)
        name = step.name or type(step).__name__.lower()
        self._cues.append(Cue(name, begin))
        self.steps.append(
            {"name": name, "start_s": begin, "end_s": self._time} | first.measures.as_dict()
        )
        if isinstance(step, Fly) and first.leg:
            self.legs.append(first.leg)

    def flight(self) -> Flight:
        if not self._time:  # A flight has at least one piece.
            self._fly(
                rest(self._setting, Rest(self._setting.itinerary.start.slots)),
                1,
                None,
                None,
            )
        flight = Flight.from_curves(
            list(map(joined, self._curves)), origin=self._setting.mission.world.origin
        )
        return replace(flight, lights=self._lighting.programs(), cues=tuple(self._cues))

    def _ticks(self, act: Act, least: int, unasked: int) -> int:
        """How many ticks a step takes: those nearest to the time that it asks for, if it does."""
        if act.step.until is not None:
            key, asked, before = "until", act.step.until, self._time
        elif act.step.seconds is not None:
            key, asked, before = "seconds", act.step.seconds, 0.0
        else:
            return unasked
        ticks = round((asked - before) / TICK)
        if ticks < least:
            raise InputError(
                f"'{key}: {asked:g}' is too soon for {act.label}, which begins at {self._time:g} s "
                f"and needs {least * TICK:.10g} s. "
                f"The least that works is '{key}: {before + least * TICK:.10g}'."
            )
        if self._time + ticks * TICK > LONGEST:
            raise InputError(
                f"With '{key}: {asked:g}' in {act.label}, the flight lasts over a day."
            )
        return ticks

    def _motion(self, move: Move, is_leg: bool) -> Motion:
        match move:
            case Travel():
                planner = self._planner if is_leg else "search"
                return self.trip(move.start, move.end, planner).travel(move, self._time)
            case Reshape():
                return self._reshape(move)
            case Rotation():
                return rotation(self._setting, move)
            case Vertical():
                if move.upward:
                    self._pads = self._slots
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
            squash = 1, 1, setting.mission.limits.downwash
            slots = match(starts / squash, ends / squash)
        setting.progress("Matching slots", 1.0)
        motion = straight_motion(setting, starts, ends[slots], slots)
        if not motion.least or not setting.first_violation(motion.curves(motion.least)):
            return motion
        return self.trip(move.start, move.end, "search").reshape(slots, may_swap=not move.own_pads)

    def _fly(self, motion: Motion, ticks: int, colours: Colours | None, fade: float | None) -> None:
        """Add a motion to the drones' curves and lights. `colours` are those of its final slots."""
        lanes = (
            np.array([self._slots] * 2) if motion.lanes is None else motion.lanes[:, self._slots]
        )
        slots = np.arange(len(self._slots)) if motion.slots is None else motion.slots
        if ticks:
            curves = motion.curves(ticks)
            for own, slot in zip(self._curves, self._slots.tolist(), strict=True):
                own.append(curves[slot])
        seconds = ticks * TICK
        kept = self._lighting.colours[np.argsort(self._slots)]
        targets = kept if colours is None else colours[slots]
        fade = seconds if fade is None else min(fade, seconds)
        self._lighting.change(self._time, self._time + seconds, fade, targets, lanes)
        self._slots, self._time = slots[lanes[-1]], self._time + seconds
