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


def ascent(slots: Floats, pace: Pace, min_altitude: float) -> Floats:
    """Tracks, (tick, drone, 3), from the ground straight up to the slots. Reversed, they land.

    The formation rises out of the ground as one body, so above `min_altitude` every pair is as far
    apart as its slots are. Each drone eases off its pad as its place in that body reaches it.
    """
    heights = slots[:, 2]
    top = heights.max()
    if heights.min() == top:
        altitudes = _climb(0.0, top, pace)
    else:
        ease = (min_altitude or heights.min()) / 2
        gentle = Pace(
            pace.speed, min(pace.climb, math.sqrt(pace.acceleration * ease)), pace.acceleration / 2
        )
        body = _climb(-ease, top, gentle) + (heights - top)
        altitudes = np.where(
            body >= ease, body, np.maximum(body + ease, 0.0) ** 2 / (4 * ease or 1)
        )
    tracks = np.tile(slots, (len(altitudes), 1, 1))
    tracks[:-2, :, 2] = altitudes[:-2]
    return tracks


def _climb(start: float, end: float, pace: Pace) -> Floats:
    """Altitudes from rest to rest, (tick, 1)."""
    return timed(np.array([[0.0, 0.0, start], [0.0, 0.0, end]]), pace)[:, 2:]
