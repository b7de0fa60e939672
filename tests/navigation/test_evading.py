from copy import copy

import numpy as np
import pytest

from skeinway import Scanner, World
from skeinway.core.motion import TICK, Pace
from skeinway.navigation.casting import Simulator
from skeinway.navigation.local.motion_primitives import braked, stopping_way
from skeinway.navigation.local.perception import NavigatorConfig
from skeinway.navigation.local.pilots import SearchPilot
from skeinway.navigation.local.reactive_loop import ReactiveLoop
from skeinway.world.geometry.distance import path_distance
from skeinway.world.obstacles import Box

PACE, BOUNDS = Pace(8.0, 2.0, 4.0), np.array([(0, 0, 0), (40, 20, 6.0)])
ENDS = np.array([2.0, 3, 1]), np.array([38.0, 17, 5])
WALLS = World([Box((12, -5, -5), (13, 14, 9)), Box((24, 6, -5), (25, 25, 9))])


def test_the_stopping_way_is_the_sum_of_the_braking_steps():
    for first in np.random.default_rng(0).normal(0, 0.5, (20, 3)):
        steps = [tuple(first)]
        while any(steps[-1]):
            steps.append(braked(PACE, steps[-1]))
        assert stopping_way(PACE, steps[0]) == pytest.approx(np.sum(steps, axis=0))


@pytest.mark.parametrize("is_blind_to_walls", [False, True])
def test_it_keeps_its_pace_and_can_stop_clear_at_every_tick(monkeypatch, is_blind_to_walls):
    """The shield alone must do it, also if the manoeuvres are told of no obstacle."""
    if is_blind_to_walls:
        nothing = np.zeros((0, 3))
        monkeypatch.setattr(
            "skeinway.navigation.lidar.motion_estimation.MotionEstimator.returns",
            lambda *_: (nothing, nothing),
        )
    scanner = Scanner(30, 0.05, 0.1)
    config = NavigatorConfig(bounds=BOUNDS, scanner=scanner, clearance=1, cell=1, lead=3)
    evader = ReactiveLoop(
        config, World().airspace(1, box=BOUNDS).space, SearchPilot(), PACE, None, ENDS
    )
    simulator, track = Simulator(scanner, WALLS.solids, np.random.default_rng(0)), [ENDS[0]] * 2
    while not evader.has_arrived and len(track) < 250:
        track.append(evader.advance(simulator.scan(evader.position)))
        stopping = copy(evader)
        line = np.array([track[-2], *(stopping.brake() for _ in range(20))])
        assert path_distance(WALLS.solids, line, 5.0) >= 1
        assert (line.clip(*BOUNDS) == pytest.approx(line)) and stopping.can_stand
    velocities = np.diff(track, axis=0) / TICK
    assert evader.has_arrived or is_blind_to_walls
    assert 4 < np.hypot(*velocities.T[:2]).max() <= PACE.speed + 1e-9
    assert abs(velocities[:, 2]).max() <= PACE.climb + 1e-9
    assert np.linalg.norm(np.diff(velocities, axis=0), axis=1).max() <= 4 * TICK + 1e-9
