"""A flight sampled evenly in time, for playback and for charts."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Floats
from skeinway.core.flight import Flight

_FRAMES_A_SECOND = 20
_MOST_FRAMES = 4000
_MOST_SAMPLES = 2_500_000
"""Frames times drones. It bounds the size of a report."""
_STILL = 0.03
"""A fleet stands in a figure while its mean speed is below this share of its greatest."""


class Frames(NamedTuple):
    times: Floats
    """(frame,), from 0 to the flight's end. There are at least two."""
    positions: Floats
    """(frame, drone, 3)."""
    colours: NDArray[np.uint8]
    """(frame, drone, 3)."""


def sample(flight: Flight, count: int | None = None) -> Frames:
    """`count` frames; by default as many as a report can afford."""
    duration = max(flight.duration, 1 / _FRAMES_A_SECOND)
    wanted = math.ceil(duration * _FRAMES_A_SECOND) + 1
    count = count or min(wanted, _MOST_FRAMES, _MOST_SAMPLES // flight.drones)
    times = np.linspace(0.0, duration, count)
    return Frames(times, flight.positions(times), flight.colours(times).round().astype(np.uint8))


def highlights(frames: Frames) -> list[int]:
    """The frames that show a flight best, in order: where it stands lit and aloft, else midway."""
    few = slice(None, None, math.ceil(frames.positions.shape[1] / 200))
    positions, colours = frames.positions[:, few], frames.colours[:, few]
    speeds = np.linalg.norm(np.diff(positions, axis=0), axis=2).mean(axis=1)
    heights = positions[:-1, :, 2].mean(axis=1)
    is_figure = (speeds <= _STILL * speeds.max()) & (heights > heights.max() / 2)
    is_figure &= colours[:-1].any(axis=(1, 2)) & (colours != 255).any()
    begins, ends = np.flatnonzero(np.diff(is_figure, prepend=False, append=False)).reshape(-1, 2).T
    held = ends - begins >= (ends - begins).max(initial=0) / 4
    middles: list[int] = ((begins + ends)[held] // 2).tolist()
    return middles or [len(frames.times) * 2 // 5]
