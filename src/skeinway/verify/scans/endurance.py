"""How long drones stay off the ground."""

from skeinway.core.flights.arrays import FlightArrays, curve_of
from skeinway.core.jit import kernel
from skeinway.verify.scans.altitude import altitude_range
from skeinway.verify.scans.branch_and_bound import BoundRecord, Span, note_value
from skeinway.world.ground.terrain import ON_GROUND, Ground, altitude


@kernel
def scan_endurance(
    arrays: FlightArrays, ground: Ground, whole: Span, record: BoundRecord, start: int, stop: int
) -> None:
    """Scan the drones from `start` up to `stop`.

    A piece that leaves the ground counts in full, and so does a hold in the air at either end.
    """
    for drone in range(start, stop):
        first, last = arrays.first[drone], arrays.first[drone + 1] - 1
        is_aloft = altitude(ground, curve_of(arrays.controls, first)[0]) > ON_GROUND
        left = whole[0] if is_aloft else arrays.spans[first, 0]
        for piece in range(first, last + 1):
            curve = curve_of(arrays.controls, piece)
            was_aloft, is_aloft = is_aloft, altitude(ground, curve[3]) > ON_GROUND
            if not is_aloft:
                has_flown = was_aloft or altitude_range(ground, curve)[1] > ON_GROUND
                landed = arrays.spans[piece, 1] if has_flown else left
                note_value(record, drone, (left, landed), landed - left)
                left = arrays.spans[piece, 1]
        if is_aloft:
            note_value(record, drone, (left, whole[1]), whole[1] - left)
