"""Telling a flight file's format from its content, and reading it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from skeinway.core.curves import Curve
from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Flight, Location
from skeinway.core.flights.lights import Lights, unless_white
from skeinway.core.flights.mavlink import MAX_ITEMS
from skeinway.core.flights.source import Source
from skeinway.core.limits import MAX_DRONES
from skeinway.formats.flights import crazyswarm, kml
from skeinway.formats.flights.geographic_paths import flight_of_traces
from skeinway.formats.flights.geojson import decode_geojson
from skeinway.formats.flights.npz import decode_npz
from skeinway.formats.flights.routes import qgc_plan
from skeinway.formats.flights.routes.mavlink import route_of
from skeinway.formats.flights.routes.wpl import decode_wpl
from skeinway.formats.flights.samples import (
    MAX_PIECES,
    PathSamples,
    flight_of_legs,
    refuse_past_limits,
)
from skeinway.formats.flights.show.documents import SHOW, open_archive, open_bare, parse_document
from skeinway.formats.flights.show.reading import read_show
from skeinway.formats.flights.skybrush_csv import decode_csv, is_headed_as_samples
from skeinway.formats.io.csv_text import NumberTable
from skeinway.formats.io.files import (
    MEGABYTE,
    as_utf8,
    collector_paused,
    error_context,
    read_bytes,
    refuse_many,
)
from skeinway.formats.io.json import parse_json
from skeinway.formats.io.zip import MAX_MEMBER_BYTES, MAX_UNPACKED_BYTES, Zip, gunzip

MAX_ZIP_BYTES = 1024 * MEGABYTE

_ZIP, _GZIP = b"PK", b"\x1f\x8b"
_ZIP_SUFFIXES = (".skyc", ".zip", ".npz")
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_OPENING = re.compile(rb"\s*(\{|<|QGC WPL|)", re.IGNORECASE)
_KNOWN = ".skyc, show.json, CSV (a file, a folder or a ZIP), .npz, .plan, WPL, KML and GeoJSON"


@collector_paused()
def decode_flight(data: bytes, name: str, origin: Location | None = None) -> Flight:
    """The flight in a file of any format, which messages call `name`.

    Latitudes and longitudes become metres round `origin`, by default the first of them.
    """
    with error_context(f"Cannot read the flight '{name}': "):
        if data.startswith(_GZIP):
            return _decode(gunzip(data), Path(re.sub(r"(?i)\.gz$", "", name)), origin)
        return _decode(data, Path(name), origin)


def read_flight(path: Path, origin: Location | None) -> Flight:
    if path.is_dir():
        return _read_folder(path)
    limit = MAX_ZIP_BYTES if path.suffix.lower() in _ZIP_SUFFIXES else MAX_MEMBER_BYTES
    return decode_flight(read_bytes(path, "flight", limit), str(path), origin)


def _read_folder(folder: Path) -> Flight:
    """The flight of a folder that holds a CSV file for each drone."""
    try:
        files = {file.name: file for file in folder.iterdir() if _is_table(file.name)}
        size = sum(file.stat().st_size for file in files.values())
        if size > MAX_UNPACKED_BYTES:
            raise InputError(f"it holds {size:,} bytes; the limit is {MAX_UNPACKED_BYTES:,}.")
        return _tables(files, lambda name: read_bytes(files[name], "file", MAX_MEMBER_BYTES))
    except (InputError, OSError) as error:
        raise InputError(f"Cannot read the folder '{folder}' as a flight: {error}") from error


def _decode(data: bytes, path: Path, origin: Location | None) -> Flight:
    if not data:
        raise InputError("it is empty.")
    if data.startswith(_ZIP) or path.suffix.lower() in _ZIP_SUFFIXES:
        return _zipped(Zip(data))
    data = as_utf8(data, "it")
    opening = match[1].upper() if (match := _OPENING.match(data)) else b""
    if opening == b"<":
        traces, epoch = kml.decode_kml(data)
        return replace(flight_of_traces(traces, origin), epoch=epoch)
    if opening == b"QGC WPL" or path.suffix.lower() == ".waypoints":
        return route_of(decode_wpl(data), path.stem, origin)
    if opening == b"{" or path.suffix.lower() in (".json", ".plan", ".geojson"):
        return _json(data, path.stem, origin)
    if path.suffix.lower() in _TABLE_SUFFIXES:
        return _tables([path.name], lambda _: data)
    raise InputError(f"it is in none of the formats that hold flights: {_KNOWN}.")


def _zipped(archive: Zip) -> Flight:
    if SHOW in archive.names:
        return read_show(open_archive(archive), archive.data)
    if any(name.endswith(".npy") for name in archive.names):
        return decode_npz(archive)
    if any(name.lower().endswith((".kml", ".wpml")) for name in archive.names):
        raise InputError(
            "it is a KMZ. Unzip it and give its .kml; a DJI mission in one is not read."
        )
    if tables := list(filter(_is_table, archive.names)):
        return _tables(tables, archive.read)
    raise InputError(f"it has no '{SHOW}' at its top level, no CSV file and no NumPy array.")


def _json(data: bytes, stem: str, origin: Location | None) -> Flight:
    refuse_many(data, b'"command"', MAX_ITEMS, "it has too many items")
    refuse_many(data, b'"LineString"', MAX_DRONES, "it has too many drones")
    document = parse_document(data, "it")
    if qgc_plan.is_plan(document):
        return route_of(qgc_plan.decode_plan(parse_json(data, "it")), stem, origin)
    if isinstance(document, dict) and document.get("type") == "FeatureCollection":
        return flight_of_traces(decode_geojson(document), origin)
    if isinstance(document, dict) and "swarm" in document:
        return read_show(open_bare(document, data), data)
    raise InputError("it is JSON, but not a Skybrush show, a QGroundControl plan or GeoJSON.")


def _is_table(name: str) -> bool:
    """Hidden files, such as those that macOS adds to an archive, are not drones."""
    path = PurePosixPath(name)
    return path.suffix.lower() == ".csv" and not path.name.startswith(".")


def _natural(name: str) -> list[tuple[int, str]]:
    """The key that sorts 'drone 2' before 'drone 10'."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [(len(part) if at % 2 else 0, part) for at, part in enumerate(parts)]


def _tables(files: Iterable[str], read: Callable[[str], bytes]) -> Flight:
    """The flight of CSV files, one for each drone: all samples, or all polynomials."""
    files = sorted(files, key=_natural)
    if not files:
        raise InputError("it holds no .csv file. Name the flight's file itself.")
    names = [PurePosixPath(file).stem for file in files]
    names = names if len(set(names)) == len(names) else files
    legs: list[tuple[PathSamples, Lights, bool]] = []
    curves: list[tuple[Curve, float, bool]] = []
    pieces = 0
    for file in files:
        refuse_past_limits(len(files), pieces)
        data = read(file)
        refuse_many(data, b"\n", MAX_PIECES, f"'{file}' has too many lines")
        table = NumberTable(data, f"'{file}'")
        _refuse_geographic(table)
        if len(table.first.cells) > len(crazyswarm.TITLES) // 2 and not is_headed_as_samples(table):
            curves.append(crazyswarm.decode_crazyswarm(table))
            pieces += len(curves[-1][0].controls)
        else:
            legs.append(decode_csv(table))
            pieces += len(legs[-1][0].times)
        if legs and curves:
            raise InputError(f"of '{files[0]}' and '{file}', only one holds polynomials.")
    if curves:
        flight = Flight.from_curves([curve for curve, _, _ in curves], names)
        source = Source(unread=("yaw",) * any(has_yaw for _, _, has_yaw in curves))
        return replace(flight, rounding=max(error for _, error, _ in curves), source=source)
    flight = flight_of_legs([samples for samples, _, _ in legs], names)
    source = Source(unread=("further columns",) * any(has_more for _, _, has_more in legs))
    return replace(flight, lights=unless_white([lights for _, lights, _ in legs]), source=source)


def _refuse_geographic(table: NumberTable) -> None:
    titles = [cell.lower() for cell in table.header.cells] if table.header else []
    if "latitude" in titles and not is_headed_as_samples(table):
        is_litchi = any(title.startswith("curvesize") for title in titles)
        kind = "a Litchi mission" if is_litchi else "a table of latitudes and longitudes"
        raise InputError(
            f"{table.subject} is {kind}, which is not a format that we read. Save the route as "
            "KML, as a QGroundControl .plan or as QGC WPL."
        )
