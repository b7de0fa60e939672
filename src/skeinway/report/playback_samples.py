"""A flight sampled evenly in time, for playback and for charts."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Floats
from skeinway.core.flights.flight import Flight
from skeinway.world.world import World

_FRAMES_A_SECOND = 20
_MOST_FRAMES = 4000
_MOST_SAMPLES = 2_500_000
"""Frames times drones. It bounds the size of a report."""
_STILL = 0.03
"""A fleet stands in a formation while its mean speed is below this share of its greatest."""


class PlaybackSamples(NamedTuple):
    times: Floats
    """(frame,), from 0 to the flight's end. There are at least two."""
    positions: Floats
    """(frame, drone, 3)."""
    colours: NDArray[np.uint8]
    """(frame, drone, 3)."""

    @property
    def is_lit(self) -> bool:
        """Whether any drone is ever other than white."""
        return bool((self.colours != 255).any())

    @property
    def extent(self) -> float:
        """How far the flight reaches along its longest axis, and at least a metre."""
        return max(*(float(np.ptp(self.positions[..., axis])) for axis in range(3)), 1.0)

    def gap(self, separation: float) -> float:
        """The distance between drones to draw for, which in a room may be less than their limit."""
        return min(separation, self.extent / 8)

    @property
    def grid_cell(self) -> float:
        """The side of a square of the grid on the ground: 1, 2 or 5 times a power of ten."""
        wanted = self.extent / 10
        decade = 10.0 ** math.floor(math.log10(wanted))
        return decade * (5 if wanted >= 5 * decade else 2 if wanted >= 2 * decade else 1)


def sample(flight: Flight, count: int | None = None) -> PlaybackSamples:
    """`count` frames; by default as many as a report can afford."""
    duration = max(flight.duration, 1 / _FRAMES_A_SECOND)
    wanted = math.ceil(duration * _FRAMES_A_SECOND) + 1
    count = count or min(wanted, _MOST_FRAMES, _MOST_SAMPLES // flight.drones)
    times = np.linspace(0.0, duration, count)
    return PlaybackSamples(
        times, flight.positions(times), flight.colours(times).round().astype(np.uint8)
    )


def highlights(frames: PlaybackSamples, world: World | None) -> list[int]:
    """The frames that show a flight best: its lit formations, or else one under way in the open."""
    return _formations(frames) or [_in_the_open(frames, world or World())]


def _in_the_open(frames: PlaybackSamples, world: World) -> int:
    candidates = np.linspace(0.4 * len(frames.times), 0.15 * len(frames.times), 40).astype(int)
    return int(candidates[world.distances(frames.positions[candidates].mean(axis=1)).argmax()])


def _formations(frames: PlaybackSamples) -> list[int]:
    """The middle of each stretch in which the fleet stands lit and high, leaving out brief ones."""
    few = slice(None, None, math.ceil(frames.positions.shape[1] / 200))
    positions, colours = frames.positions[:, few], frames.colours[:, few]
    speeds = np.linalg.norm(np.diff(positions, axis=0), axis=2).mean(axis=1)
    heights = positions[:-1, :, 2].mean(axis=1)
    is_formation = (speeds <= _STILL * speeds.max()) & (heights > heights.max() / 2)
    is_formation &= colours[:-1].any(axis=(1, 2)) & frames.is_lit
    begins, ends = (
        np.flatnonzero(np.diff(is_formation, prepend=False, append=False)).reshape(-1, 2).T
    )
    held = ends - begins >= (ends - begins).max(initial=0) / 4
    middles: list[int] = ((begins + ends)[held] // 2).tolist()
    return middles
