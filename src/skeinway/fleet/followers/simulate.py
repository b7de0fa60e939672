"""Flying a formation after its virtual leader until every slot at the goal is filled."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.errors import InputError, NoFlightError, place
from skeinway.core.motion import TICK
from skeinway.core.progress import Progress, silent
from skeinway.fleet.followers.cost_to_go import Guidance
from skeinway.fleet.followers.state import FollowerParams, Swarm, braking_time_for, swarm_at_rest
from skeinway.fleet.followers.step import Stepper
from skeinway.fleet.reference import Formation, with_vertical_speed
from skeinway.world.airspace import Airspace
from skeinway.world.geometry.distance import point_distances

SAMPLE_TICKS = 4
"""How often the drones' slots and their distances from them are noted."""

_MOST_DRONE_TICKS = 100_000_000
"""About 20 minutes of 10,000 drones, whose tracks take 2.4 GB."""
_SETTLING_TICKS = 480
"""The room that tracks first have for the time after the leader's arrival."""
_LOST = 1.5
"""The formation is lost once the mean distance from drone to slot is so many separations."""
_LATE = 1.15, 5.0
"""It is lost too if it takes so many times as long as its leader, and so many seconds more."""
_LEAST_BRAKING_TIME = 0.6
_TURN_SECONDS = 5.0
_PATIENCE = 60.0
"""Seconds without headway, after the leader has arrived, before the followers give up."""


class FormationLostError(NoFlightError):
    """The followers are far from their slots, or long after their leader."""


class FollowerResult(NamedTuple):
    tracks: Floats
    """(tick, drone, 3)."""
    slots: Ints
    """(sample, drone): each drone's slot every SAMPLE_TICKS, and at the end."""
    mean_shape_error: float
    """Metres from a drone to its slot, on average over the drones and the journey."""
    max_shape_error: float


def follow(
    airspace: Airspace,
    formation: Formation,
    params: FollowerParams,
    cell: float,
    drift: float,
    progress: Progress = silent,
    must_keep_formation: bool = False,
) -> FollowerResult:
    """Fly drones that start at rest in their slots. Guidance uses a lattice of step `cell`.

    The last step into the slots is not filtered, and is shorter than `drift` metres.
    """
    if len(formation.leader) * formation.size > _MOST_DRONE_TICKS:
        raise InputError(
            f"The followers would fly {len(formation.leader) * TICK:,.0f} s in one step, which is "
            "too long for so many drones. Raise the speeds, or split the step."
        )
    swarm, goals = swarm_at_rest(formation.slots(0)), formation.slots(-1)
    guidance = Guidance(airspace, cell, formation)
    stepper = Stepper(swarm, formation, airspace.space)
    tracks = np.empty((len(formation.leader) + _SETTLING_TICKS, *goals.shape))
    slots, errors = [], []
    tracks[:2] = swarm.at
    space = airspace.space
    room = float(point_distances(space.solids, goals, space.clearance + 1).min()) - space.clearance
    best, best_tick, may_swap = np.inf, 0, params.may_swap
    for tick in itertools.count(1):
        if tick % SAMPLE_TICKS == 1:
            progress("Flying the formation", min(tick / len(formation.leader), 0.99))
            gaps = _lengths(swarm.at - formation.slots(tick).take(swarm.slot, axis=0))
            slots.append(swarm.slot.copy())
            errors.append((gaps.mean(), gaps.max()))
            is_late = tick > _LATE[0] * len(formation.leader) + _LATE[1] / TICK
            if must_keep_formation and (is_late or gaps.mean() > _LOST * params.separation):
                raise FormationLostError("The followers do not keep the formation.")
        stepper.advance(guidance.guide, params, tick)
        if tick + 4 > len(tracks):  # This tick's row, and the two at the goal.
            tracks = _lengthened(tracks)
        tracks[tick + 1] = swarm.at
        guidance.help_lost(swarm.at, swarm.slot)
        if tick < len(formation.leader) - 3:
            continue
        gaps = _lengths(swarm.at - goals[swarm.slot])
        last_step = min(params.pace.isotropic().acceleration * TICK**2 / 8, drift)
        if gaps.max() < last_step and _lengths(swarm.at - swarm.before).max() < last_step:
            break
        to_go = np.maximum(gaps, swarm.detour)
        params = _slowed(swarm, params, to_go.max())
        if to_go.max() < params.separation:  # A buffer would hold a drone off a slot within it.
            params = params._replace(most_buffer=max(room, 0.0))
        if best - to_go.sum() > 0.01 * min(params.separation, best):
            best, best_tick = to_go.sum(), tick
        # A knot that swaps do not undo usually yields to pushing, and the other way round.
        stalled = (tick - best_tick) * TICK
        params = params._replace(may_swap=may_swap and stalled // _TURN_SECONDS % 2 == 0)
        if stalled > _PATIENCE + 10 * params.braking_time:
            raise _stuck(swarm, goals, int(to_go.argmax()))
    progress("Flying the formation", 1.0)
    means, worsts = np.transpose(errors)
    tracks[tick + 2 : tick + 4] = goals[swarm.slot]
    return FollowerResult(
        tracks[: tick + 4], np.array([*slots, swarm.slot]), means.mean(), worsts.max()
    )


def _lengthened(tracks: Floats) -> Floats:
    """A copy with room for as many ticks again. Rows take no memory until they are written."""
    longer = np.empty((2 * len(tracks), *tracks.shape[1:]))
    longer[: len(tracks)] = tracks
    return longer


def _lengths(vectors: Floats) -> Floats:
    lengths: Floats = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return lengths


def _slowed(swarm: Swarm, params: FollowerParams, farthest: float) -> FollowerParams:
    """With no more speed than the drones have or still need, and so a shorter braking time.

    Each stop point is drawn back along its segment, which keeps every limit. With the full braking
    time, the last centimetres would take many seconds.
    """
    pace, velocities = params.pace, (swarm.at - swarm.before) / TICK
    needed = max(math.sqrt(pace.acceleration * farthest), _LEAST_BRAKING_TIME * pace.acceleration)
    speed = min(pace.speed, max(np.hypot(*velocities.T[:2]).max(), needed))
    vertical = float(max(np.abs(velocities[:, 2]).max(), needed / 2))
    slower = with_vertical_speed(pace, vertical)._replace(speed=float(speed))
    slowed = params._replace(pace=slower, braking_time=braking_time_for(slower))
    swarm.stop[:] = swarm.at + (swarm.stop - swarm.at) * (slowed.braking_time / params.braking_time)
    return slowed


def _stuck(swarm: Swarm, goals: Floats, drone: int) -> NoFlightError:
    return NoFlightError(
        f"Drone {drone + 1} is stuck at {place(swarm.at[drone])} on its way to "
        f"{place(goals[swarm.slot[drone]])}. Widen the spacing, use fewer drones, or add a fly "
        "step that leads the formation round the narrow place."
    )
