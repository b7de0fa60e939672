"""Refusing positions that break a limit before anything is planned, with the cause."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from skeinway.core.arrays import Flags, Floats
from skeinway.core.errors import InputError, place
from skeinway.core.limits import Limits
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.core.vectors import as_vec
from skeinway.planning.script.margins import Margins
from skeinway.world.geometry.convex_pieces import TOP, Solids, indexed, piece_boxes, pieces_of
from skeinway.world.geometry.distance import (
    FAR,
    TOUCH,
    least_distance,
    point_distances,
    segment_distance,
)
from skeinway.world.ground import steep_ground
from skeinway.world.ground.ground_range import LOW
from skeinway.world.ground.pads import bare_of, pad_faults, raised_levels
from skeinway.world.ground.terrain import Terrain
from skeinway.world.world import World

_EXACTLY = 1e-5
"""Metres within which a position is said to be at a limit. One in degrees is no more exact."""


class BlockedError(InputError):
    """A position breaks a limit that another would keep."""


def _subject(what: str, points: Floats, index: int) -> str:
    slot = f"Slot {index + 1} of {what}" if len(points) > 1 else what[0].upper() + what[1:]
    return f"{slot}, at {place(points[index])},"


def _needed(limit: float, margin: float) -> float:
    return math.ceil((limit + margin) * 1000) / 1000


def _reason(margins: Margins) -> str:
    if margins.tracking:
        return "because no 'vehicle' but 'ideal' holds its position exactly"
    return "because a show file rounds positions"


def _ground_note(terrain: Terrain, point: Floats) -> str:
    if terrain.is_flat:
        return ""
    return f" over the ground, which is at z = {point[2] - terrain.altitudes(point):.2f} there"


def require_inside(world: World, points: Floats, what: str, lowest: float, highest: float) -> None:
    """Points, (n, 3), must be within the bounds and between two altitudes."""
    altitudes = world.terrain.altitudes(points)
    for index in np.flatnonzero(altitudes < lowest - 1e-9).tolist():
        raise BlockedError(
            f"{_subject(what, points, index)} is below the minimum altitude of {lowest:g} m"
            f"{_ground_note(world.terrain, points[index])}. Raise it, or lower 'min_altitude'."
        )
    for index in np.flatnonzero(world.ceiling_ground.altitudes(points) > highest + 1e-9).tolist():
        is_doubtful = bare_of(world.terrain).altitudes(points[index]) <= highest + 1e-9
        raise BlockedError(
            f"{_subject(what, points, index)} is above the ceiling of {highest:g} m"
            f"{_ground_note(world.ceiling_ground, points[index])}. Lower it, or raise 'ceiling'."
            + " The raster may show roofs or forest; if it is bare ground, give 'kind: terrain'."
            * bool(is_doubtful)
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


def require_room(world: World, points: Floats, what: str, ceiling: float, margins: Margins) -> None:
    """Points, (n, 3), must leave the room to hover below the ceiling and in the bounds."""
    gaps = {f"the ceiling of {ceiling:g} m": ceiling - world.ceiling_ground.altitudes(points)}
    if world.bounds is not None:
        above = points - world.bounds[0]
        sides = above if world.bounds[0, 2] > world.terrain.ground.lowest else above[:, :2]
        gaps["the edge of the bounds"] = np.hstack([sides, world.bounds[1] - points]).min(axis=1)
    for name, each in gaps.items():
        for index in np.flatnonzero(each < margins.tracking - 1e-9).tolist():
            raise BlockedError(
                f"{_subject(what, points, index)} is {max(each[index], 0):.3g} m from {name}. It "
                f"needs {_needed(0, margins.tracking):g} m, {_reason(margins)}. Move it inwards."
            )


def _nearest(world: World, point: Floats, clearance: float, gap: float) -> tuple[str, float, float]:
    """What lies at the `gap` that the world gave: its name, true distance and own clearance."""
    barriers = world.barriers(clearance)
    if point_distances(barriers, point[None])[0] > gap:
        distance = world.steep_ground().distances(point[None], FAR)[0]
        return steep_ground.NAME, distance, world.clearance_from_ground(clearance)
    obstacle = world.nearest_obstacle(point, barriers)
    distance = point_distances(world.groups[obstacle.clearance], point[None])[0]
    return obstacle.name, distance, clearance if obstacle.clearance is None else obstacle.clearance


def require_pads(world: World, pads: Floats, what: str, limits: Limits, margins: Margins) -> None:
    """Pads, (n, 3), must be dry, level enough and clear. A raised one is judged by its column."""
    faults = pad_faults(world.terrain, world.water, pads, limits.pad_slope)
    for index in faults.indices.tolist():
        raise BlockedError(
            f"{_subject(what, pads, index)} lies on {faults.cause(index, world.water)}. "
            "Move it to dry, level ground."
        )
    is_raised = np.isfinite(raised_levels(world.terrain, pads))
    with noting_assumed_ground(world):
        require_clear(world, pads, what, limits.clearance, margins, is_exempt=is_raised)


def require_clear(
    world: World,
    points: Floats,
    what: str,
    clearance: float,
    margins: Margins,
    *,
    is_exempt: Flags | bool = False,
) -> None:
    """Points, (n, 3), must keep the clearance and the margins."""
    margin = margins.total
    gaps = np.where(is_exempt, np.inf, world.gaps(points, clearance, clearance + margin + 1.0))
    index = int(gaps.argmin())
    if gaps[index] >= least_distance(clearance + margin):
        return
    name, gap, clearance = _nearest(world, points[index], clearance, gaps[index])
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
            f"{_needed(clearance, margin):g} m here, {_reason(margins)}. Move it away."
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


def require_apart(points: Floats, what: str, limit: str, least: float, margins: Margins) -> None:
    """Points, (n, 3), must be `least` apart, and the margins of two. `limit` names the rule."""
    margin = 2 * margins.total
    gap, first, second = closest_pair(points)
    if gap >= least + margin:
        return
    cause = f"closer than the {limit} of {least:g} m"
    if gap >= least - 1e-9:
        cause = (
            f"and the {limit} of {least:g} m needs {_needed(least, margin):g} m, {_reason(margins)}"
        )
    raise InputError(
        f"{what} {first + 1} and {second + 1} are {gap:.4g} m apart, {cause}. "
        f"Widen the fleet's spacing or offsets, or lower '{limit}'."
    )


def blocked_column(
    world: World, slots: Floats, clearance: float, margin: float
) -> tuple[Floats, str] | None:
    """The first slot, if any, from which the way down breaks the clearance, and by what."""
    solids, least = world.barriers(clearance), least_distance(clearance + margin)
    pads = world.terrain.pads(slots)
    tops = np.nan_to_num(raised_levels(world.terrain, pads) + LOW, nan=-np.inf)
    for top in np.unique(tops).tolist():
        ends = slots[tops == top], pads[tops == top]
        others = solids if top == -np.inf else _not_bearing(world, solids, top, ends[1], least)
        for slot, pad in zip(*ends, strict=True):
            piece = segment_distance(others, as_vec(slot), as_vec(pad), least)[1]
            if piece >= 0:
                return slot, world.obstacles[int(others.owner[piece])].name
    return None


def _not_bearing(world: World, solids: Solids, top: float, pads: Floats, reach: float) -> Solids:
    """The solids near some raised pads, without those that reach no higher than `top`."""
    pieces = pieces_of(solids)
    lower, upper = piece_boxes(pieces)
    is_near = (lower <= pads.max(axis=0) + reach) & (upper >= pads.min(axis=0) - reach)
    is_zone = np.array([each.is_zone for each in world.obstacles], np.bool_)[pieces.owner]
    return indexed(
        pieces.only(is_near[:, :2].all(axis=1) & (is_zone | (pieces.sizes[:, TOP] > top)))
    )
