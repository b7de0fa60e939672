"""What a mission file says of where and with what a flight is flown, for judging any flight."""

from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import Field

from skeinway.core.vehicle import Vehicle
from skeinway.mission import schema
from skeinway.mission.loading import read_mission
from skeinway.mission.moving import with_moving_entries
from skeinway.mission.step_schema import FleetSection, StepEntry
from skeinway.mission.worlds import atlas_for, world_for
from skeinway.world.world import World


class _SiteFile(schema.MissionFile):
    fleet: FleetSection | None = None  # type: ignore[assignment]
    steps: Annotated[list[StepEntry], Field(max_length=schema.MAX_STEPS, default_factory=list)]


class Site(NamedTuple):
    world: World
    stated_limits: dict[str, float]
    vehicle: Vehicle | None
    """None where the file names none."""


def load_site(file: Path) -> Site:
    """Read a mission file, which need have no `fleet` and no `steps`."""
    written = read_mission(file, _SiteFile)
    world = world_for(written.world, atlas_for(written, file.parent))
    return Site(
        with_moving_entries(world, written.world.moving, file.parent),
        dict(written.limits or {}),
        written.vehicle.within(file.parent) if written.vehicle else None,
    )
