"""The centre lines of the strokes in a picture, for when there are too few drones to fill them."""

from typing import Any

import numpy as np
import shapely
from scipy import ndimage

from skeinway.core.arrays import Flags, Floats, Ints

_AROUND = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)])
"""The steps in row and column to a pixel's neighbours, anticlockwise from the right."""


def thin_parts(depths: Floats) -> Flags:
    """The connected parts of the ink that are strokes, or dots no larger than such strokes have.

    `depths`, (row, column), is how far each pixel is inside the ink. The centre line of any other
    part would misrepresent it: that of a heart is a Y.
    """
    ink = depths > 0
    labels, count = ndimage.label(ink, np.ones((3, 3)))
    parts = labels[ink] - 1
    widest = np.zeros(count)
    np.maximum.at(widest, parts, 2 * depths[ink])
    areas = np.bincount(parts)
    usual = 4 * np.bincount(parts, depths[ink]) / areas  # The width, for an even stroke.
    spans = np.array([max(labels[box].shape) for box in ndimage.find_objects(labels)])
    is_squat = widest > 0.5 * spans
    tapers = (widest > 1.6 * usual) & (widest > 0.15 * spans)
    thin = ~is_squat & ~tapers
    if thin.any():
        thin |= widest < 2.5 * np.average(usual[thin], weights=areas[thin])
    return np.asarray(np.append(False, thin)[labels])


def centre_lines(ink: Flags, shortest_branch: float) -> list[Floats]:
    """Lines of (row, column) from one end or junction to the next. A spot gives a point twice."""
    thin = _thinned(np.pad(ink, 1))
    links = _links(thin)
    lines = _merged(shapely.linestrings(links))
    pixels, degrees = np.unique(links.reshape(-1, 2), axis=0, return_counts=True)
    tips = {tuple(pixel) for pixel in pixels[degrees == 1]}
    # A blunt corner leaves a short branch, from a junction to a tip.
    kept = [
        line
        for line in lines
        if line.length >= shortest_branch or (line.coords[0] in tips) == (line.coords[-1] in tips)
    ]
    thin[tuple(pixels.T)] = False
    spots = [np.array([pixel, pixel]) for pixel in np.argwhere(thin)]
    return [line - 1.0 for line in (*map(shapely.get_coordinates, _merged(kept)), *spots)]


def _merged(lines: Any) -> list[shapely.LineString]:
    return list(shapely.get_parts(shapely.line_merge(shapely.MultiLineString(list(lines)))))


def _removable(first_pass: bool) -> Flags:
    """For each of the 256 neighbourhoods, whether Guo and Hall's thinning removes the pixel."""
    around = (np.arange(256)[:, None] >> np.arange(8) & 1).astype(bool)
    around = around if first_pass else np.roll(around, 4, axis=1)
    sides, corners = around[:, ::2], around[:, 1::2]
    next_sides = np.roll(sides, -1, axis=1)
    runs = (~sides & (corners | next_sides)).sum(axis=1)
    filled = np.minimum((sides | corners).sum(axis=1), (corners | next_sides).sum(axis=1))
    sheltered = (around[:, 1] | around[:, 2] | ~around[:, 7]) & around[:, 0]
    return np.asarray((runs == 1) & (filled >= 2) & (filled <= 3) & ~sheltered)


def _thinned(ink: Flags) -> Flags:
    """Peel pixels off the ink, which has an empty border, until it is one pixel wide."""
    pixels, steps = ink.ravel().copy(), _AROUND @ (ink.shape[1], 1)
    passes = _removable(True), _removable(False)
    left, before = np.flatnonzero(pixels), -1
    while len(left) != before:
        before = len(left)
        for removable in passes:
            around = np.packbits(pixels[left[:, None] + steps], axis=1, bitorder="little")
            pixels[left[removable[around[:, 0]]]] = False
            left = left[pixels[left]]
    return pixels.reshape(ink.shape)


def _links(thin: Flags) -> Ints:
    """(link, end, 2): the pairs of neighbours, without diagonals that cut a corner."""
    pixels, links = np.argwhere(thin), []
    rows, columns = pixels.T
    for step in _AROUND[:4]:
        down, right = step
        linked = thin[rows + down, columns + right]
        if down and right:
            linked &= ~thin[rows + down, columns] & ~thin[rows, columns + right]
        links.append(np.stack([pixels[linked], pixels[linked] + step], axis=1))
    return np.concatenate(links)
