"""A planned move, and what every move is planned with."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.curves import Curve, concatenate
from skeinway.core.flights.flight import Flight
from skeinway.core.motion import Pace, duration_in_ticks, resample, time_scale
from skeinway.core.progress import Progress
from skeinway.core.vectors import Vec, as_vec
from skeinway.mission.model import Mission
from skeinway.planning.script.margins import Margins
from skeinway.planning.script.segments import Script
from skeinway.planning.script.vehicle_pace import (
    briskest_pace,
)
from skeinway.planning.segments.metrics import Leg, Measures
from skeinway.trajectory.clocks import slowed_clock
from skeinway.trajectory.cubic_fit import Envelope, fit
from skeinway.trajectory.jerk_limiting import end_jerk
from skeinway.trajectory.s_curve import JUMP
from skeinway.trajectory.synchronised import least_ticks, straight
from skeinway.verify.check import check
from skeinway.verify.verdict import Kind, Violation

DRIFT_SHARE = 0.3
"""The share of the fit tolerance that a track's spline may use. The rest is for the fit."""

_PLANNING_SHARE = 0.99, 0.97
"""The shares of the speeds and of the acceleration that tracks use. The rest is for the fit."""
_FITTING_SHARE = 0.998, 0.995
_EVERYWHERE = (-np.inf, -np.inf, -np.inf), (np.inf, np.inf, np.inf)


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
    passes: Floats = field(default_factory=lambda: np.empty(0))
    """(via,): the shares of its time after which the leader passes each via point."""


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
    def fitting_pace(self) -> Pace:
        return self.top_pace.share(*_FITTING_SHARE)

    def fit_tracks(
        self,
        tracks: Floats,
        ticks: int,
        margins: Margins,
        box: tuple[Vec, Vec] = _EVERYWHERE,
        fitter: Callable[[Floats, Envelope], Curve] = fit,
    ) -> list[Curve]:
        """Few cubics for each of some tracks, (tick, n, 3), slowed to last so many ticks."""
        envelope = Envelope((1 - DRIFT_SHARE) * margins.fit_tolerance, self.fitting_pace, *box)
        curves = []
        for index, track in enumerate(tracks.swapaxes(0, 1)):
            self.progress("Fitting curves", index / tracks.shape[1])
            curves.append(fitter(time_scale(np.ascontiguousarray(track), ticks), envelope))
        self.progress("Fitting curves", 1.0)
        return curves

    @property
    def resting_ticks(self) -> int:
        """Under a limit on jerk, a move rests for a tick at each end, so any other may adjoin."""
        return int(self.mission.limits.jerk is not None)

    def between_rests(self, tracks: Floats) -> Floats:
        """Tracks, (tick, ..., 3), with those rests. Brisk ones get them with no limit too."""
        if end_jerk(tracks) <= (0.0 if self.resting_ticks else JUMP * self.pace.jerk):
            return tracks
        return np.concatenate([tracks[:1], tracks, tracks[-1:]])

    def along(
        self, tracks: Floats, curves: Callable[[Floats, int], list[Curve]], measures: Measures
    ) -> PlannedSegment:
        """The motion of some tracks, (tick, ...). `curves` fits such tracks to so many ticks."""
        tracks = self.between_rests(tracks)

        def retime(rates: Floats) -> Retimed:
            clock = slowed_clock(rates, self.pace)
            return Retimed(len(clock), lambda ticks: curves(resample(tracks, clock), ticks), clock)

        return PlannedSegment(
            duration_in_ticks(tracks), partial(curves, tracks), measures, retime=retime
        )

    def refit(self, track: Floats) -> Curve:
        """Cubics for points, (tick, 3), of a fitted curve. The first fit used up the tolerance."""
        box = as_vec(track.min(axis=0)), as_vec(track.max(axis=0))
        return fit(track, Envelope(self.script.minimum.fit_tolerance, self.fitting_pace, *box))

    def first_violation(self, curves: list[Curve], *, is_aloft: bool = True) -> Violation | None:
        """What one move alone would break among the still obstacles, however slowly it is flown."""
        world, limits = self.mission.world.still, self.mission.limits
        rounding = self.script.minimum.rounding + self.script.minimum.tracking * is_aloft
        verdict = check(Flight.from_curves(curves), world, limits, rounding=rounding)
        return next((each for each in verdict.violations if each.kind != Kind.ENDURANCE), None)


def between(
    before: PlannedSegment, planned: PlannedSegment, after: PlannedSegment
) -> PlannedSegment:
    """A motion between two others whose curves are in the same order. It takes any spare time."""

    def retime(rates: Floats) -> Retimed:
        parts = before, planned, after
        cuts = np.cumsum([0, *(part.least for part in parts)]).tolist()
        first, middle, last = (
            part.retime(rates[begin : end + 1])
            if part.retime and rates[begin : end + 1].min() < 1
            else Retimed(part.least, part.curves)
            for part, (begin, end) in zip(parts, pairwise(cuts), strict=True)
        )

        def curves(ticks: int) -> list[Curve]:
            spans = first.least, ticks - first.least - last.least, last.least
            flown = (p.curves(n) for p, n in zip((first, middle, last), spans, strict=True) if n)
            return list(map(concatenate, zip(*flown, strict=True)))

        return Retimed(first.least + middle.least + last.least, curves)

    least, curves, _ = retime(np.ones(before.least + planned.least + after.least + 1))
    measures = planned.measures.then(before.measures).then(after.measures)
    return replace(planned, least=least, curves=curves, measures=measures, retime=retime)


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
    leg = planned.leg
    if leg:
        lengths = np.array(leg.lengths)
        np.add.at(lengths, [0, -1], np.linalg.norm([before, after], axis=1))
        leg = replace(leg, lengths=tuple(lengths.tolist()), measures=measures)
    least = first + planned.least + last
    return replace(
        planned,
        least=least,
        curves=curves,
        measures=measures,
        slot_history=slot_history,
        leg=leg,
        retime=None,
        passes=(first + planned.passes * planned.least) / least,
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
