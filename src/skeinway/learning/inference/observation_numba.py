"""`mdp.observation.local_observation` for one drone, compiled. A test holds the two equal.

Training needs that function's arrays. For a single drone its hundred small NumPy calls take
longer than the network does. Each `_put` function writes features from the place `at` on, and
returns the place after them.
"""

import math

import numpy as np

from skeinway.core.arrays import Ints, Singles
from skeinway.core.jit import allocating_kernel, kernel, plain_int, rare_kernel
from skeinway.core.vectors import Vec, highest, lowest, norm, sub
from skeinway.learning.mdp.observation import LAGS, RAY_ORDERS
from skeinway.learning.mdp.ray_sensor import REACH, Ranges
from skeinway.search.best_first import octile_distance
from skeinway.world.lattice import MOVE_LENGTHS, MOVES

_FIRST = plain_int(0)


@kernel
def _frame(offset: Vec) -> int:
    """Bits to mirror x, to mirror y and to exchange them, after which offset has x >= y >= 0."""
    return 4 * (offset[0] < 0) + 2 * (offset[1] < 0) + (abs(offset[1]) > abs(offset[0]))


@kernel
def _mirror(offset: Vec, frame: int) -> Vec:
    x, y = -offset[0] if frame & 4 else offset[0], -offset[1] if frame & 2 else offset[1]
    return (y, x, offset[2]) if frame & 1 else (x, y, offset[2])


@kernel
def _vec(cell: Ints) -> Vec:
    return float(cell[0]), float(cell[1]), float(cell[2])


@kernel
def _softsign(value: float, scale: float) -> float:
    return value / (abs(value) + scale)


@rare_kernel
def _put_softsign(features: Singles, at: int, vector: Vec, scale: float, most: float) -> int:
    for axis in range(3):
        features[at + axis] = _softsign(min(max(vector[axis], -most), most), scale)
    return at + 3


@kernel
def _put_bearing(features: Singles, at: int, goal: Vec) -> int:
    """The direction of the goal, and how much of each move's length is progress."""
    for axis in range(3):
        features[at + axis] = goal[axis] / max(norm(goal), 1)
    to = int(goal[0]), int(goal[1]), int(goal[2])
    remaining = octile_distance(to, (0, 0, 0))
    for move in range(len(MOVES)):
        after = octile_distance(to, (MOVES[move, 0], MOVES[move, 1], MOVES[move, 2]))
        features[at + 3 + move] = (remaining - after) / MOVE_LENGTHS[move]
    return at + 3 + len(MOVES)


@kernel
def _put_lags(features: Singles, at: int, trail: Ints) -> int:
    for axis in range(3):
        for number, lag in enumerate(LAGS):
            features[at + axis * len(LAGS) + number] = trail[lag - 1, axis] / lag
    return at + 3 * len(LAGS)


@kernel
def _put_ranges(features: Singles, at: int, ranges: Ranges, frame: int) -> int:
    for ray in range(len(ranges)):
        count = ranges[RAY_ORDERS[frame, ray]]
        features[at + ray], features[at + len(ranges) + ray] = 1 / (1.0 + count), count / REACH
    return at + 2 * len(ranges)


@kernel
def _put_progress(
    features: Singles, at: int, goal: Vec, closest: Vec, moves: int, stalled: int
) -> int:
    at = _put_softsign(features, at, goal, 2.0, math.inf)
    at = _put_softsign(features, at, goal, 24.0, math.inf)
    features[at] = _softsign(goal[0] - goal[1], 6.0)
    at = _put_softsign(features, at + 1, closest, 8.0, math.inf)
    features[at] = _softsign(norm(goal) - norm(sub(goal, closest)), 8.0)
    features[at + 1], features[at + 2] = _softsign(stalled, 6.0), _softsign(stalled, 48.0)
    features[at + 3] = _softsign(moves, 32.0)
    return at + 4


@kernel
def _put_extents(features: Singles, at: int, corner: Vec, opposite: Vec, trail: Ints) -> int:
    """The room within the bounds, and the box round the trail."""
    at = _put_softsign(features, at, lowest(corner, opposite), 8.0, float(REACH))
    at = _put_softsign(features, at, highest(corner, opposite), 8.0, float(REACH))
    lower = upper = _vec(trail[0])
    for cell in trail:
        lower, upper = lowest(lower, _vec(cell)), highest(upper, _vec(cell))
    at = _put_softsign(features, at, lower, 8.0, math.inf)
    return _put_softsign(features, at, upper, 8.0, math.inf)


@kernel
def _put_visits(features: Singles, at: int, trail: Ints) -> None:
    """The trail's counts in the 27 cells round the drone, its own first, and in 2 x 25 blocks."""
    counts = features[at:]
    for place in range(len(counts)):
        counts[place] = 0
    for age in range(len(trail)):
        x, y, z = trail[age, 0], trail[age, 1], trail[age, 2]
        if max(abs(x), abs(y), abs(z)) <= 1:
            code = 9 * x + 3 * y + z
            counts[0 if code == 0 else 13 + code + (code < 0)] += 1
        for centre, width in ((27 + 12, 3), (27 + 25 + 12, 9)):
            u, v = (x + width // 2) // width, (y + width // 2) // width
            if max(abs(u), abs(v)) <= 2:
                counts[centre + 5 * u + v] += 1
    for place in range(len(counts)):
        counts[place] = _softsign(counts[place], 1.0 if place < 27 else 6.0)


@allocating_kernel
def fill_observation(
    cell: Ints,
    goal: Ints,
    trail: Ints,
    closest: Ints,
    shape: Ints,
    ranges: Ranges,
    moves: int,
    stalled: int,
    features: Singles,
) -> int:
    """Write every feature, and return the frame."""
    here = _vec(cell)
    frame = _frame(sub(_vec(goal), here))
    ahead, best = _mirror(sub(_vec(goal), here), frame), _mirror(sub(_vec(closest), here), frame)
    corner = _mirror(sub((0.0, 0.0, 0.0), here), frame)
    opposite = _mirror(sub(sub(_vec(shape), (1.0, 1.0, 1.0)), here), frame)
    behind = np.empty((trail.shape[1], 3), np.int64)
    for age in range(len(behind)):
        offset = _mirror(sub(_vec(trail[:, age]), here), frame)
        behind[age, 0], behind[age, 1], behind[age, 2] = offset
    at = _put_lags(features, _put_bearing(features, _FIRST, ahead), behind)
    at = _put_ranges(features, at, ranges, frame)
    at = _put_progress(features, at, ahead, best, moves, stalled)
    _put_visits(features, _put_extents(features, at, corner, opposite, behind), behind)
    return frame
