"""The lower bound that the summary gives for each step, and how near a plan comes to it."""

import math
from dataclasses import replace
from itertools import compress

import numpy as np
import pytest

from skeinway import Fly, Form, Hold, Land, Limits, Mission, Spin, Takeoff, World, plan
from tests.mission.test_takeoff_layers import case

PAIR = np.array([[-10.0, 0, 0], [10, 0, 0]])
LIMITS = Limits(speed=8, climb=2, ascent=4, acceleration=4)


def steps_of(*steps, vehicle="ideal", at=(0, 0, 0)):
    return plan(Mission(World(), LIMITS, at, PAIR, steps, vehicle=vehicle)).summary["steps"]


def times_and_bounds(steps):
    return np.array([(step["end_s"] - step["start_s"], step["bound_s"]) for step in steps]).T


def test_each_kind_of_step_has_its_bound():
    steps = (
        Takeoff(20),
        Hold(seconds=3),
        Fly((96, 0, 20), seconds=30),
        Form(np.array([[0, 0, -10.0], [0, 0, 10]])),
        Form(PAIR * 4),
        Spin(180),
        Land(pads="here"),
    )
    times, bounds = times_and_bounds(steps_of(*steps))
    expected = 20 / 4 + 1, 0, 96 / 8 + 2, 10 / 2 + 0.5, 40 / 8 + 2, 40 * math.pi / 8 + 2, 10.5
    assert bounds == pytest.approx(expected, abs=2e-3)
    assert (bounds <= times).all()


def test_a_tight_spin_is_bounded_by_its_turning():
    (step,) = steps_of(Spin(360), at=(0, 0, 10))
    speed = math.sqrt(4 * 10)
    assert step["bound_s"] == pytest.approx(20 * math.pi / speed + speed / 4, abs=2e-3)


def test_via_points_lengthen_the_bound():
    steps = steps_of(Fly((0, 10, 10), via=[(0, 106, 10)]), at=(0, 0, 10))
    (time,), (bound,) = times_and_bounds(steps)
    assert bound == pytest.approx(202 / 8 + 2, abs=2e-3)
    assert bound <= time


def test_own_pads_are_farther_than_any_after_half_a_spin():
    own, anywhere = (
        steps_of(Takeoff(3), Spin(180), Land(pads=pads))[-1]["bound_s"] for pads in ("own", "any")
    )
    assert (own, anywhere) == pytest.approx((20 / 8 + 2, 3 / 2 + 0.5), abs=2e-3)


def test_the_bound_keeps_to_the_vehicle_s_figures():
    _, bounds = times_and_bounds(steps_of(Takeoff(20), Land(), vehicle="arducopter"))
    assert bounds == pytest.approx([20 / 2.5 + 2.5, 20 / 1.5 + 1.5], abs=2e-3)


def test_a_limit_on_vertical_acceleration_does_not_slow_a_level_change():
    mission = case("hspeed")
    times, bounds = times_and_bounds(
        plan(replace(mission, steps=mission.steps[:2])).summary["steps"]
    )
    assert bounds == pytest.approx(100 / 8 + 8 / 3, abs=2e-3)
    assert (times < 1.06 * bounds).all()


def test_goals_of_their_own_allow_no_swap():
    (step,) = steps_of(Fly(goals=PAIR[::-1] + np.array([0, 0, 10])), at=(0, 0, 10))
    assert step["bound_s"] == pytest.approx(20 / 8 + 2, abs=2e-3)


@pytest.mark.parametrize("name", ["countdown", "ten_figures"])
def test_changes_of_shape_come_near_their_bounds(name):
    mission = case(name)
    forms = [isinstance(step, Form) for step in mission.steps]
    mission = replace(mission, steps=tuple(s for s in mission.steps if not isinstance(s, Land)))
    times, bounds = times_and_bounds(compress(plan(mission).summary["steps"], forms))
    assert (bounds <= times).all()
    assert (times <= 1.3 * bounds).all()
    assert times.sum() <= 1.15 * bounds.sum()
