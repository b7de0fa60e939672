"""Shortening a route as an elastic band (Quinlan and Khatib 1993), at or beyond the clearance.

The band is under tension, and each obstacle repels it within a margin beyond the clearance. A step
adds a corner at each contact, moves all corners at once towards equilibrium, and drops those not
needed. No step breaks the clearance. As the margin thins, the band comes to lie on the edges.
"""

from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.jit import kernel, plain_int, rare_kernel
from skeinway.core.polylines import path_length, without_repeats
from skeinway.core.spatial.bvh import END, START, item_at, next_leaf
from skeinway.core.vectors import (
    Vec,
    along,
    clamp,
    distance,
    dot,
    lerp,
    nearest_on_segment,
    norm,
    row,
    set_row,
    sub,
    unit,
)
from skeinway.routing.elastic_band import (
    BANDWIDTH,
    COLUMNS,
    PRESSES,
    SEGMENT,
    SHARE,
    SLACK,
    balance,
    move_of,
)
from skeinway.search.adaptive_cells import away_from
from skeinway.world.free_space import Space, obstruction
from skeinway.world.geometry.distance import NOTHING, closest_approach

_LAST_MARGIN = 1e-5
"""As a share of the route's length."""
_FIRST_MARGIN = 0.05
"""As a share of the spacing."""
_THINNING = 0.25
_THICKENING = 0.1
_RETRIES = 4
_STEPS_A_MARGIN = 3
_SPRING = 8.0
"""An obstacle's push at the clearance itself, in tensions."""
_REACH = 6.0
"""How far off obstacles are heeded, in margins."""
_SKIPPED = 24
"""The most corners that one shortcut is tried across."""
_CONTACTS_A_POINT = 64
_LEAST_STRIDE = 0.01
_ROOM_ATTEMPTS = 6
_ROOM_STEPS = 8
_MOST_LENGTHENING = 1.015
_NONE_YET = plain_int(0)
_AXES = np.eye(3)


class _ElasticBand(NamedTuple):
    """A route's points, with room for more, and what a step works in."""

    points: Floats
    trial: Floats
    strides: Floats
    """(point,): the share of its move that each point makes."""
    moves: Floats
    matrix: Floats
    contacts: Floats


def _new_band(points: Floats) -> _ElasticBand:
    most = 4 * len(points) + 256
    band = _ElasticBand(
        np.empty((most, 3)),
        np.empty((most, 3)),
        np.empty(most),
        np.empty(3 * most),
        np.empty((3 * most, BANDWIDTH)),
        np.empty((_CONTACTS_A_POINT * most, COLUMNS)),
    )
    band.points[: len(points)] = points
    return band


def shorten(space: Space, points: Floats, spacing: float, thinnest: float | None = None) -> Floats:
    """A taut route with the same ends that keeps the clearance.

    `spacing` is the size of the cells that it was found on, and `thinnest` the last margin.
    """
    points = _with_shortcuts(space, points)
    if len(points) < 3:
        return points
    band, count, length = _new_band(points), len(points), path_length(points)
    last = thinnest or _LAST_MARGIN * length
    margin = max(_FIRST_MARGIN * spacing, last)
    retries = _RETRIES
    while count > 2:
        count, longest_move = _settle(space, band, count, margin, _STEPS_A_MARGIN)
        if longest_move > _REACH * margin and retries:  # Corners slide far only with a wide margin.
            margin, retries = max(margin, min(_THICKENING * longest_move, spacing)), retries - 1
        elif margin > last:
            margin = max(_THINNING * margin, last)
        else:
            break
    taut = _with_shortcuts(space, band.points[:count])
    return taut if path_length(taut) < length else points


def with_room(space: Space, points: Floats, room: float, needed: float = 0.0) -> Floats:
    """A taut route, given up to `room` metres beyond the clearance if that adds little length.

    The `needed` part of that room is worth any length.
    """
    for _ in range(_ROOM_ATTEMPTS):
        band = _new_band(points)
        roomy = band.points[: _settle(space, band, len(points), room, _ROOM_STEPS)[0]]
        if room <= needed or path_length(roomy) <= _MOST_LENGTHENING * path_length(points):
            break
        room = max(0.7 * room, needed)
    return without_repeats(roomy)


def _with_shortcuts(space: Space, points: Floats) -> Floats:
    points = np.array(points, np.float64, order="C")
    return points[: _take_shortcuts(space, points)]


@rare_kernel
def _is_clear(space: Space, a: Vec, b: Vec, spare: float) -> bool:
    return obstruction(space, a, b, space.clearance + spare, NOTHING) == NOTHING


@kernel
def _take_shortcuts(space: Space, points: Floats) -> int:
    """Go from each point kept to the last that it sees, and return how many are kept."""
    kept, at, suspect = 1, 0, NOTHING
    while at < len(points) - 1:
        here, at = row(points, at), at + 1
        ahead = at + 1
        while ahead < min(at + _SKIPPED, len(points)):
            piece = obstruction(space, here, row(points, ahead), space.clearance, suspect)
            at, suspect = (ahead, suspect) if piece == NOTHING else (at, piece)
            ahead += 1
        set_row(points, kept, row(points, at))
        kept += 1
    return kept


@kernel
def _note(contacts: Floats, index: int, normal: Vec, at: tuple[int, float], slack: float) -> int:
    """Write a contact at a segment and a share of it, if there is room. Returns the new count."""
    if index == len(contacts):
        return index
    set_row(contacts, index, normal)
    contacts[index, SEGMENT], contacts[index, SHARE] = at
    contacts[index, SLACK] = slack
    return index + 1


@kernel
def _abreast(space: Space, piece: int, a: Vec, b: Vec) -> float:
    """The share of the segment a-b that is abreast of the point of a piece nearest to a."""
    span = sub(b, a)
    return min(max(-dot(away_from(space, piece, a), span) / max(dot(span, span), 1e-18), 0.0), 1.0)


@rare_kernel
def _note_pieces(
    space: Space, band: _ElasticBand, segment: int, margin: float, reach: float, found: int
) -> int:
    """Add a segment's contacts with the pieces within `reach` beyond the clearance.

    One that lies flat on a piece has a contact at each edge, or it would rock between them.
    """
    a, b = row(band.points, segment), row(band.points, segment + 1)
    solids, far = space.solids, space.clearance + reach
    leaf = next_leaf(solids.tree, START, a, b, far)
    while leaf != END:
        piece = item_at(solids.tree, leaf)
        closest, gap = closest_approach(solids, piece, a, b, 0.0, far)
        if gap < far:
            first, last = _abreast(space, piece, a, b), 1 - _abreast(space, piece, b, a)
            for turn, share in enumerate((closest, first, last)):
                if turn and abs(share - closest) * distance(a, b) < 0.1 * margin:
                    continue
                away = away_from(space, piece, lerp(a, b, share))
                if norm(away) < far:
                    slack = norm(away) - space.clearance - margin
                    found = _note(band.contacts, found, unit(away), (segment, share), slack)
        leaf = next_leaf(solids.tree, leaf, a, b, far)
    return found


@kernel
def _bend_at_contacts(space: Space, band: _ElasticBand, count: int, margin: float) -> int:
    """Give each segment a corner where it presses hardest, away from its ends."""
    points, contacts, made = band.points, band.contacts, 0
    for segment in range(count - 1):
        a, b = row(points, segment), row(points, segment + 1)
        set_row(band.trial, made, a)
        made += 1
        hardest, where = 0.0, 0.0
        for index in range(_note_pieces(space, band, segment, margin, 2 * margin, _NONE_YET)):
            share, slack = contacts[index, SHARE], contacts[index, SLACK] - 2 * margin
            if slack < hardest and min(share, 1 - share) * distance(a, b) > 2 * margin:
                hardest, where = slack, share
        if where and made + count - segment <= len(points):
            set_row(band.trial, made, lerp(a, b, where))
            made += 1
    set_row(band.trial, made, row(points, count - 1))
    for index in range(made + 1):
        set_row(points, index, row(band.trial, index))
    return made + 1


@kernel
def _find_contacts(space: Space, band: _ElasticBand, count: int, margin: float) -> int:
    """The sides of the box have no margin."""
    found, contacts = _NONE_YET, band.contacts
    for segment in range(count - 1):
        found = _note_pieces(space, band, segment, margin, _REACH * margin, found)
        for side in range(6):
            axis, sign = side // 2, 1.0 - 2.0 * (side % 2)
            wall = space.lower[axis] if sign > 0 else space.upper[axis]
            slack = sign * (band.points[segment, axis] - wall)
            if slack < _REACH * margin:
                normal = along((0.0, 0.0, 0.0), row(_AXES, axis), sign)
                found = _note(contacts, found, normal, (segment, 0.0), slack)
    for index in range(found):
        contacts[index, PRESSES] = contacts[index, SLACK] < 2 * margin
    return found


@kernel
def _move(space: Space, band: _ElasticBand, count: int) -> float:
    """Move the points, each less far until its segments are clear. Returns the longest move."""
    points, trial, strides, moves = band.points, band.trial, band.strides, band.moves
    for index in range(count):
        strides[index] = 1.0
        set_row(trial, index, row(points, index))
    segment, longest = 0, 0.0
    while segment < count - 1:
        for index in range(max(segment, 1), min(segment + 2, count - 1)):
            move = move_of(moves, index)
            moved = clamp(along(row(points, index), move, strides[index]), space.lower, space.upper)
            set_row(trial, index, moved if strides[index] else row(points, index))
            longest = max(longest, norm(move))
        is_still = not strides[segment] and not strides[segment + 1]
        if is_still or _is_clear(space, row(trial, segment), row(trial, segment + 1), 0.0):
            segment += 1
            continue
        stride = max(strides[segment], strides[segment + 1]) / 2
        stride *= stride > _LEAST_STRIDE
        strides[segment + 1] = min(strides[segment + 1], stride)
        if strides[segment] > stride:
            strides[segment], segment = stride, max(segment - 1, 0)
    for index in range(count):
        set_row(points, index, row(trial, index))
    return longest


@kernel
def _drop_corners(space: Space, points: Floats, count: int, margin: float) -> int:
    """Drop the corners whose chord keeps half the margin, and those that are hardly any."""
    kept = 1
    for index in range(1, count - 1):
        a, corner, b = row(points, kept - 1), row(points, index), row(points, index + 1)
        is_slight = distance(corner, nearest_on_segment(corner, a, b)) < 0.05 * margin
        if not _is_clear(space, a, b, 0.0 if is_slight else margin / 2):
            set_row(points, kept, corner)
            kept += 1
    set_row(points, kept, row(points, count - 1))
    return kept + 1


@kernel
def _settle(
    space: Space, band: _ElasticBand, count: int, margin: float, steps: int
) -> tuple[int, float]:
    """Take steps until the points barely move. Returns their number and longest move."""
    longest_move = 0.0
    for _ in range(steps):
        count = _bend_at_contacts(space, band, count, margin)
        contacts = band.contacts[: _find_contacts(space, band, count, margin)]
        balance(band.points[:count], contacts, _SPRING / margin, band.matrix, band.moves)
        longest_move = _move(space, band, count)
        count = _drop_corners(space, band.points, count, margin)
        if longest_move < _REACH * margin:
            break
    return count, longest_move
