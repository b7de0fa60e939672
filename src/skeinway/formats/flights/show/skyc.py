"""Skybrush's compiled show, `.skyc`: a ZIP archive of JSON documents round `show.json`."""

from itertools import product

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Flight, Location
from skeinway.core.limits import Limits
from skeinway.formats.flights.show.documents import open_archive
from skeinway.formats.flights.show.frame import Placement, ShowFrame
from skeinway.formats.flights.show.reading import read_show
from skeinway.formats.flights.show.trajectory import upload_error
from skeinway.formats.flights.show.writing import ShowWriter
from skeinway.formats.io.files import collector_paused, error_context
from skeinway.formats.io.zip import Zip, pack_archive
from skeinway.verify.firmware.launch import ON_PAD
from skeinway.world.ground.terrain import FLAT, Terrain

DRONES_PER_FILE = 5000


def rounding_error(
    points: Floats, terrain: Terrain = FLAT, origin: Location | None = None
) -> float:
    """How far Skybrush may move a position of a flight that `encode_skyc` writes, in metres.

    `points`, (n, 3), are its control points or the corners of a box round them. The first is
    where the first drone starts.
    """
    box = np.array([(column.min(), column.max()) for column in points.T])
    home = 0.0
    if terrain.altitudes(points[0]) <= ON_PAD:
        home = float(terrain.pad_heights(points[0]))
        box[2] -= np.clip(box[2, ::-1], terrain.ground.lowest, terrain.ground.highest)
    frame, corners = ShowFrame.starting_at(points[0], origin, home), np.array([*product(*box)])
    Placement(frame, frame.location()).to_file(corners).apply(corners)
    return upload_error(corners)


@collector_paused()
def encode_skyc(flight: Flight, limits: Limits, title: str, terrain: Terrain = FLAT) -> list[bytes]:
    """One archive for each 5,000 drones."""
    if not (np.isfinite(flight.controls).all() and np.isfinite(flight.spans).all()):
        raise InputError("The flight has a position or a time that is not a finite number.")
    writer, drones = ShowWriter(flight, limits, title, terrain), range(flight.drones)
    return [
        pack_archive(writer.members(drones[first:][:DRONES_PER_FILE]))
        for first in drones[::DRONES_PER_FILE]
    ]


@collector_paused()
def decode_skyc(data: bytes, name: str) -> Flight:
    """The flight in an archive, east, north and up. Messages call the archive `name`."""
    with error_context(f"Cannot read '{name}' as a Skybrush show: "):
        return read_show(open_archive(Zip(data)), data)
