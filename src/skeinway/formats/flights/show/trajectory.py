"""Skybrush trajectories: their JSON form, and what an upload to a drone does to them."""

import math
import re
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Floats, Ints
from skeinway.core.curves import Curve
from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.flights.arrays import MAX_TIME
from skeinway.formats.flights.show.segments import (
    DECIMALS,
    FINE_DECIMALS,
    LONGEST_MS,
    ShowSegments,
    is_shortened,
)
from skeinway.formats.io.json import parse_json
from skeinway.formats.io.number_text import extract, fill

# An upload stores coordinates as 16-bit multiples of 1 to 127 mm, in a block of limited size.
_UNITS_EACH_WAY = 32_768
_COARSEST_UNIT_MM = 127
REACH = _COARSEST_UNIT_MM * _UNITS_EACH_WAY // 1000
"""Metres from a show's origin along each axis."""
_BLOCK_BYTES = 65_535
_BLOCK_HEADER_BYTES = 9
_SEGMENT_HEADER_BYTES = 3
_TICK_S = 0.001
_LARGEST = 1e9

_LINE, _QUADRATIC, _CUBIC = 0, 1, 2
"""How many inner control points each kind of segment lists."""
_ENTRIES = b"[#,[#,#,#],[]]", b"[#,[#,#,#],[[#,#,#]]]", b"[#,[#,#,#],[[#,#,#],[#,#,#]]]"
_POINTS_KEY = re.compile(rb'"points"\s*:\s*(?=\[)')
_AFTER_VALUE = re.compile(rb'\s*(\}|,\s*"[^"]*"\s*:)')
_ENTRY_TIME = re.compile(rb"\[\s*([0-9]+)[.0-9]*\s*,\s*\[")
_LAST_ENTRY_BYTES = 400

_Columns: TypeAlias = tuple[Floats, Floats, Ints, Floats]
"""Of each entry its time, position and number of inner controls; then all those controls."""


class Upload(NamedTuple):
    """How the server stores a trajectory on its drone."""

    unit_mm: int
    degrees: NDArray[np.int8]
    """(piece,)."""
    early_s: float
    """How far ahead of the file's clock the drone ends."""

    @property
    def error(self) -> float:
        """How far that may move a position, in metres."""
        # It rounds a quadratic a second time, by half a unit, as it makes a cubic of it.
        roundings = 1.5 if (self.degrees == 2).any() else 1.0
        return roundings * math.sqrt(3) * self.unit_mm / 1000


def units_mm(reaches: Floats) -> Ints:
    """The unit of each drone whose coordinates reach so many metres from zero."""
    units: Ints = np.ceil((np.ceil(reaches * 1000) + 1) / _UNITS_EACH_WAY).astype(np.int64)
    return units


def _unit_mm(reach: float) -> int:
    return int(units_mm(np.array(reach)))


def upload_error(points: Floats) -> float:
    """How far an upload may move a curve with these control points, (..., 3), in file axes.

    Each coordinate is cut to a whole number of units, and a curve moves no more than its controls.
    """
    reach = round(float(max(points.max(), -points.min())), DECIMALS)
    return math.sqrt(3) * _unit_mm(reach) / 1000


def encode_trajectory(segments: ShowSegments, drone: int, name: str) -> bytes:
    """The trajectory in JSON of one drone of some rounded segments."""
    own = slice(segments.first[drone], segments.first[drone + 1])
    spans, controls, is_line = segments.spans[own], segments.controls[own], segments.is_line[own]
    ticks = np.append(spans[0, 0], spans[:, 1])
    _refuse_past_capacity(Curve(ticks * _TICK_S, controls), np.where(is_line, 1, 3), name)

    times = (ticks[1:, None] - ticks[0]) / 1000
    entries = np.hstack([times, controls[:, 3], controls[:, 1], controls[:, 2]])
    listed = entries[~is_line[:, None] | (np.arange(10) < 4)]
    points = [_ENTRIES[_LINE if line else _CUBIC] for line in [True, *is_line.tolist()]]
    template = b'{"version":1,"takeoffTime":#,"landingTime":#,"points":[%b]}' % b",".join(points)
    opening = [ticks[0] / 1000, ticks[-1] / 1000, 0.0]
    return fill(template, np.concatenate([opening, controls[0, 0], listed]), FINE_DECIMALS)


def block_size(curve: Curve, degrees: Ints) -> int:
    """The bytes that a curve with pieces of these degrees takes on board."""
    moving_axes = (curve.controls[:, 1:] != curve.controls[:, :1]).any(axis=1).sum(axis=1)
    segments: int = len(degrees) + math.ceil(1000 * curve.knots[0] / LONGEST_MS)
    return _BLOCK_HEADER_BYTES + _SEGMENT_HEADER_BYTES * segments + 2 * int(degrees @ moving_axes)


def _refuse_past_capacity(curve: Curve, degrees: Ints, name: str) -> None:
    reach = float(np.abs(curve.controls).max())
    if _unit_mm(reach) > _COARSEST_UNIT_MM:
        raise NoFlightError(
            f"Drone '{name}' goes {reach:,.0f} m from the show's origin along one axis, and "
            f"Skybrush reaches {REACH:,} m. "
            "Shorten the flight, or split it into several."
        )
    size = block_size(curve, degrees)
    if size > _BLOCK_BYTES:
        raise NoFlightError(
            f"The {len(degrees):,} pieces of drone '{name}' need {size:,} bytes on board, and "
            f"Skybrush holds {_BLOCK_BYTES:,}, which is 3,120 cubics. Shorten the flight."
        )


def decode_trajectory(trajectory: Any) -> tuple[Curve, Upload]:
    """A trajectory as cubics in show time and file axes, and how an upload stores it.

    Messages continue a sentence whose subject is the drone.
    """
    match trajectory:
        case {"version": 1, "points": memoryview() as text}:
            times, corners, counts, inner = _columns_of_text(bytes(text))
        case {"version": 1, "points": [_, *_] as points}:
            times, corners, counts, inner = _columns(points)
        case {"version": version} if version != 1:
            raise InputError(f"has a trajectory of version {version!r}; Skybrush plays version 1.")
        case _:
            raise InputError("has no trajectory with a 'version' and at least one of 'points'.")
    takeoff = _numbers([trajectory.get("takeoffTime") or 0.0], "takeoffTime")
    if counts[0] != _LINE:
        raise InputError("has control points on its first entry, which closes no segment.")
    if len(times) == 1:
        times, corners = np.append(times, times + _TICK_S), np.repeat(corners, 2, axis=0)
        counts = np.append(counts, _LINE)
    knots = np.round(times + takeoff, 9)
    if (stalls := np.flatnonzero(np.diff(knots) <= 0)).size:
        before, after = times[stalls[0] : stalls[0] + 2]
        raise InputError(f"has times that do not rise: {after:g} s follows {before:g} s.")

    counts, offsets = counts[1:], np.cumsum(counts)[:-1]
    controls = np.empty((len(counts), 4, 3))
    controls[:, 0], controls[:, 3] = corners[:-1], corners[1:]
    cubic, lower = np.flatnonzero(counts == _CUBIC), np.flatnonzero(counts != _CUBIC)
    controls[cubic, 1:3] = inner.take(offsets[cubic, None] + np.arange(2), axis=0)
    starts, ends = corners.take(lower, axis=0), corners.take(lower + 1, axis=0)
    middles = (starts + ends) / 2
    middles[counts[lower] == _QUADRATIC] = inner[offsets[counts == _QUADRATIC]]
    controls[lower, 1:3] = _raise_degree(starts, middles, ends)
    reach = float(max(np.abs(corners).max(), np.abs(inner).max(initial=0.0)))
    # The server drops the wait before a first entry, unless there is a time for the take-off.
    early = 0.0 if takeoff[0] > 0 else float(knots[0])
    early += _TICK_S * int(is_shortened(np.rint(np.diff(knots) / _TICK_S).astype(np.int64)).sum())
    return Curve(knots, controls), Upload(_unit_mm(reach), (counts + 1).astype(np.int8), early)


def _raise_degree(starts: Floats, middles: Floats, ends: Floats) -> Floats:
    """The inner control points, (n, 2, 3), of the cubics that equal some quadratics."""
    outer = np.stack([starts, ends], axis=1)
    return outer + (middles[:, None] - outer) * (2 / 3)


def parse_with_trajectories(document: bytes, subject: str) -> Any:
    """JSON in which each array of numbers under the key "points" is left as a view of its text.

    `decode_trajectory` reads that in less time and far less memory than lists take.
    """
    parts, texts, done = [], {}, 0
    for key in _POINTS_KEY.finditer(document):
        start, stop = key.end(), len(document)
        for mark in b'"}':
            stop = found if (found := document.find(mark, start, stop)) >= 0 else stop
        stop = document.rfind(b"]", start, stop) + 1
        if document.find(b"[", start + 1, stop) > 0 and _AFTER_VALUE.match(document, stop):
            parts += [document[done:start], b'"\\u0000%d"' % start]
            texts[f"\0{start}"], done = memoryview(document)[start:stop], stop
    values = [root := parse_json(b"".join([*parts, document[done:]]), subject)]
    while texts and values:
        value = values.pop()
        if (
            isinstance(value, dict)
            and isinstance(label := value.get("points"), str)
            and label in texts
        ):
            value["points"] = texts.pop(label)
            _refuse_endless(value, subject)
        if isinstance(value, dict | list):
            values += value.values() if isinstance(value, dict) else value
    return root


def _refuse_endless(trajectory: dict[str, Any], subject: str) -> None:
    """The check would refuse it too, but only once every drone has been read."""
    times = _ENTRY_TIME.findall(trajectory["points"][-_LAST_ENTRY_BYTES:])
    start = trajectory.get("takeoffTime")
    if times and (start if isinstance(start, int | float) else 0) > MAX_TIME - float(times[-1]):
        raise InputError(
            f"{subject} has a drone that flies too long; the limit is {MAX_TIME:,.0f} s."
        )


def _columns_of_text(text: bytes) -> _Columns:
    template, values = extract(text)
    for count in (_CUBIC, _LINE, _QUADRATIC):
        template = template.replace(_ENTRIES[count], b"%d" % count)
    counts = np.frombuffer(template[1:-1:2], np.uint8).astype(np.int64) - ord("0")
    is_regular = (
        template[::2] == b"[" + b"," * (len(counts) - 1) + b"]"
        and len(template) == 2 * len(counts) + 1
        and 0 <= counts.min() <= counts.max() <= _CUBIC
        and len(values) == (4 + 3 * counts).sum()
        and np.abs(values).max() < _LARGEST
    )
    if not is_regular:  # Short entries, a dialect or a fault, which the lists tell apart.
        return _columns(parse_json(text, "has a list of points that"))
    heads = (np.cumsum(4 + 3 * counts) - 4 - 3 * counts)[:, None] + np.arange(4)
    inner = np.delete(values, heads).reshape(-1, 3)
    return values[heads[:, 0]], values[heads[:, 1:]], counts, inner


def _columns(points: Any) -> _Columns:
    try:
        lengths = set(map(len, points))
        entries = points if lengths == {3} else [[*entry, []][:3] for entry in points]
        times, corners, controls = zip(*entries, strict=True)
        counts = np.fromiter(map(len, controls), np.int64, len(controls))
        inner = list(chain.from_iterable(controls))
        sizes = set(map(len, corners)) | set(map(len, inner))
        kinds = set(map(type, corners)) | set(map(type, inner))
    except (TypeError, ValueError) as error:
        raise InputError("has an entry that is not [time, [x, y, z], control points].") from error
    faults = []
    if 4 in sizes:
        faults.append("points of four components (x, y, z and yaw)")
    if counts.max() > _CUBIC:
        faults.append(f"curves of degree {counts.max() + 1}")
    if faults:
        raise InputError(
            f"has {' and '.join(faults)}, as a fork of Skybrush writes. Skybrush itself plays only "
            "[x, y, z] points and curves up to degree 3. Export the show in that form."
        )
    if sizes != {3} or kinds != {list}:
        raise InputError("has a position that is not [x, y, z].")
    coordinates = _numbers(chain.from_iterable(chain(corners, inner)), "coordinate").reshape(-1, 3)
    return _numbers(times, "time"), coordinates[: len(corners)], counts, coordinates[len(corners) :]


def _numbers(values: Any, what: str) -> Floats:
    try:
        numbers = np.fromiter(values, np.float64)
    except (TypeError, ValueError, OverflowError):
        numbers = np.array([np.nan])
    if not (np.abs(numbers) < _LARGEST).all():
        raise InputError(f"has a {what} that is not a finite number of a sensible size.")
    return numbers
