"""Motions that can take the place of the stop between two moves."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.curves import Curve, hermite_curve
from skeinway.core.motion import TICK, Pace
from skeinway.planning.flow.states import States, greatest_shares, knot_ticks
from skeinway.trajectory.jerk_limiting import averaging_ticks

_SMALLER = 0.7
"""Each further blend replaces at most this share of what the last one did."""
_NARROWEST = 0.3
"""The share of the most that a blend may replace, below which it is no better than a stop."""
_LEAST_SAVING = 0.15
"""The share of what it replaces that a turn must save."""
_EASINGS = np.array([0.0, 0.25, 0.5, 0.75, 1.0])
_MOST_RETREATS = 6
_CUTS = 16
"""How many places to leave a move, or to rejoin one, are tried at most."""


class Blend(NamedTuple):
    """Each drone's way from one move to the next."""

    tail: int
    """The ticks of the first move that it replaces."""
    head: int
    """Those of the second."""
    curves: list[Curve]

    @property
    def ticks(self) -> int:
        return int(knot_ticks(self.curves[0])[-1])

    @property
    def saved(self) -> int:
        return self.tail + self.head - self.ticks


def overlaps(before: list[Curve], after: list[Curve], most: int, pace: Pace) -> Iterator[Blend]:
    """The second move begun before the first has ended, with their displacements added.

    These keep the pace. The first overlaps by the most ticks, and each further one by much fewer.
    """
    end = int(knot_ticks(before[0])[-1])
    first, second = States.of(before, end - most - 1, end + 1), States.of(after, -1, most + 1)
    largest = most
    for ticks in range(most, 0, -(most // _CUTS + 1)):
        if ticks > largest:
            continue
        moved = second.positions[: ticks + 3] - second.positions[0]
        velocities = first.velocities[-ticks - 3 :] + second.velocities[: ticks + 3]
        both = States(first.positions[-ticks - 3 :] + moved, velocities)
        if both.shares(pace).max() <= 1:
            yield Blend(ticks, ticks, _curves(both, (before, end - ticks), (after, 0)))
            largest = int(_SMALLER * ticks)


def easings(
    before: list[Curve],
    after: list[Curve],
    most: tuple[int, int],
    pace: Pace,
    share: float,
    unsafe: Callable[[Blend], list[int]],
) -> Iterator[Blend]:
    """Blends that save no time and have no `unsafe` drones, each narrower than the last.

    Each drone flies a mean of its stop and of a turn, with as much of the turn as is safe and keeps
    the pace, up to a share. So one that must turn back, as in a spin, does not make others stop.
    """
    end, (tail, head) = int(knot_ticks(before[0])[-1]), most
    while min(tail / most[0], head / most[1]) >= _NARROWEST and tail + head >= 3:
        parts = States.of(before, end - tail - 1, end), States.of(after, 1, head + 1)
        stop = States(*map(np.concatenate, zip(*parts, strict=True)))
        pushes, ticks = stop.accelerations(), np.array([tail + head])
        leaving = np.array([stop.positions[1], stop.velocities[1], pushes[1, 0]])
        meeting = np.array([stop.positions[-2], stop.velocities[-2], pushes[0, -1]])
        curves = _Turn.between(leaving, meeting, ticks, pace).curves()
        changes = np.subtract(States.of(curves, -1, tail + head + 1), stop)
        changes[:, [0, -1]] = 0.0
        eased = np.zeros(len(before))
        for each in share * _EASINGS[1:]:
            eased[States(*(stop + each * changes)).shares(pace) <= 1] = each
        for _ in range(_MOST_RETREATS):
            if eased.mean() < share * _EASINGS[1]:
                break
            mean = States(*(stop + eased[:, None] * changes))
            sources = (before, end - tail), (after, -tail), (curves, 0)
            blend = Blend(tail, head, _curves(mean, *sources))
            if not (drones := unsafe(blend)):
                yield blend
                break
            eased[drones] = (eased[drones] > share * _EASINGS[2]) * eased[drones] / 2
        tail, head = int(_SMALLER * tail), int(_SMALLER * head)


def _curves(states: States, *sources: tuple[list[Curve], int]) -> list[Curve]:
    """The curves through states but their first and last, with the knots of those they are made of.

    Each source is some curves, and their tick at which these begin.
    """
    curves, ticks = [], len(states.positions) - 3
    for drone in range(states.positions.shape[1]):
        knots = np.concatenate([knot_ticks(each[drone]) - begin for each, begin in sources])
        knots = np.unique(knots.clip(0, ticks))
        at_knots = (each[knots + 1, drone] for each in states)
        curves.append(hermite_curve(TICK * knots.astype(np.float64), *at_knots))
    return curves


def turns(
    before: list[Curve], after: list[Curve], most: tuple[int, int], pace: Pace
) -> Iterator[Blend]:
    """Turns that leave the first move before its stop, and meet the second after its start.

    These keep the pace, and replace at most so many ticks of each. The first saves the most time,
    and each further one is much smaller.
    """
    end = int(knot_ticks(before[0])[-1])
    first, second = States.of(before, end - most[0] - 1, end), States.of(after, 0, most[1] + 1)
    leaving = np.array([first.positions[1:], first.velocities[1:], first.accelerations()[1]])
    meeting = np.array([second.positions[:-1], second.velocities[:-1], second.accelerations()[0]])
    leaving, choices = leaving[:, ::-1], _choices(most)
    while len(choices):
        tail, head, ticks = choices[0].tolist()
        best = _Turn.between(leaving[:, tail], meeting[:, head], choices[:1, 2], pace)
        shares = best.shares(pace)
        if shares.max() <= 1:
            yield Blend(tail, head, best.curves())
            choices = choices[choices[:, :2].sum(axis=1) <= _SMALLER * (tail + head)]
        else:  # The drone that rules this one out rules out most others too.
            drone, (tails, heads, ticks) = shares.argmax(), choices[1:].T
            its = _Turn.between(leaving[:, tails, drone], meeting[:, heads, drone], ticks, pace)
            choices = choices[1:][its.shares(pace) <= 1] if len(ticks) else choices[1:]


def _choices(most: tuple[int, int]) -> Ints:
    """(n, 3): the tail, the head and the ticks of each turn to try, the best first."""
    sides = [np.arange(each, int(_NARROWEST * each), -(each // _CUTS + 1)) for each in most]
    tails, heads, ticks = (each.ravel() for each in np.meshgrid(*sides, np.arange(3, sum(most))))
    widths = tails + heads
    order = np.lexsort([widths, ticks - widths])
    order = order[(ticks <= (1 - _LEAST_SAVING) * widths)[order]]
    return np.take(np.column_stack([tails, heads, ticks]), order, axis=0)


class _Turn(NamedTuple):
    """Some motions of three cubics each, whose acceleration is continuous."""

    times: Floats
    """(4, n or 1, 1), in seconds."""
    start: Floats
    """(n, 3)."""
    velocities: Floats
    """(4, n, 3): at those times."""
    pushes: Floats

    @classmethod
    def between(cls, first: Floats, last: Floats, ticks: Ints, pace: Pace) -> "_Turn":
        """From one position, velocity and acceleration, (3, n, 3), to another in so many ticks.

        The acceleration is a sum of hat functions. Their areas give the change of velocity, and
        their moments about the end that of position. That fixes the two inner ones.
        """
        ramp = np.minimum(averaging_ticks(pace), (ticks - 1) // 2)
        times = TICK * np.array([0 * ticks, ramp, ticks - ramp, ticks])[..., None]
        feet = np.concatenate([times[:1], times, times[-1:]])
        areas, levers = (feet[2:] - feet[:-2]) / 2, times[3] - (feet[:-2] + times + feet[2:]) / 3
        gain = last[1] - first[1] - areas[0] * first[2] - areas[3] * last[2]
        way = last[0] - first[0] - times[3] * first[1]
        way -= areas[0] * levers[0] * first[2] + areas[3] * levers[3] * last[2]
        early = (way - levers[2] * gain) / (levers[1] - levers[2])
        pushes = np.array([first[2], early / areas[1], (gain - early) / areas[2], last[2]])
        gains = np.diff(times, axis=0) * (pushes[:-1] + pushes[1:]) / 2
        velocities = first[1] + np.cumulative_sum(gains, axis=0, include_initial=True)
        return cls(times, first[0], velocities, pushes)

    def shares(self, pace: Pace) -> Floats:
        """The most of a pace that each uses, (n,), beyond what it has at its ends."""
        spans = np.diff(self.times, axis=0)
        controls = self.velocities[:-1] + self.pushes[:-1] * spans / 2
        velocities = np.concatenate([self.velocities[1:3], controls])
        return greatest_shares(
            pace, velocities, self.pushes[1:3], np.diff(self.pushes, axis=0) / spans
        )

    def curves(self) -> list[Curve]:
        spans = np.diff(self.times, axis=0)
        steps = spans * (
            self.velocities[:-1] + spans * (2 * self.pushes[:-1] + self.pushes[1:]) / 6
        )
        points = self.start + np.cumulative_sum(steps, axis=0, include_initial=True)
        return [
            hermite_curve(self.times[:, 0, 0], points[:, row], self.velocities[:, row])
            for row in range(len(self.start))
        ]
