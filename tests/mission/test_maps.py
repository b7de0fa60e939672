"""Small maps of every kind, written here, and what they become alone and together."""

import json
import math
import re
import sys

import laspy
import numpy as np
import pytest
import rasterio
import trimesh
from pyproj import CRS, Geod, Transformer
from typer.testing import CliRunner

import skeinway
from skeinway import InputError, Location, load_world
from skeinway.cli.main import app
from skeinway.formats.io.yaml import parse_yaml
from skeinway.world.ground.ground_range import ground_under_outlines
from skeinway.world.heightmaps.heightmap import STEP, columns_under
from skeinway.world.heightmaps.voxel_boxes import runs_in, voxel_boxes

EAST, NORTH = 500_000.0, 5_000_000.0
"""On the central meridian of UTM zone 32, where the grid is not turned."""
DEGREES = Transformer.from_crs(32632, 4326, always_xy=True)
ORIGIN = Location(*DEGREES.transform(EAST, NORTH)[::-1])
SLOPE = 300 + 0.1 * np.tile(np.arange(-49.0, 50, 2), (50, 1))
"""100 m square round the origin, rising eastwards."""
PLY = (
    "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
    "property float z\nelement face 2\nproperty list uchar int vertex_indices\nend_header\n"
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def text(name, content):
    with open(name, "w", newline="") as file:  # noqa: PTH123
        file.write(content if isinstance(content, str) else json.dumps(content))
    return name


def tiff(name, heights, west=EAST - 50, north=NORTH + 50, side=2.0, crs=32632, **more):
    transform = rasterio.Affine(side, 0, west, 0, -side, north)
    shape = {"height": len(heights), "width": len(heights[0]), "count": 1, "dtype": "float64"}
    with rasterio.open(name, "w", "GTiff", crs=crs, transform=transform, **shape, **more) as file:
        file.write(np.asarray(heights, float), 1)
    return name


def square(x, y, side, **properties):
    corners = [(x, y), (x + side, y), (x + side, y + side), (x, y + side), (x, y)]
    ring = [DEGREES.transform(EAST + a, NORTH + b) for a, b in corners]
    return {"geometry": {"type": "Polygon", "coordinates": [ring]}, "properties": properties}


def geojson(name, *features):
    return text(name, {"type": "FeatureCollection", "features": features})


def is_free(world, *points):
    return (world.distances(points) > 0).tolist()


def mission(world, at, *steps, **fleet):
    document = {"world": world, "fleet": {"at": at, **fleet}, "steps": steps, "planner": "search"}
    return skeinway.load_mission(text("mission.json", document))


@pytest.mark.parametrize("most", [10_000, 20])
def test_boxes_cover_the_voxels_exactly_unless_they_are_too_many(most):
    blocked = np.random.default_rng(0).random((8, 8, 8)) < 0.3
    first, last, pool = voxel_boxes(np.tile(runs_in(blocked), (2, 1)), most)
    covered = np.zeros(blocked.shape, int)
    for low, high in zip(first, last + 1, strict=True):
        covered[tuple(map(slice, low, high))] += 1
    assert len(first) <= most
    assert (covered == blocked).all() if most > 20 else pool > 1 and (covered >= blocked).all()


@pytest.mark.parametrize("most", [10_000, 20])
def test_columns_only_ever_round_up(most):
    tops = np.random.default_rng(0).choice([-np.inf, 1.0, 1.3, 1.7, 9.0, np.inf], (21, 15))
    columns, pool = columns_under(tops, most)
    covered = np.full(tops.shape, -np.inf)
    for *corners, top in columns:
        left, near, right, far = map(int, corners)
        covered[near:far, left:right] = top
    assert len(columns) <= most
    assert (covered >= tops).all()
    assert (covered <= tops + STEP).all() == (pool == 1) == (most > 20)


def test_the_ground_under_an_outline_is_bounded_closely():
    random = np.random.default_rng(0)
    terrain = skeinway.Terrain(random.uniform(0, 1, (12, 12)), [[4, -3, 0], [3, 4, 0]])
    for corners in random.uniform((-40, -10), (50, 90), (20, 3, 2)):
        ((lowest, highest),) = ground_under_outlines(terrain, corners[[0, 1, 2, 0]], np.array([4]))
        heights = terrain.under(random.dirichlet([0.7] * 3, 5000) @ corners)
        assert lowest <= heights.min() < lowest + 0.3
        assert highest >= heights.max() > highest - 0.3


def test_a_flight_is_checked_against_a_map_with_no_place_on_earth():
    skeinway.plan(mission({}, [1, 5, 5], {"fly": {"to": [19, 5, 5]}})).save("out", report=False)
    for block, status in (("9 0 0 10 9 9", 1), ("9 0 0 10 2 9", 0)):
        text("a.txt", f"boundary 0 0 0 20 9 9\nblock {block}")
        result = CliRunner().invoke(
            app, ["check", "out/flight.skyc", "--map", "a.txt", "--vehicle", "ideal"]
        )
        assert result.exit_code == status


def test_voxels_and_boxes():
    grid = np.zeros((4, 5, 6), np.int8)
    grid[1, 2, 3] = -1
    np.save("a.npy", np.asfortranarray(grid))
    np.savez_compressed("a.npz", grid)
    for name in (text("a.3dmap", "\ufeffvoxel 4 5 6\r\n1 2 3\r\n\r\n"), "a.npy", "a.npz"):
        world = load_world(name)
        assert world.bounds.tolist() == [[0, 0, 0], [3, 4, 5]]
        assert world.distances([(1, 2, 3), (1, 2, 5), (3, 2, 3)]).tolist() == [0, 1.5, 1.5]
    assert load_world("a.npy", scale=2, offset=(10, 0, 0)).distances((12, 4, 10)) == 3
    titles = "Downtown\n\nlat0 37.5, lon0 -122.5\nposX,posY,posZ,halfSizeX,halfSizeY,halfSizeZ\n"
    world = load_world(text("a.csv", titles + "100,10,5,1,2,5"))
    assert world.origin == Location(37.5, -122.5)
    assert (world.obstacles[0].lower, world.obstacles[0].upper) == ((8, 99, 0), (12, 101, 10))
    lon, lat, _ = Geod(ellps="WGS84").fwd(-122.5, 37.5, 0, 100)
    assert is_free(load_world("a.csv", origin=Location(lat, lon)), (10, 0, 5)) == [False]
    world = load_world(
        text("a.txt", "boundary 0 0 0 9 9 9\n#block 0 0 0 1 1 1\nblock\t2 2 2 3 3 3")
    )
    assert [each.name for each in world.obstacles] == ["the block on line 3 of a.txt"]


def test_buildings_and_zones_stand_on_the_terrain():
    town = geojson(
        "town.geojson",
        square(10, 0, 10, height="30 ft"),
        square(-30, 0, 10, height=20, min_height=8),
        square(10, 20, 10, kind="no-fly", floor=10, top="40 m", clearance=15),
    )
    world = load_world(tiff("a.tif", SLOPE), town)
    assert world.elevation == pytest.approx(300, abs=0.01)
    spans = [(each.bottom, each.top) for each in world.obstacles[:3]]
    np.testing.assert_allclose(spans, [(1, 2 + 9.144), (5, 18), (11, 42)], atol=0.02)
    assert [each.clearance for each in world.obstacles[:3]] == [None, None, 15]


def test_a_raster_is_told_by_its_name():
    house = np.zeros((50, 50))
    house[20:25, 35:40] = 12  # From x = 20 to 30, and y = 0 to 10.
    ground = tiff("dtm.tif", SLOPE)
    for name in (tiff("dsm.tif", SLOPE + house), tiff("ndsm.tif", house)):
        world = load_world(ground, name)
        assert is_free(world, (29, 5, 14.8), (29, 5, 15.6), (0, 0, 0.1)) == [False, True, True]
    alone = load_world("dsm.tif")
    assert alone.terrain.is_flat
    assert alone.elevation == pytest.approx(295.3)
    assert alone.assumptions == {"ground_at_lowest_level": 1, "rasters_read_as_surface": 1}
    assert is_free(load_world("dsm.tif", ground=300), (29, 5, 14.8), (29, 5, 15.6)) == [False, True]
    with pytest.raises(InputError, match=r"beneath the terrain.*kind: heights"):
        load_world(ground, {"file": "ndsm.tif", "kind": "surface", "nodata": -9999})


def test_a_geofence_in_a_map_of_no_fly_zones_keeps_drones_out():
    zones = geojson("a.geojson", square(-10, -10, 20, type="geofence"))
    assert is_free(load_world(zones, kind="no-fly"), (0, 0, 9)) == [False]
    assert is_free(load_world(zones), (0, 0, 9)) == [True]


def test_what_is_unknown_is_blocked_and_tiles_join():
    holed = SLOPE.copy()
    holed[:5, :5] = -9999
    maps = [tiff("a.tif", holed), tiff("b.tif", SLOPE + 10, west=EAST + 50)]
    world = mission(
        {"maps": maps, "bounds": [[-900, -900, -9], [900, 900, 99]]},
        [0, 0, 9],
        {"hold": {"seconds": 1}},
    ).world
    points = (-45, 45, 90), (0, 800, 90), (50, 0, 90), (140, 0, 90)
    assert is_free(world, *points) == [False, False, True, True]
    assert world.terrain.under([(20, 0), (120, 0)]) == pytest.approx([2, 12], abs=0.02)


@pytest.mark.parametrize("kind", ["terrain", "surface"])
def test_a_raster_in_degrees_is_not_bent_out_of_place(kind):
    heights = np.zeros((200, 200))
    heights[10:15, 10:15] = 50
    world = load_world(tiff("a.tif", heights, 9, 60.2, 0.001, 4326), kind=kind, nodata=-9999)
    bearing, _, length = Geod(ellps="WGS84").inv(9.1, 60.1, 9.0125, 60.1875)
    peak = length * math.sin(math.radians(bearing)), length * math.cos(math.radians(bearing))
    assert world.assumptions["resampled_maps"] == 1
    assert world.terrain.under(peak) == pytest.approx(50 * (kind == "terrain"))
    assert is_free(world, (*peak, 49), (0, 0, 1)) == [kind == "terrain", True]


def scan():
    """Level ground with a flat roof 10 m up, and a pond that returns nothing."""
    places = np.random.default_rng(0).uniform(-30, 30, (8000, 2))
    places = places[np.hypot(*(places - 18).T) > 9]
    return np.column_stack([places, 10.0 * (np.abs(places).max(axis=1) < 5)])


def test_a_scan_in_feet_is_solid_beneath_its_surface():
    points = np.vstack([scan(), (-20, -20, 80)])
    header = laspy.LasHeader(point_format=6, version="1.4")
    header.add_crs(CRS(2992))
    las = laspy.LasData(header)
    las.x, las.y, las.z = (points / 0.3048 + (640_000, 850_000, 400)).T
    las.classification = np.select([points[:, 2] == 0, points[:, 2] == 80], [2, 18], 1)
    las.write("a.laz")
    with pytest.raises(InputError, match="no unit for its heights"):
        load_world("a.laz")
    assert load_world("a.laz", z_scale=1).elevation == pytest.approx(400)
    world = load_world("a.laz", z_scale=0.3048)
    assert world.elevation == pytest.approx(400 * 0.3048)
    assert world.assumptions["noise_points"] == 1
    tried = (0, 0, 5), (0, 0, 10.1), (-20, -20, 0.1), (18, 18, 500)
    assert is_free(world, *tried) == [False, True, True, False]


def test_clouds_in_pcd_and_ply():
    points = scan()
    trimesh.PointCloud(points).export("a.ply")
    header = f"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 1\nPOINTS {len(points)}\n"
    text("a.pcd", header + "DATA ascii\n" + "\n".join(f"{x}  {y}\t{z}" for x, y, z in points))
    for name in ("a.ply", "a.pcd"):
        assert is_free(load_world(name, up="z"), (0, 0, 5), (0, 0, 10.1)) == [False, True]
    shell = load_world("a.ply", kind="shell", up="z")
    roof = np.random.default_rng(1).uniform((-4, -4, 10), (4, 4, 10), (200, 3))
    assert is_free(shell, (0, 0, 5)) == [True]
    assert not shell.distances(roof).any()


@pytest.mark.parametrize("level", [0, -1.5])
def test_the_floor_of_a_scanned_room_is_its_ground(level):
    rng = np.random.default_rng(0)
    floor = rng.uniform((0, 0, -0.02), (6, 6, 0.02), (3000, 3))
    stool = rng.uniform((4, 4, 0.3), (4.4, 4.4, 0.3), (50, 3))
    trimesh.PointCloud(np.add(np.vstack([floor, stool]), (0, 0, level))).export("room.ply")
    room = load_world("room.ply", kind="shell", up="z", ground=level)
    assert room.distances((1, 1, 0)) > 3
    assert not room.distances(stool).any()


@pytest.mark.parametrize("suffix", ["obj", "stl", "ply", "glb", "gltf"])
def test_a_mesh_is_solid_inside_even_with_no_floor(folder, suffix):
    house = trimesh.creation.box(bounds=[(0, 0, 3), (10, 20, 8)])
    house.update_faces(house.face_normals[:, 2] > -0.5)
    mesh = house + trimesh.creation.box(bounds=[(30, 0, 10), (40, 20, 15)])
    if suffix.startswith("gl"):
        mesh.vertices = mesh.vertices[:, [0, 2, 1]] * (1, 1, -1)
    mesh.export(folder / f"a.{suffix}")
    tried = (5, 10, 1), (5, 10, 9), (35, 10, 12), (35, 10, 5)
    up = {} if suffix.startswith("gl") else {"up": "z"}
    assert is_free(load_world(f"a.{suffix}", **up), *tried) == [False, True, False, True]
    assert load_world(f"a.{suffix}", kind="shell", scale=2, **up).distances((70, 20, 25)) == 5


def test_points_beside_the_faces_of_a_mesh_are_said_to_be_left_out(folder):
    cloud = trimesh.PointCloud([[0, 0, 0], [1, 2, 3.0]])
    trimesh.Scene([trimesh.creation.box(), cloud]).export(folder / "a.glb")
    assert "Point clouds left out" in CliRunner().invoke(app, ["map", "a.glb"]).stdout


@pytest.mark.parametrize("uri", ["../a.bin", "%2e%2e/a.bin", "file:a.bin", "link.bin"])
def test_a_gltf_reads_nothing_outside_its_folder(folder, uri):
    (folder / "maps").mkdir()
    (folder / "maps/link.bin").symlink_to(folder / text("a.bin", "0" * 12))
    with pytest.raises(InputError, match="not in its folder"):
        load_world(text("maps/a.gltf", {"buffers": [{"uri": uri, "byteLength": 12}]}))


def test_a_raster_reads_no_other_file():
    source = f"<SimpleSource><SourceFilename>{tiff('a.tif', SLOPE)}</SourceFilename></SimpleSource>"
    band = f'<VRTRasterBand dataType="Float64" band="1">{source}</VRTRasterBand>'
    with pytest.raises(InputError, match="not a GeoTIFF"):
        load_world(
            text("b.tif", f'<VRTDataset rasterXSize="5" rasterYSize="5">{band}</VRTDataset>')
        )
    text("a.tif.aux.xml", "<PAMDataset><SRS>EPSG:32610</SRS></PAMDataset>")
    assert load_world("a.tif").origin.lon == pytest.approx(9)


def test_a_city_has_ground_solid_buildings_and_open_bridges():
    def level(x, z, side):
        vertices.extend([(x, 0, z), (x + side, 0, z), (x + side, side, z), (x, side, z)])
        surface = [list(range(len(vertices) - 4, len(vertices)))]
        return {"type": "MultiSurface", "lod": "2", "boundaries": [surface]}

    vertices = []
    lamp = {"type": "GeometryInstance", "template": 0, "boundaries": [2]}
    objects = {
        "land": {"type": "LandUse", "geometry": [level(0, 100, 60)]},
        "hall": {"type": "Building", "geometry": [level(10, 110, 10)]},
        "span": {"type": "Bridge", "geometry": [level(30, 110, 10)]},
        "lamp": {
            "type": "CityFurniture",
            "geometry": [
                lamp | {"transformationMatrix": np.diag([-2.0, -2, 2, 1]).ravel().tolist()}
            ],
        },
    }
    templates = {
        "templates": [{"type": "MultiSurface", "lod": "2", "boundaries": [[[0, 1, 2]]]}],
        "vertices-templates": [(0, 0, 3), (2, 0, 3), (0, 2, 3)],
    }
    document = {"type": "CityJSON", "CityObjects": objects, "vertices": vertices}
    world = load_world(text("a.json", document | {"geometry-templates": templates}))
    tried = (15, 5, 5), (35, 5, 5), (35, 5, 10), (59, 59, 5), (50, 50, 0.1)
    assert is_free(world, *tried) == [False, True, False, False, True]
    assert world.nearest_obstacle((15, 5, 5)).name == "Building 'hall'"


def test_a_mission_has_zones_with_their_own_clearance_and_a_fence():
    crowd = {"at": {"lat": ORIGIN.lat, "lon": ORIGIN.lon}, "radius": 5, "clearance": 15}
    fence = {"outline": [[-45, -45], [45, -45], [45, 8], [-45, 8]], "top": 30}
    world = {"maps": [tiff("a.tif", SLOPE)], "obstacles": [{"no_fly": crowd}], "keep_in": fence}
    result = skeinway.plan(mission(world, [-35, 2, 9], {"fly": {"to": [35, 2, 9]}}))
    x, y, _ = result.flight.positions(np.linspace(0, result.flight.duration, 300))[:, 0].T
    assert 20 <= np.hypot(x, y).min() < 22
    assert y.max() <= 6


@pytest.mark.parametrize("form", [0, 1], ids=["metres", "degrees"])
@pytest.mark.parametrize("end", ["start", "goal", "pads"])
def test_the_suggested_position_is_near_and_accepted(end, form):
    world = {"maps": [tiff("a.tif", SLOPE), geojson("a.geojson", square(-10, -10, 20, height=50))]}

    def plan(at):
        if end == "pads":
            return skeinway.plan(mission(world, at, {"takeoff": {"height": 5}}, count=4))
        start, goal = (at, [40, 30, 12])[:: 1 if end == "start" else -1]
        return skeinway.plan(mission(world, start, {"fly": {"to": goal}}, count=4))

    with pytest.raises(InputError, match="nearest place for the whole formation") as error:
        plan([7, 1, 0 if end == "pads" else 10])
    forms = [
        parse_yaml(each.encode(), "It")
        for each in re.search(r"is (\[.*\]), or (.*)\.", str(error.value)).groups()
    ]
    assert math.dist(forms[0][:2], (14.25, 1)) < 1
    assert plan(forms[form]).verdict.verified


def test_the_command_describes_and_draws_maps_and_missions(folder):
    maps = [tiff("a.tif", SLOPE), geojson("a.geojson", square(0, 0, 9, building="yes"))]
    result = CliRunner().invoke(app, ["map", *maps, "-o", "a.png"])
    assert "EPSG:32632" in result.stdout
    assert "endlessly tall: 1" in result.stdout
    assert (folder / "a.png").read_bytes().startswith(b"\x89PNG")
    facts = json.loads(
        CliRunner().invoke(app, ["map", *maps, "--default-height", "7", "--json"]).stdout
    )
    assert facts["highest_obstacle_m"] == pytest.approx(7.9, abs=0.02)
    mission(
        {"maps": [maps[0], {"file": maps[1], "default_height": 7}]},
        [0, 0, 9],
        {"hold": {"seconds": 1}},
    )
    assert json.loads(CliRunner().invoke(app, ["map", "mission.json", "--json"]).stdout) == facts


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("a.3dmap", "voxel 2 2 2\n0 0 0\n0 2 0", {}, "line 3, holds '0 2 0'"),
        ("a.3dmap", "voxel 2 2 99999999999", {}, "Each side must"),
        ("a.3dmap", "voxel 2 2 2", {"crs": 4326}, "takes no 'crs'"),
        ("a.txt", "boundary 0 0 0 1 1 1\nblok 0", {}, "line 2, starts with 'blok'. Did you mean"),
        ("a.csv", "x,y,z\n1,2,3", {}, "not a list of boxes"),
        ("a.npy", "0 1 0", {}, "is not NumPy's"),
        ("a.las", "LASF", {}, "damaged"),
        ("a.ply", "ply\nformat ascii 1.0\nelement vertex 9000000000\n", {}, "the limit is"),
        ("a.ply", PLY + "0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n", {}, "cut short"),
        ("a.stl", "\0" * 90, {}, "cut short"),
        ("a.obj", "v 0 0 0", {"kind": "heights"}, "cannot be 'heights'"),
        ("a.obj", "v 0 0 0", {"upp": "y"}, "Did you mean 'up'"),
        ("a.obj", "v 5e5 5e6 0\nv 5e5 5e6 1\nv 500001 5e6 0\nf 1 2 3", {"origin": ORIGIN}, "'crs'"),
        (
            "a.geojson",
            square(0, 0, 9, top="FL95") | {"type": "Feature"},
            {"kind": "no-fly"},
            "FL95",
        ),
        ("a.vrt", "<VRTDataset/>", {}, "unknown suffix"),
    ],
)
def test_a_bad_map_is_refused_with_its_cause(name, content, options, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        load_world(text(name, content), **options)


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "laspy", None)
    with pytest.raises(InputError, match=re.escape("pip install 'skeinway[maps]'")):
        load_world(text("a.las", ""))


def test_pads_on_a_surface_with_no_terrain_are_refused_with_the_remedy():
    takeoff = {"takeoff": {"height": 9}}
    with pytest.raises(InputError, match="add a terrain, or give the map its 'ground'"):
        skeinway.plan(mission({"maps": [tiff("dsm.tif", SLOPE)]}, [0, 0, 0], takeoff))
    world = {"maps": [{"file": "dsm.tif", "ground": 300}]}
    assert skeinway.plan(mission(world, [0, 0, 0], takeoff)).verdict.verified
