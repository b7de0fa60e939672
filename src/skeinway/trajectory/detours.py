"""Other ways for a move that a moving obstacle blocks: places to close, and steps aside."""

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.jit import kernel
from skeinway.core.motion import Pace
from skeinway.core.spatial.bvh import END, START, item_at
from skeinway.core.vectors import distance, row
from skeinway.trajectory.velocity_tuning import Hazards
from skeinway.world.dynamic.arrays import pieces_placed, positions_at
from skeinway.world.geometry.closest_point import nearest_point
from skeinway.world.geometry.convex_pieces import INFLATION, Pieces, Solids, indexed
from skeinway.world.geometry.distance import next_near
from skeinway.world.lattice import MOVES

BERTH = 0.75
"""Metres that a detour leaves beyond the clearance, since pacing counts a whole tick's travel."""
_SWEEP = np.linspace(-2.0, 5.0, 15)
"""The seconds round a meeting for which a detour avoids where the obstacle is."""
_STRIDES = np.array([2.0, 4.0, 8.0, 16.0])


def closure(hazards: Hazards, body: int, time: float, berth: float, clearance: float) -> Pieces:
    """Still pieces for where a body is round a time, and where the rest of its show is then.

    To keep `clearance` from them is to keep `berth` more than the bodies need.
    """
    movers = hazards.movers
    fellows = np.flatnonzero(movers.owner == movers.owner[body])
    sweep = np.unique(positions_at(movers, time + _SWEEP, np.array([body]))[:, 0], axis=0)
    places = np.vstack([sweep, positions_at(movers, np.array([time]), fellows)[0]])
    pieces = pieces_placed(movers, np.concatenate([np.full(len(sweep), body), fellows]), places)
    pieces.sizes[:, INFLATION] += hazards.keep[pieces.owner] - clearance + berth
    return pieces


def clear_of(pieces: Pieces, points: Floats, clearance: float) -> Pieces:
    """Those pieces that leave room to fly to and from some points, (..., 3)."""
    gaps = np.full(len(pieces.owner), np.inf)
    _lower_gaps(indexed(pieces), points.reshape(-1, 3), clearance + BERTH, gaps)
    return pieces.only(gaps > clearance + BERTH)


@kernel
def _lower_gaps(solids: Solids, points: Floats, reach: float, gaps: Floats) -> None:
    for index in range(len(points)):
        point = row(points, index)
        leaf = next_near(solids, START, point, reach)
        while leaf != END:
            piece = item_at(solids.tree, leaf)
            gaps[piece] = min(gaps[piece], distance(point, nearest_point(solids, piece, point)))
            leaf = next_near(solids, leaf, point, reach)


def steps_aside(pace: Pace, unit: float) -> Floats:
    """Straight moves, (n, 3), in all directions and of a few `unit` metres: the quickest first."""
    directions = MOVES * (1.0, 1.0, min(pace.climb / pace.speed, 1.0))
    steps = (_STRIDES[:, None, None] * unit / 2 * directions).reshape(-1, 3)
    return np.take(steps, np.argsort(np.linalg.norm(steps, axis=1), kind="stable"), axis=0)
