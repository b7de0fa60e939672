"""What every reader of a vector map returns: features, which are shapes with tags."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from shapely.geometry.base import BaseGeometry

from skeinway.core.arrays import Floats
from skeinway.formats.maps.area import Part

Tags: TypeAlias = dict[str, Any]
"""Keys are in lower case, and no value is empty."""

_ID_KEYS = ("@id", "identifier", "id", "osm_id", "osm_way_id")
_WORD_KEYS = (*_ID_KEYS, "kind", "type", "zone", "name")
_OSM_TAG_KEYS = ("tags", "other_tags", "all_tags", "source_tags")
"""Where osmtogeojson, GDAL and Overture keep OpenStreetMap's tags."""
_OSM_ID = re.compile(r"(node|way|relation)/-?\d+")
_HSTORE_PAIR = re.compile(r'"((?:[^"\\]|\\.){0,255})"=>"((?:[^"\\]|\\.){0,255})"')
_EMPTY = frozenset(("", "nan", "NaN", "null", "NULL", "None"))
_LONGEST_NAME = 80


class Feature(NamedTuple):
    parts: list[BaseGeometry]
    """Points, LineStrings and Polygons, in the file's coordinates."""
    tags: Tags
    number: int
    """Its place in the file, from 1."""
    is_osm: bool = False
    """Whether its tags are OpenStreetMap's."""
    layer: str = ""
    """The table or the folder that holds it."""

    @property
    def identifier(self) -> str | None:
        return next((str(self.tags[key]) for key in _ID_KEYS if key in self.tags), None)

    @property
    def name(self) -> str | None:
        match self.tags.get("name", self.tags.get("names")):
            case [{"text": name}, *_] | {"primary": name} | (str() | int() as name):
                return str(name)
        return None

    def label(self, noun: str) -> str:
        """What messages call it, such as "building 'Hall' (id way/7)"."""
        identifier, name = self.identifier, self.name
        place = f"feature {self.number}" if identifier is None else f"id {identifier:.60}"
        place += f" of {self.layer:.60}" if self.layer else ""
        return (
            f"{noun} '{name[:_LONGEST_NAME]}' ({place})" if name else f"{noun} {place}"
        ).lstrip()


@dataclass
class VectorMap:
    format: str
    features: list[Feature]
    crs: str | None
    extent: Floats | None = None
    """(2, 2): the rectangle that the file describes, where it says so or is read in part."""
    part: Part | None = None
    has_separate_fences: bool = False
    """Whether a drone must be within every keep-in feature, and not only within one."""
    assumptions: Counter[str] = field(default_factory=Counter)


def make_feature(
    parts: list[BaseGeometry], properties: Any, number: int, layer: str = ""
) -> Feature:
    """A feature with its properties and the OpenStreetMap tags that are nested in them.

    A value that is given twice becomes a list, so that neither is dropped unseen.
    """
    tags: Tags = {}
    waiting, is_osm = [properties], False
    while waiting:
        for written, value in _pairs(waiting.pop()):
            if value is None or value != value or (type(value) is str and value.strip() in _EMPTY):
                continue
            key = written.strip().lower()
            if key in _OSM_TAG_KEYS and _pairs(value):
                waiting.append(value)
                is_osm = True
            elif key in tags and key not in _WORD_KEYS and tags[key] != value:
                tags[key] = f"{tags[key]};{value}"
            else:
                tags[key] = value
    is_osm = is_osm or bool(_OSM_ID.fullmatch(str(tags.get("@id", tags.get("id")))))
    return Feature(parts, tags, number, is_osm, layer)


def _pairs(tags: Any) -> Iterable[tuple[str, Any]]:
    """Of a mapping, a list of pairs, or text as PostgreSQL's hstore has it."""
    if isinstance(tags, dict):
        return tags.items()
    if isinstance(tags, str):
        return [(key, value.replace('\\"', '"')) for key, value in _HSTORE_PAIR.findall(tags)]
    pairs = tags if isinstance(tags, list) else []
    return [(str(pair[0]), pair[1]) for pair in pairs if isinstance(pair, list) and len(pair) == 2]
