from pathlib import Path

import numpy as np
import pytest
from pyproj import Transformer

from skeinway.core.flights.flight import Location
from skeinway.formats.maps.area import AreaOfInterest, part_to_read
from skeinway.formats.maps.layer import MapFile
from skeinway.mission.load_world import mission_area
from skeinway.mission.schema.root import MissionFile
from skeinway.world.geodesy import to_geographic

TILE = np.array([[7.0, 46.0], [8.0, 47.0]])
SITE = Location(46.15, 7.15)


def part_of(area, crs="EPSG:4326", extent=TILE, **options):
    return part_to_read(MapFile(Path("map"), area=area), crs, extent, **options)


def area_of(**mission):
    return mission_area(MissionFile.model_validate(mission))


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:2056", "EPSG:3857", "EPSG:32631"])
def test_the_window_holds_all_that_is_taken_as_known(crs):
    into = Transformer.from_crs("EPSG:4326", crs, always_xy=True)
    extent = np.reshape(into.transform_bounds(*TILE.ravel()), (2, 2))
    part = part_of(AreaOfInterest(np.array([[0.0, 0.0], [300, 40]]), origin=SITE), crs, extent)
    assert part.bounds.tolist() == [[-1000, -1000], [1300, 1040]]
    places = np.column_stack(
        into.transform(*to_geographic(SITE, *np.meshgrid(*np.linspace(*part.known, 50).T)))
    ).reshape(50, 2, 50)
    assert (places.min(axis=(0, 2)) > part.window[0]).all()
    assert (places.max(axis=(0, 2)) < part.window[1]).all()
    assert (np.ptp(part.window, axis=0) < 0.04 * np.ptp(extent, axis=0)).all()


def test_a_map_is_read_whole_with_no_area_or_where_the_window_covers_it():
    assert part_of(None) is None
    small = np.array([[7.149, 46.149], [7.151, 46.151]])
    assert part_of(AreaOfInterest(np.zeros((1, 2)), origin=SITE), extent=small) is None


def test_metres_count_from_the_whole_maps_centre_and_degrees_move_the_origin():
    steps = [{"fly": {"to": {"lat": 46.15, "lon": 7.15, "alt": 9}}}]
    assert part_of(area_of(fleet={"at": [0, 0, 0]}, steps=["land"])).origin == (Location(46.5, 7.5))
    free = area_of(fleet={"at": {"lat": 46.15, "lon": 7.15, "alt": 0}}, steps=steps)
    assert part_of(free).origin == SITE


def test_bounds_are_the_area_and_a_terrain_also_gets_the_origin():
    world = {"bounds": [[5000, 0, 0], [6000, 500, 50]]}
    area = area_of(world=world, fleet={"at": [5100, 9, 0]}, steps=["land"])
    assert part_of(area).known.tolist() == [[4900, -100], [6100, 600]]
    part = part_of(area, with_origin=True)
    assert part.bounds.tolist() == [[5000, 0], [6000, 500]]
    assert part.known.tolist() == [[-100, -100], [6100, 600]]
