"""The planes that separate near drones, and who gives way at each."""

from typing import NamedTuple

from skeinway.core.arrays import Floats, Ints
from skeinway.core.jit import kernel, plain_int
from skeinway.core.vectors import Vec, distance, dot, norm, row, scale, sub
from skeinway.fleet.followers.neighbour_list import Pairs
from skeinway.fleet.followers.safety_filter import add_plane
from skeinway.fleet.followers.state import GIVE_WAY, FollowerParams, Swarm, flattened

_NO_PLANES, _NO_SIDE = plain_int(0), -1
_BUFFER = 0.01
"""As a share of the separation."""


class Sides(NamedTuple):
    """Each drone's linked list of its sides of the planes. Pair k has the sides 2k and 2k + 1."""

    first: Ints
    """(drone,)."""
    following: Ints
    """(side,): the same drone's next side."""


@kernel
def link(sides: Sides, pairs: Pairs) -> None:
    for drone in range(len(sides.first)):
        sides.first[drone] = _NO_SIDE
    for pair in range(len(pairs.drones)):
        for end in range(2):
            drone, side = pairs.drones[pair, end], 2 * pair + end
            sides.following[side], sides.first[drone] = sides.first[drone], side


@kernel
def _gives_way(swarm: Swarm, params: FollowerParams, drone: int, other: int) -> bool:
    """A guided drone gives way to one ahead. Where none may swap, a settled one lets others by."""
    mine, theirs = swarm.detour[drone], swarm.detour[other]
    if params.may_swap or min(mine, theirs) > 0.0:
        return bool(mine > theirs)
    astray = distance(row(swarm.stop, drone), row(swarm.station, drone))
    other_astray = distance(row(swarm.stop, other), row(swarm.station, other))
    if max(mine, theirs) > 0.0 and min(astray, other_astray) > params.separation:
        return bool(mine > theirs)
    return other_astray > max(astray, params.separation / 2)


@kernel
def _is_beyond(closest: Vec, apart: Vec, gap: float) -> bool:
    """Whether `apart` reaches at least `gap` in the direction of `closest`. It takes no root."""
    reached = dot(closest, apart)
    return reached * abs(reached) >= gap * gap * dot(closest, closest)


@kernel
def add_pair_planes(
    planes: Floats,
    pairs: Pairs,
    sides: Sides,
    swarm: Swarm,
    params: FollowerParams,
    drone: int,
    reach: float,
) -> int:
    """Begin a drone's planes with those of its pairs that a move of up to `reach` could meet.

    A pair's plane is normal to the closest point of its flattened relative segment, as that was
    when the tick began, and is the separation from the origin. Flattening lengthens no move.
    """
    count, side, stop = _NO_PLANES, sides.first[drone], row(swarm.stop, drone)
    usual = min(_BUFFER * params.separation, (params.spacing - params.separation) / 2)
    while side >= 0:
        pair, end = side >> 1, side & 1
        other, closest = pairs.drones[pair, 1 - end], scale(row(pairs.closest, pair), 1 - 2 * end)
        apart = flattened(params, sub(stop, row(swarm.stop, other)))
        buffer = GIVE_WAY * params.separation if _gives_way(swarm, params, drone, other) else usual
        if not _is_beyond(closest, apart, params.separation + buffer + reach):
            normal = flattened(params, closest)
            shrink = 1.0 / norm(normal)
            slack = (dot(closest, apart) - params.separation * norm(closest)) * shrink
            count = add_plane(planes, count, scale(normal, shrink), slack, buffer)
        side = sides.following[side]
    return count
