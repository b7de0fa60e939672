"""The studies' plots."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from skeinway.core.arrays import Floats
from skeinway.studies.scenes import PaperScene
from skeinway.studies.statistics import Estimate
from skeinway.world.obstacles import Box

_OBSTACLE = "#b9c1cc"
_PANEL_INCHES = 3.7

Band = tuple[Floats, Sequence[Estimate]]
"""The x of each point of a line, and its y with an interval."""


def panels(rows: int, columns: int) -> tuple[Figure, Any]:
    """A figure, and its axes as a (row, column) array."""
    figure = Figure((columns * _PANEL_INCHES, rows * _PANEL_INCHES), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False)


def draw_bands(axes: Axes, bands: Mapping[str, Band], x_label: str, y_label: str) -> None:
    for name, (x, estimates) in bands.items():
        value, low, high = np.array([(e.value, e.low, e.high) for e in estimates]).T
        (line,) = axes.plot(x, value, label=name)
        axes.fill_between(x, low, high, color=line.get_color(), alpha=0.18, linewidth=0)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid(alpha=0.3)


def draw_plan(axes: Axes, scene: PaperScene) -> None:
    """The scene from above."""
    for obstacle in scene.obstacles:
        if isinstance(obstacle, Box):
            x, y, _ = obstacle.lower
            width, depth, _ = np.subtract(obstacle.upper, obstacle.lower)
            axes.add_patch(Rectangle((x, y), width, depth, color=_OBSTACLE))
        else:
            x, y, _ = obstacle.base
            axes.add_patch(Circle((x, y), obstacle.radius, color=_OBSTACLE))
    x_limits, y_limits, _ = np.transpose(scene.bounds)
    axes.set(xlim=x_limits, ylim=y_limits, aspect="equal")


def routes_among_boxes(scene: PaperScene, routes: Mapping[str, Floats]) -> Figure:
    """Routes in 3D, and the same from above."""
    figure = Figure((3 * _PANEL_INCHES, 1.45 * _PANEL_INCHES), layout="constrained")
    solid: Any = figure.add_subplot(1, 2, 1, projection="3d", computed_zorder=False)
    plan = figure.add_subplot(1, 2, 2, xlabel="x", ylabel="y")
    draw_plan(plan, scene)
    for box in scene.obstacles:
        if isinstance(box, Box):
            size = np.subtract(box.upper, box.lower)
            solid.bar3d(*box.lower, *size, color=_OBSTACLE, alpha=0.25, edgecolor="#8a94a3", lw=0.3)
    for name, points in routes.items():
        solid.plot(*points.T, zorder=3)
        plan.plot(*points.T[:2], label=name)
    x_limits, y_limits, z_limits = np.transpose(scene.bounds)
    solid.set(xlim=x_limits, ylim=y_limits, zlim=z_limits, xlabel="x", ylabel="y", zlabel="z")
    solid.set_aspect("equal")
    solid.view_init(elev=28, azim=-50)
    figure.legend(loc="outside lower center", ncols=len(routes), frameon=False)
    return figure
