"""Formats that operators have and that are not read, so that each is refused by name."""

import re
from typing import Any

from skeinway.core.errors import InputError
from skeinway.formats.maps.layer import MapFile

_OGR = "Convert it to GeoPackage or GeoJSON, with QGIS or ogr2ogr."
_AIRSPACE = "Export its airspaces as GeoJSON or KML, and give that map 'kind: no-fly'."
_OSMIUM = "Cut out the site as .osm, with osmium extract."
_BY_SUFFIXES = {
    ".air .openair": ("OpenAir airspace", _AIRSPACE),
    ".sua": ("Tim Newport-Peace airspace", _AIRSPACE),
    ".aip": ("openAIP airspace", _AIRSPACE),
    ".aixm .ofmx": ("AIXM airspace", _AIRSPACE),
    ".pbf .o5m": ("binary OpenStreetMap data", _OSMIUM),
    ".gml .citygml": ("GML or CityGML", "Convert a city to CityJSON, and other GML to GeoPackage."),
    ".dxf .dwg .dgn": ("a CAD drawing", _OGR),
    ".gdb": ("an Esri geodatabase", _OGR),
    ".tab .mif": ("a MapInfo table", _OGR),
    ".fgb": ("FlatGeobuf", _OGR),
    ".parquet .geoparquet": ("GeoParquet", _OGR),
    ".topojson": ("TopoJSON", _OGR),
    ".geojsonl .geojsons .geojsonseq .jsonl .ndjson": ("a sequence of JSON features", _OGR),
    ".mbtiles .pmtiles .mvt": ("a set of map tiles", _OGR),
    ".gpx": ("GPX, which holds routes and tracks", _OGR),
    ".dbf .shx .prj .cpg": ("one part of a Shapefile", "Name the .shp file beside it."),
    ".e57": ("an E57 scan", "Convert it to LAS or LAZ, with PDAL or CloudCompare."),
    ".ifc": ("an IFC building model", "Convert it to OBJ or glTF, with IfcConvert."),
    ".ral": ("a list of rally points", "Name the fence's file."),
}
_BY_SUFFIX = {suffix: each for names, each in _BY_SUFFIXES.items() for suffix in names.split()}
_BY_TEXT = {
    r"^AC +\w+.*\n(?:.*\n){0,20}?A[NLH] ": _BY_SUFFIX[".air"],
    r"^TITLE=.*\n(?:.*\n){0,20}?(?:BASE|TOPS)=": _BY_SUFFIX[".sua"],
    r"^END\s*^END\s*\Z": ("an Osmosis polygon", "Draw it as GeoJSON or KML."),
}
_SNIFFED = 1 << 16


def refuse_suffix(file: MapFile) -> None:
    if known := _BY_SUFFIX.get(file.path.suffix.lower()):
        raise _refusal(file, *known)


def refuse_text(text: str, file: MapFile) -> None:
    for pattern, known in _BY_TEXT.items():
        if re.search(pattern, text[:_SNIFFED], re.MULTILINE):
            raise _refusal(file, *known)


def refuse_json(document: Any, file: MapFile) -> None:
    match document:
        case {"type": "Topology"}:
            raise _refusal(file, "TopoJSON, not GeoJSON", _OGR)
        case {"elements": list(), "osm3s": _}:
            raise _refusal(file, "Overpass JSON", "Export it as GeoJSON, or ask for [out:xml].")
        case {"geometryType": str()} | {"features": [{"attributes": _}, *_]}:
            raise _refusal(file, "Esri JSON", "Ask the service for f=geojson.")
        case {"exceededTransferLimit": True} | {"properties": {"exceededTransferLimit": True}}:
            raise InputError(
                f"{file.subject} is incomplete: its server marked it 'exceededTransferLimit'. "
                "Download a smaller area."
            )


def _refusal(file: MapFile, name: str, remedy: str) -> InputError:
    return InputError(f"{file.subject} is {name}, which is not read. {remedy}")
