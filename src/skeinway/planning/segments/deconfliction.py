"""Fitting a planned move between moving obstacles: as it is, later, slower, or by another way.

Moves are planned among the still obstacles, and only their clock is changed here. Where no pace
will do, the place of the meeting is closed like a still obstacle, and the move is planned again.
The check has the last word on every attempt.
"""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeAlias

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.curves import Curve
from skeinway.core.errors import NoFlightError
from skeinway.core.flights.arrays import arrays_of
from skeinway.core.flights.flight import Flight
from skeinway.core.motion import TICK
from skeinway.planning.script.segments import Segment
from skeinway.planning.segments.primitives import (
    PlannedSegment,
    PlanningContext,
    pad_with_shifts,
)
from skeinway.planning.segments.synchronised import straight_motion
from skeinway.trajectory.clocks import smoothed_clock
from skeinway.trajectory.detours import BERTH, clear_of, closure, steps_aside
from skeinway.trajectory.jerk_limiting import averaging_ticks, peak_jerk
from skeinway.trajectory.velocity_tuning import (
    Conflict,
    Hazards,
    SweptVolumes,
    swept_volumes,
    tune_velocity,
)
from skeinway.verify.check import first_encounter
from skeinway.verify.verdict import Violation
from skeinway.world.dynamic.arrays import dynamic_arrays
from skeinway.world.geometry.convex_pieces import Pieces, gathered
from skeinway.world.geometry.to_pieces import pack

Detour: TypeAlias = Callable[[Pieces, Floats], PlannedSegment]
"""Plans a move again: round some further still pieces, and after a straight step aside, (3,)."""

_PATIENCE = 4.0, 15.0, 60.0
"""Seconds of waiting that every way is tried with, before any is tried with more."""
_LONGEST_WAIT = 3600.0
_LAPS = 4
"""How many laps of a repeating track a fleet waits for a gap."""
_MOST_DETOURS = 6
_MOST_REFUGES = 4
_ROUNDED_UP = 8
"""Ticks longer that a fleet waits at its start, if that spares it a change of pace on the way."""
_ACCELERATION_SHARE = 0.985
_GENTLER = 1.25, 1.6, 2.5
"""Times its ticks. A move that uses all of a limit on jerk has none left for a change of pace."""


class Window(NamedTuple):
    """When a move is to be flown. Ticks count from its beginning."""

    begin: float
    """Seconds."""
    asked: int
    """The ticks that it is to fill, by slowing evenly if it can."""
    earliest: int = 0
    """It is not to end sooner, whatever it has to wait."""
    latest: int | None = None


class ObstructedError(NoFlightError):
    """A move meets a moving obstacle at any pace and by any way that was tried."""

    def __init__(self, violation: Violation, remedy: str, swept: float | None) -> None:
        super().__init__(f"{violation.describe()} {remedy}")
        self.swept = swept
        """If the fleet has nowhere to wait, a time after which it might arrive where it starts."""
        self.cause: Segment | None = None
        """The segment that took it there."""


class _Way(NamedTuple):
    planned: PlannedSegment
    ticks: int
    """How long its curves last."""
    flight: Flight
    volumes: SweptVolumes


class Deconflictor:
    def __init__(self, context: PlanningContext) -> None:
        self._context, self._world = context, context.mission.world
        self._clearance = context.mission.limits.clearance
        self._pace = context.top_pace.share(1.0, _ACCELERATION_SHARE)

    @cached_property
    def hazards(self) -> Hazards:
        groups, nominal = self._world.traffic, self._context.script.nominal
        obstacles = [obstacle for group in groups for obstacle in group.obstacles]
        keep = np.repeat(
            [group.clearance(self._context.mission.limits) + group.rounding for group in groups],
            [len(group.movers.owner) for group in groups],
        )
        keep += (
            nominal.total
            + self._context.script.tracking_room
            + self._context.pace.acceleration * TICK**2 / 8
        )
        movers = groups[0].movers if len(groups) == 1 else dynamic_arrays(obstacles)
        return Hazards(movers, keep, float(keep.max()))

    def fit(
        self, planned: PlannedSegment, window: Window, drones: Ints, detour: Detour | None
    ) -> PlannedSegment:
        """A motion that is safe from `window.begin`, and lasts for exactly its `least` ticks.

        `drones` has the drone in each slot, for the message of an ObstructedError.
        """
        ticks = max(window.asked, planned.least)
        if not ticks:
            return planned
        stay = window.earliest - ticks if planned.least else 0
        plain = pad_with_shifts(self._context, planned.curves(ticks), (0, stay))
        violation = self._encounter(plain, window.begin, drones)
        if violation is None:
            return _fixed(planned, plain, ticks, None)
        if not planned.least:
            remedy = "Shorten the step, or have the fleet stay elsewhere."
            raise ObstructedError(violation, remedy, violation.end_s)
        longest, conflicts = self._longest_wait(window.begin), []
        for attempt in self._attempts(planned, window, detour, longest):
            if isinstance(attempt, Conflict):
                conflicts.append(attempt)
            elif self._is_safe(attempt.curves(attempt.least), window.begin, drones):
                return attempt
        swept = conflicts[0].swept if conflicts else None
        remedy = _remedy(window, detour is not None, longest if swept is None else None)
        after = None if swept is None else window.begin + (swept + 1) * TICK
        raise ObstructedError(violation, remedy, after)

    def _longest_wait(self, begin: float) -> float:
        """Seconds after which waiting brings nothing new."""
        movers = self.hazards.movers
        left = max(movers.arrays.spans.max() - begin, 0.0) + _LAPS * movers.laps.max()
        return min(float(left) + _PATIENCE[1], _LONGEST_WAIT)

    def _attempts(
        self, planned: PlannedSegment, window: Window, detour: Detour | None, longest: float
    ) -> Iterator[PlannedSegment | Conflict]:
        """Motions to try, the better first, and the conflict that ends each way's search."""
        spare, way = window.asked - planned.least, self._way(planned, planned.least)
        if spare > 0:  # If it can, a step keeps the time that it asks for.
            strict = window._replace(latest=window.asked)
            for ticks in (
                planned.least + spare * 3 // 4,
                planned.least + spare // 2,
                planned.least,
            ):
                yield from self._paced(self._way(planned, ticks), strict, 0.0)[0]
        swept = yield from self._with_detours(way, window, detour, np.zeros(3), longest)
        if self._context.mission.limits.jerk:
            yield from self._paced(way, window, longest, is_steady=True)[0]
            for factor in _GENTLER:
                gentler = self._way(planned, math.ceil(factor * planned.least))
                yield from self._paced(gentler, window, longest)[0]
        if swept is None or detour is None:
            return
        for aside, refuge in islice(self._refuges(way, window, detour, swept), _MOST_REFUGES):
            yield from self._with_detours(refuge, window, detour, aside, longest)

    def _with_detours(
        self, way: _Way, window: Window, detour: Detour | None, aside: Floats, longest: float
    ) -> Generator[PlannedSegment | Conflict, None, int | None]:
        """Attempts along a way and its detours. Returns the `swept` of the way's conflict."""
        ways, closed, swept = [way], pack(()), None
        starts, ends = _ends(way.flight)
        ends = np.vstack([ends, *way.flight.positions(way.planned.passes * way.ticks * TICK)])
        while True:
            plans, conflict = self._paced(ways[-1], window, _PATIENCE[0])
            yield from plans
            if detour is None or conflict is None or len(ways) > _MOST_DETOURS:
                break
            time, berth = window.begin + conflict.tick * TICK, len(ways) * BERTH
            more = closure(self.hazards, conflict.body, time, berth, self._clearance)
            more = clear_of(more, np.vstack([starts + aside, ends]), self._clearance)
            if not len(more.owner):
                break
            closed = gathered([closed, more])
            try:
                planned = detour(closed, aside)
            except NoFlightError:
                break
            ways.append(self._way(planned, planned.least))
        for patience in [*(each for each in _PATIENCE[1:] if each < longest), longest]:
            for each in ways:
                plans, conflict = self._paced(each, window, patience)
                yield from plans
                if conflict is not None and patience == longest:
                    swept = conflict.swept if each is way else swept
                    yield conflict
        return swept

    def _refuges(
        self, way: _Way, window: Window, detour: Detour, swept: int
    ) -> Iterator[tuple[Floats, _Way]]:
        """Steps aside to where the fleet can stay past the tick `swept`, each with a way on."""
        starts = _ends(way.flight)[0]
        stay = Window(window.begin, 0, swept + round(_PATIENCE[0] / TICK))
        unit = self.hazards.reach + np.ptp(starts, axis=0).max() / 2
        for aside in steps_aside(self._context.pace, unit):
            step = straight_motion(self._context, starts, starts + aside)
            if self._paced(self._way(step, step.least), stay, 0.0)[1] is None:
                with suppress(NoFlightError):
                    planned = detour(pack(()), aside)
                    yield aside, self._way(planned, planned.least)

    def _paced(
        self, way: _Way, window: Window, patience: float, *, is_steady: bool = False
    ) -> tuple[Iterator[PlannedSegment], Conflict | None]:
        """A way with the least waiting, or else what stands in it."""
        least = max(window.asked, window.earliest)
        delay = max(least - way.ticks, 0) + math.ceil(patience / TICK)
        if window.latest is not None:
            delay = min(delay, window.latest - way.ticks - 1)
        clock = tune_velocity(
            way.volumes, self.hazards, window.begin, least, max(delay, 0), is_steady=is_steady
        )
        if isinstance(clock, Conflict):
            return iter(()), clock
        plans = self._on_clock(way, clock, least)
        return (each for each in plans if each.least <= (window.latest or math.inf)), None

    def _on_clock(self, way: _Way, clock: Floats, least: int) -> Iterator[PlannedSegment]:
        """First with all the waiting done at the start, which leaves the curves as they are."""
        flight, lost = way.flight, int(np.searchsorted(clock, way.ticks)) - way.ticks
        for wait in (lost, lost + _ROUNDED_UP):
            curves = [flight.curve(slot) for slot in range(flight.drones)]
            curves = pad_with_shifts(self._context, curves, (wait, least - wait - way.ticks))
            yield _fixed(way.planned, curves, way.ticks, np.arange(-wait, way.ticks + 1.0))
        for each in self._calm_clocks(flight, clock):
            tracks = self._context.between_rests(_on_times(flight, each))
            curves = [self._context.refit(track.copy()) for track in tracks.swapaxes(0, 1)]
            yield _fixed(way.planned, curves, way.ticks, each)

    def _calm_clocks(self, flight: Flight, clock: Floats) -> Iterator[Floats]:
        """The clock smoothed until it keeps the jerk; then as it is, unless that is a limit."""
        for reach in range(2 * averaging_ticks(self._pace) + 1):
            smooth = smoothed_clock(clock, reach)
            if peak_jerk(_on_times(flight, smooth)) <= self._pace.jerk:
                yield smooth
                if not reach:
                    return
                break
        if self._context.mission.limits.jerk is None:
            yield clock

    def _way(self, planned: PlannedSegment, ticks: int) -> _Way:
        flight = Flight.from_curves(planned.curves(ticks))
        return _Way(planned, ticks, flight, swept_volumes(arrays_of(flight), self._pace))

    def _encounter(self, curves: list[Curve], begin: float, drones: Ints) -> Violation | None:
        flight = Flight.from_curves(curves, [f"drone_{drone + 1}" for drone in drones.tolist()])
        later, limits = replace(flight, spans=flight.spans + begin), self._context.mission.limits
        nominal, room = self._context.script.nominal, self._context.script.tracking_room
        return first_encounter(
            later, self._world, limits, nominal.rounding + nominal.tracking + room
        )

    def _is_safe(self, curves: list[Curve], begin: float, drones: Ints) -> bool:
        return not (
            self._encounter(curves, begin, drones)
            or self._context.first_violation(curves, is_aloft=False)
        )


def _ends(flight: Flight) -> Floats:
    """Where each drone begins and ends, (2, drone, 3)."""
    return np.array(
        [flight.controls[flight.first[:-1], 0], flight.controls[flight.first[1:] - 1, 3]]
    )


def _on_times(flight: Flight, clock: Floats) -> Floats:
    """The tracks, (tick, drone, 3), that fly a move by a clock."""
    return flight.positions(np.pad(clock, 1, mode="edge") * TICK)


def _fixed(
    planned: PlannedSegment, curves: list[Curve], ticks: int, clock: Floats | None
) -> PlannedSegment:
    """A motion of `ticks`, flown as these curves. `clock` has its progress at their first ticks."""
    whole, slot_history = round(curves[0].knots[-1] / TICK), planned.slot_history
    if slot_history is not None and (clock is not None or whole > ticks):
        clock = np.arange(ticks + 1.0) if clock is None else clock
        instants = np.linspace(0, whole, math.ceil(len(slot_history) * whole / ticks))
        shares = np.interp(instants, np.arange(len(clock)), clock).clip(0) / ticks
        shares[-1] = 1.0
        slot_history = slot_history[np.rint(shares * (len(slot_history) - 1)).astype(np.int64)]
    passes = planned.passes * ticks
    if clock is not None:
        passes = np.interp(passes, clock, np.arange(len(clock)))
    return replace(
        planned,
        passes=passes / whole,
        least=whole,
        curves=lambda _: curves,
        slot_history=slot_history,
        waited=whole - ticks,
    )


def _remedy(window: Window, has_detours: bool, longest: float | None) -> str:
    ways = ", by any way that was tried" if has_detours else ""
    if window.latest is not None:
        return f"There is no way past it in time{ways}. Give a later 'until', or move the step."
    if longest is None:
        return (
            f"The fleet can neither get past it nor wait safely{ways}. "
            "Begin the step at another place or time."
        )
    return (
        f"Waiting up to {longest:.0f} s does not get the fleet past{ways}. "
        "Move the step, or the obstacle's track."
    )
