"""The moving obstacles of a mission file."""

from collections.abc import Sequence
from pathlib import Path

from skeinway.formats.flights.load import load_flight
from skeinway.formats.io.files import error_context, located
from skeinway.mission.schema.base import Section
from skeinway.mission.schema.moving import (
    MovingBox,
    MovingCylinder,
    MovingEntry,
    MovingPrism,
    MovingSphere,
    ShowSection,
    TrackedSection,
)
from skeinway.mission.schema.positions import position
from skeinway.world.dynamic.obstacles import Moving, MovingObstacle, OtherShow, Shape, Sphere
from skeinway.world.obstacles import Box, Cylinder, Prism
from skeinway.world.world import World


def with_moving_entries(world: World, entries: Sequence[MovingEntry], folder: Path) -> World:
    if not entries:
        return world
    return world.with_moving(
        _obstacle(entry.chosen, f"moving obstacle {number}", world, folder)
        for number, entry in enumerate(entries, start=1)
    )


def _obstacle(section: Section, label: str, world: World, folder: Path) -> MovingObstacle:
    if isinstance(section, ShowSection):
        name = f"{label} ({section.name or Path(section.file[0]).name})"
        files = [located(folder, file) for file in section.file]
        with error_context(f"In {label}: "):
            flight = load_flight(*files, origin=world.origin)
        return OtherShow(flight, section.start, name, clearance=section.clearance)
    assert isinstance(section, TrackedSection)
    name = (
        f"{label} ({section.name or 'a ' + type(section).__name__.removeprefix('Moving').lower()})"
    )
    times = [point.time for point in section.track]
    points = [position(point.at, world) for point in section.track]
    shape = _shape(section, name)
    return Moving(shape, times, points, name, repeat=section.repeat, clearance=section.clearance)


def _shape(section: TrackedSection, name: str) -> Shape:
    """A sphere is centred on its track, and the others stand on it."""
    match section:
        case MovingSphere():
            return Sphere(section.radius)
        case MovingBox(size=(east, north, up)):
            return Box((-east / 2, -north / 2, 0.0), (east / 2, north / 2, up), name)
        case MovingCylinder():
            return Cylinder((0.0, 0.0, 0.0), section.radius, section.height, name)
        case MovingPrism():
            from shapely import Polygon  # It is slow to import.

            return Prism(Polygon(section.outline), 0.0, section.height, name)
    raise NotImplementedError(section)
