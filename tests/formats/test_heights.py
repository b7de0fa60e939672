import math

import pytest

from skeinway.formats.heights import building_height


@pytest.mark.parametrize(
    ("value", "metres"),
    [
        (17, 17),
        ("12.13 m", 12.13),
        (" 12M ", 12),
        ("12,5", 12.5),
        ("10;20", 20),
        ("10 - 15 m", 15),
        ("100 ft", 30.48),
        ("10'6\"", 3.2004),
        ("1.5e2", 150),
    ],
)
def test_a_height_as_people_write_it(value, metres):
    assert building_height({"height": value, "levels": 1}, 5) == (pytest.approx(metres), [])


@pytest.mark.parametrize(
    "value", ["tall", "1,250", "10;?", "5 storeys", -3, 0, math.nan, True, [9]]
)
def test_an_unreadable_height_is_unknown_and_counted(value):
    assumptions = ["unreadable_heights", "infinite_heights"]
    assert building_height({"height": value}, None) == (math.inf, assumptions)


def test_floors_count_four_metres_and_the_roof_three():
    assert building_height({"building:levels": "5"}, 9) == (23, ["heights_from_floors"])
    assert building_height({"levels": 5, "rooflevels": 1}, 9)[0] == 23
    assert building_height({"levels": 5, "rooflevels": 3}, 9)[0] == 31


def test_the_default_is_the_last_resort():
    assert building_height({}, 9) == (9, ["default_heights"])
