"""Consecutive fly steps as one motion, which passes through the goal of each."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.motion import LONGEST, TICK, Pace
from skeinway.mission.model import Mission
from skeinway.planning.flow.states import cut
from skeinway.planning.script.segments import CompiledStep, Segment, Travel, Via
from skeinway.planning.segments.metrics import Leg
from skeinway.planning.segments.primitives import PlannedSegment
from skeinway.trajectory.clocks import slowed_clock

_MOST_ROUNDS = 100
_ON_TIME = 1.0
"""Ticks by which a goal may be passed before or after its step ends."""


class UntimelyError(NoFlightError):
    """One motion cannot keep the times that its steps ask for."""

    def __init__(self, step: CompiledStep, seconds: float) -> None:
        key = "seconds" if step.step.until is None else "until"
        super().__init__(
            f"'{key}: {getattr(step.step, key):g}' is too soon for {step.label}, which takes "
            f"{seconds:.10g} s as it flows between its neighbours. Give it more time."
        )


@dataclass(frozen=True, eq=False)
class MergedSteps(CompiledStep):
    """Its one segment has the goals of all but the last of its parts among its via points."""

    parts: Sequence[CompiledStep]

    @property
    def is_timed(self) -> bool:
        return any(part.is_timed for part in self.parts)

    def holds(self, segment: Segment) -> bool:
        return segment in self.segments or any(part.holds(segment) for part in self.parts)

    @property
    def goals(self) -> Ints:
        """(part,): how many via points come before the goal of each."""
        return np.cumsum([-1, *(len(_travel(part).via.points) + 1 for part in self.parts)])[1:]


def merge_legs(steps: Sequence[CompiledStep], mission: Mission) -> list[CompiledStep]:
    """The steps, with each run of fly steps that flow as one."""
    runs = [[step] for step in steps[:1]]
    for before, after in pairwise(steps):
        if _may_merge(before, after, mission):
            runs[-1].append(after)
        else:
            runs.append([after])
    return [_merged(run) if len(run) > 1 else run[0] for run in runs]


def _may_merge(before: CompiledStep, after: CompiledStep, mission: Mission) -> bool:
    """Waiting for a moving obstacle would upset the times of the steps within one motion."""
    first, second = before.segments[0], after.segments[0]
    return (
        mission.flows(before.step)
        and isinstance(first, Travel)
        and isinstance(second, Travel)
        and all(each.is_leg and each.group is None for each in (first, second))
        and (first.keep_shape, first.turn is None) == (second.keep_shape, second.turn is None)
        and not mission.sensing
        and not (mission.world.moving and (before.is_timed or after.is_timed))
    )


def _travel(step: CompiledStep) -> Travel:
    (segment,) = step.segments
    assert isinstance(segment, Travel)
    return segment


def _merged(parts: list[CompiledStep]) -> MergedSteps:
    travels = [_travel(part) for part in parts]
    points = np.vstack([np.vstack([each.via.points, each.end.at]) for each in travels])
    occupied = [place for each in travels for place in (*each.via.occupied, each.end.slots)]
    first, turns = travels[0], [each.turn[1] for each in travels if each.turn]
    whole = replace(
        first,
        end=travels[-1].end,
        turn=first.turn and (first.turn[0], sum(turns)),
        via=Via(points[:-1], tuple(occupied[:-1]), has_goals=True),
    )
    return MergedSteps(parts[0].label, parts[-1].step, [whole], None, parts)


def passing_ticks(merged: MergedSteps, planned: PlannedSegment) -> list[int]:
    """The tick of a motion at which each of its steps ends."""
    shares = np.append(planned.passes, 1.0)[merged.goals]
    return [round(share * planned.least) for share in shares.tolist()]


def keep_times(
    merged: MergedSteps, planned: PlannedSegment, rates: Floats, now: float, pace: Pace
) -> tuple[Floats, list[int]]:
    """Rates, none above those given, that keep the steps' times; and the tick at which each ends.

    Each round scales a step's rate by the time that it took over the time that it asks for.
    """
    if planned.retime is None:
        raise NoFlightError("The motion can only be slowed evenly.")
    goals = np.append(planned.passes, 1.0)[merged.goals] * planned.least
    owners = np.searchsorted(goals[:-1], np.arange(planned.least + 1))
    is_timed, own = np.array([part.is_timed for part in merged.parts]), np.ones(len(goals))
    for _ in range(_MOST_ROUNDS):
        slower = np.minimum(rates, own[owners])
        clock = slowed_clock(slower, pace)
        times = np.interp(goals, clock, np.linspace(0, len(clock), len(clock)))
        ends = np.array(list(_asked_ends(merged, times, now)))
        late = times - ends
        if np.abs(late).max() <= _ON_TIME and late[-1] <= 0 <= np.diff(ends, prepend=0).min():
            return slower, ends.tolist()
        aims = np.where(is_timed, ends - 0.5 * (ends == ends[-1]), times)
        taken, asked = np.diff(times, prepend=0.0), np.diff(aims, prepend=0.0)
        factors = (np.maximum(taken, 0.5) / np.maximum(asked, 0.5)) ** is_timed
        own = np.clip(own * factors.clip(0.1, 2.0), planned.least * TICK / LONGEST, 1.0)
    worst = int(np.where(is_timed, taken - asked, -np.inf).argmax())
    raise UntimelyError(merged.parts[worst], math.ceil(taken[worst]) * TICK)


def _asked_ends(merged: MergedSteps, times: Floats, now: float) -> Iterator[int]:
    """The tick at which each step is to end. One that asks for none ends when it has arrived."""
    end = 0
    for part, time in zip(merged.parts, times.tolist(), strict=True):
        if part.step.until is not None:
            end = round((part.step.until - now) / TICK)
        else:
            end = (
                round(time) if part.step.seconds is None else end + round(part.step.seconds / TICK)
            )
        if now + end * TICK > LONGEST:
            raise InputError(f"With the time of {part.label}, the flight lasts over a day.")
        yield end


def split(
    merged: MergedSteps, planned: PlannedSegment, ends: list[int]
) -> Iterator[PlannedSegment]:
    """Each step's part of a motion, given the tick at which each ends."""
    assert planned.leg is not None
    ticks, leg, history = [0, *ends], planned.leg, planned.slot_history
    pieces = [cut(curve, ticks) for curve in planned.curves(ends[-1])] if ends[-1] else []
    routes = pairwise([0, *(merged.goals + 1).tolist()])
    for part, (first, after) in enumerate(routes):
        begin, end = ticks[part : part + 2]
        slots, own = np.arange(len(pieces)), None
        if history is not None:
            rows = [round(tick * (len(history) - 1) / ends[-1]) for tick in (begin, end)]
            slots = np.argsort(history[rows[0]])
            own = history[[rows[0], *range(rows[0] + 1, rows[1]), rows[1]]][:, slots]
        lengths, curves = leg.lengths[first:after], [pieces[slot][part] for slot in slots.tolist()]
        length = planned.measures.length * sum(lengths) / (leg.length or 1.0)
        measures = planned.measures._replace(length=length)
        yield PlannedSegment(
            end - begin,
            lambda _, curves=curves: curves,  # type: ignore[misc]
            measures,
            own,
            leg=Leg(leg.routes[first:after], lengths, measures),
            waited=0 if part else planned.waited,
            passes=(planned.passes[first : after - 1] * ends[-1] - begin) / max(end - begin, 1),
        )
