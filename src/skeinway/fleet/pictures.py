"""Flat shapes that are given as pixels: text, drawings and photographs.

Few drones trace the centre lines of the strokes. More trace the outline and fill it.
"""

import math
from functools import cached_property

import numpy as np
from contourpy import contour_generator
from scipy import ndimage

from skeinway.core.arrays import Flags, Floats
from skeinway.fleet.dots import Colours, Dots, Room
from skeinway.fleet.sifting import loosest, sift
from skeinway.fleet.skeleton import centre_lines
from skeinway.fleet.strokes import Strokes, strokes_of

_WIDEST_PITCH = 0.6
"""In stroke widths. At a wider pitch the eye no longer joins the two sides of a stroke."""
_THINNING_WIDTH = 12
"""Pixels across a stroke that are enough to find its centre line."""
_LATTICE_DEPTH = 2.5
"""In pitches from the outline. Nearer to it, rows follow the outline."""
_COLOUR_REACH = 3
"""Pixels at the edge of the ink, whose colour may be mixed with the background."""


class Picture:
    """Ink, (row, column) from the top left, and its colours, (row, column, 3), if it has any."""

    def __init__(self, ink: Flags, colours: Colours | None = None) -> None:
        border = [(_COLOUR_REACH + 1,) * 2] * 2
        self._ink = np.pad(ink, border)
        self._colours = None if colours is None else np.pad(colours, [*border, (0, 0)])
        contours = contour_generator(z=self._ink, line_type="Separate").lines(0.5)
        self._rings = [np.asarray(ring)[:, ::-1] for ring in contours]
        self._extent = np.append(np.ptp(np.vstack(self._rings), axis=0)[::-1], 0.0)
        self._area = float(ink.sum())
        self._perimeter = sum(float(np.hypot(*np.diff(r, axis=0).T).sum()) for r in self._rings)
        self._stroke_width = 2 * self._area / self._perimeter

    def spread(self, count: int, room: Room) -> Dots:
        least, widest = room.least_pitch(self._extent), _WIDEST_PITCH * self._stroke_width
        points = None
        if self._is_line_work and max(least, self._perimeter / count) > widest:
            points = loosest(self._traced, count, self._perimeter / 2 / count, least)
        if points is None or (len(points) < count and least <= widest):
            pitch = math.sqrt(self._area / count) + self._perimeter / 4 / count
            points = loosest(self._filled, count, pitch, least)
        return Dots.around(points[:, :2], self._colours_at(points))

    @property
    def _is_line_work(self) -> bool:
        """Whether the ink is long and thin, like letters, so that centre lines can stand for it."""
        blots = ndimage.label(self._ink)[1]
        return bool(self._perimeter / 2 / blots > 4.5 * self._stroke_width)

    @cached_property
    def _centre_lines(self) -> Strokes:
        step = max(int(self._stroke_width / _THINNING_WIDTH), 1)
        coarse = ndimage.maximum_filter(self._ink, step)[::step, ::step]
        width = self._stroke_width / step
        lines = centre_lines(coarse, shortest_branch=0.8 * width)
        strokes = strokes_of([_upright(line) for line in lines], max(round(0.7 * width), 4))
        return Strokes(*(part * step for part in strokes))

    @cached_property
    def _outline(self) -> Strokes:
        reach = int(np.clip(self._stroke_width / 3, 4, 12))
        return strokes_of([_upright(ring) for ring in self._rings], reach)

    @cached_property
    def _depths(self) -> Floats:
        """(row, column): how far each pixel is inside the outline."""
        return np.asarray(ndimage.distance_transform_edt(self._ink)) - 0.5

    @cached_property
    def _inwards(self) -> tuple[Floats, Floats]:
        """The ink's pixels as points, from the outline inwards, and their depths."""
        depths = self._depths[self._ink]
        order = np.argsort(depths.astype(np.uint16), kind="stable")
        points = _upright(np.argwhere(self._ink)[order].astype(np.float64))
        return np.pad(points, ((0, 0), (0, 1))), np.floor(depths[order])

    def _traced(self, pitch: float) -> Floats:
        candidates = self._centre_lines.candidates(pitch)
        return candidates[sift(candidates, pitch)]

    def _filled(self, pitch: float) -> Floats:
        pixels, depths = self._inwards
        first, last = depths.searchsorted([0.5 * pitch, (_LATTICE_DEPTH + 1) * pitch])
        parts = self._outline.candidates(pitch), self._lattice(pitch), pixels[first:last]
        candidates = np.vstack(parts)
        return candidates[sift(candidates, pitch)]

    def _lattice(self, pitch: float) -> Floats:
        """The densest lattice, where it is deep inside the ink."""
        height, width = self._ink.shape
        step = max(pitch, 1.0) * (1 + 1e-9)
        rows, columns = np.meshgrid(
            np.arange(0, height - 1, step * math.sqrt(3) / 2),
            np.arange(0, width - 1 - step / 2, step),
            indexing="ij",
        )
        columns[1::2] += step / 2
        deep = self._depths[rows.round().astype(int), columns.round().astype(int)]
        deep = deep >= _LATTICE_DEPTH * pitch
        return np.column_stack([columns[deep], -rows[deep], np.zeros(deep.sum())])

    def _colours_at(self, points: Floats) -> Colours | None:
        """The colour of the nearest pixel that is well inside the ink."""
        if self._colours is None:
            return None
        steps = np.indices((2 * _COLOUR_REACH + 1,) * 2).reshape(2, -1) - _COLOUR_REACH
        steps = steps[:, np.argsort(np.hypot(*steps), kind="stable")]
        rows = (-points[:, 1:2].round().astype(int) + steps[0]).clip(0, len(self._ink) - 1)
        columns = (points[:, :1].round().astype(int) + steps[1]).clip(0, self._ink.shape[1] - 1)
        best = np.minimum(self._depths[rows, columns], _COLOUR_REACH - 1).argmax(axis=1)
        each = np.arange(len(points))
        return self._colours[rows[each, best], columns[each, best]]


def _upright(pixels: Floats) -> Floats:
    """From (row, column) to (x, y)."""
    return pixels[:, ::-1] * (1, -1)
