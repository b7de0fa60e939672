"""A world from above, with the axes that a start and a goal are read off."""

import io

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LightSource, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from skeinway.core.arrays import Floats
from skeinway.core.flight import Location
from skeinway.world.geodesy import to_geographic, to_local
from skeinway.world.overhead import tops_from_above
from skeinway.world.world import World

_PIXELS = 1400
_ENDLESS = "#b5838d"
_LONGEST_TITLE = 90


def plan_view(world: World, title: str) -> bytes:
    """A PNG of the obstacles' heights over the ground, and of the terrain's contours."""
    lower, upper = world.box([(0.0, 0.0, 0.0)], 10.0)[:, :2]
    sides = np.maximum(upper - lower, 1.0)
    side = float(sides.max()) / _PIXELS
    x, y = (
        low + side * np.arange(0.5, max(s / side, 2)) for low, s in zip(lower, sides, strict=True)
    )
    ground = world.terrain.under(np.stack(np.meshgrid(x, y), axis=-1))
    heights = tops_from_above(world.solids, lower + side / 2, side, ground.shape) - ground
    width, depth = np.maximum(9.5 * sides / sides.max(), 4.0)
    figure = Figure((width + 3.0, depth + 1.6), dpi=140, layout="constrained")
    axes = figure.add_subplot(xlabel="x, east (m)", ylabel="y, north (m)")
    axes.set_title(title[:_LONGEST_TITLE], parse_math=False, loc="left", fontweight="bold")
    extent = lower[0], x[-1] + side / 2, lower[1], y[-1] + side / 2
    if np.ptp(ground) > 0:
        _terrain(axes, ground, side, extent)
    _obstacles(figure, axes, heights, extent)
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
) -> None:
    if (stands := np.isfinite(heights) & (heights > 0)).any():
        shown = np.where(stands, heights, np.nan)
        image = axes.imshow(
            shown, colormaps["viridis_r"], vmin=0.0, origin="lower", extent=extent, zorder=2
        )
        figure.colorbar(image, label="Top above the ground (m)", shrink=0.7)
    endless = np.where(heights == np.inf, 1.0, np.nan)
    axes.imshow(endless, ListedColormap([_ENDLESS]), origin="lower", extent=extent, zorder=2)
    if (heights == np.inf).any():
        key = Patch(color=_ENDLESS, label="Blocked at every height")
        figure.legend(handles=[key], loc="outside lower right", frameon=False)


def _degrees(axes: Axes, origin: Location, lower: Floats, upper: Floats) -> None:
    """Along the top and the right edge, where they hold exactly."""
    lons = to_geographic(origin, [lower[0], upper[0]], upper[1])[0]
    lats = to_geographic(origin, upper[0], [lower[1], upper[1]])[1]
    if lons[0] < lons[1] and lats[0] < lats[1]:
        ticks = [np.asarray(MaxNLocator(5).tick_values(*ends)) for ends in (lons, lats)]
        top, right = axes.secondary_xaxis("top"), axes.secondary_yaxis("right")
        top.set_ticks(to_local(origin, ticks[0], lats[1])[0], [f"{t:.9g}°" for t in ticks[0]])
        right.set_ticks(to_local(origin, lons[1], ticks[1])[1], [f"{t:.9g}°" for t in ticks[1]])
