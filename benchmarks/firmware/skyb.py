"""One drone of a `.skyc` as the `.skyb` file that Skybrush's server uploads to it.

It shares no code with skeinway, so that a fault in the package cannot hide in its own benchmark.
"""

import base64
import io
import json
import math
import posixpath
import struct
import zipfile
import zlib
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

Segment = tuple[float, list[list[float]]]
"""A duration in seconds, and Bezier control points in metres, with both ends."""

_TRAJECTORY, _LIGHTS = 1, 2
_LONGEST_S = 65
_AXIS_CODES = {0: 0, 1: 1, 3: 2}
"""By the number of values that an axis stores."""


def skyb(archive: bytes, drone: int) -> bytes:
    """The on-board file of a drone, which is counted from 0."""
    members, show = _opened(archive)
    settings = _resolved(members, show["swarm"]["drones"][drone])["settings"]
    blocks = [(_TRAJECTORY, trajectory_block(settings["trajectory"]))]
    if settings.get("lights"):
        blocks.append((_LIGHTS, base64.b64decode(settings["lights"]["data"])))
    body = b"".join(struct.pack("<BH", kind, len(data)) + data for kind, data in blocks)
    header = b"skyb\x02\x01"  # Version 2, with a checksum.
    checksum = zlib.crc32(header + bytes(4) + body, 0xFFFFFFFF) ^ 0xFFFFFFFF
    return header + struct.pack("<I", checksum) + body


def trajectory_block(trajectory: dict[str, Any]) -> bytes:
    """The unit in millimetres, the first point, and the segments."""
    points = [point for _, end, inner in trajectory["points"] for point in (end, *inner)]
    reach_mm = math.ceil(max(abs(value) for point in points for value in point) * 1000)
    unit = math.ceil((reach_mm + 1) / 32768)
    if unit > 127:
        raise ValueError("The trajectory reaches too far for a .skyb file.")
    per_metre = 1000 / unit
    block = bytearray([unit])
    for duration, controls in _segments(trajectory):
        axes = [[int(point[axis] * per_metre) for point in controls] for axis in range(3)]
        if len(block) == 1:
            block += struct.pack("<4h", *(axis[0] for axis in axes), 0)
        stored = [_stored(axis) for axis in axes]
        code = sum(_AXIS_CODES[len(values)] << 2 * axis for axis, values in enumerate(stored))
        values = [value for axis in stored for value in axis]
        block += struct.pack(f"<BH{len(values)}h", code, math.floor(duration * 1000), *values)
    return bytes(block)


def _stored(axis: list[int]) -> list[int]:
    """An axis's values after the first: none if it is constant, and a quadratic's as a cubic's."""
    if len(set(axis)) == 1:
        return []
    if len(axis) == 3:
        start, middle, end = axis
        return [round((start + 2 * middle) / 3), round((2 * middle + end) / 3), end]
    return axis[1:]


def _segments(trajectory: dict[str, Any]) -> Iterator[Segment]:
    entries = trajectory["points"]
    if (wait := trajectory.get("takeoffTime", 0.0)) > 0:
        entries = [[-wait, trajectory.get("home") or entries[0][1], []], *entries]
    for (before, start, _), (after, end, inner) in pairwise(entries):
        duration, controls = round(after - before, 3), [start, *inner, end]
        if duration <= 0:
            raise ValueError(f"The trajectory's time does not rise at {after} s.")
        parts = int(duration // _LONGEST_S) + 1 if duration > _LONGEST_S else 1
        for left in range(parts, 1, -1):
            head, controls = _split(controls, 1 / left)
            yield duration * (1 / left), head
            duration -= duration * (1 / left)
        yield duration, controls


def _split(
    controls: list[list[float]], share: float
) -> tuple[list[list[float]], list[list[float]]]:
    """A Bezier curve before and after a share of it, by De Casteljau's construction."""
    rows = [controls]
    while len(rows[-1]) > 1:
        pairs = (zip(a, b, strict=True) for a, b in pairwise(rows[-1]))
        rows.append([[(1 - share) * a + share * b for a, b in pair] for pair in pairs])
    return [row[0] for row in rows], [row[-1] for row in reversed(rows)]


@lru_cache(maxsize=1)
def _opened(archive: bytes) -> tuple[zipfile.ZipFile, Any]:
    members = zipfile.ZipFile(io.BytesIO(archive))
    return members, json.loads(members.read("show.json"))


def _resolved(members: zipfile.ZipFile, value: Any) -> Any:
    """An object with each reference to a whole member replaced by that member."""
    if not isinstance(value, dict):
        return value
    if "$ref" in value:
        value = json.loads(members.read(posixpath.normpath(value["$ref"].removesuffix("#"))))
    return {key: _resolved(members, each) for key, each in value.items()}
