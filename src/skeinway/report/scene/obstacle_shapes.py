"""Obstacles to draw. The upright blocks are the very pieces that the check used."""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Flags, Floats, Ints
from skeinway.report.playback_samples import PlaybackSamples
from skeinway.report.scene.terrain_mesh import Surfaces, nearest_to, surfaces_of
from skeinway.report.scene.zone_shapes import ZoneShape, solid_things, zone_shapes
from skeinway.world.geometry.convex_pieces import BOTTOM, FORM, RADIUS, TOP, UPRIGHT
from skeinway.world.world import World

MOST_BLOCKS = 60_000
_CYLINDER_SIDES = 48


class ObstacleShapes(NamedTuple):
    corners: Floats
    """(corner, 2), anticlockwise within each block."""
    first: Ints
    """(block + 1,): block k has the corners from first[k] up to first[k + 1]."""
    walled: Flags
    """(corner,): False where the edge to the next corner lies inside the obstacle."""
    heights: Floats
    """(block, 2): bottom and top, both finite."""
    endless: Flags
    """(block,): True where the top stands in for an infinite height."""
    left_out: int
    """How many blocks, the farthest from the flight, are not here."""
    surfaces: Surfaces
    zones: list[ZoneShape]

    @property
    def is_built_up(self) -> bool:
        """Whether these are a city, to look down into, rather than a few things to fly round."""
        return len(self.heights) + len(self.surfaces.meshes) / 12 > 150

    @property
    def brightness(self) -> Floats:
        """(block,): taller is brighter, so that a roof that can be overflown looks low."""
        tops = np.diff(self.heights)[:, 0] if len(self.surfaces.ground) else abs(self.heights[:, 1])
        factors: Floats = 0.5 + 0.8 * np.sqrt(tops / tops.max(initial=1e-3))
        return factors


def blocks_of(world: World | None, positions: Floats) -> ObstacleShapes:
    """The blocks to draw round a flight that visits `positions`, (..., 3)."""
    world, points = world or World(), positions.reshape(-1, 3)
    solids, surfaces = solid_things(world), surfaces_of(world, points)
    upright = np.flatnonzero(solids.sizes[:, FORM] == UPRIGHT)
    pieces = upright[nearest_to(solids.corners[solids.first[upright], :2], points, MOST_BLOCKS)]
    radii = solids.sizes[pieces, RADIUS]
    counts = np.where(radii > 0, _CYLINDER_SIDES, np.diff(solids.first)[pieces])
    first = np.concatenate([[0], np.cumsum(counts)])
    block = np.repeat(np.arange(len(pieces)), counts)
    turn = np.arange(first[-1]) - first[block]
    angles = turn * (2 * np.pi / _CYLINDER_SIDES)
    corners = solids.corners[solids.first[pieces][block] + np.where(radii[block] > 0, 0, turn), :2]
    corners = corners + radii[block, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    heights = solids.sizes[pieces][:, [BOTTOM, TOP]]
    endless = np.isinf(heights[:, 1])
    heights[endless, 1] = 1.25 * np.maximum(heights[endless, 0], max(points[:, 2].max(), 8.0))
    if not world.terrain.is_flat:  # What lies underground is not drawn.
        feet = np.minimum.reduceat(world.terrain.under(corners), first[:-1])
        heights[:, 0] = np.clip(feet, heights[:, 0], heights[:, 1])
    walled = _outer_edges(corners, corners[next_corners(first)], solids.owner[pieces][block])
    left_out = len(upright) - len(pieces) + surfaces.left_out
    lowest = world.terrain.under(points).min()
    zones = zone_shapes(world, points, sky=lowest + 1.5 * max(points[:, 2].max() - lowest, 8.0))
    return ObstacleShapes(corners, first, walled, heights, endless, left_out, surfaces, zones)


def tilt(frames: PlaybackSamples, blocks: ObstacleShapes) -> float:
    """Degrees to look down by: enough to see into streets, or few enough to read a show."""
    return 55 if blocks.is_built_up else 16 if frames.is_lit else 36


def next_corners(first: Ints) -> Ints:
    """For each corner, the next one round its block."""
    following = np.arange(1, first[-1] + 1)
    following[first[1:] - 1] = first[:-1]
    return following


def _outer_edges(starts: Floats, ends: Floats, owners: Ints) -> Flags:
    """Which edges are not shared by two blocks of one obstacle."""
    keys = np.column_stack([owners, starts + ends, abs(starts - ends)])
    order = np.lexsort(keys.T)
    twins = np.flatnonzero((keys[order[1:]] == keys[order[:-1]]).all(axis=1))
    outer = np.ones(len(keys), np.bool_)
    outer[order[twins]] = outer[order[twins + 1]] = False
    return outer
