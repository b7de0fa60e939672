import math

import numpy as np
import pytest

from skeinway.formats.flights.show.trajectory import block_size, decode_trajectory, upload_error


def test_the_size_and_the_unit_on_board_of_a_wait_a_rise_and_a_line():
    points = [[0, [0, 0, 0], []], [4, [0, 0, 6], [[0, 0, 0], [0, 0, 6]]], [8, [8, 0, 6], []]]
    curve, _ = decode_trajectory({"version": 1, "takeoffTime": 2, "points": points})
    # A scale byte and four int16; then three segments of three bytes, with 0, 3 and 1 int16.
    assert block_size(curve, np.array([3, 1])) == 9 + 3 + (3 + 6) + (3 + 2)
    assert upload_error(curve.controls) == pytest.approx(math.sqrt(3) * 0.001)
