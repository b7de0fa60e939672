import json
import zipfile
from io import BytesIO

import numpy as np
import pytest

import skeinway
from skeinway import Fly, InputError, Land, Limits, Location, Mission, Takeoff, Terrain, World
from skeinway.formats.flights.export_files import FORMATS
from skeinway.world.geodesy import to_geographic

ORIGIN = Location(46.8, 9.8)
LIMITS = Limits(ceiling=25)
# A ridge of 60 m runs north through x = 0. The west is at -40 and the east at -10.
RIDGE = Terrain([[-40, -40, 0, -10, -10]], [[100, 0, -200], [0, 100, 0]])
WORLD = World([], [(-200, -50, -40), (200, 50, np.inf)], ORIGIN, terrain=RIDGE, elevation=1600)


@pytest.fixture(scope="module")
def result():
    steps = (Takeoff(10), Fly(np.array([150.0, 0, 0])), Land())
    return skeinway.plan(Mission(WORLD, LIMITS, np.array([-150.0, 0, 0]), np.zeros((1, 3)), steps))


def exported(result, name):
    (data,) = skeinway.export(result.flight, name, LIMITS, WORLD).values()
    return data


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_is_read_back_onto_the_terrain(result, name, tmp_path):
    (path,) = skeinway.export(result.flight, name, LIMITS, WORLD).save(tmp_path)
    verdict = skeinway.check(skeinway.load_flight(path), WORLD, LIMITS)
    assert verdict.verified
    leeway = 1.0 if name in ("plan", "wpl") else 0.3  # Waypoints are few, so as to keep the pace.
    assert verdict.max_altitude_m == pytest.approx(result.verdict.max_altitude_m, abs=leeway)


@pytest.mark.parametrize("name", ["skyc", "npz", "kml", "geojson"])
def test_a_file_is_not_converted_without_its_terrain(result, name, tmp_path):
    (path,) = skeinway.export(result.flight, name, LIMITS, WORLD).save(tmp_path)
    with pytest.raises(InputError, match="planned over a terrain"):
        skeinway.export(skeinway.load_flight(path), "csv")


def test_waypoints_count_from_home_and_traces_from_the_ground(result):
    rows = np.loadtxt(BytesIO(exported(result, "wpl")), skiprows=1)
    home = json.loads(exported(result, "plan"))["mission"]["plannedHomePosition"]
    assert rows[0, 10] == home[2] == 1560
    assert rows[rows[:, 3] == 22, 10] == pytest.approx(10, abs=0.3)
    assert 49.75 <= rows[1:, 10].max() < 55
    (path,) = json.loads(exported(result, "geojson"))["features"]
    heights = np.array(path["geometry"]["coordinates"])[:, 2]
    assert heights[[0, -1]].tolist() == [0, 0]
    assert heights.max() <= 25


def test_a_show_counts_from_its_pad_and_tells_skybrush_how_high_it_goes(result):
    show = json.loads(zipfile.ZipFile(BytesIO(exported(result, "skyc"))).read("show.json"))
    assert show["swarm"]["drones"][0]["settings"]["home"] == pytest.approx([0, 0, 0], abs=0.01)
    assert show["settings"]["validation"]["maxAltitude"] >= 43
    assert result.flight.declared["ceiling"] == 25


def test_without_its_terrain_a_flight_is_not_judged_as_on_flat_ground(result):
    verdict = skeinway.check(result.flight)
    assert verdict.verified
    assert any("planned over a terrain" in line for line in verdict.unchecked)
    with pytest.raises(InputError, match="planned over a terrain"):
        skeinway.export(result.flight, "kml")


@pytest.mark.parametrize(
    ("frame", "kinds"), [(3, {"clearance", "ground", "min_altitude"}), (10, set())]
)
def test_a_waypoint_above_home_hits_the_ridge_that_one_above_the_terrain_clears(
    frame, kinds, tmp_path
):
    lons, lats = to_geographic(ORIGIN, [-150, -150, -100, 0, 100], 0)
    rows = [
        f"{n}\t0\t{frame if n else 0}\t{22 if n == 1 else 16}\t0\t0\t0\t0\t{lat}\t{lon}\t15\t1\n"
        for n, (lat, lon) in enumerate(zip(lats, lons, strict=True))
    ]
    (tmp_path / "route.waypoints").write_text("QGC WPL 110\n" + "".join(rows))
    verdict = skeinway.check(skeinway.load_flight(tmp_path / "route.waypoints"), WORLD, LIMITS)
    assert {each.kind for each in verdict.violations} == kinds
    if frame == 10:
        (data,) = skeinway.export(
            skeinway.load_flight(tmp_path / "route.waypoints"), "plan"
        ).values()
        assert {item["frame"] for item in json.loads(data)["mission"]["items"]} == {10}
