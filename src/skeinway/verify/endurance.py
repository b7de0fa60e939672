"""How long drones stay off the ground."""

from skeinway.core.jit import kernel
from skeinway.verify.cubics import hull
from skeinway.verify.ledger import NOBODY, Ledger, Span, bar, settle
from skeinway.verify.tracks import Tracks, curve_of

_ON_GROUND = 2e-6
"""A height, in metres, that is zero to six decimals."""


@kernel
def _note_stretch(ledger: Ledger, drone: int, begin: float, end: float) -> None:
    if end - begin > bar(ledger):
        settle(ledger, (drone, NOBODY), (begin, end), (end - begin, end - begin, 0.0, end - begin))


@kernel
def scan_endurance(tracks: Tracks, whole: Span, ledger: Ledger, start: int, stop: int) -> None:
    """Scan the drones from `start` up to `stop`.

    A piece that leaves the ground counts in full, and so does a hold in the air at either end.
    """
    for drone in range(start, stop):
        first, last = tracks.first[drone], tracks.first[drone + 1] - 1
        left = whole[0] if tracks.controls[first, 0, 2] > _ON_GROUND else tracks.spans[first, 0]
        for piece in range(first, last + 1):
            curve = curve_of(tracks.controls, piece)
            if curve[3][2] <= _ON_GROUND:
                has_flown = hull(curve)[1][2] > _ON_GROUND
                _note_stretch(ledger, drone, left, tracks.spans[piece, 1] if has_flown else left)
                left = tracks.spans[piece, 1]
        if tracks.controls[last, 3, 2] > _ON_GROUND:
            _note_stretch(ledger, drone, left, whole[1])
