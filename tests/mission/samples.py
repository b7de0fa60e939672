"""A small valid file for each reader, and seeded ways to spoil one."""

import gzip
import io
import json
import random
import re
import zipfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from skeinway import Limits, check, export, load_flight, load_mission, load_world
from skeinway.core.flights.flight import Location
from skeinway.formats.flights.detect import decode_flight
from skeinway.formats.io.zip import Zip, pack_archive
from skeinway.formats.shapes.formation_csv import read_formation
from skeinway.formats.training.recipes import load_recipe
from tests.formats.shows import member, show, track, zipped

MISSION = """\
world:
  origin: {lat: 47.1, lon: 8.5}
  bounds: [[-20, -20, 0], [100, 100, 40]]
  obstacles:
    - box: &hut {min: [14, 18, 0], max: [20, 24, 15], name: Café}
    - box: {<<: *hut, clearance: 4}
    - cylinder: {base: {lat: 47.1003, lon: 8.5003, alt: 0}, radius: 4, height: 25}
    - prism: {outline: [[40, 0], [50, 0], [45, 9]], bottom: 0, top: 30}
    - no_fly: {at: [70, 20], radius: 5, floor: 10, top: 20}
  moving:
    - sphere: {radius: 1, track: [{time: 0, at: [9, 9, 9]}, {time: 8, at: [30, 9, 9]}]}
limits: {clearance: 2.5, speed: 6}
fleet: {at: [0, 0, 0], count: 3, shape: triangle, spacing: 4, color: "#ff8800"}
steps:
  - takeoff: {height: 8}
  - fly:
      to: [82, 82, 15]
  - hold: {seconds: 2, colors: [red, blue]}
  - land
seed: 1
"""
RECIPE = "base: tuned\ndiscount: 0.95\nhidden: [64, 64]\nepsilon: [1.0, 0.1]\nrounds: 3\n"
RING = [[8.5, 47.1], [8.5004, 47.1], [8.5004, 47.1003], [8.5, 47.1]]
FEATURES = [
    ({"height": "12.5 m", "min_height": 3, "name": "Café"}, "Polygon", [RING]),
    ({"tags": {"building:levels": 4}}, "MultiPolygon", [[RING]]),
    ({"kind": "no-fly", "radius": 9, "top": 50, "clearance": 5}, "Point", RING[1]),
]
GEOJSON = {
    "type": "FeatureCollection",
    "features": [
        {"type": "Feature", "properties": tags, "geometry": {"type": kind, "coordinates": places}}
        for tags, kind, places in FEATURES
    ],
}
ROOF = {"type": "MultiSurface", "lod": "2", "boundaries": [[[0, 1, 2]]]}
CITY = {
    "type": "CityJSON",
    "version": "2.0",
    "transform": {"scale": [0.5, 0.5, 0.5], "translate": [1, 2, 0]},
    "vertices": [[0, 0, 20], [20, 0, 20], [0, 20, 20], [-9, -9, 0], [60, -9, 0], [-9, 60, 0]],
    "CityObjects": {
        "a": {"type": "Building", "geometry": [ROOF]},
        "b": {"type": "TINRelief", "geometry": [ROOF | {"boundaries": [[[3, 4, 5]]]}]},
    },
}
FENCE = {
    "fileType": "Plan",
    "geoFence": {
        "version": 2,
        "polygons": [{"inclusion": False, "polygon": [place[::-1] for place in RING[:3]]}],
        "circles": [{"inclusion": True, "circle": {"center": [47.1, 8.5], "radius": 200}}],
    },
}
MAPS = {
    "map.geojson": json.dumps(GEOJSON, ensure_ascii=False, indent=1),
    "map.cityjson": json.dumps(CITY),
    "map.plan": json.dumps(FENCE),
    **{
        f"map.{name}": (Path(__file__).parents[1] / "maps/sites" / name).read_text()
        for name in (
            "site.kml",
            "site.osm",
            "fence.fen",
            "fence.waypoints",
            "ed269.json",
            "ed318.json",
        )
    },
    "map.3dmap": "voxel 9 8 7\n1 2 3\n1 2 4\n5 5 0\n",
    "map.csv": "lat0 37.79, lon0 -122.39\nposX,posY,posZ,halfSizeX,halfSizeY,halfSizeZ\n"
    "-31.5,-43.25,8.5,5,5,8.5\n10,20,4,2.5,3,4\n",
    "map.txt": "boundary 0 0 0 20 20 9\nblock 1 2 0 3.5 4 5 255 0 0\n",
    "map.obj": "v 0 0 0\nv 4 0 0\nv 0 4 0\nv 0 0 4\nf 1 2 4\nf 2 3 4\nf 3 1 4\n",
    "map.pcd": "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 3\n"
    "HEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 3\nDATA ascii\n0 0 0\n4 0 1\n0 4 2.5\n",
}
NUMBERS = [b"0", b"-1", b"1e9", b"1e308", b"1e-308", b"9" * 30, b"NaN", b"null", b"[]", b'"x"']
SIGNS = [bytes([sign]) for sign in b"\0\xff\n\r\t ,;:#&*!<>[]{}\"'\\-.e9"]


@cache
def samples():
    """Each file's bytes, by its name."""
    texts = {"mission.yaml": MISSION, "recipe.yaml": RECIPE, **MAPS}
    texts["shape.csv"] = "Name,x,y,z,Red,Green,Blue\na,0,0,0,255,0,0\nb,4.5,0,3,0,0,255\n"
    files = {name: text.encode() for name, text in texts.items()}
    grid = io.BytesIO()
    np.save(grid, np.arange(24).reshape(2, 3, 4) % 5 == 0)
    files |= {"map.npy": grid.getvalue(), "map.npz": pack_archive([("a.npy", grid.getvalue())])}
    return files | _flights()


def _flights():
    rise = [0, [0, 0, 0], []], [8, [0, 0, 6], [[0, 0, 0], [0, 0, 6]]]
    document = show(track(*rise, [16, [8, 0, 6], [[0, 0, 6], [8, 0, 6]]]))
    document["swarm"]["drones"][0]["settings"]["lights"] = {"data": "BP8AADIIAAD/MgA="}
    flight = replace(decode_flight(zipped(document), "a.skyc"), origin=Location(47.1, 8.5))
    files = {}
    for name in ("skyc", "csv", "crazyswarm", "npz", "plan", "wpl", "kml", "geojson"):
        files |= export(flight, name, Limits())
    for name in ("csv", "crazyswarm"):
        archive = Zip(files.pop(f"flight.{name}.zip"))
        files[f"flight.{name}.csv"] = archive.read(archive.names[0])
    document["settings"] = member(files["flight.skyc"])["settings"]
    files["flight.json"] = json.dumps(document).encode()
    return files | {"flight.json.gz": gzip.compress(files["flight.json"], mtime=0)}


def read(file: Path):
    """What the product makes of a file, as plain values. Its name tells the reader."""
    match file.name.lower().split(".")[0]:
        case "mission":
            mission = load_mission(file)
            return [mission.limits, mission.offsets.tolist(), _described(mission.world)]
        case "recipe":
            return load_recipe(file).description()
        case "shape":
            return read_formation(file)[0].tolist()
        case "map":
            up = {"up": "z"} if file.suffix.lower() in (".obj", ".pcd") else {}
            return _described(load_world(file, **up))
    flight = load_flight(file)
    verified = check(flight).verified
    return [verified, flight.declared, flight.spans.tolist(), flight.controls.tolist()]


def _described(world):
    return [world.origin, np.asarray(world.bounds).tolist(), world.solids.sizes.tolist()]


def spoiled(data, chance: random.Random):
    """A file with a change or two. In an archive they are mostly to a member."""
    if data.startswith(b"PK") and chance.random() < 0.8:
        archive = zipfile.ZipFile(io.BytesIO(data))
        members = {name: archive.read(name) for name in archive.namelist()}
        name = chance.choice(list(members))
        return pack_archive((members | {name: spoiled(members[name], chance)}).items())
    for _ in range(chance.choice([1, 1, 2, 3])):
        at, span = chance.randrange(len(data) + 1), chance.choice([1, 1, 4, 30])
        numbers = list(re.finditer(rb"-?\d[\d.]*", data))
        match chance.randrange(8):
            case 0:
                data = data[:at] + data[at + chance.choice([span, span, len(data)]) :]
            case 1:
                data = data[: at + span] + data[at:]
            case 2:
                data = data[:at] + chance.randbytes(1) + data[at + 1 :]
            case 3 | 4:
                data = data[:at] + chance.choice(SIGNS) + data[at + chance.randrange(2) :]
            case _ if numbers:
                number = chance.choice(numbers)
                data = data[: number.start()] + chance.choice(NUMBERS) + data[number.end() :]
    return data
