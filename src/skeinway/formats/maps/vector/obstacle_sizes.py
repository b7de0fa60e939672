"""How high and how wide an obstacle is that a map gives as a point or a line."""

import math

from skeinway.formats.maps.vector.features import Tags
from skeinway.formats.maps.vector.heights import Settings, VerticalLimits, stated_heights
from skeinway.formats.maps.vector.lengths import Keys
from skeinway.formats.maps.vector.vocabulary import OBSTACLES
from skeinway.formats.maps.vector.zone_limits import radius_of

FARTHEST_REACH = 200.0
"""Metres, past the usual margin, from which the guy wires of a mast may reach in."""

_GUYS = 0.7
"""How far guy wires are anchored from a mast, as a share of its height."""
_WIDTHS = Keys("width estwidth diameter")
_CROWNS = Keys("diametercrown crowndiameter")
_ROTORS = Keys("rotordiameter")
_HUBS = Keys("heighthub hubheight")
_STREAM_REACH, _RIVER_REACH = 1.0, 10.0


def obstacle_size(
    name: str, tags: Tags, settings: Settings, *, is_area: bool
) -> tuple[VerticalLimits, float]:
    """Its heights, and the metres that it takes up round its shape. `name` is its class."""
    heights = _heights(name, tags, settings)
    reach = radius_of(tags, settings)
    if name == "wind_turbine":  # Its stated height may be the hub's.
        blade = _half(tags, _ROTORS) or OBSTACLES[name].reach
        hub = 2 * _half(tags, _HUBS)
        top, top_amsl = max(heights.top, hub) + blade, heights.top_amsl + blade
        return VerticalLimits(0.0, top, top_amsl=top_amsl), reach or blade
    if reach or is_area:
        return heights, reach
    if name == "tree":  # Its `diameter` is the trunk's.
        return heights, _half(tags, _CROWNS) or OBSTACLES[name].reach
    guys = _GUYS * heights.top if name == "guyed_mast" and math.isfinite(heights.top) else 0.0
    return heights, max(OBSTACLES[name].reach, _half(tags, _WIDTHS), guys)


def _heights(name: str, tags: Tags, settings: Settings) -> VerticalLimits:
    """All is blocked beneath it: wires sag, and bridges have piers."""
    if "roof" in str(tags.get("location", "")):  # Its height counts from a roof of unknown height.
        settings.assumptions["rooftop_obstacles"] += 1
        return VerticalLimits(0.0, math.inf)
    if stated := stated_heights(tags, settings):
        return stated._replace(floor=0.0)
    given = (settings.file.obstacle_heights or {}).get(name)
    settings.assumptions[f"{'no_height' if given is None else 'given_height'}:{name}"] += 1
    return VerticalLimits(0.0, given or OBSTACLES[name].tallest)


def water_reach(tags: Tags) -> float:
    """Metres of water on each side of a line."""
    is_river = any(value in ("river", "canal") for value in tags.values())
    return _half(tags, _WIDTHS) or (_RIVER_REACH if is_river else _STREAM_REACH)


def _half(tags: Tags, keys: Keys) -> float:
    lengths = [length for each in keys.read(tags, (1.0,)) for length in each.metres]
    return max([0.0, *filter(math.isfinite, lengths)]) / 2
