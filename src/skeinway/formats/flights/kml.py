"""KML for Google Earth: a track that plays for each drone, or a line for a route."""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import numpy as np

from skeinway.core.errors import InputError
from skeinway.core.limits import MAX_DRONES
from skeinway.formats.flights.geographic_paths import DECIMALS, Trace
from skeinway.formats.io.files import collector_paused, decode_text, printable, refuse_many
from skeinway.formats.io.number_text import fill

MAX_TAGS = 10_000_000
"""An export has up to four for each of 2,000,000 points."""

_OPENING = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<kml xmlns="http://www.opengis.net/kml/2.2" '
    'xmlns:gx="http://www.google.com/kml/ext/2.2">\n<Document>'
)
_HEIGHTS, _ABOVE_SEA = "relativeToGround", "absolute"
_OVER_TERRAIN = '<ExtendedData><Data name="over_terrain"><value>1</value></Data></ExtendedData>'
_START = datetime(2000, 1, 1, tzinfo=UTC)
"""KML needs dates, and a flight has none."""


def encode_kml(traces: Iterable[Trace], title: str) -> bytes:
    parts = [_OPENING, _name(title), "\n", *map(_placemark, traces), "</Document>\n</kml>\n"]
    return "".join(parts).encode()


def _name(text: str) -> str:
    return f"<name>{escape(printable(text))}</name>"


def _placemark(trace: Trace) -> str:
    style = f"<Style><LineStyle><color>ff{trace.colour[::-1].hex()}</color></LineStyle></Style>"
    mode = f"<altitudeMode>{_HEIGHTS}</altitudeMode>\n"
    if trace.times is None:
        places = fill(b"#,#,#\n" * len(trace.places), trace.places, DECIMALS).decode()
        path = f"<LineString>{mode}<coordinates>\n{places}</coordinates></LineString>"
    else:
        start = np.datetime64(_START.replace(tzinfo=None), "ms")
        dates = np.datetime_as_string(start + np.rint(trace.times * 1000).astype("m8[ms]"))
        whens = "".join(f"<when>{date}Z</when>\n" for date in dates.tolist())
        coords = fill(b"<gx:coord># # #</gx:coord>\n" * len(dates), trace.places, DECIMALS)
        path = f"<gx:Track>{mode}{whens}{coords.decode()}</gx:Track>"
    note = _OVER_TERRAIN * trace.over_terrain
    return f"<Placemark>{_name(trace.name)}{style}{note}\n{path}</Placemark>\n"


@collector_paused()
def decode_kml(data: bytes) -> tuple[list[Trace], float | None]:
    """The tracks and lines, with times from the earliest, and that date as a flight's `epoch`.

    Messages continue a sentence whose subject is the file.
    """
    refuse_many(data, b"<", MAX_TAGS, "it has too many tags")
    refuse_many(data, b"</gx:Track>", MAX_DRONES, "it has too many drones")
    text = decode_text(data, "it")
    if "<!DOCTYPE" in text:
        raise InputError("it declares a document type, which KML does not use.")
    if "dji.com/wpmz" in text:
        raise InputError("it is a DJI mission (WPML), which is not a format that we read.")
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise InputError(f"it is not valid XML: {error}.") from error
    for element in root.iter():  # A search that skips namespaces runs in Python, and is slow.
        element.tag = _local_name(element.tag)
    traces: list[Trace] = []
    for placemark in root.iter("Placemark"):
        over_terrain = placemark.findtext("ExtendedData/Data[@name='over_terrain']/value") == "1"
        for path in [*placemark.iter("Track")] or placemark.iter("LineString"):
            name = placemark.findtext("name") or f"drone_{len(traces) + 1}"
            traces.append(_trace(path, name)._replace(over_terrain=over_terrain))
    epoch = min((float(each.times[0]) for each in traces if each.times is not None), default=None)
    return [
        each if each.times is None else each._replace(times=(each.times - (epoch or 0)).round(6))
        for each in traces
    ], epoch


@lru_cache
def _local_name(tag: str) -> str:
    return tag.rpartition("}")[2]


def _trace(path: ElementTree.Element, name: str) -> Trace:
    mode = (path.findtext("altitudeMode") or "clampToGround").strip()
    if mode not in (_HEIGHTS, _ABOVE_SEA):
        raise InputError(
            f"the path '{name}' has the altitude mode '{mode}', which does not say how far above "
            f"the ground it is. Save it as '{_HEIGHTS}' or '{_ABOVE_SEA}'."
        )
    rows = [row.replace(",", " ") for row in (path.findtext("coordinates") or "").split()]
    rows += [coord.text or "" for coord in path.findall("coord")]
    try:
        places = np.loadtxt(rows or ["none"], comments=None, ndmin=2).reshape(len(rows), 3)
        times = np.array([_seconds(when.text or "") for when in path.findall("when")])
        return Trace(name, places, times if len(times) else None, above_sea=mode == _ABOVE_SEA)
    except ValueError as error:
        raise InputError(
            f"the path '{name}' needs a longitude, a latitude and a height for each point, and "
            "any times in ISO 8601."
        ) from error


@lru_cache(maxsize=1 << 16)  # A fleet's drones share their dates.
def _seconds(date: str) -> float:
    moment = datetime.fromisoformat(date.strip())
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _START).total_seconds()
