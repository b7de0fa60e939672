"""Converting loses nothing silently, and no file is read as another kind."""

import base64
import io
import json
import zipfile

import numpy as np
import pytest

import skeinway
from skeinway.core.errors import InputError, NoFlightError
from skeinway.core.flights.flight import Location
from skeinway.formats.flights.crazyswarm import TITLES
from skeinway.formats.flights.detect import decode_flight
from tests.cli.test_export import run
from tests.formats.junk import JUNK, spoiled
from tests.formats.shows import located, member, show, track, zipped
from tests.formats.test_stored_flights import CASES
from tests.verify.flights import fleet, legs, stops

CAMERAS = [{"name": "Front", "position": [50, 0, 2], "orientation": [1, 0, 0, 0]}]
SQUARE = [[-30, -30, 0], [90, -30, 0], [90, 30, 0], [-30, 30, 0]]
FENCE = {"version": 1, "polygons": [{"isInclusion": True, "points": SQUARE}], "action": "land"}
YAW = {"version": 1, "setpoints": [[0, 0], [20, 90]]}
PYRO = {"version": 1, "events": [[12, 1, "a"]], "payloads": {"a": {"name": "Gerb"}}}
FIRING = {"version": 1, "data": base64.b64encode(bytes.fromhex("04 FF 00 00 64 14 81 00")).decode()}


def hop(y=0):
    corners = [0, y, 0], [0, y, 10], [40, y, 10], [40, y, 0]
    return track(*([10 * n, corner, []] for n, corner in enumerate(corners)))


def rich_show(y=0, orientation=30, **members):
    root = show(hop(y), hop(y + 5), environment=located(47, 8, orientation) | {"cameras": CAMERAS})
    root["settings"] = {"geofence": FENCE, "validation": {"maxYawRate": 30}}
    root["meta"] = {"title": "Gala", "id": "g-1", "segments": {"show": [11, 19]}}
    first, second = (drone["settings"] for drone in root["swarm"]["drones"])
    first |= {"yawControl": {"$ref": "./yaw.json"}, "lights": FIRING}
    second |= {"pyro": PYRO, "novel": [1, 2]}
    return zipped(root | members, {"yaw.json": YAW})


def test_a_show_keeps_its_music():
    files = skeinway.export(skeinway.load_flight(CASES / "music.skyc"), "skyc")
    audio = member(files["flight.skyc"])["media"]["audio"]
    song = zipfile.ZipFile(io.BytesIO(files["flight.skyc"])).read(audio["data"]["$ref"][2:])
    assert song == zipfile.ZipFile(CASES / "music.skyc").read("assets/song.wav")
    assert (audio["mediaType"], files.dropped) == ("audio/wav", ())


def test_a_show_keeps_all_else_in_its_own_axes_through_two_conversions():
    data = rich_show()
    for origin in Location(47.001, 8.002), None:
        flight = decode_flight(data, "show.skyc")
        files = skeinway.export(flight, "skyc", world=skeinway.World(origin=origin))
        assert files.dropped == ()
        data = files["flight.skyc"]
    root = member(data)
    assert root["environment"] == {"type": "outdoor", "cameras": CAMERAS} | located(47, 8, 30)
    assert (root["settings"]["geofence"], root["settings"]["validation"]["maxYawRate"]) == (
        FENCE,
        30,
    )
    assert [root["meta"][key] for key in ("title", "id", "segments")] == [
        "Gala",
        "g-1",
        {"show": [11, 19]},
    ]
    first, second = (drone["settings"] for drone in root["swarm"]["drones"])
    assert (first["yawControl"], first["lights"]) == (YAW, FIRING)
    assert (second["pyro"], second["novel"], "yawControl" in second) == (PYRO, [1, 2], False)
    assert second["landAt"] == pytest.approx([40, 5, 0], abs=1e-4)


def test_one_drone_of_a_show_keeps_its_own():
    files = skeinway.export(decode_flight(rich_show(), "show.skyc"), "skyc", drone="2")
    (drone,) = member(files["flight.skyc"])["swarm"]["drones"]
    assert (drone["settings"]["pyro"], "yawControl" in drone["settings"]) == (PYRO, False)


def test_what_a_format_cannot_hold_is_named(tmp_path):
    (tmp_path / "show.skyc").write_bytes(rich_show())
    options = "export", tmp_path / "show.skyc", "--format", "csv", "-o", tmp_path
    assert set(json.loads(run(*options, "--json").stdout)["dropped"]) == {
        *("location", "cameras", "geofence", "yaw", "pyro", "novel"),
        "pyro commands in light programs",
    }
    printed = run("export", CASES / "music.skyc", "--format", "npz", "-o", tmp_path).stdout
    assert "Not in the export: music." in printed


def test_what_cannot_be_read_or_joined_is_named(tmp_path):
    media = {"audio": {"data": {"$ref": "./absent.mp3"}}}
    (tmp_path / "a.skyc").write_bytes(rich_show(media=media))
    (tmp_path / "b.skyc").write_bytes(rich_show(y=20, orientation=31))
    files = skeinway.export(skeinway.load_flight(tmp_path / "a.skyc", tmp_path / "b.skyc"), "skyc")
    assert "music (the member 'absent.mp3' is missing)" in files.dropped
    assert {"yaw", "geofence", "cameras"} < {each.split()[0] for each in files.dropped}
    root = member(files["flight.skyc"])
    assert root["settings"]["geofence"] != FENCE
    assert ["pyro" in drone["settings"] for drone in root["swarm"]["drones"]] == [0, 1, 0, 1]


def test_columns_that_are_not_read_are_named():
    samples = decode_flight(b"0,0,0,5,9,9,9,90\n1000,0,0,5,9,9,9,95\n", "a.csv")
    assert skeinway.export(samples, "npz").dropped == ("further columns",)
    row = np.zeros(33)
    row[[0, 17, 26]] = 1, 5, 0.5
    text = "\n".join([",".join(TITLES), *[",".join(map(str, row))] * 2])
    assert skeinway.export(decode_flight(text.encode(), "a.csv"), "npz").dropped == ("yaw",)


@pytest.mark.parametrize("format", ["csv", "npz", "skyc"])
def test_a_flight_that_fails_the_check_is_not_exported(format):
    with pytest.raises(NoFlightError, match="changes its velocity"):
        skeinway.export(skeinway.load_flight(CASES / "kink.skyc"), format)


def test_two_files_of_one_name_give_unique_names_and_sorted_cues(tmp_path):
    for folder, y, time in ("east", 0, 20), ("west", 10, 5):
        cues = {"cues": {"items": [{"name": folder, "time": time}]}}
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "flight.skyc").write_bytes(zipped(show(hop(y), settings=cues)))
    east, west = tmp_path / "east" / "flight.skyc", tmp_path / "west" / "flight.skyc"
    root = member(skeinway.export(skeinway.load_flight(east, west), "skyc")["flight.skyc"])
    names = [drone["settings"]["name"] for drone in root["swarm"]["drones"]]
    assert names == ["east/flight.skyc:drone_1", "west/flight.skyc:drone_1"]
    assert [cue["name"] for cue in root["settings"]["cues"]["items"]] == ["west", "east"]
    assert len(set(skeinway.load_flight(east, east).names)) == 2


def test_csv_files_have_the_names_that_mavsdk_drone_show_opens():
    flight = fleet(*(stops((0, (0, y, 9)), (9, (5, y, 9))) for y in (0, 5)))
    archive = zipfile.ZipFile(io.BytesIO(skeinway.export(flight, "csv")["flight.csv.zip"]))
    assert archive.namelist() == ["Drone 1.csv", "Drone 2.csv"]


WIDE = ",".join(["1"] * 40)
OTHER_KINDS = {
    "Litchi mission": ("litchi.csv", (CASES / "litchi.csv").read_bytes()),
    "frame numbers or seconds": ("frames.csv", (CASES / "frames.csv").read_bytes()),
    "rises by 0.25": ("seconds.csv", b"0,0,0,0\n0.25,0,0,0.1\n0.5,0,0,0.2\n"),
    "latitudes and longitudes": ("log.csv", b"time,latitude,longitude,height\n0,46,7,3\n"),
    "not named as in": ("log.csv", f"{','.join('abcdefghij' * 4)}\n{WIDE}\n".encode()),
    "has 40 columns": ("log.csv", f"A log\n{WIDE}\n".encode()),
    "DJI mission": ("a.kml", b'<kml xmlns:wpml="http://www.dji.com/wpmz/1.0.2"></kml>'),
    "environment.type": ("a.skyc", zipped(show(hop(), environment={"type": "underwater"}))),
}


@pytest.mark.parametrize("cause", OTHER_KINDS)
def test_a_file_of_another_kind_is_refused_by_name(cause):
    name, data = OTHER_KINDS[cause]
    with pytest.raises(InputError, match=cause):
        decode_flight(data, name)


def test_samples_with_many_further_columns_are_not_polynomials():
    rows = [f"{time},1,2,3,255,0,0" + ",7" * 26 for time in (0, 5)]
    header = "Time [msec],x [m],y [m],z [m],Red,Green,Blue" + ",more" * 26
    flight = decode_flight("\n".join([header, *rows]).encode(), "a.csv")
    assert (flight.duration, flight.positions(0).tolist()) == (0.005, [[[1, 2, 3]]])


def test_a_wobble_passes_and_a_drift_is_given_in_metres():
    assert skeinway.check(skeinway.load_flight(CASES / "wobble.skyc")).verified
    (fault,) = skeinway.check(fleet(legs((0, (0, 0, 0)), (9, (1.2, 0, 10))))).violations
    assert (fault.kind, fault.drift_m) == ("min_altitude", pytest.approx(0.3, abs=0.01))
    assert "it drifts 0.30 m" in fault.describe()


def test_wobbles_do_not_add_up_to_a_drift():
    creep = fleet(legs(*((n, (0.005 * n, 0, 1)) for n in range(50))))
    assert {each.kind for each in skeinway.check(creep).violations} == {"min_altitude"}


def test_an_indoor_show_has_indoor_defaults_and_stays_indoor():
    flight = skeinway.load_flight(CASES / "indoor.skyc")
    verdict = skeinway.check(flight)
    limits = verdict.limits
    assert verdict.verified
    assert (limits.separation, limits.speed, limits.ceiling, limits.min_altitude) == (
        0.5,
        2.5,
        5,
        0,
    )
    root = member(skeinway.export(flight, "skyc")["flight.skyc"])
    assert root["environment"] == {"type": "indoor"}


def test_heights_above_the_sea_are_put_onto_the_terrain(tmp_path):
    route, ground = (
        CASES / "route_absolute.kml",
        CASES.parents[1] / "maps/ground_cases/tile_dtm.tif",
    )
    (tmp_path / "higher.kml").write_text(route.read_text().replace(",630", ",750"))
    for file, height in (route, -90), (tmp_path / "higher.kml", 30):  # The ground is at 720 m.
        verdict = json.loads(run("check", file, "--map", ground, "--json").stdout)
        assert verdict["max_altitude_m"] == pytest.approx(height, abs=0.01)
        assert verdict["verified"] == (height > 0)
    with pytest.raises(InputError, match=r"above sea level.*Give a terrain"):
        skeinway.check(skeinway.load_flight(route))


def test_a_world_is_enough_of_a_mission_for_a_check(tmp_path):
    (tmp_path / "a.csv").write_text("0,0,0,20\n20000,100,100,20\n")
    result = run("check", tmp_path / "a.csv", "--mission", CASES / "world_only.yaml")
    assert (result.exit_code, "hits obstacle 1 (tower)" in result.stdout) == (1, True)


def test_geojson_is_cut_at_the_date_line():
    result = skeinway.plan(CASES / "date.yaml")
    data = skeinway.export(result.flight, "geojson")["flight.geojson"]
    (feature,) = json.loads(data)["features"]
    west, east = map(np.array, feature["geometry"]["coordinates"])
    assert feature["geometry"]["type"] == "MultiLineString"
    assert (west[:, 0] > 179).all() and (east[:, 0] < -179).all()
    assert (west[-1, 0], east[0, 0], *west[-1, 1:]) == (180, -180, *east[0, 1:])
    times = np.linspace(0, result.flight.duration, 50)
    back = decode_flight(data, "a.geojson", result.flight.origin)
    np.testing.assert_allclose(back.positions(times), result.flight.positions(times), atol=0.02)


def test_lines_that_do_not_meet_at_the_date_line_are_refused():
    lines = [[[7, 46, 9], [7.001, 46, 9]], [[7.002, 46, 9], [7.003, 46, 9]]]
    feature = {"geometry": {"type": "MultiLineString", "coordinates": lines}}
    with pytest.raises(InputError, match="do not meet"):
        decode_flight(
            json.dumps({"type": "FeatureCollection", "features": [feature]}).encode(), "a"
        )


@pytest.mark.parametrize("environment", [{}, located(47, 8, 30)])
def test_a_show_is_held_to_its_own_geofence_and_no_other_s(environment, tmp_path):
    narrow = [[-30, -9, 0], [25, -9, 0], [25, 9, 0], [-30, 9, 0]]
    for name, y, points in ("in", 20, SQUARE), ("out", 0, narrow):
        fence = {"geofence": {"polygons": [{"isInclusion": True, "points": points}]}}
        (tmp_path / name).write_bytes(zipped(show(hop(y), environment=environment, settings=fence)))
    flight = skeinway.load_flight(tmp_path / "in", tmp_path / "out", origin=Location(47.001, 8))
    (fault,) = skeinway.check(flight).violations
    assert (fault.names, fault.start_s) == (("out:drone_1",), pytest.approx(16.25, abs=0.01))
    assert "its own geofence" in fault.describe()
    with pytest.raises(NoFlightError, match="its own geofence"):
        skeinway.export(flight, "csv")


def test_an_npz_keeps_the_vehicle_and_names_the_arrays_that_are_not_read():
    flight = fleet(stops((0, (0, 0, 9)), (20, (5, 0, 9))))
    data = skeinway.export(flight, "npz", vehicle="show-drone")["flight.npz"]
    assert decode_flight(data, "a.npz").vehicle == skeinway.load_vehicle("show-drone")
    np.savez(more := io.BytesIO(), yaw=[0, 1], **np.load(io.BytesIO(data)))
    dropped = skeinway.export(decode_flight(more.getvalue(), "a.npz"), "npz").dropped
    assert dropped == ("the array 'yaw'",)


@pytest.mark.parametrize("junk", JUNK[::6], ids=range(len(JUNK[::6])))
def test_a_wrong_value_anywhere_in_a_show_is_converted_or_plainly_refused(junk):
    root, refusals = member(rich_show()), 0
    for drone in root["swarm"]["drones"]:
        drone["settings"]["trajectory"] = {"$ref": "path.json"}
    del root["swarm"]["drones"][1]
    for _ in spoiled(root, junk):
        try:
            data = zipped(root, {"yaw.json": YAW, "path.json": hop()})
            skeinway.export(decode_flight(data, "show.skyc"), "skyc")
        except (InputError, NoFlightError):
            refusals += 1
    assert refusals
