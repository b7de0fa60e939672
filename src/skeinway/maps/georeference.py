"""From a map's own coordinates and units to the world's metres."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import shapely

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Location
from skeinway.formats.maps.area import UNNAMED_REACH, span_of
from skeinway.formats.maps.layer import DEGREES, LOCAL, Layer, MapFile, Zone
from skeinway.world.geodesy import MAX_REACH, centre_of, to_geographic, to_local

if TYPE_CHECKING:
    from pyproj import CRS, Transformer


class Georeference:
    """A map, and the way from its coordinates to the world's. `settle` completes it."""

    def __init__(self, file: MapFile, layer: Layer) -> None:
        self.file, self.layer = file, layer
        self.origin: Location | None = None
        self.shift = np.array(file.offset or (0.0, 0.0, 0.0))
        self.scale = file.scale or 1.0
        self.system = "metres, with no place on Earth"
        self.assumptions = Counter(layer.assumptions)
        self._to_degrees: Transformer | None = None
        self._crs, unit = file.crs or layer.crs, layer.height_unit
        if self._crs == LOCAL:
            self._crs = None
        elif file.scale and layer.crs:
            raise InputError(
                f"{file.subject} names its coordinate system, so it takes no 'scale'. "
                "'z_scale' gives the unit of its heights."
            )
        if layer.origin is not None:
            self.system = f"metres from lat {layer.origin.lat:.7g}, lon {layer.origin.lon:.8g}"
        elif self._crs == DEGREES:
            self.system = "WGS 84 (EPSG:4326)"
        elif self._crs is not None:
            unit = self._adopt(self._crs, unit)
        self.z_scale = file.z_scale or layer.height_unit or self.scale * (unit or 1.0)

    def _adopt(self, name: str, unit: float | None) -> float | None:
        """Take on a coordinate system, and return the unit of heights."""
        from skeinway.formats.maps.coordinate_systems import parse_system  # PROJ is slow to import.

        crs, self._to_degrees = parse_system(name, self.file.subject)
        unit = unit or self._height_unit(crs)
        if self._to_degrees is None:
            self._crs, self.scale = None, crs.axis_info[0].unit_conversion_factor
            return unit and unit / self.scale
        code = crs.to_authority(min_confidence=100)
        self.system = f"{crs.name} ({':'.join(code)})" if code else crs.name
        self.system += f"; unit: {crs.axis_info[0].unit_name}"
        return unit

    def _height_unit(self, crs: "CRS") -> float | None:
        units = [axis.unit_conversion_factor for axis in crs.axis_info]
        if len(units) > 2:
            return units[2]
        layer = self.layer
        has_heights = bool(layer.raster or layer.points or layer.faces)
        if crs.is_geographic or units[0] == 1.0 or self.file.z_scale or not has_heights:
            return None
        raise InputError(
            f"{self.file.subject} has x and y in the unit '{crs.axis_info[0].unit_name}', and no "
            "unit for its heights. Give 'z_scale: 0.3048' for feet, or 'z_scale: 1' for metres."
        )

    @property
    def is_on_earth(self) -> bool:
        return self._crs is not None or self.layer.origin is not None

    @property
    def is_plain(self) -> bool:
        """Whether the way to the world is only a scale and a shift."""
        return self._crs is None and self.layer.origin in (None, self.origin)

    def _moved(self, places: Floats) -> Floats:
        return np.asarray(places * self.scale + self.shift[:2])

    def degrees(self, places: Floats) -> tuple[Floats, Floats]:
        """The longitudes and latitudes of some of the map's places, (n, 2)."""
        lon, lat = self._moved(places).T
        if self.layer.origin is not None:
            lon, lat = to_geographic(self.layer.origin, lon, lat)
        elif self._to_degrees is not None:
            lon, lat = self._to_degrees.transform(lon, lat)
        if (is_outside := ~((np.abs(lon) <= 360.0) & (np.abs(lat) <= 90.0))).any():
            x, y = places[is_outside.argmax()]
            raise InputError(
                f"{self.file.subject} has the point [{x:.10g}, {y:.10g}], which is not in "
                f"{self.system}. Give its 'crs', such as EPSG:32632, or '{LOCAL}' for metres."
            )
        return lon, lat

    def placed(self, places: Floats) -> Floats:
        """Some of the map's places, (n, 2), in the world."""
        if self.is_plain or self.origin is None:
            return self._moved(places)
        return np.column_stack(to_local(self.origin, *self.degrees(places)))

    def heights(self, values: Floats) -> Floats:
        """In metres, from the map's own zero."""
        heights: Floats = values * self.z_scale + self.shift[2]
        return heights

    def points(self, points: Floats) -> Floats:
        """Points, (..., 3), with their places in the world and their `heights`."""
        flat = points.reshape(-1, 3)
        moved = np.column_stack([self.placed(flat[:, :2]), self.heights(flat[:, 2])])
        return moved.reshape(points.shape)

    def fit(self, places: Floats) -> tuple[Floats, float]:
        """The affine map, (2, 3), that best places some points; and its worst miss in metres."""
        middle, targets = places.mean(axis=0), self.placed(places)
        sources = np.column_stack([places - middle, np.ones(len(places))])
        affine = np.array(np.linalg.lstsq(sources, targets)[0].T, np.float64)
        miss = float(np.hypot(*(sources @ affine.T - targets).T).max())
        affine[:, 2] -= affine[:, :2] @ middle
        return affine, miss


def lattice_over(lower: Floats, upper: Floats) -> Floats:
    """(81, 2): places spread over a rectangle, to fit a map's projection by."""
    return np.stack(np.meshgrid(*np.linspace(lower, upper, 9).T), axis=-1).reshape(-1, 2)


def _landmarks(layer: Layer) -> Floats:
    """Places, (n, 2), that reach as far as a map does."""
    if layer.raster is not None:
        return layer.raster.outline()
    if layer.extent is not None:
        return layer.extent[:, :2]
    if layer.points is not None:
        return span_of(layer.points.positions[:, :2])
    if layer.faces is not None and len(layer.faces.triangles):
        return span_of(layer.faces.triangles[..., :2])
    if layer.landmarks is not None:
        return layer.landmarks
    zones = [zone for group in layer.keep_in for zone in group] or _scattered(layer)
    return shapely.get_coordinates([zone.shape for zone in zones])


def origin_set_by(file: MapFile, layer: Layer) -> Location | None:
    """The origin that a map gives a world with none. No-fly zones leave that to later maps."""
    if layer.part is not None:
        return layer.part.origin
    if _is_only_scattered(layer) or not (georef := Georeference(file, layer)).is_on_earth:
        return None
    return layer.origin or centre_of(*georef.degrees(_landmarks(layer)))


def settle(
    georefs: Sequence[Georeference], origin: Location | None, *, is_fixed: bool
) -> Location | None:
    """Give the maps one origin: by default the centre of the first that is on Earth.

    Maps in a system that they do not name move together, so that the first is centred on 0. That
    is refused where an origin or, if `is_fixed`, other obstacles say what 0 is.
    """
    on_earth = [georef for georef in georefs if georef.is_on_earth]
    on_earth.sort(key=lambda georef: _is_only_scattered(georef.layer))
    for georef in on_earth:
        centre = centre_of(*georef.degrees(marks := _landmarks(georef.layer)))
        georef.origin = origin = origin or georef.layer.origin or centre
        _require_near(georef, marks, origin, centre)
    middle = None
    for georef in (georef for georef in georefs if not georef.is_on_earth):
        lower, upper = span_of(georef.placed(marks := _landmarks(georef.layer)))
        if not (upper - lower).max() <= 2 * MAX_REACH:
            raise InputError(
                f"{georef.file.subject} is {(upper - lower).max() / 1000:,.0f} km across, and the "
                f"limit is {2 * MAX_REACH / 1000:g} km. Give its 'scale', or remove stray points."
            )
        if max(lower.max(), -upper.min()) < UNNAMED_REACH or georef.layer.extent is not None:
            continue
        middle = np.round((lower + upper) / 2) if middle is None else middle
        if origin is not None or is_fixed or np.abs(lower - middle).max() > MAX_REACH:
            raise InputError(
                f"{georef.file.subject} lies at [{lower[0]:.0f}, {lower[1]:.0f}] in a coordinate "
                "system that it does not name. Give its 'crs', such as EPSG:32632, or an 'offset' "
                "that brings it near 0."
            )
        georef.shift[:2] -= middle
        georef.system = f"not named; x = y = 0 is its [{middle[0]:.0f}, {middle[1]:.0f}]"
        georef.assumptions["unnamed_systems"] += 1
    return origin


def _scattered(layer: Layer) -> list[Zone]:
    """What says nothing of the land round it."""
    return layer.no_fly + layer.obstacles + layer.water


def _is_only_scattered(layer: Layer) -> bool:
    has_more = layer.keep_in or layer.faces or layer.points or layer.raster
    return bool(_scattered(layer)) and layer.landmarks is None and not has_more


def _require_near(georef: Georeference, marks: Floats, origin: Location, centre: Location) -> None:
    """No-fly zones and masts may cover a country, so only one of them need be near."""
    if _is_only_scattered(georef.layer):
        zones = _scattered(georef.layer)
        shapes = shapely.transform([zone.shape for zone in zones], georef.placed)
        reach = (shapely.distance(shapes, shapely.Point(0, 0)) - [z.radius for z in zones]).min()
    else:
        reach = np.hypot(*georef.placed(marks).T).max()
    if not reach <= MAX_REACH:
        raise InputError(
            f"{georef.file.subject} reaches {reach / 1000:,.0f} km from the origin (lat "
            f"{origin.lat:g}, lon {origin.lon:g}); the limit is {MAX_REACH / 1000:g} km. Its "
            f"centre is at lat {centre.lat:g}, lon {centre.lon:g}. Check the origin and the map's "
            "'crs'. Degrees are [longitude, latitude]."
        )
