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
    """Each drone's knots and controls. The show's location must put them in the same place."""
    with zipfile.ZipFile(path) as archive:
        show = json.loads(archive.read("show.json"))
        references = [drone["settings"]["trajectory"]["$ref"] for drone in show["swarm"]["drones"]]
        trajectories = [json.loads(archive.read(each.strip("./#"))) for each in references]
    offset, curves = show["meta"]["skeinway"]["frame"]["offset"], []
    for trajectory in trajectories:
        times, ends, inner = zip(*trajectory["points"], strict=True)
        pieces = [
            [a, *between, b] for a, between, b in zip(ends, inner[1:], ends[1:], strict=False)
        ]
        knots = np.add(times, trajectory.get("takeoffTime", 0))
        curves.append((knots, np.array(list(map(_as_cubic, pieces))) + offset))
    if scene.plane is not None:
        points = curves[0][1][:, 0]
        located = _located(show["environment"]["location"], points - offset, scene)
        assert np.abs(located - points[:, :2]).max() < 0.02, "The show's location is wrong."
    return curves


def _located(location, points, scene):
    """Skybrush's x axis has the bearing `orientation`, and its y axis is to the left."""
    lat, lon = np.divide(location["origin"][:2], 1e7)
    bearings = location["orientation"] - np.degrees(np.arctan2(points[:, 1], points[:, 0]))
    starts = np.full(len(points), lon), np.full(len(points), lat)
    degrees = pyproj.Geod(ellps="WGS84").fwd(*starts, bearings, np.hypot(*points.T[:2]))[:2]
    return np.column_stack(scene.plane(*degrees))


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
    return Samples(
        [
            _over_the_ground(each["properties"]["times_s"], each["geometry"]["coordinates"], scene)
            for each in json.loads(path.read_text())["features"]
        ]
    )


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
    """Items are a command, a latitude, a longitude and a height above home. Legs take 5 m/s."""
    home = np.array(scene.plane(home[1], home[0]))
    zero, points = scene.ground(home), []
    for command, lat, lon, height in items:
        if command not in (_TAKE_OFF, _LAND, _WAYPOINT):
            continue
        place = np.array(scene.plane(lon, lat))
        if command == _TAKE_OFF:
            points += [(*home, zero), (*home, zero + height)]
        if command == _LAND:
            points += [(*place, points[-1][2]), (*place, scene.ground(place))]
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
