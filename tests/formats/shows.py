"""Skybrush shows as another tool would write them."""

import io
import json
import zipfile

POINTS = [[0, [0, 0, 0], []], [4, [0, 0, 6], [[0, 0, 0], [0, 0, 6]]], [8, [8, 0, 6], []]]
TRAJECTORY = {"version": 1, "takeoffTime": 2, "points": POINTS}


def show(*trajectories, **members):
    drones = [{"type": "generic", "settings": {"trajectory": each}} for each in trajectories]
    return {"version": 1, "swarm": {"drones": drones}} | members


def track(*points):
    return {"version": 1, "points": points}


def located(lat, lon, orientation):
    origin = [round(lat * 1e7), round(lon * 1e7)]
    return {"location": {"origin": origin, "orientation": orientation}}


def zipped(root, others=None):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, document in ({"show.json": root} | (others or {})).items():
            archive.writestr(name, json.dumps(document))
    return buffer.getvalue()


def member(data, name="show.json"):
    return json.loads(zipfile.ZipFile(io.BytesIO(data)).read(name))
