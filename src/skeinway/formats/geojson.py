"""Building footprints in GeoJSON (RFC 7946), read as prisms that stand on the ground."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import shapely

from skeinway.core.arrays import Floats, Ints
from skeinway.core.errors import InputError
from skeinway.core.flight import Location
from skeinway.formats.files import MEGABYTE, collector_paused, parse_json, read_bytes
from skeinway.formats.heights import building_height
from skeinway.world.geodesy import MAX_REACH, centre_of, to_local
from skeinway.world.obstacles import Prism

MAX_BYTES = 256 * MEGABYTE

_WALL_HALF_WIDTH = 0.01
_GEOMETRIES = (
    "Point",
    "MultiPoint",
    "LineString",
    "MultiLineString",
    "Polygon",
    "MultiPolygon",
    "GeometryCollection",
)


class Buildings(NamedTuple):
    obstacles: list[Prism]
    """One for each polygon. The polygons of one feature share its name."""
    origin: Location
    extent: Floats
    """(2, 2): the lower and the upper corner of the footprints, in x and y."""
    assumptions: dict[str, int]
    """How many features were repaired, skipped or given a height, by the kind of case."""


class _Footprint(NamedTuple):
    rings: list[Floats]
    """The outline, then the holes, each (corner, 2) in the file's coordinates."""
    height: float
    name: str


@collector_paused()
def read_buildings(
    path: str | os.PathLike[str],
    origin: Location | None = None,
    default_height: float | None = None,
) -> Buildings:
    """Read a map into metres around `origin`, by default its centre.

    A building with neither a height nor a floor count is `default_height` tall, or infinitely.
    """
    subject = f"The map '{path}'"
    document = parse_json(read_bytes(path, "map", MAX_BYTES), subject)
    assumptions: Counter[str] = Counter()
    footprints = _footprints(_features(document, subject), default_height, assumptions, subject)
    rings = [ring for footprint in footprints for ring in footprint.rings]
    lon, lat = _degrees(np.concatenate(rings), document.get("crs"), subject)
    origin = origin or centre_of(lon, lat)
    corners = _project(lon, lat, origin, subject)

    outlines = np.asarray(
        shapely.linearrings(corners, indices=_owners([len(ring) for ring in rings]))
    )
    polygons = np.asarray(
        shapely.polygons(outlines, indices=_owners([len(each.rings) for each in footprints]))
    )
    for index in np.flatnonzero(~shapely.is_valid(polygons)):
        polygons[index] = _repair(polygons[index])
        assumptions["repaired_outlines"] += 1
    prisms = [
        Prism(footprint=polygon, bottom=0.0, top=footprint.height, name=footprint.name)
        for polygon, footprint in zip(polygons, footprints, strict=True)
    ]
    extent = np.array([corners.min(axis=0), corners.max(axis=0)])
    return Buildings(prisms, origin, extent, dict(sorted(assumptions.items())))


def _owners(counts: list[int]) -> Ints:
    return np.repeat(np.arange(len(counts)), counts)


def _features(document: Any, subject: str) -> list[Any]:
    match document:
        case {"type": "FeatureCollection", "features": list(features)}:
            return features
        case {"type": "Feature"}:
            return [document]
        case {"type": kind} if kind in _GEOMETRIES:
            return [{"geometry": document}]
    raise InputError(
        f"{subject} is not GeoJSON: it should hold a FeatureCollection with a list of 'features', "
        "a Feature or a geometry."
    )


def _footprints(
    features: list[Any], default_height: float | None, assumptions: Counter[str], subject: str
) -> list[_Footprint]:
    footprints: list[_Footprint] = []
    for number, feature in enumerate(features, start=1):
        if not isinstance(feature, dict) or "geometry" not in feature:
            raise InputError(f"{subject}: feature {number} is not an object with a 'geometry'.")
        tags = _tags(feature.get("properties"))
        name = _name(feature, tags, number)
        try:
            parts = list(_polygons(feature["geometry"], "building" in tags))
        except InputError as error:
            raise InputError(f"{subject}: {name} {error}") from error
        if polygons := [rings for rings in parts if rings]:
            height, assumed = building_height(tags, default_height)
            assumptions.update(assumed)
            footprints.extend(_Footprint(rings, height, name) for rings in polygons)
        if not polygons or len(polygons) < len(parts):
            assumptions["skipped_non_polygons"] += 1
    if not footprints:
        raise InputError(
            f"{subject} has no polygons among its {len(features)} features. "
            "Export the buildings as Polygon or MultiPolygon footprints."
        )
    return footprints


def _tags(properties: Any) -> dict[str, Any]:
    """A feature's properties and those nested under `tags`, with keys in lower case."""
    if not isinstance(properties, dict):
        return {}
    tags = {key.strip().lower(): value for key, value in properties.items() if value is not None}
    return tags | _tags(tags.get("tags"))


def _name(feature: dict[str, Any], tags: dict[str, Any], number: int) -> str:
    identifier = feature.get("id", tags.get("@id", tags.get("id", tags.get("osm_id"))))
    reference = f"feature {number}" if identifier is None else f"id {identifier}"
    return (
        f"building '{tags['name']}' ({reference})" if tags.get("name") else f"building {reference}"
    )


def _polygons(geometry: Any, is_building: bool) -> Iterator[list[Floats]]:
    """The rings of each part of a geometry. A point or a line has none."""
    match geometry:
        case {"type": "Polygon", "coordinates": list(rings)}:
            yield [_ring(ring) for ring in rings]
        case {"type": "MultiPolygon", "coordinates": list(polygons)}:
            for rings in polygons:
                yield from _polygons({"type": "Polygon", "coordinates": rings}, is_building)
        case {"type": "GeometryCollection", "geometries": list(members)}:
            for member in members:
                yield from _polygons(member, is_building)
        # Some converters leave a building's closed way as a line.
        case {"type": "LineString", "coordinates": [start, *_, end] as ring} if (
            is_building and start == end
        ):
            yield [_ring(ring)]
        case None | {"type": "Point" | "MultiPoint" | "LineString" | "MultiLineString"}:
            yield []
        case _:
            raise InputError(
                f"has a malformed geometry. It needs a 'type' ({', '.join(_GEOMETRIES)}) "
                "and a list of 'coordinates'."
            )


def _ring(positions: Any) -> Floats:
    """The corners of a ring, (corner, 2), at least the four that Shapely asks for."""
    try:
        corners = np.array([position[:2] for position in positions], dtype=np.float64)
    except (TypeError, ValueError, KeyError, OverflowError):
        corners = np.empty(0)
    if corners.shape[1:] != (2,) or not np.isfinite(corners).all():
        raise InputError(
            "has a ring that is not a list of [longitude, latitude] in finite numbers."
        )
    return corners if len(corners) >= 4 else np.resize(corners, (4, 2))


def _degrees(corners: Floats, crs: Any, subject: str) -> tuple[Floats, Floats]:
    """Longitude and latitude, converted from the system that a `crs` member names, if any."""
    lon, lat = corners.T
    if code := _epsg_code(crs, subject):
        from pyproj import Transformer
        from pyproj.exceptions import ProjError

        try:
            lon, lat = Transformer.from_crs(code, 4326, always_xy=True).transform(lon, lat)
        except ProjError as error:
            raise InputError(f"{subject} is in EPSG:{code}, an unknown system.") from error
    outside = ~((np.abs(lon) <= 360.0) & (np.abs(lat) <= 90.0))
    if outside.any():
        x, y = corners[outside.argmax()]
        raise InputError(
            f"{subject} has the point [{x:.10g}, {y:.10g}], which is not [longitude, latitude]. "
            "Export it in WGS 84 (EPSG:4326), or name its EPSG code in a 'crs' member."
        )
    return lon, lat


def _epsg_code(crs: Any, subject: str) -> int | None:
    """The code in a `crs` member of the 2008 format; None for WGS 84 degrees."""
    match crs:
        case None:
            return None
        case {"properties": {"name": str(name)}} | str(name):
            if name.upper().endswith("CRS84"):
                return None
            if found := re.search(r"EPSG[:/][\d.:/]{0,12}?(\d{4,6})$", name, re.IGNORECASE):
                return int(found[1])
    raise InputError(f"{subject} has a 'crs' with no EPSG code. Export it in WGS 84 (EPSG:4326).")


def _project(lon: Floats, lat: Floats, origin: Location, subject: str) -> Floats:
    corners = np.column_stack(to_local(origin, lon, lat))
    reach = np.hypot(*corners.T).max()
    if reach > MAX_REACH:
        centre = centre_of(lon, lat)
        raise InputError(
            f"{subject} reaches {reach / 1000:,.0f} km from the origin (lat {origin.lat:g}, "
            f"lon {origin.lon:g}); the limit is {MAX_REACH / 1000:g} km. Its centre is at "
            f"lat {centre.lat:g}, lon {centre.lon:g}. Check the origin, and that the map's points "
            "are [longitude, latitude] in degrees."
        )
    return corners


def _repair(polygon: shapely.Polygon) -> shapely.Geometry:
    """A valid footprint that covers all that the outline encloses, less its holes.

    Where rings overlap, what either of Shapely's two readings calls built is kept. Spikes, and
    outlines with no area, become thin walls.
    """
    areas = shapely.union(
        shapely.make_valid(polygon, method="structure", keep_collapsed=False),
        shapely.buffer(shapely.make_valid(polygon, method="linework"), 0.0),
    )
    outline = shapely.LineString(polygon.exterior.coords)
    bare = shapely.difference(shapely.make_valid(outline), shapely.buffer(areas, 1e-6))
    walls = shapely.buffer(bare, _WALL_HALF_WIDTH, cap_style="square", join_style="mitre")
    return shapely.union(areas, walls)
