"""Jumps in position and in velocity where one piece meets the next."""

import math

from skeinway.core.arrays import Flags
from skeinway.core.cubics import derivative
from skeinway.core.jit import kernel
from skeinway.core.tracks import Tracks, curve_of
from skeinway.core.vectors import ZERO, distance, lerp
from skeinway.verify.ledger import NOBODY, Ledger, bar, settle

_SAME_POINT = 2e-6
"""Points this close, in metres, are the same to six decimals."""
_STEP_PER_HERTZ = 3 * math.sqrt(3) * 1e-3
"""The most that rounding to millimetres changes the velocity at the end of a one-second piece."""
_GREATEST_ROUNDING_STEP = 0.1
"""In m/s. Without it, very short pieces would excuse any jump."""


@kernel
def mark_straight_legs(tracks: Tracks, straight: Flags) -> None:
    """Mark the drones that move, but only in straight lines at steady speeds."""
    for drone in range(len(straight)):
        straight[drone] = False
        for piece in range(tracks.first[drone], tracks.first[drone + 1]):
            a, b, c, d = curve_of(tracks.controls, piece)
            if max(distance(b, lerp(a, d, 1 / 3)), distance(c, lerp(a, d, 2 / 3))) > _SAME_POINT:
                straight[drone] = False
                break
            straight[drone] |= distance(a, d) > _SAME_POINT


@kernel
def _note_jump(ledger: Ledger, drone: int, time: float, jump: float) -> None:
    if jump > bar(ledger):
        settle(ledger, (drone, NOBODY), (time, time), (jump, jump, jump, jump))


@kernel
def scan_position_jumps(tracks: Tracks, ledger: Ledger, start: int, stop: int) -> None:
    """Scan the drones from `start` up to `stop`."""
    for drone in range(start, stop):
        for piece in range(tracks.first[drone] + 1, tracks.first[drone + 1]):
            before, after = curve_of(tracks.controls, piece - 1), curve_of(tracks.controls, piece)
            jump = distance(before[3], after[0])
            if jump > _SAME_POINT:
                _note_jump(ledger, drone, tracks.spans[piece, 0], jump)


@kernel
def _is_rounding(step: float, before: float, after: float) -> bool:
    """Whether rounding explains a step in velocity between pieces of these durations."""
    return step <= _GREATEST_ROUNDING_STEP and step <= _STEP_PER_HERTZ * (1 / before + 1 / after)


@kernel
def scan_velocity_jumps(
    tracks: Tracks, skipped: Flags, ledger: Ledger, start: int, stop: int
) -> None:
    """Scan the drones from `start` up to `stop`. Each begins and ends in an endless hold."""
    for drone in range(start, stop):
        if skipped[drone]:
            continue
        arriving, previous = ZERO, math.inf
        for piece in range(tracks.first[drone], tracks.first[drone + 1]):
            duration = tracks.spans[piece, 1] - tracks.spans[piece, 0]
            velocity = derivative(curve_of(tracks.controls, piece), duration)
            step = distance(arriving, velocity[0])
            if not _is_rounding(step, previous, duration):
                _note_jump(ledger, drone, tracks.spans[piece, 0], step)
            arriving, previous = velocity[3], duration
        step = distance(arriving, ZERO)
        if not _is_rounding(step, previous, math.inf):
            _note_jump(ledger, drone, tracks.spans[tracks.first[drone + 1] - 1, 1], step)
