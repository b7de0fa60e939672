"""What a conversion leaves out."""

from collections.abc import Iterator

from skeinway.core.flights.flight import Flight
from skeinway.formats.flights.routes.conversion import mission_contents
from skeinway.formats.flights.show.extras import extras_of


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
    yield from mission_contents(flight)
