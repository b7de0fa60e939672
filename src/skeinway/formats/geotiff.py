"""Heights in a GeoTIFF. GDAL is given the bytes and that one driver, so it opens nothing else."""

import math
import re
import warnings
from collections import Counter
from typing import Any

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.formats.files import MEGABYTE, read_bytes
from skeinway.formats.layers import Layer, MapFile, damage_reported, maps_extra
from skeinway.world.cells import MOST_CELLS, Cells, pooled

MAX_BYTES = 1024 * MEGABYTE
MAX_CELLS = 400_000_000

_STRIP = 1 << 22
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


def read_geotiff(file: MapFile) -> Layer:
    with maps_extra(file):
        import rasterio
    data = read_bytes(file.path, "map", MAX_BYTES)
    with (
        damage_reported(file.subject, "a GeoTIFF"),
        warnings.catch_warnings(action="ignore"),
        rasterio.Env(GTIFF_REPORT_COMPD_CS=True, GDAL_PAM_ENABLED=False),
        rasterio.MemoryFile(data or b" ") as memory,
        memory.open(driver="GTiff") as raster,
    ):
        _require_heights(raster, file.subject)
        factor = math.ceil(math.sqrt(raster.width * raster.height / MOST_CELLS))
        placement = np.reshape(raster.transform[:6], (2, 3)) * (factor, factor, 1.0)
        unit = (raster.units[0] or "").lower()
        kind = file.kind or _kind_by_name(file.path.stem)
        return Layer(
            kind=kind,
            counts={"columns": raster.width, "rows": raster.height},
            crs=raster.crs.to_wkt() if raster.crs else None,
            height_unit=next((m for name, m in _UNITS.items() if re.fullmatch(name, unit)), None),
            raster=Cells(_heights(raster, factor, kind), placement),
            assumptions=Counter(["coarsened_maps"] * (factor > 1)),
        )


def _require_heights(raster: Any, subject: str) -> None:
    bands = [band.name for band in raster.colorinterp if band.name != "alpha"]
    if len(bands) != 1 or bands == ["palette"]:
        raise InputError(f"{subject} is a picture, or has several bands. Save the heights alone.")
    if raster.width * raster.height > MAX_CELLS:
        raise InputError(
            f"{subject} has {raster.width:,} x {raster.height:,} cells, and the limit is "
            f"{MAX_CELLS:,}. Crop it to where you fly."
        )
    if raster.transform.is_identity or raster.transform.is_degenerate:
        raise InputError(
            f"{subject} does not say where its cells are, and a file beside it is not read. "
            "Save it as a GeoTIFF, as gdal_translate does."
        )


def _kind_by_name(stem: str) -> str:
    words = re.findall(r"[a-z]+", stem.lower())
    named = [k for name, k in _KINDS_BY_NAME.items() if any(re.fullmatch(name, w) for w in words)]
    return named[0] if named else ""


def _heights(raster: Any, factor: int, kind: str) -> Floats:
    """Read in strips, so that a large raster is never held whole."""
    rows, strips = factor * max(_STRIP // (raster.width * factor), 1), []
    for first in range(0, raster.height, rows):
        window = (first, min(first + rows, raster.height)), (0, raster.width)
        strip = raster.read(1, window=window, masked=True)
        heights = strip.astype(np.float64).filled(np.nan)
        heights[np.isin(heights, _NO_DATA) | (np.abs(heights) > 1e9)] = np.nan
        if kind == "heights" and raster.nodata == 0:  # It marks where nothing stands.
            heights[strip.data == 0] = 0.0
        strips.append(pooled(heights * raster.scales[0] + raster.offsets[0], factor))
    return np.vstack(strips)
