"""The one path from a vector map's features to its buildings, obstacles, zones and water."""

import math
from collections import Counter

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError, suggestion
from skeinway.formats.maps.layer import DEGREES, LOCAL, Layer, MapFile, Zone
from skeinway.formats.maps.vector import vocabulary as words
from skeinway.formats.maps.vector.classify import (
    CEILING,
    UNKNOWN,
    UNLABELLED,
    GeometryType,
    classify,
    geometry_type,
    stated_zone,
)
from skeinway.formats.maps.vector.features import Feature, VectorMap
from skeinway.formats.maps.vector.heights import NO_KEY, Settings, VerticalLimits, building_heights
from skeinway.formats.maps.vector.large_maps import near_mission
from skeinway.formats.maps.vector.lengths import UNITS, Units
from skeinway.formats.maps.vector.obstacle_sizes import obstacle_size, water_reach
from skeinway.formats.maps.vector.outlines import densified, filled, sea_within, without_labels
from skeinway.formats.maps.vector.vocabulary import BUILDING, KEEP_IN, NO_FLY, OBSTACLES, WATER
from skeinway.formats.maps.vector.zone_limits import (
    RADII,
    clearance_of,
    facility_limits,
    is_facility_cell,
    may_be_facility_cell,
    radius_of,
    zone_limits,
)

_METRES_A_DEGREE = 111_000.0
_SMALL, _VAST = 300.0, 5000.0
"""Metres across. An export holds the whole of a feature that only touches its area, so only small
features show how far the map reaches, and vast ones do not even show where its centre is."""
_PLURALS = {
    BUILDING: "buildings",
    UNLABELLED: "buildings",
    NO_FLY: "no-fly zones",
    KEEP_IN: "keep-in zones",
    CEILING: "FAA ceilings",
    WATER: "waters",
    words.COASTLINE: "coastlines",
} | {name: each.plural for name, each in OBSTACLES.items()}
_MOST_SUGGESTED = 40
_IGNORED, _UNPLACED = "features in 'ignore'", "features with no geometry"


def build_layer(source: VectorMap, file: MapFile) -> Layer:
    """Classify every feature. One that is unknown stops the run."""
    if not source.features and source.part is None:
        raise InputError(f"{file.subject} has no features.")
    builder = LayerBuilder(file, source := near_mission(source, file))
    for feature in source.features:
        builder.add(feature)
    return builder.finish(source)


class LayerBuilder:
    """Collects the features of one map."""

    def __init__(self, file: MapFile, source: VectorMap) -> None:
        self._file, self._crs = file, file.crs or source.crs
        self._unit, units = _units(file, self._crs)
        tags_buildings = any("building" in feature.tags for feature in source.features)
        self._settings = Settings(file, units, source.assumptions, tags_buildings)
        self._ignored = file.ignored
        self._counts, self._harmless = Counter[str](), Counter[str]()
        self._zones: dict[str, list[Zone]] = {
            name: [] for name in (BUILDING, "obstacle", NO_FLY, KEEP_IN, WATER, words.COASTLINE)
        }
        self._unknown: list[Feature] = []
        self._incomplete: list[Feature] = []
        self._keys: set[str] = set()
        self._shapes: list[BaseGeometry] = []
        """Of all but zones and footprints."""

    def add(self, feature: Feature) -> None:
        found, noun = set(), ""
        self._keys.update(feature.tags)
        try:
            if self._ignored and self._ignored & _names_for_ignore(feature):
                found.add(_IGNORED)
            elif not feature.parts:
                found.add(self._unplaced(feature))
            for shape in () if found else without_labels(feature.parts):
                meanings = classify(feature, form := geometry_type(shape), self._settings)
                for meaning in meanings:
                    noun = _noun(meaning)
                    self._place(feature, shape, form, meaning, meanings)
                found.update([each for each in meanings if each in _PLURALS] or meanings[:1])
        except InputError as error:
            label = feature.label(noun)
            raise InputError(f"{self._file.subject}: {label} {error}") from error
        if UNKNOWN in found:
            found.remove(UNKNOWN)
            if UNKNOWN in self._ignored:
                found.add(_IGNORED)
            else:
                self._unknown.append(feature)
        self._counts.update({_PLURALS[each] for each in found if each in _PLURALS})
        self._harmless.update(each for each in found if each not in _PLURALS)
        if UNLABELLED in found:
            self._settings.assumptions["unlabelled_areas"] += 1

    def _unplaced(self, feature: Feature) -> str:
        meanings = classify(feature, GeometryType.AREA, self._settings)
        if any(each in _PLURALS and each not in (UNLABELLED, WATER) for each in meanings):
            self._incomplete.append(feature)
        return _UNPLACED

    def _place(
        self,
        feature: Feature,
        shape: BaseGeometry,
        form: GeometryType,
        meaning: str,
        meanings: list[str],
    ) -> None:
        tags, settings = feature.tags, self._settings
        if meaning in (NO_FLY, KEEP_IN, CEILING):
            self._add_zone(feature, filled(shape, form), meaning)
            return
        is_area = form in (GeometryType.RING, GeometryType.AREA)
        is_footprint = is_area and meaning in (BUILDING, UNLABELLED)
        if not is_footprint and meaning not in (UNKNOWN, words.UNRESTRICTED):
            self._shapes.append(shape)
        if meaning not in _PLURALS:
            return
        name = feature.label(_noun(meaning))
        if meaning == UNLABELLED:
            name += ", which is read as a building unless its map has a 'kind'"
        if meaning == words.COASTLINE:
            self._zones[meaning].append(Zone(shape, 0.0, 0.0, name))
        elif meaning == WATER:
            reach = 0.0 if is_area else water_reach(tags)
            self._zones[WATER].append(Zone(filled(shape, form), 0.0, 0.0, name, radius=reach))
        elif meaning in (BUILDING, UNLABELLED):
            limits = building_heights(tags, settings)
            reach = 0.0 if is_area else max(OBSTACLES["structure"].reach, radius_of(tags, settings))
            outline = shape.convex_hull if form is GeometryType.LINE else filled(shape, form)
            zone = Zone(outline, *limits[:2], name, clearance_of(tags), reach, *limits[2:])
            self._zones[BUILDING if is_area else "obstacle"].append(zone)
        else:
            if is_area and _encloses(meaning, form, meanings, feature):
                shape, is_area = shape.boundary if form is GeometryType.AREA else shape, False
            limits, reach = obstacle_size(meaning, tags, settings, is_area=is_area)
            outline = densified(filled(shape, form) if is_area else shape, self._crs)
            zone = Zone(outline, *limits[:2], name, clearance_of(tags), reach, *limits[2:])
            self._zones["obstacle"].append(zone)

    def _add_zone(self, feature: Feature, shape: BaseGeometry, meaning: str) -> None:
        tags, is_keep_in = feature.tags, meaning == KEEP_IN
        radius = radius_of(tags, self._settings, is_keep_in=is_keep_in)
        if isinstance(shape, shapely.Polygon):
            radius = 0.0 if is_keep_in or RADII.among(tags) else radius  # A drawn circle's.
        elif not radius:
            raise InputError("has no area. It needs a polygon, or a point with a 'radius'.")
        if meaning == CEILING or (is_keep_in and is_facility_cell(tags)):
            limits = facility_limits(tags, is_keep_in=is_keep_in)
        elif not is_keep_in and may_be_facility_cell(tags) and not stated_zone(tags, NO_FLY):
            self._settings.assumptions["ambiguous_ceilings"] += 1
            limits = VerticalLimits(0.0, math.inf)
        else:
            limits = zone_limits(tags, self._settings, is_keep_in=is_keep_in)
        name, outline = feature.label(_noun(meaning)), densified(shape, self._crs)
        zone = Zone(outline, *limits[:2], name, clearance_of(tags), radius, *limits[2:])
        self._zones[KEEP_IN if is_keep_in else NO_FLY].append(zone)

    def finish(self, source: VectorMap) -> Layer:
        self._refuse_incomplete()
        self._refuse_unknown()
        self._require_height_key()
        zones, assumptions = self._zones, self._settings.assumptions
        if len(self._settings.units) > 1 and any(zones[key] for key in (BUILDING, NO_FLY, KEEP_IN)):
            assumptions["heights_in_either_unit"] += 1
        landmarks, covered = self._reach(source)
        if coast := [zone.shape for zone in zones[words.COASTLINE]]:
            seas = sea_within(coast, landmarks if covered is None else covered)
            zones[WATER] += [Zone(sea, 0.0, 0.0, "the sea") for sea in seas]
        fences = zones[KEEP_IN]
        kinds = {"buildings": zones[BUILDING], "obstacles": zones["obstacle"]}
        kinds |= {key: zones[key] for key in (NO_FLY, KEEP_IN, WATER)}
        return Layer(
            kind=", ".join(kind for kind in kinds if kinds[kind]) or "nothing that blocks",
            format=source.format,
            counts=dict(self._counts.most_common()),
            harmless=dict(self._harmless.most_common()),
            crs=self._crs,
            buildings=zones[BUILDING],
            obstacles=zones["obstacle"],
            no_fly=zones[NO_FLY],
            keep_in=[[each] for each in fences]
            if source.has_separate_fences
            else [fences][: len(fences)],
            water=zones[WATER],
            landmarks=landmarks,
            covered=covered,
            part=source.part,
            assumptions=+assumptions,
        )

    def _reach(self, source: VectorMap) -> tuple[Floats | None, Floats | None]:
        """The `landmarks` and the `covered` places of the layer."""
        if source.extent is not None:
            middle = source.extent if source.part is None else source.part.window
            corners = [
                shapely.box(*box.ravel()) for box in (middle.clip(*source.extent), source.extent)
            ]
            return shapely.get_coordinates(corners[0]), shapely.get_coordinates(corners[1])
        if not (built := [zone.shape for zone in self._zones[BUILDING]]):
            is_empty = not any(self._zones[key] for key in ("obstacle", NO_FLY, KEEP_IN, WATER))
            everything = [part for feature in source.features for part in feature.parts]
            if is_empty and not everything:
                raise InputError(f"{self._file.subject} has no feature with a geometry.")
            return shapely.get_coordinates(everything) if is_empty else None, None
        shapes = np.array(self._shapes, object)
        sizes = np.ptp(shapely.bounds(shapes).reshape(-1, 2, 2), axis=1).max(axis=1)
        is_central = (sizes < _VAST / self._unit) & (shapely.get_dimensions(shapes) == 2)
        return (
            shapely.get_coordinates([*built, *shapes[is_central]]),
            shapely.get_coordinates([*built, *shapes[sizes < _SMALL / self._unit]]),
        )

    def _require_height_key(self) -> None:
        """A misspelt one would leave the true heights unread."""
        key = (self._file.height_key or NO_KEY).strip().lower()
        if key not in (NO_KEY, *self._keys) and (self._zones[BUILDING] or self._zones[KEEP_IN]):
            raise InputError(
                f"{self._file.subject} has no feature with the 'height_key' {key:.60}. "
                + suggestion(key[:60], sorted(self._keys)[:_MOST_SUGGESTED])
            )

    def _refuse_incomplete(self) -> None:
        if not self._incomplete:
            return
        first, others = self._incomplete[0], len(self._incomplete) - 1
        names = [each.identifier or each.name for each in self._incomplete[:_MOST_SUGGESTED]]
        listed = ", ".join(f"{name:.60}" for name in names if name)
        raise InputError(
            f"{self._file.subject}: {first.label('')} may be a hazard, but its geometry is missing "
            f"or cut short{f', as is that of {others:,} more' if others else ''}. Export it whole."
            + (f" If it lies clear of the flight, give 'ignore: [{listed}]'." if listed else "")
        )

    def _refuse_unknown(self) -> None:
        if not self._unknown:
            return
        first, others = self._unknown[0], len(self._unknown) - 1
        tags = ", ".join(f"{key:.30}={value!s:.30}" for key, value in list(first.tags.items())[:4])
        remedy = "If such features are obstacles, give the map 'kind: obstacles'."
        if self._file.kind in (NO_FLY, KEEP_IN):
            remedy = "A zone needs a polygon, or a point with a 'radius'."
        raise InputError(
            f"{self._file.subject}: {first.label('the point or line')} may be a hazard, and "
            f"nothing says what it is ({tags or 'it has no tags'}). "
            + (f"The map has {others:,} more like it. " if others else "")
            + f"{remedy} If they are harmless, give 'ignore: [{UNKNOWN}]'."
        )


def _units(file: MapFile, crs: str | None) -> tuple[float, Units]:
    """Metres in the unit of the map's coordinates, and in that of its bare heights."""
    unit, units = _METRES_A_DEGREE if crs == DEGREES else 1.0, [1.0]
    if crs not in (None, DEGREES, LOCAL):
        from skeinway.formats.maps.coordinate_systems import parse_system  # PROJ is slow to import.

        system = parse_system(crs, file.subject)[0]
        unit = (
            _METRES_A_DEGREE if system.is_geographic else system.axis_info[0].unit_conversion_factor
        )
        units += [unit] * (not system.is_geographic and unit != 1.0)
    return unit, (UNITS[file.height_unit],) if file.height_unit else tuple(units)


def _noun(meaning: str) -> str:
    nouns = {UNLABELLED: "area", NO_FLY: "no-fly zone", KEEP_IN: "keep-in zone"}
    return (nouns | {CEILING: "airspace over the FAA ceiling"}).get(
        meaning, meaning.replace("_", " ")
    )


def _names_for_ignore(feature: Feature) -> set[str]:
    names = [feature.identifier, feature.name, feature.layer]
    names += [f"{key}={value}" for key, value in feature.tags.items()]
    return {name.strip().lower() for name in names if name}


def _encloses(meaning: str, form: GeometryType, meanings: list[str], feature: Feature) -> bool:
    """Whether an obstacle stands only on its outline, as the fence round a pitch does."""
    if not OBSTACLES[meaning].is_line or feature.tags.get("natural") in ("scrub", "shrubbery"):
        return False
    if any(each in (words.LAND, WATER) for each in meanings):
        return True
    return feature.tags.get("area") != "yes" and (form is GeometryType.RING or meaning == "fence")
