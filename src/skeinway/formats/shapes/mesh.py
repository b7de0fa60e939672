"""Meshes and point clouds as shapes."""

import math
from pathlib import Path
from typing import cast

import numpy as np
import trimesh

from skeinway.core.arrays import Colours, Floats, Ints
from skeinway.core.errors import InputError
from skeinway.formats.io.files import MEGABYTE, read_bytes
from skeinway.formats.maps.layer import require_sensible
from skeinway.formats.maps.mesh_geometry import MAX_FACES, geometry_in
from skeinway.shapes.base import ShapePoints, from_z_up
from skeinway.shapes.mesh import Cloud, Surface

MAX_BYTES = 64 * MEGABYTE
_CREASE = math.radians(50)


def read_mesh(file: Path, *, y_up: bool) -> Surface | Cloud:
    """The shape in a file whose suffix gives its format. Its front is +z if y is up, or else -y."""
    subject = f"The mesh '{file}'"
    data = read_bytes(file, "mesh", MAX_BYTES)
    meshes, clouds = geometry_in(data, file.suffix[1:].lower(), subject, {}, MAX_FACES)
    points = np.vstack([m.triangles.reshape(-1, 3) for m in meshes] or [c.vertices for c in clouds])
    require_sensible(points, subject)
    points = ShapePoints.around(points if y_up else from_z_up(points)).points
    if not meshes:
        colours = np.vstack([np.reshape(cloud.colors, (-1, 4))[:, :3] for cloud in clouds])
        return Cloud.distinct(points, colours if len(colours) == len(points) else None)
    if not sum(mesh.area for mesh in meshes) > 0:
        raise InputError(f"{subject} has faces, but none with any area.")
    return Surface(points.reshape(-1, 3, 3), _corner_colours(meshes), _creases(points))


def _corner_colours(meshes: list[trimesh.Trimesh]) -> Colours | None:
    """(face, corner, 3). Parts that have no colour are white, if others have one."""
    found = [_own_colours(mesh) for mesh in meshes]
    if all(colours is None for colours in found):
        return None
    return np.vstack(
        [
            np.broadcast_to(255 if colours is None else colours[..., :3], (len(mesh.faces), 3, 3))
            for mesh, colours in zip(meshes, found, strict=True)
        ]
    ).astype(np.uint8)


def _own_colours(mesh: trimesh.Trimesh) -> Colours | None:
    visual = mesh.visual
    if isinstance(visual, trimesh.visual.TextureVisuals):
        material = visual.material
        if not isinstance(material, trimesh.visual.material.PBRMaterial):
            return None  # An OBJ's materials are in another file.
        if material.baseColorTexture is None or visual.uv is None:
            return cast(Colours | None, material.baseColorFactor)
        painted = visual.to_color()  # type: ignore[no-untyped-call]
        return np.asarray(painted.vertex_colors[mesh.faces])
    if not isinstance(visual, trimesh.visual.ColorVisuals) or visual.kind is None:
        return None
    return (
        visual.face_colors[:, None] if visual.kind == "face" else visual.vertex_colors[mesh.faces]
    )


def _creases(corners: Floats) -> Ints:
    """Each edge where faces meet at a sharp angle, as a face and the corner opposite the edge."""
    joined = trimesh.Trimesh(
        corners / np.abs(corners).max(), np.arange(len(corners)).reshape(-1, 3)
    )
    sharp = joined.face_adjacency_angles > _CREASE
    faces, apart = joined.face_adjacency[sharp, 0], joined.face_adjacency_unshared[sharp, 0]
    return np.column_stack([faces, (joined.faces[faces] == apart[:, None]).argmax(axis=1)])
