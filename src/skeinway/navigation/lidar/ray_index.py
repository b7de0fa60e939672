"""A scanner's rays as upright fans, sorted so that those towards a thing are quick to find."""

import math
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from skeinway.core.arrays import Floats, Ints, Singles
from skeinway.core.jit import kernel
from skeinway.navigation.lidar.scanner import Scanner

_SECTORS = 1024
_BAND = 8
"""Rows that are tried together."""
_TINY = 1e-9
_SLACK = 1e-5
"""By which the slopes of a band are widened, for rounding."""


class Fans(NamedTuple):
    headings: Floats
    """(column, 2), of length 1."""
    secants: Singles
    """(column, row): metres along each ray for each metre on the level."""
    cosecants: Singles
    """(column, row): metres along each ray for each metre up."""
    first_in_sector: Ints
    """(sector + 1,): columns are in order of azimuth, and this is the first from each sector on."""
    bands: Floats
    """(band, 2): the least and greatest slope among each _BAND rows, which are in rising order."""


Rows: TypeAlias = tuple[int, int]
"""The first, and the one after the last."""


@lru_cache(maxsize=4)
def fans_of(scanner: Scanner) -> tuple[Fans, Ints | None]:
    return fans_along(scanner.fans)


def fans_along(directions: Floats) -> tuple[Fans, Ints | None]:
    """The fans in order of azimuth, and where each column went, unless they were in order."""
    azimuths, ranks = np.arctan2(directions[:, 0, 1], directions[:, 0, 0]) % math.tau, None
    if (np.diff(azimuths) < 0).any():
        order = azimuths.argsort()
        azimuths, directions, ranks = azimuths[order], directions[order], np.empty_like(order)
        ranks[order] = np.arange(len(order))
    x, y, z = np.moveaxis(directions, -1, 0)
    level, z = np.maximum(np.sqrt(x * x + y * y), _TINY), np.where(abs(z) < _TINY, _TINY, z)
    sectors = np.append(np.arange(_SECTORS) * (math.tau / _SECTORS), math.inf)
    bands = np.split(z / level, range(_BAND, z.shape[1], _BAND), axis=1)
    fans = Fans(
        np.column_stack([np.cos(azimuths), np.sin(azimuths)]),
        (1 / level).astype(np.float32),
        (1 / z).astype(np.float32),
        azimuths.searchsorted(sectors),
        np.array([(band.min() - _SLACK, band.max() + _SLACK) for band in bands]),
    )
    return fans, ranks


@kernel
def unsigned(index: int) -> int:
    """An index that needs no test for a negative one, so that loops over it vectorise."""
    return np.uint64(index)  # type: ignore[return-value]


@kernel
def columns_towards(fans: Fans, x: float, y: float, radius: float) -> tuple[int, int]:
    """The first of the columns that may meet a circle, and how many there are. They wrap round."""
    columns, away = len(fans.headings), math.sqrt(x * x + y * y)
    if away <= 1.01 * radius:
        return 0, columns
    middle, half = math.atan2(y, x), math.asin(radius / away) + _TINY
    first = math.floor((middle - half) * (_SECTORS / math.tau)) % _SECTORS
    last = math.floor((middle + half) * (_SECTORS / math.tau)) % _SECTORS
    start, end = fans.first_in_sector[first], fans.first_in_sector[last + 1]
    return start, end - start + columns * (last < first)


@kernel
def rows_towards(fans: Fans, near: float, far: float, below: float, above: float) -> Rows:
    """The rows that may meet what lies between two level distances and two heights."""
    least, greatest = min(below / near, below / far), max(above / near, above / far)
    first = last = 0
    for band in range(len(fans.bands)):
        first += fans.bands[band, 1] < least
        last += fans.bands[band, 0] <= greatest
    return unsigned(_BAND * first), unsigned(min(_BAND * last, fans.secants.shape[1]))
