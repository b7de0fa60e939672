"""OBJ, STL, PLY and glTF as maps. A mesh need not close, and says neither its units nor its up."""

import re
from collections import Counter
from urllib.parse import unquote

import numpy as np
import trimesh
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from skeinway.core.arrays import Floats, Ints
from skeinway.core.errors import InputError
from skeinway.formats.io.files import MEGABYTE, read_bytes
from skeinway.formats.io.json import parse_json
from skeinway.formats.maps.layer import (
    FaceRole,
    Faces,
    Layer,
    MapFile,
    require_few,
    require_sensible,
    upright,
)
from skeinway.formats.maps.mesh_geometry import MAX_FACES, geometry_in
from skeinway.formats.maps.pcd import MAX_POINTS, cloud_layer, require_few_points, up_axis

MAX_BYTES = 256 * MEGABYTE

_PLY_COUNT = re.compile(rb"^element\s+(vertex|face)\s+(\d{1,18})", re.MULTILINE)
_LONGEST_HEADER = 1 << 16
_CLEAR_SHARE = 0.05
"""Of a mesh's edges: so many may join faces that turn opposite ways."""


def read_mesh_map(file: MapFile) -> Layer:
    data, suffix = read_bytes(file.path, "map", MAX_BYTES), file.path.suffix[1:].lower()
    promised = _promised(data, suffix, file)
    buffers = _buffers(data, file) if suffix in ("gltf", "glb") else {}
    meshes, clouds = geometry_in(data, suffix, file.subject, buffers, MAX_POINTS, is_bare=True)
    found = sum(len(mesh.faces) for mesh in meshes), sum(len(cloud.vertices) for cloud in clouds)
    if found[0] < promised[0] or (not meshes and found[1] < promised[1]):
        raise InputError(f"{file.subject} is cut short: it has less than its header says.")
    up = file.up or ("y" if suffix in ("gltf", "glb") else None)
    if not meshes:
        points = np.vstack([cloud.vertices for cloud in clouds])
        return cloud_layer(file, points, up)
    triangles = np.vstack([mesh.triangles for mesh in meshes])
    require_sensible(triangles, file.subject)
    assumptions = Counter(clouds_beside_faces=len(clouds))
    triangles = upright(triangles, up or up_axis(file, triangles))
    kind = "solid" if file.kind == "surface" else file.kind
    if kind is None:
        kind = "shell" if _is_interior(triangles) else "solid"
        assumptions[f"meshes_read_as_{kind}"] += 1
    floors = np.full(len(triangles), np.nan) if kind == "shell" else _floors(triangles)
    roles = np.full(len(triangles), FaceRole.GROUND if kind == "terrain" else FaceRole.BUILT)
    faces = Faces(triangles, floors, roles, np.zeros_like(roles), [f"the mesh {file.path.name}"])
    return Layer(kind, {"faces": len(triangles)}, faces=faces, assumptions=+assumptions)


def _promised(data: bytes, suffix: str, file: MapFile) -> tuple[int, int]:
    """The faces and the vertices that the header of a PLY or of a binary STL says there are."""
    faces = vertices = 0
    if suffix == "ply":
        counts = dict(_PLY_COUNT.findall(data[:_LONGEST_HEADER].partition(b"end_header")[0]))
        faces, vertices = int(counts.get(b"face", 0)), int(counts.get(b"vertex", 0))
    elif suffix == "stl" and b"\0" in data[:_LONGEST_HEADER]:
        faces = int.from_bytes(data[80:84], "little")
        if len(data) != 84 + 50 * faces:
            raise InputError(f"{file.subject} is cut short, or is not STL: its length is wrong.")
    require_few_points(vertices, file)
    require_few(faces, MAX_FACES, "faces", file.subject, "Simplify it.")
    return faces, vertices


def _buffers(data: bytes, file: MapFile) -> dict[str, bytes]:
    """The files that hold a glTF's geometry. They must be in its folder."""
    if data.startswith(b"glTF"):  # The JSON is the first chunk of a GLB.
        data = data[20 : 20 + int.from_bytes(data[12:16], "little")]
    match parse_json(data, file.subject):
        case {"extensionsRequired": list(needs)} if re.search("draco|meshopt", str(needs)):
            raise InputError(f"{file.subject} is compressed. Export it without Draco or meshopt.")
        case {"buffers": list(buffers)}:
            names = {
                str(each["uri"]) for each in buffers if isinstance(each, dict) and "uri" in each
            }
        case _:
            names = set()
    folder, room, found = file.path.parent.resolve(), MAX_BYTES, {}
    for name in sorted(name for name in names if not name.startswith("data:")):
        relative = unquote(name)
        if re.search("[:\0]", relative) or not (folder / relative).resolve().is_relative_to(folder):
            raise InputError(
                f"{file.subject} needs '{name[:80]}', which is not in its folder. "
                "Export it as one .glb file."
            )
        found[name] = read_bytes(folder / relative, "glTF buffer", room)
        room -= len(found[name])
    return found


def _areas(triangles: Floats) -> Floats:
    """(face, 3): along each face's normal, and as long as its area."""
    areas: Floats = trimesh.triangles.cross(triangles) / 2
    return areas


def _edges(triangles: Floats) -> tuple[Ints, int]:
    """(face, 3, 2): the ends of each edge, as numbers of distinct vertices; and their count."""
    corners = np.ascontiguousarray(triangles.reshape(-1, 3) + 0.0)
    distinct, numbers = np.unique(corners.view("V24").ravel(), return_inverse=True)
    faces = numbers.reshape(-1, 3)
    return np.stack([faces, np.roll(faces, -1, axis=1)], axis=-1), len(distinct)


def _is_interior(triangles: Floats) -> bool:
    """Whether faces that turn one way have ceilings that face down, over floors that face up."""
    rises, heights = _areas(triangles)[:, 2], triangles[..., 2].mean(axis=1)
    floors, ceilings = np.maximum(rises, 0.0), np.maximum(-rises, 0.0)
    if not min(floors.sum(), ceilings.sum()) > np.abs(rises).sum() / 4:
        return False
    if np.average(heights, weights=ceilings) <= np.average(heights, weights=floors):
        return False
    edges, count = _edges(triangles)
    return len(np.unique(edges @ (count, 1))) > (1 - _CLEAR_SHARE) * 3 * len(triangles)


def _floors(triangles: Floats) -> Floats:
    """A part that closes is solid down to its own lowest point, and any other to the ground."""
    edges, count = _edges(triangles)
    starts, ends = edges.reshape(-1, 2).T
    graph = coo_array((np.ones(len(starts)), (starts, ends)), shape=(count, count))
    part_count, parts = connected_components(graph, directed=False)
    keys, uses = np.unique(np.sort(edges) @ (count, 1), return_counts=True)
    lowest, owners = np.full(part_count, np.inf), parts[edges[:, 0, 0]]
    np.minimum.at(lowest, owners, triangles[..., 2].min(axis=1))
    highest = np.full(part_count, -np.inf)
    np.maximum.at(highest, owners, triangles[..., 2].max(axis=1))
    lowest[highest == lowest] = -np.inf  # A roof with a face on each side holds nothing.
    lowest[parts[keys[uses % 2 == 1] // count]] = -np.inf
    return lowest[owners]
