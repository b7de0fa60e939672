"""A map's coordinate system, by PROJ."""

import re
from functools import lru_cache

from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from skeinway.core.errors import InputError
from skeinway.formats.maps.layer import DEGREES

_REMOTE_GRID = re.compile(r"""(?:grids|file)[^\]+]{0,200}?://""", re.IGNORECASE)


@lru_cache(maxsize=16)
def parse_system(name: str, subject: str) -> tuple[CRS, Transformer | None]:
    """A system, and the way from it to longitude and latitude. An engineering system has none."""
    if _REMOTE_GRID.search(name):  # PROJ fetches it wherever its user allows the network.
        raise InputError(
            f"{subject} is in a system that names a grid on the network. "
            "Give its 'crs', such as EPSG:32632."
        )
    try:
        crs = CRS(name)
        if crs.is_engineering:
            return crs, None
        if not (crs.is_projected or crs.is_geographic):
            raise ProjError(name)
        return crs, Transformer.from_crs(crs.to_2d(), DEGREES, always_xy=True)
    except ProjError as error:
        raise InputError(
            f"{subject} is in {name[:60]}, an unknown system for a map. "
            "Give its 'crs', such as EPSG:32632."
        ) from error
