"""Moves that all drones make in step: straight changes of shape, and spins."""

import math

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.curves import Curve
from skeinway.core.motion import TICK, Pace, ticks_for
from skeinway.trajectory.time_parameterisation import time_parameterise

_ARC_STEP = math.radians(0.25)


def _demands(moves: Floats, pace: Pace) -> tuple[float, float]:
    """The least values, in ticks, of (ticks - ramp) and of ramp * (ticks - ramp).

    A move that speeds up for `ramp` ticks, cruises, and slows down likewise covers 1 / (ticks -
    ramp) of its way in a tick at most.
    """
    cruise, push = pace.seconds_at_top_speed(moves), pace.shares_of_acceleration(moves)
    return cruise.max() / TICK, push.max() / TICK**2


def _ramp(moves: Floats, pace: Pace, ticks: int) -> int:
    """The longest ramp that keeps the pace, up to half the move. It is 0 if there is none."""
    speed, acceleration = _demands(moves, pace)
    ramp = min(ticks // 2, math.floor(ticks - speed))
    return ramp if ramp >= 1 and ramp * (ticks - ramp) >= acceleration else 0


def least_ticks(moves: Floats, pace: Pace) -> int:
    """The fewest ticks in which every drone makes its straight move, (drone, 3), in step."""
    if not moves.any():
        return 0
    speed, acceleration = _demands(moves, pace)
    ticks = ticks_for(TICK * max(speed, 2 * math.sqrt(acceleration))) - 1
    while not _ramp(moves, pace, ticks):
        ticks += 1
    return ticks


def straight(starts: Floats, ends: Floats, pace: Pace, ticks: int) -> list[Curve]:
    """Straight moves from rest to rest, as gentle as `ticks` allow: at least `least_ticks`."""
    ramp = _ramp(ends - starts, pace, ticks) if (ends != starts).any() else 0
    knots = np.unique([0, ramp, ticks - ramp, ticks]).astype(np.float64)
    rates = np.where((knots > 0) & (knots < ticks), 1 / (ticks - ramp), 0.0)
    spans = np.diff(knots)
    shares = np.cumulative_sum(spans * (rates[:-1] + rates[1:]) / 2, include_initial=True)
    inner = shares[:-1] + rates[:-1] * spans / 3, shares[1:] - rates[1:] * spans / 3
    profile = np.column_stack([shares[:-1], *inner, shares[1:]])
    controls = starts[:, None, None] + profile[..., None] * (ends - starts)[:, None, None]
    return [Curve(knots * TICK, each) for each in controls]


def circling(radius: float, angle: float, pace: Pace, drift: float) -> Floats:
    """The track from (radius, 0, 0) anticlockwise round the origin, through `angle` radians."""
    angles = np.linspace(0.0, angle, math.ceil(abs(angle) / _ARC_STEP) + 1)
    return time_parameterise(
        radius * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]), pace, drift
    )


def rotate_about_leader(centre: Floats, offsets: Floats, circle: Curve) -> list[Curve]:
    """Each slot's curve in a spin: that of a point on the x axis, turned and scaled to the slot."""
    turns = (circle.controls[..., 0] + 1j * circle.controls[..., 1]) / circle.controls[0, 0, 0]
    flat = (offsets[:, 0] + 1j * offsets[:, 1])[:, None, None] * turns
    heights = np.broadcast_to(offsets[:, 2, None, None], flat.shape)
    return [
        Curve(circle.knots, each) for each in centre + np.stack([flat.real, flat.imag, heights], -1)
    ]


def turned(offsets: Floats, angle: float) -> Floats:
    """Offsets turned anticlockwise about the vertical, by an angle in radians."""
    flat = (offsets[:, 0] + 1j * offsets[:, 1]) * np.exp(1j * angle)
    return np.column_stack([flat.real, flat.imag, offsets[:, 2]])
