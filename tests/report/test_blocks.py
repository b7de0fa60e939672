import math

import numpy as np
import pytest
import shapely

import skeinway
from skeinway.report.scene import obstacle_shapes as blocks
from skeinway.report.scene.obstacle_shapes import blocks_of, next_corners

FLIGHT = np.array([[0.0, 0, 10], [0, 5, 40]])


def test_walls_follow_each_outline_and_none_stands_inside():
    court = shapely.box(0, 0, 30, 20).difference(shapely.box(5, 5, 12, 9))
    obstacles = [
        skeinway.Prism(court, 0, 10),
        skeinway.Box((30, 0, 0), (34, 20, 25)),
        skeinway.Cylinder((60, 0, 0), 5, 8),
    ]
    drawn = blocks_of(skeinway.World(obstacles), FLIGHT)
    lengths = np.linalg.norm(drawn.corners[next_corners(drawn.first)] - drawn.corners, axis=1)
    assert lengths[drawn.walled].sum() == pytest.approx(court.length + 48 + 10 * math.pi, abs=0.05)


def test_an_endless_building_is_marked_and_overtops_the_flight():
    towers = [skeinway.Prism(shapely.box(9, 0, 12, 3), 0, top) for top in (math.inf, 7)]
    drawn = blocks_of(skeinway.World(towers), FLIGHT)
    assert drawn.endless.tolist() == [True, False]
    assert 40 < drawn.heights[0, 1] < 100
    assert drawn.heights[1, 1] == 7


def test_a_vast_map_keeps_the_blocks_nearest_the_flight(monkeypatch):
    monkeypatch.setattr(blocks, "MOST_BLOCKS", 2)
    boxes = [skeinway.Box((x, 0, 0), (x + 1, 1, 1)) for x in (90, 10, -70, -20, 50)]
    drawn = blocks_of(skeinway.World(boxes), FLIGHT)
    assert drawn.corners[drawn.first[:-1], 0].tolist() == [10, -20]
    assert drawn.left_out == 3
