import pytest

from skeinway import Box, World
from skeinway.fields.total_force import CLASSICAL, resultant


@pytest.mark.parametrize("metre", [1.0, 4.0])
def test_the_classical_forces_add_up_from_the_clearance_at_any_scale(metre):
    west = Box((-9 * metre, -99, -99), (-3 * metre, 99, 99))
    below = Box((-99, -99, -99), (99, 99, -2 * metre))
    out_of_range = Box((6.5 * metre, -99, -99), (99, 99, 99))
    space = World([west, below, out_of_range]).airspace(metre).space
    force = resultant(space, CLASSICAL, (0.0, 0.0, 0.0), (0.0, 3 * metre, 0.0), metre)
    assert force == pytest.approx((20 * (1 / 2 - 1 / 5) / 4, 2 * 3, 20 * (1 - 1 / 5)))
