"""Exports, judged where possible by a reader that is not ours."""

import csv
import io
import json
import time
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pyproj
import pytest
import shapely
from mavsdk import ComponentType, Configuration, Mavsdk
from mavsdk.plugins.mission_raw import MissionRaw
from numpy.polynomial.polynomial import polyval
from pymavlink import mavwp
from pymavlink.dialects.v20 import common as mavlink

import skeinway
from skeinway.core.curves import Curve, concatenate
from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.flights.flight import Location
from skeinway.core.flights.lights import Cue, Lights
from skeinway.core.limits import Limits
from skeinway.formats.flights.detect import decode_flight
from skeinway.formats.flights.export import export
from skeinway.formats.flights.export_files import FORMATS, WAYPOINT_FORMATS
from skeinway.formats.flights.polynomials import fitted
from skeinway.mission.load_maps import load_world
from skeinway.verify.check import check
from skeinway.verify.limit_sources import resolve_limits
from skeinway.world.obstacles import Box, Cylinder
from skeinway.world.world import World
from tests.verify.flights import fleet, hermite, hover, legs, stops

ORIGIN = Location(-33.9, -70.6)
PLANE = pyproj.Proj(proj="aeqd", lat_0=ORIGIN.lat, lon_0=ORIGIN.lon, ellps="WGS84")
STOPS = [(300, 0, 0), (300, 0, 3), (340, 30, 12), (340, 30, 12), (380, 0, 3), (380, 0, 0)]
TOUR = stops(*zip([1, 4.125, 16.125, 19, 31, 34.125], STOPS, strict=True))
FADE = Lights(np.array([2.0, 6.0]), np.array([(255, 0, 0), (0, 0, 255)], np.uint8))


def shifted(curve, *offset):
    return curve._replace(controls=curve.controls + offset)


def show(*names):
    curves = [shifted(TOUR, 0, 5 * drone, 0) for drone in range(len(names))]
    flight = fleet(*curves, names=names, origin=ORIGIN)
    return replace(flight, lights=(FADE,) * len(names), cues=(Cue("go", 2.0),))


def orbit(seconds=30.0, pieces=240, radius=10.0, turns=1.0):
    """Round the origin from rest to rest, at a height of 10 m."""
    shares = np.linspace(0, 1, pieces + 1)
    spots = radius * np.exp(2j * np.pi * turns * shares**2 * (3 - 2 * shares))
    rates = 2j * np.pi * turns * 6 * shares * (1 - shares) / seconds * spots
    points = np.column_stack([spots.real, spots.imag, 10 + 0 * shares])
    return hermite(seconds * shares, points, np.column_stack([rates.real, rates.imag, 0 * shares]))


def content(files):
    (data,) = files.values()
    return data


def members(files):
    archive = zipfile.ZipFile(io.BytesIO(content(files)))
    return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.mark.parametrize("format", sorted(set(FORMATS) - set(WAYPOINT_FORMATS)))
def test_a_timed_format_gives_the_flight_back(format):
    flight, limits = show("a", "b"), Limits(downwash=1.5, endurance=60)
    files = export(flight, format, limits)
    back = decode_flight(content(files), next(iter(files)), ORIGIN)
    times = np.arange(0, 36, 0.25)
    np.testing.assert_allclose(back.positions(times), flight.positions(times), atol=2e-5)
    assert back.names == flight.names
    assert files == export(flight, format, limits)
    if format in ("skyc", "csv", "npz"):
        np.testing.assert_allclose(back.colours(times), flight.colours(times), atol=0.51)
    if format in ("skyc", "npz"):
        assert (resolve_limits(back.declared), back.cues) == (limits, flight.cues)
    is_straight = format in ("csv", "kml", "geojson")
    assert any(note.startswith("acceleration") for note in files.verdict.unchecked) == is_straight


def test_csv_rows_are_as_skybrush_studio_parses_them():
    (text,) = members(export(show("a"), "csv")).values()
    header, *rows = csv.reader(text.splitlines())
    assert header == ["Time [msec]", "x [m]", "y [m]", "z [m]", "Red", "Green", "Blue"]
    times = [int(row[0]) for row in rows]
    assert times == sorted({*range(0, 34_125, 250), 4125, 16_125, 34_125})
    assert rows[0] == ["0", "300", "0", "0", "255", "0", "0"]
    assert [int(part) for part in rows[12][4:]] == [191, 0, 64]


def test_csv_grows_denser_until_its_chords_keep_the_clearance():
    def rows(radius):
        (text,) = members(
            export(flight, "csv", world=World([Cylinder((0, 0, 0), radius, 50)]))
        ).values()
        return text.count("\n") - 2

    flight = fleet(orbit())
    # At 3.14 m/s, chords of 0.25, 0.125 and 0.05 s cut in by 7.7, 1.9 and 0.3 mm.
    assert [rows(7.99), rows(7.995), rows(7.999)] == [120, 240, 600]
    with pytest.raises(NoFlightError, match=r"consumer would fly it.*a cylinder"):
        rows(7.999_995)


def test_straight_legs_do_not_hide_a_broken_acceleration():
    with pytest.raises(NoFlightError, match="accelerates"):
        export(fleet(stops((0, (0, 0, 9)), (1, (2, 0, 9)))), "csv")


def test_straight_legs_in_an_export_do_not_hide_a_corner():
    flight = fleet(
        concatenate([stops((0, STOPS[0]), (4, STOPS[1])), legs((0, STOPS[1]), (9, STOPS[2]))])
    )
    with pytest.raises(NoFlightError, match="changes its velocity"):
        export(flight, "csv")


def test_samples_at_thirty_a_second_become_lines_for_skybrush():
    times = np.arange(901) / 30
    flight = fleet(legs(*zip(times, fleet(orbit()).positions(times)[:, 0], strict=True)))
    back = decode_flight(content(export(flight, "skyc")), "a.skyc")
    np.testing.assert_allclose(back.positions(times), flight.positions(times), atol=0.01)


def test_names_stay_text():
    names = "../../up", "C:\\x", "a", "A", "nul", '<b>&"\x07Åsa#', "=1+1"
    flight = show(*names)
    stems = ["_._.._up", "C__x", "a", "A (4)", "_nul", "_b____Åsa_", "_1_1"]
    for format in "csv", "crazyswarm":
        assert list(members(export(flight, format))) == [f"{stem}.csv" for stem in stems]
    root = ElementTree.fromstring(content(export(flight, "kml", title="</name>")))
    found = [name.text for name in root.iterfind(".//{*}name")]
    assert found == ["</name>", *(name.replace("\x07", "?") for name in names)]
    features = json.loads(content(export(flight, "geojson")))["features"]
    assert tuple(feature["properties"]["name"] for feature in features) == names


def test_kml_and_geojson_put_longitude_first():
    start = pytest.approx([*PLANE(300, 0, inverse=True), 0], abs=1e-9)
    root = ElementTree.fromstring(content(export(show("a"), "kml")))
    assert list(map(float, root.findtext(".//{*}coord").split())) == start
    assert root.findtext(".//{*}color") == "ff0000ff"
    line = shapely.from_geojson(content(export(show("a"), "geojson"))).geoms[0]
    assert line.length > 0
    feature = json.loads(content(export(show("a"), "geojson")))["features"][0]
    assert feature["geometry"]["coordinates"][0] == start


def test_kml_files_share_one_clock(tmp_path):
    def crossing(name, ends, date):
        flight = fleet(stops((0, ends[0]), (20, ends[1])), origin=ORIGIN)
        text = content(export(flight, "kml")).replace(b"2000-01-01T00:00", date)
        (tmp_path / name).write_bytes(text)
        return tmp_path / name

    east = crossing("east.kml", [(-20, 0, 9), (20, 0, 9)], b"2026-05-01T10:00")

    def with_north(date):
        north = crossing("north.kml", [(0, -20, 9), (0, 20, 9)], date)
        return skeinway.check(skeinway.load_flight(north, east))

    assert not with_north(b"2026-05-01T10:00").verified
    later = with_north(b"2026-05-01T10:01")
    assert (later.verified, later.duration_s) == (True, 80)
    with pytest.raises(InputError, match="over a day apart"):
        with_north(b"2026-05-03T10:00")


def test_a_trace_has_samples_only_where_the_path_bends():
    flight = fleet(stops((0, (0, 0, 9)), (100, (50, 0, 9)), (9000, (50, 0, 9))), origin=ORIGIN)
    back = decode_flight(content(export(flight, "geojson")), "a.geojson", ORIGIN)
    times = np.linspace(0, 110, 5000)
    assert len(back.spans) < 70
    assert np.abs(back.positions(times) - flight.positions(times)).max() <= 0.01


def crazyswarm_positions(text, times):
    rows = np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1, usecols=range(33))
    starts = np.cumsum(rows[:, 0]) - rows[:, 0]
    pieces = np.searchsorted(starts, times, side="right") - 1
    terms = rows[:, 1:25].reshape(-1, 3, 8)
    points = [polyval(t - starts[at], terms[at].T) for t, at in zip(times, pieces, strict=True)]
    return len(rows), np.array(points)


@pytest.mark.parametrize(("curve", "pieces"), [(TOUR, 6), (orbit(), 31), (hover((0, 0, 9), 30), 2)])
def test_a_crazyflie_gets_from_2_to_31_pieces(curve, pieces):
    (text,) = members(export(fleet(curve), "crazyswarm")).values()
    times = np.linspace(0, 30, 301)
    count, points = crazyswarm_positions(text, times)
    assert count == pieces
    np.testing.assert_allclose(points, fleet(curve).positions(times)[:, 0], atol=1e-4)


def test_a_refit_does_not_dip_under_the_pad_between_its_samples():
    knots, controls = np.array([0, 0.125, 0.625, 2.375, 2.625]), np.zeros((4, 4, 3))
    controls[..., 2] = [
        (0, 0, 0.000172, 0.000515),
        (0.000515, 0.001887, 0.029303, 0.088301),
        (0.088301, 0.294794, 0.869323, 1.811888),
        (1.811888, 1.94654, 2.088813, 2.230337),
    ]
    pieces, _ = fitted(Curve(knots, controls), 2, Limits(climb=4))
    assert polyval(np.linspace(0, 1, 5001), pieces.terms[0, :, 2]).min() >= 0


def test_what_does_not_fit_is_refused_with_the_numbers(monkeypatch):
    darting = stops(*((4 * n, (6 * (n % 2), 0, 9)) for n in range(601)))
    flight = fleet(darting, origin=ORIGIN)
    with pytest.raises(NoFlightError, match=r"600 pieces.*holds 31"):
        export(flight, "crazyswarm")
    with pytest.raises(NoFlightError, match=r"603 mission items.*holds 500"):
        export(flight, "wpl")
    monkeypatch.setattr("skeinway.formats.flights.writers._MOST_TRACE_POINTS", 2000)
    with pytest.raises(NoFlightError, match="the limit is 2,000"):
        export(flight, "kml")


def test_knots_between_milliseconds_are_refitted_for_skybrush():
    flight = fleet(orbit(pieces=4099))
    back = decode_flight(content(export(flight, "skyc")), "a.skyc")
    times = np.linspace(0, 30, 301)
    assert len(back.spans) < 100
    np.testing.assert_allclose(back.positions(times), flight.positions(times), atol=0.015)


@pytest.mark.parametrize(
    ("flight", "format", "cause"),
    [
        (show("a", "b"), "plan", "cannot keep 2 drones apart"),
        (fleet(TOUR), "kml", "no location"),
        (replace(show("a"), timed=False), "skyc", "needs timing"),
        (fleet(legs((0, STOPS[1]), (3, STOPS[0]), (6, STOPS[1])), origin=ORIGIN), "wpl", "midway"),
        (show("a"), "kmz", "Did you mean 'kml'"),
    ],
)
def test_a_format_that_cannot_hold_a_flight_says_why(flight, format, cause):
    with pytest.raises(InputError, match=cause):
        export(flight, format)


@pytest.mark.parametrize(("drone", "name"), [("c", "c"), ("1", "a"), ("leader", "b")])
def test_one_drone_can_be_picked(drone, name):
    assert list(members(export(show("a", "b", "c"), "csv", drone=drone))) == [f"{name}.csv"]


def local(lat, lon, height):
    return *PLANE(lon, lat), height


COMMANDS = [22, 178, 16, 16, 21]
PLACES = [STOPS[1], STOPS[2], STOPS[4], STOPS[5]]


def test_pymavlink_loads_the_waypoint_list(tmp_path):
    (path,) = export(show("a"), "wpl").save(tmp_path)
    loader = mavwp.MAVWPLoader()
    loader.load(str(path))
    home, *items = (loader.wp(index) for index in range(loader.count()))
    assert [item.command for item in items] == COMMANDS
    assert (items[1].param2, items[2].param1) == (6.25, 3)
    places = [local(item.x, item.y, item.z) for item in [home, *items] if item.command != 178]
    assert np.linalg.norm(np.subtract(places, [STOPS[0], *PLACES]), axis=1).max() < 0.02


def imported_by_mavsdk(plan):
    """MAVSDK imports only for a vehicle, so it is handed one's heartbeat, with no socket."""
    vehicle = mavlink.MAVLink(None, srcSystem=1, srcComponent=1)
    heartbeat = vehicle.heartbeat_encode(2, 12, 0, 0, 3).pack(vehicle)
    with Mavsdk(Configuration.create_with_component_type(ComponentType.GROUND_STATION)) as sdk:
        sdk.add_any_connection("raw://")
        for _ in range(200):
            sdk.pass_received_raw_bytes(bytes(heartbeat))
            if sdk.system_count():
                break
            time.sleep(0.05)
        return MissionRaw(sdk.get_systems()[0]).import_qgroundcontrol_mission_from_string(plan)


def test_mavsdk_imports_the_plan_and_its_fence():
    beside, under = Box((330, -20, 0), (350, 0, 40)), Box((338, 28, 0), (342, 32, 4))
    world = World([beside, under, Cylinder((290, 0, 0), 3, 9)], origin=ORIGIN)
    imported = imported_by_mavsdk(content(export(show("a"), "plan", world=world)))
    assert [item.command for item in imported.mission_items] == COMMANDS
    places, fence = (
        [local(item.x / 1e7, item.y / 1e7, item.z) for item in items if item.command != 178]
        for items in (imported.mission_items, imported.geofence_items)
    )
    assert np.linalg.norm(np.subtract(places, PLACES), axis=1).max() < 0.02
    keep_in, keep_out, keep_out_circle = 5001, 5002, 5004
    kinds = [item.command for item in imported.geofence_items]
    assert kinds == [keep_in] * 4 + [keep_out] * 4 + [keep_out_circle]
    outline = shapely.Polygon(np.array(fence)[4:8, :2])
    assert outline.hausdorff_distance(shapely.box(330, -20, 350, 0)) < 0.02
    assert not outline.exterior.is_ccw


def test_a_route_that_hugs_an_obstacle_keeps_its_clearance_and_its_own_fence(tmp_path):
    posts = [Box((x, 14, 0), (x + 1, 15, 30)) for x in range(-40, 40, 2)]
    world = World([Cylinder((0, 0, 0), 7.999, 50), *posts], [(-50, -50, 0), (50, 50, 60)], ORIGIN)
    arrival, exit = (
        stops((0, (15, -9, 10)), (9, (10, 0, 10))),
        stops((0, (0, -10, 10)), (9, (0, -15, 10))),
    )
    flight = fleet(concatenate([arrival, orbit(turns=0.75), exit]))
    files = export(flight, "plan", world=world)
    (path,) = files.save(tmp_path / "a.plan")
    route = decode_flight(path.read_bytes(), "a.plan", ORIGIN)
    assert len(route.spans) < 40
    assert world.distances(route.positions(np.linspace(0, route.duration, 9999))).min() > 2.019
    assert check(route, load_world(path, origin=ORIGIN)).verified
    fence = json.loads(path.read_bytes())["geoFence"]
    assert 60 <= len(fence["circles"]) + sum(len(p["polygon"]) for p in fence["polygons"]) <= 64


def test_a_route_that_doubles_back_along_one_line_keeps_its_turns():
    swing = hermite(
        [0, 20, 40], [(0, 0, 9), (20, 0, 9), (40, 0, 9)], [(0, 0, 0), (-6, 0, 0), (0, 0, 0)]
    )
    route = decode_flight(content(export(fleet(swing, origin=ORIGIN), "wpl")), "a", ORIGIN)
    flown = np.abs(np.diff(fleet(swing).positions(np.linspace(0, 40, 999))[:, 0, 0])).sum()
    assert np.abs(np.diff(route.controls[..., 0])).sum() == pytest.approx(flown, abs=1)


def test_a_route_converts_to_a_line():
    route = decode_flight(content(export(show("a"), "wpl")), "a.waypoints", ORIGIN)
    for format in "kml", "geojson", "plan":
        back = decode_flight(content(export(route, format)), "a", ORIGIN)
        assert not back.timed
        np.testing.assert_allclose(back.controls, route.controls, atol=1e-3)
