"""A take-off or a landing, and the change of shape beside it, as one segment."""

from dataclasses import replace

import numpy as np

from skeinway.mission.model import Mission
from skeinway.planning.script.segments import PadFlight, Reshape, Rest, Script, Vertical


def with_pad_flights(script: Script, mission: Mission) -> Script:
    """A script in which drones fly straight between pads and figures, or the same one.

    A take-off does so if it flows and asks for no time, and then takes none of its own. A landing
    does so if it flows or is on own pads.
    """
    steps = list(script.steps)
    for number, step in enumerate(script.steps):
        after = steps[number + 1].segments if number + 1 < len(steps) else []
        is_untimed = step.step.seconds is None and step.step.until is None
        match step.segments, after:
            case [Vertical(upward=True) as climb], [Reshape() as change]:
                if mission.flows(step.step) and is_untimed:
                    steps[number] = replace(step, segments=[Rest(climb.pads)])
                    steps[number + 1] = replace(steps[number + 1], segments=[_fuse(change, climb)])
            case [Reshape() as change, Vertical() as descent], _:
                is_home = np.array_equal(change.start.slots, change.end.slots)
                if (mission.flows(step.step) or change.own_pads) and not is_home:
                    steps[number] = replace(step, segments=[_fuse(change, descent)])
    return script if steps == list(script.steps) else replace(script, steps=tuple(steps))


def _fuse(change: Reshape, vertical: Vertical) -> PadFlight:
    return PadFlight(**vars(change), pads=vertical.pads, upward=vertical.upward)
