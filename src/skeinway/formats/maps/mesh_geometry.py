"""The meshes and point clouds in a file, through trimesh."""

import io

import trimesh

from skeinway.core.errors import InputError
from skeinway.formats.io.files import decode_text, refuse_many
from skeinway.formats.maps.layer import damage_reported, require_few

MAX_FACES = 1_000_000
_TEXT_FORMATS = ("obj", "off")
_FACE_MARKS = {"obj": b"\nf ", "stl": b"endfacet"}


def geometry_in(
    data: bytes,
    kind: str,
    subject: str,
    files: dict[str, bytes],
    most_points: int,
    *,
    is_bare: bool = False,
) -> tuple[list[trimesh.Trimesh], list[trimesh.PointCloud]]:
    """Every mesh and cloud in its place, if bare then without its materials.

    trimesh can open `files`, by their names, and nothing else.
    """
    if kind in _FACE_MARKS:
        refuse_many(data, _FACE_MARKS[kind], MAX_FACES, f"{subject} has too many faces")
    if kind in _TEXT_FORMATS:  # trimesh would miss a line behind a byte-order mark or a tab.
        lines = decode_text(data, subject).replace("\t", " ").splitlines()
        data = "\n".join(map(str.strip, lines)).encode()
    with damage_reported(subject, f"{kind.upper()}, or needs another file"):
        scene = trimesh.load_scene(
            io.BytesIO(data), file_type=kind, resolver=files, process=False, skip_materials=is_bare
        )
        placed = [scene.geometry[scene.graph[node][1]] for node in scene.graph.nodes_geometry]
        faces = sum(len(part.faces) for part in placed if isinstance(part, trimesh.Trimesh))
        points = sum(len(part.vertices) for part in placed if isinstance(part, trimesh.PointCloud))
        parts = scene.dump() if faces <= MAX_FACES and points <= most_points else []
    require_few(faces, MAX_FACES, "faces", subject, "Simplify it.")
    require_few(points, most_points, "points", subject, "Simplify it.")
    meshes = [part for part in parts if isinstance(part, trimesh.Trimesh) and len(part.faces)]
    clouds = [part for part in parts if isinstance(part, trimesh.PointCloud) and len(part.vertices)]
    if not meshes and not clouds:
        raise InputError(f"{subject} has no faces and no points.")
    rows = [each for mesh in meshes for each in (mesh.vertices, mesh.faces)]
    rows += [cloud.vertices for cloud in clouds]
    if any(each.shape[1:] != (3,) for each in rows):
        raise InputError(f"{subject} has a vertex that is not x, y and z, or a broken face.")
    if any(mesh.faces.min() < 0 or mesh.faces.max() >= len(mesh.vertices) for mesh in meshes):
        raise InputError(f"{subject} has a face with a vertex that is not there.")
    return meshes, clouds
