from dataclasses import replace

import numpy as np

import skeinway
from skeinway.core.progress import silent
from skeinway.mission.model import Fly, Mission
from skeinway.planning.script.compile import compile_mission
from skeinway.planning.script.segments import FormationState, Reshape
from skeinway.planning.segments.planners import SegmentPlanners
from skeinway.planning.segments.primitives import PlanningContext
from skeinway.planning.sequencer import Sequencer
from skeinway.policies.store import policy_for

SLOTS = np.array([[0.0, 0, 20], [0, 10, 20], [0, 20, 20], [0, 30, 20]])
RED = np.tile(np.uint8([255, 0, 0]), (2, 1))


def reshape(starts, shift, group=None):
    """The end's slots are in the other order, so that the drones' slots change their numbers."""
    ends = (FormationState(np.zeros(3), each) for each in (starts, starts[::-1] + shift))
    return Reshape(*ends, group=group and np.array(group))


def test_groups_fly_at_once_on_their_own_clocks_and_rejoin():
    world, limits = skeinway.World([]), skeinway.Limits()
    mission = Mission(world, limits, (0, 0, 0), SLOTS, (Fly((0, 0, 1)),), vehicle="ideal")
    script = compile_mission(mission)
    apart = SLOTS + np.outer([80, -10, 80, -10], (1, 0, 0))
    segments = [
        reshape(SLOTS[::2], (80, 0, 0), [0, 2]),
        reshape(SLOTS[1::2], (-10, 0, 0), [1, 3]),
        reshape(apart[[2, 3, 0, 1]], (0, 0, 4)),
    ]
    steps = tuple(
        replace(script.steps[0], segments=[segment], colours=colours)
        for segment, colours in zip(segments, (RED, None, None), strict=True)
    )
    context = PlanningContext(mission, replace(script, steps=steps), silent)
    sequencer = Sequencer(SegmentPlanners(context, "search", policy_for))
    sequence = sequencer.run()
    far, near, together = sequence.timeline.entries
    assert far.start.time == near.start.time == 0
    assert near.seconds < far.seconds == together.start.time
    np.testing.assert_allclose(together.start.positions, apart)
    np.testing.assert_allclose(together.start.velocities, 0, atol=1e-9)
    flight = sequencer.flight(sequence)
    assert skeinway.check(flight, world, limits).verified
    np.testing.assert_allclose(flight.positions([flight.duration])[0], apart + np.array([0, 0, 4]))
    assert [each.colours[-1, 1] for each in flight.lights] == [0, 255, 0, 255]
