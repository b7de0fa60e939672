"""Refusing positions that break a limit before anything is planned, with the cause."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError, place
from skeinway.core.vectors import as_vec
from skeinway.fleet.spacing import closest_pair
from skeinway.world.distance import TOUCH, least_distance, point_distances, segment_distance
from skeinway.world.world import World

_ROUNDED = "because a show file rounds positions"
_EXACTLY = 1e-5
"""Metres within which a position is said to be at a limit. One in degrees is no more exact."""


class BlockedError(InputError):
    """A position breaks a limit that another would keep."""


def _subject(what: str, points: Floats, index: int) -> str:
    slot = f"Slot {index + 1} of {what}" if len(points) > 1 else what[0].upper() + what[1:]
    return f"{slot}, at {place(points[index])},"


def _needed(limit: float, margin: float) -> float:
    return math.ceil((limit + margin) * 1000) / 1000


def _ground_note(world: World, point: Floats) -> str:
    if world.terrain.is_flat:
        return ""
    return f" over the ground, which is at z = {world.terrain.under(point):.2f} there"


def require_inside(world: World, points: Floats, what: str, lowest: float, highest: float) -> None:
    """Points, (n, 3), must be within the bounds and between two altitudes."""
    altitudes = world.terrain.altitudes(points)
    for index in np.flatnonzero(altitudes < lowest - 1e-9).tolist():
        raise BlockedError(
            f"{_subject(what, points, index)} is below the minimum altitude of {lowest:g} m"
            f"{_ground_note(world, points[index])}. Raise it, or lower 'min_altitude'."
        )
    for index in np.flatnonzero(altitudes > highest + 1e-9).tolist():
        raise BlockedError(
            f"{_subject(what, points, index)} is above the ceiling of {highest:g} m"
            f"{_ground_note(world, points[index])}. Lower it, or raise 'ceiling'."
        )
    if world.bounds is None:
        return
    lower, upper = world.bounds
    for index in np.flatnonzero(
        ((points < lower - 1e-9) | (points > upper + 1e-9)).any(axis=1)
    ).tolist():
        axes = 3 if np.isfinite(upper[2]) else 2
        raise BlockedError(
            f"{_subject(what, points, index)} is outside the bounds, which run from "
            f"{place(lower[:axes])} to {place(upper[:axes])}. Move it, or give wider 'bounds'."
        )


def require_clear(world: World, points: Floats, what: str, clearance: float, margin: float) -> None:
    """Points, (n, 3), must keep the clearance and a margin for rounding."""
    gaps = point_distances(world.barriers(clearance), points, clearance + margin + 1.0)
    index = int(gaps.argmin())
    if gaps[index] >= least_distance(clearance + margin):
        return
    obstacle = world.nearest_obstacle(points[index], world.barriers(clearance))
    name, gap = obstacle.name, point_distances(world.groups[obstacle.clearance], points[[index]])[0]
    clearance = clearance if obstacle.clearance is None else obstacle.clearance
    if gap < TOUCH:
        cause = f"is inside {name}. Move it into the open."
    elif gap < clearance - _EXACTLY:
        shown = f"{gap:.3g}" if float(f"{gap:.3g}") < clearance else f"{gap:.7g}"
        cause = (
            f"is {shown} m from {name}, within the clearance of {clearance:g} m. "
            "Move it away, or lower 'clearance'."
        )
    else:
        cause = (
            f"is {gap:.4g} m from {name}. The clearance of {clearance:g} m needs "
            f"{_needed(clearance, margin):g} m here, {_ROUNDED}. Move it away."
        )
    raise BlockedError(f"{_subject(what, points, index)} {cause}")


@contextmanager
def noting_assumed_ground(world: World) -> Iterator[None]:
    """Where the maps do not say what is ground, the land itself blocks pads. Say so."""
    try:
        yield
    except BlockedError as error:
        if not world.assumptions.get("ground_at_lowest_level"):
            raise
        raise BlockedError(
            f"{error} No map has a terrain, so all above their lowest level is an obstacle. "
            "To stand on it, add a terrain, or give the map its 'ground'."
        ) from None


def require_apart(points: Floats, what: str, limit: str, least: float, margin: float) -> None:
    """Points, (n, 3), must be `least` apart, and a margin for rounding. `limit` names the rule."""
    gap, first, second = closest_pair(points)
    if gap >= least + margin:
        return
    cause = f"closer than the {limit} of {least:g} m"
    if gap >= least - 1e-9:
        cause = f"and the {limit} of {least:g} m needs {_needed(least, margin):g} m, {_ROUNDED}"
    raise InputError(
        f"{what} {first + 1} and {second + 1} are {gap:.4g} m apart, {cause}. "
        f"Widen the fleet's spacing or offsets, or lower '{limit}'."
    )


def blocked_column(
    world: World, slots: Floats, clearance: float, margin: float
) -> tuple[Floats, str] | None:
    """The first slot, if any, from which the way down breaks the clearance, and by what."""
    solids, least = world.barriers(clearance), least_distance(clearance + margin)
    for slot, pad in zip(slots, world.terrain.pads(slots), strict=True):
        piece = segment_distance(solids, as_vec(slot), as_vec(pad), least)[1]
        if piece >= 0:
            return slot, world.obstacles[int(solids.owner[piece])].name
    return None
