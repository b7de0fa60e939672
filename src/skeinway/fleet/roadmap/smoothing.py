"""Shortening and smoothing all the paths, without changing the order of their legs.

A sweep flies the legs in order. At each point it proposes a better place for the drone to rest, and
holds both places. The proposal is dropped if another drone's leg comes too near it, and is taken if
it lasts until the drone flies on. So a sweep needs only the present position of each drone.
"""

import numpy as np

from skeinway.core.arrays import Flags, Floats
from skeinway.core.jit import allocating_kernel, kernel
from skeinway.core.vectors import Vec, along, clamp, distance, lerp, row, set_row, sub
from skeinway.fleet.roadmap.graph import NONE
from skeinway.fleet.roadmap.occupancy import (
    Occupancy,
    Rules,
    empty_occupancy,
    find,
    is_clear,
    is_vacant,
    occupancy_of,
    put,
    remove,
)
from skeinway.fleet.roadmap.paths import Paths, cut_up
from skeinway.fleet.roadmap.pibt import scramble

_FINEST = 1 / 5
"""The length of a leg in the end, in separations, unless that makes more than the most legs."""
_MOST_LEGS = 2_000_000
_SHORT = 0.15
"""A leg below this share of the longest is taken out if it can be."""
_PROPOSALS = 1_000_000
"""The effort for one length of leg, as far as the fewest and the most sweeps allow."""
_SHORTENING_SWEEPS, _SMOOTHING_SWEEPS = (12, 200), (3, 24)
_STILL = 1e-4
"""A smaller shift, as a share of the longest leg, is not worth its test."""


def smooth(paths: Paths, rules: Rules, pitch: float) -> Paths:
    """Shorten paths whose legs are about a `pitch` long, then halve the legs and round turns."""
    finest = max(_FINEST * rules.separation, paths.lengths().sum() / _MOST_LEGS)
    longest = 1.5 * pitch
    paths = _relax(paths, rules, longest, False, _SHORTENING_SWEEPS)
    while (longest := longest / 2) > finest:
        paths = _relax(paths, rules, longest, True, _SMOOTHING_SWEEPS)
    return cut_up(paths, 3 * longest)


def _relax(
    paths: Paths, rules: Rules, longest: float, rounds: bool, sweeps: tuple[int, int]
) -> Paths:
    paths, cell = cut_up(paths, longest), 2 * rules.separation + longest
    for sweep in range(int(np.clip(_PROPOSALS // len(paths.points), *sweeps))):
        resting = occupancy_of(paths.points[: paths.starts], cell, rules.downwash)
        proposed = empty_occupancy(paths.starts, cell, rules.downwash)
        if _sweep(paths, rules, resting, proposed, longest, rounds, sweep):
            paths = cut_up(paths, np.finfo(float).max)
    return paths


@kernel
def _better_place(paths: Paths, point: int, short: float, rounds: bool, salt: int) -> Vec:
    """Towards the middle of its neighbours, which shortens the path.

    To round the path it is towards the cubic through four neighbours, which evens out the turning.
    """
    before, after = paths.before[point], paths.after[point]
    a, here, b = row(paths.points, before), row(paths.points, point), row(paths.points, after)
    noise = scramble(salt, point)
    if min(distance(a, here), distance(here, b)) < short and noise & 4:
        return a if distance(a, here) < distance(here, b) else b
    target = lerp(a, b, 0.5)
    if rounds and paths.before[before] != NONE and paths.after[after] != NONE:
        first, last = row(paths.points, paths.before[before]), row(paths.points, paths.after[after])
        target = along(target, sub(target, lerp(first, last, 0.5)), 1 / 3)
    return lerp(here, target, (1.0, 1.0, 0.5, 0.2)[noise & 3])


@allocating_kernel
def _sweep(
    paths: Paths,
    rules: Rules,
    resting: Occupancy,
    proposed: Occupancy,
    longest: float,
    rounds: bool,
    salt: int,
) -> bool:
    """Move the points in place. Tells whether a leg is left with no length."""
    space, reach, points = rules.space, rules.separation, paths.points
    places: Floats = np.empty((paths.starts, 3))
    short, has_merged = _SHORT * min(longest, 2 * reach), False
    for point in range(paths.starts, len(points)):
        drone, before, here = paths.drones[point], paths.before[point], row(points, point)
        if proposed.keys[drone] != NONE:
            remove(proposed, drone)
            if is_vacant(resting, row(places, drone), here, reach, drone):
                set_row(points, before, row(places, drone))
                has_merged |= row(points, before) == row(points, paths.before[before])
        origin = row(points, before)
        has_merged |= origin == here
        for index in range(find(proposed, origin, here, reach)):
            remove(proposed, proposed.found[index])
        put(resting, drone, here)
        if paths.after[point] == NONE:
            continue
        place = clamp(_better_place(paths, point, short, rounds, salt), space.lower, space.upper)
        if (
            (distance(place, here) > _STILL * longest or distance(origin, here) < short)
            and is_vacant(resting, origin, place, reach, drone)
            and not find(proposed, origin, place, reach)
            and is_clear(space, origin, place)
            and is_clear(space, place, row(points, paths.after[point]))
        ):
            set_row(places, drone, place)
            put(proposed, drone, place)
    return has_merged


def tight_legs(paths: Paths, rules: Rules) -> Flags:
    """For each point, whether the leg to it breaks these rules."""
    cell = 2 * rules.separation + paths.lengths().max()
    return _tight(paths, rules, occupancy_of(paths.points[: paths.starts], cell, rules.downwash))


@allocating_kernel
def _tight(paths: Paths, rules: Rules, resting: Occupancy) -> Flags:
    is_tight = np.zeros(len(paths.points), np.bool_)
    for point in range(paths.starts, len(paths.points)):
        drone = paths.drones[point]
        a, b = row(paths.points, paths.before[point]), row(paths.points, point)
        is_tight[point] = not (
            is_vacant(resting, a, b, rules.separation, drone) and is_clear(rules.space, a, b)
        )
        put(resting, drone, b)
    return is_tight
