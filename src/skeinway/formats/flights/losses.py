"""What a conversion leaves out."""

import math
from collections.abc import Iterator

from skeinway.core.flights.flight import Flight
from skeinway.core.flights.mavlink import Autopilot
from skeinway.formats.flights.show.extras import extras_of
from skeinway.verify.waypoints.sequence import POSITIONED, find_autopilots


def dropped(flight: Flight, written: Flight) -> tuple[str, ...]:
    """In words, what a flight or its files hold and the one read back from an export does not."""
    extras = extras_of(flight)
    kept = {*_contents(written), *(extras_of(written).names if extras.names else ())}
    held = [*_contents(flight), *extras.names]
    unread = flight.source.unread if flight.source else ()
    return tuple(
        dict.fromkeys([*(each for each in held if each not in kept), *extras.lost, *unread])
    )


def _contents(flight: Flight) -> Iterator[str]:
    held = {
        "timing": flight.timed,
        "lights": flight.lights is not None,
        "cues": bool(flight.cues),
        "location": flight.origin is not None,
        "dates": bool(flight.epoch),
    }
    yield from (name for name, is_held in held.items() if is_held)
    yield from _mission_contents(flight)


def _mission_contents(flight: Flight) -> Iterator[str]:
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
