"""Lengths as maps and people write them: with a unit in the value, in the key or beside it."""

import re
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from skeinway.core.errors import InputError
from skeinway.formats.maps.vector.features import Tags

Units: TypeAlias = tuple[float, ...]
"""The metres that a bare number may stand for. With several, the stricter reading counts."""

FOOT = 0.3048
GROUND, SEA, ELLIPSOID = "ground", "sea", "ellipsoid"

_INCH = 0.0254
_SPELLINGS = {
    1.0: "m meter meters metre metres",
    0.01: "cm centimeter centimeters centimetre centimetres",
    1000.0: "km kilometer kilometers kilometre kilometres",
    FOOT: "ft foot feet ' ′",  # noqa: RUF001
    3 * FOOT: "yd yard yards",
    5280 * FOOT: "mi mile miles",
    1852.0: "nm nmi nauticalmile nauticalmiles",
}
UNITS = {word: metres for metres, words in _SPELLINGS.items() for word in words.split()}
REFERENCES = {
    **dict.fromkeys(("agl", "gnd", "sfc", "asfc", "ground", "surface", "hei"), GROUND),
    **dict.fromkeys(("amsl", "msl", "asl", "alt", "sea"), SEA),
    **dict.fromkeys(("wgs84", "w84", "hae"), ELLIPSOID),
}
"""With the codes of ED-269, ED-318, AIXM and the FAA."""

# Three digits after a comma may be thousands or thousandths, so they do not match.
_LENGTH = re.compile(
    r"(?P<number>\d+,\d\d?|\d*\.?\d+(?:e[+-]?\d+)?) ?"
    r"(?P<unit>[a-z ]*?|['′])\.?(?: ?(?P<inches>\d+) ?(?:\"|″|in))?"  # noqa: RUF001
)
_REFERENCE = re.compile(r"(.*?) ?\(?(agl|gnd|a?sfc|a?msl|asl|wgs84)\)?")
_SUFFIXES = "ft|feet|meters|metres|m|km|nm|agl|amsl|msl|asl|limit|value|val|altitude|alt"
_LONGEST_TEXT = 100


class Stated(NamedTuple):
    """A length under one key."""

    key: str
    metres: tuple[float, ...]
    """Every reading of it; none if it is unreadable."""
    reference: str | None
    """What a height counts from, if its key or its value says."""


class Keys:
    """Keys for one quantity, in any punctuation and with suffixes such as `_ft` and `_amsl`."""

    def __init__(self, stems: str) -> None:
        self._pattern = re.compile(f"(?:{'|'.join(stems.split())})((?:{_SUFFIXES}){{0,3}})")
        self.suffixes = lru_cache(maxsize=4096)(self._suffixes)

    def _suffixes(self, key: str) -> list[str] | None:
        match = self._pattern.fullmatch(squeezed(key))
        return match and re.findall(_SUFFIXES, match[1].replace("msl", "amsl"))

    def among(self, tags: Tags) -> list[str]:
        return [key for key in tags if self.suffixes(key) is not None]

    def read(self, tags: Tags, units: Units) -> list[Stated]:
        return [
            read_length(key, tags[key], units, suffixes)
            for key in tags
            if (suffixes := self.suffixes(key)) is not None
        ]


@lru_cache(maxsize=4096)
def squeezed(word: str) -> str:
    """Only its letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", word.lower())


def read_length(key: str, value: object, units: Units, suffixes: list[str] | None = None) -> Stated:
    """A unit or a reference in the value counts before one in the key's suffixes."""
    reference = None
    for suffix in suffixes or ():
        units = (UNITS[suffix],) if suffix in UNITS else units
        reference = reference if suffix in ("alt", "hei") else REFERENCES.get(suffix, reference)
    metres, own = _parse(str(value), units)
    return Stated(key, metres, own or reference)


@lru_cache(maxsize=4096)
def _parse(text: str, units: Units) -> tuple[tuple[float, ...], str | None]:
    """The metres in a list or a range, of which all or none are readable; and the reference."""
    if len(text) > _LONGEST_TEXT:
        return (), None
    text, reference = " ".join(text.lower().split()), None
    if match := _REFERENCE.fullmatch(text):
        text, reference = match[1] or "0", REFERENCES[match[2]]
    sign = -1.0 if text.startswith("-") else 1.0
    found: list[float] = []
    for item in text.removeprefix("-").split(";"):
        ends = [_LENGTH.fullmatch(end.strip()) for end in re.split(r"(?<!\de)-", item)]
        shared = units
        for end in reversed(ends):  # In "10-15 ft", both are feet.
            unit = end and end["unit"].replace(" ", "")
            if end is None or (unit and unit not in UNITS):
                return (), None
            shared = (UNITS[unit],) if unit else shared
            number, inches = float(end["number"].replace(",", ".")), float(end["inches"] or 0)
            if inches and shared != (FOOT,):
                return (), None
            found += [sign * (number * each + inches * _INCH) for each in shared]
    return tuple(found), reference


def unit_under(tags: Tags, keys: Keys) -> Units | None:
    """The unit that some keys name, if any does. Messages continue a sentence about the feature."""
    found = []
    for key in keys.among(tags):
        if (word := str(tags[key]).lower().replace(" ", "").rstrip(".")) not in UNITS:
            raise InputError(
                f"has the {key} {tags[key]!r:.40}, which is no unit of length. "
                "Write m, ft, km, mi or NM."
            )
        found.append(UNITS[word])
    return tuple(sorted(set(found))) or None
