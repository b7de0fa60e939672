"""A fleet's curves read at whole ticks, which is where their knots are."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.curves import Curve, hermite_curve
from skeinway.core.flights.flight import Flight
from skeinway.core.motion import TICK, Pace


class States(NamedTuple):
    """A fleet at consecutive ticks. Between two of them each drone flies one cubic."""

    positions: Floats
    """(tick, drone, 3)."""
    velocities: Floats

    @classmethod
    def of(cls, curves: list[Curve], first: int, last: int) -> "States":
        flight, times = Flight.from_curves(curves), TICK * np.arange(first, last + 1)
        return cls(flight.positions(times), flight.velocities(times))

    def accelerations(self) -> Floats:
        """(2, tick - 1, drone, 3): as each tick begins, and as it ends."""
        mean = np.diff(self.positions, axis=0) / TICK
        early, late = self.velocities[:-1] - mean, self.velocities[1:] - mean
        return np.array([-4 * early - 2 * late, 2 * early + 4 * late]) / TICK

    def shares(self, pace: Pace) -> Floats:
        """The most of a pace that each drone uses, (drone,)."""
        pushes = self.accelerations()
        velocities = np.concatenate([self.velocities, self.velocities[:-1] + pushes[0] * TICK / 2])
        return greatest_shares(pace, velocities, pushes, np.diff(pushes, axis=1) / TICK)


def greatest_shares(pace: Pace, velocities: Floats, pushes: Floats, jerks: Floats) -> Floats:
    """The most of a pace, (n,), that each of n motions uses. The arguments are (..., n, 3)."""
    count = velocities.shape[-2]
    shares = (
        pace.seconds_at_top_speed(velocities.reshape(-1, 3)),
        pace.shares_of_acceleration(pushes.reshape(-1, 3)),
        np.linalg.norm(jerks, axis=-1) / pace.jerk,
    )
    greatest: Floats = np.vstack([each.reshape(-1, count) for each in shares]).max(axis=0)
    return greatest


def knot_ticks(curve: Curve) -> Ints:
    return np.rint(curve.knots / TICK).astype(np.int64)


def cut(curve: Curve, ticks: list[int]) -> list[Curve]:
    """The parts of a curve from each of some rising ticks to the next, each from time 0."""
    knots = np.union1d(curve.knots, TICK * np.array(ticks))
    flight = Flight.from_curves([curve])
    whole = hermite_curve(knots, flight.sample(0, knots), flight.sample(0, knots, order=1))
    return [
        Curve(knots[first : last + 1] - knots[first], whole.controls[first:last])
        for first, last in pairwise(np.searchsorted(knots, TICK * np.array(ticks)).tolist())
    ]
