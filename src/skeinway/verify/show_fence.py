"""A Skybrush show's own geofence, which its drones must not touch."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from skeinway.core.flights.arrays import FlightArrays
from skeinway.core.flights.flight import Flight
from skeinway.core.flights.source import NOWHERE
from skeinway.core.limits import Limits
from skeinway.verify.rules import Rule, clearance_rules
from skeinway.verify.scans.branch_and_bound import NOBODY, BoundRecord
from skeinway.world.world import World


def fence_rules(
    flight: Flight, tracks: FlightArrays, limits: Limits, rounding: float
) -> Iterator[Rule]:
    """For each show with a fence, a rule for the drones of that show."""
    source = flight.source
    if source is None or not any(show.fence for show in source.shows):
        return
    from skeinway.verify.waypoints.geofence import fence_obstacles  # Shapely is slow to import.

    reach = np.array([tracks.controls.min(axis=(0, 1)), tracks.controls.max(axis=(0, 1))])
    for show in source.shows:
        origin = flight.origin if show.location and flight.origin else NOWHERE
        fenced = World(fence_obstacles(show.fence, origin, reach))
        drones = [at for at, each in enumerate(source.show_drones) if each and each.file is show]
        for rule in clearance_rules(tracks, fenced, replace(limits, clearance=0.0), rounding):
            yield rule._replace(survey=partial(_survey, rule, drones), is_measure=False)


def _survey(rule: Rule, drones: Sequence[int], ledger: BoundRecord) -> None:
    for drone in drones:
        rule.trace(ledger, (drone, NOBODY))
