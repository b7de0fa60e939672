"""The shield: what one scan proves about a move. docs/navigation.md has the argument.

Distances are in metres, and points are relative to the drone.
"""

import math
from typing import NamedTuple

import numpy as np

from skeinway.core.jit import kernel, rare_kernel
from skeinway.core.vectors import ZERO, Vec, distance, nearest_on_segment, norm, unit
from skeinway.navigation.lidar.range_image import RangeImage

CORNER = math.sqrt(3)
"""From a cube's corner to the centre of the ball within it, in radii of that ball."""

_GRAINS = 2.0**20
"""Parts of a move's size in which gaps are counted. The least of whole numbers is quick to find."""


class Shield(NamedTuple):
    clearance: float
    tolerance: float
    """How far the drone may stray from its way."""
    sine: float
    """Of the angle from any direction to the nearest ray that answers."""
    growth: float
    """How far obstacles may move for each metre that the drone flies."""


@kernel
def sure_radius(shield: Shield, length: float) -> float:
    """The least ball that some ray must meet, if it is in an obstacle that a move would graze.

    Its centre is within D = kept + CORNER radius of the drone, and a ray passes within D sine.
    """
    kept = (1 + shield.growth) * length + shield.clearance + shield.tolerance
    return kept * shield.sine / (1 - CORNER * shield.sine)


@kernel
def berth(shield: Shield, length: float) -> float:
    """The distance that a move must keep from every return, so as to keep its clearance."""
    return shield.clearance + shield.tolerance + (1 + CORNER) * sure_radius(shield, length)


@rare_kernel
def least_gap(image: RangeImage, end: Vec, skipped: float, growth: float, behind: float) -> float:
    """How near a straight move comes to any near return, which may come to meet it.

    The first `skipped` metres do not count, nor do returns whose cosine to it is below `behind`.
    """
    heading, size = unit(end), norm(end) + image.near[3, 0]
    x, y, z = np.float32(heading[0]), np.float32(heading[1]), np.float32(heading[2])
    first, last, rate = np.float32(skipped), np.float32(norm(end)), np.float32(growth)
    slope, cosine = np.float32(growth / math.sqrt(1 - growth**2)), np.float32(behind)
    grains, most = np.float32(_GRAINS / size), np.float32(2**30)
    least = np.int32(most)
    for index in range(image.counts[0]):
        away = image.near[3, index]
        ahead = x * image.near[0, index] + y * image.near[1, index] + z * image.near[2, index]
        squared = max(away * away - ahead * ahead, np.float32(0))
        flown = min(max(ahead + slope * np.sqrt(squared), first), last)
        gap = np.sqrt((ahead - flown) * (ahead - flown) + squared) - rate * flown
        least = min(least, np.int32(min(gap * grains, most) if ahead >= cosine * away else most))
    return float(least / grains) if least < most else math.inf


@kernel
def bulge(corner: Vec, end: Vec) -> float:
    """How far from the straight way to `end` a drone may get that was making for `corner`."""
    return distance(corner, nearest_on_segment(corner, ZERO, end))


@kernel
def proves(shield: Shield, image: RangeImage, corner: Vec, end: Vec) -> bool:
    """Whether a whole scan shows the triangle of the drone, `corner` and `end` to be clear."""
    needed, behind = berth(shield, max(norm(end), norm(corner))), -2.0
    if shield.growth == 0 and norm(corner) <= shield.tolerance + 1e-9 and shield.clearance > 0:
        # A move comes no nearer to what is behind it, so a drone may leave a tight place.
        behind = -(needed - shield.clearance) / shield.clearance
    return least_gap(image, end, 0.0, shield.growth, behind) >= needed + bulge(corner, end)
