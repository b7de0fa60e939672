"""A site somewhere on Earth or nowhere, and the same blocks written as a map of each kind.

Blocks have whole-metre corners on the site's own axes: UTM's where the map is surveyed, and
otherwise the world's. Each writer adds what it wrote to the true scene.
"""

import json
from typing import NamedTuple

import laspy
import numpy as np
import pyproj
import rasterio
import shapely
import trimesh
from PIL import Image
from scipy import ndimage

from tests.campaign.reference import Scene, Solid

_HALF = np.array([44, 30])
"""Half of a site's breadth to the east and to the north, at a scale of 1."""
POND = 18
"""The side of a patch of a scan with no points."""
PLACES = {
    "north-east": (47.3769, 8.5417),
    "south-east": (-33.8568, 151.2153),
    "north-west": (40.7781, -73.9545),
    "south-west": (-54.8019, -68.3031),
    "date line": (-16.8012, 179.99995),
    "arctic": (78.2232, 15.6267),
    "nowhere": None,
}


class Block(NamedTuple):
    west: int
    south: int
    east: int
    north: int
    height: int

    @property
    def outline(self):
        return shapely.box(*self[:4])

    def covers(self, places):
        return ((self[:2] <= places) & (places <= self[2:4])).all(axis=-1)


class Site:
    def __init__(self, rng, folder, limits, place, centre, is_surveyed, scale):
        """`place` is the latitude and longitude of the site, and `centre` is its x and y."""
        self.scale, self.half, self.features = scale, scale * _HALF, []
        self.corners = self.half * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        self.rng, self.folder, self.centre = rng, folder, np.array(centre, float)
        self.scene, self.world = Scene(limits), {"maps": [], "obstacles": [], "moving": []}
        self.utm, self.elevation = None, float(rng.integers(-20, 2500))
        self.level, self.zero = None, 0.0
        if place is None:
            return
        lat, lon = place
        if self.centre.any():
            bearing, length = np.degrees(np.arctan2(*-self.centre)), np.hypot(*self.centre)
            lon, lat, _ = pyproj.Geod(ellps="WGS84").fwd(lon, lat, bearing, length)
        self.world["origin"] = {"lat": lat, "lon": lon}
        self.scene.plane = pyproj.Proj(proj="aeqd", lat_0=lat, lon_0=lon, datum="WGS84")
        self.centre = np.round(self.scene.plane(*place[::-1]))
        if is_surveyed:
            zone = int((place[1] + 180) // 6) + 1
            self.epsg = zone + (32600 if place[0] > 0 else 32700)
            self.utm = pyproj.Proj(proj="utm", zone=zone, south=place[0] < 0, datum="WGS84")
            self.grid_centre = np.round(self.utm(*place[::-1]))

    def sometimes(self, share, feature=None):
        if (is_so := self.rng.random() < share) and feature:
            self.features.append(feature)
        return is_so

    def placed(self, places):
        """From the site's axes, (..., 2), to the world's."""
        if self.utm is None:
            return places + self.centre
        degrees = self.utm(*np.moveaxis(places + self.grid_centre, -1, 0), inverse=True)
        return np.stack(self.scene.plane(*degrees), axis=-1)

    def unplaced(self, places):
        return np.stack(self.utm(*self.degrees(places)), axis=-1) - self.grid_centre

    def degrees(self, places):
        """Longitudes and latitudes of places in the world."""
        return self.scene.plane(*np.moveaxis(np.array(places), -1, 0), inverse=True)

    def in_world(self, shape):
        return shapely.transform(shape, self.placed)

    def ground_under(self, shape):
        """The lowest and the highest, at points of a shape in the world."""
        points = shapely.get_coordinates([shapely.segmentize(shape, 1), shape.point_on_surface()])
        heights = self.scene.ground(points)
        return heights.min(), heights.max()

    def stand(self, shape, top, floor=0, radius=0, clearance=None):
        lowest, highest = self.ground_under(shape.buffer(radius) if radius else shape)
        solid = Solid(shape, lowest + floor, highest + top, radius, clearance=clearance)
        self.scene.solids.append(solid)

    def fence(self, shape, top=None, radius=0, clearance=None):
        outside = shape.envelope.buffer(50, join_style="mitre").difference(shape)
        solid = Solid(outside, -np.inf, np.inf, clearance=clearance)
        if radius:
            solid = Solid(shape, -np.inf, np.inf, radius, clearance=clearance, is_fence=True)
            self.scene.growth = max(self.scene.growth, 0.1)
        self.scene.solids.append(solid)
        if top is not None:
            lowest = self.ground_under(shape)[0]
            self.scene.solids.append(Solid(shape, lowest + top, np.inf, clearance=clearance))

    def add(self, name, content=None, **options):
        """Name a map in the mission, and return its path."""
        self.world["maps"].append({"file": name, **options} if options else name)
        if content is not None:
            text = content if isinstance(content, str) else json.dumps(content)
            (self.folder / name).write_text(text)
        return self.folder / name

    def lay_ground(self, level, doubt):
        """`level` gives the height above the sea at places on the site's axes."""
        zero = level(self.unplaced(np.zeros((1, 2))))[0]
        self.level, self.zero, self.scene.doubt = level, zero, doubt
        self.scene.ground = lambda places: level(self.unplaced(places)) - zero
        self.scene.growth = max(self.scene.growth, 0.5)

    def lay_plane(self, steepest):
        """A slope whose cells may be out of level by what it rises over 4 m."""
        slope = self.rng.uniform(-steepest, steepest, 2) * (not self.centre.any())
        self.lay_ground(
            lambda places: self.elevation + places.clip(-self.half, self.half) @ slope,
            4 * np.abs(slope).sum() + 0.002,
        )

    def add_blocks(self, blocks, tops, growth=0.0, clearance=None):
        self.scene.growth = max(self.scene.growth, growth)
        for block, top in zip(blocks, tops, strict=True):
            outline = self.in_world(block.outline)
            bottom = self.ground_under(outline)[0]
            self.scene.solids.append(Solid(outline, bottom, top, clearance=clearance))


def _grid(site, inset):
    """Places, (row, column, 2), from the north-west."""
    x, y = (np.arange(-half + inset, half + 0.01) for half in site.half)
    return np.stack(np.meshgrid(x, y[::-1]), axis=-1)


def _write_raster(path, heights, crs, corner, sides=(1, -1), nodata=None):
    transform = rasterio.Affine(sides[0], 0, corner[0], 0, sides[1], corner[1])
    shape = {"height": heights.shape[0], "width": heights.shape[1], "count": 1, "dtype": "float64"}
    with rasterio.open(
        path, "w", "GTiff", crs=crs, transform=transform, nodata=nodata, **shape
    ) as file:
        file.write(heights, 1)


TERRAINS = "terrain in UTM", "terrain in degrees", "terrain of a mesh"


def terrain(site, kind):
    if kind == "terrain of a mesh":
        return _slope(site)
    heights = ndimage.gaussian_filter(site.rng.normal(size=(19, 26)), 2.5)
    steepest = max(np.abs(np.diff(heights, axis=axis)).max() for axis in (0, 1)) / 4
    steepest /= site.scale**0.5
    heights = site.elevation + heights * site.rng.uniform(0.03, 0.33) / steepest
    sides, crs = site.scale * np.array([4, -4]), site.epsg
    corner = site.grid_centre - sides * (13, 9.5)
    if kind == "terrain in degrees":  # At the date line its longitudes go past 180.
        lon, lat = site.degrees(site.centre)
        sides, crs = sides / 111_000 / (np.cos(np.radians(lat)), 1), 4326
        corner = np.subtract((lon, lat), sides * (13, 9.5))
    _write_raster(site.add("dtm.tif"), heights, crs, corner, sides)

    def level(places):
        places = np.reshape(places, (-1, 2)) + site.grid_centre
        if crs == 4326:
            lon, lat = site.utm(*places.T, inverse=True)
            places = np.column_stack([corner[0] + (lon - corner[0] + 180) % 360 - 180, lat])
        columns, rows = ((places - corner) / sides - 0.5).T
        return ndimage.map_coordinates(heights, [rows, columns], order=1, mode="nearest")

    doubt = 5e-4 if crs == site.epsg else 3e-3
    return site.lay_ground(lambda places: level(places).reshape(places.shape[:-1]), doubt)


def _slope(site):
    site.lay_plane(0.05)
    points = np.column_stack([site.corners + site.grid_centre, site.level(site.corners)])
    text = "".join(f"v {x} {y} {z}\n" for x, y, z in points) + "f 1 2 3\nf 1 3 4\n"
    site.add("land.obj", text, kind="terrain", crs=site.epsg, up="z")


def _raised(blocks, places, heights, tops):
    for block, top in zip(blocks, tops, strict=True):
        heights = np.where(block.covers(places), np.maximum(heights, top), heights)
    return heights


def _tops_over_the_sea(site, blocks):
    return [site.level(np.array([block[:2]], float))[0] + block.height for block in blocks]


def _raster(site, kind, heights, holes, **options):
    """Cells of 1 m, with no data on some blocks, in one of the ways in which files mark that."""
    if kind != "terrain" and site.sometimes(0.2):
        options["cell"] = 2
    if site.sometimes(0.2):
        heights, options["z_scale"] = heights / 0.3048, 0.3048
    marks = [(-9999, -9999), (-9999, None), (np.nan, None), (-3.4e38, -3.4e38), (-500, -500)]
    mark, nodata = marks[site.rng.integers(len(marks))]
    if holes and site.sometimes(0.2):
        mark, nodata, options["nodata"] = -777, None, -777
    for hole in holes:
        heights = np.where(hole.covers(_grid(site, 0.5)), mark, heights)
    site.features += ["no-data cells"] * bool(holes)
    name = {"terrain": "dtm", "surface": "dsm", "heights": "ndsm"}[kind]
    if site.sometimes(0.3):
        name, options["kind"] = "tile", kind
    path = site.add(f"{name}.tif", **options)
    _write_raster(path, heights, site.epsg, site.grid_centre + site.corners[3], nodata=nodata)
    site.add_blocks(holes, [np.inf] * len(holes), 1.6 if "cell" in options else 0.6)


def _holes(site, blocks):
    return blocks[:: site.rng.integers(1, 4)] if site.sometimes(0.5) else []


def surface(site, blocks):
    places = _grid(site, 0.5)
    options, grass = {}, site.rng.uniform(0, 0.2, places.shape[:2])
    if site.level is None:
        site.lay_plane(0)
        options["ground"] = site.elevation
    tops = _tops_over_the_sea(site, blocks)
    heights = _raised(blocks, places, site.level(places) + grass, tops)
    _raster(site, "surface", heights, _holes(site, blocks), **options)
    site.add_blocks(blocks, np.subtract(tops, site.zero))


def heights(site, blocks):
    places, tops = _grid(site, 0.5), [block.height for block in blocks]
    raised = _raised(blocks, places, 0.0 * places[..., 0], tops)
    _raster(site, "heights", raised, _holes(site, blocks))
    lowest = [site.ground_under(site.in_world(block.outline))[0] for block in blocks]
    site.add_blocks(blocks, np.add(lowest, tops))


def holed_terrain(site, blocks):
    site.lay_plane(0.02)
    _raster(site, "terrain", site.level(_grid(site, 0.5)), blocks)


def _write_points(path, points, classes=1, epsg=None):
    if path.suffix == ".ply":
        trimesh.PointCloud(points).export(path)
    elif path.suffix == ".pcd":
        header = "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\n"
        header += f"WIDTH {len(points)}\nHEIGHT 1\nPOINTS {len(points)}\nDATA "
        if len(points) < 6000:
            np.savetxt(path, points, "%.7g", header=header + "ascii", comments="")
        else:
            path.write_bytes(f"{header}binary\n".encode() + points.astype("<f4").tobytes())
    else:
        header = laspy.LasHeader(point_format=6, version="1.4")
        if epsg:
            header.add_crs(pyproj.CRS(epsg))
        header.offsets, header.scales = points[0].round(), (0.001,) * 3
        scan = laspy.LasData(header)
        scan.x, scan.y, scan.z = points.T
        scan.classification = np.broadcast_to(classes, len(points))
        scan.write(path)


def _scanned(site, blocks):
    """Places, (n, 2). A block too wide for a gap to be filled is a pond, which returns nothing."""
    places = _grid(site, 0).reshape(-1, 2)
    for block in blocks:
        if block.east - block.west >= POND:
            site.features.append("a gap in a scan")
            places = places[~block.covers(places)]
            middle = site.in_world(block.outline.centroid)
            site.stand(middle, np.inf, radius=POND / 2 - 4)
    return places, [block for block in blocks if block.east - block.west < POND]


def las(site, blocks, suffix):
    site.lay_plane(0.02)
    places, blocks = _scanned(site, blocks)
    tops = _tops_over_the_sea(site, blocks)
    levels = _raised(blocks, places, site.level(places), tops)
    points = np.column_stack([places + site.grid_centre, levels])
    classes = np.where(levels > site.level(places), 6, 2)
    if site.sometimes(0.3, "noise in a scan"):
        birds = points[::97] + np.array([0, 0, 80])
        points, classes = np.vstack([points, birds]), np.append(classes, [18] * len(birds))
    _write_points(site.add(f"scan.{suffix}"), points, classes, site.epsg)
    site.add_blocks(blocks, np.subtract(tops, site.zero), 3.5)


def _offset(site):
    """The options that put a map which is centred on 0 at the site."""
    return {"offset": [*site.centre.tolist(), 0]} if site.centre.any() else {}


def _as_saved(site, points, options, is_y_up=False, may_turn=True):
    """Points in the unit and on the axes of a file, which `options` are made to state."""
    if site.sometimes(0.2):
        points, options["scale"] = points * 100, 0.01
    if may_turn and site.sometimes(0.3):
        is_y_up = not is_y_up
        options["up"] = "y" if is_y_up else "z"
    elif may_turn and not is_y_up:
        options["up"] = "z"
    return points[:, [0, 2, 1]] * (1, 1, -1) if is_y_up else points


def cloud(site, blocks, suffix):
    (places, blocks), options = _scanned(site, blocks), _offset(site)
    tops = [block.height for block in blocks]
    points = np.column_stack([places, _raised(blocks, places, 0.0 * places[:, 0], tops)])
    points = _as_saved(site, points, options)
    _write_points(site.add(f"cloud.{suffix}", **options), points)
    site.add_blocks(blocks, tops, 3.5)


def shell(site, blocks, suffix):
    """A hall, scanned from within: the faces of its blocks, of which some hang, and a floor."""
    options, faces = _offset(site) | {"kind": "shell"}, []
    for block in [*blocks, *_posts(site)]:
        bottom = block.height - 4 if block.height > 12 and site.sometimes(0.4) else 0
        lower, upper = np.array([(*block[:2], bottom), block[2:]])
        points = np.argwhere(np.ones(2 * (upper - lower) + 1)) / 2 + lower
        faces.append(points[((points == lower) | (points == upper)).any(axis=1)])
        site.scene.solids.append(Solid(site.in_world(block.outline), bottom, block.height))
    if site.sometimes(0.6, "a floor in a shell"):
        faces.append(np.pad(_grid(site, 0).reshape(-1, 2), [(0, 0), (0, 1)]))
    options |= {"cell": 0.75} if site.sometimes(0.5) else {}
    points = _as_saved(site, np.vstack(faces), options, may_turn=suffix != "las")
    _write_points(site.add(f"hall.{suffix}", **options), points)
    site.scene.growth = 2.5


_QUAD = [(0, 1, 2), (0, 2, 3)]


def mesh(site, blocks, suffix):
    boxes = [trimesh.creation.box(bounds=[(*b[:2], 0), b[2:]]) for b in blocks]
    floor = trimesh.Trimesh(np.column_stack([site.corners, np.zeros(4)]), _QUAD)
    whole, options = trimesh.util.concatenate([floor, *boxes]), _offset(site)
    if site.sometimes(0.2):
        whole.vertices, options["ground"] = np.add(whole.vertices, (0, 0, 7)), 7
    whole.vertices = _as_saved(site, whole.vertices, options, suffix in ("glb", "gltf"))
    if site.rng.random() < 0.3:
        options["clearance"] = 2.5
    if site.rng.random() < 0.3:
        options["kind"] = "shell"
    whole.export(site.add(f"town.{suffix}", **options))
    site.add_blocks(blocks, [b.height for b in blocks], clearance=options.get("clearance"))


def voxels(site, blocks, suffix):
    """Voxel (0, 0, 0) is at the south-west corner, and each block grows by half a voxel."""
    grid = np.zeros((*(2 * site.half + 1), 61 * site.scale), bool)
    for block in blocks:
        (west, south), (east, north) = block[:2] + site.half, block[2:4] + site.half
        grid[west : east + 1, south : north + 1, : block.height + 1] = True
        outline = site.in_world(block.outline.buffer(0.5, join_style="mitre"))
        site.scene.solids.append(Solid(outline, -0.5, block.height + 0.5))
    path = site.add(f"voxels.{suffix}", offset=[*(site.centre - site.half).tolist(), 0])
    if suffix == "3dmap":
        lines = [f"{x} {y} {z}\n" for x, y, z in np.argwhere(grid).tolist()]
        path.write_text("voxel {} {} {}\n".format(*grid.shape) + "".join(lines))
    else:
        (np.save if suffix == "npy" else np.savez_compressed)(path, grid)


def _posts(site):
    """In two corners, so that a map which is as large as its obstacles covers the site."""
    return [Block(*-site.half, *(1 - site.half), 1), Block(*(site.half - 1), *site.half, 1)]


def course(site, blocks):
    lines = ["boundary {} {} 0 {} {} {}".format(*-site.half, *site.half, 60 * site.scale)]
    lines += ["block {} {} 0 {} {} {}".format(*block) for block in blocks]
    site.add("course.txt", "\n".join(lines), **_offset(site))
    site.add_blocks(blocks, [block.height for block in blocks])


def colliders(site, blocks):
    lines = ["lat0 {lat}, lon0 {lon}".format(**site.world["origin"])]
    lines.append("posX,posY,posZ,halfSizeX,halfSizeY,halfSizeZ")
    for block in [*blocks, *_posts(site)]:
        box = site.in_world(block.outline).envelope
        lower, upper = np.reshape(box.bounds, (2, 2))[:, ::-1]
        row = *(lower + upper) / 2, block.height / 2, *(upper - lower) / 2, block.height / 2
        lines.append(",".join(map(str, row)))
        site.stand(box, block.height)
    site.add("colliders.csv", "\n".join(lines))


def feature(site, shape, **properties):
    degrees = shapely.transform(shape, lambda places: np.column_stack(site.degrees(places)))
    return {"type": "Feature", "geometry": degrees.__geo_interface__, "properties": properties}


def buildings(site, blocks):
    features, options = [], {"default_height": 25} if site.sometimes(0.3) else {}
    options |= {"floor_height": 4} if options else {}
    if site.sometimes(0.2):
        return _survey(site, blocks)
    for block in [*blocks, *_posts(site)]:
        shape, floors = site.in_world(block.outline), block.height // 4 + 1
        properties, top, floor = [
            ({"height": block.height}, block.height, 0),
            ({"height": f"{block.height * 4} ft"}, block.height * 4 * 0.3048, 0),
            ({"building:levels": floors}, options.get("floor_height", np.inf) * (floors + 1), 0),
            ({"building": "yes"}, options.get("default_height", np.inf), 0),
            ({"height": block.height + 12, "min_height": 12}, block.height + 12, 12),
            ({"height": block.height, "clearance": 2.5}, block.height, 0),
        ][site.rng.integers(6)]
        features.append(feature(site, shape, **properties))
        site.stand(shape, top, floor, clearance=properties.get("clearance"))
    options |= {"kind": "buildings"} if site.sometimes(0.2) else {}
    return _write_town(site, features, options)


def _write_town(site, features, options):
    site.add("town.geojson", {"type": "FeatureCollection", "features": features}, **options)


def _survey(site, blocks):
    """Heights in feet under a key of its own, woods with none, and a marquee that is gone."""
    marquee = site.in_world(shapely.box(*-site.half, *site.half))
    features = [feature(site, marquee, name="marquee", building="yes")]
    for block in [*blocks, *_posts(site)]:
        shape, is_wood = site.in_world(block.outline), block in blocks and site.sometimes(0.3)
        tags = {"natural": "wood"} if is_wood else {"building": "yes", "ROOF": block.height * 4}
        features.append(feature(site, shape, **tags))
        site.stand(shape, 18 if is_wood else block.height * 4 * 0.3048)
    options = {"height_key": "ROOF", "height_unit": "ft", "obstacle_heights": {"tree": 18}}
    _write_town(site, features, options | {"ignore": ["marquee"]})


def floor_plan(site, blocks, suffix):
    """Two pixels to a metre, from the south-west corner."""
    pixels = np.full(4 * site.half[::-1], 255, np.uint8)
    for block in blocks:
        (west, south), (east, north) = 2 * (block[:2] + site.half), 2 * (block[2:4] + site.half)
        pixels[south:north, west:east] = 0
    offset, height = [*(site.centre - site.half).tolist(), 0], 60 * site.scale
    Image.fromarray(pixels[::-1]).save(
        site.add(f"floor.{suffix}", scale=0.5, height=height, offset=offset)
    )
    site.add_blocks(blocks, [height] * len(blocks))


def city(site, blocks):
    site.lay_plane(0.03)
    vertices = np.column_stack([site.corners, site.level(site.corners)]).tolist()
    geometry = {"type": "CompositeSurface", "lod": "1", "boundaries": [[each] for each in _QUAD]}
    objects = {"land": {"type": "TINRelief", "geometry": [geometry]}}
    tops = np.round(_tops_over_the_sea(site, blocks), 3)
    for block, top in zip(blocks, tops, strict=True):
        box = trimesh.creation.box(
            bounds=[(*block[:2], top - block.height - 1), (*block[2:4], top)]
        )
        shell = (box.faces[:, None] + len(vertices)).tolist()
        solid = {"type": "Solid", "lod": "1", "boundaries": [shell]}
        objects[f"house {len(objects)}"] = {"type": "Building", "geometry": [solid]}
        vertices += box.vertices.tolist()
    document = {
        "type": "CityJSON",
        "version": "2.0",
        "metadata": {"referenceSystem": f"https://www.opengis.net/def/crs/EPSG/0/{site.epsg}"},
        "transform": {"scale": [0.001] * 3, "translate": [*site.grid_centre.tolist(), 0]},
        "CityObjects": objects,
        "vertices": np.rint(np.multiply(vertices, 1000)).astype(int).tolist(),
    }
    site.add("town.city.json", document)
    site.add_blocks(blocks, tops - site.zero)


def geofence(site, blocks):
    polygons = []
    for shape in [
        shapely.box(*(1 - site.half), *(site.half - 1)),
        *(block.outline for block in blocks),
    ]:
        shape, is_kept_in = site.in_world(shape), not polygons
        corners = np.column_stack(site.degrees(shape.exterior.coords[:-1])[::-1]).tolist()
        polygons.append({"version": 1, "inclusion": is_kept_in, "polygon": corners})
        site.fence(shape) if is_kept_in else site.stand(shape, np.inf)
    fence = {"version": 2, "circles": [], "polygons": polygons}
    site.add("fence.plan", {"fileType": "Plan", "mission": {"items": []}, "geoFence": fence})


def shapes(site, blocks):
    """Boxes, cylinders and prisms in the mission itself."""
    for block in blocks:
        outline = site.in_world(block.outline)
        bottom, top = np.add(site.ground_under(outline), (-1, block.height)).tolist()
        own = {"clearance": site.rng.choice([0.0, 0.4, 2.5])} if site.rng.random() < 0.3 else {}
        (west, south, east, north), kind = outline.bounds, site.rng.integers(3)
        low, high, keys = bottom, top, own
        if site.sometimes(0.3):
            low, high, keys = 0, block.height, own | {"on_ground": True}
        if kind == 0:
            entry = {"box": {"min": [west, south, low], "max": [east, north, high], **keys}}
            solid = Solid(outline.envelope, bottom, top, **own)
        elif kind == 1:
            centre, radius = outline.centroid, min(east - west, north - south) / 2
            base = [centre.x, centre.y, low]
            entry = {"cylinder": {"base": base, "radius": radius, "height": high - low, **keys}}
            solid = Solid(centre, bottom, top, radius, **own)
        else:
            corners = [*outline.exterior.coords[:4], outline.centroid.coords[0]]
            entry = {"prism": {"outline": corners, "bottom": low, "top": high, **keys}}
            solid = Solid(shapely.Polygon(corners), bottom, top, **own)
        site.world["obstacles"].append(entry)
        if "on_ground" in keys:
            site.stand(solid.outline, block.height, radius=solid.radius, **own)
        else:
            site.scene.solids.append(solid)


class Kind(NamedTuple):
    write: object
    suffix: tuple = ()
    is_on_earth: bool = False
    takes_terrain: bool = False
    is_surveyed: bool = False
    growth: float = 1.0
    """The most by which its cells grow a block."""


KINDS = {
    "no obstacles": Kind(lambda site, blocks: None, takes_terrain=True),
    "shapes": Kind(shapes, takes_terrain=True),
    "geojson": Kind(buildings, (), True, True),
    "cityjson": Kind(city, (), True, False, True),
    "tif surface": Kind(surface, (), True, True, True, 2.0),
    "tif heights": Kind(heights, (), True, True, True, 2.0),
    "tif terrain": Kind(holed_terrain, (), True, False, True),
    **{suffix: Kind(las, (suffix,), True, False, True, 3.5) for suffix in ("las", "laz")},
    **{f"{suffix} points": Kind(cloud, (suffix,), growth=3.5) for suffix in ("pcd", "ply")},
    **{f"{suffix} shell": Kind(shell, (suffix,), growth=2.5) for suffix in ("pcd", "ply")},
    "las shell": Kind(shell, ("las",), growth=2.5),
    **{suffix: Kind(mesh, (suffix,)) for suffix in ("obj", "stl", "ply", "glb", "gltf")},
    **{suffix: Kind(voxels, (suffix,)) for suffix in ("3dmap", "npy", "npz")},
    "csv boxes": Kind(colliders, (), True, True),
    "txt boxes": Kind(course),
    "plan fence": Kind(geofence, (), True, True),
    "floor plan": Kind(floor_plan, ("png",)),
}
