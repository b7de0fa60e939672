"""Fitting tracks with few cubics, since a drone can store only some thousands."""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.curves import Curve, hermite_curve
from skeinway.core.jit import kernel
from skeinway.core.motion import TICK, Pace
from skeinway.core.vectors import (
    ZERO,
    Vec,
    add,
    along,
    clamp,
    distance,
    horizontal_norm,
    norm,
    row,
    scale,
    sub,
)
from skeinway.trajectory.jerk_limiting import peak_jerk

_LONGEST_TICKS = 480
"""Skybrush splits a piece that lasts over 65 s."""


class Envelope(NamedTuple):
    """What a fitted piece must keep to. The track's own spline is assumed to."""

    tolerance: float
    """Metres from the spline, at every instant."""
    pace: Pace
    lower: Vec
    upper: Vec


def fit(track: Floats, envelope: Envelope) -> Curve:
    """Cubics from time 0, continuous in velocity, that follow the spline of a track.

    They keep the pace's jerk, or the track's own where that is greater. Under a limit on jerk the
    first and the last tick stay as they are, so the curve joins others as gently as the track does.
    """
    positions, velocities = (track[:-1] + track[1:]) / 2, np.diff(track, axis=0) / TICK
    knots = np.zeros(len(positions), np.int64)
    jerk = max(envelope.pace.jerk, peak_jerk(track))
    envelope = envelope._replace(pace=envelope.pace._replace(jerk=jerk))
    knots = knots[: _choose_knots(positions, velocities, envelope, knots)]
    return hermite_curve(knots.astype(np.float64) * TICK, positions[knots], velocities[knots])


@kernel
def _keeps_to(envelope: Envelope, point: Vec, target: Vec, velocity: Vec) -> bool:
    """Whether one control point of a tick, and one of its velocity, are within the envelope."""
    return (
        distance(point, target) <= envelope.tolerance
        and horizontal_norm(velocity) <= envelope.pace.speed
        and -envelope.pace.climb <= velocity[2] <= (envelope.pace.ascent or envelope.pace.climb)
    )


@kernel
def _cubic(positions: Floats, velocities: Floats, first: int, last: int) -> tuple[Vec, Vec]:
    """The first acceleration and the jerk of the cubic that matches the spline at two knots."""
    duration, launch = (last - first) * TICK, row(velocities, first)
    mean = scale(sub(row(positions, last), row(positions, first)), 1.0 / duration)
    bend = sub(add(launch, row(velocities, last)), scale(mean, 2.0))
    return scale(sub(sub(mean, launch), bend), 2.0 / duration), scale(bend, 6.0 / duration**2)


@kernel
def _keeps_jerk(
    positions: Floats, velocities: Floats, most: float, before: int, first: int, last: int
) -> bool:
    """Whether a cubic keeps a jerk after the piece from the knot `before`, and within itself.

    It must also keep it before the spline's next tick, which can then always follow as it is.
    """
    if most == math.inf:
        return True
    if first == 0 or last == len(positions) - 1:
        return False
    push, jerk = _cubic(positions, velocities, first, last)
    earlier, earlier_jerk = _cubic(positions, velocities, before, first)
    entering = sub(push, along(earlier, earlier_jerk, (first - before) * TICK))
    following = scale(sub(row(velocities, last + 1), row(velocities, last)), 1.0 / TICK)
    leaving = sub(following, along(push, jerk, (last - first) * TICK))
    for step, slope in (ZERO, jerk), (entering, earlier_jerk), (entering, jerk), (leaving, jerk):
        if max(norm(step), norm(along(step, slope, TICK))) > most * TICK:
            return False
    return True


@kernel
def _fits(positions: Floats, velocities: Floats, envelope: Envelope, first: int, last: int) -> bool:
    """Whether the cubic that matches the spline at two knots keeps to the envelope between them.

    Over each tick both curves are Bezier pieces, so their control points bound them.
    """
    duration, start, launch = (last - first) * TICK, row(positions, first), row(velocities, first)
    # With its control points in the box, the piece stays there when a file rounds them.
    landing = along(row(positions, last), row(velocities, last), -duration / 3)
    for control in (along(start, launch, duration / 3), landing):
        if distance(control, clamp(control, envelope.lower, envelope.upper)) > 1e-8:
            return False
    push, jerk = _cubic(positions, velocities, first, last)
    for extreme in (push, along(push, jerk, duration)):
        if norm(extreme) > envelope.pace.acceleration:
            return False
        if horizontal_norm(extreme) > envelope.pace.acceleration_xy:
            return False
        if abs(extreme[2]) > envelope.pace.acceleration_z:
            return False
    for knot in range(first, last + 1):
        t = (knot - first) * TICK
        acceleration = along(push, jerk, t)
        velocity = along(launch, along(push, jerk, t / 2), t)
        point = along(start, along(launch, along(push, jerk, t / 3), t / 2), t)
        for side in (-TICK if knot > first else 0.0, TICK if knot < last else 0.0):
            target = along(row(positions, knot), row(velocities, knot), side / 3)
            control, swing = (
                along(point, velocity, side / 3),
                along(velocity, acceleration, side / 2),
            )
            if not _keeps_to(envelope, control, target, swing):
                return False
    return True


@kernel
def _choose_knots(positions: Floats, velocities: Floats, envelope: Envelope, knots: Ints) -> int:
    """Make each piece as long as doubling, then halving, finds it can be. Returns the count."""
    count, end = 1, len(positions) - 1
    while knots[count - 1] < end:
        before, first = knots[max(count - 2, 0)], knots[count - 1]
        good, bad = first + 1, min(first + _LONGEST_TICKS, end) + 1
        while bad - good > 1:
            last = min(2 * good - first, (good + bad) // 2)
            is_calm = _keeps_jerk(positions, velocities, envelope.pace.jerk, before, first, last)
            if is_calm and _fits(positions, velocities, envelope, first, last):
                good = last
            else:
                bad = last
        knots[count] = good
        count += 1
    return count
