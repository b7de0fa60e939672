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
from skeinway.mission.motions import Motion
from skeinway.mission.moves import Move, Vertical
from skeinway.verify.verdict import Kind, Violation

_CURABLE = frozenset({Kind.CLEARANCE, Kind.SEPARATION, Kind.CEILING, Kind.GROUND, Kind.BOUNDS})
_CAUSE_SECONDS = 4.0
"""How long before a violation the motion may have caused it."""
_STEP = 0.4, 0.92
"""The least and the greatest share of its speed that a stretch keeps in one round."""
_INSISTENCE = 0.95
"""Each further round slows by this much more, so that few are needed."""
_SPARING_ROUNDS = 2
_SLOWEST = 0.04


class _Flown(NamedTuple):
    move: Move
    begin: float
    end: float
    clock: Floats | None
    """The ticks of the move as planned that it has flown, at even intervals, if that is known."""


class Slowdowns:
    """For each move, the share of its planned speed at which each of its ticks is flown."""

    def __init__(self) -> None:
        self._rates: dict[Move, Floats] = {}
        self._slowed: dict[Move, tuple[Motion, Motion]] = {}
        """The last motion of each move, and that one slowed."""
        self._flown: dict[Move, _Flown] = {}
        self.rounds = 0

    def apply(self, move: Move, motion: Motion) -> Motion:
        """A move's motion, slowed where it has to be. It remembers its last curves."""
        if move not in self._slowed or self._slowed[move][0] is not motion:
            rates = self._rates.setdefault(move, np.ones(motion.least + 1))
            if len(rates) != motion.least + 1:  # It has been planned anew, by another way.
                rates = np.full(motion.least + 1, rates.min())
            slowed = _slow(motion, rates)
            self._slowed[move] = motion, replace(slowed, curves=lru_cache(1)(slowed.curves))
        return self._slowed[move][1]

    def note(self, move: Move, motion: Motion, begin: float, end: float) -> None:
        """Record when a move is flown."""
        if motion.least and move in self._rates and len(self._rates[move]) > 1:
            clock = np.array([0.0, 1.0]) if motion.clock is None else motion.clock
            self._flown[move] = _Flown(move, begin, end, None if motion.waited else clock)

    def respond(self, violations: Iterable[Violation]) -> bool:
        """Slow what leads up to each violation. Return False if that cannot help."""
        factors: dict[Move, Floats] = defaultdict(lambda: np.ones(1))
        for violation in violations:
            if violation.vehicle is None or violation.kind not in _CURABLE:
                return False
            factor = _factor(violation) * _INSISTENCE**self.rounds
            for flown in self._causes(violation):
                ticks = len(self._rates[flown.move])
                during = np.where(_leading_up(flown, violation, ticks), factor, 1.0)
                factors[flown.move] = np.minimum(factors[flown.move], during)
        changed = False
        for move, each in factors.items():
            rates = np.maximum(self._rates[move] * each, _SLOWEST)
            if (rates < self._rates[move]).any():
                self._rates[move], changed = rates, True
                del self._slowed[move]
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
                if each.begin < violation.start_s or not isinstance(each.move, Vertical)
            ] or earlier
        recent = [each for each in earlier if each.end > violation.start_s - _CAUSE_SECONDS]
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
    span = min(violation.start_s, flown.end) - _CAUSE_SECONDS, violation.end_s
    first, last = np.interp(span, times, flown.clock) * ((ticks - 1) / flown.clock[-1])
    during: Floats = (np.arange(ticks) >= math.floor(first)) & (np.arange(ticks) <= math.ceil(last))
    return during


def _slow(motion: Motion, rates: Floats) -> Motion:
    if not motion.least or rates.min() == 1.0:
        return motion
    if motion.retime is None:
        return replace(motion, least=math.ceil(motion.least / rates.min()))
    least, curves, clock = motion.retime(rates)
    lanes = motion.lanes
    if lanes is not None and clock is not None:
        samples = np.linspace(0, len(clock) - 1, math.ceil(len(lanes) * least / motion.least))
        shares = np.interp(samples, np.arange(len(clock)), clock) / clock[-1]
        lanes = lanes[np.rint(shares * (len(lanes) - 1)).astype(np.int64)]
    return replace(motion, least=least, curves=curves, lanes=lanes, clock=clock)
