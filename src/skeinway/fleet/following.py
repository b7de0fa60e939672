"""Flying a formation after its virtual leader until every slot at the goal is filled."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.boxtree import build_tree
from skeinway.core.errors import NoFlightError, place
from skeinway.core.motion import TICK, Pace
from skeinway.core.progress import Progress, silent
from skeinway.fleet.guidance import Guidance
from skeinway.fleet.stepping import advance, scratch_for
from skeinway.fleet.swarm import Formation, Rules, Swarm, rules_for, swarm_at_rest
from skeinway.world.airspace import Airspace

_REINDEX_TICKS = 32
_LEAST_TRAIL = 0.6
_PATIENCE = 60.0
"""Seconds without headway, after the leader has arrived, before the followers give up."""


class Journey(NamedTuple):
    tracks: Floats
    """(tick, drone, 3)."""
    slots: Ints
    """(drone,): the slot that each drone ends in. Neighbours may have swapped."""


def follow(
    airspace: Airspace,
    formation: Formation,
    rules: Rules,
    cell: float,
    drift: float,
    progress: Progress = silent,
) -> Journey:
    """Fly drones that start at rest in their slots. Guidance uses a lattice of step `cell`.

    The last step into the slots is not filtered, and is shorter than `drift` metres.
    """
    leader, offsets = formation
    swarm = swarm_at_rest(leader[0] + offsets)
    guidance = Guidance(airspace, cell, formation)
    scratch = scratch_for(len(offsets), len(airspace.space.solids.owner))
    tracks, goals = [swarm.at.copy(), swarm.at.copy()], leader[-1] + offsets
    order, best, best_tick = np.arange(len(offsets)), np.inf, 0
    for tick in itertools.count(1):
        if tick % _REINDEX_TICKS == 1:
            tree = build_tree(swarm.at, swarm.at)
            progress("Flying the formation", min(tick / len(leader), 0.99))
        if tick < len(leader) - 2:
            order = np.argsort(swarm.at @ (leader[tick] - leader[tick + 1]), kind="stable")
        advance(guidance.guide, formation, swarm, rules, tree, scratch, order, tick)
        guidance.help_lost(swarm.at, swarm.slot)
        tracks.append(swarm.at.copy())
        if tick < len(leader) - 3:
            continue
        if _has_settled(swarm, goals, rules, drift):
            break
        to_go = np.maximum(np.linalg.norm(swarm.at - goals[swarm.slot], axis=1), swarm.detour)
        rules = _slowed(swarm, rules, to_go.max())
        if best - to_go.sum() > 0.01 * min(rules.unit, best):
            best, best_tick = to_go.sum(), tick
        if (tick - best_tick) * TICK > _PATIENCE + 10 * rules.trail:
            raise _stuck(swarm, goals, int(to_go.argmax()))
    progress("Flying the formation", 1.0)
    return Journey(np.array([*tracks, goals[swarm.slot], goals[swarm.slot]]), swarm.slot)


def _slowed(swarm: Swarm, rules: Rules, farthest: float) -> Rules:
    """Rules with no more speed than the drones have or still need, and so a shorter trail.

    Each stop point is drawn back along its segment, which keeps every limit. With the full trail,
    the last centimetres would take many seconds.
    """
    pace, velocities = rules.pace, (swarm.at - swarm.before) / TICK
    needed = max(math.sqrt(pace.acceleration * farthest), _LEAST_TRAIL * pace.acceleration)
    speed = min(pace.speed, max(np.hypot(*velocities.T[:2]).max(), needed))
    climb = min(pace.climb, max(np.abs(velocities[:, 2]).max(), needed / 2))
    slower = Pace(float(speed), float(climb), pace.acceleration)
    slowed = rules_for(slower, rules.separation, rules.spacing, rules.gains)
    swarm.stop[:] = swarm.at + (swarm.stop - swarm.at) * (slowed.trail / rules.trail)
    return slowed


def _has_settled(swarm: Swarm, goals: Floats, rules: Rules, drift: float) -> bool:
    """Whether one last small step puts every drone in its slot."""
    errors = np.linalg.norm(np.array([swarm.before, swarm.at]) - goals[swarm.slot], axis=2)
    return bool(errors.max() < min(rules.pace.acceleration * TICK**2 / 8, drift))


def _stuck(swarm: Swarm, goals: Floats, drone: int) -> NoFlightError:
    return NoFlightError(
        f"Drone {drone + 1} is stuck at {place(swarm.at[drone])} on its way to "
        f"{place(goals[swarm.slot[drone]])}. Widen the spacing, use fewer drones, or add a fly "
        "step that leads the formation round the narrow place."
    )
