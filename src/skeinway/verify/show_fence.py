"""A Skybrush show's own geofence, which its drones must not touch."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from skeinway.core.flights.arrays import FlightArrays
from skeinway.core.flights.flight import Flight
from skeinway.core.flights.source import NOWHERE
from skeinway.core.limits import Limits
from skeinway.verify.rules import Rule, clearance_rules
from skeinway.verify.scans.branch_and_bound import NOBODY, BoundRecord


def fence_rules(
    flight: Flight, arrays: FlightArrays, limits: Limits, rounding: float
) -> Iterator[Rule]:
    """For each show with a fence, a rule for the drones of that show."""
    source = flight.source
    if source is None or not any(show.fence for show in source.shows):
        return
    from skeinway.verify.waypoints.geofence import fenced_world  # Shapely is slow to import.

    for show in source.shows:
        origin = flight.origin if show.location and flight.origin else NOWHERE
        fenced = fenced_world(show.fence, origin, arrays.controls)
        drones = [at for at, each in enumerate(source.show_drones) if each and each.file is show]
        for rule in clearance_rules(arrays, fenced, replace(limits, clearance=0.0), rounding):
            yield rule._replace(scan_all=partial(_scan_drones, rule, drones), is_measure=False)


def _scan_drones(rule: Rule, drones: Sequence[int], record: BoundRecord) -> None:
    for drone in drones:
        rule.scan_one(record, (drone, NOBODY))
