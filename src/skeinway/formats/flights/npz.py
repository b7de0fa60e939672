"""NumPy's `.npz`: a flight's own arrays, or another program's samples."""

import io
import json
import math
from collections.abc import Iterator
from dataclasses import asdict, replace
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skeinway.core.errors import InputError
from skeinway.core.flights.arrays import arrays_of
from skeinway.core.flights.flight import Flight, Location
from skeinway.core.flights.lights import Cue, Lights
from skeinway.core.flights.source import Source
from skeinway.core.limits import Limits
from skeinway.core.vehicle import IDEAL, Vehicle
from skeinway.formats.flights.samples import (
    MAX_PIECES,
    PathSamples,
    flight_of_legs,
    refuse_past_limits,
)
from skeinway.formats.flights.show.frame import require_on_earth
from skeinway.formats.io.files import MEGABYTE
from skeinway.formats.io.json import parse_json, validated
from skeinway.formats.io.zip import Zip, pack_archive

_DAMAGE = ValueError, TypeError, MemoryError, OverflowError, SyntaxError, TokenError
"""What NumPy raises for a header that is wrong."""
_NUMBERS, _WHOLE, _TEXT = "fiu", "iu", "U"
_MOST_NAMED = 20
_CONTENTS = {_NUMBERS: "numbers", _WHOLE: "whole numbers", _TEXT: "text"}


def encode_npz(flight: Flight, limits: Limits) -> bytes:
    return pack_archive((f"{name}.npy", _npy(value)) for name, value in _arrays(flight, limits))


def _npy(value: Any) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, np.asarray(value), allow_pickle=False)
    return buffer.getvalue()


def _arrays(flight: Flight, limits: Limits) -> Iterator[tuple[str, Any]]:
    yield from ((name, getattr(flight, name)) for name in ("spans", "controls", "first", "names"))
    stated = {name: value for name, value in asdict(limits).items() if value is not None}
    yield "limit_names", list(stated)
    yield "limit_values", list(stated.values())
    if flight.origin is not None:
        yield "origin", (flight.origin.lat, flight.origin.lon)
    if flight.highest_pad is not None:
        yield "highest_pad", flight.highest_pad
    if flight.vehicle is not None:
        yield "vehicle", json.dumps(flight.vehicle.as_dict())
    if flight.lights is not None:
        yield "light_first", np.cumsum([0, *(len(lights.times) for lights in flight.lights)])
        yield "light_times", np.concatenate([lights.times for lights in flight.lights])
        yield "light_colours", np.concatenate([lights.colours for lights in flight.lights])
    if flight.cues:
        yield "cue_names", [cue.name for cue in flight.cues]
        yield "cue_times", [cue.time for cue in flight.cues]


class _Arrays:
    def __init__(self, archive: Zip) -> None:
        self._archive = archive
        self.unread = [name.removesuffix(".npy") for name in archive.names]

    def __contains__(self, name: str) -> bool:
        return f"{name}.npy" in self._archive.names

    def get(self, name: str, kinds: str, *shape: int | None) -> NDArray[Any]:
        """An array of some kinds of element, and of a shape in which None is any length."""
        most = 3 * MAX_PIECES if None in shape or kinds == _TEXT else math.prod(filter(None, shape))
        data = self._archive.read(f"{name}.npy", 8 * most + 16 * MEGABYTE)
        self.unread = [each for each in self.unread if each != name]
        try:
            array: NDArray[Any] = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
        except _DAMAGE as error:
            raise InputError(f"'{name}' is damaged, or holds pickled objects.") from error
        fits = array.ndim == len(shape) and all(
            wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
        )
        if not (fits and array.nbytes and array.dtype.kind in kinds):
            wanted = ", ".join(str(length or "n") for length in shape)
            raise InputError(
                f"'{name}' must be {_CONTENTS[kinds]} of shape ({wanted}), and is {array.dtype} "
                f"of shape {array.shape}."
            )
        if kinds == _TEXT:
            try:
                array.astype(array.dtype.newbyteorder("<")).tobytes().decode("utf-32-le")
            except UnicodeDecodeError as error:
                raise InputError(f"'{name}' has text that is not Unicode.") from error
            return array
        if not np.isfinite(array).all():
            raise InputError(f"'{name}' has a number that is not finite.")
        return array.astype(np.float64 if kinds == _NUMBERS else np.int64, copy=False)

    def names(self, drones: int) -> tuple[str, ...]:
        if "names" in self:
            return tuple(self.get("names", _TEXT, drones).tolist())
        return tuple(f"drone_{number}" for number in range(1, drones + 1))

    def labelled(self, labels: str, values: str) -> list[tuple[str, float]]:
        if labels not in self:
            return []
        names = self.get(labels, _TEXT, None).tolist()
        return list(zip(names, self.get(values, _NUMBERS, len(names)).tolist(), strict=True))


def decode_npz(archive: Zip) -> Flight:
    """Messages continue a sentence whose subject is the file."""
    arrays = _Arrays(archive)
    if "controls" not in arrays and "positions" not in arrays:
        raise InputError(
            "it needs the arrays 'times' and 'positions', or 'spans', 'controls' and 'first'."
        )
    flight = _curves(arrays) if "controls" in arrays else _samples(arrays)
    origin = Location(*arrays.get("origin", _NUMBERS, 2).tolist()) if "origin" in arrays else None
    require_on_earth(origin)
    limits = arrays.labelled("limit_names", "limit_values")
    if len(dict(limits)) < len(limits):
        raise InputError("its 'limit_names' name a limit twice.")
    flight = replace(
        flight,
        vehicle=_vehicle(arrays) if "vehicle" in arrays else None,
        origin=origin,
        declared=dict(limits),
        lights=_lights(arrays, flight.drones) if "light_first" in arrays else None,
        cues=tuple(Cue(*cue) for cue in arrays.labelled("cue_names", "cue_times")),
        highest_pad=float(arrays.get("highest_pad", _NUMBERS)) if "highest_pad" in arrays else None,
    )
    unread = tuple(f"the array '{name:.40}'" for name in arrays.unread[:_MOST_NAMED])
    return replace(flight, source=Source(unread=unread))


def _vehicle(arrays: _Arrays) -> Vehicle:
    figures = parse_json(str(arrays.get("vehicle", _TEXT)).encode(), "its 'vehicle'")
    vehicle = validated(figures, Vehicle, "vehicle")
    return IDEAL if vehicle.is_ideal else vehicle


def _curves(arrays: _Arrays) -> Flight:
    first, spans = arrays.get("first", _WHOLE, None), arrays.get("spans", _NUMBERS, None, 2)
    refuse_past_limits(len(first) - 1, len(spans))
    controls = arrays.get("controls", _NUMBERS, len(spans), 4, 3)
    flight = Flight(spans, controls, first, arrays.names(len(first) - 1))
    arrays_of(flight)
    return flight


def _samples(arrays: _Arrays) -> Flight:
    times = arrays.get("times", _NUMBERS, None)
    if (np.diff(times) <= 0).any():
        raise InputError("its 'times' do not rise.")
    positions = arrays.get("positions", _NUMBERS, len(times), None, 3).swapaxes(0, 1)
    refuse_past_limits(len(positions), len(positions) * len(times))
    return flight_of_legs(
        [PathSamples(times, each) for each in positions], arrays.names(len(positions))
    )


def _lights(arrays: _Arrays, drones: int) -> tuple[Lights, ...]:
    first = arrays.get("light_first", _WHOLE, drones + 1)
    times = arrays.get("light_times", _NUMBERS, int(first[-1]))
    colours = arrays.get("light_colours", _WHOLE, len(times), 3)
    if first[0] or (np.diff(first) < 1).any() or colours.min() < 0 or colours.max() > 255:
        raise InputError("its lights need a key for each drone, and colours from 0 to 255.")
    keys = np.split(times, first[1:-1]), np.split(colours.astype(np.uint8), first[1:-1])
    if any((np.diff(each) < 0).any() for each in keys[0]):
        raise InputError("a drone's 'light_times' fall.")
    return tuple(map(Lights, *keys))
