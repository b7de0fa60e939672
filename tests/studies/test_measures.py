import math

import numpy as np
import pytest

from skeinway import Box, World
from skeinway.studies.measures import episodes_to_plateau, formation_measures, route_measures


def test_waypoints_are_the_ends_and_the_turns():
    route = np.array([[0, 0, 0], [1, 0, 0], [2, 0, 0], [2, 0, 0], [2, 1, 0], [2, 2, 0]], float)
    measures = route_measures(route)
    assert (measures["length"], measures["waypoints"]) == (4, 3)
    assert measures["turning_per_waypoint"] == pytest.approx(90 / 3)


def test_hits_and_near_misses_between_steps_are_seen():
    sheet = World([Box((0, -1, 0), (0.01, 1, 9))]).solids
    tracks = np.array([[[-5, 0, 5], [5, 3, 5]], [[5, 0, 5], [-5, 3, 5]]], float)
    measures = formation_measures(sheet, tracks)
    assert (measures["hits"], measures["separation"]) == (1, pytest.approx(3))
    assert measures["clearance"] == pytest.approx(0, abs=1e-7)


def test_convergence_is_nine_tenths_of_the_rise():
    episodes, rewards = np.arange(1.0, 6.0) * 100, np.array([-100, 500, 790, 810, 900.0])
    assert episodes_to_plateau(episodes, rewards) == 400
    assert math.isnan(episodes_to_plateau(episodes, -rewards))
