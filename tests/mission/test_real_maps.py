"""Every real map is planned on through the command, and the flight judged by the file itself."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

import skeinway
from skeinway.cli.main import app
from skeinway.mission import load as loading
from tests.mission import sources

pytestmark = pytest.mark.realdata

OUTDOORS = {"clearance": 2, "separation": 2}
INDOORS = {"clearance": 0.1, "separation": 0.2, "min_altitude": 0, "pad_separation": 0.2}
VOXELS = {"clearance": 0.5, "separation": 0.8, "ceiling": 600}
LIMITS = {sources.voxels: VOXELS, sources.course: INDOORS}
OPTIONS = {
    "bruxelles.obj": {"up": "z"},
    "autzen_trim.laz": {"z_scale": 0.3048},
    "dungeon.obj": {"up": "y"},
    "edinburgh_osm.geojson": {"floor_height": 4},
}
QUERIES = {
    "voxel/Simple.3dmap": (sources.voxels, [62, 51, 53], [38, 69, 53]),
    "voxel/Complex.3dmap": (sources.voxels, [116, 88, 75], [146, 92, 75]),
    "voxel/DB1.3dmap": (sources.voxels, [190, 136, 271], [186, 166, 271]),
    "voxel/DA1.3dmap": (sources.voxels, [211, 194, 296], [209, 164, 296]),
    "voxel/A1.3dmap": (sources.voxels, [639, 307, 125], [622, 282, 125]),
    "boxes/colliders.csv": (sources.colliders, [-252, -70, 11], [-317, -43, 11]),
    "boxes/single_cube.txt": (sources.course, [4.0, 3.6, 3.3], [5.4, 6.8, 3.3]),
    "boxes/maze.txt": (sources.course, [8.0, 3.3, 5.2], [5.4, 0.9, 5.2]),
    "boxes/window.txt": (sources.course, [3.5, 14.4, 2.0], [0.9, 16.7, 2.0]),
    "boxes/tower.txt": (sources.course, [2.6, 1.0, 12.4], [4.0, 4.2, 12.4]),
    "boxes/flappy_bird.txt": (sources.course, [1.8, 3.0, 4.8], [5.1, 2.0, 4.8]),
    "boxes/room.txt": (sources.course, [0.8, 6.5, 2.4], [3.2, 9.0, 2.4]),
    "boxes/monza.txt": (sources.course, [1.6, 10.8, 1.2], [0.5, 14.1, 1.2]),
    "geojson/manhattan_osm.geojson": (sources.buildings, [177, 172, 13], [160, 230, 13]),
    "geojson/edinburgh_osm.geojson": (sources.buildings, [-827, -616, 13], [-851, -671, 13]),
    "geojson/berlin_osmbuildings.geojson": (sources.buildings, [10, 378, 10], [69, 366, 10]),
    "geojson/helsinki_osm.geojson": (sources.buildings, [497, -390, 7], [441, -411, 7]),
    "cityjson/delft.city.json": (sources.city, [168, -47, 8], [121, -65, 9]),
    "cityjson/rotterdam_subset.city.json": (sources.city, [219, -155, 8], [269, -154, 8]),
    "lidar/autzen_trim.laz": (sources.laz, [-89, 46, 2], [-87, -4, 8]),
    "lidar/samp12-utm.pcd": (sources.pcd, [-75, -89, 16], [-29, -69, 16]),
    "mesh/bruxelles.obj": (sources.mesh, [238, -37, 13], [269, 14, 13]),
    "mesh/dungeon.obj": (sources.mesh, [20, 0, 14], [0, 20, 14]),
    "raster/goteborg_DSM.tif": (sources.raster, [80, -74, 14], [53, -20, 14]),
    "raster/bilbao_DEM.tif raster/bilbao_BDSM.tif": (
        sources.raster,
        [-475, 479, 13],
        [-538, 449, 16],
    ),
    "raster/davosdorf.tif": (sources.ground, [-1278, -1731, -196], [-1084, -1684, -157]),
}


@pytest.mark.parametrize("names", QUERIES)
def test_search_the_network_and_a_formation_keep_clear_of_the_source(
    shared, tmp_path, monkeypatch, names
):
    is_too_near, start, goal = QUERIES[names]
    paths = [shared / "data/maps" / name for name in names.split()]
    limits = VOXELS if "dungeon" in names else LIMITS.get(is_too_near, OUTDOORS)
    maps = [{"file": str(path), **OPTIONS.get(path.name, {})} for path in paths]
    world, flights = skeinway.load_world(*maps), []
    for planner, count in (("search", 1), ("learned", 1), ("search", 3)):
        mission = {
            "world": {"maps": maps},
            "limits": limits,
            "vehicle": "arducopter" if limits is OUTDOORS else "ideal",
            "fleet": {"at": start, "count": count, "shape": "triangle"},
            "steps": [{"fly": {"to": goal}}],
            "planner": planner,
        }
        (tmp_path / "mission.json").write_text(json.dumps(mission))
        command = ["plan", str(tmp_path / "mission.json"), "-o", str(tmp_path), "--no-report"]
        result = CliRunner().invoke(app, command, catch_exceptions=False)
        assert result.exit_code == 0, (planner, count, result.output)
        monkeypatch.setattr(
            loading, "read_mission_maps", lambda *_: None
        )  # Later runs share one world.
        monkeypatch.setattr(loading, "world_for", lambda *_: world)
        flight = skeinway.load_flight(tmp_path / "flight.skyc")
        flights.append(flight.positions(np.linspace(0, flight.duration, 150)).reshape(-1, 3))
    reach = limits["clearance"] - 1e-3
    assert is_too_near(paths[-1], world, np.linspace(start, goal, 200), reach)
    assert not is_too_near(paths[-1], world, np.vstack(flights), reach)


def test_the_inside_of_a_building_is_not_free_but_that_of_a_dungeon_is(shared):
    maps = shared / "data/maps"
    assert skeinway.load_world(maps / "mesh/bruxelles.obj", up="z").distances([150, -50, 10]) == 0
    assert skeinway.load_world(maps / "mesh/dungeon.obj", up="y").distances([20, 0, 14]) > 3
    assert (
        skeinway.load_world(maps / "mesh/dungeon.obj", up="y", kind="solid").distances([20, 0, 14])
        == 0
    )
