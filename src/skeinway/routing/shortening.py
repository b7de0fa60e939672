"""Pulling a route taut, at the clearance or with room to spare.

A route is a string under tension, and each obstacle wears a cushion. A step bends the string where
it leans on one, moves all its corners at once towards their balance, and drops those that it does
not need. No step breaks the clearance. As the cushion thins, the string comes to lie on the edges.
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
    BAND,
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

_LAST_CUSHION = 1e-5
"""As a share of the route's length."""
_FIRST_CUSHION = 0.05
"""As a share of the spacing."""
_THINNING = 0.25
_THICKENING = 0.1
_RETRIES = 4
_STEPS_A_CUSHION = 3
_SPRING = 8.0
"""The push of a cushion that is pressed flat, in tensions."""
_REACH = 6.0
"""How far off obstacles are heeded, in cushions."""
_SKIPPED = 24
"""The most corners that one shortcut is tried across."""
_CONTACTS_A_POINT = 64
_LEAST_STRIDE = 0.01
_ROOM_ATTEMPTS = 6
_ROOM_STEPS = 8
_MOST_LENGTHENING = 1.015
_NONE_YET = plain_int(0)
_AXES = np.eye(3)


class _String(NamedTuple):
    """A route's points, with room for more, and what a step works in."""

    points: Floats
    trial: Floats
    strides: Floats
    """(point,): the share of its move that each point makes."""
    moves: Floats
    matrix: Floats
    contacts: Floats


def _string(points: Floats) -> _String:
    most = 4 * len(points) + 256
    string = _String(
        np.empty((most, 3)),
        np.empty((most, 3)),
        np.empty(most),
        np.empty(3 * most),
        np.empty((3 * most, BAND)),
        np.empty((_CONTACTS_A_POINT * most, COLUMNS)),
    )
    string.points[: len(points)] = points
    return string


def shorten(space: Space, points: Floats, spacing: float, thinnest: float | None = None) -> Floats:
    """A taut route with the same ends that keeps the clearance.

    `spacing` is the size of the cells that it was found on, and `thinnest` the last cushion.
    """
    points = _with_shortcuts(space, points)
    if len(points) < 3:
        return points
    string, count, length = _string(points), len(points), path_length(points)
    last = thinnest or _LAST_CUSHION * length
    cushion = max(_FIRST_CUSHION * spacing, last)
    retries = _RETRIES
    while count > 2:
        count, wish = _settle(space, string, count, cushion, _STEPS_A_CUSHION)
        if wish > _REACH * cushion and retries:  # Corners slide far only on a thick cushion.
            cushion, retries = max(cushion, min(_THICKENING * wish, spacing)), retries - 1
        elif cushion > last:
            cushion = max(_THINNING * cushion, last)
        else:
            break
    taut = _with_shortcuts(space, string.points[:count])
    return taut if path_length(taut) < length else points


def with_room(space: Space, points: Floats, room: float, needed: float = 0.0) -> Floats:
    """A taut route, given up to `room` metres beyond the clearance if that adds little length.

    The `needed` part of that room is worth any length.
    """
    for _ in range(_ROOM_ATTEMPTS):
        string = _string(points)
        roomy = string.points[: _settle(space, string, len(points), room, _ROOM_STEPS)[0]]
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
    space: Space, string: _String, segment: int, cushion: float, reach: float, found: int
) -> int:
    """Add a segment's contacts with the pieces within `reach` beyond the clearance.

    One that lies flat on a piece has a contact at each edge, or it would rock between them.
    """
    a, b = row(string.points, segment), row(string.points, segment + 1)
    solids, far = space.solids, space.clearance + reach
    leaf = next_leaf(solids.tree, START, a, b, far)
    while leaf != END:
        piece = item_at(solids.tree, leaf)
        closest, gap = closest_approach(solids, piece, a, b, 0.0, far)
        if gap < far:
            first, last = _abreast(space, piece, a, b), 1 - _abreast(space, piece, b, a)
            for turn, share in enumerate((closest, first, last)):
                if turn and abs(share - closest) * distance(a, b) < 0.1 * cushion:
                    continue
                away = away_from(space, piece, lerp(a, b, share))
                if norm(away) < far:
                    slack = norm(away) - space.clearance - cushion
                    found = _note(string.contacts, found, unit(away), (segment, share), slack)
        leaf = next_leaf(solids.tree, leaf, a, b, far)
    return found


@kernel
def _bend_at_contacts(space: Space, string: _String, count: int, cushion: float) -> int:
    """Give each segment a corner where it presses hardest, away from its ends."""
    points, contacts, made = string.points, string.contacts, 0
    for segment in range(count - 1):
        a, b = row(points, segment), row(points, segment + 1)
        set_row(string.trial, made, a)
        made += 1
        hardest, where = 0.0, 0.0
        for index in range(_note_pieces(space, string, segment, cushion, 2 * cushion, _NONE_YET)):
            share, slack = contacts[index, SHARE], contacts[index, SLACK] - 2 * cushion
            if slack < hardest and min(share, 1 - share) * distance(a, b) > 2 * cushion:
                hardest, where = slack, share
        if where and made + count - segment <= len(points):
            set_row(string.trial, made, lerp(a, b, where))
            made += 1
    set_row(string.trial, made, row(points, count - 1))
    for index in range(made + 1):
        set_row(points, index, row(string.trial, index))
    return made + 1


@kernel
def _find_contacts(space: Space, string: _String, count: int, cushion: float) -> int:
    """The sides of the box have no cushion."""
    found, contacts = _NONE_YET, string.contacts
    for segment in range(count - 1):
        found = _note_pieces(space, string, segment, cushion, _REACH * cushion, found)
        for side in range(6):
            axis, sign = side // 2, 1.0 - 2.0 * (side % 2)
            wall = space.lower[axis] if sign > 0 else space.upper[axis]
            slack = sign * (string.points[segment, axis] - wall)
            if slack < _REACH * cushion:
                normal = along((0.0, 0.0, 0.0), row(_AXES, axis), sign)
                found = _note(contacts, found, normal, (segment, 0.0), slack)
    for index in range(found):
        contacts[index, PRESSES] = contacts[index, SLACK] < 2 * cushion
    return found


@kernel
def _move(space: Space, string: _String, count: int) -> float:
    """Move the points, each less far until its segments are clear. Returns the longest wish."""
    points, trial, strides, moves = string.points, string.trial, string.strides, string.moves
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
def _drop_corners(space: Space, points: Floats, count: int, cushion: float) -> int:
    """Drop the corners whose chord keeps half the cushion, and those that are hardly any."""
    kept = 1
    for index in range(1, count - 1):
        a, corner, b = row(points, kept - 1), row(points, index), row(points, index + 1)
        is_slight = distance(corner, nearest_on_segment(corner, a, b)) < 0.05 * cushion
        if not _is_clear(space, a, b, 0.0 if is_slight else cushion / 2):
            set_row(points, kept, corner)
            kept += 1
    set_row(points, kept, row(points, count - 1))
    return kept + 1


@kernel
def _settle(
    space: Space, string: _String, count: int, cushion: float, steps: int
) -> tuple[int, float]:
    """Take steps until the points barely wish to move. Returns their number and longest wish."""
    wish = 0.0
    for _ in range(steps):
        count = _bend_at_contacts(space, string, count, cushion)
        contacts = string.contacts[: _find_contacts(space, string, count, cushion)]
        balance(string.points[:count], contacts, _SPRING / cushion, string.matrix, string.moves)
        wish = _move(space, string, count)
        count = _drop_corners(space, string.points, count, cushion)
        if wish < _REACH * cushion:
            break
    return count, wish
