"""A planned move, and the moves that need no route."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.curves import Curve, concatenate
from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.flights.flight import Flight
from skeinway.core.motion import Pace, duration_in_ticks, resample, ticks_for, time_scale
from skeinway.core.progress import Progress
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.core.vectors import Vec, as_vec
from skeinway.core.vehicle import Vehicle
from skeinway.mission.model import Mission
from skeinway.planning.script.formation_state import LEVEL
from skeinway.planning.script.margins import Margins
from skeinway.planning.script.segments import Rest, Rotation, Script, Vertical
from skeinway.planning.script.vehicle_pace import (
    LAYER_ACCELERATION,
    briskest_pace,
    handover_speed,
    layer_room,
)
from skeinway.planning.segments.metrics import Leg, Measures
from skeinway.trajectory.cubic_fit import Envelope, fit
from skeinway.trajectory.synchronised import circling, least_ticks, rotate_about_leader, straight
from skeinway.trajectory.takeoff_landing import ascent
from skeinway.trajectory.time_parameterisation import slowed_clock
from skeinway.verify.check import check
from skeinway.verify.verdict import Kind, Violation

DRIFT_SHARE = 0.3
"""The share of the fit tolerance that a track's spline may use. The rest is for the fit."""

_PLANNING_SHARE = 0.99, 0.97
"""The shares of the speeds and of the acceleration that tracks use. The rest is for the fit."""
_CRUISE = 1.5
"""A straight move that is slowed keeps so many times more of its speed, which is harmless."""
_FITTING_SHARE = 0.998, 0.995
_EVERYWHERE = (-np.inf, -np.inf, -np.inf), (np.inf, np.inf, np.inf)

_MOST_LEVEL_CUBICS = 4369
"""What Skybrush's 65,535 bytes hold, at 15 for a cubic that moves on two axes."""


class Retimed(NamedTuple):
    """The fields of a `PlannedSegment` that change with its pace."""

    least: int
    curves: Callable[[int], list[Curve]]
    clock: Floats | None = None


@dataclass(frozen=True, eq=False)
class PlannedSegment:
    """A planned move. Its slots are numbered as the slots are at its start."""

    least: int
    """The fewest ticks that it takes."""
    curves: Callable[[int], list[Curve]]
    """Given at least that many ticks, the curve of the drone that starts in each slot."""
    measures: Measures
    slot_history: Ints | None = None
    """(sample, slot): the slot that each drone is in at even intervals, where drones may swap."""
    slots: Ints | None = None
    """(slot,): the slot that each slot ends in, where that is not its own number."""
    leg: Leg | None = None
    waited: int = 0
    """The ticks that it loses to moving obstacles, by standing or slowing."""
    retime: Callable[[Floats], Retimed] | None = None
    """Flies it at no more than some shares of its speed, (tick,). If None, it is slowed evenly."""
    clock: Floats | None = None
    """Once it is retimed, the ticks as planned that it has flown by each of its own."""


@dataclass(frozen=True, eq=False)
class PlanningContext:
    """What every move of one plan is planned with."""

    mission: Mission
    script: Script
    progress: Progress

    @property
    def top_pace(self) -> Pace:
        return briskest_pace(self.mission.limits, self.mission.vehicle)

    @property
    def pace(self) -> Pace:
        return self.top_pace.share(*_PLANNING_SHARE)

    @property
    def _fitting_pace(self) -> Pace:
        return self.top_pace.share(*_FITTING_SHARE)

    def fit_tracks(
        self, tracks: Floats, ticks: int, margins: Margins, box: tuple[Vec, Vec] = _EVERYWHERE
    ) -> list[Curve]:
        """Few cubics for each of some tracks, (tick, n, 3), slowed to last so many ticks."""
        envelope = Envelope((1 - DRIFT_SHARE) * margins.fit_tolerance, self._fitting_pace, *box)
        curves = []
        for index, track in enumerate(tracks.swapaxes(0, 1)):
            self.progress("Fitting curves", index / tracks.shape[1])
            curves.append(fit(time_scale(np.ascontiguousarray(track), ticks), envelope))
        self.progress("Fitting curves", 1.0)
        return curves

    def along(
        self, tracks: Floats, curves: Callable[[Floats, int], list[Curve]], measures: Measures
    ) -> PlannedSegment:
        """The motion of some tracks, (tick, ...). `curves` fits such tracks to so many ticks."""

        def retime(rates: Floats) -> Retimed:
            clock = slowed_clock(rates, self.pace)
            return Retimed(len(clock), lambda ticks: curves(resample(tracks, clock), ticks), clock)

        return PlannedSegment(
            duration_in_ticks(tracks), partial(curves, tracks), measures, retime=retime
        )

    def refit(self, track: Floats) -> Curve:
        """Cubics for points, (tick, 3), of a fitted curve. The first fit used up the tolerance."""
        box = as_vec(track.min(axis=0)), as_vec(track.max(axis=0))
        return fit(track, Envelope(self.script.minimum.fit_tolerance, self._fitting_pace, *box))

    def first_violation(self, curves: list[Curve], *, is_aloft: bool = True) -> Violation | None:
        """What one move alone would break among the still obstacles, however slowly it is flown."""
        world, limits = self.mission.world.still, self.mission.limits
        rounding = self.script.minimum.rounding + self.script.minimum.tracking * is_aloft
        verdict = check(Flight.from_curves(curves), world, limits, rounding=rounding)
        return next((each for each in verdict.violations if each.kind != Kind.ENDURANCE), None)


def rest(context: PlanningContext, segment: Rest) -> PlannedSegment:
    return straight_motion(context, segment.slots, segment.slots)


def straight_motion(
    context: PlanningContext, starts: Floats, ends: Floats, slots: Ints | None = None
) -> PlannedSegment:
    """Every drone flies straight from its start to its end, in step with the others."""
    length = float(np.linalg.norm(ends - starts, axis=1).mean())

    def retime(rates: Floats) -> Retimed:
        rate = float(rates.min())
        pace = context.pace.share(min(_CRUISE * rate, 1.0), rate**2)
        return Retimed(least_ticks(ends - starts, pace), partial(straight, starts, ends, pace))

    least, curves, _ = retime(np.ones(1))
    measures = Measures("straight" if length else "rest", length)
    return PlannedSegment(least, curves, measures, slots=slots, retime=retime)


def vertical(context: PlanningContext, segment: Vertical) -> PlannedSegment:
    limits, vehicle = context.mission.limits, context.mission.vehicle
    rises = np.column_stack([(segment.slots - segment.pads)[:, 2], segment.slots[:, 2]])
    kinds, layer = np.unique(rises, axis=0, return_inverse=True)
    heights, levels = kinds.T
    box = (0.0, 0.0, 0.0), (0.0, 0.0, float(heights[-1]))
    pace = context.pace.isotropic()
    pace = pace._replace(climb=context.pace.upward) if segment.upward else pace
    is_layered = closest_pair(segment.pads * LEVEL)[0] < limits.separation
    if is_layered and not vehicle.is_ideal:
        pace = pace._replace(acceleration=min(pace.acceleration, LAYER_ACCELERATION))
    if is_layered and segment.upward and vehicle.takeoff_height:
        pace = pace._replace(climb=min(pace.climb, handover_speed(vehicle)))

    def retime(rates: Floats) -> Retimed:
        """The firmware's own climb cannot be slowed, so the layers also leave more room."""
        rate = float(rates.min())
        spread = _layer_spread(context, segment, rate) if is_layered else 0.0
        slower = pace.share(math.sqrt(rate), rate**2)
        altitudes = ascent(heights, slower, limits.min_altitude, spread * (levels.max() - levels))
        tracks = (altitudes if segment.upward else altitudes[::-1])[..., None] * (0.0, 0.0, 1.0)
        wait = _takeoff_wait(altitudes, vehicle) if segment.upward else 0

        def curves(ticks: int) -> list[Curve]:
            layers = context.fit_tracks(tracks, ticks - wait, context.script.minimum, box)
            layers = pad_with_shifts(context, layers, (wait, 0))
            return [layers[k].moved(pad) for k, pad in zip(layer, segment.pads, strict=True)]

        return Retimed(wait + duration_in_ticks(tracks), curves)

    least, curves, _ = retime(np.ones(1))
    return PlannedSegment(
        least, curves, Measures("vertical", float(heights[layer].mean())), retime=retime
    )


def _layer_spread(context: PlanningContext, segment: Vertical, rate: float) -> float:
    """By what share the layers are farther apart on the way than in their slots."""
    limits, room = (
        context.mission.limits,
        layer_room(context.mission.vehicle, upward=segment.upward),
    )
    if not room:
        return 0.0
    across = closest_pair(segment.pads * LEVEL)[0]
    closest = closest_pair(limits.squashed(segment.slots))[0]
    wanted = limits.separation + room / rate
    return max(math.sqrt((wanted**2 - across**2) / max(closest**2 - across**2, 1e-6)) - 1.0, 0.0)


def _takeoff_wait(altitudes: Floats, vehicle: Vehicle) -> int:
    """The ticks on the pads that leave the firmware the time for its own take-off."""
    is_up = altitudes.max(axis=1) >= vehicle.takeoff_height
    if not (vehicle.takeoff_height and is_up.any()):
        return 0
    return max(ticks_for(vehicle.takeoff_lead) - (int(is_up.argmax()) - 2), 0)


def with_shifts(
    context: PlanningContext, planned: PlannedSegment, before: Floats, after: Floats
) -> PlannedSegment:
    """A motion between two straight moves of the whole fleet, each (3,)."""
    if not (before.any() or after.any()):
        return planned
    first, last = (least_ticks(shift[None], context.pace) for shift in (before, after))

    def curves(ticks: int) -> list[Curve]:
        middles = planned.curves(ticks - first - last)
        return pad_with_shifts(context, middles, (first, last), (before, after))

    slot_history = planned.slot_history
    if slot_history is not None:
        samples = [
            round(ticks * (len(slot_history) - 1) / planned.least) for ticks in (first, last)
        ]
        slot_history = np.pad(slot_history, (samples, (0, 0)), mode="edge")
    extra = float(np.linalg.norm(before) + np.linalg.norm(after))
    measures = planned.measures._replace(length=planned.measures.length + extra)
    leg = planned.leg and replace(planned.leg, length=planned.leg.length + extra, measures=measures)
    least = first + planned.least + last
    return replace(
        planned,
        least=least,
        curves=curves,
        measures=measures,
        slot_history=slot_history,
        leg=leg,
        retime=None,
    )


def pad_with_shifts(
    context: PlanningContext,
    curves: list[Curve],
    ticks: tuple[int, int],
    shifts: tuple[Floats | float, Floats | float] = (0.0, 0.0),
) -> list[Curve]:
    """Curves between two shifts of the whole fleet, or two rests, where their ticks are above 0."""
    starts = np.array([curve.controls[0, 0] for curve in curves])
    ends = np.array([curve.controls[-1, 3] for curve in curves])
    parts = [curves]
    if ticks[0] > 0:
        parts.insert(0, straight(starts - shifts[0], starts, context.pace, ticks[0]))
    if ticks[1] > 0:
        parts.append(straight(ends, ends + shifts[1], context.pace, ticks[1]))
    return list(map(concatenate, zip(*parts, strict=True)))


def rotation(context: PlanningContext, segment: Rotation) -> PlannedSegment:
    radii = np.hypot(*segment.start.offsets.T[:2])
    if radii.max() * abs(segment.angle) < 1e-6:
        return rest(context, Rest(segment.start.slots))
    margins = context.script.minimum
    track = circling(
        radii.max(), segment.angle, context.pace, DRIFT_SHARE * context.script.nominal.fit_tolerance
    )

    def curves(ticks: int) -> list[Curve]:
        turn = context.fit_tracks(track[:, None], ticks, margins)[0]
        if len(turn.controls) > _MOST_LEVEL_CUBICS:
            raise InputError("The spin is too long for a drone's memory. Spin it less far.")
        return rotate_about_leader(*segment.start, turn)

    if violation := context.first_violation(curves(0)):
        raise NoFlightError(
            f"The spin has no room. Counting from its start, {violation.describe()} "
            "Move the formation away first, or spin it less far."
        )
    turning = np.mean(np.divide(math.degrees(1), radii, out=0 * radii, where=radii > 1e-6))
    measures = Measures("rigid", float(radii.mean()) * abs(segment.angle), float(turning))
    return PlannedSegment(duration_in_ticks(track), curves, measures)
