"""Where a formation stands: on its pads, at the start, and at the ends of a mission's steps."""

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.limits import Limits
from skeinway.mission.model import Fly, Form, Land, Mission, Spin, Takeoff
from skeinway.mission.moves import Pose
from skeinway.world.standing import LOW
from skeinway.world.terrain import ON_GROUND, Terrain
from skeinway.world.world import World

LEVEL = np.array([1.0, 1.0, 0.0])
"""Multiplies a position to drop its height."""


def on_pads(terrain: Terrain, pose: Pose) -> Pose:
    at, offsets = terrain.pads(pose.at), pose.offsets.copy()
    offsets[:, 2] = terrain.pads(pose.slots)[:, 2] - at[2]
    return Pose(at, offsets)


def starting_pose(mission: Mission) -> Pose:
    """A flat shape on a terrain is laid on it. So is one that goes on to take off, if it is at
    z = 0 or close to the ground."""
    pose, terrain = Pose(mission.at, mission.offsets), mission.world.terrain
    if terrain.is_flat:
        return pose
    is_level = np.abs(pose.offsets[:, 2]).max() <= 1e-9
    is_low = is_level and abs(terrain.altitudes(pose.at)) <= ON_GROUND
    if mission.begins_with_takeoff:
        is_low |= is_level and pose.at[2] == 0
        is_low |= np.abs(terrain.altitudes(pose.slots)).max() <= LOW
    return on_pads(terrain, pose) if is_low else pose


def off_the_limits(pose: Pose, world: World, limits: Limits) -> Pose:
    """On a slope, six decimals could put a slot past a limit that it is at. A hair keeps it in."""
    if world.terrain.is_flat:
        return pose
    least = limits.min_altitude - world.terrain.altitudes(pose.slots).min()
    most, hair = limits.ceiling - world.ceiling_ground.altitudes(pose.slots).max(), ON_GROUND / 4
    return pose._replace(at=pose.at + np.array([0, 0, np.clip(0, least + hair, most - hair)]))


def take_off_level(pose: Pose, height: float) -> float:
    """The z of the lowest layer: `height` above the highest pad."""
    return float(pose.slots[:, 2].max()) + height


def formed(pose: Pose, step: Form) -> Pose:
    """A shape with no place of its own is centred where the fleet is."""
    centre = (pose.slots.min(axis=0) + pose.slots.max(axis=0)) / 2
    return Pose(centre if step.at is None else step.at, step.offsets)


def outermost_positions(mission: Mission, pose: Pose) -> Floats:
    """The first drone's start, then the corners of a box round the slots of each step."""
    positions, home = [pose.slots[0]], None
    for step in (None, *mission.steps):
        match step:
            case Takeoff():
                home = pose
                level = take_off_level(on_pads(mission.world.terrain, pose), step.height)
                pose = Pose(pose.at * LEVEL + (0, 0, level), pose.offsets * LEVEL)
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
