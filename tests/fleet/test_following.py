from dataclasses import replace

import numpy as np
import pytest

from benchmarks import scenes
from skeinway import Limits, plan
from skeinway.core.motion import TICK, Pace
from skeinway.fleet.followers.cost_to_go import Guidance
from skeinway.fleet.followers.state import FollowerParams, braking_time_for, swarm_at_rest
from skeinway.fleet.followers.step import Stepper
from skeinway.fleet.reference import keyframed, travelling
from skeinway.shapes.flat_layouts import shape_offsets
from tests import naive


def fly(mission, planner="learned"):
    """Plan, and hold the flight to a sampled reference as well as to its own check."""
    result = plan(mission, planner=planner)
    positions = result.flight.positions(np.linspace(0, result.flight.duration, 400))
    slots = mission.steps[-1].to + mission.offsets
    assert np.linalg.norm(positions[-1][:, None] - slots, axis=2).min(axis=0).max() < 1e-5
    assert naive.separation(positions) >= mission.limits.separation
    assert naive.clearance(mission.world.obstacles, positions) >= mission.limits.clearance
    return result


@pytest.mark.parametrize("drones", [6, 100])
@pytest.mark.parametrize("scene", scenes.TRAPS)
def test_every_drone_gets_past_a_trap(scene, drones):
    fly(scene(drones))


@pytest.mark.parametrize("drones", [6, 100])
@pytest.mark.parametrize("seed", range(6))
def test_every_drone_crosses_a_forest(seed, drones):
    fly(scenes.forest(seed, drones))


def test_tight_slots_with_sluggish_drones_are_filled_again():
    sluggish = Limits(clearance=1, separation=1.5, speed=10, acceleration=1.2)
    fly(replace(scenes.narrow_gap(36, spacing=1.55, limits=sluggish), vehicle="ideal"), "search")


def test_in_the_open_the_formation_keeps_its_shape():
    mission = replace(scenes.crossing([], 10, shape="triangle"), vehicle="ideal")
    positions = fly(mission).flight.positions(np.linspace(0, 30, 100))
    assert (
        np.abs(positions - positions[:, :1] - (mission.offsets - mission.offsets[0])).max() < 0.05
    )


def test_a_leader_that_is_blocked_between_its_slots_is_no_fault():
    mission = scenes.slot_through_cylinder(2, shape="line", spacing=9)
    fly(replace(mission, at=np.array([50, 3.5, 8])))


@pytest.mark.parametrize(("seed", "downwash"), [(0, 1.0), (1, 1.0), (2, 1.0), (3, 2.5)])
def test_the_filter_keeps_every_limit_behind_a_reckless_leader(seed, downwash):
    """The leader jumps about at random, through obstacles and far beyond any pace."""
    world, random = scenes.forest(seed, 25).world, np.random.default_rng(seed)
    jumps = np.repeat(random.uniform((0, -40, 0), (100, 40, 25), (12, 3)), 40, axis=0)
    formation = travelling(np.vstack([[(-15, 0, 8)] * 3, jumps]), shape_offsets("grid", 25, 1.6))
    airspace, pace = world.airspace(1.0, 2.5), Pace(6.0, 2.0, 3.0)
    params = FollowerParams(pace, braking_time_for(pace), 1.5, 1.6, downwash)
    guide, swarm = Guidance(airspace, 2.0, formation).guide, swarm_at_rest(formation.slots(0))
    stepper, tracks = Stepper(swarm, formation, airspace.space), [swarm.at.copy()]
    for tick in range(1, len(formation.leader)):
        stepper.advance(guide, params, tick)
        tracks.append(swarm.at.copy())
    tracks = np.array(tracks)
    velocities = np.diff(tracks, axis=0) / TICK
    assert np.ptp(tracks[..., 0]) > 30
    assert naive.separation(tracks / (1, 1, downwash)) >= 1.5 - 1e-6
    assert naive.clearance(world.obstacles, tracks) >= 1 - 1e-6
    assert 2.5 - 1e-6 <= tracks[..., 2].min() <= tracks[..., 2].max() <= scenes.HEIGHT + 1e-6
    assert np.hypot(velocities[..., 0], velocities[..., 1]).max() <= pace.speed + 1e-6
    assert np.abs(velocities[..., 2]).max() <= pace.climb + 1e-6
    assert np.linalg.norm(np.diff(velocities, axis=0), axis=2).max() / TICK <= 3 + 1e-6


def test_slots_pass_through_each_keyframe_and_go_straight_between():
    keyframes = np.random.default_rng(0).uniform(-5, 5, (4, 6, 3))
    phases = np.linspace(0, 3, 7)
    leader = np.outer(phases, (10.0, 0.0, 1.0))
    formation = keyframed(leader, keyframes, phases, np.zeros(7))
    offsets = np.array([formation.slots(tick) for tick in range(7)]) - leader[:, None]
    np.testing.assert_allclose(offsets[::2], keyframes)
    np.testing.assert_allclose(offsets[1::2], (keyframes[:-1] + keyframes[1:]) / 2)
