import json
import math

import numpy as np
import pytest
import shapely

from skeinway.core.errors import InputError
from skeinway.core.flights.flight import Location
from skeinway.mission.load_maps import load_world
from skeinway.world.geodesy import to_geographic
from skeinway.world.obstacles import Prism
from skeinway.world.world import World
from tests.formats.junk import JUNK, spoiled

ORIGIN = Location(-33.9, 18.4)


def ring(*corners, origin=ORIGIN):
    return np.column_stack(to_geographic(origin, *np.transpose([*corners, corners[0]]))).tolist()


def square(x, y, side, origin=ORIGIN):
    return ring((x, y), (x + side, y), (x + side, y + side), (x, y + side), origin=origin)


def feature(kind, coordinates, **properties):
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


@pytest.fixture
def read(tmp_path):
    def read(*features, origin=ORIGIN, options=None, **members):
        document = {"type": "FeatureCollection", "features": features} | members
        (tmp_path / "map.geojson").write_text(json.dumps(document))
        return load_world(tmp_path / "map.geojson", origin=origin, **options or {})

    return read


def test_holes_parts_and_collections(read):
    members = [feature("Polygon", [square(0, 50, 5)]), feature("Point", square(2, 52, 1)[0])]
    collection = {"type": "GeometryCollection", "geometries": [m["geometry"] for m in members]}
    buildings = read(
        feature("Polygon", [square(0, 0, 30), square(10, 10, 10)], Height="12 m", name="Hall"),
        feature("MultiPolygon", [[square(40, 0, 2)], [square(50, 0, 3)]], id=7, tags={"levels": 2}),
        {"type": "Feature", "geometry": collection, "properties": None},
        {"type": "Feature", "geometry": None, "properties": {}},
        feature("LineString", square(-9, 0, 4), building="yes", height=5),
        feature("LineString", square(-99, 0, 4), highway="service"),
    )
    assert [(round(p.footprint.area, 4), p.top, p.name) for p in buildings.obstacles] == [
        (800, 12, "building 'Hall' (feature 1)"),
        (4, math.inf, "building id 7"),
        (9, math.inf, "building id 7"),
        (25, math.inf, "area feature 3, which is read as a building unless its map has a 'kind'"),
        (16, 5, "building feature 5"),
    ]
    np.testing.assert_allclose(buildings.bounds, [[-99, 0, 0], [53, 55, math.inf]])
    assert buildings.assumptions == {
        "floor_counts_only": 2,
        "infinite_heights": 1,
        "unlabelled_areas": 1,
    }


BROKEN = {
    "a bow tie": ([ring((0, 0), (10, 10), (10, 0), (0, 10))], [(1, 5), (9, 5)]),
    "a ring drawn twice": ([square(0, 0, 10) * 2], [(5, 5)]),
    "a loop over itself": (
        [ring((0, 0), (9, 0), (9, 9), (3, 9), (3, 3), (6, 3), (6, 6), (0, 6))],
        [(4.5, 4.5), (1, 1)],
    ),
    "a hole outside": ([square(0, 0, 5), square(20, 0, 5)], [(2, 2), (22, 2)]),
    "a hole round the outline": ([square(4, 4, 2), square(0, 0, 10)], [(2, 2)]),
    "a spike": ([ring((0, 0), (5, 0), (20, 0), (5, 0), (5, 5))], [(4, 1), (15, 0)]),
    "a wall": ([ring((0, 0), (10, 0))], [(5, 0)]),
    "a post": ([ring((3, 3))], [(3, 3)]),
}


@pytest.mark.parametrize("case", BROKEN)
def test_repair_loses_nothing_that_is_built(read, case):
    rings, built = BROKEN[case]
    buildings = read(feature("Polygon", rings, height=9))
    assert buildings.assumptions == {"repaired_outlines": 1}
    assert buildings.obstacles[0].footprint.is_valid
    distances = World(buildings.obstacles).distances([(*xy, 5) for xy in [*built, (-5, -5)]])
    assert (distances > 0).tolist() == [False] * len(built) + [True]


def test_an_open_ring_with_altitudes(read):
    corners = [[*position, 31.0] for position in square(0, 0, 10)[:-1]]
    assert read(feature("Polygon", [corners])).obstacles[0].footprint.area == pytest.approx(100)


def test_a_map_across_the_date_line_is_centred_on_it(read):
    fiji = Location(-16.8, 180.0)
    buildings = read(feature("Polygon", [square(-50, -50, 100, fiji)]), origin=None)
    np.testing.assert_allclose(
        buildings.obstacles[0].footprint.bounds, [-50, -50, 50, 50], atol=0.02
    )


def test_a_named_projection_is_converted(read):
    # Zone 31 of UTM has its central meridian, at 3 degrees east, on the easting 500,000.
    outline = [[500_000, 0], [500_100, 0], [500_100, 100], [500_000, 100]]
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32631"}}
    buildings = read(feature("Polygon", [outline]), origin=Location(0, 3), crs=crs)
    np.testing.assert_allclose(
        buildings.obstacles[0].footprint.bounds, [0, 0, 100 / 0.9996, 100 / 0.9996], atol=1e-3
    )


HOUSE = feature("Polygon", [square(0, 0, 10)])
REFUSED = {
    "Give its 'crs'": ([feature("Polygon", [[[5e5, 4e6], [5e5, 5e6], [6e5, 4e6]]])], {}),
    "km from the origin": ([feature("Polygon", [[p[::-1] for p in square(0, 0, 9)]])], {}),
    "id 4 has a ring": ([feature("Polygon", [[[0, math.nan], [0, 1], [1, 1]]], id=4)], {}),
    "feature 2 has a ring": ([HOUSE, feature("Polygon", square(0, 0, 9))], {}),
    "malformed geometry": ([HOUSE, feature("polygon", [square(0, 0, 9)])], {}),
    "feature 2 is not an object": ([HOUSE, 5], {}),
    "feature 1 may be a hazard": ([feature("Point", [0, 0])], {}),
    "no EPSG code": ([HOUSE], {"crs": {"type": "link", "properties": {"href": "a.prj"}}}),
    "unknown system": ([HOUSE], {"crs": {"properties": {"name": "EPSG:999999"}}}),
    "not GeoJSON": ([HOUSE], {"type": "Topology"}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_map_is_refused_with_its_cause(read, cause):
    features, members = REFUSED[cause]
    with pytest.raises(InputError, match=f"map.geojson.*{cause}"):
        read(*features, **members)


@pytest.mark.parametrize("junk", JUNK, ids=range(len(JUNK)))
def test_a_wrong_value_anywhere_is_read_or_plainly_refused(read, junk):
    rings = [square(0, 0, 30), square(10, 10, 10)]
    house = feature("MultiPolygon", [rings], name="Hall", tags={"height": 9, "levels": 2})
    document = {"features": [house], "crs": {"properties": {"name": "EPSG:4326"}}}
    refusals = 0
    for _ in spoiled(document, junk):
        try:
            World(read(**document).obstacles).distances((0, 0, 0))
        except InputError:
            refusals += 1
    assert refusals


@pytest.mark.realdata
@pytest.mark.parametrize(
    ("name", "prisms", "with_holes", "without_height"),
    [
        ("manhattan_osm", 1239, 15, 11),
        ("helsinki_osm", 572, 72, 538),
        ("berlin_osmbuildings", 635, 24, 330),
    ],
)
def test_real_cities(shared, name, prisms, with_holes, without_height):
    buildings = load_world(shared / "data/maps/geojson" / f"{name}.geojson")
    footprints = [each.footprint for each in buildings.obstacles if isinstance(each, Prism)]
    assert len(footprints) == prisms
    assert shapely.is_valid(footprints).all()
    assert np.count_nonzero(shapely.get_num_interior_rings(footprints)) == with_holes
    counts = buildings.assumptions
    assert counts["floor_counts_only"] + counts["infinite_heights"] == without_height


@pytest.mark.parametrize("kind", ["no-fly", "keep-in"])
def test_a_zone_may_cross_the_date_line(tmp_path, kind):
    ring = [[179.99, -17.005], [-179.99, -17.005], [-179.99, -16.995], [179.99, -16.995]]
    path = tmp_path / "zone.geojson"
    path.write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    world = load_world(path, kind=kind, origin=Location(-17, 180))
    inside, outside = world.distances([(0, 0, 10), (1067, 0, 10)]) == 0
    assert (inside, outside) == (kind == "no-fly", kind == "keep-in")
