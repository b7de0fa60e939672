import pytest

from skeinway.core.errors import InputError
from skeinway.core.limits import Limits
from skeinway.verify.limit_sources import resolve_limits


def test_each_limit_comes_from_the_first_source_that_states_it():
    limits = resolve_limits({"speed": 1}, {"speed": 2, "climb": 3}, {"climb": 4, "ceiling": 50})
    assert limits == Limits(speed=1, climb=3, ceiling=50)


def test_components_of_acceleration_replace_the_default_magnitude():
    limits = resolve_limits({"acceleration_xy": 6})
    assert limits == Limits(acceleration=None, acceleration_xy=6, acceleration_z=4)


def test_a_whole_overrides_the_parts_of_later_sources_only():
    parts = {"acceleration_xy": 1, "acceleration_z": 1, "ascent": 1}
    whole = {"acceleration": 9, "climb": 9}
    assert resolve_limits(whole, parts) == Limits(**whole)
    assert resolve_limits(parts, whole) == resolve_limits(whole | parts) == Limits(**whole, **parts)


def test_a_low_ceiling_lifts_only_an_unstated_minimum_altitude():
    assert resolve_limits({"ceiling": 2}).min_altitude == 0
    with pytest.raises(InputError, match="must be above min_altitude"):
        resolve_limits({"ceiling": 2}, {"min_altitude": 2.5})


def test_an_unknown_limit_is_refused():
    with pytest.raises(InputError, match="Did you mean 'speed'"):
        resolve_limits({"sped": 2})


@pytest.mark.parametrize("value", [None, "2"])
def test_a_limit_that_is_no_number_is_named(value):
    with pytest.raises(InputError, match="'clearance' must be a number"):
        Limits(clearance=value)
