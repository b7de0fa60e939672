"""Joining each move that flows to the next, by the best blend that is safe."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.curves import Curve, concatenate
from skeinway.core.flights.flight import Flight
from skeinway.core.motion import TICK, ticks_for
from skeinway.planning.flow.blends import Blend, easings, overlaps, turns
from skeinway.planning.flow.states import States, cut, knot_ticks
from skeinway.planning.script.segments import Segment, Travel, Vertical
from skeinway.planning.segments.primitives import PlannedSegment, PlanningContext
from skeinway.planning.segments.timeline import Timeline
from skeinway.planning.slowdowns import CAUSE_SECONDS
from skeinway.trajectory.jerk_limiting import averaging_ticks
from skeinway.verify.check import check, first_encounter
from skeinway.verify.verdict import Kind, Violation

_OF_ITS_ENDS = frozenset({Kind.VELOCITY_JUMP, Kind.JERK, Kind.ENDURANCE})
"""What the check of a blend alone cannot judge."""
_ABOVE_FLOOR = 1.0
"""Metres above the minimum altitude, and the firmware's own climb, that are flown vertically."""
_SETTLING_ROOM = 2.0
"""Times the tracking error: the further metres in which a vehicle settles onto its vertical."""
_TURNING_TIME = 1.3
"""Times the time that a drone takes to stop. A right angle at speed needs (1 + sqrt 2) / 2."""
_GENTLER, _GENTLEST = 0.6, 0.1


class Move(NamedTuple):
    """A move that may be joined to its neighbours."""

    segment: Segment
    head: int
    """The most ticks that a blend may replace at its start."""
    tail: int
    is_timed: bool
    """Whether it must begin and end when it does."""

    @classmethod
    def of(
        cls, segment: Segment, planned: PlannedSegment, ticks: int, *, is_timed: bool
    ) -> "Move | None":
        """None for a rest. No blend replaces a part of a move that waits or is flown by scans."""
        if planned.measures.method == "rest":
            return None
        is_sensed = planned.leg is not None and planned.leg.track is not None
        if planned.waited or is_sensed or segment.group is not None:
            return cls(segment, 0, 0, is_timed)
        share = 1.0 if isinstance(segment, Vertical) else 0.5  # That has but one neighbour aloft.
        head, tail = planned.passes.min(initial=share), (1 - planned.passes).min(initial=share)
        return cls(segment, int(head * ticks) - 1, int(tail * ticks) - 1, is_timed)


class Joiner:
    """Its blends get gentler, and at last give way to a stop, where the vehicle cannot fly them."""

    def __init__(self, context: PlanningContext) -> None:
        self._context = context
        self._shares: dict[Segment, float] = {}
        """The share of the acceleration that the blend into each segment may use."""
        self._spans: dict[Segment, tuple[float, float]] = {}
        """When each of those is flown."""

    def join(self, timeline: Timeline, first: Move, second: Move) -> Timeline | None:
        """A timeline that ends with these two moves, without the stop between them."""
        before, after = (entry.curves for entry in timeline.entries[-2:])
        self._spans.pop(second.segment, None)
        for blend in self._blends(before, after, first, second):
            begin = timeline.entries[-1].start.time - blend.tail * TICK
            if not self._unsafe_drones(blend):
                joined = _with_blend(timeline, blend)
                if not self._meets_traffic(joined):
                    self._spans[second.segment] = begin, begin + blend.ticks * TICK
                    return joined
        return None

    def respond(self, violations: Iterable[Violation]) -> bool:
        """Ease each blend that leads up to a violation. Return whether there is one."""
        factors: dict[Segment, float] = {}
        for violation in violations:
            for segment, (begin, end) in self._spans.items():
                if begin < violation.time_s and violation.start_s < end + CAUSE_SECONDS:
                    factor = _GENTLER if violation.vehicle else 0.0
                    factors[segment] = min(factors.get(segment, 1.0), factor)
        for segment, factor in factors.items():
            self._shares[segment] = factor * self._shares.get(segment, 1.0)
        return bool(factors)

    def _blends(
        self, before: list[Curve], after: list[Curve], first: Move, second: Move
    ) -> Iterator[Blend]:
        """A fly step overlaps a take-off or a landing as far as it can. Others round the corner."""
        share, pace = self._shares.get(second.segment, 1.0), self._context.fitting_pace
        if share < _GENTLEST or min(first.tail, second.head) < 1:
            return
        end, tail, head = int(knot_ticks(before[0])[-1]), first.tail, second.head
        if isinstance(first.segment, Vertical):
            tail = self._ticks_aloft(States.of(before, end - tail, end).positions[::-1])
        if isinstance(second.segment, Vertical):
            head = self._ticks_aloft(States.of(after, 0, head).positions)
        if min(tail, head) < 1:
            return
        longest = ticks_for(math.hypot(pace.speed, pace.upward) / pace.isotropic().acceleration)
        near = (
            States.of(before, end - min(tail, longest), end),
            States.of(after, 0, min(head, longest)),
        )
        velocities = np.concatenate([each.velocities for each in near]).reshape(-1, 3)
        braking = pace.shares_of_acceleration(velocities).max()
        reach = ticks_for(_TURNING_TIME * braking) + 2 * averaging_ticks(pace)
        may_save = not (first.is_timed or second.is_timed)
        is_upright = {type(first.segment), type(second.segment)} == {Vertical, Travel}
        most = int(share * min(tail, head))
        if may_save and is_upright and most > reach and self._context.mission.world.terrain.is_flat:
            yield from takewhile(
                lambda each: each.saved > reach, overlaps(before, after, most, pace)
            )
        sides = min(tail, reach), min(head, reach)
        if may_save:
            yield from turns(before, after, sides, pace.share(1.0, share))
        else:  # Such moves brake gently, from far off.
            sides = max(sides[0], min(tail, head) // 2), max(sides[1], min(tail, head) // 2)
        yield from easings(before, after, sides, pace, share, self._unsafe_drones)

    def _ticks_aloft(self, positions: Floats) -> int:
        """For how many ticks drones that sink from some positions, (tick, drone, 3), may turn."""
        mission, room = self._context.mission, self._context.script.tracking_room
        lowest = (positions[..., 2] - mission.world.terrain.pads(positions[0])[:, 2]).min(axis=1)
        vehicle, floor = mission.vehicle, mission.limits.min_altitude
        if not vehicle.is_ideal:
            floor = max(floor, vehicle.takeoff_height) + _SETTLING_ROOM * room
        floor += min(_ABOVE_FLOOR, abs(lowest[0] - floor) / 4)
        return int(np.logical_and.accumulate(lowest > floor).sum()) - 1

    def _unsafe_drones(self, blend: Blend) -> list[int]:
        mission, margins = self._context.mission, self._context.script.minimum
        flight, rounding = Flight.from_curves(blend.curves), margins.rounding + margins.tracking
        verdict = check(flight, mission.world.still, mission.limits, rounding=rounding)
        faults = (each for each in verdict.violations if each.kind not in _OF_ITS_ENDS)
        return sorted({drone for fault in faults for drone in fault.drones})

    def _meets_traffic(self, timeline: Timeline) -> bool:
        """Whether the last two moves meet a moving obstacle. The second now ends sooner."""
        world, script = self._context.mission.world, self._context.script
        margin = script.nominal.rounding + script.nominal.tracking + script.tracking_room
        for entry in timeline.entries[-2:] if world.moving else ():
            flight = Flight.from_curves(entry.curves)
            flight = replace(flight, spans=flight.spans + entry.start.time)
            if first_encounter(flight, world, self._context.mission.limits, margin):
                return True
        return False


def _with_blend(timeline: Timeline, blend: Blend) -> Timeline:
    """The last two entries share the blend's ticks as they gave them."""
    *earlier, first, second = timeline.entries
    ends = round(first.seconds / TICK), round(second.seconds / TICK)
    split = min(
        max(round(blend.ticks * blend.tail / (blend.tail + blend.head)), 1), blend.ticks - 1
    )
    befores, afters = [], []
    for before, middle, after in zip(first.curves, blend.curves, second.curves, strict=True):
        early, late = cut(middle, [0, split, blend.ticks])
        befores.append(concatenate([*cut(before, [0, ends[0] - blend.tail]), early]))
        afters.append(concatenate([late, *cut(after, [blend.head, ends[1]])]))
    gained, joint = (blend.tail - split) * TICK, States.of(afters, 0, 0)
    start = second.start._replace(
        times=second.start.times - gained,
        positions=joint.positions[0],
        velocities=joint.velocities[0],
    )
    first = first._replace(seconds=first.seconds - gained, curves=befores)
    second = second._replace(start=start, seconds=float(afters[0].knots[-1]), curves=afters)
    end = timeline.end._replace(times=timeline.end.times - blend.saved * TICK)
    return Timeline(end, (*earlier, first, second))
