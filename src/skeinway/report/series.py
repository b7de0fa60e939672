"""The fleet's extreme of each quantity at each frame. Every value is one that the flight takes."""

import math

import numpy as np

from skeinway.core.arrays import Flags, Floats
from skeinway.core.curves import derivative_controls
from skeinway.core.flights.flight import Flight
from skeinway.core.jit import kernel
from skeinway.core.limits import Limits
from skeinway.core.spatial.bvh import build_tree, refit
from skeinway.core.spatial.closest_pair import closest_in_tree
from skeinway.core.vectors import horizontal_norm, lerp, norm, row, scale, sub
from skeinway.verify.rules import PAD_TOLERANCE
from skeinway.world.geometry.convex_pieces import Solids
from skeinway.world.geometry.distance import FAR, point_distance

PARKED = 0.05
"""A drone no higher than this is on the ground, in metres."""

SPEED, ASCENT, DESCENT, ACCELERATION, ACCELERATION_XY, ACCELERATION_Z = range(6)

_DRONES_A_TREE = 40
"""A tree slows as its drones move. Larger fleets repay building it anew more often."""


def motion(flight: Flight, times: Floats) -> Floats:
    """The greatest of each of SPEED to ACCELERATION_Z, (6, frame).

    The ends of each piece count towards the nearest frame. Acceleration peaks there, so no peak
    falls between frames.
    """
    spans = np.ascontiguousarray(flight.spans)
    velocities = derivative_controls(flight.controls, spans[:, 1] - spans[:, 0])
    peaks = np.zeros((6, len(times)))
    _raise_peaks(spans, np.ascontiguousarray(velocities), float(times[1]), peaks)
    return peaks


@kernel
def _raise_peaks(spans: Floats, velocities: Floats, step: float, peaks: Floats) -> None:
    for piece in range(len(spans)):
        begin, end = spans[piece, 0], spans[piece, 1]
        controls = velocities[piece]
        for tick in range(math.floor(max(begin, 0.0) / step), math.ceil(end / step) + 1):
            time = min(max(tick * step, begin), end)
            share = (time - begin) / (end - begin)
            early = lerp(row(controls, 0), row(controls, 1), share)
            late = lerp(row(controls, 1), row(controls, 2), share)
            velocity = lerp(early, late, share)
            acceleration = scale(sub(late, early), 2 / (end - begin))
            values = (
                horizontal_norm(velocity),
                velocity[2],
                -velocity[2],
                norm(acceleration),
                horizontal_norm(acceleration),
                abs(acceleration[2]),
            )
            frame = min(max(int(time / step + 0.5), 0), peaks.shape[1] - 1)
            for quantity in range(6):
                peaks[quantity, frame] = max(peaks[quantity, frame], values[quantity])


def least_separation(positions: Floats, altitudes: Floats, limits: Limits) -> Floats:
    """Between two drones that the separation applies to and that are not parked, (frame,).

    NaN where there is no such pair.
    """
    frames, drones, _ = positions.shape
    least = np.empty(frames)
    is_low, apart = altitudes < limits.min_altitude - 1e-6, limits.pad_separation - PAD_TOLERANCE
    for block in np.array_split(np.arange(frames), min(frames, 1 + drones // _DRONES_A_TREE)):
        points = limits.squashed(positions[block])
        flying = abs(altitudes[block, :, None]) > PARKED
        lowers, uppers = np.where(flying, points, np.inf), np.where(flying, points, -np.inf)
        tree = build_tree(points[len(block) // 2], points[len(block) // 2])
        for frame, lower, upper in zip(block, lowers, uppers, strict=True):
            refit(tree, lower, upper)
            least[frame] = closest_in_tree(tree, is_low[frame], apart)[0]
    return np.where(least < FAR, least, np.nan)


def least_clearance(positions: Floats, altitudes: Floats, solids: Solids) -> Floats:
    """From any drone off the ground to any obstacle, (frame,). NaN where all are parked."""
    least = np.full(len(positions), FAR)
    _lower_clearances(solids, np.ascontiguousarray(positions), altitudes > PARKED, least)
    return np.where(least < FAR, least, np.nan)


@kernel
def _lower_clearances(solids: Solids, positions: Floats, flying: Flags, least: Floats) -> None:
    for frame in range(len(positions)):
        for drone in range(positions.shape[1]):
            point = row(positions[frame], drone)
            if flying[frame, drone]:
                least[frame] = point_distance(solids, point, least[frame])[0]


def highest_and_lowest(heights: Floats) -> tuple[Floats, Floats]:
    """The highest drone, and the lowest that is not parked (NaN where all are), each (frame,)."""
    lowest = np.fmin.reduce(np.where(abs(heights) > PARKED, heights, np.nan), axis=1)
    return heights.max(axis=1), lowest
