"""Sites where the ground, a scan or a mesh holds the hazard, judged by how each was made."""

import json
from pathlib import Path

import numpy as np
import pyproj
import pytest
import rasterio
from scipy import ndimage
from typer.testing import CliRunner

import skeinway
from skeinway import InputError, NoRouteError
from skeinway.cli.main import app
from skeinway.formats.io.yaml import parse_yaml
from skeinway.report.charts import _still_clearances

CASES = Path(__file__).parent / "ground_cases"


def sampled(result):
    return result.flight.positions(np.linspace(0, result.flight.duration, 5000))[:, 0]


@pytest.fixture
def changed(tmp_path):
    """Plan a case with options for its first map, or for its first obstacle."""

    def plan(name, options=None, obstacle=None):
        mission = parse_yaml((CASES / name).read_bytes(), name)
        world = mission["world"]
        world["maps"] = [{"file": str(CASES / world["maps"][0]), **(options or {})}]
        if obstacle:
            world["obstacles"][0]["cylinder"] |= obstacle
        (tmp_path / "mission.json").write_text(json.dumps(mission))
        return skeinway.plan(tmp_path / "mission.json")

    return plan


def test_a_flight_keeps_its_clearance_between_the_points_of_a_scanned_wire():
    x, _, z = sampled(skeinway.plan(CASES / "wire10.yaml")).T
    assert np.hypot(x, z - 15).min() >= 2


def test_a_tower_with_no_stated_up_is_asked_about_and_then_stands_upright(changed):
    with pytest.raises(InputError, match="Give 'up: y' or 'up: z'"):
        skeinway.plan(CASES / "tower1.yaml")
    points = sampled(changed("tower1.yaml", {"up": "y"}))
    assert np.linalg.norm(points - points.clip((40, -10, -1), (60, 10, 60)), axis=1).min() >= 2


def test_a_flight_keeps_its_clearance_from_a_rock_wall_and_the_verdict_says_how_much():
    result = skeinway.plan(CASES / "cliff.yaml")
    points, terrain = sampled(result), result.mission.world.terrain
    steps = np.stack(np.meshgrid(*[np.linspace(-5, 5, 201)] * 2), axis=-1).reshape(-1, 2)
    least = np.inf
    for point in points[(np.abs(points[:, :2]).max(axis=1) < 30)][::5]:
        rises = np.maximum(point[2] - terrain.under(point[:2] + steps), 0)
        least = min(least, np.hypot(np.hypot(*steps.T), rises).min())
    assert least >= 2
    assert result.verdict.min_clearance_m == pytest.approx(least, abs=0.06)
    assert result.verdict.min_altitude_m == pytest.approx(10, abs=0.3)


@pytest.mark.realdata
def test_a_leg_over_mountains_stays_as_high_as_its_lower_end(shared):
    result = skeinway.plan(shared / "cases/sites/mountains.yaml")
    points, world = sampled(result), result.mission.world
    plane = pyproj.Proj(proj="aeqd", lat_0=world.origin.lat, lon_0=world.origin.lon, datum="WGS84")
    with rasterio.open(shared / "data/maps/raster/davosdorf.tif") as raster:
        into = pyproj.Transformer.from_crs(4326, raster.crs, always_xy=True)
        places = into.transform(*plane(*points.T[:2], inverse=True))
        columns, rows = np.reshape((~raster.transform)[:6], (2, 3)) @ [
            *places,
            np.ones(len(points)),
        ]
        ground = ndimage.map_coordinates(raster.read(1), [rows - 0.5, columns - 0.5], order=1)
    heights = points[:, 2] + world.elevation - ground
    is_moving = np.hypot(*np.diff(points[:, :2], axis=0).T) > 1e-4
    assert 49.7 <= heights[1:][is_moving].min() <= heights.max() <= 120
    assert result.verdict.min_altitude_m == pytest.approx(heights[1:][is_moving].min(), abs=0.3)


def test_the_report_charts_the_clearance_that_the_verdict_gives():
    result = skeinway.plan(CASES / "cliff.yaml")
    points, world = sampled(result)[:, None], result.mission.world
    values = _still_clearances(points, world.terrain.altitudes(points), world, skeinway.Limits())
    assert np.nanmin(values) == pytest.approx(result.verdict.min_clearance_m, abs=0.01)
    assert np.nanmax(values) > 40


def test_a_seam_of_zeros_is_unknown_ground():
    with pytest.raises(NoRouteError, match=r"Cells of 0 .* unknown: 300. See 'nodata'"):
        skeinway.plan(CASES / "seam0.yaml")
    world = skeinway.load_world(CASES / "seam0_dtm.tif")
    assert world.terrain.ground.lowest == 0
    assert world.distances((87, 0, 100)) == 0
    assert skeinway.load_world(CASES / "seam0_dtm.tif", nodata=-1).terrain.ground.lowest == -400


def test_a_buried_mast_is_refused_and_can_be_stood_on_the_ground(changed):
    with pytest.raises(InputError, match=r"mast.*beneath the ground.*'on_ground: true'"):
        skeinway.plan(CASES / "buried.yaml")
    result = changed("buried.yaml", obstacle={"on_ground": True})
    x, y, z = sampled(result).T
    assert np.hypot(np.maximum(np.hypot(x - 180, y) - 3, 0), np.maximum(z - 66, 0)).min() >= 2


@pytest.mark.parametrize(
    ("more", "span"),
    [
        ({"base": [100, 40, 0]}, (0, 50.6)),
        ({"base": [-100, 40, 0]}, (-20.6, 30)),
        ({"base": [100, 40, 0], "on_ground": False}, (0, 30)),
        ({"base": [100, 40, 5]}, (5, 35)),
        ({"base": [100, 40, 5], "on_ground": True}, (24.4, 55.6)),
    ],
)
def test_an_obstacle_at_zero_also_covers_what_it_would_on_the_ground(changed, more, span):
    mast = changed("buried.yaml", obstacle=more).mission.world.obstacles[0]
    assert (mast.base[2], mast.base[2] + mast.height) == pytest.approx(span, abs=0.05)


def test_no_drone_lands_on_a_scanned_lake():
    with pytest.raises(InputError, match=r"step 3 \(land\).*lies on the water of lake.laz"):
        skeinway.plan(CASES / "lake.yaml")


def test_of_a_one_degree_tile_the_part_near_the_site_is_used():
    world = skeinway.plan(CASES / "tile.yaml").mission.world
    assert world.bounds[:, :2].tolist() == [[-1000, -1000], [1000, 1000]]
    with rasterio.open(CASES / "tile_dtm.tif") as raster:
        assert world.elevation == pytest.approx(next(raster.sample([(7.15, 46.15)]))[0], abs=0.01)


def test_a_ground_model_with_a_quay_wall_is_the_ground_under_its_surface():
    result = skeinway.plan(CASES / "quay.yaml")
    assert result.launchable
    assert result.mission.world.elevation == pytest.approx(604)


@pytest.mark.parametrize(("name", "pads"), [("uneven", [0, 0.3, 1]), ("rooftop", [12])])
def test_a_fleet_takes_off_from_its_own_pads_and_its_file_passes_the_check(name, pads, tmp_path):
    mission, runner = str(CASES / f"{name}.yaml"), CliRunner()
    assert runner.invoke(app, ["plan", mission, "-o", str(tmp_path)]).exit_code == 0
    flight = skeinway.load_flight(tmp_path / "flight.skyc")
    ends = flight.positions(np.array([0, flight.duration]))[..., 2]
    assert ends == pytest.approx(np.array([pads, pads]), abs=2e-3)
    checked = runner.invoke(app, ["check", str(tmp_path / "flight.skyc"), "--mission", mission])
    assert checked.exit_code == 0


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("ground.asc", "terrain or surface"),
        ("room.yaml", "floor plan"),
        ("room.pgm", "floor plan"),
        ("room.png", "floor plan"),
        ("grid.map", "floor plan"),
    ],
)
def test_the_command_reads_grids_and_floor_plans(name, kind, tmp_path):
    command = ["map", str(CASES / name), "--json", "-o", str(tmp_path / "map.png")]
    (described,) = json.loads(CliRunner().invoke(app, command).stdout)["maps"]
    assert described["kind"] == kind
