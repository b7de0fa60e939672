"""Flying tracks by a slower clock, which leaves their paths and their distances as they are.

A clock gives, for each new tick, the ticks of the tracks that have been flown by then.
"""

import math

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.motion import TICK, Pace, ticks_for
from skeinway.core.polylines import slope_limited
from skeinway.trajectory.time_parameterisation import distances_flown

_JERK_SHARE = 1 / 6
"""Of jerk / acceleration: the fastest fading of a rate. Rate and acceleration then jerk by half."""


def slowed_clock(rates: Floats, pace: Pace) -> Floats:
    """The clock by which tick k of a track goes by at about `rates[k]` or less.

    At a rate r the track's own acceleration falls to r^2 of itself, and a change of r may use the
    rest. That holds if 1 - r^2 fades no faster than exponentially with the ticks of the track.
    Likewise its jerk falls to r^3, and the rest allows r to change only gradually.
    """
    vertical = max(pace.climb, pace.upward)
    fastest = math.hypot(pace.speed, vertical)
    seconds = max(
        fastest / pace.acceleration,
        pace.speed / pace.acceleration_xy,
        vertical / pace.acceleration_z,
        pace.acceleration / (_JERK_SHARE * pace.jerk),
        TICK,
    )
    window = math.ceil(2 * fastest / (seconds * pace.jerk * TICK))
    fading = np.arange(len(rates)) * TICK / seconds
    slowness = np.exp(-slope_limited(-np.log(np.maximum(1 - rates**2, 1e-12)), fading))
    rates = np.sqrt(1 - slowness)
    times = np.cumulative_sum(2 / (rates[:-1] + rates[1:]), include_initial=True)
    instants = np.linspace(0, times[-1], ticks_for(times[-1] * TICK) + 1)
    clock = np.minimum(distances_flown(instants, times, rates), len(rates) - 1)
    return smoothed_clock(clock, window // 2)


def smoothed_clock(clock: Floats, reach: int) -> Floats:
    """A clock with the same ends, whose rate is averaged over `reach` ticks either way."""
    if not reach:
        return clock
    window = 2 * reach + 1
    mirrored = np.pad(clock, reach, mode="reflect", reflect_type="odd")
    smooth: Floats = np.convolve(mirrored, np.full(window, 1 / window), mode="valid")
    smooth[[0, -1]] = clock[[0, -1]]
    return smooth.clip(clock[0], clock[-1])
