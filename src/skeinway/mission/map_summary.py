"""What `skeinway map` says of a world."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Location
from skeinway.formats.maps.area import AreaOfInterest
from skeinway.maps.merge import MapSet
from skeinway.mission.load import read_mission
from skeinway.mission.load_maps import map_files, read_maps
from skeinway.mission.load_world import read_mission_maps, world_for
from skeinway.report.scene.zone_shapes import WATER, ZoneRegion, is_region, regions_of, solid_things
from skeinway.world.geodesy import to_geographic
from skeinway.world.geometry.convex_pieces import TOP
from skeinway.world.world import World

_SNIFF = 1 << 16
_ROS_KEY = re.compile(rb"^[^\w\s#]*resolution\W*:", re.MULTILINE)


def summarise_maps(
    paths: Sequence[Path],
    origin: Location | None,
    options: Mapping[str, Any],
    radius: float | None = None,
) -> tuple[World, dict[str, Any]]:
    """The world of some maps or of one mission, and its description.

    With a `radius`, a large map is read only that far from the origin.
    """
    if not any(map(_is_mission, paths)):
        corners = np.array([[-1.0, -1.0], [1.0, 1.0]]) * (radius or 0.0)
        area = AreaOfInterest(corners, is_bounded=True) if radius else None
        maps = read_maps(map_files(paths, options), origin, area=area)
        return (world := maps.world(is_preview=True)), _description(world, maps)
    if len(paths) > 1 or options or origin or radius:
        raise InputError("Give a mission alone. Further maps and their options go in it.")
    mission = read_mission(paths[0])
    named = read_mission_maps(mission, paths[0].parent)
    return (world := world_for(mission.world, named)), _description(world, named)


def _is_mission(path: Path) -> bool:
    """A mission in JSON has a `fleet`, and has none of the `type` that maps in JSON have.

    One in YAML has no `resolution` at its top level, as a ROS map has.
    """
    is_yaml = path.suffix.lower() in (".yaml", ".yml")
    if not ((is_yaml or path.suffix.lower() == ".json") and path.is_file()):
        return is_yaml
    with path.open("rb") as stream:
        start = stream.read(_SNIFF).replace(b"\0", b"")  # Which leaves the letters of UTF-16.
    if is_yaml:
        return not _ROS_KEY.search(start)
    return b'"type"' not in start and (b'"fleet"' in start or b'"world"' in start)


def _description(world: World, maps: MapSet | None) -> dict[str, Any]:
    ground, origin = world.terrain.ground, world.origin
    sizes = solid_things(world).sizes
    files = [
        {
            "file": str(placed.file.path),
            "format": placed.layer.format,
            "kind": placed.layer.kind,
            "coordinate_system": placed.georef.system,
            "height_unit_m": placed.georef.z_scale,
            "counts": {name: count for name, count in placed.layer.counts.items() if count},
            "harmless": placed.layer.harmless,
            "read_in_part": placed.layer.part is not None,
        }
        for placed in (maps.layers if maps else ())
    ]
    tops = sizes[:, TOP]
    return {
        "maps": files,
        "origin": None if origin is None else {"lat": origin.lat, "lon": origin.lon},
        "elevation_m": None if world.elevation is None else round(world.elevation, 2),
        "bounds_m": None if world.bounds is None else _plain(world.bounds),
        "bounds_degrees": _degrees(world),
        "ground_m": _plain([ground.lowest, ground.highest]),
        "highest_obstacle_m": _plain(tops[np.isfinite(tops)].max(initial=-np.inf)),
        "obstacles": sum(not is_region(each) for each in world.obstacles),
        "pieces": len(sizes),
        "zones": [_zone(each, world) for each in regions_of(world) if each.kind != WATER],
        "waters": len(world.water),
        "assumptions": world.assumptions,
    }


def _zone(region: ZoneRegion, world: World) -> dict[str, Any]:
    """Its limits as z. A fence's own are those of its top and its floor."""
    limits = [max(region.bottom, world.terrain.ground.lowest), region.top]
    return {"name": region.name, "kind": region.kind.lower(), "z_m": _plain(limits)}


def _plain(values: Any) -> Any:
    """To the centimetre, with None for what is not finite."""
    array = np.round(values, 2) + 0.0
    return np.where(np.isfinite(array), array, np.array(None)).tolist()


def _degrees(world: World) -> dict[str, float] | None:
    """Where the middles of the bounds' four sides are."""
    if world.origin is None or world.bounds is None:
        return None
    (west, south, _), (east, north, _) = world.bounds
    x, y = (west + east) / 2, (south + north) / 2
    lon, lat = np.round(to_geographic(world.origin, [west, east, x, x], [y, y, south, north]), 6)
    return {"south": lat[2], "west": lon[0], "north": lat[3], "east": lon[1]}
