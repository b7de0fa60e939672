"""UAS geographical zones by EUROCAE ED-269 and ED-318, as plain GeoJSON features.

Each volume becomes a feature whose properties hold its limits. A zone counts at all times.
"""

from collections.abc import Iterator
from typing import Any

from skeinway.core.errors import InputError
from skeinway.formats.maps.vector.lengths import squeezed
from skeinway.formats.maps.vector.vocabulary import NO_FLY, UNRESTRICTED, ZONES

_ED269_LIMITS = ("lowerLimit", "lowerVerticalReference", "upperLimit", "upperVerticalReference")


def ed269_features(document: Any, subject: str) -> list[Any] | None:
    """None for another format. States give the list of zones several names."""
    match document:
        case {"UASZoneList": list(zones)}:
            pass
        case {"features": [{"geometry": list()}, *_] as zones} | (
            [{"geometry": list()}, *_] as zones
        ):
            pass
        case {"geometry": list(), "restriction": _}:
            zones = [document]
        case _:
            return None
    features = []
    for number, zone in enumerate(zones, start=1):
        match zone:
            case {"geometry": [dict(), *_] as volumes}:
                features += [
                    _ed269_volume(zone, each, f"{subject}: zone {number}") for each in volumes
                ]
            case _:
                raise InputError(
                    f"{subject}: zone {number} has no list of volumes as its 'geometry'."
                )
    return features


def _ed269_volume(zone: dict[str, Any], volume: Any, subject: str) -> dict[str, Any]:
    """`uomDimensions` is the unit of a circle's radius too."""
    match volume:
        case {"uomDimensions": str(unit), "horizontalProjection": dict(geometry)}:
            properties = _identity(zone, zone.get("restriction")) | {"uom": unit}
        case _:
            raise InputError(f"{subject} needs 'uomDimensions' and a 'horizontalProjection'.")
    properties |= {key: volume.get(key) for key in _ED269_LIMITS}
    if str(geometry.get("type")).lower() == "circle":
        properties["radius"] = geometry.get("radius")
        geometry = {"type": "Point", "coordinates": geometry.get("center")}
    return {"geometry": geometry, "properties": properties}


def is_ed318(feature: Any) -> bool:
    """Whether its geometry has a vertical `layer`, or is a circle with an `extent`."""
    match feature:
        case {"geometry": {"layer": dict()} | {"extent": {"radius": _}}}:
            return True
        case {"geometry": {"geometries": list(members)}}:
            return any(is_ed318({"geometry": member}) for member in members)
    return False


def ed318_features(feature: Any) -> Iterator[Any]:
    """One for each volume. A member of a collection may have a layer of its own."""
    if not is_ed318(feature):
        yield feature
        return
    zone = feature.get("properties")
    zone = zone if isinstance(zone, dict) else {}
    for geometry, layer in _volumes(feature["geometry"], {}):
        properties = _identity(zone, zone.get("type")) | {"uom": "m"} | layer
        match geometry:
            case {"extent": {"radius": radius}}:  # A layer's `uom` is only for its heights.
                properties |= {"radius": radius, "radius_unit": "m"}
        yield {"geometry": geometry, "properties": properties}


def _volumes(geometry: Any, layer: dict[str, Any]) -> Iterator[tuple[Any, dict[str, Any]]]:
    match geometry:
        case {"layer": dict(own)}:
            layer = own
    match geometry:
        case {"geometries": [_, *_] as members}:
            for member in members:
                yield from _volumes(member, layer)
        case _:
            yield geometry, layer


def _identity(zone: dict[str, Any], restriction: Any) -> dict[str, Any]:
    """Only a zone that says it has no restriction is open."""
    is_open = ZONES.get(squeezed(str(restriction))) == UNRESTRICTED
    properties = {key: zone.get(key) for key in ("identifier", "name")}
    return properties | {"restriction": restriction} | ({} if is_open else {"kind": NO_FLY})
