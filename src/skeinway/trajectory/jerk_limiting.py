"""Limiting the jerk of tracks by a moving average.

Each velocity and acceleration of the average is a mean of the track's own, so it keeps every pace
that the track keeps. A straight path stays straight, and a turn is cut. See Biagiotti and
Melchiorri, "FIR filters for online trajectory planning with time- and frequency-domain
specifications", Control Engineering Practice 20(12), 2012.
"""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.motion import TICK, Pace

_Plan = TypeVar("_Plan")

_SHORT_WINDOW = 4
_GENTLER = 0.75


def averaging_ticks(pace: Pace) -> int:
    """The window in which the whole acceleration builds up at the pace's jerk.

    A track whose acceleration reverses within the window needs up to twice as many ticks.
    """
    return max(math.ceil(pace.acceleration / (pace.jerk * TICK) - 1e-9), 1)


def least_window(tracks: Floats, jerk: float) -> int:
    """The fewest ticks over which the average of tracks, (tick, ..., 3), keeps a jerk in m/s^3.

    The jerk of an average over w ticks is (a[k] - a[k - w]) / (w TICK), for the accelerations a.
    """
    accelerations, window = np.diff(tracks, 2, axis=0), 1
    allowed = jerk * TICK**3 * (1 + 1e-9)
    while _greatest_square(_lagged_changes(accelerations, window)) > (window * allowed) ** 2:
        window += 1
    return window


def moving_average(tracks: Floats, window: int) -> Floats:
    """Tracks, (tick, ...), averaged over so many ticks. They last `window - 1` ticks longer."""
    if window == 1:
        return tracks
    held = np.pad(tracks - tracks[0], _along_ticks(tracks, window, window - 1), mode="edge")
    sums = np.cumsum(held, axis=0, out=held)
    averages: Floats = (sums[window:] - sums[:-window]) / window + tracks[0]
    averages[-2:] = tracks[-1]
    # Rounding must not carry a drone past where it went, such as into the ground.
    return np.clip(averages, tracks.min(axis=0), tracks.max(axis=0), out=averages)


def limit_jerk(tracks: Floats, pace: Pace, carrying: Floats | None = None) -> Floats:
    """Tracks, (tick, ..., 3), averaged over the fewest ticks that keep the pace's jerk.

    `carrying`, (tick,), is averaged with a single track, and comes back as its fourth column.
    """
    window = least_window(tracks, pace.jerk)
    return moving_average(
        tracks if carrying is None else np.column_stack([tracks, carrying]), window
    )


def quickest(pace: Pace, plan: Callable[[Pace], _Plan], ticks: Callable[[_Plan], int]) -> _Plan:
    """The quickest of the plans for a pace, and for that pace with less acceleration.

    Under a low jerk the whole acceleration needs a long average, which may cost more than it gains.
    """
    paces = [pace]
    while averaging_ticks(paces[-1]) > _SHORT_WINDOW:
        paces.append(pace._replace(acceleration=_GENTLER * paces[-1].acceleration))
    best = plan(paces.pop())
    while paces and ticks(brisker := plan(paces.pop())) <= ticks(best):
        best = brisker
    return best


def end_jerk(tracks: Floats) -> float:
    """The greatest jerk with which tracks, (tick, ..., 3), leave or come to rest, in m/s^3."""
    return math.sqrt(_greatest_square(tracks[[2, -3]] - tracks[[1, -2]])) / TICK**3


def peak_jerk(tracks: Floats) -> float:
    """The greatest jerk of tracks, (tick, ..., 3), between rests, in m/s^3."""
    return math.sqrt(_greatest_square(_lagged_changes(np.diff(tracks, 2, axis=0), 1))) / TICK**3


def greatest_cut(acceleration: float, window: int) -> float:
    """The metres by which an average can stray from where its track is half a window earlier."""
    return acceleration * (window**2 - 1) * TICK**2 / 24


def _lagged_changes(values: Floats, lag: int) -> Floats:
    """values[k] - values[k - lag], with 0 before the first value and after the last."""
    padded = np.pad(values, _along_ticks(values, lag, lag))
    return padded[lag:] - padded[:-lag]


def _along_ticks(values: Floats, before: int, after: int) -> list[tuple[int, int]]:
    return [(before, after)] + [(0, 0)] * (values.ndim - 1)


def _greatest_square(vectors: Floats) -> float:
    return float(np.einsum("...i,...i", vectors, vectors).max())
