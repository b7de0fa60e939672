"""The part of a large vector map that is near the mission."""

from dataclasses import replace

import numpy as np
import shapely

from skeinway.core.arrays import Floats
from skeinway.formats.maps.area import Part, part_to_read, span_of
from skeinway.formats.maps.layer import MapFile
from skeinway.formats.maps.vector.classify import stated_zone
from skeinway.formats.maps.vector.features import VectorMap
from skeinway.formats.maps.vector.lengths import Keys
from skeinway.formats.maps.vector.obstacle_sizes import FARTHEST_REACH
from skeinway.formats.maps.vector.vocabulary import KEEP_IN, NO_FLY

LARGE = 20_000
"""Features past which a map is read only near the mission."""
REACHES = Keys("radius buffer clearance")


def vector_part(file: MapFile, crs: str | None, extent: Floats) -> Part | None:
    """The part of a large vector map to read, with room for what reaches in from beyond it."""
    if file.area is None or file.kind in (NO_FLY, KEEP_IN):
        return None
    area = replace(file.area, clearance=file.area.clearance + FARTHEST_REACH)
    return part_to_read(replace(file, area=area), crs, extent)


def near_mission(source: VectorMap, file: MapFile) -> VectorMap:
    """Of a map that was parsed whole. A fence, or what states its own reach, binds from afar."""
    if len(features := source.features) <= LARGE or source.part is not None:
        return source
    boxes = shapely.bounds([part for each in features for part in each.parts]).reshape(-1, 2, 2)
    if not len(boxes):
        return source
    extent = span_of(boxes) if source.extent is None else source.extent
    if (part := vector_part(file, source.crs, extent)) is None:
        return source
    owners = np.repeat(np.arange(len(features)), [len(each.parts) for each in features])
    touches = ((boxes[:, 0] <= part.window[1]) & (boxes[:, 1] >= part.window[0])).all(axis=1)
    near = set(owners[touches].tolist())
    kept = [
        each
        for index, each in enumerate(features)
        if index in near or REACHES.among(each.tags) or stated_zone(each.tags, None) == KEEP_IN
    ]
    return replace(source, features=kept, extent=extent, part=part)
