"""Polylines, (n, 3) in metres, and the two papers' measures of them."""

import numpy as np

from skeinway.core.arrays import Floats

SMOOTHNESS_SPACING = 0.8
"""The formation paper's base step, at which paths are resampled to compare their smoothness."""


def segment_lengths(points: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(np.diff(points, axis=0), axis=1)
    return lengths


def path_length(points: Floats) -> float:
    """L of the formation paper: the sum of the segments' lengths, in metres."""
    return float(segment_lengths(points).sum())


def arc_lengths(points: Floats) -> Floats:
    """The distance along the path to each point, (n,)."""
    return np.cumulative_sum(segment_lengths(points), include_initial=True)


def points_at(points: Floats, distances: Floats) -> Floats:
    """The points at the given distances along a path."""
    arc = arc_lengths(points)
    return np.column_stack([np.interp(distances, arc, coordinate) for coordinate in points.T])


def without_repeats(points: Floats) -> Floats:
    """The path without points that repeat the next one."""
    return np.compress(np.append(segment_lengths(points) > 1e-9, True), points, axis=0)


def subdivided(points: Floats, longest: float) -> Floats:
    """The same path with each segment cut into equal parts no longer than `longest`."""
    parts = np.maximum(np.ceil(segment_lengths(points) / longest - 1e-9), 1).astype(np.int64)
    segment = np.repeat(np.arange(len(parts)), parts)
    share = (np.arange(parts.sum()) - (np.cumsum(parts) - parts)[segment]) / parts[segment]
    starts = points[segment] + share[:, None] * np.diff(points, axis=0)[segment]
    return np.vstack([starts, points[-1:]])


def slope_limited(values: Floats, rise: Floats) -> Floats:
    """The highest values, none above those given, that differ by no more than `rise` does.

    `rise` grows along the path, such as the distance flown times the steepest slope allowed.
    """
    values = np.minimum.accumulate(values - rise) + rise
    return np.minimum.accumulate((values + rise)[::-1])[::-1] - rise


def turning_angles(points: Floats) -> Floats:
    """The change of heading at each inner point, (n - 2,), in radians."""
    steps = np.diff(points, axis=0)
    sines = np.linalg.norm(np.cross(steps[:-1], steps[1:]), axis=1)
    angles: Floats = np.arctan2(sines, (steps[:-1] * steps[1:]).sum(axis=1))
    return angles


def turning_per_metre(points: Floats) -> float:
    """S of the formation paper, in degrees a metre.

    The paper's formula averages over waypoints but its results are quoted per metre. This is the
    whole turning of the path, resampled at the paper's step, over its length.
    """
    length = path_length(points)
    if length == 0.0:
        return 0.0
    even = points_at(points, np.linspace(0, length, max(round(length / SMOOTHNESS_SPACING), 1) + 1))
    return float(np.degrees(turning_angles(even).sum()) / length)
