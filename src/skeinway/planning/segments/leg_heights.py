"""How high a leg stays over a terrain, which leaves out trees, wires and much else."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import NoFlightError, NoRouteError
from skeinway.core.flights.arrays import FlightArrays
from skeinway.formats.maps.assumptions import described
from skeinway.verify.scans.altitude import Altimeter, scan_altitude
from skeinway.verify.scans.branch_and_bound import new_record, peak
from skeinway.world.ground.pads import bare_of
from skeinway.world.world import World

_Planned = TypeVar("_Planned")

_VOIDS = "blocked_cells", "zeros_as_no_data"
_GIVE = 0.25
"""Metres by which a leg may sink below its lower end, so that its ends need no climb."""
_HEADROOM = 10.0
"""Metres beneath the ceiling that stay open, to follow the ground in; or a quarter of the range."""
_SHARES = 1.0, 0.75, 0.5, 0.25
"""Of the way from the minimum altitude to the lower end."""
_STRAIGHT_SHARE = 0.9
"""Of its floor. A change of shape that keeps so much stays straight, which is far quicker."""


def leg_floors(world: World, ends: Sequence[Floats], lowest: float, highest: float) -> list[float]:
    """The least altitudes to try for a leg, from that of its lower end down to `lowest`.

    Each end is a formation's slots, (n, 3), and is as high as its underside.
    """
    terrain = bare_of(world.terrain)
    if terrain.is_flat:
        return [lowest]
    height = min(float(np.min(end[:, 2].min() - terrain.under(end))) for end in ends)
    headroom = min(_HEADROOM, (highest - lowest) / 4)
    span = min(height - _GIVE, highest - headroom) - lowest
    return [*(lowest + share * span for share in _SHARES if share * span > _GIVE), lowest]


def stays_high(world: World, starts: Floats, ends: Floats, floors: Sequence[float]) -> bool:
    """Whether straight lines between points, (n, 3), keep nearly to the first of a leg's floors."""
    if len(floors) == 1:
        return True
    lines = starts[:, None] + (ends - starts)[:, None] * np.linspace(0.0, 1.0, 4)[:, None]
    tracks = FlightArrays(np.tile([0.0, 1.0], (len(lines), 1)), lines, np.arange(len(lines) + 1))
    ledger = new_record(math.inf, 1, lists_episodes=False)
    scan_altitude(tracks, Altimeter(world.terrain.ground, -1.0), ledger, 0, len(lines))
    return -peak(ledger) >= _STRAIGHT_SHARE * floors[0]


def plan_highest(
    world: World, floors: Sequence[float], plan: Callable[[float], _Planned]
) -> _Planned:
    """What `plan` gives for the first of the floors that allows a flight.

    A refusal tells of the cells with no data, which the user may not know to be in the way.
    """
    for floor in floors[:-1]:
        with suppress(NoFlightError):
            return plan(floor)
    try:
        return plan(floors[-1])
    except NoRouteError as error:
        voids = {name: world.assumptions[name] for name in _VOIDS if name in world.assumptions}
        error.args = (" ".join([str(error), *described(voids)]),)
        raise
