"""The shapes of features, made ready to be placed."""

from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from skeinway.core.arrays import Floats
from skeinway.formats.maps.layer import DEGREES
from skeinway.formats.maps.vector.classify import GeometryType

_LONGEST_EDGE = 0.005
"""Degrees. An edge that is straight in degrees bends in metres, by under 1 cm on this length."""
_STEP = 1e-3
"""How far beside an edge its side is probed, as a share of its length."""


def without_labels(parts: list[BaseGeometry]) -> list[BaseGeometry]:
    """A point within an area of its own feature adds nothing. KML hangs the name on one."""
    if len(parts) == 1:
        return parts
    areas = [part for part in parts if isinstance(part, shapely.Polygon)]
    return [
        part
        for part in parts
        if not (isinstance(part, shapely.Point) and shapely.intersects(areas, part).any())
    ]


def filled(shape: BaseGeometry, form: GeometryType) -> BaseGeometry:
    """A closed line as the area within it."""
    if form is not GeometryType.RING:
        return shape
    corners = shapely.get_coordinates(shape)
    return shapely.Polygon(corners if len(corners) > 3 else np.tile(corners, (2, 1)))


def densified(shape: BaseGeometry, crs: str | None) -> BaseGeometry:
    """With its long edges cut. A broken one would lose parts, and a vast one is not in degrees."""
    if crs != DEGREES or shape.length <= _LONGEST_EDGE:
        return shape
    shape = _unwrapped(shape)
    is_long = shape.length < 720.0 and shape.is_valid
    return shapely.segmentize(shape, _LONGEST_EDGE) if is_long else shape


def _unwrapped(shape: BaseGeometry) -> BaseGeometry:
    """An outline across the date line, with longitudes past 180 so that its edges stay short."""
    west, _, east, _ = shape.bounds
    if not 180.0 < east - west <= 360.0:
        return shape
    outline = shapely.get_coordinates(getattr(shape, "exterior", shape))
    if np.abs(np.diff(outline[:, 0])).max() <= 180.0:
        return shape
    return shapely.transform(shape, lambda xy: np.column_stack([xy[:, 0] % 360.0, xy[:, 1]]))


def sea_within(coast: Sequence[BaseGeometry], places: Floats | None) -> list[BaseGeometry]:
    """The sea round some places, (n, 2). OpenStreetMap's coastlines have it on their right."""
    corners = [shapely.get_coordinates(line) for line in coast]
    starts = np.vstack([each[:-1] for each in corners])
    edges = np.vstack([np.diff(each, axis=0) for each in corners])
    frame = shapely.MultiPoint(np.vstack(corners) if places is None else places).envelope
    if not frame.area or not len(edges):
        return []
    faces = shapely.get_parts(shapely.polygonize([shapely.union_all([frame.boundary, *coast])]))
    middles, right = starts + edges / 2, _STEP * edges[:, ::-1] * (1, -1)
    return [
        face
        for face in faces
        if shapely.contains_xy(face, *(middles + right).T).sum()
        > shapely.contains_xy(face, *(middles - right).T).sum()
    ]
