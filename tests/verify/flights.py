"""Small flights, written the way that a person would."""

import numpy as np

from skeinway.core.curves import Curve
from skeinway.core.flights.flight import Flight


def hermite(knots, points, velocities):
    knots, points, velocities = (np.asarray(a, float) for a in (knots, points, velocities))
    third = np.diff(knots)[:, None] / 3
    leaving, arriving = points[:-1] + third * velocities[:-1], points[1:] - third * velocities[1:]
    return Curve(knots, np.stack([points[:-1], leaving, arriving, points[1:]], axis=1))


def stops(*waypoints):
    """Rest-to-rest moves through (time, position): D in h peaks at 1.5 D/h and 6 D/h^2."""
    knots, points = zip(*waypoints, strict=True)
    return hermite(knots, points, np.zeros((len(knots), 3)))


def legs(*waypoints):
    """Straight legs at steady speeds through (time, position)."""
    knots, points = (np.array(column, float) for column in zip(*waypoints, strict=True))
    shares = np.linspace(0, 1, 4)[None, :, None]
    return Curve(knots, points[:-1, None] + shares * np.diff(points, axis=0)[:, None])


def hover(point, seconds=10.0):
    return stops((0, point), (seconds, point))


def fleet(*curves, **details):
    return Flight.from_curves(curves, **details)


def random_fleet(rng, drones, lower=(-12, -12, 0), upper=(12, 12, 12)):
    """Smooth random curves. Each drone has its own knots, start time and end time."""
    curves = []
    for _ in range(drones):
        knots = np.round(np.cumsum(rng.uniform(0.8, 3.0, rng.integers(2, 7))), 3)
        velocities = rng.normal(0, 2, (len(knots), 3))
        velocities[[0, -1]] = 0
        curves.append(hermite(knots, rng.uniform(lower, upper, (len(knots), 3)), velocities))
    return fleet(*curves)
