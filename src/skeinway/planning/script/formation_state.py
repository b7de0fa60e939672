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


def on_pads(terrain: Terrain, pose: FormationState) -> FormationState:
    at, offsets = terrain.pads(pose.at), pose.offsets.copy()
    offsets[:, 2] = terrain.pads(pose.slots)[:, 2] - at[2]
    return FormationState(at, offsets)


def starting_pose(mission: Mission) -> FormationState:
    """A flat shape on a terrain is laid on it. So is one that goes on to take off, if it is at
    z = 0 or close to the ground."""
    pose, terrain = FormationState(mission.at, mission.offsets), mission.world.terrain
    if terrain.is_flat:
        return pose
    is_level = np.abs(pose.offsets[:, 2]).max() <= 1e-9
    is_low = is_level and abs(terrain.altitudes(pose.at)) <= ON_GROUND
    if mission.begins_with_takeoff:
        is_low |= is_level and pose.at[2] == 0
        is_low |= np.abs(terrain.altitudes(pose.slots)).max() <= LOW
    return on_pads(terrain, pose) if is_low else pose


def off_the_limits(
    pose: FormationState, world: World, limits: Limits, hover: float
) -> FormationState:
    """A pose moved just inside the altitudes and the bounds that it is at.

    On a slope, six decimals could put a slot past such a limit. A real vehicle needs `hover` metres
    below the ceiling and within the bounds; it gets twice that, so as not to have to creep there.
    """
    slots, lower, upper = pose.slots, np.full(3, -np.inf), np.full(3, np.inf)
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
    return pose._replace(at=pose.at + shift)


def take_off_level(pose: FormationState, height: float) -> float:
    """The z of the lowest layer: `height` above the highest pad."""
    return float(pose.slots[:, 2].max()) + height


def formed(pose: FormationState, step: Form) -> FormationState:
    """A shape with no place of its own is centred where the fleet is."""
    centre = (pose.slots.min(axis=0) + pose.slots.max(axis=0)) / 2
    return FormationState(centre if step.at is None else step.at, step.offsets)


def outermost_positions(mission: Mission, pose: FormationState) -> Floats:
    """The first drone's start, then the corners of a box round the slots of each step."""
    positions, home = [pose.slots[0]], None
    for step in (None, *mission.steps):
        match step:
            case Takeoff():
                home = pose
                level = take_off_level(on_pads(mission.world.terrain, pose), step.height)
                pose = FormationState(pose.at * LEVEL + (0, 0, level), pose.offsets * LEVEL)
            case Land():
                pose = on_pads(mission.world.terrain, pose if step.pads == "here" else home or pose)
            case Fly():
                pose = pose._replace(at=step.to)
            case Form():
                pose = formed(pose, step)
        if isinstance(step, Spin) or (isinstance(step, Fly) and step.face_heading):
            radius = np.hypot(*pose.offsets.T[:2]).max()
            positions += [pose.at - radius * LEVEL, pose.at + radius * LEVEL]
        positions += [pose.slots.min(axis=0), pose.slots.max(axis=0)]
    return np.array(positions)
