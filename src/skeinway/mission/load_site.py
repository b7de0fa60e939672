"""What a mission file says of where and with what a flight is flown, for judging any flight."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field

from skeinway.core.flights.flight import Flight, Location
from skeinway.core.limits import Limits
from skeinway.core.vehicle import Vehicle
from skeinway.mission.load import fleet_layout, read_mission
from skeinway.mission.load_moving import with_moving_entries
from skeinway.mission.load_world import read_mission_maps, world_for
from skeinway.mission.pads import world_with_pads
from skeinway.mission.schema import root as schema
from skeinway.mission.schema.positions import position
from skeinway.mission.schema.steps import FleetSection, StepEntry
from skeinway.world.world import World


class _SiteFile(schema.MissionFile):
    fleet: FleetSection | None = None  # type: ignore[assignment]
    steps: Annotated[list[StepEntry], Field(max_length=schema.MAX_STEPS, default_factory=list)]


class Site(NamedTuple):
    world: World
    stated_limits: dict[str, float]
    vehicle: Vehicle | None
    """None where the file names none."""


def load_site(file: Path, flight_round: Callable[[Location], Flight] | None = None) -> Site:
    """Read a mission file, which need have no `fleet` and no `steps`. Its pads count."""
    written = read_mission(file, _SiteFile)
    world = world_for(written.world, read_mission_maps(written, file.parent, flight_round))
    moves = [step for step in written.steps if step.hold is None and step.light is None]
    if written.fleet is not None and moves and moves[0].takeoff is not None:
        fleet = fleet_layout(written.fleet, file.parent, Limits(**written.limits or {}))
        world = world_with_pads(world, position(written.fleet.at, world), fleet.offsets)
    return Site(
        with_moving_entries(world, written.world.moving, file.parent),
        dict(written.limits or {}),
        written.vehicle.within(file.parent) if written.vehicle else None,
    )
