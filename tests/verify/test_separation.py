"""The work that the search for close pairs does."""

import numpy as np
import pytest

from skeinway.core.bezier import length_range
from skeinway.verify.check import check
from skeinway.verify.scans import separation_broad_phase as separation
from tests.verify.flights import fleet, hermite, hover, stops


def test_a_turn_at_constant_distance_is_bounded_without_subdividing():
    angle = 0.3
    handle = 4 / 3 * np.tan(angle / 4)
    cos, sin = np.cos(angle), np.sin(angle)
    arc = [(1, 0, 0), (1, handle, 0), (cos + handle * sin, sin - handle * cos, 0), (cos, sin, 0)]
    assert length_range(tuple(map(tuple, 4.0 * np.array(arc)))) == pytest.approx((4, 4), abs=1e-5)


def test_a_travelling_formation_needs_few_windows(monkeypatch):
    windows, scan = [], separation._scan_near_pairs

    def counted(*arguments):
        windows.append(scan(*arguments))
        return windows[-1]

    monkeypatch.setattr(separation, "_scan_near_pairs", counted)
    slots = 4.0 * np.indices((6, 6, 6)).reshape(3, -1).T + (0, 0, 10)
    flight = fleet(*(stops((0, slot), (500, np.add(slot, (2000, 900, 50)))) for slot in slots))
    assert check(flight).min_separation_m == pytest.approx(4)
    assert len(windows) < 12


def test_one_brief_intruder_in_a_long_hold_is_found():
    parked = [hover((5 * x, 5 * y, 20), 3000) for x in range(12) for y in range(12)]
    intruder = stops((1700, (-50, 25, 22.9)), (1730, (-2.4, 25, 22.9)), (1740, (2.4, 25, 22.9)))
    (violation,) = check(fleet(*parked, intruder)).violations
    assert violation.drones == (5, 144)
    assert (violation.worst, violation.time_s) == pytest.approx((2.9, 1735), abs=0.01)


@pytest.mark.parametrize("seed", range(8))
def test_one_small_twitch_in_a_turning_formation_is_found(seed):
    """It falls between the points that a sketch passes through, so only the error bound sees it."""
    random = np.random.default_rng(seed)
    knots = np.arange(0, 20, 0.0625)
    turn = np.exp(0.1j * knots)[:, None] * (1, -1j)
    slots = [complex(x, y) for x in range(-8, 9, 4) for y in range(-8, 9, 4)]
    points = np.array([np.column_stack([(slot * turn).real, 0 * knots + 20]) for slot in slots])
    velocities = 0.1 * points[..., [1, 0, 2]] * (-1, 1, 0)
    drone, knot = 5 * random.integers(5) + random.integers(4), random.integers(40, 300)
    points[drone, knot] += (points[drone + 1, knot] - points[drone, knot]) * 0.002 / 4
    flight = fleet(*(hermite(knots, *each) for each in zip(points, velocities, strict=True)))
    assert check(flight).min_separation_m == pytest.approx(3.998, abs=1e-4)
