"""The world of a mission file: its maps, its own obstacles and its fence."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

from skeinway.core.errors import InputError
from skeinway.core.flight import Location
from skeinway.formats.layers import Zone
from skeinway.mission.interest import mission_area
from skeinway.mission.maps import atlas_of
from skeinway.mission.places import Origin, position, site
from skeinway.mission.schema import MissionFile, WorldSection
from skeinway.mission.sections import Section
from skeinway.mission.world_schema import BoxSection, CylinderSection, PrismSection, ZoneSection
from skeinway.world.obstacles import Box, Cylinder, Obstacle, Prism, as_zones
from skeinway.world.world import World

if TYPE_CHECKING:
    from skeinway.mission.atlas import Atlas


def atlas_for(mission: MissionFile, folder: Path) -> "Atlas | None":
    """None for a world with no map and no fence, which needs none of their libraries."""
    section = mission.world
    if not section.maps and section.keep_in is None:
        return None
    files = [entry.within(folder) for entry in section.maps]
    return atlas_of(files, _origin(section), area=mission_area(mission))


def world_for(section: WorldSection, atlas: "Atlas | None") -> World:
    ground = World(origin=_origin(section)) if atlas is None else atlas.ground
    obstacles = [
        _obstacle(entry.chosen, f"obstacle {number}", ground)
        for number, entry in enumerate(section.obstacles, start=1)
    ]
    bounds = [position(corner, ground) for corner in section.bounds or ()] or None
    if atlas is None:
        return World(obstacles, bounds, ground.origin)
    fences = [[_zone(section.keep_in, "the keep-in fence", ground)]] if section.keep_in else []
    return atlas.world(bounds, obstacles, fences)


def _origin(section: WorldSection) -> Location | None:
    return Location(section.origin.lat, section.origin.lon) if section.origin else None


def _obstacle(section: Section, label: str, world: World) -> Obstacle:
    match section:
        case BoxSection(name=name, clearance=clearance):
            lower, upper = position(section.min, world), position(section.max, world)
            return Box(lower, upper, f"{label} ({name or 'a box'})", clearance=clearance)
        case CylinderSection(name=name, clearance=clearance):
            base, label = position(section.base, world), f"{label} ({name or 'a cylinder'})"
            return Cylinder(base, section.radius, section.height, label, clearance=clearance)
        case PrismSection():
            return _prism(section, f"{label} ({section.name or 'a prism'})", world)
        case ZoneSection():
            from skeinway.mission.zones import standing  # Shapely is slow to import.

            zone = _zone(section, f"{label} ({section.name or 'a no-fly zone'})", world)
            return as_zones(standing([zone], world.terrain))[0]
    raise NotImplementedError(section)


def _prism(section: PrismSection, name: str, world: World) -> Obstacle:
    """As with a position, its heights are z with metres, and above the ground with degrees."""
    from shapely import Polygon

    from skeinway.mission.zones import standing

    outline = Polygon([site(corner, world) for corner in section.outline])
    if any(isinstance(corner, Origin) for corner in section.outline):
        zone = Zone(outline, section.bottom or 0.0, section.top, name, section.clearance)
        return standing([zone], world.terrain)[0]
    bottom = world.terrain.ground.lowest if section.bottom is None else section.bottom
    return Prism(outline, bottom, section.top, name, clearance=section.clearance)


def _zone(section: ZoneSection, name: str, world: World) -> Zone:
    from shapely import Point, Polygon

    if section.at is not None:
        shape: Point | Polygon = Point(site(section.at, world))
    elif not (shape := Polygon([site(corner, world) for corner in section.outline or ()])).is_valid:
        raise InputError(
            f"The outline of {name} crosses itself or encloses no area. "
            "List its corners in order around the edge."
        )
    top, radius = section.top or math.inf, section.radius or 0.0
    return Zone(shape, section.floor, top, name, section.clearance, radius)
