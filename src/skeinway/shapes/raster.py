"""Flat shapes that are given as pixels: text, drawings and photographs.

Few drones trace the centre lines of the strokes. More trace the outline and fill it.
"""

import math
from functools import cached_property

import numpy as np
from contourpy import contour_generator
from scipy import ndimage

from skeinway.core.arrays import Colours, Flags, Floats
from skeinway.shapes.base import ShapePoints, SizeLimits
from skeinway.shapes.poisson_disk import evenly, thin_points, widest_packing
from skeinway.shapes.polyline_sampling import Strokes, strokes_of
from skeinway.shapes.skeleton import centre_lines, thin_parts

_WIDEST_GAP = 0.6
"""In stroke widths. With wider gaps the eye no longer joins the two sides of a stroke."""
_LEAST_LINE_WORK = 0.3
"""The share of the outline that must belong to strokes for a picture to be traced."""
_THINNING_WIDTH = 12
"""Pixels across a stroke that are enough to find its centre line."""
_LATTICE_DEPTH = 2.5
"""From the outline, in distances between points. Nearer to it, rows follow the outline."""


class Bitmap:
    """Ink, (row, column) from the top left, and its colours, (row, column, 3), if it has any.

    Within `fringe` pixels of the outline, colours may be mixed with the background. `sketch` is
    the same thing in lighter strokes, whose centre lines are truer.
    """

    def __init__(
        self,
        ink: Flags,
        colours: Colours | None = None,
        *,
        fringe: int = 1,
        sketch: "Bitmap | None" = None,
    ) -> None:
        self._ink = np.pad(ink, 1)
        self._colours = None if colours is None else np.pad(colours, [(1, 1), (1, 1), (0, 0)])
        self._fringe, self._sketch = fringe, sketch
        self._rings = _rings(self._ink)
        self._extent = np.append(np.ptp(np.vstack(self._rings), axis=0), 0.0)
        self._area, self._perimeter = float(ink.sum()), _length(self._rings)
        self._stroke_width = 2 * self._area / self._perimeter

    def spread(self, count: int, limits: SizeLimits) -> ShapePoints:
        least, widest = limits.least_distance(self._extent), _WIDEST_GAP * self._stroke_width
        sketch = self._sketch or self
        if max(least, self._perimeter / count) > widest and sketch._line_work:
            distance = sketch._perimeter / 2 / count
            points = widest_packing(
                sketch._traced, count, distance, limits.least_distance(sketch._extent)
            )
            if len(points) >= count or least > widest:
                return sketch._take(points, count)
        distance = math.sqrt(self._area / count) + self._perimeter / 4 / count
        return self._take(widest_packing(self._filled, count, distance, least), count)

    def _take(self, points: Floats, count: int) -> ShapePoints:
        """No more than `count` of the points. Spares go from among the last, which matter least."""
        spares = max(len(points) - count, 0)
        last = min(4 * spares, len(points) - 1)
        points = np.delete(points, len(points) - last + evenly(last, spares), axis=0)
        return ShapePoints.around(points, self._colours_at(points))

    @cached_property
    def _line_work(self) -> Strokes | None:
        """The centre lines of the strokes and the outlines of the rest, unless that is most."""
        thin = thin_parts(self._depths)
        outlines = _rings(self._ink & ~thin)
        thin_perimeter = self._perimeter - _length(outlines)
        if thin_perimeter < _LEAST_LINE_WORK * self._perimeter:
            return None
        width = 2 * float(thin.sum()) / thin_perimeter
        step = max(int(width / _THINNING_WIDTH), 1)
        coarse = ndimage.maximum_filter(thin, step)[::step, ::step]
        width /= step
        lines = [_upright(line) for line in centre_lines(coarse, shortest_branch=0.8 * width)]
        lines += [ring[np.r_[: len(ring) - 1 : step, 0]] / step for ring in outlines]
        strokes = strokes_of(lines, max(round(width), 4))
        return Strokes(*(part * step for part in strokes))

    @cached_property
    def _outline(self) -> Strokes:
        reach = int(np.clip(self._stroke_width / 3, 4, 12))
        return strokes_of(self._rings, reach)

    @cached_property
    def _depths(self) -> Floats:
        """(row, column): how far each pixel is inside the outline."""
        return np.asarray(ndimage.distance_transform_edt(self._ink) - 0.5)

    @cached_property
    def _inwards(self) -> tuple[Floats, Floats]:
        """The ink's pixels as points, from the outline inwards, and their depths."""
        depths = self._depths[self._ink]
        order = np.argsort(depths.astype(np.uint16), kind="stable")
        points = _upright(np.argwhere(self._ink)[order].astype(np.float64))
        return np.pad(points, ((0, 0), (0, 1))), np.floor(depths[order])

    def _traced(self, distance: float) -> Floats:
        assert self._line_work
        return _thinned(self._line_work.candidates(distance), distance)

    def _filled(self, distance: float) -> Floats:
        pixels, depths = self._inwards
        first, last = depths.searchsorted([0.5 * distance, (_LATTICE_DEPTH + 1) * distance])
        parts = self._outline.candidates(distance), self._lattice(distance), pixels[first:last]
        return _thinned(np.vstack(parts), distance)

    def _lattice(self, distance: float) -> Floats:
        """The densest lattice, where it is deep inside the ink."""
        height, width = self._ink.shape
        step = max(distance, 1.0) * (1 + 1e-9)
        rows, columns = np.meshgrid(
            np.arange(0, height - 1, step * math.sqrt(3) / 2),
            np.arange(0, width - 1 - step / 2, step),
            indexing="ij",
        )
        columns[1::2] += step / 2
        deep = self._depths[rows.round().astype(int), columns.round().astype(int)]
        deep = deep >= _LATTICE_DEPTH * distance
        return np.column_stack([columns[deep], -rows[deep], np.zeros(deep.sum())])

    def _colours_at(self, points: Floats) -> Colours | None:
        """The colour of the nearest pixel that is well inside the ink."""
        if self._colours is None:
            return None
        steps = np.indices((2 * self._fringe + 3,) * 2).reshape(2, -1) - self._fringe - 1
        steps = steps[:, np.argsort(np.hypot(*steps), kind="stable")]
        rows = (-points[:, 1:2].round().astype(int) + steps[0]).clip(0, len(self._ink) - 1)
        columns = (points[:, :1].round().astype(int) + steps[1]).clip(0, self._ink.shape[1] - 1)
        best = np.minimum(self._depths[rows, columns], self._fringe).argmax(axis=1)
        each = np.arange(len(points))
        return np.asarray(self._colours[rows[each, best], columns[each, best]])


def _thinned(candidates: Floats, distance: float) -> Floats:
    return candidates[thin_points(candidates, distance)]


def _rings(ink: Flags) -> list[Floats]:
    """The closed outlines, as (x, y), of ink that has an empty border."""
    contours = contour_generator(z=ink, line_type="Separate").lines(0.5)
    return [np.asarray(ring) * (1, -1) for ring in contours]


def _length(lines: list[Floats]) -> float:
    return sum(float(np.hypot(*np.diff(line, axis=0).T).sum()) for line in lines)


def _upright(pixels: Floats) -> Floats:
    """From (row, column) to (x, y)."""
    return pixels[:, ::-1] * (1, -1)
