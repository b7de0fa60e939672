"""Which axis of a mesh or a point cloud is up. Most of their formats do not say."""

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.formats.maps.area import UNNAMED_REACH
from skeinway.formats.maps.layer import LOCAL, MapFile


def up_axis(file: MapFile, points: Floats) -> str:
    """For finite points, (..., 3). In a map's system y is a northing, which no height can be."""
    if file.up is not None:
        return file.up
    is_northing = np.abs(points[..., 1]).min() * (file.scale or 1.0) > UNNAMED_REACH
    if is_northing or file.crs not in (None, LOCAL):
        return "z"
    flat = points.reshape(-1, 3)
    y, z = (f"from {axis.min():.6g} to {axis.max():.6g}" for axis in flat.T[1:])
    raise InputError(
        f"{file.subject} does not say which axis is up. Its y runs {y}, and its z {z}. "
        "Give 'up: y' or 'up: z'."
    )
