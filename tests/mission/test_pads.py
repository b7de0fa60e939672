"""Pads on roofs, on uneven ground, on slopes and on water."""

import numpy as np
import pytest
import shapely

import skeinway
from skeinway import Box, Flight, Fly, InputError, Land, Limits, Mission, Takeoff, Terrain, World
from skeinway.core.curves import Curve
from skeinway.world.ground.water import Water

HOUSE = Box((-10, -10, 0), (10, 10, 12), "the house")
ONE = np.zeros((1, 3))
TIGHT = np.array([(x, y, 0.0) for x in (-1.5, 0, 1.5) for y in (-1.5, 0, 1.5)])
ROUND_TRIP = Takeoff(20), Fly((40, 0, 20)), Land()
LAKE = Water(shapely.box(30, -20, 60, 20), "the lake")


def plan(world, at, offsets=ONE, steps=ROUND_TRIP, **limits):
    return skeinway.plan(Mission(world, Limits(**limits), at, offsets, steps, planner="search"))


def ends(result):
    return result.flight.positions(np.array([0.0, result.flight.duration]))


def column(x, top, bottom):
    controls = np.linspace((x, 0, top), (x, 0, bottom), 4)[None].astype(float)
    return Flight.from_curves([Curve(np.array([0.0, 100.0]), controls)])


@pytest.mark.parametrize("offsets", [ONE, TIGHT], ids=["one", "closer than the separation"])
def test_a_fleet_takes_off_from_a_roof_and_returns_to_it(offsets):
    steps = (*ROUND_TRIP, skeinway.Hold(seconds=300))
    result = plan(World([HOUSE]), (0, 0, 12), offsets, steps, endurance=200)
    assert result.launchable
    assert ends(result)[..., 2] == pytest.approx(12, abs=1e-3)
    assert result.verdict.max_altitude_m >= 32
    assert not skeinway.check(result.flight, World([HOUSE])).verified


def test_a_drone_flies_from_the_ground_to_a_pad_of_the_world():
    world = World([HOUSE], pads=[(0, 0, 12)])
    result = plan(world, (40, 0, 0), steps=(Takeoff(9), Fly((0, 0, 20)), Land("here")))
    assert ends(result)[:, 0, 2] == pytest.approx([0, 12], abs=1e-3)
    with pytest.raises(InputError, match="the house"):
        plan(world, (40, 0, 0), steps=(Takeoff(9), Fly((3, 0, 20)), Land("here")))


@pytest.mark.parametrize(
    "other",
    [
        Box((1, -1, 12), (2, 1, 13), "the other"),
        Box((-1, -1, 20), (1, 1, 21), "the other"),
        Box((-9, -9, 0), (9, 9, 12), "the other", is_zone=True),
    ],
    ids=["a chimney", "overhead", "a zone"],
)
def test_a_roof_pad_excuses_nothing_but_the_roof(other):
    with pytest.raises(InputError, match="the other"):
        plan(World([HOUSE, other]), (0, 0, 12))
    verdict = skeinway.check(column(0, 30, 12), World([HOUSE, other], pads=[(0, 0, 12)]))
    assert {each.kind for each in verdict.violations} == {"clearance"}
    assert skeinway.check(column(0, 30, 12), World([HOUSE], pads=[(0, 0, 12)])).verified


def test_a_drone_may_not_sink_through_a_roof_pad():
    assert not skeinway.check(column(0, 30, 11.5), World([HOUSE], pads=[(0, 0, 12)])).verified


@pytest.mark.parametrize("at", [(0, 0, 6), (0, 0, 15), (40, 0, 12)])
def test_a_pad_must_lie_on_something(at):
    with pytest.raises(InputError, match=r"inside the house|not on the ground"):
        plan(World([HOUSE]), at)


@pytest.mark.parametrize("rises", [(0, 0.3, 1.0), (0, -1.0, 0.4)])
def test_a_fleet_takes_off_from_uneven_ground(rises):
    pads = np.column_stack([(0, 4, 8), (0, 0, 0), rises])
    result = plan(World(), (0, 0, 0), pads, (Takeoff(10), Land()))
    assert result.launchable
    assert ends(result) == pytest.approx(np.array([pads, pads]), abs=1e-3)
    assert result.mission.world.terrain.under(pads) == pytest.approx(rises)


def test_uneven_pads_open_no_way_beneath_obstacles():
    with pytest.raises(InputError, match="Pad 2 is below z = 0"):
        plan(World([HOUSE]), (30, 0, 0), np.array([(0, 0, 0), (20, 0, -5.0)]))


def test_no_drone_lands_on_water_but_it_may_cross_it():
    world = World(water=[LAKE])
    assert plan(world, (0, 0, 0)).verdict.verified
    with pytest.raises(InputError, match="lies on the lake"):
        plan(world, (0, 0, 0), steps=(*ROUND_TRIP[:2], Land("here")))
    with pytest.raises(InputError, match=r"lies on the lake.*nearest free position is \[29"):
        plan(world, (31, 0, 0))
    (violation,) = skeinway.check(column(40, 20, 0), world).violations
    assert violation.describe().split(" at ")[0].endswith("stands on the lake,")
    assert skeinway.check(column(40, 20, 3), world).verified
    assert skeinway.check(column(40, 20, 1), World(water=[LAKE], pads=[(40, 0, 1)])).verified


def test_no_drone_stands_on_a_steep_slope():
    world = World(terrain=Terrain([[-200.0, 200.0]], [[400, 0, -200], [0, 400, 0]]))
    with pytest.raises(InputError, match="lies on a slope of 45 degrees"):
        plan(world, (0, 0, 0))
    assert "pad" in {each.kind for each in skeinway.check(column(0, 20, 0), world).violations}


@pytest.mark.parametrize("name", ["skyc", "wpl", "geojson"])
def test_each_format_keeps_its_own_idea_of_height_over_a_roof(name, tmp_path):
    result = plan(World([HOUSE], origin=skeinway.Location(47, 8)), (0, 0, 12))
    world = result.mission.world
    (path,) = skeinway.export(result.flight, name, Limits(), world).save(tmp_path)
    flight = skeinway.load_flight(path)
    start = {"skyc": 12, "wpl": 0, "geojson": 12}[name]
    assert flight.controls[0, 0, 2] == pytest.approx(start, abs=0.01)
    verdict = skeinway.check(flight, world)
    assert verdict.verified
    assert verdict.max_altitude_m == pytest.approx(32, abs=0.01)
