"""Each kind of map file read naively, as a test of whether points, (n, 3), are too near to it.

Nothing here comes from skeinway but a world's origin and elevation.
"""

import json
import re

import laspy
import numpy as np
import rasterio
import shapely
import trimesh
from pypcd4 import PointCloud
from pyproj import Transformer
from scipy import ndimage
from scipy.spatial import KDTree


def _plane(world):
    return f"+proj=aeqd +lat_0={world.origin.lat} +lon_0={world.origin.lon} +datum=WGS84"


def _placed(world, crs, x, y):
    return np.column_stack(Transformer.from_crs(crs, _plane(world), always_xy=True).transform(x, y))


def _near_boxes(points, lower, upper, reach):
    is_near = ((lower < points.max(0) + reach) & (upper > points.min(0) - reach)).all(axis=1)
    gaps = np.maximum(lower[is_near] - points[:, None], points[:, None] - upper[is_near]).clip(0)
    return (np.linalg.norm(gaps, axis=2) < reach).any()


def _near_columns(points, tops, reach):
    """Lines that hang from some tops, (n, 3)."""
    pairs = KDTree(tops[:, :2]).query_ball_point(points[:, :2], reach)
    gaps = [
        (point - tops[near]).clip((-reach, -reach, 0))
        for point, near in zip(points, pairs, strict=True)
    ]
    return (np.linalg.norm(np.vstack(gaps), axis=1) < reach).any()


def _near_faces(points, triangles, reach):
    lower, upper = triangles.min(axis=1) - reach, triangles.max(axis=1) + reach
    kept = ((lower < points.max(0)) & (upper > points.min(0))).all(axis=1)
    point, face = np.nonzero(
        ((lower[kept] < points[:, None]) & (points[:, None] < upper[kept])).all(2)
    )
    nearest = trimesh.triangles.closest_point(triangles[kept][face], points[point])
    return (np.linalg.norm(nearest - points[point], axis=1) < reach).any()


def voxels(path, world, points, reach):
    centres = np.loadtxt(path, skiprows=1)
    return _near_boxes(points, centres - 0.5, centres + 0.5, reach)


def colliders(path, world, points, reach):
    centres, halves = np.hsplit(np.loadtxt(path, delimiter=",", skiprows=2), 2)
    return _near_boxes(points[:, [1, 0, 2]], centres - halves, centres + halves, reach)


def course(path, world, points, reach):
    lines = [line.split() for line in path.read_text().splitlines()]
    blocks = np.array([words[1:7] for words in lines if words[:1] == ["block"]], float)
    return _near_boxes(points, blocks[:, :3], blocks[:, 3:], reach)


def buildings(path, world, points, reach):
    """A floor counts only 3 m here."""
    features = json.loads(path.read_bytes())["features"]
    shapes = np.array([shapely.geometry.shape(feature["geometry"]) for feature in features])
    shapes = shapely.transform(shapes, lambda xy: _placed(world, 4326, *xy.T))
    pairs = shapely.STRtree(shapes).query(shapely.points(points[:, :2]), "dwithin", reach)
    for point, index in pairs.T:
        tags = features[index]["properties"] | features[index]["properties"].get("tags", {})
        levels = float(tags.get("building:levels", tags.get("levels", "inf")))
        top = float(re.sub(" ?m", "", str(tags.get("height", 3 * levels))))
        gap = shapes[index].distance(shapely.Point(points[point, :2]))
        if shapes[index].area and np.hypot(gap, max(points[point, 2] - top, 0)) < reach:
            return True
    return False


def city(path, world, points, reach):
    """Each surface of a building, seen from above and as high as its lowest corner."""
    document = json.loads(path.read_bytes())
    vertices = np.multiply(document["vertices"], document["transform"]["scale"])
    vertices += np.subtract(document["transform"]["translate"], (0, 0, world.elevation))
    if world.origin:
        vertices[:, :2] = _placed(world, 28992, *vertices.T[:2])
    else:
        vertices[:, :2] -= np.round((vertices.min(0) + vertices.max(0))[:2] / 2)
    rings = []
    for each in document["CityObjects"].values():
        for geometry in each["geometry"] if each["type"] == "Building" else ():
            surfaces = geometry["boundaries"]
            rings += [s[0] for s in (surfaces[0] if geometry["type"] == "Solid" else surfaces)]
    outlines = np.array([shapely.Polygon(vertices[ring, :2]) for ring in rings if len(ring) > 2])
    tops = np.array([vertices[ring, 2].min() for ring in rings if len(ring) > 2])
    places = shapely.points(points[:, :2])
    point, index = shapely.STRtree(outlines).query(places, "dwithin", reach)
    gaps = shapely.distance(places[point], outlines[index])
    return (np.hypot(gaps, (points[point, 2] - tops[index]).clip(0)) < reach).any()


def laz(path, world, points, reach):
    scan = laspy.read(path)
    places = _placed(world, scan.header.parse_crs(), np.array(scan.x), np.array(scan.y))
    tops = np.column_stack([places, np.array(scan.z) * 0.3048 - world.elevation])
    return _near_columns(points, tops, reach)


def pcd(path, world, points, reach):
    tops = PointCloud.from_path(path).numpy().astype(float)
    middle = np.round((tops.min(0) + tops.max(0))[:2] / 2)
    return _near_columns(points, tops - (*middle, world.elevation), reach)


def mesh(path, world, points, reach):
    triangles = trimesh.load_mesh(path).triangles
    if path.stem == "dungeon":
        points = points[:, [0, 2, 1]] * (1, 1, -1)
    return _near_faces(points, triangles, reach)


def _cells_under(path, world, points):
    with rasterio.open(path) as raster:
        x, y = Transformer.from_crs(_plane(world), raster.crs, always_xy=True).transform(
            *points.T[:2]
        )
        rows, columns = rasterio.transform.rowcol(raster.transform, x, y)
        return raster.read(1)[rows, columns].astype(float)


def raster(path, world, points, reach):
    """Tried on a ring round each point. Bilbao's buildings stand on its terrain."""
    turns = np.arange(8) * np.pi / 4
    ring = 0.99 * reach * np.column_stack([np.cos(turns), np.sin(turns), 0 * turns])
    around = np.vstack([points - (0, 0, 0.99 * reach), *(points[:, None] + ring)])
    tops = _cells_under(path, world, around)
    if "BDSM" in path.name:
        tops += _cells_under(path.with_name("bilbao_DEM.tif"), world, around)
    return (around[:, 2] < tops - world.elevation).any()


def ground(path, world, points, reach):
    """Bilinear between the centres of the cells."""
    with rasterio.open(path) as source:
        x, y = Transformer.from_crs(_plane(world), source.crs, always_xy=True).transform(
            *points.T[:2]
        )
        inverse, heights = ~source.transform, source.read(1).astype(float)
    columns, rows = inverse.a * x + inverse.c - 0.5, inverse.e * y + inverse.f - 0.5
    under = ndimage.map_coordinates(heights, [rows, columns], order=1) - world.elevation
    return (points[:, 2] - under < reach).any()
