"""The safety filter: whatever its nominal control, a follower keeps every limit.

Each drone's segment from its last control point to its stop point keeps the clearance, and each
pair's relative segment keeps the separation. A plane separates each such segment from what is near
it, and the stop point may move only within its planes. All these constraints are convex and admit a
move of zero, so a safe move always exists; and the spline stays in the hull of its control points,
so it is safe between ticks too. This assumes a valid start at rest and obstacles that stand still.
"""

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.jit import kernel, plain_int
from skeinway.core.motion import TICK, Pace
from skeinway.core.spatial.bvh import END, START, item_at, next_leaf, next_within
from skeinway.core.vectors import (
    Vec,
    add,
    along,
    capped,
    dot,
    highest,
    lerp,
    lowest,
    row,
    scale,
    set_row,
    sub,
    unit,
)
from skeinway.fleet.followers.state import FollowerParams, Swarm, field_unit, velocity_of
from skeinway.trajectory.pace_shares import (
    acceleration_share,
    share_within_acceleration,
    share_within_ball,
    speed_share,
    top_ascent,
)
from skeinway.world.free_space import Space
from skeinway.world.geometry.closest_point import nearest_point
from skeinway.world.geometry.distance import closest_approach

PLANE_COLUMNS = 5
"""A row of planes is a normal n, then _HARD and _SOFT. A move m must have n . m >= the first, which
is never positive, and should have n . m >= the second, so that it slides and does not stick."""
_HARD, _SOFT = plain_int(3), plain_int(4)
_PROJECTIONS = 4
_ON_PLANE = 1e-12
_WALL_BUFFER = 0.02
"""In the field's units."""
_AXES = np.eye(3)


@kernel
def within_speed(velocity: Vec, pace: Pace) -> Vec:
    """A velocity in the same direction that keeps the speed and the climb."""
    east, north, up = velocity
    if east * east + north * north <= pace.speed**2 and -pace.climb <= up <= top_ascent(pace):
        return velocity
    return scale(velocity, 1.0 / speed_share(pace, velocity))


@kernel
def move_towards(swarm: Swarm, params: FollowerParams, drone: int, desired: Vec) -> Vec:
    """The move of the stop point that comes nearest to a desired velocity within the pace."""
    velocity = velocity_of(swarm, drone)
    change = sub(within_speed(desired, params.pace), velocity)
    change = scale(change, 1.0 / max(acceleration_share(params.pace, change) / TICK, 1.0))
    stop = along(row(swarm.at, drone), add(velocity, change), params.braking_time)
    return sub(stop, row(swarm.stop, drone))


@kernel
def add_plane(planes: Floats, count: int, normal: Vec, slack: float, buffer: float) -> int:
    """Add a plane that the stop point is `slack` inside of, and return the new count."""
    set_row(planes, count, normal)
    planes[count, _HARD], planes[count, _SOFT] = min(-slack, 0.0), buffer - slack
    return count + 1


@kernel
def _is_far_from_all(space: Space, before: Vec, stop: Vec, reach: float) -> bool:
    """A quick proof, by one box, that a move of up to `reach` meets no side and no piece."""
    lower, upper = lowest(before, stop), highest(before, stop)
    return (
        min(lowest(sub(stop, space.lower), sub(space.upper, stop))) >= reach
        and next_within(space.solids.tree, START, lower, upper, space.clearance + reach) == END
    )


@kernel
def add_world_planes(
    planes: Floats,
    count: int,
    space: Space,
    swarm: Swarm,
    params: FollowerParams,
    drone: int,
    reach: float,
) -> int:
    """Add the planes of the box and the pieces that a move of up to `reach` could meet."""
    solids, before, stop = space.solids, row(swarm.before, drone), row(swarm.stop, drone)
    if _is_far_from_all(space, before, stop, reach):
        return count
    for axis in range(3):
        below, above = stop[axis] - space.lower[axis], space.upper[axis] - stop[axis]
        if below < reach:
            count = add_plane(planes, count, row(_AXES, axis), below, 0.0)
        if above < reach:
            count = add_plane(planes, count, scale(row(_AXES, axis), -1.0), above, 0.0)
    near = space.clearance + reach
    buffer = min(_WALL_BUFFER * field_unit(params), params.most_buffer)
    leaf = next_leaf(solids.tree, START, before, stop, near)
    while leaf != END:
        piece = item_at(solids.tree, leaf)
        share, gap = closest_approach(solids, piece, before, stop, 0.0, near)
        if gap < near:
            point = lerp(before, stop, share)
            surface = nearest_point(solids, piece, point)
            normal = unit(sub(point, surface))
            slack = dot(normal, sub(stop, surface)) - space.clearance
            count = add_plane(planes, count, normal, slack, buffer)
        leaf = next_leaf(solids.tree, leaf, before, stop, near)
    return count


@kernel
def _keeps_buffers(planes: Floats, count: int, move: Vec) -> bool:
    keeps = True
    for plane in range(count):
        keeps &= planes[plane, _SOFT] - dot(row(planes, plane), move) <= _ON_PLANE
    return keeps


@kernel
def _onto_planes(planes: Floats, count: int, move: Vec, column: int) -> Vec:
    """Project a move onto each plane that it breaks, in turn."""
    for _ in range(_PROJECTIONS):
        settled = True
        for plane in range(count):
            shortfall = planes[plane, column] - dot(row(planes, plane), move)
            if shortfall > _ON_PLANE:
                move, settled = along(move, row(planes, plane), shortfall), False
        if settled:
            break
    return move


@kernel
def _share_within_pace(swarm: Swarm, params: FollowerParams, drone: int, move: Vec) -> float:
    pace, change = params.pace, scale(move, 1.0 / params.braking_time)
    coasting = scale(sub(row(swarm.stop, drone), row(swarm.at, drone)), 1.0 / params.braking_time)
    braking = sub(coasting, velocity_of(swarm, drone))
    middle, half = (top_ascent(pace) - pace.climb) / 2, (top_ascent(pace) + pace.climb) / 2
    return min(
        share_within_ball((coasting[0], coasting[1], 0.0), (change[0], change[1], 0.0), pace.speed),
        share_within_ball((0.0, 0.0, coasting[2] - middle), (0.0, 0.0, change[2]), half),
        share_within_acceleration(pace, braking, change, TICK),
    )


@kernel
def safe_move(
    planes: Floats,
    count: int,
    swarm: Swarm,
    params: FollowerParams,
    drone: int,
    move: Vec,
    reach: float,
) -> Vec:
    """Slide a desired move along its planes, then shrink it until every constraint holds."""
    if _keeps_buffers(planes, count, move):
        return move
    eased = _onto_planes(planes, count, move, _SOFT)
    move = capped(_onto_planes(planes, count, eased, _HARD), reach)
    share = _share_within_pace(swarm, params, drone, move)
    for plane in range(count):
        approach = dot(row(planes, plane), move)
        if approach < planes[plane, _HARD] - 1e-11:
            share = min(share, planes[plane, _HARD] / approach)
    return scale(move, share)
