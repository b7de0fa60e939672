"""The jerk is the change of acceleration in an eighth of a second, divided by that time."""

import numpy as np
import pytest

from skeinway import Flight, Limits, check
from skeinway.cli.verdict_text import describe_verdict
from skeinway.core.curves import hermite_curve
from tests.verify.flights import fleet, legs


def of_accelerations(durations, firsts, lasts, begin=0.0):
    """A flight along x whose acceleration is linear in each piece."""
    places, speeds = [0.0], [0.0]
    for duration, first, last in zip(durations, firsts, lasts, strict=True):
        places.append(places[-1] + speeds[-1] * duration + (2 * first + last) * duration**2 / 6)
        speeds.append(speeds[-1] + (first + last) * duration / 2)
    knots = begin + np.cumsum([0.0, *durations])
    points, velocities = np.outer(places, (1, 0, 0)), np.outer(speeds, (1, 0, 0))
    points[:, 2] = 20
    return Flight.from_curves([hermite_curve(knots, points, velocities)])


def jerk_of(flight):
    return check(flight).max_jerk_m_s3


def test_a_steady_jerk_is_measured_as_it_is():
    assert jerk_of(of_accelerations([1, 2, 1], [0, 3, -3], [3, -3, 0])) == pytest.approx(3)


@pytest.mark.parametrize("begin", [0.0, 0.1, 1234.567])
def test_steps_an_eighth_of_a_second_apart_count_one_at_a_time(begin):
    stairs = [1, 2, 1, 0, -1, -2, -1]
    assert jerk_of(of_accelerations([0.125] * 7, stairs, stairs, begin)) == pytest.approx(8, 1e-4)


def test_steps_in_quicker_succession_add_up():
    stairs = [1, 2, 3, 2, 1, 0, -1, -2, -3, -2, -1]
    durations = [0.01, 0.01, *[1] * 7, 0.01, 0.01]
    assert jerk_of(of_accelerations(durations, stairs, stairs)) == pytest.approx(24)


@pytest.mark.parametrize("seed", range(8))
def test_the_jerk_is_that_of_dense_samples(seed):
    random = np.random.default_rng(seed)
    durations = random.choice([0.02, 0.06, 0.3, 1.1], 12)
    firsts, lasts = random.uniform(-2, 2, (2, 12))
    knots, times = np.cumsum([0, *durations]), np.arange(-0.2, durations.sum() + 0.3, 1e-5)
    corners = np.column_stack([knots - 1e-9, knots]).ravel()
    values = np.pad(np.column_stack([firsts, lasts]).ravel(), 1)
    changes = np.interp(times, corners, values) - np.interp(times - 0.125, corners, values)
    measured = jerk_of(of_accelerations(durations, firsts, lasts))
    assert measured == pytest.approx(np.abs(changes).max() / 0.125, abs=0.02)


def test_a_limit_is_checked_only_where_it_is_set():
    flight = of_accelerations([2, 2], [1, -1], [1, -1])
    assert check(flight).verified
    assert check(flight, limits=Limits(jerk=16)).verified
    verdict = check(flight, limits=Limits(jerk=10))
    (violation,) = verdict.violations
    assert (violation.kind, violation.worst) == ("jerk", pytest.approx(16))
    assert (violation.start_s, violation.end_s) == pytest.approx((2, 2.125))
    assert "changes its acceleration at 16.00 m/s^3" in violation.describe()
    assert "top jerk            16.00 m/s^3  limit 10" in describe_verdict(verdict, None)


def test_straight_legs_leave_the_jerk_unchecked():
    verdict = check(fleet(legs((0, (0, 0, 10)), (9, (9, 0, 10)))), limits=Limits(jerk=1))
    assert verdict.max_jerk_m_s3 is None
    assert any(entry.startswith("jerk: ") for entry in verdict.unchecked)
