from dataclasses import replace

import numpy as np
import pytest

from skeinway import Box, Cylinder, World
from skeinway.fields.potential import Gains
from skeinway.fields.total_force import CLASSICAL
from skeinway.studies.followers import classical_update, field_run, published_update, safe_run
from skeinway.studies.scenes import TEN_CYLINDERS

ROUTE = np.array([[0, 0, 10], [40, 0, 10]], float)
ABREAST = np.array([[0, 6, 0], [0, -4, 0]], float)
IN_A_LANE = replace(TEN_CYLINDERS, obstacles=(Cylinder((20, 6.5, 0), 3, 30),))
FLOOR = World([Box((-99, -99, -1), (99, 99, 0))]).airspace(0).space


def test_each_update_by_hand():
    positions = np.array([[0, 0, 10], [0, 20, 10]], float)
    slots, east = positions + np.array([2, 0, 0]), np.array([1, 0, 0])
    assert classical_update(FLOOR, CLASSICAL, positions, slots) == pytest.approx(
        positions + 0.8 * east
    )
    assert published_update(FLOOR, Gains(), positions, slots) == pytest.approx(
        slots + 0.8 * 2 / (2 + 28 * 10) * east
    )


def test_drones_repel_only_when_closer_than_their_slots():
    slots = np.array([[0, 0, 10], [0, 3, 10]], float)
    assert classical_update(FLOOR, CLASSICAL, slots, slots) == pytest.approx(slots)
    crowded = np.array([[0, 1, 10], [0, 2, 10]], float)
    crossed = classical_update(FLOOR, CLASSICAL, crowded, slots[::-1])
    assert crossed[:, 1] == pytest.approx([0.2, 2.8])


def test_with_a_cylinder_in_its_lane_only_the_published_follower_hits():
    given = IN_A_LANE, ROUTE, ABREAST
    published = field_run(*given, published_update, Gains())
    classical = field_run(*given, classical_update, CLASSICAL)
    safe = safe_run(*given)
    assert [run["measures"]["hits"] for run in (published, classical, safe)] == [1, 0, 0]
    assert all(run["arrived"] for run in (published, classical, safe))
    assert safe["measures"]["clearance"] >= IN_A_LANE.limits.clearance - 1e-6


def test_a_classical_follower_in_a_local_minimum_has_not_arrived():
    scene = replace(TEN_CYLINDERS, obstacles=(Box((20, 2, 0), (30, 40, 30)),))
    slot_in_the_box = scene, ROUTE * (0.6, 1, 1), np.array([[0, 20, 0], [0, -4, 0]], float)
    assert not field_run(*slot_in_the_box, classical_update, CLASSICAL)["arrived"]
