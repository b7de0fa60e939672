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
    ease = max(min(min_altitude or top, heights.min()), 1e-3) / 2
    body = _rise(top - heights.min() + ease, top, ease, pace) + (heights - top)
    eased: Floats = np.maximum(body + ease, 0.0) ** 2 / (4 * ease)
    return np.where(body >= ease, body, eased)


def _rise(all_off: float, top: float, ease: float, pace: Pace) -> Floats:
    """The altitudes of the body's top, (tick, 1). The last drone is off its pad at `all_off`.

    Easing takes half the acceleration and caps the climb. After it, a second climb adds the rest.
    """
    gentle = min(pace.climb, math.sqrt(pace.acceleration * ease))
    slow = Pace(pace.speed, gentle, pace.acceleration / 2)
    added = max(top - all_off, 0.0) * (1 - gentle / pace.climb)
    first = _climb(-ease, top - added, slow)
    if not added:
        return first
    second = _climb(0.0, added, slow._replace(climb=pace.climb - gentle))
    delay = int(np.argmax(first >= all_off))
    ticks = np.arange(max(len(first), delay + len(second)))
    rise: Floats = first.take(ticks, 0, mode="clip") + second.take(ticks - delay, 0, mode="clip")
    return rise


def _climb(start: float, end: float, pace: Pace) -> Floats:
    """Altitudes from rest to rest, (tick, 1)."""
    return timed(np.array([[0.0, 0.0, start], [0.0, 0.0, end]]), pace)[:, 2:]
