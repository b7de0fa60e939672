"""The limits that a show declares: under `settings.validation`, and in our own note."""

from dataclasses import asdict
from typing import Any

from skeinway.core.errors import InputError
from skeinway.core.limits import Limits
from skeinway.formats.flights.show.archive import Archive, Node
from skeinway.formats.flights.show.documents import setting

_VALIDATION_KEYS = {
    "separation": "minDistance",
    "speed": "maxVelocityXY",
    "climb": "maxVelocityZ",
    "ascent": "maxVelocityZUp",
    "acceleration_xy": "maxAccelerationXY",
    "acceleration_z": "maxAccelerationZ",
    "ceiling": "maxAltitude",
    "min_altitude": "minNavAltitude",
}
_OWN_LIMITS = (
    "clearance",
    "acceleration",
    "jerk",
    "pad_separation",
    "pad_slope",
    "downwash",
    "endurance",
)
"""Skybrush has no key for these. They go under `meta.skeinway`, with the frame."""
_COMPONENTS = ("acceleration_xy", "acceleration_z")
_INDOOR = {"separation": 0.5, "speed": 2.5, "climb": 1.0, "ceiling": 6.0, "min_altitude": 0.0}
"""What Skybrush Viewer assumes of an indoor show. It has no minimum altitude."""


def written_limits(limits: Limits) -> tuple[dict[str, float], dict[str, float]]:
    """Those for `settings.validation`, and those for our note."""
    stated = {name: value for name, value in asdict(limits).items() if value is not None}
    stated = dict.fromkeys(_COMPONENTS, limits.acceleration) | stated
    return (
        {key: stated[name] for name, key in _VALIDATION_KEYS.items() if name in stated},
        {name: stated[name] for name in _OWN_LIMITS if name in stated},
    )


def is_known_limit(key: str) -> bool:
    return _plain(key) in map(_plain, _VALIDATION_KEYS.values())


def _plain(key: str) -> str:
    return key.replace("_", "").lower()


def declared_limits(archive: Archive, show: Node, indoor: bool) -> dict[str, float]:
    """Messages continue a sentence whose subject is the archive."""
    own = {
        name: value
        for name in (*_OWN_LIMITS, "ceiling")
        if (value := setting(archive, show, f"meta.skeinway.limits.{name}", float)) is not None
    }
    declared = dict(_INDOOR) if indoor else {}
    # Early exports spell the keys `min_distance`, and so on.
    validation = setting(archive, show, "settings.validation", dict[str, Any]) or {}
    values: dict[str, Any] = {}
    for key, value in validation.items():
        earlier = values.setdefault(_plain(key), value)
        if earlier is not value and earlier != value:
            raise InputError(f"it gives the limit '{key}' twice, in two spellings.")
    for name, key in _VALIDATION_KEYS.items():
        value = values.get(key.lower())
        if value is None:
            continue
        if type(value) not in (int, float) or not 0 <= value < 1e300:
            raise InputError(f"its limit '{key}' must be a number 0 or more, not {value!r}.")
        # A component that equals the magnitude adds nothing to it.
        if name not in _COMPONENTS or value != own.get("acceleration"):
            declared[name] = float(value)
    return declared | own
