"""Slowing a plan where its predicted flight breaks a limit.

A tracking error follows the acceleration, so flying a path at a share r of its speed leaves about
r^2 of the error. Paths stay as they are, and with them every distance between the curves.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.planning.script.segments import Segment, Vertical
from skeinway.planning.segments.primitives import PlannedSegment
from skeinway.verify.verdict import Kind, Violation

_CURABLE = frozenset({Kind.CLEARANCE, Kind.SEPARATION, Kind.CEILING, Kind.GROUND, Kind.BOUNDS})
CAUSE_SECONDS = 4.0
"""How long before a violation the motion may have caused it."""
_STEP = 0.4, 0.92
"""The least and the greatest share of its speed that a stretch keeps in one round."""
_INSISTENCE, _MANY = (0.95, 0.85), 2000
"""Each further round slows by this much more, so that few are needed. For a fleet of more drones
than so many, a round takes seconds."""
_SPARING_ROUNDS = 2
_SLOWEST = 0.04


class _Flown(NamedTuple):
    segment: Segment
    begin: float
    end: float
    clock: Floats | None
    """The ticks of the move as planned that it has flown, at even intervals, if that is known."""


class Slowdowns:
    """For each move, the share of its planned speed at which each of its ticks is flown."""

    def __init__(self, drones: int) -> None:
        self._insistence = _INSISTENCE[drones > _MANY]
        self._rates: dict[Segment, Floats] = {}
        self._slowed: dict[Segment, tuple[PlannedSegment, PlannedSegment]] = {}
        """The last motion of each move, and that one slowed."""
        self._flown: dict[Segment, _Flown] = {}
        self.rounds = 0

    def apply(self, segment: Segment, planned: PlannedSegment) -> PlannedSegment:
        """A move's motion, slowed where it has to be. It remembers its last curves."""
        if segment not in self._slowed or self._slowed[segment][0] is not planned:
            rates = self._rates.setdefault(segment, np.ones(planned.least + 1))
            if len(rates) != planned.least + 1:  # It has been planned anew, by another way.
                rates = np.full(planned.least + 1, rates.min())
            slowed = slow(planned, rates)
            self._slowed[segment] = planned, replace(slowed, curves=lru_cache(1)(slowed.curves))
        return self._slowed[segment][1]

    def unslowed(self, segment: Segment, planned: PlannedSegment) -> tuple[PlannedSegment, Floats]:
        """What `apply` made a motion of, and the rates by which it did."""
        first = self._slowed[segment][0] if segment in self._slowed else planned
        rates = self._rates.get(segment, np.ones(1))
        return first, rates if len(rates) == first.least + 1 else np.full(
            first.least + 1, rates.min()
        )

    def least_rate(self, segment: Segment) -> float:
        return float(self._rates.get(segment, np.ones(1)).min())

    def note(self, segment: Segment, planned: PlannedSegment, begin: float, end: float) -> None:
        """Record when a move is flown."""
        if planned.least and segment in self._rates and len(self._rates[segment]) > 1:
            clock = np.array([0.0, 1.0]) if planned.clock is None else planned.clock
            self._flown[segment] = _Flown(segment, begin, end, None if planned.waited else clock)

    def respond(self, violations: Iterable[Violation]) -> bool:
        """Slow what leads up to each violation. Return False if that cannot help."""
        factors: dict[Segment, Floats] = defaultdict(lambda: np.ones(1))
        for violation in violations:
            if violation.vehicle is None or violation.kind not in _CURABLE:
                return False
            factor = _factor(violation) * self._insistence**self.rounds
            for flown in self._causes(violation):
                ticks = len(self._rates[flown.segment])
                during = np.where(_leading_up(flown, violation, ticks), factor, 1.0)
                factors[flown.segment] = np.minimum(factors[flown.segment], during)
        changed = False
        for segment, each in factors.items():
            rates = np.maximum(self._rates[segment] * each, _SLOWEST)
            if (rates < self._rates[segment]).any():
                self._rates[segment], changed = rates, True
                del self._slowed[segment]
        self.rounds += 1
        return changed

    def _causes(self, violation: Violation) -> list[_Flown]:
        """The moves just before a violation or during it, or else the last one before it.

        A descent that only begins during one is seldom its cause, and is spared at first.
        """
        earlier = [each for each in self._flown.values() if each.begin < violation.time_s]
        if self.rounds < _SPARING_ROUNDS:
            earlier = [
                each
                for each in earlier
                if each.begin < violation.start_s or not isinstance(each.segment, Vertical)
            ] or earlier
        recent = [each for each in earlier if each.end > violation.start_s - CAUSE_SECONDS]
        return recent or earlier[-1:]


def _factor(violation: Violation) -> float:
    """The share of the speed that leaves the tracking error just enough room."""
    is_floor = violation.kind in (Kind.CLEARANCE, Kind.SEPARATION, Kind.GROUND)
    excess = violation.worst - violation.limit
    shortfall = violation.margin - excess if is_floor else excess
    left = 1.0 - 1.25 * shortfall / max(violation.deviation, 1e-9)
    return float(np.clip(math.sqrt(max(left, 0.0)), *_STEP))


def _leading_up(flown: _Flown, violation: Violation, ticks: int) -> Floats:
    """(tick,): whether each tick of a move as planned is flown in the approach to a violation."""
    if flown.clock is None:
        return np.ones(ticks)
    times = np.linspace(flown.begin, flown.end, len(flown.clock))
    span = min(violation.start_s, flown.end) - CAUSE_SECONDS, violation.end_s
    first, last = np.interp(span, times, flown.clock) * ((ticks - 1) / flown.clock[-1])
    during: Floats = (np.arange(ticks) >= math.floor(first)) & (np.arange(ticks) <= math.ceil(last))
    return during


def slow(planned: PlannedSegment, rates: Floats) -> PlannedSegment:
    """A motion with each of its ticks flown at no more than some share of its speed, (tick,)."""
    if not planned.least or rates.min() == 1.0:
        return planned
    if planned.retime is None:
        return replace(planned, least=math.ceil(planned.least / rates.min()))
    least, curves, clock = planned.retime(rates)
    slot_history = planned.slot_history
    if slot_history is not None and clock is not None:
        samples = np.linspace(
            0, len(clock) - 1, math.ceil(len(slot_history) * least / planned.least)
        )
        shares = np.interp(samples, np.arange(len(clock)), clock) / clock[-1]
        slot_history = slot_history[np.rint(shares * (len(slot_history) - 1)).astype(np.int64)]
    passes = planned.passes
    if clock is not None:
        passes = np.interp(passes * clock[-1], clock, np.linspace(0.0, 1.0, len(clock)))
    return replace(
        planned, least=least, curves=curves, slot_history=slot_history, clock=clock, passes=passes
    )
