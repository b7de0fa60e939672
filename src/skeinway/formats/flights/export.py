"""Exports: a flight as the files of a format, read back and checked as their consumer flies them.

The writers are imported only when called for, since planning needs none of them.
"""

from typing import TYPE_CHECKING

from skeinway.formats.flights.export_files import Export, require_format

if TYPE_CHECKING:
    from skeinway.core.flights.flight import Flight
    from skeinway.core.limits import Limits
    from skeinway.core.vehicle import VehicleLike
    from skeinway.world.world import World


def export(
    flight: "Flight",
    format: str,
    limits: "Limits | None" = None,
    world: "World | None" = None,
    *,
    title: str | None = None,
    drone: str | None = None,
    vehicle: "VehicleLike | None" = None,
) -> Export:
    """A flight as the files of one of `FORMATS`, which have been read back and verified.

    Without `limits`, those that the flight declares apply. `drone` picks one by its name, by its
    number from 1, or as "leader": the drone that keeps nearest to the middle of the fleet.
    Without a `title`, a show keeps its own.
    `vehicle` is what flies the files; by default the one that the flight names.

    Raises NoFlightError if the flight breaks a limit, or cannot keep them all within the format's
    capacity, and InputError if the format cannot hold such a flight at all.
    """
    from skeinway.core.vehicle import flown_by
    from skeinway.formats.flights.verified_export import verified_files

    flight = flown_by(flight, vehicle)
    return verified_files(flight, require_format(format), limits, world, title, drone)
