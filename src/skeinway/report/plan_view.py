"""A world from above, with the axes that a start and a goal are read off."""

import io
from typing import Any

import numpy as np
import shapely
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LightSource, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator
from shapely.geometry.base import BaseGeometry

from skeinway.core.arrays import Floats
from skeinway.core.flights.flight import Location
from skeinway.report.scene.zone_shapes import (
    COLOURS,
    KEEP_IN,
    NO_FLY,
    WATER,
    ZoneRegion,
    is_fence_limit,
    regions_of,
    solid_things,
)
from skeinway.world.geodesy import to_geographic, to_local
from skeinway.world.heightmaps.top_view import tops_from_above
from skeinway.world.world import World

_PIXELS = 1400
_ENDLESS = "#b5838d"
_LONGEST_TITLE = 90
_MOST_LABELS = 12
_STYLES: dict[str, dict[str, Any]] = {
    NO_FLY: {"fc": f"{COLOURS[NO_FLY]}22", "ec": COLOURS[NO_FLY], "hatch": "//", "zorder": 3},
    KEEP_IN: {"fc": "none", "ec": COLOURS[KEEP_IN], "lw": 2.5, "ls": "--", "zorder": 4},
    WATER: {"fc": f"{COLOURS[WATER]}66", "ec": "none", "zorder": 1.5},
}


def plan_view(world: World, title: str) -> bytes:
    """A PNG of the obstacles' heights over the ground, the terrain's contours, and the zones."""
    lower, upper = _window(world, regions := regions_of(world))
    sides = np.maximum(upper - lower, 1.0)
    side = float(sides.max()) / _PIXELS
    x, y = (
        low + side * np.arange(0.5, max(s / side, 2)) for low, s in zip(lower, sides, strict=True)
    )
    ground = world.terrain.under(np.stack(np.meshgrid(x, y), axis=-1))
    heights = tops_from_above(solid_things(world), lower + side / 2, side, ground.shape) - ground
    width, depth = np.maximum(9.5 * sides / sides.max(), 4.0)
    figure = Figure((width + 3.0, depth + 1.6), dpi=140, layout="constrained")
    axes = figure.add_subplot(xlabel="x, east (m)", ylabel="y, north (m)")
    axes.set_title(title[:_LONGEST_TITLE], parse_math=False, loc="left", fontweight="bold")
    extent = lower[0], x[-1] + side / 2, lower[1], y[-1] + side / 2
    if np.ptp(ground) > 0:
        _terrain(axes, ground, side, extent)
    keys = _obstacles(figure, axes, heights, extent) + _regions(axes, regions, world)
    if keys:
        figure.legend(handles=keys, loc="outside lower right", frameon=False, ncols=len(keys))
    axes.set(xlim=extent[:2], ylim=extent[2:])
    axes.grid(color="black", alpha=0.15, linewidth=0.5)
    if world.origin is not None:
        _degrees(axes, world.origin, lower, upper)
    png = io.BytesIO()
    FigureCanvasAgg(figure).print_png(png)  # type: ignore[no-untyped-call]
    return png.getvalue()


def _terrain(
    axes: Axes, ground: Floats, side: float, extent: tuple[float, float, float, float]
) -> None:
    """The light is from the north-west; the rows run north."""
    rise_north, rise_east = np.gradient(ground, side)
    normals = np.dstack([-rise_east, -rise_north, np.ones_like(ground)])
    shade = normals @ LightSource().direction / np.linalg.norm(normals, axis=2)
    axes.imshow(shade, "gray", vmin=-1.0, vmax=1.0, origin="lower", extent=extent)
    if np.ptp(ground) > 5.0:
        lines = axes.contour(
            ground, 8, colors="#7a5c3a", linewidths=0.5, linestyles="solid", extent=extent
        )
        axes.clabel(lines, fontsize=7, fmt="z = %g")


def _obstacles(
    figure: Figure, axes: Axes, heights: Floats, extent: tuple[float, float, float, float]
) -> list[Patch]:
    if (stands := np.isfinite(heights) & (heights > 0)).any():
        shown = np.where(stands, heights, np.nan)
        image = axes.imshow(
            shown, colormaps["viridis_r"], vmin=0.0, origin="lower", extent=extent, zorder=2
        )
        figure.colorbar(image, label="Top above the ground (m)", shrink=0.7)
    endless = np.where(heights == np.inf, 1.0, np.nan)
    axes.imshow(endless, ListedColormap([_ENDLESS]), origin="lower", extent=extent, zorder=2)
    is_shown = (heights == np.inf).any()
    return [Patch(color=_ENDLESS, label="Blocked at every height")] if is_shown else []


def _regions(axes: Axes, regions: list[ZoneRegion], world: World) -> list[Patch]:
    """Zones are hatched, a fence is a line, and water lies under the obstacles."""
    for region in regions:
        if not is_fence_limit(region) and not region.area.is_empty:
            axes.add_patch(PathPatch(_path(region.area), **_STYLES[region.kind]))
    named = [each for each in regions if each.kind == NO_FLY and not each.area.is_empty]
    for region in named if len(named) <= _MOST_LABELS else ():
        place = region.area.representative_point()
        if is_fence_limit(region):  # Near its northern corner, clear of the zones within it.
            corners = shapely.get_coordinates(region.area)
            place = shapely.Point(
                0.8 * corners[corners[:, 1].argmax()] + 0.2 * np.array(place.coords[0])
            )
        ground = float(world.terrain.under([place.x, place.y]))
        floor = max(region.bottom - ground, 0.0)
        span = f"{floor:.0f} to {region.top - ground:.0f} m" if region.top < np.inf else None
        text = f"{region.name:.40}\n{span or f'from {floor:.0f} m up'}"
        style = {"fc": "white", "ec": "none", "alpha": 0.8, "pad": 2}
        label = axes.annotate(text, (place.x, place.y), size=7, ha="center", bbox=style, zorder=5)
        label.set(parse_math=False, in_layout=False, va="center")
    kinds = dict.fromkeys(each.kind for each in regions if not is_fence_limit(each))
    return [Patch(label=kind, **_STYLES[kind]) for kind in kinds]


def _path(area: BaseGeometry) -> Path:
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(area)))
    paths = (Path(shapely.get_coordinates(ring), closed=True) for ring in rings)
    return Path.make_compound_path(*paths)


def _window(world: World, regions: list[ZoneRegion]) -> Floats:
    """(2, 2): the bounds, or all that is in the world; and a little more round a fence."""
    corners = shapely.get_coordinates([each.area for each in regions if each.kind == WATER])
    places = np.vstack([(0.0, 0.0), corners])
    box = world.box(np.column_stack([places, np.zeros(len(places))]), 10.0)[:, :2]
    room = 0.03 * np.ptp(box, axis=0).max() * any(each.kind == KEEP_IN for each in regions)
    return np.array([box[0] - room, box[1] + room])


def _degrees(axes: Axes, origin: Location, lower: Floats, upper: Floats) -> None:
    """Along the top and the right edge, where they hold exactly."""
    lons = to_geographic(origin, [lower[0], upper[0]], upper[1])[0]
    lats = to_geographic(origin, upper[0], [lower[1], upper[1]])[1]
    if lons[0] < lons[1] and lats[0] < lats[1]:
        ticks = [np.asarray(MaxNLocator(5).tick_values(*ends)) for ends in (lons, lats)]
        top, right = axes.secondary_xaxis("top"), axes.secondary_yaxis("right")
        top.set_ticks(to_local(origin, ticks[0], lats[1])[0], [f"{t:.9g}°" for t in ticks[0]])
        right.set_ticks(to_local(origin, lons[1], ticks[1])[1], [f"{t:.9g}°" for t in ticks[1]])
