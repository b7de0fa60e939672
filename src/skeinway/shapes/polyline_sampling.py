"""Points along lines: one on every end and corner, and even steps between them."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from skeinway.core.arrays import Floats, Ints
from skeinway.core.polylines import segment_lengths

_CORNER = math.radians(48)
_GOLDEN = (math.sqrt(5) - 1) / 2


class Strokes(NamedTuple):
    """Lines in pixels, cut at their corners into pieces, and laid end to end along one ruler."""

    points: Floats
    """(point, 3)."""
    marks: Floats
    """(point,): where each is on the ruler."""
    starts: Floats
    """(piece,): on the ruler."""
    lengths: Floats

    def candidates(self, distance: float) -> Floats:
        """Points to thin, (n, 3), with those that matter most first."""
        # Like pieces would all gain a point at the same distance, and the total would jump.
        handicap = 1 - 0.02 * (np.arange(len(self.lengths)) * _GOLDEN % 1)
        steps = np.maximum(self.lengths * handicap / distance, 1).astype(np.int64)
        for _ in range(3):
            pieces, places = self._divided(steps)
            points = self._at(places)
            chords = np.linalg.norm(
                self._at(places + (self.lengths / steps)[pieces]) - points, axis=1
            )
            shortest = np.minimum.reduceat(chords, steps.cumsum() - steps)
            steps = np.maximum(steps * np.clip(shortest / distance, 0.8, 1), 1).astype(np.int64)
        ends = self._at(np.concatenate([self.starts, self.starts + self.lengths]))
        return np.vstack([ends, points, self.points])

    def _divided(self, steps: Ints) -> tuple[Ints, Floats]:
        """The piece of every step, and where on the ruler the step begins."""
        pieces = np.arange(len(steps)).repeat(steps)
        taken = np.arange(len(pieces)) - (steps.cumsum() - steps)[pieces]
        return pieces, self.starts[pieces] + taken * (self.lengths / steps)[pieces]

    def _at(self, places: Floats) -> Floats:
        return np.column_stack([np.interp(places, self.marks, part) for part in self.points.T])


def strokes_of(lines: list[Floats], reach: int) -> Strokes:
    """Strokes from lines, each (point, 2), with points about a pixel apart.

    A corner is a turn that shows between the points `reach` before and after it.
    """
    pieces = [piece for line in lines for piece in _cut_at_corners(line, reach)]
    points = np.vstack([_smoothed(piece, reach) for piece in pieces])
    gaps = segment_lengths(points)
    ends = np.cumsum([len(piece) for piece in pieces]) - 1
    gaps[ends[:-1]] = 1.0
    marks = np.concatenate([[0.0], gaps.cumsum()])
    starts = marks[np.concatenate([[0], ends[:-1] + 1])]
    return Strokes(np.pad(points, ((0, 0), (0, 1))), marks, starts, marks[ends] - starts)


def _cut_at_corners(line: Floats, reach: int) -> list[Floats]:
    if len(line) <= 2 * reach + 1:
        return [line]
    if np.array_equal(line[0], line[-1]):
        ring = line[:-1]
        corners = _corners(np.vstack([ring] * 3), reach) - len(ring)
        corners = corners[(corners >= 0) & (corners < len(ring))]
        first = corners[0] if len(corners) else ring[:, 1].argmax()
        line, corners = np.vstack([ring[first:], ring[: first + 1]]), corners[1:] - first
    else:
        corners = _corners(line, reach)
    cuts = [0, *corners, len(line) - 1]
    return [line[start : end + 1] for start, end in pairwise(cuts)]


def _corners(line: Floats, reach: int) -> Ints:
    """The points where the line turns sharply, and more than anywhere else within reach."""
    chords = (line[reach:] - line[:-reach]) @ (1, 1j)
    turns = np.abs(np.angle(chords[reach:] * chords[:-reach].conj()))
    sharpest = sliding_window_view(np.pad(turns, reach), 2 * reach + 1).argmax(axis=1) == reach
    return np.flatnonzero(sharpest & (turns > _CORNER)) + reach


def _smoothed(piece: Floats, reach: int) -> Floats:
    """Without the pixels' staircase, which would add length. The ends stay."""
    index = np.arange(len(piece))
    half = np.minimum(np.minimum(index, index[::-1]), reach // 2)
    sums = np.vstack([np.zeros(2), piece.cumsum(axis=0)])
    return np.asarray((sums[index + half + 1] - sums[index - half]) / (2 * half + 1)[:, None])
