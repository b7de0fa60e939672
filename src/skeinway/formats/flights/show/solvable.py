"""Cutting take-offs and landings into segments in which the firmware's solver finds every height.

Whether it does depends on a segment's heights as the server truncates them. A cut changes those
and not the curve, so we try cuts until both parts are well conditioned.
"""

import numpy as np

from skeinway.core.arrays import Flags, Floats, Ints, Singles
from skeinway.formats.flights.show.segments import (
    FINE_DECIMALS,
    ShowSegments,
    is_shortened,
    sections,
)
from skeinway.formats.flights.show.trajectory import units_mm
from skeinway.verify.firmware.cardano import (
    CUBIC,
    end_heights,
    polynomials,
    solver_errors,
    stored_heights,
)
from skeinway.verify.firmware.crossings import first_pieces

HIGHEST_TAKEOFF = 5.0
"""The top of the range of SHOW_TAKEOFF_ALT, in metres."""

_STEP_MM = 10
"""The firmware's take-off height is a whole number of centimetres."""
_MOST_ERROR_MM = 5.0
_SHARES = 0.5 + np.array([0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6, 6]) / 25
_SHORTEST_MS = 16
_MOST_ROUNDS = 12


def with_solvable_crossings(segments: ShowSegments, drones: Flags, highest: float) -> ShowSegments:
    """The same curves, with those of some drones cut for any take-off height up to `highest`."""
    reaches = np.maximum.reduceat(np.abs(segments.controls).ravel(), 12 * segments.first[:-1])
    units = units_mm(reaches)
    owners, pieces, bases = _crossed(segments, units, drones, highest)
    heights, spans = segments.controls[pieces, :, 2:], segments.spans[pieces]
    last_times = segments.spans[segments.first[1:] - 1, 1]

    def is_solvable(rows: Ints, parts: Ints) -> Flags:
        metres = sections(heights[rows], spans[rows], parts)[..., 0].round(FINE_DECIMALS)
        is_last = parts[:, 1] == last_times[owners[rows]]
        return _is_solvable(_stored(metres, units[owners[rows]]), bases[rows], is_last)

    rows = np.flatnonzero(~is_solvable(np.arange(len(pieces)), spans))
    parts = spans[rows]
    cuts = [np.empty((2, 0), np.int64)]
    for _ in range(_MOST_ROUNDS):
        is_long = parts[:, 1] - parts[:, 0] >= _SHORTEST_MS
        rows, parts = rows[is_long], parts[is_long]
        times, scores = parts[:, 0].copy(), np.full(len(rows), -2)
        for share in _SHARES:
            trying = np.flatnonzero(scores < 2)
            begins, ends = parts[trying].T
            middles = begins + np.rint(share * (ends - begins)).astype(np.int64)
            score = is_solvable(rows[trying], np.column_stack([begins, middles])).astype(np.int64)
            score += is_solvable(rows[trying], np.column_stack([middles, ends]))
            score[is_shortened(middles - begins) | is_shortened(ends - middles)] = -1
            better = score > scores[trying]
            times[trying[better]], scores[trying[better]] = middles[better], score[better]
        cuts.append(np.stack([pieces[rows], times]))
        rows = np.repeat(rows, 2)
        parts = np.column_stack([parts[:, 0], times, times, parts[:, 1]]).reshape(-1, 2)
        unsolved = ~is_solvable(rows, parts)
        if not unsolved.any():
            break
        rows, parts = rows[unsolved], parts[unsolved]
    cut = segments.cut(*np.hstack(cuts))
    return cut._replace(controls=cut.controls.round(FINE_DECIMALS))


def _stored(metres: Floats, units: Ints) -> Singles:
    return stored_heights(metres, units, np.full(len(units), CUBIC))


def _crossed(
    segments: ShowSegments, units: Ints, drones: Flags, highest: float
) -> tuple[Ints, Ints, Singles]:
    """The cubics that the firmware may solve, each with its drone before it.

    Last come the stored heights, (n, 2), that a take-off height counts from in each: the drone's
    first, its last, or both.
    """
    z, begins, lasts = segments.controls[..., 2], segments.first[:-1], segments.first[1:] - 1
    starts, ends = z[begins, 0], z[lasts, 3]
    reach = highest + 2 * units / 1000
    # A false root in any piece on the way up would launch the drone early.
    tops = np.minimum(starts + reach, np.maximum.reduceat(z[:, 3], begins))
    risen = first_pieces(begins, lasts, 1, lambda drone, piece: z[piece, 3] >= tops[drone])

    def is_above(drone: Ints, piece: Ints) -> Flags:
        climbs = z[piece, 3] - z[piece, 0] > units[drone] / 1000
        above: Flags = climbs | (z[piece, 3] > (ends + reach)[drone])
        return above

    sinking = first_pieces(lasts, begins - 1, -1, is_above)
    owners = np.repeat(np.arange(len(units)), np.diff(segments.first))
    pieces = np.arange(len(z))
    phases = np.column_stack([pieces <= risen[owners], pieces > sinking[owners]])
    pieces = np.flatnonzero(phases.any(axis=1) & drones[owners] & ~segments.is_line)
    owners, phases = owners[pieces], phases[pieces]
    bases = _stored(np.column_stack([starts, starts, ends, ends]), units)[owners][:, ::3]
    return owners, pieces, np.where(phases, bases, bases[:, ::-1])


def _is_solvable(stored: Singles, bases: Singles, is_last: Flags) -> Flags:
    """Whether the solver errs by less than lies between a segment's ends and any height in it.

    A root that it puts beyond an end is lost. A height that equals an end is found without it.
    """
    terms = polynomials(stored, np.full(len(stored), CUBIC))
    low, high = np.sort(stored[:, ::3], axis=1).T[:, :, None]
    gaps = np.minimum(_STEP_MM - (low - bases) % _STEP_MM, (high - bases - 1) % _STEP_MM + 1)
    is_close = solver_errors(terms) < np.minimum(gaps.min(axis=1), _MOST_ERROR_MM)
    # The landing counts from this sum. Were it too high, no height would equal an end.
    solvable: Flags = is_close & ~(is_last & (end_heights(terms) > stored[:, 3]))
    return solvable
