"""Arrays as compact JSON. web/unpacking.js undoes each function here."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skeinway.core.arrays import Floats


def packed(values: ArrayLike, dtype: str) -> dict[str, str]:
    """An array, flat, as `dtype`: "float32", "uint32" or "uint8".

    Bytes of equal significance are put together, which lets the mostly zero high ones deflate.
    """
    flat = np.ascontiguousarray(values, np.dtype(dtype).newbyteorder("<")).ravel()
    planes = flat.view(np.uint8).reshape(-1, flat.itemsize).T
    deflater = zlib.compressobj(strategy=zlib.Z_RLE)
    data = deflater.compress(planes.tobytes()) + deflater.flush()
    return {"dtype": dtype, "deflated": base64.b64encode(data).decode()}


def packed_positions(positions: Floats, quantum: float) -> dict[str, Any]:
    """(frame, drone, 3) as second differences in time, in whole quanta, ordered (drone, 3, frame).

    The sign is folded into the lowest bit, so that small differences leave the high bytes zero.
    """
    quanta = np.rint(positions.transpose(1, 2, 0) / quantum).astype(np.int32, order="C")
    bends = np.diff(quanta, n=2, prepend=np.zeros((*quanta.shape[:2], 2), np.int32))
    folded = ((bends << 1) ^ (bends >> 31)).view(np.uint32)
    return {"quantum": quantum, "bends": packed(folded, "uint32")}


def packed_colours(colours: NDArray[np.uint8]) -> dict[str, str]:
    """(frame, drone, 3) as differences in time, modulo 256, ordered (drone, 3, frame)."""
    return packed(np.diff(colours.transpose(1, 2, 0), prepend=np.uint8(0)), "uint8")
