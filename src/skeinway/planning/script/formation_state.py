"""Where a formation stands: on its pads, at the start, and at the ends of a mission's steps."""

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.limits import Limits
from skeinway.mission.model import Fly, Form, Land, Mission, Spin, Takeoff
from skeinway.planning.script.segments import FormationState
from skeinway.world.ground.ground_range import LOW
from skeinway.world.ground.terrain import ON_GROUND, Terrain
from skeinway.world.world import World

LEVEL = np.array([1.0, 1.0, 0.0])
"""Multiplies a position to drop its height."""


def on_pads(terrain: Terrain, state: FormationState) -> FormationState:
    at, offsets = terrain.pads(state.at), state.offsets.copy()
    offsets[:, 2] = terrain.pads(state.slots)[:, 2] - at[2]
    return FormationState(at, offsets)


def starting_state(mission: Mission) -> FormationState:
    """A flat shape on a terrain is laid on it. So is one that goes on to take off, if it is at
    z = 0 or close to the ground."""
    state, terrain = FormationState(mission.at, mission.offsets), mission.world.terrain
    if terrain.is_flat:
        return state
    is_level = np.abs(state.offsets[:, 2]).max() <= 1e-9
    is_low = is_level and abs(terrain.altitudes(state.at)) <= ON_GROUND
    if mission.begins_with_takeoff:
        is_low |= is_level and state.at[2] == 0
        is_low |= np.abs(terrain.altitudes(state.slots)).max() <= LOW
    return on_pads(terrain, state) if is_low else state


def off_the_limits(
    state: FormationState, world: World, limits: Limits, hover: float
) -> FormationState:
    """A formation moved just inside the altitudes and the bounds that it is at.

    On a slope, six decimals could put a slot past such a limit. A real vehicle needs `hover` metres
    below the ceiling and within the bounds; it gets twice that, so as not to have to creep there.
    """
    slots, lower, upper = state.slots, np.full(3, -np.inf), np.full(3, np.inf)
    if world.bounds is not None:
        lower, upper = world.bounds[0] - slots.min(axis=0), world.bounds[1] - slots.max(axis=0)
        lower[2] = lower[2] if world.bounds[0, 2] > world.terrain.ground.lowest else -np.inf
    headroom = limits.ceiling - world.ceiling_ground.altitudes(slots).max()
    upper[2] = min(upper[2], headroom)
    shift = 2 * hover * ((lower > -hover) * 1.0 - (upper < hover)) if hover else np.zeros(3)
    hair = 0.0 if world.terrain.is_flat else ON_GROUND / 4
    if shift.any() or hair:
        least = limits.min_altitude - world.terrain.altitudes(slots + shift * LEVEL).min()
        shift[2] = np.clip(shift[2], least + hair, headroom - hair)
    return state._replace(at=state.at + shift)


def take_off_level(state: FormationState, height: float) -> float:
    """The z of the lowest layer: `height` above the highest pad."""
    return float(state.slots[:, 2].max()) + height


def formed(state: FormationState, step: Form) -> FormationState:
    """A shape with no place of its own is centred where the fleet is."""
    centre = (state.slots.min(axis=0) + state.slots.max(axis=0)) / 2
    return FormationState(centre if step.at is None else step.at, step.offsets)


def at_goals(step: Fly) -> FormationState:
    """The virtual leader is at the centre of the box round them."""
    assert step.goals is not None
    centre = (step.goals.min(axis=0) + step.goals.max(axis=0)) / 2
    return FormationState(centre, step.goals - centre)


def outermost_positions(mission: Mission, state: FormationState) -> Floats:
    """The first drone's start, then the corners of a box round the slots of each step."""
    positions, home = [state.slots[0]], None
    for step in (None, *mission.steps):
        match step:
            case Takeoff():
                home = state
                level = take_off_level(on_pads(mission.world.terrain, state), step.height)
                state = FormationState(state.at * LEVEL + (0, 0, level), state.offsets * LEVEL)
            case Land():
                state = on_pads(
                    mission.world.terrain, state if step.pads == "here" else home or state
                )
            case Fly():
                if step.via is not None:
                    reach = np.array([state.offsets.min(axis=0), state.offsets.max(axis=0)])
                    positions += [step.via.min(axis=0) + reach[0], step.via.max(axis=0) + reach[1]]
                state = at_goals(step) if step.to is None else state._replace(at=step.to)
            case Form():
                state = formed(state, step)
        if isinstance(step, Spin) or (isinstance(step, Fly) and step.face_heading):
            radius = np.hypot(*state.offsets.T[:2]).max()
            positions += [state.at - radius * LEVEL, state.at + radius * LEVEL]
        positions += [state.slots.min(axis=0), state.slots.max(axis=0)]
    return np.array(positions)
