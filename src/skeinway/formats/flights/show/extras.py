"""What a show holds that no flight does: music, yaw, pyro, cameras, a geofence, and any other key.

They are taken from the show's own bytes when it is converted, and never interpreted.
"""

import base64
import posixpath
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Flight
from skeinway.core.flights.source import ShowFile
from skeinway.formats.flights.show.archive import Archive, Node
from skeinway.formats.flights.show.documents import (
    SHOW,
    Asset,
    open_archive,
    open_bare,
    parse_document,
    plain_value,
)
from skeinway.formats.flights.show.light_programs import has_pyro
from skeinway.formats.flights.show.validation import is_known_limit
from skeinway.formats.io.zip import Zip, member_names

Keys: TypeAlias = tuple[str, ...]
Values: TypeAlias = dict[Keys, Any]

_SECTIONS: dict[Keys, tuple[str, ...]] = {
    (): ("version",),
    ("meta",): ("skeinway", "title"),
    ("environment",): ("type", "location"),
    ("settings",): ("cues",),
    ("settings", "validation"): (),
    ("swarm",): ("drones",),
}
"""The objects that we write, each with the keys in it that a flight holds."""
_OF_A_DRONE = ("name", "trajectory", "lights", "home", "landAt")
_IN_SHOW_AXES = ("cameras", "geofence", "yawControl", "rthPlan")
_OF_WHOLE_SHOW = (("settings", "geofence"), ("meta", "segments"))
_WORDS = {
    "media": "music",
    "yawControl": "yaw",
    "rthPlan": "return-to-home plans",
    "lights": "pyro commands in light programs",
}


@dataclass
class Extras:
    """Of the shows that a flight was read from. The first of them gives the axes."""

    show: Values = field(default_factory=dict)
    """By their keys from the top of `show.json`."""
    drones: dict[int, Values] = field(default_factory=dict)
    """By their keys in a drone's settings."""
    lost: list[str] = field(default_factory=list)
    """In words, those that cannot be read, or that cannot stand with another show's."""

    @property
    def names(self) -> list[str]:
        """In words, those that someone would miss: all but labels and limits."""
        keys = [*self.show, *(each for drone in self.drones.values() for each in drone)]
        missed = (each for each in keys if each[0] != "meta" and "validation" not in each)
        return list(dict.fromkeys(map(_in_words, missed)))


def _in_words(keys: Keys) -> str:
    return _WORDS.get(keys[-1], keys[-1])


def extras_of(flight: Flight) -> Extras:
    extras = Extras()
    drones = flight.source.show_drones if flight.source else ()
    files = flight.source.shows if flight.source else ()
    wholes = []
    for file in files:
        is_aligned = (file.location, file.offset) == (files[0].location, files[0].offset)
        reader = _Reader(file, flight.duration, () if is_aligned else _IN_SHOW_AXES, extras.lost)
        wholes.append(dict(reader.show()))
        for number, drone in enumerate(drones):
            if drone and drone.file is file and (own := dict(reader.drone(drone.number))):
                extras.drones[number] = own
    for whole in wholes:
        for keys, value in whole.items():
            is_shared = all(drones) and all(other.get(keys) == value for other in wholes)
            is_partial = keys in _OF_WHOLE_SHOW and not is_shared
            if (is_partial or extras.show.setdefault(keys, value) != value) and keys[0] != "meta":
                extras.lost.append(f"{_in_words(keys)} (the files differ in it)")
    return extras


def title_of_show(flight: Flight) -> str | None:
    if flight.source is None or not flight.source.shows:
        return None
    archive = _opened(flight.source.shows[0])
    title = archive.child(archive.root(SHOW), "meta", "title").value
    return title if isinstance(title, str) else None


def _opened(file: ShowFile) -> Archive:
    if file.data.lstrip().startswith(b"{"):
        return open_bare(parse_document(file.data, "it"), file.data)
    return open_archive(Zip(file.data), with_assets=True)


class _Reader:
    def __init__(
        self, file: ShowFile, duration: float, barred: Collection[str], lost: list[str]
    ) -> None:
        self._duration, self._barred, self._lost = duration, barred, lost
        self._archive = _opened(file)
        self._root = self._archive.root(SHOW)
        self._drones = self._archive.child(self._root, "swarm", "drones")

    def show(self) -> Iterator[tuple[Keys, Any]]:
        derived = self._archive.child(self._root, "meta", "skeinway", "derived").value
        for path, held in _SECTIONS.items():
            section = self._archive.child(self._root, *path)
            for key in section.value or ():
                is_derived = isinstance(derived, list) and key in derived
                is_limit = path[-1:] == ("validation",) and is_known_limit(key)
                if not (key in held or (*path, key) in _SECTIONS or is_limit or is_derived):
                    yield from self._value(section, (*path, key))

    def drone(self, number: int) -> Iterator[tuple[Keys, Any]]:
        entry = self._archive.follow(Node(self._drones.value[number], self._drones.member))
        settings = self._archive.child(entry, "settings")
        for key in settings.value:
            if key not in _OF_A_DRONE:
                yield from self._value(settings, (key,))
        program = self._archive.child(settings, "lights", "data").value
        if program is not None and has_pyro(base64.b64decode(str(program)), self._duration):
            yield from self._value(settings, ("lights",))

    def _value(self, holder: Node, keys: Keys) -> Iterator[tuple[Keys, Any]]:
        try:
            value = plain_value(self._archive, self._archive.child(holder, keys[-1]))
        except InputError as error:
            self._lost.append(f"{_in_words(keys)} ({str(error).split('. ')[0].rstrip('.')})")
            return
        if value in (None, {}, []):
            return
        if keys[-1] in self._barred:
            self._lost.append(f"{_in_words(keys)} (the files differ in their location)")
        else:
            yield keys, value


def insert(document: dict[str, Any], values: Values, assets: dict[Asset, str]) -> None:
    """Put values into a document. `assets` gains the member's name for each that they refer to."""

    def referring(value: Any) -> Any:
        if isinstance(value, Asset):
            if value not in assets:
                # Skybrush fails on a member whose name is not ASCII.
                name = posixpath.basename(value.name).encode("ascii", "replace").decode()
                (name,) = member_names([name[-40:].replace(" ", "_")], "")
                assets[value] = f"assets/{len(assets)}/{name}" if assets else f"assets/{name}"
            return {"$ref": f"./{assets[value]}"}
        if isinstance(value, dict):
            return {key: referring(each) for key, each in value.items()}
        return list(map(referring, value)) if isinstance(value, list) else value

    for (*path, key), value in values.items():
        holder = document
        for step in path:
            holder = holder.setdefault(step, {})
        holder[key] = referring(value)
