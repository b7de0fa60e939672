import pytest

from skeinway.fields.potential import (
    Gains,
    adaptive_step,
    attraction,
    attractive_gain,
    repulsion,
    repulsive_gain,
)

PUBLISHED, CLASSICAL = Gains(), Gains(rho=0.0, xi=0.0)


def test_attraction():
    assert attractive_gain(PUBLISHED, 0.0) == 2
    assert attractive_gain(PUBLISHED, 6.0) == pytest.approx(2 * (1 + 4.5 * 6 / 9))
    assert attraction(PUBLISHED, (2.0, -4.0, 4.0)) == pytest.approx((16, -32, 32))
    assert attraction(CLASSICAL, (2.0, -4.0, 4.0)) == (4, -8, 8)


def test_repulsion():
    assert repulsive_gain(PUBLISHED, 1.25, 5.0) == pytest.approx(160, rel=1e-5)
    # 160 * (0.8 - 0.2) / 1.5625 = 61.44, along (0.6, 0, -0.8).
    assert repulsion(PUBLISHED, (0.75, 0.0, -1.0), 5.0) == pytest.approx(
        (36.864, 0, -49.152), rel=1e-5
    )
    assert repulsion(PUBLISHED, (0.0, 5.1, 0.0), 5.0) == (0, 0, 0)


def test_classical_repulsion_is_the_slope_of_its_potential():
    def potential(gap):
        return 20 / 2 * (1 / gap - 1 / 5) ** 2

    slope = (potential(2 + 1e-6) - potential(2 - 1e-6)) / 2e-6
    assert repulsion(CLASSICAL, (2.0, 0.0, 0.0), 5.0)[0] == pytest.approx(-slope)


def test_the_step_shrinks_in_the_open():
    assert adaptive_step(PUBLISHED, 2.0, 0.5) == pytest.approx(0.8 * 2 / 16)
    assert adaptive_step(PUBLISHED, 2.0, float("inf")) == 0
    assert adaptive_step(PUBLISHED, 0.0, 0.0) == 0
