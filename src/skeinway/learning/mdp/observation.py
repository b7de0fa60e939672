"""Observations: the network's input features, from a drone's state and its ranges."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from skeinway.learning.mdp.ray_sensor import RAYS, REACH, indices_in
from skeinway.learning.mdp.state import (
    EPISODE_MOVES,
    State,
    heading,
    initial_state,
    octile_distance,
)
from skeinway.learning.namespace import Array, length, namespace
from skeinway.world.lattice import MOVE_LENGTHS, MOVES


class Observation(NamedTuple):
    features: Array
    """(..., feature), of the order of 1."""
    legal: Array
    """(..., 26): whether each action is a legal move."""
    moves: Array
    """(..., 26): the index in `MOVES` of each action."""


class Observer(NamedTuple):
    observe: Callable[[State, Array, Array], Observation]
    """From a state, its ranges, (..., ray), and the shape of its lattice, (..., 3)."""
    rays: int
    """How many of `RAYS` it needs."""
    memory: int
    """How many earlier cells it needs."""


def _features(*parts: Array) -> Array:
    xp = namespace(parts[0])
    return xp.concatenate(parts, axis=-1, dtype=xp.float32)


def paper_observation(state: State, ranges: Array, shape: Array) -> Observation:
    """The papers' state: the drone's position, the target's, and the obstacles.

    Departures: the obstacles, which the papers leave open, are the ranges of the 26 moves. The
    offset to the target is given too, and so are the heading and the time, on which the RNDQN
    reward depends.
    """
    xp = namespace(ranges)
    offset = state.goal - state.cell
    distance = length(offset)[..., None]
    features = _features(
        2 * state.cell / shape - 1,
        2 * state.goal / shape - 1,
        offset / xp.maximum(distance, 1),
        xp.clip(offset / 3, -1, 1),
        distance / shape.max(-1, keepdims=True),
        heading(state),
        state.moves[..., None] / EPISODE_MOVES,
        _nearness(ranges),
    )
    return Observation(features, ranges > 0, xp.broadcast_to(xp.arange(len(MOVES)), ranges.shape))


def _nearness(ranges: Array) -> Array:
    """1 where a ray is blocked at once, falling towards 0 with its range."""
    return 1 / (1.0 + ranges)


_TRAIL = 128
LAGS = np.array([1, 2, 4, 8, 16, 32, 64, 128], np.int32)
_SWAP_XY = np.array([1, 0, 2])
_HORIZONTAL = np.array([True, True, False])
STAY_OR_MOVE = np.vstack([(0, 0, 0), MOVES]).astype(np.int32)


def _ray_orders() -> Array:
    """(8, ray): for each frame of `_mirror`, the ray of the world that each of its rays is."""
    unturned = [
        (RAYS[:, _SWAP_XY] if swap else RAYS) * (x, y, 1)
        for x in (1, -1)
        for y in (1, -1)
        for swap in (False, True)
    ]
    return indices_in(np.array(unturned), RAYS).astype(np.int32)


RAY_ORDERS = _ray_orders()


def _mirror(vectors: Array) -> tuple[Array, Array]:
    """Mirror vectors, (..., 3, n), into the frame in which the first has x >= y >= 0.

    The second result, (..., ray), puts ranges into that frame. The eight mirror images of a
    situation thus look the same, and the network has to learn only one of them.
    """
    xp = namespace(vectors)
    flip = (vectors[..., 0] < 0) & _HORIZONTAL
    flipped = xp.where(flip[..., None], -vectors, vectors)
    swap = flipped[..., 1, 0] > flipped[..., 0, 0]
    turned = xp.where(swap[..., None, None], flipped.take(_SWAP_XY, axis=-2), flipped)
    frame = 4 * flip[..., 0] + 2 * flip[..., 1] + swap
    return turned, xp.asarray(RAY_ORDERS)[frame]


_BASE = 4 * _TRAIL
_CELL_CODES = STAY_OR_MOVE @ np.array([_BASE**2, _BASE, 1], np.int32)
_BLOCK_CODES = np.array([_BASE * x + y for x in range(-2, 3) for y in range(-2, 3)], np.int32)
_BLOCK_WIDTHS = np.array([3, 9], np.int32)[:, None, None]


def _count(codes: Array, bins: Array) -> Array:
    """How often each bin, (bin,), occurs among up to 255 codes, (..., n): (..., bin)."""
    return (codes[..., None, :] == bins[:, None]).view("uint8").sum(-1, dtype="uint8")


def _visits(trail: Array) -> tuple[Array, Array]:
    """How many cells of the trail, (..., 3, n), lie in each cell and block round the drone.

    The 27 cells are its own and its neighbours. The 50 blocks are upright columns, 5 x 5 of them
    3 cells wide and 5 x 5 of them 9 cells wide.
    """
    cells = (trail[..., 0, :] * _BASE + trail[..., 1, :]) * _BASE + trail[..., 2, :]
    blocks = (trail[..., None, :2, :] + _BLOCK_WIDTHS // 2) // _BLOCK_WIDTHS
    in_blocks = _count(blocks[..., 0, :] * _BASE + blocks[..., 1, :], _BLOCK_CODES)
    return _count(cells, _CELL_CODES), in_blocks.reshape(*cells.shape[:-1], -1)


def _softsign(*parts: tuple[Array, float]) -> Array:
    """Join (values, scale) pairs, each brought within 1 of zero so that its scale is a half."""
    values = _features(*(values for values, _ in parts))
    return values / (abs(values) + _scales(tuple((v.shape[-1], s) for v, s in parts)))


@cache
def _scales(runs: tuple[tuple[int, float], ...]) -> Array:
    return np.concatenate([np.full(count, scale, np.float32) for count, scale in runs])


def local_observation(state: State, ranges: Array, shape: Array) -> Observation:
    """Ours: the way to the goal, ranges, the room within the bounds, and the recent trail.

    Nothing in it depends on where the drone is in its world or on how large that is. Without the
    trail a policy shuttles between two cells in front of any wall.
    `inference.observation_numba` is this function, compiled.
    """
    xp = namespace(ranges)
    landmarks = state.goal, state.closest, 0 * shape, shape - 1
    points = xp.concatenate([*(p[..., None] for p in landmarks), state.trail], axis=-1)
    turned, order = _mirror(points - state.cell[..., None])
    goal, closest, trail = turned[..., 0], turned[..., 1], turned[..., 4:]
    room = xp.maximum(xp.minimum(turned[..., 2:4], REACH), -REACH)
    ranges = xp.asarray(xp.take_along_axis(ranges, order, axis=-1), dtype=xp.float32)
    distance, stalled = length(goal)[..., None], state.stalled[..., None]
    remaining = octile_distance(goal[..., None, :] - STAY_OR_MOVE)
    in_cells, in_blocks = _visits(trail)
    features = _features(
        goal / xp.maximum(distance, 1),
        (remaining[..., :1] - remaining[..., 1:]) / MOVE_LENGTHS,
        (trail.take(LAGS - 1, axis=-1) / LAGS).reshape(*goal.shape[:-1], -1),
        _nearness(ranges),
        ranges / REACH,
        _softsign(
            (goal, 2),
            (goal, 24),
            (goal[..., :1] - goal[..., 1:2], 6),
            (closest, 8),
            (distance - length(goal - closest)[..., None], 8),
            (stalled, 6),
            (stalled, 48),
            (state.moves[..., None], 32),
            (xp.minimum(room[..., 0], room[..., 1]), 8),
            (xp.maximum(room[..., 0], room[..., 1]), 8),
            (trail.min(-1), 8),
            (trail.max(-1), 8),
            (in_cells, 1),
            (in_blocks, 6),
        ),
    )
    return Observation(features, ranges[..., : len(MOVES)] > 0, order[..., : len(MOVES)])


OBSERVERS = {
    "paper": Observer(paper_observation, rays=len(MOVES), memory=1),
    "local": Observer(local_observation, rays=len(RAYS), memory=_TRAIL),
}


@cache
def feature_count(name: str) -> int:
    observer, ones = OBSERVERS[name], np.ones(3, np.int32)
    observation = observer.observe(
        initial_state(ones, ones, observer.memory), np.ones(observer.rays, np.uint8), ones
    )
    return len(observation.features)
