"""What a feature is: a building, an obstacle, a zone, water, harmless, or unknown."""

from enum import Enum, auto

import shapely
from shapely.geometry.base import BaseGeometry

from skeinway.core.errors import InputError
from skeinway.formats.maps.vector import vocabulary as words
from skeinway.formats.maps.vector.features import Feature, Tags
from skeinway.formats.maps.vector.heights import Settings, floor_count, states_height
from skeinway.formats.maps.vector.lengths import squeezed
from skeinway.formats.maps.vector.vocabulary import (
    BUILDING,
    HARMLESS,
    KEEP_IN,
    NO_FLY,
    OBSTACLES,
    WATER,
)
from skeinway.formats.maps.vector.zone_limits import (
    AIRSPACE_LIMITS,
    RADII,
    is_facility_cell,
    may_be_facility_cell,
)

CEILING = "ceiling"
"""A cell of an FAA UAS Facility Map."""
UNLABELLED = "unlabelled"
"""An area of which nothing says what it is. It is read as a building."""
UNKNOWN = "unknown"

_NO = ("no", "false", "f", "0", "0.0")
_WATERS = (WATER, words.COASTLINE)
_WIND_KEYS = ("generator:source", "generator:method")


class GeometryType(Enum):
    POINT = auto()
    LINE = auto()
    RING = auto()
    """A closed line, which may stand for the area within it."""
    AREA = auto()


def geometry_type(shape: BaseGeometry) -> GeometryType:
    if isinstance(shape, shapely.Polygon):
        return GeometryType.AREA
    if isinstance(shape, shapely.Point):
        return GeometryType.POINT
    return GeometryType.RING if shape.is_closed else GeometryType.LINE


def classify(feature: Feature, form: GeometryType, settings: Settings) -> list[str]:
    """What a part of a feature is, in the vocabulary's words. A fenced pitch is two things.

    Messages continue a sentence about the feature.
    """
    tags, kind = feature.tags, settings.file.kind
    is_area = form in (GeometryType.RING, GeometryType.AREA)
    if zone := stated_zone(tags, kind):
        return [zone]
    meanings = tagged_meanings(feature, form)
    if form is not GeometryType.LINE and not _has_osm_keys(feature, settings):
        meanings = _without_columns(feature, form, meanings)
    hazards = [each for each in meanings if each == BUILDING or each in OBSTACLES]
    is_circle = form is GeometryType.POINT and bool(RADII.among(tags))
    if kind == NO_FLY and (
        form is GeometryType.AREA or RADII.among(tags) or (is_area and not hazards)
    ):
        return [NO_FLY]
    if kind == KEEP_IN and (is_area or is_circle) and not hazards:
        return [KEEP_IN]
    if BUILDING in hazards or (kind == "buildings" and form is GeometryType.AREA):
        return [BUILDING]
    if is_circle and not hazards:
        return [NO_FLY]
    if not hazards and not feature.is_osm and (limits := AIRSPACE_LIMITS.among(tags)):
        raise InputError(
            f"has the {limits[0]} {tags[limits[0]]!r:.40}, as a zone does, but nothing says which "
            f"side of it is free. Give the map 'kind: {NO_FLY}' or 'kind: {KEEP_IN}'."
        )
    has_floors = is_area and floor_count(tags) > 0
    if has_floors and all(OBSTACLES[each].is_line for each in hazards):
        return [BUILDING]
    if not hazards and states_height(tags, settings, is_osm=feature.is_osm):
        is_footprint = form is GeometryType.AREA or (is_area and words.ROADS not in meanings)
        return [BUILDING if is_footprint and kind != "obstacles" else "structure"]
    if kind == WATER and not hazards and form is not GeometryType.POINT:
        return [WATER]
    if is_area:  # A shop or a church that is drawn as an area has walls.
        meanings = [each for each in meanings if each != words.LABELS]
    if meanings:
        is_spot = form is GeometryType.POINT  # It names a bay, or marks a weir.
        return [words.LABELS if is_spot and each in _WATERS else each for each in meanings]
    if kind == "obstacles" or (feature.is_osm and not is_area):
        return ["structure"]
    return [UNLABELLED if is_area and kind not in (NO_FLY, KEEP_IN) else UNKNOWN]


def _has_osm_keys(feature: Feature, settings: Settings) -> bool:
    is_numbered = any(key in feature.tags for key in words.OSM_ID_KEYS)
    return feature.is_osm or is_numbered or settings.tags_buildings


def _without_columns(feature: Feature, form: GeometryType, meanings: list[str]) -> list[str]:
    """A table of buildings may have a column `landuse` or `water`, which makes none harmless."""
    tags = feature.tags
    columns = [k for k in words.COLUMNS if k in tags and str(tags[k]) not in words.OPEN_LAND]
    if not columns:
        return meanings
    rest = feature._replace(tags={key: tags[key] for key in tags if key not in columns})
    hazards = [each for each in meanings if each in OBSTACLES]
    return list(dict.fromkeys(hazards + tagged_meanings(rest, form)))


def stated_zone(tags: Tags, kind: str | None) -> str | None:
    """The zone that a feature says it is. `kind` is the map's."""
    zones = {words.ZONES.get(squeezed(str(tags[key]))) for key in words.ZONE_KEYS if key in tags}
    if words.GEOFENCE in zones:  # It may keep drones in or out, so the map's kind decides.
        zones.add(NO_FLY if kind == NO_FLY else KEEP_IN)
    for zone in (NO_FLY, KEEP_IN):
        if zone in zones:
            return zone
    if is_facility_cell(tags) or (kind is None and may_be_facility_cell(tags)):
        return KEEP_IN if kind == KEEP_IN else CEILING
    return words.UNRESTRICTED if words.UNRESTRICTED in zones else None


def tagged_meanings(feature: Feature, form: GeometryType) -> list[str]:
    """What its tags say, whatever the map's options are."""
    tags = feature.tags
    meanings = _of_osm_tags(tags) + ([] if feature.is_osm else _of_class(tags, form))
    if "sources" in tags and (not meanings or all(each in HARMLESS for each in meanings)):
        meanings = _of_overture(tags, form) or meanings
    if _is_set(tags, "bridge") and form is not GeometryType.POINT:
        meanings.append("bridge")
    if _is_buried(tags) and BUILDING not in meanings:
        return [words.BURIED]
    if not meanings and feature.is_osm and form is not GeometryType.AREA:
        stems = {key.partition(":")[0] for key in tags}
        is_label = stems <= words.METADATA or stems & words.GONE or stems & words.DETAILS
        meanings = [words.LABELS] if is_label else []
    return list(dict.fromkeys(_refined(each, tags) for each in meanings))


def _of_osm_tags(tags: Tags) -> list[str]:
    meanings = []
    for written, value in tags.items():
        key = written.partition(":")[2] if written.startswith(words.STILL_THERE) else written
        if key in ("building", "building:part"):
            meanings += [BUILDING] * _is_set(tags, written)
        elif values := words.TAGS.get(key):
            for word in str(value).lower().split(";") if _is_set(tags, written) else ():
                meanings += filter(None, [values.get(word.strip(), values.get(words.ANY))])
        elif meaning := words.KEYS.get(key.partition(":")[0]):
            meanings += [meaning] * _is_set(tags, written)
    return meanings


def _of_class(tags: Tags, form: GeometryType) -> list[str]:
    """By a column that names the class, as Overture's and Geofabrik's tables have."""
    classes = [squeezed(str(tags[key])) for key in words.CLASS_KEYS if key in tags]
    meanings = [words.CLASSES[word] for word in classes if word in words.CLASSES]
    if len(meanings) > 1 and "infrastructure" in classes:
        meanings.remove("structure")
    if not meanings and form is not GeometryType.AREA and words.ROAD_CLASSES.intersection(classes):
        return [words.ROADS] * (form is not GeometryType.POINT)
    return meanings


def _of_overture(tags: Tags, form: GeometryType) -> list[str]:
    """Its exports may lack the `type`, so the fields that only one type has count too."""
    if "has_parts" in tags or "building_id" in tags:
        return [BUILDING]
    if "is_bridge" in str(tags.get("road_flags", tags.get("rail_flags"))):
        return ["bridge"]
    if "connectors" in tags:
        return [words.ROADS]
    is_connector = tags.keys() <= {"id", "version", "sources", "bbox"}
    is_label = is_connector or any(key in tags for key in ("categories", "confidence", "street"))
    return [words.LABELS] * (is_label and form is GeometryType.POINT)


def _refined(meaning: str, tags: Tags) -> str:
    if meaning in ("structure", "mast"):
        if any("wind" in str(tags.get(key, "")) for key in _WIND_KEYS):
            return "wind_turbine"
        if "guyed" in str(tags.get("tower:construction", "")):
            return "guyed_mast"
        if tags.get("memorial", tags.get("memorial:type")) in ("plaque", "stolperstein"):
            return words.LOW
    return meaning


def _is_set(tags: Tags, key: str) -> bool:
    return key in tags and str(tags[key]).lower() not in _NO


def _is_buried(tags: Tags) -> bool:
    """A power cable lies underground unless it says otherwise."""
    if "location" in tags:
        return tags["location"] in ("underground", "underwater", "indoor")
    is_way = any(key in tags for key in ("highway", "railway", "waterway"))
    return (is_way and _is_set(tags, "tunnel")) or tags.get("power") == "cable"
