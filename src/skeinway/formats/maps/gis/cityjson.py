"""CityJSON 1.0 to 2.0: each object at its highest level of detail, as triangles."""

from collections import Counter
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from skeinway.core.arrays import Floats, Ints
from skeinway.core.errors import InputError
from skeinway.formats.maps.area import span_of
from skeinway.formats.maps.layer import (
    FaceRole,
    Faces,
    Layer,
    MapFile,
    damage_reported,
    require_sensible,
)
from skeinway.formats.maps.vector import vocabulary as words
from skeinway.formats.maps.vector.features import Feature, Tags, VectorMap, make_feature
from skeinway.formats.maps.vector.heights import HEIGHTS
from skeinway.formats.maps.vector.to_layer import LayerBuilder
from skeinway.world.ground.ground_range import LOW

MAX_SURFACES = 2_000_000

_DEPTHS = {
    "MultiSurface": 0,
    "CompositeSurface": 0,
    "Solid": 1,
    "MultiSolid": 2,
    "CompositeSolid": 2,
}
"""How many lists lie between a geometry's boundaries and its lists of surfaces."""
_GROUND = ("TINRelief", "LandUse", "Road", "Railway", "TransportSquare", "WaterBody", "Waterway")
_COVER = ("PlantCover", "GenericCityObject")
_THIN = ("Bridge", "Tunnel")
_CLASSES = {
    **dict.fromkeys(("TINRelief", "LandUse", "Tunnel", "TunnelPart"), "land"),
    **dict.fromkeys(("Road", "Railway", "TransportSquare"), "road"),
    **dict.fromkeys(("WaterBody", "Waterway"), "water"),
    **dict.fromkeys(("SolitaryVegetationObject", "PlantCover"), "tree"),
    **dict.fromkeys(("Bridge", "BridgePart"), "bridge"),
}
"""In the words of the vocabulary. All others are buildings or structures."""
_CLASSIFYING = frozenset((*words.CLASS_KEYS, *words.ZONE_KEYS, *words.TAGS, "identifier"))


class _Surfaces:
    """Polygons whose rings index a list of vertices."""

    def __init__(self, document: dict[str, Any]) -> None:
        transform = document.get("transform", {"scale": 1.0, "translate": 0.0})
        scale, shift = (np.array(transform[key], np.float64) for key in ("scale", "translate"))
        self._shared = _points(document["vertices"]) * scale + shift
        templates = document.get("geometry-templates", {})
        self._templates = templates.get("templates", [])
        self._template_sizes = [
            len(_polygons(each)) if each["type"] in _DEPTHS else 0 for each in self._templates
        ]
        self._template_vertices = _points(templates.get("vertices-templates", []))
        self.vertices, self._count = [self._shared], len(self._shared)
        self.polygons: list[list[list[int]]] = []

    def detail(self, geometry: dict[str, Any]) -> float:
        """Its level of detail, or -1 if it has no surfaces."""
        if geometry["type"] == "GeometryInstance":
            geometry = self._templates[geometry["template"]]
        return float(geometry.get("lod", 1)) if geometry["type"] in _DEPTHS else -1.0

    def instanced(self, geometry: dict[str, Any]) -> int:
        """How many surfaces it takes from a template."""
        is_instance = geometry["type"] == "GeometryInstance"
        return self._template_sizes[geometry["template"]] if is_instance else 0

    def points_and_lines(self, geometry: dict[str, Any]) -> list[BaseGeometry]:
        """Of a geometry that has no surfaces, from above. An instance is its anchor."""
        boundaries = geometry["boundaries"]
        if geometry["type"] == "MultiLineString":
            return [shapely.LineString(self._shared[line, :2]) for line in boundaries]
        return [shapely.Point(self._shared[index, :2]) for index in boundaries]

    def add(self, geometry: dict[str, Any]) -> None:
        if geometry["type"] != "GeometryInstance":
            self.polygons += _polygons(geometry)
            return
        polygons = _polygons(self._templates[geometry["template"]])
        matrix = np.reshape(np.array(geometry["transformationMatrix"], np.float64), (4, 4))
        used = sorted({index for rings in polygons for ring in rings for index in ring})
        moved = self._template_vertices[used] @ matrix[:3, :3].T + matrix[:3, 3]
        self.vertices.append(moved + self._shared[geometry["boundaries"][0]])
        numbers = {index: self._count + place for place, index in enumerate(used)}
        self.polygons += [[[numbers[i] for i in ring] for ring in rings] for rings in polygons]
        self._count += len(used)


def _points(vertices: Any) -> Floats:
    return np.array(vertices, np.float64).reshape(len(vertices), 3)


def _polygons(geometry: dict[str, Any]) -> list[list[list[int]]]:
    polygons = geometry["boundaries"]
    for _ in range(_DEPTHS[geometry["type"]]):
        polygons = [inner for outer in polygons for inner in outer]
    return [[ring for ring in rings if len(ring) > 2] for rings in polygons if len(rings[0]) > 2]


def read_city(document: dict[str, Any], file: MapFile) -> Layer:
    with damage_reported(file.subject, "CityJSON"), np.errstate(all="ignore"):
        return _layer(document, file)


def _layer(document: dict[str, Any], file: MapFile) -> Layer:
    surfaces, objects = _Surfaces(document), document["CityObjects"]
    everything = (each.get("geometry") or [] for each in objects.values())
    _require_few(sum(map(surfaces.instanced, chain.from_iterable(everything))), file)
    details = {
        key: max(map(surfaces.detail, each.get("geometry") or []), default=-1.0)
        for key, each in objects.items()
    }
    keys, ends = [], []
    features = LayerBuilder(file, source := VectorMap("CityJSON", [], _crs(document)))
    for number, (key, city_object) in enumerate(objects.items(), start=1):
        geometries = city_object.get("geometry") or []
        if details[key] < 0 and geometries:
            parts = [part for each in geometries for part in surfaces.points_and_lines(each)]
            features.add(_feature(parts, key, city_object, number))
        if details[key] < 0 or (details[key] < 1 and _has_detailed_parts(key, objects, details)):
            continue
        for geometry in geometries:
            if surfaces.detail(geometry) == details[key]:
                surfaces.add(geometry)
        _require_few(len(surfaces.polygons), file)
        keys.append(key)
        ends.append(len(surfaces.polygons))
    if not surfaces.polygons:
        raise InputError(f"{file.subject} has no object with a surface.")
    vertices = np.vstack(surfaces.vertices)
    require_sensible(vertices, file.subject)
    triangles, polygons = _triangulated(vertices, surfaces.polygons)
    if not len(triangles):
        raise InputError(f"{file.subject} has no surface with any area.")
    owners = np.searchsorted(ends, polygons, side="right")
    starts = np.searchsorted(owners, np.arange(len(keys) + 1))
    for owner, key in enumerate(keys):
        feature = _feature([], key, objects[key], owner + 1)
        own = triangles[starts[owner] : starts[owner + 1]]
        if len(own) and _is_footprint(objects[key]["type"], details[key], feature.tags, own):
            outline = shapely.union_all(shapely.buffer(shapely.polygons(own[..., :2]), 0.0))
            feature.parts.extend(shapely.get_parts(outline) if outline.area else [])
            if feature.parts:
                features.add(feature)
    kinds = [objects[key]["type"] for key in keys]
    roles = [
        FaceRole.GROUND if k in _GROUND else FaceRole.COVER if k in _COVER else FaceRole.BUILT
        for k in kinds
    ]
    floors = np.array([np.nan if kind.startswith(_THIN) else -np.inf for kind in kinds])
    names = [f"{kind} '{key}'" for kind, key in zip(kinds, keys, strict=True)]
    layer = features.finish(replace(source, extent=span_of(vertices[:, :2])))
    return replace(
        layer,
        kind="city",
        counts={f"{kind} objects": count for kind, count in Counter(kinds).most_common()}
        | layer.counts,
        faces=Faces(triangles, floors[owners], np.array(roles)[owners], owners, names),
    )


def _has_detailed_parts(key: str, objects: dict[str, Any], details: dict[str, float]) -> bool:
    """Whether its parts stand for it. A balcony or a chimney does not."""
    parts = [each for each in objects[key].get("children") or () if each in objects]
    parts = [each for each in parts if objects[each]["type"].endswith("Part")]
    return bool(parts) and all(details[each] >= 0 for each in parts)


def _feature(
    parts: list[BaseGeometry], key: str, city_object: dict[str, Any], number: int
) -> Feature:
    """Its type gives its class, and its attributes only its height."""
    tags = make_feature([], city_object.get("attributes"), number).tags
    tags = {name: tags[name] for name in tags if name not in _CLASSIFYING}
    kind = city_object["type"]
    meaning = _CLASSES.get(kind, "building" if kind.startswith("Building") else "structure")
    return Feature(parts, tags | {"id": key, "class": meaning}, number)


def _is_footprint(kind: str, detail: float, tags: Tags, triangles: Floats) -> bool:
    """Whether its faces leave something unsaid: that it is water, or how high it is."""
    if kind in _GROUND:
        return _CLASSES[kind] == "water"
    stated = [m for each in HEIGHTS.read(tags, (1.0,)) for m in each.metres]
    if max(stated, default=0.0) > np.ptp(triangles[..., 2]) + LOW:
        return True
    return detail < 1 and kind not in _COVER


def _require_few(surfaces: int, file: MapFile) -> None:
    if surfaces > MAX_SURFACES:
        raise InputError(f"{file.subject} has over {MAX_SURFACES:,} surfaces. Crop it.")


def _crs(document: dict[str, Any]) -> str | None:
    """A name such as https://www.opengis.net/def/crs/EPSG/0/7415 or urn:ogc:def:crs:EPSG::7415."""
    name = (document.get("metadata") or {}).get("referenceSystem")
    return f"EPSG:{int(name.replace('/', ':').rpartition(':')[2])}" if name else None


def _triangulated(vertices: Floats, polygons: list[list[list[int]]]) -> tuple[Floats, Ints]:
    """Triangles, (face, 3, 3), and the polygon of each. A broken polygon stands for its hull."""
    rings = [ring for polygon in polygons for ring in polygon]
    indices = np.array([index for ring in rings for index in ring], np.int64)
    is_listed = 0 <= indices.min() <= indices.max() < len(vertices)
    if not is_listed:
        raise ValueError("a surface has a vertex that is not there")
    corners = vertices[indices]
    ring_of = np.repeat(np.arange(len(rings)), list(map(len, rings)))
    polygon_of = np.repeat(np.arange(len(polygons)), list(map(len, polygons)))
    # Each corner's number rides through Shapely as its z.
    flat = np.column_stack([_flattened(corners, polygon_of[ring_of]), np.arange(len(corners))])
    outlines = np.asarray(shapely.linearrings(flat, indices=ring_of))
    shapes = np.asarray(shapely.polygons(outlines, indices=polygon_of))
    is_broken = ~shapely.is_valid(shapes)
    shapes[is_broken] = shapely.convex_hull(shapes[is_broken])
    parts, owners = shapely.get_parts(
        shapely.constrained_delaunay_triangles(shapes), return_index=True
    )
    numbers = shapely.get_coordinates(parts, include_z=True).reshape(-1, 4, 3)[:, :3, 2]
    return corners[numbers.astype(np.int64)], owners


def _flattened(corners: Floats, owners: Ints) -> Floats:
    """Each polygon's corners, (corner, 2), seen along the axis that is nearest to its normal."""
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    spokes = corners - corners[starts][owners]
    normals = np.add.reduceat(np.abs(np.cross(spokes, np.roll(spokes, -1, axis=0))), starts)
    kept = np.array([[1, 2], [0, 2], [0, 1]])[normals.argmax(axis=1)]
    return np.take_along_axis(spokes, kept[owners], axis=1)
