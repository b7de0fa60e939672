import numpy as np
import pytest

from skeinway import Limits
from skeinway.core.motion import TICK, Pace
from skeinway.trajectory.jerk_limiting import (
    averaging_ticks,
    least_window,
    limit_jerk,
    moving_average,
)


def wandering(seed, shape=(3,)):
    steps = np.random.default_rng(seed).normal(0, 0.03, (40, *shape))
    return np.cumsum(steps, axis=0)[[0, *range(40), -1]] + 50


def peak(tracks, order):
    held = np.concatenate([tracks[:1], tracks, tracks[-1:]])
    return np.linalg.norm(np.diff(held, order, axis=0), axis=-1).max() / TICK**order


@pytest.mark.parametrize("window", [1, 2, 5, 60])
def test_the_average_is_the_mean_of_the_last_points(window):
    tracks = wandering(window, (4, 3))
    means = [
        tracks[np.clip(np.arange(tick - window, tick) + 1, 0, len(tracks) - 1)].mean(axis=0)
        for tick in range(len(tracks) + window - 1)
    ]
    averages = moving_average(tracks, window)
    assert averages == pytest.approx(np.array(means))
    assert (averages[[0, 1, -2, -1]] == tracks[[0, 0, -1, -1]]).all()


@pytest.mark.parametrize("seed", range(10))
def test_the_least_window_keeps_the_jerk_the_speed_and_the_acceleration(seed):
    track, pace = wandering(seed), Pace(8.0, 2.0, 4.0, jerk=5.0 + 4 * seed)
    calm, window = limit_jerk(track, pace), least_window(track, pace.jerk)
    assert len(calm) == len(track) + window - 1
    assert peak(calm, 3) <= pace.jerk < peak(moving_average(track, window - 1), 3)
    assert peak(calm, 1) <= peak(track, 1)
    assert peak(calm, 2) <= peak(track, 2)


def test_the_window_of_a_pace_lets_its_acceleration_build_up():
    assert averaging_ticks(Pace(8.0, 2.0, 4.0)) == 1
    assert averaging_ticks(Pace.of(Limits())) == 3
    assert averaging_ticks(Pace.of(Limits(jerk=2))) == 16


def test_each_limit_of_a_pace_binds_only_its_own_direction():
    pace = Pace.of(Limits(ascent=1, acceleration=None, acceleration_xy=3, acceleration_z=4))
    moves = np.array([[0, 0, 4.0], [0, 0, -4], [3, 0, 0], [0, 3, 4]])
    assert pace.seconds_at_top_speed(moves).tolist() == [4, 2, 3 / 8, 4]
    assert pace.shares_of_acceleration(moves).tolist() == [1, 1, 1, 1]
