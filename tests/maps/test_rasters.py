"""Rasters: their formats, what they are taken to hold, their voids, and the part that is read."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import rasterio
import trimesh
from pyproj import CRS, Geod

import skeinway
from skeinway import InputError, Location, load_world
from skeinway.world.heightmaps.voids import zero_voids
from skeinway.world.heightmaps.wires import points_along_wires
from tests.mission.test_maps import EAST, NORTH, ORIGIN, SLOPE, is_free, mission, text, tiff

SITE = Location(46.4, 7.3)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def hills(lon, lat):
    return 900 + 300 * np.sin(90 * lon) * np.cos(130 * lat)


def srtm(name="N46E007.hgt", west=7):
    lon, lat = np.meshgrid(np.linspace(west, west + 1, 1201), np.linspace(47, 46, 1201))
    hills(lon, lat).round().astype(">i2").tofile(name)
    return name


def square(half):
    return [(-half, -half, -999), (half, half, np.inf)]


@pytest.mark.parametrize("half", [1000, 12_000])
def test_the_part_of_an_srtm_tile_has_its_heights_in_their_places(half):
    world = load_world(srtm(), origin=SITE, bounds=square(half))
    x, y = np.random.default_rng(0).uniform(-half, half, (2, 300))
    starts = np.full(300, SITE.lon), np.full(300, SITE.lat)
    lon, lat, _ = Geod(ellps="WGS84").fwd(*starts, np.degrees(np.arctan2(x, y)), np.hypot(x, y))
    heights = world.terrain.under(np.column_stack([x, y])) + world.elevation
    assert heights == pytest.approx(hills(lon, lat), abs=1.5)
    assert world.terrain.heights.size < 0.6 * 1201**2 * (half / 12_000) ** 2 + 2000


def test_two_parts_of_one_tile_agree_on_the_ground():
    places = np.random.default_rng(0).uniform(-900, 900, (99, 2))
    one, other = (
        load_world(srtm(), origin=SITE, bounds=bounds).terrain.under(places)
        for bounds in (square(1000), [(-1000, -1500, 0), (2000, 1000, 9)])
    )
    assert one == pytest.approx(other, abs=1e-5)


def test_a_tile_far_from_the_site_is_left_out_but_one_must_cover_it():
    far = srtm("N46E008.hgt", 8)
    assert load_world(far, srtm(), origin=SITE, bounds=square(500)).elevation > 500
    with pytest.raises(InputError, match="does not reach the place where the mission flies"):
        load_world(far, origin=SITE, bounds=square(500))
    with pytest.raises(InputError, match=r"such as N46E007\.hgt"):
        load_world(srtm("alps.hgt"))


def test_a_part_of_a_surface_needs_a_ground():
    name = tiff("dsm.tif", np.full((300, 300), 50.0), EAST - 15_000, NORTH + 15_000, side=100)
    with pytest.raises(InputError, match="its lowest level is not known"):
        load_world(name, origin=ORIGIN, bounds=square(500))
    assert load_world(name, origin=ORIGIN, bounds=square(500), ground=50).elevation == 50


def test_an_ascii_grid_is_the_same_world_as_a_geotiff():
    header = f"ncols 50\nnrows 50\nxllcenter {EAST - 49}\nyllcenter {NORTH - 49}\ncellsize 2"
    np.savetxt("dtm.asc", SLOPE, "%.2f", header=header, comments="")
    assert load_world("dtm.asc").origin is None
    text("dtm.prj", CRS(32632).to_wkt("WKT1_ESRI"))
    grid, image = load_world("dtm.asc"), load_world(tiff("dtm.tif", SLOPE))
    assert grid.origin == image.origin
    assert grid.terrain.heights == pytest.approx(image.terrain.heights)
    assert grid.terrain.placement == pytest.approx(image.terrain.placement)


def test_units_that_a_raster_leaves_open_are_asked_for():
    text("a.asc", "ncols 2\nnrows 2\nxllcorner 7\nyllcorner 46\ncellsize 0.0083\n1 2\n3 4\n")
    with pytest.raises(InputError, match="EPSG:4326 for degrees"):
        load_world("a.asc")
    feet = tiff("dtm.tif", SLOPE, 640_000, 850_000, crs=2992)
    with pytest.raises(InputError, match="no unit for its heights"):
        load_world(feet)
    assert load_world(feet, z_scale=0.3048).elevation == pytest.approx(300 * 0.3048)


@pytest.mark.parametrize(("side", "rise"), [(1.0, 12), (4.0, 30), (30.0, 4)])
def test_a_raster_of_no_stated_kind_keeps_the_limits_as_ground_and_as_roofs(side, rise):
    heights, cells = np.full((101, 101), 300.0), round(25 / side)
    heights[60 : 60 + cells, 60 : 60 + cells] += rise
    name = tiff("a.tif", heights, EAST - 50.5 * side, NORTH + 50.5 * side, side)
    either, surface = load_world(name), load_world(name, kind="surface")
    points = np.random.default_rng(0).uniform(
        (0, -20 * side - 30, 2.5), (20 * side + 30, 0, 40), (9999, 3)
    )
    is_allowed = (either.gaps(points, 2, 9) >= 2) & (either.terrain.altitudes(points) >= 2.5)
    assert surface.distances(points[is_allowed]).min() >= 1.99
    assert is_allowed[surface.distances(points) > 2.5 + side].all()
    over_the_roof = [9.5 * side + 12, -9.5 * side - 12, 121]
    with pytest.raises(InputError, match=r"above the ceiling.*'kind: terrain'"):
        skeinway.plan(mission({"maps": [name]}, over_the_roof, {"hold": {"seconds": 1}}))
    assert load_world(name, kind="terrain").ceiling_ground.altitudes(over_the_roof) < 120


def test_the_ceiling_does_not_count_from_a_wide_roof_in_a_raster_of_no_stated_kind():
    heights = np.full((100, 100), 300.0)
    heights[10:45, 20:80] += 75
    world = load_world(tiff("a.tif", heights, EAST - 250, NORTH + 250, 5))
    assert world.terrain.under((0, 110)) == pytest.approx(75)
    assert world.ceiling_ground.under((0, 110)) == pytest.approx(0)


@pytest.mark.parametrize("side", [2, 30])
def test_the_ceiling_holds_over_a_forest_that_fills_a_raster_of_no_stated_kind(side):
    name = tiff("a.tif", np.full((50, 50), 345.0), EAST - 25 * side, NORTH + 25 * side, side)
    hold = {"hold": {"seconds": 1}}
    with pytest.raises(InputError, match=r"above the ceiling.*'kind: terrain'"):
        skeinway.plan(mission({"maps": [name]}, [0, 0, 76], hold))  # 121 m, if trees are 45 m.
    assert skeinway.plan(mission({"maps": [name]}, [0, 0, 55], hold)).verdict.max_altitude_m == 115
    bare = {"maps": [{"file": name, "kind": "terrain"}]}
    assert skeinway.plan(mission(bare, [0, 0, 76], hold)).verdict.max_altitude_m == 76


@pytest.mark.parametrize("name", ["dtm.tif", "dsm.tif", "a.tif"])
def test_a_raster_that_is_mostly_zeros_beneath_low_land_is_asked_about(name):
    heights = np.zeros((50, 50))
    heights[15:35, 15:35] = 20
    tiff(name, heights)
    with pytest.raises(InputError, match="'nodata: 0' if they are voids"):
        load_world(name)
    assert is_free(load_world(name, nodata=0), (40, 40, 50)) == [False]
    assert is_free(load_world(name, nodata=-9999), (40, 40, 50)) == [True]


def test_the_slope_under_a_pad_is_a_limit_of_the_plan_and_of_the_check():
    name = tiff("dtm.tif", np.tile(300 + 2 * np.tan(np.radians(12)) * np.arange(50), (50, 1)))
    gentle = mission({"maps": [name]}, [0, 0, 0], {"takeoff": {"height": 9}})
    result, strict = skeinway.plan(gentle), skeinway.Limits(pad_slope=10)
    (violation,) = skeinway.check(result.flight, gentle.world, strict).violations
    assert (violation.worst, violation.limit) == (pytest.approx(12, abs=0.1), 10)
    with pytest.raises(InputError, match=r"a slope of 12.* 'pad_slope' allows 10"):
        skeinway.plan(replace(gentle, limits=strict))
    skeinway.plan(replace(gentle, limits=skeinway.Limits(pad_slope=13))).save("out", report=False)
    assert skeinway.load_flight("out/flight.skyc").declared["pad_slope"] == 13
    with pytest.raises(InputError, match="35 degrees or less"):
        skeinway.Limits(pad_slope=36)


@pytest.mark.parametrize("name", ["b.tif", "dsm_minus_dtm.tif"])
def test_a_raster_of_no_stated_kind_over_another_ground_is_asked_about(name):
    with pytest.raises(InputError, match=r"does not say what it holds, and overlaps dtm\.tif"):
        load_world(tiff("dtm.tif", SLOPE), tiff(name, np.eye(50) * 9 + 1))


def test_a_terrain_keeps_its_own_clearance():
    assert load_world(tiff("dtm.tif", SLOPE), clearance=9).steepness(2, 2.5).clearance == 9


@pytest.mark.parametrize(
    ("row", "voids"),
    [
        ([8, 8, 0, 8, 8], [2]),
        ([0, 0, 400, 400, 400], [0, 1]),
        ([0, 0, 0, 0, 400], [0, 1, 2, 3]),
        ([0, 0, 1, 9, 20], []),
        ([0, 0, 0, 0, 40], [0, 1, 2, 3]),
        ([9, 5, 1, 0, 0, 0, 0, 90, 90, 90], [5, 6]),
    ],
    ids=["a seam", "a collar", "a wide collar", "a shore", "a low collar", "a seam from the sea"],
)
def test_zeros_are_voids_where_the_land_does_not_lead_down_to_them(row, voids):
    found = zero_voids(np.tile(np.array(row, float), (3, 1)), 5.0, has_walls=False)
    assert np.flatnonzero(found[1]).tolist() == voids


@pytest.mark.parametrize("name", ["a.asc", "N46E007.hgt"])
def test_each_suffix_has_its_one_driver(name):
    Path(tiff("a.tif", SLOPE)).rename(name)
    with pytest.raises(InputError, match="is damaged, or is not"):
        load_world(name)


def test_no_mask_beside_a_raster_is_read():
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False),
        rasterio.open(tiff("dtm.tif", SLOPE), "r+") as file,
    ):
        file.write_mask(np.eye(50, dtype=bool))
    assert Path("dtm.tif.msk").exists()
    assert "blocked_cells" not in load_world("dtm.tif").assumptions


def test_a_mesh_beneath_the_terrain_is_refused():
    trimesh.creation.box(bounds=[(40, 0, 0), (45, 5, 3)]).export("hut.obj")
    ground, hut = tiff("dtm.tif", SLOPE), {"file": "hut.obj", "up": "z"}
    with pytest.raises(InputError, match="wholly beneath the terrain"):
        load_world(ground, hut)
    assert is_free(load_world(ground, hut | {"offset": (0, 0, 4)}), (42, 2, 6)) == [False]


@pytest.mark.parametrize("gap", [2, 10, 25, 60])
def test_the_points_of_wires_are_joined_along_each_wire(gap):
    along = np.arange(0.0, 241, gap)
    wires = [np.column_stack([along, 0 * along + y, 0 * along + 20]) for y in (0, 400, 404)]
    joined = points_along_wires(np.vstack(wires), 0.1)
    for y in (0, 400, 404) if gap <= 25 else (0,):
        on_wire = np.sort(joined[np.abs(joined[:, 1] - y) < 1e-6, 0])
        assert np.diff([0, *on_wire, along[-1]]).max() < 0.11
    assert not ((joined[:, 1] > 1) & (joined[:, 1] < 399)).any()
