"""Blocked voxels as few boxes, with no dense array."""

import numpy as np

from skeinway.core.arrays import Flags, Ints

MOST_BOXES = 1_000_000


def runs_in(blocked: Flags) -> Ints:
    """The upright runs of an array's blocked voxels, (run, 4): x, y, the first z and the last."""
    edges = np.argwhere(np.diff(blocked, axis=2, prepend=False, append=False))
    return np.column_stack([edges[::2], edges[1::2, 2] - 1])


def voxel_boxes(runs: Ints, most: int = MOST_BOXES) -> tuple[Ints, Ints, int]:
    """The first and the last voxel of each box, (box, 3), and how many voxels a side were pooled.

    The boxes hold exactly the voxels of the runs, which may overlap, unless they would be more
    than `most`. Then a block of voxels is blocked if any in it is.
    """
    pool = 1
    while len(runs):
        runs = _united(runs)
        first, last = _joined(*_joined(runs[:, :3], runs[:, [0, 1, 3]], axis=1), axis=0)
        if len(first) <= most:
            return first * pool, (last + 1) * pool - 1, pool
        runs, pool = runs // 2, pool * 2
    return runs[:, :3], runs[:, :3], pool


def _united(runs: Ints) -> Ints:
    """The same voxels in runs that neither overlap nor touch."""
    columns = (runs[:, 0] * (runs[:, 1].max() + 1) + runs[:, 1]) * (runs[:, 3].max() + 2)
    order = np.argsort(columns + runs[:, 2], kind="stable")
    runs, columns = runs[order], columns[order]
    reach = np.maximum.accumulate(columns + runs[:, 3])
    starts = np.flatnonzero(np.r_[True, (columns + runs[:, 2])[1:] > reach[:-1] + 1])
    return np.column_stack([runs[starts, :3], np.maximum.reduceat(runs[:, 3], starts)])


def _joined(first: Ints, last: Ints, axis: int) -> tuple[Ints, Ints]:
    """Join the boxes that follow each other along an axis and have the same cross-section."""
    sections = np.delete(np.hstack([first, last]), [axis, axis + 3], axis=1)
    order = np.lexsort([first[:, axis], *sections.T])
    first, last, sections = first[order], last[order], sections[order]
    follows = (sections[1:] == sections[:-1]).all(axis=1) & (first[1:, axis] == last[:-1, axis] + 1)
    return first[np.r_[True, ~follows]], last[np.r_[~follows, True]]
