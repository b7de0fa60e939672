"""Moving AI voxel maps and NumPy occupancy arrays. A voxel is the unit cube round its index."""

import io
import math
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Ints
from skeinway.core.errors import InputError
from skeinway.formats.io.files import MEGABYTE, decode_text, error_context, read_bytes
from skeinway.formats.io.zip import Zip
from skeinway.formats.maps.layer import Layer, MapFile, damage_reported
from skeinway.world.heightmaps.voxel_boxes import runs_in, voxel_boxes
from skeinway.world.obstacles import Boxes

MAX_TEXT_BYTES = 128 * MEGABYTE
MAX_ARRAY_BYTES = 1024 * MEGABYTE
MAX_SIDE = 1_000_000
MAX_RUNS = 10_000_000

_HEADER = re.compile(
    r"\s*voxel\s+([0-9]{1,18})\s+([0-9]{1,18})\s+([0-9]{1,18})[ \t]*$", re.I | re.M
)
_VOXEL = re.compile(r"\s*(?:([0-9]{1,18})\s+([0-9]{1,18})\s+([0-9]{1,18})\s*)?(?:#.*)?")
_SLAB = 1 << 22


def read_voxel_list(file: MapFile) -> Layer:
    """A `.3dmap`: `voxel X Y Z`, then a line for each blocked voxel."""
    path, subject = file.path, file.subject
    text = decode_text(read_bytes(path, "map", MAX_TEXT_BYTES), subject)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not (header := _HEADER.match(text)):
        raise InputError(f"{subject} should start with its size, such as 'voxel 105 132 105'.")
    shape = [int(side) for side in header.groups()]
    _require_shape(shape, subject)
    lines = "\n" * header[0].count("\n") + text[header.end() :]
    try:
        with warnings.catch_warnings(action="ignore"):  # A map may have no blocked voxel.
            voxels = np.loadtxt(io.BytesIO(lines.encode()), np.int64, ndmin=2)
        voxels = voxels.reshape(len(voxels), 3)
    except ValueError:
        raise _faulty_line(lines, shape, subject) from None
    if ((voxels < 0) | (voxels >= shape)).any():
        raise _faulty_line(lines, shape, subject)
    return _layer(voxels[:, [0, 1, 2, 2]], shape, path)


def _faulty_line(lines: str, shape: Sequence[int], subject: str) -> InputError:
    def is_sound(line: str) -> bool:
        match = _VOXEL.fullmatch(line)
        return match is not None and (np.array(match.groups(0), np.int64) < shape).all().item()

    number, line = next(
        (each for each in enumerate(lines.split("\n"), start=1) if not is_sound(each[1])), (1, "")
    )
    return InputError(
        f"{subject}, line {number}, holds '{line[:40]}'. It needs a voxel's x, y and z: whole "
        f"numbers from 0, within the size of {' x '.join(map(str, shape))}."
    )


def read_occupancy(file: MapFile) -> Layer:
    """A `.npy`, or a `.npz` of one array, indexed by x, y and z. Only a 0 is free."""
    path, subject = file.path, file.subject
    data = read_bytes(path, "map", MAX_ARRAY_BYTES)
    if path.suffix.lower() == ".npz":
        data = _only_member(data, subject)
    with damage_reported(file.subject, "NumPy's"), warnings.catch_warnings(action="ignore"):
        grid = _array(data, subject)
    if file.up == "y":
        grid = grid.swapaxes(1, 2)[:, ::-1]
    runs, count, step = [], 0, max(_SLAB // grid[0].size, 1)
    for x in range(0, len(grid), step):
        runs.append(runs_in(grid[x : x + step] != 0) + np.array([x, 0, 0, 0]))
        if (count := count + len(runs[-1])) > MAX_RUNS:
            raise InputError(
                f"{subject} has over {MAX_RUNS:,} separate runs of blocked voxels. Only a 0 is "
                "free, so apply a threshold to probabilities; or use larger voxels."
            )
    return _layer(np.concatenate(runs), grid.shape, path)


def _only_member(data: bytes, subject: str) -> bytes:
    with error_context(f"{subject} cannot be read: "):
        archive = Zip(data)
        if len(archive.names) != 1:
            raise InputError(f"it holds {len(archive.names)} arrays. Save the grid alone.")
        return archive.read(archive.names[0], MAX_ARRAY_BYTES + MEGABYTE)


def _array(data: bytes, subject: str) -> NDArray[Any]:
    npy, stream = np.lib.format, io.BytesIO(data)
    is_first_version = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, is_fortran, kind = read_header(stream)
    if len(shape) != 3 or kind.kind not in "biuf":
        raise InputError(
            f"{subject} holds an array of {kind} with shape {shape}. "
            "An occupancy grid is of booleans or numbers, with the axes x, y and z."
        )
    _require_shape(shape, subject)
    if (size := math.prod(shape) * kind.itemsize) > MAX_ARRAY_BYTES:
        raise InputError(
            f"{subject} holds {size / MEGABYTE:,.0f} MB, and the limit is "
            f"{MAX_ARRAY_BYTES // MEGABYTE:,} MB. Save it as booleans, or use larger voxels."
        )
    grid = np.frombuffer(data, kind, math.prod(shape), stream.tell())
    return grid.reshape(shape, order="F" if is_fortran else "C")


def _require_shape(shape: Sequence[int], subject: str) -> None:
    if not all(0 < side <= MAX_SIDE for side in shape):
        raise InputError(
            f"{subject} has {' x '.join(map(str, shape))} voxels. "
            f"Each side must have from 1 to {MAX_SIDE:,}."
        )


def _layer(runs: Ints, shape: Sequence[int], path: Path) -> Layer:
    first, last, pool = voxel_boxes(runs)
    lower, upper = first.astype(np.float64) - 0.5, last.astype(np.float64) + 0.5
    return Layer(
        kind="voxels",
        counts={
            "voxels": math.prod(shape),
            "blocked voxels": int((upper - lower).prod(axis=1).sum()),
        },
        extent=np.array([np.zeros(3), np.subtract(shape, 1)]),
        boxes=[Boxes(lower, upper, f"a voxel of {path.name}")] if len(first) else [],
        assumptions=Counter(["coarsened_maps"] * (pool > 1)),
    )
