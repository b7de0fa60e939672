import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skeinway import Flight
from skeinway.core.motion import TICK, Pace, duration_in_ticks, time_scale
from skeinway.trajectory.synchronised import least_ticks, straight
from skeinway.trajectory.time_parameterisation import time_parameterise

PACE = Pace(8.0, 2.0, 4.0)


def test_the_least_time_of_a_straight_move():
    assert least_ticks(np.array([[96.0, 0, 0], [0, 0, 1]]), PACE) * TICK == 96 / 8 + 8 / 4
    assert least_ticks(np.array([[0, 1.0, 0]]), PACE) * TICK == 1


@given(st.integers(0, 10**6), st.sampled_from([0.01, 5.0, 200.0]), st.integers(0, 300))
def test_a_straight_move_keeps_the_pace_in_any_longer_time(seed, size, spare):
    starts, ends = np.random.default_rng(seed).uniform(0, size, (2, 5, 3))
    ticks = least_ticks(ends - starts, PACE) + spare
    flight = Flight.from_curves(straight(starts, ends, PACE, ticks))
    velocities = flight.velocities(np.arange(ticks + 1) * TICK)
    assert flight.duration == ticks * TICK
    assert flight.positions([0, flight.duration]) == pytest.approx(np.array([starts, ends]))
    assert velocities[[0, -1]] == pytest.approx(0, abs=1e-9)
    assert np.hypot(velocities[..., 0], velocities[..., 1]).max() <= 8 + 1e-9
    assert np.abs(velocities[..., 2]).max() <= 2 + 1e-9
    assert np.linalg.norm(np.diff(velocities, axis=0), axis=2).max() <= 4 * TICK + 1e-9


def test_a_jerk_adds_the_time_in_which_the_acceleration_builds_up():
    assert least_ticks(np.array([[96.0, 0, 0]]), PACE._replace(jerk=8.0)) * TICK == 14 + 4 / 8


@given(
    st.integers(0, 10**6),
    st.sampled_from([0.01, 5.0, 200.0]),
    st.sampled_from([0.1, 2.0, 12.0, 100.0]),
    st.sampled_from([0, 1, 2, 7, 300]),
)
def test_a_straight_move_keeps_the_jerk_and_each_direction_its_limit(seed, size, jerk, spare):
    pace = Pace(8.0, 2.0, 4.0, acceleration_z=1.0, ascent=3.0, acceleration_xy=3.9, jerk=jerk)
    starts, ends = np.random.default_rng(seed).uniform(0, size, (2, 5, 3))
    ticks = least_ticks(ends - starts, pace) + spare
    flight = Flight.from_curves(straight(starts, ends, pace, ticks))
    velocities = flight.velocities(np.arange(4 * ticks + 1) * TICK / 4)
    accelerations = np.diff(velocities, axis=0) / (TICK / 4)
    assert flight.positions([0, ticks * TICK]) == pytest.approx(np.array([starts, ends]))
    assert pace.seconds_at_top_speed(velocities.reshape(-1, 3)).max() <= 1 + 1e-9
    assert pace.shares_of_acceleration(accelerations.reshape(-1, 3)).max() <= 1 + 1e-9
    padded = np.pad(accelerations, ((4, 4), (0, 0), (0, 0)))
    assert np.linalg.norm(padded[4:] - padded[:-4], axis=2).max() <= jerk * TICK + 1e-8


@given(st.integers(0, 10**6), st.integers(1, 200))
def test_a_stretched_track_is_no_brisker_and_still_ends_at_rest(seed, spare):
    track = time_parameterise(np.random.default_rng(seed).uniform(0, 9, (4, 3)), PACE)
    slower = time_scale(track, duration_in_ticks(track) + spare)
    assert len(slower) == len(track) + spare
    assert (slower[[0, 1, -2, -1]] == track[[0, 0, -1, -1]]).all()
    for order in (1, 2):
        brisk, calm = (
            np.linalg.norm(np.diff(t, order, axis=0), axis=1).max() for t in (track, slower)
        )
        assert calm <= brisk + 1e-9
