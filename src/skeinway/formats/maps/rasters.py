"""Heights in a GeoTIFF, an SRTM tile or an ASCII grid, through GDAL.

GDAL is given one driver and a file on disk, and is not let look round the file's folder. So it
opens nothing else, but for the `.prj` that holds an ASCII grid's coordinate system.
"""

import math
import re
import warnings
from collections import Counter
from typing import Any

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.formats.io.files import MEGABYTE, require_file
from skeinway.formats.maps.area import Part, part_to_read, span_of
from skeinway.formats.maps.coordinate_systems import parse_system
from skeinway.formats.maps.layer import LOCAL, UNSTATED, Layer, MapFile, damage_reported, maps_extra
from skeinway.world.heightmaps.heightmap import MOST_CELLS, Cells, pooled
from skeinway.world.heightmaps.voids import zero_voids

MAX_CELLS = 400_000_000
"""Of the part that is read."""

_GEOTIFF = "GTiff", "a GeoTIFF", 1 << 20
_FORMATS = {".hgt": ("SRTMHGT", "an SRTM tile", 64), ".asc": ("AAIGrid", "an ASCII grid", 1024)}
"""GDAL's driver, the format's name, and the most megabytes."""
_GDAL = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",
    "GDAL_PAM_ENABLED": False,
    "GDAL_CACHEMAX": 128 * MEGABYTE,
    "GTIFF_REPORT_COMPD_CS": True,
    "AAIGRID_DATATYPE": "Float64",
}
_TILE_NAME = re.compile(r"[NS]\d\d[EW]\d\d\d", re.IGNORECASE)
_STRIP = 1 << 22
_LARGE_CELLS, _LARGE_SIDE = 4_000_000, 20_000.0
"""Of a raster with more cells, or with more metres a side, only a part is read."""
_DEGREE = 111_000.0
_NO_DATA = (-99_999, -32_768, -32_767, -9_999, 32_767, 65_535)
"""Values that stand for no data even in a file that does not say so."""
_UNITS = {
    r"m|meters?|metres?": 1.0,
    r"cm|centimet(er|re)s?": 0.01,
    r"ft|foot|feet|international foot": 0.3048,
    r"us survey f(oo|ee)t|ftus|us-ft|foot_us": 1200 / 3937,
}
_KINDS_BY_NAME = {
    r"[bcn]dsm|ndom|chm": "heights",
    r"dsm|dom|surface": "surface",
    r"dtm|dgm|terrain": "terrain",
}
"""`dem` is not here, since many surface models are called that."""

_Window = tuple[tuple[int, int], tuple[int, int]]
"""The first row and the one after the last, then the same of the columns."""


def read_raster(file: MapFile) -> Layer:
    with maps_extra(file):
        import rasterio
    driver, name, megabytes = _FORMATS.get(file.path.suffix.lower(), _GEOTIFF)
    require_file(file.path, "map", megabytes * MEGABYTE)
    is_tile = driver == "SRTMHGT"
    if is_tile and not _TILE_NAME.match(file.path.name):
        raise InputError(
            f"{file.subject} has only its name to say where it lies. Name it after its south-west "
            "corner, such as N46E007.hgt."
        )
    with (
        damage_reported(file.subject, name),
        warnings.catch_warnings(action="ignore"),
        rasterio.Env(**_GDAL),
        rasterio.open(file.path.resolve(), driver=driver) as raster,
    ):
        _require_heights(raster, file.subject)
        unit = (raster.units[0] or "").lower()
        layer = Layer(
            kind=_kind(file, is_tile=is_tile),
            counts={"columns": raster.width, "rows": raster.height},
            crs=raster.crs.to_wkt() if raster.crs else None,
            height_unit=next((m for name, m in _UNITS.items() if re.fullmatch(name, unit)), None),
        )
        has_true_zeros = is_tile or file.nodata is not None or file.ground == 0
        _read_cells(raster, file, layer, has_true_zeros=has_true_zeros)
        return layer


def _require_heights(raster: Any, subject: str) -> None:
    bands = [band.name for band in raster.colorinterp if band.name != "alpha"]
    if len(bands) != 1 or bands == ["palette"]:
        raise InputError(f"{subject} is a picture, or has several bands. Save the heights alone.")
    if raster.transform.is_identity or raster.transform.is_degenerate:
        raise InputError(
            f"{subject} does not say where its cells are, and a file beside it is not read. "
            "Save it as a GeoTIFF, as gdal_translate does."
        )


def _kind(file: MapFile, *, is_tile: bool) -> str:
    """What the option or the name says. Only a surface has a flat `ground`."""
    if file.kind or is_tile:
        return file.kind or "terrain"
    words = re.findall(r"[a-z]+", file.path.stem.lower())
    named = [k for name, k in _KINDS_BY_NAME.items() if any(re.fullmatch(name, w) for w in words)]
    if len(named) == 1:
        return named[0]
    return UNSTATED if file.ground is None else "surface"


def _read_cells(raster: Any, file: MapFile, layer: Layer, *, has_true_zeros: bool) -> None:
    """Give the layer its cells. It gets none if they all lie far from the mission."""
    shape = raster.height, raster.width
    whole = Cells(np.broadcast_to(np.nan, shape), np.reshape(raster.transform[:6], (2, 3)))
    sides = whole.sides * _metres_in_unit(file, layer.crs, whole)
    layer.part = _part(file, layer, whole, sides)
    window = ((0, shape[0]), (0, shape[1])) if layer.part is None else _window(whole, layer.part)
    (near, far), (left, right) = window
    if near >= far or left >= right:
        return
    if (count := (far - near) * (right - left)) > MAX_CELLS:
        raise InputError(
            f"{file.subject} has {right - left:,} x {far - near:,} cells to read, and the limit is "
            f"{MAX_CELLS:,}. Give the world smaller 'bounds', or crop it to where you fly."
        )
    factor = math.ceil(math.sqrt(count / MOST_CELLS))
    heights = _heights(raster, window, factor, layer.kind, file.nodata)
    layer.assumptions = Counter(["coarsened_maps"] * (factor > 1))
    if not has_true_zeros and layer.kind != "heights":
        is_void = zero_voids(heights, factor * sides.max(), has_walls=layer.kind == "surface")
        if is_void.mean() > 0.5:
            raise InputError(
                f"{file.subject} is mostly cells of 0 that its other heights do not lead down to. "
                "Give 'nodata: 0' if they are voids, 'nodata: -9999' if they are the sea or a flat "
                "ground, or 'kind: heights' if it holds heights above the ground."
            )
        heights[is_void] = np.nan
        layer.assumptions += Counter(zeros_as_no_data=int(is_void.sum()))
    corner = whole.places(left, near)
    layer.raster = Cells(heights, np.column_stack([whole.placement[:, :2] * factor, corner]))


def _metres_in_unit(file: MapFile, crs: str | None, whole: Cells) -> float:
    """Roughly, for a degree."""
    name = file.crs or crs
    if name is not None and name != LOCAL:
        system = parse_system(name, file.subject)[0]
        return _DEGREE if system.is_geographic else system.axis_info[0].unit_conversion_factor
    may_be_degrees = whole.sides.max() < 0.02 and (np.abs(whole.outline()) <= (361, 91)).all()
    if name is None and file.scale is None and may_be_degrees:
        raise InputError(
            f"{file.subject} names no coordinate system, and has cells of {whole.sides.max():.2g}. "
            f"Give its 'crs': EPSG:4326 for degrees, or '{LOCAL}' for metres."
        )
    return file.scale or 1.0


def _part(file: MapFile, layer: Layer, whole: Cells, sides: Floats) -> Part | None:
    """A surface may be what gives the world its z = 0, so it is read whole for longer."""
    most = MOST_CELLS if layer.kind == "surface" else _LARGE_CELLS
    if whole.heights.size <= most and (sides * whole.heights.shape[::-1]).max() <= _LARGE_SIDE:
        return None
    extent = span_of(whole.outline())
    return part_to_read(file, layer.crs, extent, with_origin=layer.kind in ("terrain", UNSTATED))


def _window(whole: Cells, part: Part) -> _Window:
    """With two cells more on each side, so that the heights within it are those of the whole."""
    corners = np.array([(x, y, 1.0) for x in part.window[:, 0] for y in part.window[:, 1]])
    places = (corners @ np.linalg.inv([*whole.placement, (0.0, 0.0, 1.0)]).T)[:, :2]
    ends = np.floor(places.min(axis=0)) - 2, np.ceil(places.max(axis=0)) + 2
    (left, near), (right, far) = np.clip(ends, 0, whole.heights.shape[::-1]).astype(int).tolist()
    return (near, far), (left, right)


def _heights(raster: Any, window: _Window, factor: int, kind: str, nodata: float | None) -> Floats:
    """Read in strips, so that a large raster is never held whole."""
    (near, far), (left, right) = window
    rows, strips = factor * max(_STRIP // ((right - left) * factor), 1), []
    for first in range(near, far, rows):
        strip = raster.read(1, window=((first, min(first + rows, far)), (left, right)), masked=True)
        heights = strip.astype(np.float64).filled(np.nan)
        if kind == "heights" and raster.nodata == 0:  # It marks where nothing stands.
            heights[strip.data == 0] = 0.0
        heights[np.isin(heights, _NO_DATA) | (np.abs(heights) > 1e9)] = np.nan
        if nodata is not None:
            heights[np.isclose(heights, nodata, rtol=1e-7, atol=0.0)] = np.nan
        strips.append(pooled(heights * raster.scales[0] + raster.offsets[0], factor))
    return np.vstack(strips)
