"""What the pilot has to set in Skybrush Live, which takes none of it from the file unasked."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skeinway.core.flights.flight import Flight, Location
from skeinway.formats.flights.show.frame import EAST, ShowLocation
from skeinway.verify.firmware.launch import ON_PAD, is_indoor, launch_fault, takeoff_height
from skeinway.world.flight_placement import end_points
from skeinway.world.world import World


class Pad(NamedTuple):
    drone: str
    x_m: float
    """In the show's own axes, like `y_m`."""
    y_m: float
    ground_m: float
    """Above the first pad."""
    lat: float | None
    lon: float | None


@dataclass(frozen=True, kw_only=True)
class ShowSetup:
    indoor: bool
    origin: Location | None
    orientation_deg: float
    """The compass bearing of the show's x axis."""
    altitude_reference: str
    """`home` where each drone's heights count from its own pad, and else `amsl`."""
    amsl_m: float | None
    """With `amsl`, the height above the sea of the show's z = 0, if known."""
    takeoff_height_m: float
    max_altitude_m: float
    """The most that a drone rises above its own pad. A geofence must allow it."""
    max_distance_m: float
    """The farthest that one goes from it, horizontally."""
    pads: tuple[Pad, ...]
    fault: str | None
    """Why the firmware would not fly the show as written."""

    def as_dict(self) -> dict[str, Any]:
        """In JSON's types, without the fault."""
        fields = {name: value for name, value in vars(self).items() if name != "fault"}
        return fields | {
            "origin": self.origin and vars(self.origin),
            "pads": [pad._asdict() for pad in self.pads],
        }

    def rows(self) -> list[tuple[str, str]]:
        """Each setting's name and its value, in words."""
        if self.indoor:
            return [("Environment", "indoor"), ("Pads", self._pads())]
        origin = (
            f"lat {self.origin.lat:.7f}, lon {self.origin.lon:.7f}"
            if self.origin
            else "none in the file. Without one, true distances differ by up to 0.7%"
        )
        reference = "above home (AHL), and not AMSL"
        if self.altitude_reference == "amsl":
            level = "that of z = 0" if self.amsl_m is None else f"{self.amsl_m:.1f} m"
            reference = f"AMSL, {level}, and not above home"
        orientation = f"{self.orientation_deg:g} degrees"
        if self.orientation_deg % 360:
            orientation += ", and not Live's default of 0"
        return [
            ("Environment", "outdoor"),
            ("Origin", origin),
            ("Orientation", orientation),
            ("Altitude reference", reference),
            ("Take-off height", f"{self.takeoff_height_m:g} m (SHOW_TAKEOFF_ALT on each drone)"),
            (
                "Geofence",
                f"over {self.max_distance_m:g} m from a pad, and over {self.max_altitude_m:g} m up",
            ),
            ("Pads", self._pads()),
        ]

    def _pads(self) -> str:
        places = np.round([pad[1:4] for pad in self.pads], 1) + 0.0
        (west, south, low), (east, north, high) = places.min(axis=0), places.max(axis=0)
        if len(places) == 1:
            return f"1, at x = {west:.1f} m, y = {south:.1f} m"
        text = (
            f"{len(places):,}, at x = {west:.1f} to {east:.1f} m, y = {south:.1f} to {north:.1f} m"
        )
        if high - low > ON_PAD:
            text += f", and up to {high - low:.1f} m apart in height, so they must not be moved"
        return text


def show_setup(flight: Flight, world: World | None = None) -> ShowSetup | None:
    """None unless the flight was read from a show, or from several with one location."""
    source = flight.source
    drones = [each for each in source.show_drones if each] if source else []
    if source is None or len(drones) < flight.drones:
        return None
    file = source.shows[0]
    if any(other.location != file.location for other in source.shows):
        return None
    site = world or World()
    flight = site.placed(flight)
    x, y, z = np.transpose([drone.start for drone in drones])
    starts = end_points(flight)[0]
    location = ShowLocation.model_validate(file.location) if file.location else None
    lons = lats = [None] * flight.drones
    if location is not None:
        lons, lats = np.round(location.geographic(x, y, indoor=file.indoor), 7).tolist()
    grounds = starts[:, 2] if site.terrain.is_flat else site.terrain.under(starts)
    columns = (np.round([x, y, grounds - grounds[0]], 3) + 0.0).tolist()

    fault = launch_fault(flight, site.terrain)
    # A show whose pads are off z = 0, and that is launchable as it was read, was read as AMSL.
    is_amsl = fault is None and bool(np.abs(z).max() > ON_PAD) and not file.indoor
    amsl = None
    if is_amsl and site.elevation is not None:
        amsl = round(site.elevation + float(starts[0, 2] - z[0]), 2)
    elif is_amsl and location is not None and len(location.origin) > 2:
        amsl = location.origin[2] / 1000

    farthest, highest = np.max([_reach(flight, drone) for drone in range(flight.drones)], axis=0)
    return ShowSetup(
        indoor=is_indoor(flight),
        origin=location.anchor if location else None,
        orientation_deg=location.orientation if location else EAST,
        altitude_reference="amsl" if is_amsl else "home",
        amsl_m=amsl,
        takeoff_height_m=takeoff_height(flight),
        max_altitude_m=_up_to_decimetres(highest),
        max_distance_m=_up_to_decimetres(farthest),
        pads=tuple(map(Pad, flight.names, *columns, lats, lons)),
        fault=fault,
    )


def _reach(flight: Flight, drone: int) -> tuple[float, float]:
    """How far a drone may go from its start, horizontally and upwards."""
    points = flight.controls[flight.first[drone] : flight.first[drone + 1]].reshape(-1, 3)
    x, y, z = (points - points[0]).T
    return math.sqrt((x * x + y * y).max()), z.max()


def _up_to_decimetres(metres: float) -> float:
    return float(np.ceil(round(10 * metres, 3)) / 10)
