"""Each written format read by its description, as paths in a scene's metres.

Nothing here comes from skeinway.
"""

import io
import json
import zipfile
from xml.etree import ElementTree

import numpy as np
import pyproj
from scipy.interpolate import BPoly, PPoly

from tests.campaign.reference import Samples

_TAKE_OFF, _LAND, _WAYPOINT = 22, 21, 16
_METRES_IN_A_DEGREE = 0.011131884502145034e7
"""ArduPilot's LATLON_TO_M, which is for 1e-7 degrees."""


def legs(times, points):
    slopes = np.diff(points, axis=0) / np.diff(times)[:, None]
    return PPoly(np.array([slopes, points[:-1]]), times)


def cubics(knots, controls):
    """From Bezier control points, (piece, 4, 3)."""
    return PPoly.from_bernstein_basis(BPoly(np.swapaxes(controls, 0, 1), knots))


def _as_cubic(points):
    """A Bezier curve of any lower degree."""
    points = np.array(points, float)
    while len(points) < 4:
        shares = (np.arange(1, len(points)) / len(points))[:, None]
        inner = shares * points[:-1] + (1 - shares) * points[1:]
        points = np.vstack([points[0], inner, points[-1]])
    return points


def skyc_curves(path, scene):
    """Each drone's knots and controls, where the firmware flies them with Live's defaults."""
    with zipfile.ZipFile(path) as archive:
        show = json.loads(archive.read("show.json"))
        references = [drone["settings"]["trajectory"]["$ref"] for drone in show["swarm"]["drones"]]
        trajectories = [json.loads(archive.read(each.strip("./#"))) for each in references]
    curves = []
    for trajectory in trajectories:
        times, ends, inner = zip(*trajectory["points"], strict=True)
        pieces = [
            [a, *between, b] for a, between, b in zip(ends, inner[1:], ends[1:], strict=False)
        ]
        knots = np.add(times, trajectory.get("takeoffTime", 0))
        knots, controls = _shortened(knots, np.array(list(map(_as_cubic, pieces))))
        controls[..., :2] = _located(show, controls[..., 0], controls[..., 1], scene)
        curves.append((knots, controls))
    if scene.has_pads:  # A flight that starts in the air has no home, and keeps the world's z.
        homes = scene.ground(np.array([controls[0, 0, :2] for _, controls in curves]))
        if show["environment"]["type"] == "indoor":  # All share the z of the room's beacons.
            homes[:] = homes[0]
        for (_, controls), home in zip(curves, homes, strict=True):
            controls[..., 2] += home  # AltFrame::ABOVE_HOME
    return curves


def _shortened(knots, controls):
    """The same curve in pieces so short that the Earth bends none by 0.01 mm."""
    lengths = np.linalg.norm(np.diff(controls[..., :2], axis=1), axis=-1).sum(axis=1)
    counts = (lengths // 10).astype(int) + 1
    owners = np.repeat(np.arange(len(counts)), counts)
    starts = np.concatenate([np.arange(count) / count for count in counts])
    ends, blossoms = starts + 1 / counts[owners], []
    for index in range(4):
        points = controls[owners]
        for shares in [starts] * (3 - index) + [ends] * index:
            points = points[:, :-1] + shares[:, None, None] * np.diff(points, axis=1)
        blossoms.append(points)
    times = knots[owners] + starts * np.diff(knots)[owners]
    return np.append(times, knots[-1]), np.concatenate(blossoms, axis=1)


def _located(show, x, y, scene):
    """As ArduPilot's convert_show_to_global_coordinate and Location::offset_latlng have it."""
    if scene.plane is None:  # Nothing but our own note says where the show's zero is.
        return np.stack([x, y], axis=-1) + show["meta"]["skeinway"]["frame"]["offset"][:2]
    location = show["environment"]["location"]
    lat, lon = np.divide(location["origin"][:2], 1e7)
    angle = np.radians(location["orientation"])
    north, east = np.cos(angle) * x + np.sin(angle) * y, np.sin(angle) * x - np.cos(angle) * y
    if show["environment"]["type"] == "indoor":  # Beacons measure true metres.
        room = pyproj.Proj(proj="aeqd", lat_0=lat, lon_0=lon, datum="WGS84")
        return np.stack(scene.plane(*room(east, north, inverse=True)), axis=-1)
    rise = north / _METRES_IN_A_DEGREE
    turn = east / _METRES_IN_A_DEGREE / np.cos(np.radians(lat + rise / 2))
    return np.stack(scene.plane(lon + turn, lat + rise), axis=-1)


def skyc(path, scene):
    return Samples([cubics(*curve) for curve in skyc_curves(path, scene)])


def npz(path, scene):
    with np.load(path) as arrays:
        spans, controls = (
            np.split(arrays[name], arrays["first"][1:-1]) for name in ("spans", "controls")
        )
    knots = [np.append(each[:, 0], each[-1, 1]) for each in spans]
    return Samples(list(map(cubics, knots, controls)))


def _tables(path):
    with zipfile.ZipFile(path) as archive:
        texts = [archive.read(name).decode() for name in archive.namelist()]
    return [np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1, ndmin=2) for text in texts]


def csv(path, scene):
    return Samples([legs(rows[:, 0] / 1000, rows[:, 1:4]) for rows in _tables(path)])


def crazyswarm(path, scene):
    paths = []
    for rows in _tables(path):
        terms = rows[:, 1:25].reshape(-1, 3, 8).transpose(2, 0, 1)
        paths.append(PPoly(terms[::-1], np.append(0, np.cumsum(rows[:, 0]))))
    return Samples(paths)


def _over_the_ground(times, coordinates, scene):
    lon, lat, heights = np.transpose(coordinates)
    places = np.column_stack(scene.plane(lon, lat))
    return legs(np.array(times), np.column_stack([places, heights + scene.ground(places)]))


def geojson(path, scene):
    paths = []
    for feature in json.loads(path.read_text())["features"]:
        times, places = feature["properties"]["times_s"], feature["geometry"]["coordinates"]
        if feature["geometry"]["type"] == "MultiLineString":  # Cut at the date line.
            times, firsts = np.unique(np.concatenate(times), return_index=True)
            places = np.concatenate(places)[firsts]
        paths.append(_over_the_ground(times, places, scene))
    return Samples(paths)


def kml(path, scene):
    paths = []
    for track in ElementTree.parse(path).iterfind(".//{*}Track"):
        assert track.findtext("{*}altitudeMode") == "relativeToGround"
        dates = np.array([each.text.rstrip("Z") for each in track.iterfind("{*}when")], "M8[ms]")
        times = (dates - np.datetime64("2000-01-01")) / np.timedelta64(1, "s")
        coordinates = np.array([each.text.split() for each in track.iterfind("{*}coord")], float)
        paths.append(_over_the_ground(times, coordinates, scene))
    return Samples(paths)


def _route(home, items, scene):
    """Items are a command, a latitude, a longitude and a height above home, as ArduCopter has them.

    The legs are straight, with no corner cut, and take 5 m/s.
    """
    home = np.array(scene.plane(home[1], home[0]))
    zero, points = scene.ground(home), []
    for command, lat, lon, height in items:
        if command not in (_TAKE_OFF, _LAND, _WAYPOINT):
            continue
        place = np.array(scene.plane(lon, lat))
        if command == _TAKE_OFF:  # Its own position is ignored.
            points += [(*home, zero), (*home, zero + height)]
        elif command == _LAND:
            points += [(*place, points[-1][2]), (*place, scene.ground(place))]
        elif abs(height) < 0.01:  # 0 cm keeps the present height.
            points.append((*place, points[-1][2] if points else zero))
        else:
            points.append((*place, zero + height))
    points = np.array([points[0], *points])
    seconds = np.linalg.norm(np.diff(points, axis=0), axis=1) / 5 + 0.01
    return Samples([legs(np.append(0, np.cumsum(seconds)), points)], is_timed=False)


def plan(path, scene):
    mission = json.loads(path.read_text())["mission"]
    items = [(item["command"], *item["params"][4:]) for item in mission["items"]]
    return _route(mission["plannedHomePosition"], items, scene)


def wpl(path, scene):
    rows = np.loadtxt(path, skiprows=1)
    return _route(rows[0, 8:10], rows[1:, [3, 8, 9, 10]], scene)


DECODERS = {
    "skyc": ("flight.skyc", skyc),
    "csv": ("flight.csv.zip", csv),
    "crazyswarm": ("flight.crazyswarm.zip", crazyswarm),
    "npz": ("flight.npz", npz),
    "plan": ("flight.plan", plan),
    "wpl": ("flight.waypoints", wpl),
    "kml": ("flight.kml", kml),
    "geojson": ("flight.geojson", geojson),
}
