"""A mission that was read from one file, as another format holds it."""

import math
from collections.abc import Iterator

from skeinway.core.flights.flight import Flight
from skeinway.core.flights.mavlink import Autopilot, Command, Item, WaypointMission
from skeinway.verify.waypoints.sequence import POSITIONED, find_autopilots


def renumber_items(mission: WaypointMission) -> WaypointMission:
    """The mission with its items numbered from 1, and its jumps to match."""
    numbers: dict[float, int] = {}
    for number, item in enumerate(mission.items, start=1):
        numbers.setdefault(item.number, number)

    def renumber(number: int, item: Item) -> Item:
        target, *others = item.params
        if item.command == Command.JUMP:
            target = numbers.get(target, target)
        return item._replace(number=number, params=[target, *others])

    return mission._replace(items=[renumber(*each) for each in enumerate(mission.items, start=1)])


def name_autopilot(mission: WaypointMission) -> WaypointMission:
    """The mission, which names its autopilot if only one can fly it."""
    first, *others = find_autopilots(mission)
    return mission if others else mission._replace(autopilot=first)


def mission_contents(flight: Flight) -> Iterator[str]:
    """In words, what a flight's missions hold that not every format has a place for."""
    for mission in filter(None, flight.source.missions if flight.source else ()):
        autopilots = find_autopilots(mission)
        entries = mission.plan["mission"]["items"] if mission.plan else []
        headings = (item.params[3] for item in mission.items if item.command in POSITIONED)
        held = {
            "mission commands, speeds and holds": True,
            "geofence": bool(mission.fence),
            "rally points": bool(mission.rally_points),
            "survey settings": any(entry.get("type") == "ComplexItem" for entry in entries),
            "firmware type": len(autopilots) == 1,
            "unset headings, which become north on PX4": (
                Autopilot.PX4 in autopilots and any(map(math.isnan, headings))
            ),
        }
        yield from (name for name, is_held in held.items() if is_held)
