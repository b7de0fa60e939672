"""The world of a mission file: its maps, its own obstacles and its fence."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import BaseModel

from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Flight, Location
from skeinway.formats.maps.area import AreaOfInterest, flight_area
from skeinway.formats.maps.layer import Zone
from skeinway.mission.load_maps import read_maps
from skeinway.mission.schema.base import Section
from skeinway.mission.schema.positions import Origin, Place, position, site
from skeinway.mission.schema.root import MissionFile, WorldSection
from skeinway.mission.schema.world import (
    BoxSection,
    CylinderSection,
    PrismSection,
    UprightSection,
    ZoneSection,
)
from skeinway.world.ground.buried_obstacles import Upright, stand_on_ground, z_range
from skeinway.world.obstacles import Box, Cylinder, Obstacle, Prism, as_zones
from skeinway.world.world import World

if TYPE_CHECKING:
    from skeinway.maps.merge import MapSet
_POSITION_KEYS = ("at", "to", "via", "goals")


def read_mission_maps(
    mission: MissionFile, folder: Path, flight_round: Callable[[Location], Flight] | None = None
) -> "MapSet | None":
    """None for a world with no map and no fence, which needs none of their libraries.

    `flight_round` gives a flight round an origin. It stands for a mission with no positions.
    """
    section = mission.world
    if not section.maps and section.keep_in is None:
        return None
    files = [entry.within(folder) for entry in section.maps]
    origin, area = _origin(section), mission_area(mission)
    if area is None and files and origin and flight_round:
        area = flight_area(flight_round(origin), (mission.limits or {}).get("clearance", 0.0))
    return read_maps(files, origin, area=area)


def world_for(section: WorldSection, maps: "MapSet | None") -> World:
    ground = World(origin=_origin(section)) if maps is None else maps.ground
    obstacles = [
        _placed(entry.chosen, f"obstacle {number}", ground, maps)
        for number, entry in enumerate(section.obstacles, start=1)
    ]
    bounds = [position(corner, ground) for corner in section.bounds or ()] or None
    pads = [position(pad, ground) for pad in section.pads]
    if maps is None:
        return World(obstacles, bounds, ground.origin, pads=pads)
    fences = [[_zone(section.keep_in, "the keep-in fence", ground)]] if section.keep_in else []
    return maps.world(bounds, obstacles, fences, pads)


def _origin(section: WorldSection) -> Location | None:
    return Location(section.origin.lat, section.origin.lon) if section.origin else None


def _placed(section: Section, label: str, ground: World, maps: "MapSet | None") -> Obstacle:
    """With `on_ground`, each z and `alt` of an obstacle is a height above the terrain."""
    if maps is None or not isinstance(section, UprightSection) or section.on_ground is False:
        return _obstacle(section, label, ground)
    as_written = _obstacle(section, label, World(origin=ground.origin))
    assert isinstance(as_written, Upright)
    if section.on_ground:
        return stand_on_ground(as_written, ground.terrain)
    is_in_degrees = any(isinstance(place, Origin) for place in _places(section))
    if is_in_degrees or z_range(as_written)[0] != 0:
        return _obstacle(section, label, ground)
    return maps.from_zero_or_the_ground(as_written)


def _places(section: Section) -> list[object]:
    return [
        each for _, value in section for each in (value if isinstance(value, list) else [value])
    ]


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
            from skeinway.maps.zones import extrude_zones  # Shapely is slow to import.

            zone = _zone(section, f"{label} ({section.name or 'a no-fly zone'})", world)
            return as_zones(extrude_zones([zone], world.terrain))[0]
    raise NotImplementedError(section)


def _prism(section: PrismSection, name: str, world: World) -> Obstacle:
    """As with a position, its heights are z with metres, and above the ground with degrees."""
    from shapely import Polygon

    from skeinway.maps.zones import extrude_zones

    outline = Polygon([site(corner, world) for corner in section.outline])
    if any(isinstance(corner, Origin) for corner in section.outline):
        zone = Zone(outline, section.bottom or 0.0, section.top, name, section.clearance)
        return extrude_zones([zone], world.terrain)[0]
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


def mission_area(mission: MissionFile) -> AreaOfInterest | None:
    """The bounds, or else the positions of the fleet and the steps. None if there are neither."""
    world, visited = mission.world, list(_positions([mission.fleet, mission.steps]))
    if not (places := world.bounds or visited):
        return None
    metres = [place[:2] for place in places if not isinstance(place, Origin)]
    degrees = [(place.lon, place.lat) for place in places if isinstance(place, Origin)]
    is_in_degrees = all(isinstance(place, Origin) for place in [*visited, *places])
    has_own = world.obstacles or world.moving or world.keep_in
    return AreaOfInterest(
        np.array(metres, np.float64).reshape(-1, 2),
        np.array(degrees, np.float64).reshape(-1, 2),
        is_bounded=world.bounds is not None,
        is_origin_free=is_in_degrees and not has_own,
        clearance=(mission.limits or {}).get("clearance", 0.0),
    )


def _positions(value: Any, *, is_position: bool = False) -> Iterator[Place]:
    """All that stand under one of the keys for a position, at any depth."""
    if is_position and isinstance(value, Origin | tuple):
        yield value  # type: ignore[misc]
    elif isinstance(value, BaseModel):
        for key, member in value:
            yield from _positions(member, is_position=key in _POSITION_KEYS)
    elif isinstance(value, list):
        for member in value:
            yield from _positions(member, is_position=is_position)
