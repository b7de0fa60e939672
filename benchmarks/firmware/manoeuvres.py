"""Seeded flights of one drone that exercise a controller: dashes, turns, circles and jostling.

They are built from curves directly, so that the model is not fitted to the planner's habits.
"""

import numpy as np

from skeinway import Flight, Location
from skeinway.core.curves import Curve, concatenate, hermite_curve
from skeinway.core.motion import Pace
from skeinway.trajectory.synchronised import least_ticks, straight

ORIGIN = Location(20.0, 30.0)


def manoeuvres(seed, vehicle, excess=1.0):
    """From a pad to the ground, at up to 0.9 x `excess` of the vehicle's accelerations."""
    random = np.random.default_rng(seed)
    accelerations = np.minimum([vehicle.acceleration_xy, vehicle.acceleration_z], 5.0) * excess

    def random_pace():
        speed = random.uniform(0.2, 1.0) * vehicle.speed
        climb = random.uniform(0.4, 1.0) * min(vehicle.descent, 3.0)
        return Pace(speed, climb, *(random.uniform(0.1, 0.9) * accelerations))

    at = np.array([0.0, 0.0, random.uniform(8, 20)])
    curves = [_hold(np.zeros(3), random.choice([0.125, 5])), _dash(np.zeros(3), at, random_pace())]
    for move in random.permutation([_dash, _dash, _circle, _jostle]):
        pace = random_pace()
        if move is _dash:
            reach = pace.speed * random.uniform(0.5, 12)
            goal = np.append(at[:2] + reach * _heading(random), random.uniform(8, 20))
            curves.append(_dash(at, goal, pace))
        else:
            curves.append(move(at, pace, random))
        at = curves[-1].controls[-1, 3]
        curves.append(_hold(at, random.choice([0.125, 2, 8])))
    curves.append(_dash(at, at * (1, 1, 0), random_pace()))
    return Flight.from_curves([concatenate(curves)], origin=ORIGIN)


def _heading(random):
    angle = random.uniform(0, 2 * np.pi)
    return np.array([np.cos(angle), np.sin(angle)])


def _hold(at, seconds):
    return Curve(np.array([0.0, seconds]), np.tile(at, (1, 4, 1)))


def _dash(start, end, pace):
    return straight(start[None], end[None], pace, least_ticks((end - start)[None], pace))[0]


def _through(knots, points):
    velocities = np.gradient(points, knots, axis=0)
    velocities[[0, -1]] = 0.0
    return hermite_curve(knots, points, velocities)


def _circle(at, pace, random):
    radius, knots = random.uniform(2, 25), np.arange(0, 24.01, 0.5)
    speed = min(pace.speed, np.sqrt(0.8 * pace.acceleration * radius), 3 * pace.acceleration)
    angles = np.cumsum(np.minimum(np.minimum(knots, 24 - knots) / 6, 1)) * 0.5 * speed / radius
    flat = radius * (np.exp(1j * angles) - 1) * complex(*_heading(random))
    return _through(knots, at + np.column_stack([flat.real, flat.imag, 0 * knots]))


def _jostle(at, pace, random):
    knots = np.arange(0, 15.01, 0.25)
    rates, phases = random.uniform(0.7, 4, (2, 3, 1, 3))
    reach = np.array([pace.acceleration, pace.acceleration, pace.acceleration_z]) / 3 / rates**2
    waves = (reach * np.sin(rates * knots[:, None] + phases)).sum(axis=0)
    return _through(knots, at + waves * np.sin(np.pi * knots / 15)[:, None] ** 2)
