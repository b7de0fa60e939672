"""Taking off and landing, straight above the pads."""

import math

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.motion import Pace
from skeinway.fleet.spacing import closest_pair, layers
from skeinway.routing.timing import timed


def layer_heights(pads: Floats, least: float, apart: float) -> Floats:
    """Heights above the lowest layer that put the drones of the pads, (n, 3), `apart` metres apart.

    They are all zero where the pads are `least` apart already.
    """
    closest = closest_pair(pads)[0]
    if closest >= least:
        return np.zeros(len(pads))
    return layers(pads, apart).astype(np.float64) * math.sqrt(apart**2 - closest**2)


def ascent(heights: Floats, pace: Pace, min_altitude: float) -> Floats:
    """Tracks of altitude, (tick, n), from the ground up to some heights. Reversed, they land.

    The formation rises out of the ground as one body, so above `min_altitude` every pair is as far
    apart as its slots are. Each drone eases off its pad as its place in that body reaches it.
    """
    top = heights.max()
    if heights.min() == top:
        return np.tile(_climb(0.0, top, pace), len(heights))
    ease = max(min_altitude or heights.min(), 1e-3) / 2
    climb = min(pace.climb, math.sqrt(pace.acceleration * ease))
    body = _climb(-ease, top, Pace(pace.speed, climb, pace.acceleration / 2)) + (heights - top)
    eased: Floats = np.maximum(body + ease, 0.0) ** 2 / (4 * ease)
    return np.where(body >= ease, body, eased)


def _climb(start: float, end: float, pace: Pace) -> Floats:
    """Altitudes from rest to rest, (tick, 1)."""
    return timed(np.array([[0.0, 0.0, start], [0.0, 0.0, end]]), pace)[:, 2:]
