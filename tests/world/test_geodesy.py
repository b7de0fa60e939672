import numpy as np
import pytest

from skeinway.core.flights.flight import Location
from skeinway.world.geodesy import centre_of, change_frame, to_geographic, to_local

ORIGINS = [
    Location(40.8, -74.0),
    Location(-33.9, 151.2),
    Location(-16.8, 179.9999),
    Location(78, 15),
]


def test_a_thousandth_of_a_degree_at_the_equator():
    x, y = to_local(Location(0, 0), [0.001, 0], [0, -0.001])
    assert x == pytest.approx([111.3195, 0], abs=1e-4)
    assert y == pytest.approx([0, -110.5743], abs=1e-4)


def test_the_date_line_is_no_seam():
    assert to_local(Location(0, 179.9995), -179.9995, 0) == pytest.approx((111.3195, 0), abs=1e-4)
    centre = centre_of(np.array([179.9, -179.7]), np.array([-10.0, -12.0]))
    assert (centre.lat, centre.lon) == pytest.approx((-11, -179.9))


@pytest.mark.parametrize("origin", ORIGINS)
def test_the_inverse_undoes_the_projection(origin):
    x, y = np.random.default_rng(0).uniform(-5000, 5000, (2, 50))
    back = to_local(origin, *to_geographic(origin, x, y))
    np.testing.assert_allclose(back, (x, y), atol=1e-6)


@pytest.mark.parametrize("source", ORIGINS)
def test_a_change_of_frame_keeps_each_point_where_it_is_on_earth(source):
    lon, lat = to_geographic(source, 3000.0, -2000.0)
    target = Location(float(lat), float(lon))
    points = np.random.default_rng(0).uniform(-1000, 1000, (50, 3))
    moved = change_frame(points, source, target)
    expected = to_local(target, *to_geographic(source, points[:, 0], points[:, 1]))
    np.testing.assert_allclose(moved, np.column_stack([*expected, points[:, 2]]), atol=1e-3)
