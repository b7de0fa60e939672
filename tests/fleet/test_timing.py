"""Timing paths, spins and clocks, and fitting the tracks within a jerk."""

import numpy as np
import pytest

from skeinway import Flight, check
from skeinway.core.motion import TICK, Pace, duration_in_ticks, resample
from skeinway.fleet.followers.calming import Calming
from skeinway.trajectory.clocks import slowed_clock
from skeinway.trajectory.cubic_fit import Envelope, fit
from skeinway.trajectory.jerk_limiting import peak_jerk
from skeinway.trajectory.route_timing import VIA_TOLERANCE, time_route
from skeinway.trajectory.spins import circling
from skeinway.trajectory.time_parameterisation import time_parameterise
from skeinway.world.world import World

OPEN = World(bounds=[(-500, -500, 0), (500, 500, 500)]).airspace(1.0).space


def random_pace(random):
    speed, climb, whole, vertical, ascent, level = random.uniform(1, 8, 6)
    return Pace(speed, climb, whole, vertical, ascent, level, random.uniform(1, 15))


def assert_keeps(track, pace):
    assert pace.seconds_at_top_speed(np.diff(track, axis=0)).max() <= TICK * (1 + 1e-6)
    assert pace.shares_of_acceleration(np.diff(track, 2, axis=0)).max() <= TICK**2 * (1 + 1e-6)
    assert peak_jerk(track) <= pace.jerk * (1 + 1e-6)


def through(points, pace):
    return time_route(OPEN, list(np.stack([points[:-1], points[1:]], 1)), pace, (0.5, 0.0), 0.01)


def test_a_parabola_is_flown_at_the_whole_acceleration():
    """It is entered at v and flown in 2 v sin(45 degrees) / a, the least time for such a turn."""
    shares, arm = np.linspace(0, 1, 400)[:, None], 8**2 * np.sqrt(0.5) / 4
    parabola = (1 - shares) ** 2 * (-arm, 0, 0) + shares**2 * (0, arm, 0)
    track = time_parameterise(np.vstack([(-80, 0, 0), parabola, (0, 80, 0)]), Pace(8.0, 2.0, 4.0))
    assert duration_in_ticks(track) * TICK <= 160 / 8 + 8 / 4 + 2 * TICK


@pytest.mark.parametrize(
    ("move", "seconds"), [((60, 0, 0), 10 + 2), ((0, 0, 60), 15 + 4), ((0, 0, -60), 30 + 2)]
)
def test_each_limit_binds_only_its_own_direction(move, seconds):
    pace = Pace(6.0, 2.0, 9.0, acceleration_z=1.0, ascent=4.0, acceleration_xy=3.0)
    track = time_parameterise(np.array([(0.0, 0, 0), move]), pace)
    assert duration_in_ticks(track) * TICK == pytest.approx(seconds, abs=2 * TICK)


@pytest.mark.parametrize("seed", range(12))
def test_a_track_through_via_points_keeps_its_pace_however_it_is_slowed_and_fitted(seed):
    random = np.random.default_rng(seed)
    pace = random_pace(random)
    points = 200 + np.cumsum(random.normal(0, 1, (7, 3)) * random.choice([1, 8, 30], (7, 1)), 0)
    track, passes, _ = through(points, pace)
    assert_keeps(track, pace)
    passed = resample(track, np.pad(passes, 1))[2:-2]
    assert np.linalg.norm(passed - points[1:-1], axis=1).max() <= VIA_TOLERANCE
    ticks = duration_in_ticks(track) + 1
    rates = np.repeat(random.choice([1, 1, 0.9, 0.3], ticks), 25)[:ticks]
    slowed = resample(track, slowed_clock(rates, pace))
    assert_keeps(slowed, pace)
    curve = fit(slowed, Envelope(0.02, pace.share(1.01, 1.02), OPEN.lower, OPEN.upper))
    assert check(Flight.from_curves([curve])).max_jerk_m_s3 <= 1.02 * pace.jerk + 1e-6
    assert len(curve.controls) < len(slowed) / 2


@pytest.mark.parametrize("seed", range(8))
def test_a_spin_keeps_its_pace_and_its_circle(seed):
    random = np.random.default_rng(seed)
    pace, radius, angle = random_pace(random), 10 ** random.uniform(-0.5, 2), random.uniform(-7, 7)
    track = circling(radius, angle, pace, 0.01)
    assert_keeps(track, pace)
    assert np.linalg.norm(track, axis=1) == pytest.approx(radius)
    assert track[-1] == pytest.approx(radius * np.array([np.cos(angle), np.sin(angle), 0]))


@pytest.mark.parametrize("room", [0.0, 0.02, 0.3])
@pytest.mark.parametrize("jerk", [2.0, 12.0])
def test_calming_keeps_a_required_jerk_within_its_room(room, jerk):
    calming = Calming.within(Pace(8.0, 2.0, 4.0, jerk=jerk), room, is_required=True)
    pushes = calming.pace.acceleration * TICK**2 * np.repeat([0, 1, -1, 0], [2, 40, 40, 1])
    tracks = np.cumsum(np.cumsum(pushes))[:, None, None] * (1.0, 0.0, 0.0)
    calm = calming.apply(tracks)
    assert peak_jerk(calm) <= jerk * (1 + 1e-6)
    late = np.arange(duration_in_ticks(tracks) + 1.0)
    strays = resample(calm, late + (calming.window - 1) / 2) - resample(tracks, late)
    assert np.abs(strays).max() <= room + 1e-9
