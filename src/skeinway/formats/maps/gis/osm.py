"""OpenStreetMap XML, as the website, Overpass and JOSM save it.

GDAL's driver is not used, since it drops without a word the ways of Overpass's `out geom`, and
every multipolygon that the edge of an export has cut.
"""

from collections import Counter
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.formats.io.files import MEGABYTE, read_bytes
from skeinway.formats.maps.gis.xml_trees import parse_xml
from skeinway.formats.maps.layer import DEGREES, Layer, MapFile, damage_reported, require_sensible
from skeinway.formats.maps.vector.classify import GeometryType, tagged_meanings
from skeinway.formats.maps.vector.features import Feature, VectorMap, make_feature
from skeinway.formats.maps.vector.to_layer import build_layer
from skeinway.formats.maps.vector.vocabulary import BUILDING, OBSTACLES, WATER

MAX_BYTES = 128 * MEGABYTE

Place = tuple[float, float]


def read_osm(file: MapFile) -> Layer:
    document = parse_xml(read_bytes(file.path, "map", MAX_BYTES), "osm", file.subject)
    if "error" in (remark := document.findtext("remark", "").strip()):
        raise InputError(f"{file.subject} is incomplete. Its server wrote: {remark:.120}")
    with damage_reported(file.subject, "OpenStreetMap XML"):
        data = _Data(document)
        features = [
            feature
            for number, element in enumerate(data.elements, start=1)
            if (feature := data.feature(element, number)) is not None
        ]
        extent = _extent(document)
    require_sensible(shapely.get_coordinates([p for f in features for p in f.parts]), file.subject)
    source = VectorMap("OpenStreetMap", features, DEGREES, extent, assumptions=data.assumptions)
    return build_layer(source, file)


def _extent(document: Element) -> Floats | None:
    """The rectangle that was downloaded. Of several, none describes the file."""
    if len(boxes := document.findall("bounds")) != 1:
        return None
    keys = ("minlon", "minlat", "maxlon", "maxlat")
    return np.reshape([float(boxes[0].attrib[key]) for key in keys], (2, 2))


class _Data:
    def __init__(self, document: Element) -> None:
        self.elements = [
            each
            for each in document
            if each.tag in ("node", "way", "relation")
            and each.get("action") != "delete"
            and each.get("visible") != "false"
        ]
        self.assumptions = Counter[str]()
        self._nodes = {
            each.get("id"): _place(each)
            for each in self.elements
            if each.tag == "node" and "lat" in each.attrib
        }
        self._ways = {each.get("id"): each for each in self.elements if each.tag == "way"}

    def feature(self, element: Element, number: int) -> Feature | None:
        """None for an element with no tags, and for a relation that only groups others."""
        tags = {tag.attrib["k"]: tag.attrib["v"] for tag in element.findall("tag")}
        if not tags or (element.tag == "relation" and tags.get("type") != "multipolygon"):
            return None
        feature = make_feature([], tags | {"@id": f"{element.tag}/{element.get('id')}"}, number)
        if element.tag == "node":
            place = self._nodes.get(element.get("id"))
            feature.parts.extend([shapely.Point(place)] if place else [])
        elif element.tag == "way":
            feature.parts.extend(self._lines(element))
            if None in self._places(element) and _may_stand(feature):
                feature.parts.clear()
        else:
            self._assemble(element, feature)
        return feature

    def _places(self, way: Element) -> list[Place | None]:
        return [
            _place(node) if "lat" in node.attrib else self._nodes.get(node.get("ref"))
            for node in way.findall("nd")
        ]

    def _lines(self, way: Element) -> list[BaseGeometry]:
        """One, through the nodes that are there; or none."""
        places = [place for place in self._places(way) if place]
        return [shapely.LineString(places * 2 if len(places) == 1 else places)] if places else []

    def _assemble(self, relation: Element, feature: Feature) -> None:
        """The rings of its ways. Where an export has cut them, their hull stands for them."""
        lines: dict[bool, list[BaseGeometry]] = {True: [], False: []}
        for member in relation.findall("member"):
            way = member if member.find("nd") is not None else self._ways.get(member.get("ref"))
            if member.get("type") == "way" and way is not None:
                lines[member.get("role") == "inner"] += self._lines(way)
        if not lines[False]:
            return
        outer = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(lines[False])))
        is_closed = shapely.is_closed(outer) & (shapely.get_num_coordinates(outer) > 3)
        holes = shapely.get_parts(shapely.polygonize([shapely.union_all(lines[True])]))
        for ring in outer[is_closed]:
            area: BaseGeometry = shapely.Polygon(ring)
            if area.is_valid:
                area = area.difference(shapely.union_all(holes[shapely.contains(area, holes)]))
            feature.parts.extend(shapely.get_parts(area))
        if is_closed.all():
            return
        if _may_stand(feature):
            feature.parts.clear()
        else:
            self.assumptions["cut_waters"] += WATER in tagged_meanings(feature, GeometryType.AREA)
            feature.parts.append(shapely.MultiLineString(list(outer[~is_closed])).convex_hull)


def _may_stand(feature: Feature) -> bool:
    """Such a feature loses its geometry if some of that is missing, and so stops the run."""
    return any(
        each in (BUILDING, *OBSTACLES) for each in tagged_meanings(feature, GeometryType.AREA)
    )


def _place(node: Element) -> Place:
    return float(node.attrib["lon"]), float(node.attrib["lat"])
