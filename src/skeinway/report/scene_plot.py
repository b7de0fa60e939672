"""The scene as Matplotlib paints it: a parallel view, with the flight over the obstacles."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import Collection, LineCollection, PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from numpy.typing import NDArray

from skeinway.core.arrays import Floats
from skeinway.core.vectors import as_vec
from skeinway.formats.io.files import printable
from skeinway.report.playback_samples import PlaybackSamples
from skeinway.report.report_data import ReportData
from skeinway.report.scene.moving_shapes import Bodies, bodies_of
from skeinway.report.scene.obstacle_shapes import ObstacleShapes, next_corners, tilt
from skeinway.report.scene.terrain_mesh import shades
from skeinway.report.scene.zone_shapes import WATER, ZoneShape, solid_things
from skeinway.world.geometry.distance import segment_is_clear
from skeinway.world.world import World

PAGE, PANEL, NIGHT, RULE = "#090c13", "#10151f", "#070a12", "#1e2635"
TEXT, MUTED = "#e8edf5", "#8d9ab0"
ACCENT, SECOND, GOOD, CAUTION, BAD = "#5cc8ff", "#b49cff", "#46d89b", "#ffc266", "#ff6b72"

_SOLID, _ENDLESS = np.array([0.17, 0.215, 0.3]), np.array([0.27, 0.21, 0.33])
_GROUND = np.array([0.1, 0.16, 0.165])
_MOVING = np.array([0.86, 0.47, 0.3])
_UNLIT = 0.14
_MOST_PATHS = 60


class Camera(NamedTuple):
    """A camera that stands so many degrees west of south, and so many above the level."""

    west: float
    above: float

    @property
    def ahead(self) -> Floats:
        """The way that it faces over the ground, (2,)."""
        return np.array([math.sin(math.radians(self.west)), math.cos(math.radians(self.west))])

    @property
    def outward(self) -> Floats:
        """The way to the camera, (3,)."""
        angle = math.radians(self.above)
        return np.append(-self.ahead * math.cos(angle), math.sin(angle))

    def project(self, points: Floats) -> Floats:
        """Points, (..., 3), as metres to the right and up the picture, (..., 2)."""
        right = np.array([self.ahead[1], -self.ahead[0], 0.0])
        seen: Floats = points @ np.column_stack([right, np.cross(self.outward, right)])
        return seen


TOP = Camera(0, 90)


def wide_camera(frames: PlaybackSamples, blocks: ObstacleShapes) -> Camera:
    return Camera(14, tilt(frames, blocks))


def new_figure(width: int, height: int) -> tuple[Figure, FigureCanvasAgg]:
    """A figure of a size in pixels, which pyplot does not know of."""
    figure = Figure((width / 100, height / 100), dpi=100, facecolor=PAGE)
    return figure, FigureCanvasAgg(figure)


def write(
    figure: Figure, x: float, y: float, text: str, size: float, colour: str, **style: object
) -> Text:
    """Text at shares of the figure. It may be a user's, so it is never read as a formula."""
    plain = printable(text)
    written = figure.text(x, y, plain, size=size, color=colour, parse_math=False, usetex=False)
    written.set(**style)
    return written


class ScenePlot:
    """One view of the scene, which holds the points `framed`, in a part of a figure."""

    def __init__(self, axes: Axes, camera: Camera, framed: Floats) -> None:
        self.axes, self.camera = axes, camera
        self._framed = framed.reshape(-1, 3)
        seen = camera.project(self._framed)
        pixels = np.array([axes.bbox.width, axes.bbox.height])
        self._pixels_a_metre = float((pixels / np.maximum(np.ptp(seen, axis=0), 2.0)).min() / 1.25)
        middle, half = (seen.min(axis=0) + seen.max(axis=0)) / 2, pixels / self._pixels_a_metre / 2
        across, upward = np.column_stack([middle - half, middle + half])
        axes.set(xlim=across, ylim=upward, xticks=[], yticks=[], facecolor=NIGHT)
        axes.spines[:].set_color(RULE)

    def ground(self, cell: float) -> None:
        """Draw a grid that fades with distance."""
        size = max(float(np.ptp(self._framed, axis=0).max()), 2.0)
        middle = np.append((self._framed[:, :2].mean(axis=0) / cell).round() * cell, 0.0)
        steps = np.arange(-80, 81)
        nodes = middle + cell * np.stack(np.meshgrid(steps, steps, [0]), axis=-1)[:, :, 0]
        edges = [np.stack([grid[:-1], grid[1:]], axis=2) for grid in (nodes, nodes.swapaxes(0, 1))]
        segments = np.concatenate(edges).reshape(-1, 2, 3)
        light = np.exp(-((np.linalg.norm(segments[:, 0] - middle, axis=1) / (0.7 * size)) ** 2))
        lines = list(self.camera.project(segments[light > 0.05]))
        grid = LineCollection(lines, colors="#232d40", linewidths=0.5, capstyle="butt", zorder=1)
        grid.set_alpha(light[light > 0.05])
        self.axes.add_collection(grid)

    def triangles(self, triangles: Floats, tint: Floats, zorder: int) -> Collection:
        """Draw the far ones first."""
        ordered = triangles[np.argsort(triangles.mean(axis=1) @ self.camera.outward)]
        tints = tint * (0.35 + shades(ordered)[:, None] ** 2)
        faces = list(self.camera.project(ordered))
        return self.axes.add_collection(
            PolyCollection(faces, facecolors=tints, edgecolors=tints, linewidths=0.4, zorder=zorder)
        )

    def obstacles(self, blocks: ObstacleShapes) -> None:
        """Draw the far blocks first: the walls of each that face the camera, then its roof."""
        following = blocks.corners[next_corners(blocks.first)]
        block = np.repeat(np.arange(len(blocks.heights)), np.diff(blocks.first))
        feet = np.stack([blocks.corners, following, following, blocks.corners], axis=1)
        walls = self.camera.project(np.dstack([feet, blocks.heights[block][:, [0, 0, 1, 1]]]))
        east, north = (following - blocks.corners).T
        is_seen = blocks.walled & (np.column_stack([north, -east]) @ self.camera.ahead < 0)
        lights = 0.55 + 0.18 * np.cos(np.arctan2(north, east) - 0.6)
        depths = np.add.reduceat(blocks.corners @ self.camera.ahead, blocks.first[:-1])
        depths = depths / np.diff(blocks.first)
        tops, brightness = blocks.heights[:, 1], blocks.brightness
        faces, colours = [], []
        for index in np.lexsort([tops] if self.camera is TOP else [tops, -depths]):
            own = slice(blocks.first[index], blocks.first[index + 1])
            tint = (_ENDLESS if blocks.endless[index] else _SOLID) * brightness[index]
            faces += [*walls[own][is_seen[own]], walls[own, 3]]
            colours += [tint * shade for shade in (*lights[own][is_seen[own]], 1.0)]
        tints = np.array(colours)
        self.axes.add_collection(
            PolyCollection(faces, facecolors=tints, edgecolors=tints, linewidths=0.4, zorder=2)
        )

    def zones(self, zones: list[ZoneShape]) -> None:
        """Draw water under the obstacles, and zones and fences over them, each with its name."""
        for zone in zones:
            order = 1.5 if zone.kind == WATER else 2.5
            faces, edges = self.camera.project(zone.faces), list(self.camera.project(zone.edges))
            is_clockwise = np.linalg.det(faces[:, 1:] - faces[:, :1]) < 0
            faces[is_clockwise] = faces[is_clockwise, ::-1]  # So that they fill as one, seamlessly.
            outline = Path.make_compound_path_from_polys(faces)
            style = {"fc": zone.colour, "ec": "none", "alpha": zone.opacity, "zorder": order}
            self.axes.add_artist(PathPatch(outline, **style))
            self.axes.add_collection(LineCollection(edges, color=zone.colour, lw=0.9, zorder=order))
        if zones:
            keys = [Patch(color=zone.colour, label=zone.kind) for zone in zones]
            self.axes.legend(
                handles=keys, loc="lower right", facecolor=NIGHT, edgecolor=RULE, labelcolor=MUTED
            )

    def traffic(self, bodies: Bodies, frame: int) -> list[Collection]:
        """Draw the moving obstacles at one instant."""
        if not bodies.places.size:
            return []
        x, y = self.camera.project(bodies.points(frame)).T
        pixels = max(5.0 - math.log10(len(x) + 1), 1.5)
        return [
            self.triangles(bodies.triangles(frame), _MOVING / 1.35, 2),
            self.axes.scatter(x, y, pixels**2, color=_MOVING, lw=0, zorder=4),
        ]

    def tracks(self, bodies: Bodies) -> None:
        """Draw where the moving shapes go during the flight, if they are few."""
        if 0 < len(bodies.shapes) <= _MOST_PATHS:
            places = bodies.places[:, : len(bodies.shapes)].swapaxes(0, 1)
            lines = list(self.camera.project(places))
            self.axes.add_collection(
                LineCollection(lines, colors=[_MOVING], linewidths=0.7, alpha=0.45, zorder=3)
            )

    def paths(self, positions: Floats, world: World | None) -> None:
        """Draw some drones' whole paths, from (frame, drone, 3), faint where they are hidden."""
        drones, solids = positions.shape[1], solid_things(world or World())
        some = _thinned(positions)[:, :: math.ceil(drones / _MOST_PATHS)].swapaxes(0, 1)
        towards_camera = self.camera.outward * 1000.0
        lines, alphas = [], []
        for path in some:
            is_seen = np.array(
                [segment_is_clear(solids, as_vec(p), as_vec(p + towards_camera), 0.0) for p in path]
            )
            cuts = [0, *(np.flatnonzero(np.diff(is_seen)) + 1), len(path)]
            for begin, end in pairwise(cuts):
                lines.append(self.camera.project(path[begin : end + 1]))
                alphas.append((0.9 if is_seen[begin] else 0.15) / drones**0.3)
        drawn = LineCollection(lines, colors=ACCENT, linewidths=0.8, zorder=3)
        drawn.set_alpha(alphas)
        self.axes.add_collection(drawn)

    def route(self, points: Floats) -> None:
        self.axes.plot(
            *self.camera.project(points).T, "--", color=CAUTION, linewidth=1.0, alpha=0.75, zorder=4
        )

    def mark(self, places: Floats) -> None:
        """Ring the places of violations, (n, 3)."""
        x, y = self.camera.project(places).T
        self.axes.scatter(x, y, s=70, facecolors="none", edgecolors=BAD, linewidths=0.8, zorder=6)

    def drones(
        self, positions: Floats, colours: NDArray[np.uint8], gap: float
    ) -> list[PathCollection]:
        """Draw the fleet at one instant, as a glow and a core for each drone."""
        least = max(6.0 - 1.4 * math.log10(len(positions)), 1.5)
        pixels = min(max(0.35 * gap * self._pixels_a_metre, least), 9.0)
        far_first = np.argsort(positions @ self.camera.outward)
        x, y = self.camera.project(positions[far_first]).T
        levels = colours[far_first] / 255  # A light's level is linear and a screen's is not.
        gains = np.maximum(levels.max(axis=1, keepdims=True), 0.01) ** -0.5
        tints = np.clip(levels * gains, _UNLIT, 1.0)
        return [
            self.axes.scatter(x, y, (0.72 * pixels * wide) ** 2, tints, alpha=alpha, lw=0, zorder=5)
            for wide, alpha in ((3.0, 0.05), (1.9, 0.12), (1.0, 1.0))
        ]


def plot_scene(
    axes: Axes, camera: Camera, subject: ReportData, frames: PlaybackSamples, blocks: ObstacleShapes
) -> ScenePlot:
    """The ground, the obstacles and the leader's route, in a view of the whole flight."""
    flight = _thinned(frames.positions).reshape(-1, 3)
    under = subject.terrain.pads((flight.min(axis=0) + flight.max(axis=0)) / 2)
    plot = ScenePlot(axes, camera, np.vstack([flight, _surroundings(blocks, flight), under]))
    if subject.terrain.is_flat:
        plot.ground(frames.grid_cell)
    plot.triangles(blocks.surfaces.ground, _GROUND, 1)
    plot.triangles(blocks.surfaces.meshes, _SOLID, 2)
    plot.obstacles(blocks)
    plot.zones(blocks.zones)
    plot.tracks(bodies_of(subject.world, _thinned(frames.times), flight))
    for route in subject.routes:
        plot.route(route)
    return plot


def _thinned(positions: Floats) -> Floats:
    """Enough frames to draw a path by, the first and the last among them."""
    some: Floats = positions[np.unique(np.linspace(0, len(positions) - 1, 400).astype(int))]
    return some


def _surroundings(blocks: ObstacleShapes, flight: Floats) -> Floats:
    """The corners of the blocks near a flight, where they are few."""
    lower, upper = flight.min(axis=0), flight.max(axis=0)
    heights = np.repeat(blocks.heights, np.diff(blocks.first), axis=0)
    corners = np.vstack([np.column_stack([blocks.corners, z]) for z in heights.T])
    gaps = np.linalg.norm(corners - corners.clip(lower, upper), axis=1)
    is_near = (gaps < np.linalg.norm(upper - lower) / 2) & (not blocks.is_built_up)
    near: Floats = corners[is_near]
    return near
