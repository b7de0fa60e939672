import numpy as np
import pytest

from skeinway.core.motion import TICK, Pace
from skeinway.trajectory.takeoff_landing import ascent

PACE = Pace(8.0, 2.0, 4.0)


@pytest.mark.parametrize("min_altitude", [0.0, 0.1, 0.5, 2.5])
@pytest.mark.parametrize("heights", [(10, 10.5, 11), (0.6, 4, 9), (3, 3.01), (20, 40)])
def test_uneven_heights_are_reached_within_the_pace_and_as_one_body(heights, min_altitude):
    heights = np.array(heights, float)
    tracks = ascent(heights, PACE, min_altitude)
    assert not tracks[:2].any()
    assert np.allclose(tracks[-2:], heights)
    assert np.diff(tracks, axis=0).min() + 1e-9 >= 0
    assert np.diff(tracks, axis=0).max() <= PACE.climb * TICK + 1e-9
    assert abs(np.diff(tracks, 2, axis=0)).max() <= PACE.acceleration * TICK**2 + 1e-9
    aloft = tracks[tracks[:, 0] >= (min_altitude or heights[0]) * 1.05]
    assert np.allclose(aloft - aloft[:, :1], heights - heights[0])


def test_a_low_min_altitude_slows_the_climb_little():
    heights = np.array([10.0, 10.5])
    assert len(ascent(heights, PACE, 0.2)) < 1.5 * len(ascent(heights, PACE, 2.5))


def test_a_lag_widens_the_gap_between_layers_until_the_upper_one_arrives():
    lower, upper = ascent(np.array([10.0, 13.0]), PACE, 2.5, np.array([1.0, 0.0])).T
    assert (upper - lower)[(lower > 2.5) & (upper < 12)] == pytest.approx(4.0)
    assert (upper - lower)[lower > 2.5].min() == pytest.approx(3.0)
