"""The work that the search for close pairs does."""

import numpy as np
import pytest

from skeinway.verify import separation
from skeinway.verify.check import check
from skeinway.verify.cubics import length_range
from tests.verify.flights import fleet, hover, stops


def test_a_turn_at_constant_distance_is_bounded_without_subdividing():
    angle = 0.3
    handle = 4 / 3 * np.tan(angle / 4)
    cos, sin = np.cos(angle), np.sin(angle)
    arc = [(1, 0, 0), (1, handle, 0), (cos + handle * sin, sin - handle * cos, 0), (cos, sin, 0)]
    assert length_range(tuple(map(tuple, 4.0 * np.array(arc)))) == pytest.approx((4, 4), abs=1e-5)


def test_a_travelling_formation_needs_few_windows(monkeypatch):
    windows, scan = [], separation._scan_near_pairs
    monkeypatch.setattr(separation, "_scan_near_pairs", lambda *a: windows.append(scan(*a)))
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
