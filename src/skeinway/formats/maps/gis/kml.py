"""KML and KMZ as maps."""

from collections.abc import Container
from pathlib import Path
from xml.etree import ElementTree

import shapely

from skeinway.core.errors import InputError
from skeinway.formats.io.files import MEGABYTE, error_context, read_bytes
from skeinway.formats.io.zip import Zip
from skeinway.formats.maps.gis.ogr import gdal_session, read_features, tables_in
from skeinway.formats.maps.gis.xml_trees import parse_xml
from skeinway.formats.maps.layer import DEGREES, Layer, MapFile
from skeinway.formats.maps.vector.classify import GeometryType, geometry_type, stated_zone
from skeinway.formats.maps.vector.features import Feature, VectorMap, make_feature
from skeinway.formats.maps.vector.to_layer import build_layer
from skeinway.formats.maps.vector.vocabulary import KEEP_IN, NO_FLY

MAX_BYTES = 64 * MEGABYTE

_NAMESPACE = "http://www.opengis.net/kml/2.2"
_SNIFFED = 1 << 16
"""Bytes, far more than GDAL's drivers look at to claim a file."""
_NOT_READ = {
    "Model": "a 3D model, which is not read. Draw its outline as a polygon",
    "Track": "a GPS track, which is not read. Remove it, or convert it to a path",
}
_SHAPES = ("Point", "LineString", "LinearRing", "Polygon", "MultiGeometry")
_REFERENCES = {"relativeToGround": "AGL", "relativeToSeaFloor": "AGL", "absolute": "AMSL"}


def read_kml(file: MapFile) -> Layer:
    """GDAL reads the shapes, from a copy that holds nothing else."""
    documents, placemarks = _documents(file), []
    for data in documents.values():
        placemarks += _placemarks(parse_xml(data, "kml", file.subject), documents, file)
    if not placemarks:
        raise InputError(f"{file.subject} has no placemarks.")
    with gdal_session(file, "KML") as folder:
        path = _write_shapes([placemark for placemark, _ in placemarks], folder)
        shapes = [
            each for table in tables_in(path, "LIBKML") for each in read_features(table, file)
        ]
        parts = {int(each.tags["name"]): each.parts for each in shapes}
    features = []
    for index, (placemark, layer) in enumerate(placemarks):
        if index not in parts or (
            not parts[index] and placemark.find(".//coordinates") is not None
        ):
            raise InputError(f"{file.subject}: placemark {index + 1} has broken coordinates.")
        feature = make_feature(parts[index], _properties(placemark), index + 1, layer)
        _add_altitude(feature, placemark, file)
        feature.parts[:] = shapely.force_2d(feature.parts)
        features.append(feature)
    return build_layer(VectorMap("KML", features, DEGREES), file)


def _documents(file: MapFile) -> dict[str, bytes]:
    """The file itself, or every KML file in a KMZ by its name."""
    data = read_bytes(file.path, "map", MAX_BYTES)
    if not data.startswith(b"PK"):
        return {file.path.name: data}
    with error_context(f"Cannot read '{file.path}' as a map: "):
        archive, found, room = Zip(data), {}, MAX_BYTES
        for name in archive.names:
            if name.lower().endswith(".kml") and "__MACOSX" not in name:
                found[name] = archive.read(name, max(room, 1))
                room -= len(found[name])
    return found


def _placemarks(
    document: ElementTree.Element, members: Container[str], file: MapFile
) -> list[tuple[ElementTree.Element, str]]:
    """Each with the name of its folder. A link may only lead to one of the KMZ's `members`."""
    for link in document.iter("NetworkLink"):
        if link.findtext(".//href", "").strip() not in members:
            raise InputError(
                f"{file.subject} has a link to another file, which is not followed. "
                "Save what it shows as KML."
            )
    for tag, fault in _NOT_READ.items():
        if document.find(f".//{tag}") is not None:
            raise InputError(f"{file.subject} has {fault}.")
    folders = {
        placemark: folder.findtext("name", "").strip()
        for folder in document.iter("Folder")
        for placemark in folder.findall("Placemark")
    }
    return [(each, folders.get(each, "")) for each in document.iter("Placemark")]


def _write_shapes(placemarks: list[ElementTree.Element], folder: Path) -> Path:
    """Each placemark is named by its index."""
    root = ElementTree.Element("kml", xmlns=_NAMESPACE)
    root.text = " " * _SNIFFED
    document = ElementTree.SubElement(root, "Document")
    for index, placemark in enumerate(placemarks):
        copy = ElementTree.SubElement(document, "Placemark")
        ElementTree.SubElement(copy, "name").text = str(index)
        shapes = ElementTree.SubElement(copy, "MultiGeometry")
        shapes.extend(each for each in placemark if each.tag in _SHAPES)
        for element in shapes.iter():
            element.attrib.clear()
    ElementTree.ElementTree(root).write(path := folder / "map.kml", "utf-8")
    return path


def _properties(placemark: ElementTree.Element) -> list[list[str]]:
    pairs = [["name", placemark.findtext("name", "")], ["id", placemark.get("id", "")]]
    pairs += [[each.get("name", ""), each.findtext("value", "")] for each in placemark.iter("Data")]
    pairs += [[each.get("name", ""), each.text or ""] for each in placemark.iter("SimpleData")]
    return [[key, value.strip()] for key, value in pairs]


def _add_altitude(feature: Feature, placemark: ElementTree.Element, file: MapFile) -> None:
    """The altitude of an extruded shape, a fence or a path is its top.

    Any other shape may be drawn at its floor, or be a label, so its altitude says nothing.
    """
    modes = {(each.text or "").strip() for each in placemark.iter("altitudeMode")}
    references = sorted({_REFERENCES[mode] for mode in modes if mode in _REFERENCES})
    altitudes = shapely.get_coordinates(feature.parts, include_z=True)[:, 2]
    if not references or not (altitudes := altitudes[altitudes > 0]).size:
        return
    zone = stated_zone(feature.tags, file.kind) or file.kind
    is_extruded = placemark.findtext(".//extrude", "").strip() in ("1", "true")
    is_path = zone != NO_FLY and all(
        geometry_type(part) is GeometryType.LINE for part in feature.parts
    )
    if not (is_extruded or is_path or zone == KEEP_IN):
        return
    top = altitudes.min() if zone == KEEP_IN else altitudes.max()
    for reference in references:
        key = f"height_m_{reference.lower()}"
        feature.tags[key] = f"{feature.tags[key]};{top}" if key in feature.tags else float(top)
