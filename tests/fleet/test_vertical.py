"""Layers over close pads, and the climb to them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from skeinway.core.motion import TICK, duration_in_ticks
from skeinway.shapes.flat_layouts import shape_offsets
from skeinway.trajectory.layering import layers, least_stack, stack
from skeinway.trajectory.synchronised import turned
from skeinway.trajectory.takeoff_landing import Climb, ascent, least_lags

HEIGHTS = (10, 12, 14), (2.5, 5, 9), (0.6, 4, 9), (3, 3.01), (20, 40), (0.01,), (5,)


@pytest.mark.parametrize("jerk", [0.5, 12.0, np.inf])
@pytest.mark.parametrize("speed", [0.3, 2.0, 6.0])
@pytest.mark.parametrize("heights", HEIGHTS)
def test_uneven_heights_are_reached_within_the_limits(heights, speed, jerk):
    heights = np.array(heights, float)
    tracks = ascent(heights, Climb.to(heights, speed, 3.0, jerk))
    assert not tracks[:2].any()
    assert (tracks[-2:] == heights).all()
    assert np.diff(tracks, axis=0).min() >= 0
    padded = np.pad(tracks, ((2, 2), (0, 0)), mode="edge")
    for order, limit in enumerate((speed, 3.0, jerk), start=1):
        assert abs(np.diff(padded, order, axis=0)).max() <= limit * TICK**order + 1e-9


def test_a_climb_takes_the_least_time_of_its_highest_drone():
    heights = np.array([10.0, 40.0])
    tracks = ascent(heights, Climb.to(heights, 4.0, 2.0, 8.0))
    assert duration_in_ticks(tracks) * TICK == 40 / 4 + 4 / 2 + 2 / 8 + TICK


@pytest.mark.parametrize("min_altitude", [0.1, 0.5, 2.5])
@pytest.mark.parametrize("jerk", [0.5, 12.0])
@pytest.mark.parametrize("speed", [2.0, 6.0])
@pytest.mark.parametrize("heights", [(10, 12, 14), (2.5, 5, 9), (3, 4, 5, 40)])
def test_lagging_by_the_lead_keeps_the_gaps_aloft(heights, speed, jerk, min_altitude):
    heights, lower = np.array(heights, float), np.arange(len(heights) - 1)
    climb = Climb.to(heights, speed, 3.0, jerk)
    needs = np.full(len(lower), climb.lead(heights, min_altitude))
    tracks = ascent(heights, climb, least_lags(len(heights), lower + 1, lower, needs))
    spare = np.diff(tracks, axis=1) - np.diff(heights)
    assert spare[tracks[:, :-1] >= min_altitude].min() >= -1e-4


def test_a_drone_that_is_up_to_speed_below_the_minimum_altitude_has_no_lead():
    assert Climb.to(np.array([10.0]), 2.0, 4.0, 12.0).lead(np.array([10.0]), 2.5) < 1e-9


def test_a_lag_widens_the_gap_between_layers_until_the_upper_one_arrives():
    heights = np.array([10.0, 13.0])
    lower, upper = ascent(heights, Climb.to(heights, 2.0, 4.0, 12.0), np.array([1.0, 0.0])).T
    assert (upper - lower)[(lower > 2.5) & (upper < 12)] == pytest.approx(4.0)
    assert (upper - lower)[lower > 2.5].min() == pytest.approx(3.0)


@pytest.mark.parametrize("angle", [0.0, 0.4])
@pytest.mark.parametrize(
    ("shape", "apart", "fewest"),
    [
        ("grid", 0.9, 1),
        ("grid", 1.3, 2),
        ("grid", 1.9, 4),
        ("grid", 2.2, 5),
        ("grid", 2.6, 8),
        ("grid", 2.9, 9),
        ("grid", 3.1, 10),
        ("triangle", 1.5, 3),
        ("triangle", 2.5, 7),
        ("line", 3.5, 4),
    ],
)
def test_pads_on_a_lattice_need_no_more_layers_than_its_best_pattern(shape, apart, fewest, angle):
    pads = turned(shape_offsets(shape, 500, 1.0), angle)
    assert layers(np.random.default_rng(0).permutation(pads), apart).max() + 1 <= fewest


@given(st.integers(0, 10**6), st.integers(2, 80), st.sampled_from([0.0, 1e-4, 0.05, 5.0]))
def test_stacked_layers_keep_any_pads_apart(seed, count, scatter):
    noise = np.random.default_rng(seed).normal(0, scatter, (count, 3)) * (1, 1, 0)
    pads = shape_offsets("grid", count, 1.0) + noise
    heights = stack(pads, layers(pads, 3.0), 3.0)
    assert pdist(pads + np.outer(heights, (0, 0, 1))).min() >= 3 - 1e-9
    assert heights.min() == 0
    assert heights.max() >= least_stack(pads, 3.0)


def test_layers_that_are_far_aside_lie_closer_than_those_of_neighbouring_pads():
    pads = shape_offsets("grid", 400, 1.0)
    assert stack(pads, layers(pads, 2.6), 2.6).max() < 0.92 * 7 * np.sqrt(2.6**2 - 1)
