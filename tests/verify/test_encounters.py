"""The check among moving obstacles, against dense sampling and cases worked by hand."""

from dataclasses import replace

import numpy as np
import pytest

from skeinway import (
    Box,
    Flight,
    InputError,
    Limits,
    Location,
    Moving,
    NoFlightError,
    OtherShow,
    Sphere,
    World,
    check,
    export,
)
from skeinway.core.curves import hermite_curve
from skeinway.verify.verdict import Kind
from tests.traffic import SHAPES, naive_distances, random_moving

LOOSE = Limits(speed=1e3, climb=1e3, acceleration=1e4, separation=0.01, min_altitude=0)


def wandering(rng, drones):
    """Drones whose curves begin and end at different times."""
    knots = rng.uniform(0, 8, (drones, 1)) + np.cumsum(rng.uniform(1, 6, (drones, 7)), axis=1)
    return Flight.from_curves(
        [hermite_curve(k, rng.uniform(0, 40, (7, 3)), rng.normal(0, 3, (7, 3))) for k in knots]
    )


def hovering(point, begin, end):
    return hermite_curve(
        np.array([begin, end], float), np.array([point] * 2, float), np.zeros((2, 3))
    )


def clearances(verdict):
    return [each for each in verdict.violations if each.kind is Kind.CLEARANCE]


@pytest.mark.parametrize("seed", range(24))
def test_the_check_agrees_with_dense_sampling(seed):
    rng = np.random.default_rng(seed)
    flight = wandering(rng, 3)
    moving = [random_moving(rng, shape, name=f"shape {n}") for n, shape in enumerate(SHAPES)]
    moving = [*moving, OtherShow(wandering(rng, 4), start=rng.uniform(-5, 5))][seed % 5 :]
    verdict = check(flight, World(moving=moving), LOOSE)
    times = np.linspace(0, flight.duration, 8001)
    gaps = np.array([naive_distances(each, flight.positions(times), times) for each in moving])
    assert gaps.min() - 0.1 <= verdict.min_clearance_m <= gaps.min() + 1e-4
    listed = np.zeros(gaps.shape[1:], bool)
    for each in clearances(verdict):
        listed[(each.start_s - 2e-3 <= times) & (times <= each.end_s + 2e-3), each.drones[0]] = True
        (named,) = [one for one in moving if each.obstacle.endswith(one.name)]
        gap = naive_distances(named, np.array([[each.place]]), np.array([each.time_s]))
        assert gap[0, 0] == pytest.approx(each.worst, abs=1e-4)
    assert listed[gaps.min(axis=0) < LOOSE.clearance].all()
    assert (gaps.min(axis=0)[listed] < LOOSE.clearance + 1.0).all()


@pytest.mark.parametrize(("passing", "is_hit"), [(2, True), (25, True), (40, False)])
def test_a_drone_is_there_before_and_after_its_curve_until_the_flight_ends(passing, is_hit):
    flight = Flight.from_curves([hovering((0, 0, 10), 10, 20), hovering((0, 50, 10), 0, 30)])
    bird = Moving(Sphere(1), [passing - 1, passing + 1], [(-10, 0, 10), (10, 0, 10)], "a bird")
    found = clearances(check(flight, World(moving=[bird])))
    assert [(each.start_s, each.end_s) for each in found] == [
        pytest.approx((passing - 0.3, passing + 0.3), abs=2e-3)
    ] * is_hit
    assert all("drone_1 hits a bird" in each.describe() for each in found)


def test_a_bullet_is_not_missed():
    bullet = Moving(Sphere(0), [5, 5.001], [(-500, 0.01, 10), (400, 0.01, 10)], clearance=0.02)
    verdict = check(Flight.from_curves([hovering((0, 0, 10), 0, 60)]), World(moving=[bullet]))
    assert not verdict.verified


@pytest.mark.parametrize(("apart", "verified"), [(3.05, False), (3.11, True)])
def test_another_show_is_kept_at_the_separation_plus_its_rounding(apart, verified):
    other = replace(Flight.from_curves([hovering((apart, 0, 10), 0, 5)], ["lead"]), rounding=0.1)
    world = World(moving=[OtherShow(other, name="the finale")])
    verdict = check(Flight.from_curves([hovering((0, 0, 10), 0, 9)]), world, vehicle="ideal")
    assert verdict.verified == verified
    assert verdict.unchecked == ()
    assert all(each.obstacle == "lead of the finale" for each in verdict.violations)


def test_another_show_is_moved_to_the_worlds_origin():
    here, north = Location(0.0, 0.0), Location(0.001, 0.0)
    other = Flight.from_curves([hovering((0, 0, 10), 0, 5)], origin=north)
    world = World(origin=here, moving=[OtherShow(other)])
    verdict = check(Flight.from_curves([hovering((0, 0, 10), 0, 9)]), world)
    assert verdict.min_clearance_m == pytest.approx(110.57, abs=0.01)


def test_exports_honour_moving_obstacles_or_are_refused():
    flight = Flight.from_curves([hovering((0, 0, 10), 0, 9)], origin=Location(47.0, 8.0))

    def world(y):
        lorry = Moving(Box((0, 0, 0), (4, 2, 12)), [0, 8], [(-20, y, 0), (20, y, 0)], "a lorry")
        return World(moving=[lorry])

    for name in ("skyc", "csv", "npz", "crazyswarm", "kml", "geojson"):
        assert export(flight, name, world=world(5)).verdict.min_clearance_m == pytest.approx(
            5, 0.01
        )
        with pytest.raises(NoFlightError, match="a lorry"):
            export(flight, name, world=world(1))
    with pytest.raises(InputError, match="no timing"):
        export(flight, "plan", world=world(5))
    with pytest.raises(InputError, match="no timing"):
        check(replace(flight, timed=False), world(5))
