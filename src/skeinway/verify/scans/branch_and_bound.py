"""The subdivision that every limit shares, and the record of what it finds.

Each limit is put as "this quantity never exceeds that value"; a least distance is negated to fit.
A scan bounds the quantity on a stretch of a curve, and the ledger says where to look next:

    begin, end = 0.0, 1.0
    while begin < 1.0:
        reading = bounds of the quantity on section(curve, begin, end)
        begin, end = next_section(ledger, subject, span, begin, end, reading)

A survey proves the limit, or ranks the drones or pairs that break it worst. A trace then follows
one of those through the flight, and lists its episodes.

Where the curves are uncertain, as predicted ones are, the ledger adds each drone's error at that
time to every reading.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Floats
from skeinway.core.jit import kernel, plain_int, rare_kernel

SLACK = 1e-7
"""How far past a limit a value may lie, so that floating-point error fails no flight."""
PRECISION = 1e-4
"""How near to the true extreme a reported one is."""
NOBODY = plain_int(-1)
"""The other drone of a subject that is not a pair."""

_UNCERTAIN_PRECISION = 5e-3
_ATTAINED = 1e-8
_INSTANT = 1e-7
_SPAN_RESOLUTION = 1e-3
_EPISODE_GAP = 0.1
_BAR, _PEAK, _OPEN = 0, 1, 2

ReportData: TypeAlias = tuple[int, int]
"""Two drones, or a drone and NOBODY."""
Span: TypeAlias = tuple[float, float]
Reading: TypeAlias = tuple[float, float, float, float]
"""A lower and an upper bound on a stretch, then the values at its two ends."""

_ENTRY = np.dtype(
    [("drone", np.int64), ("other", np.int64)]
    + [(name, np.float64) for name in ("begin", "end", "worst", "time")]
)


class ErrorBounds(NamedTuple):
    """How far each drone may be from its curve."""

    metres: Floats
    """(drone, second): at each whole second from `begin`, and linear in between."""
    begin: float = 0.0

    def at(self, drone: int, time: float) -> float:
        return _error_at(self, drone, time) if self.metres.size else 0.0


EXACT = ErrorBounds(np.empty((0, 0)))


class BoundRecord(NamedTuple):
    limit: float
    tracing: bool
    entries: NDArray[np.void]
    """In a survey one for each subject, in a trace one for each episode."""
    state: Floats
    """_BAR, _PEAK, and in a trace the entry of the _OPEN episode."""
    errors: ErrorBounds
    widest: float
    """The most that the errors add to a reading."""
    precision: float


def new_record(
    limit: float,
    capacity: int,
    *,
    tracing: bool,
    errors: ErrorBounds = EXACT,
    widest: float = 0.0,
) -> BoundRecord:
    entries = np.empty(capacity, _ENTRY)
    entries[:] = (NOBODY, NOBODY, 0.0, 0.0, -math.inf, 0.0)
    state = np.array([limit if tracing else -np.inf, -np.inf, 0.0])
    precision = _UNCERTAIN_PRECISION if widest else PRECISION
    return BoundRecord(limit, tracing, entries, state, errors, widest, precision)


def peak(ledger: BoundRecord) -> float:
    """The greatest value that a survey met; minus infinity if the quantity never applied."""
    return float(ledger.state[_PEAK])


def breaches(ledger: BoundRecord) -> NDArray[np.void]:
    """The entries in use, the worst first."""
    used: NDArray[np.void] = ledger.entries[ledger.entries["drone"] != NOBODY]
    return np.take(used, np.argsort(-used["worst"], kind="stable"))


@kernel
def bar(ledger: BoundRecord) -> float:
    """The value that a stretch must exceed to be of interest."""
    value: float = ledger.state[_BAR] - ledger.widest
    return value


@kernel
def _error_at(errors: ErrorBounds, drone: int, time: float) -> float:
    place = min(max(time - errors.begin, 0.0), errors.metres.shape[1] - 1.0)
    second = min(int(place), errors.metres.shape[1] - 2)
    before, after = errors.metres[drone, second], errors.metres[drone, second + 1]
    error: float = before + (place - second) * (after - before)
    return error


@rare_kernel
def _with_errors(errors: ErrorBounds, subject: ReportData, span: Span, reading: Reading) -> Reading:
    low, high, at_begin, at_end = reading
    for drone in subject:
        if drone != NOBODY:
            first, last = _error_at(errors, drone, span[0]), _error_at(errors, drone, span[1])
            least, most = min(first, last), max(first, last)
            stop = min(math.ceil(span[1] - errors.begin), errors.metres.shape[1])
            for second in range(max(math.ceil(span[0] - errors.begin), 0), stop):
                error = errors.metres[drone, second]
                least, most = min(least, error), max(most, error)
            low, high, at_begin, at_end = low + least, high + most, at_begin + first, at_end + last
    return low, high, at_begin, at_end


@kernel
def _mildest(ledger: BoundRecord) -> int:
    """The first unused entry, or else the one with the least value."""
    slot, least = 0, math.inf
    for index in range(len(ledger.entries)):
        if ledger.entries[index]["worst"] < least:
            slot, least = index, ledger.entries[index]["worst"]
    return slot


@kernel
def _slot_of(ledger: BoundRecord, subject: ReportData) -> int:
    """A subject's entry in a survey, or the one that it would replace."""
    for index in range(len(ledger.entries)):
        if (ledger.entries[index]["drone"], ledger.entries[index]["other"]) == subject:
            return index
    return _mildest(ledger)


@kernel
def _rank(ledger: BoundRecord, subject: ReportData, value: float, time: float) -> float:
    """Enter a value in a survey. Return the bar for this subject from now on."""
    entries = ledger.entries
    ledger.state[_PEAK] = max(ledger.state[_PEAK], value)
    if value <= ledger.limit:
        raised = min(ledger.state[_PEAK] + ledger.precision, ledger.limit)
        height: float = max(ledger.state[_BAR], raised)
        ledger.state[_BAR] = height
        return height
    entry = entries[_slot_of(ledger, subject)]
    if value > entry["worst"]:
        entry["drone"], entry["other"] = subject
        entry["worst"], entry["time"], entry["begin"], entry["end"] = value, time, time, time
        ledger.state[_BAR] = max(
            entries[_mildest(ledger)]["worst"] + ledger.precision, ledger.limit
        )
    worst: float = entry["worst"]
    return worst + ledger.precision


@kernel
def _extend(
    ledger: BoundRecord, subject: ReportData, span: Span, value: float, time: float
) -> float:
    """Enter a broken span in a trace. Return the bar for the rest of its episode.

    Spans come in time order. Once the ledger is full, a new episode replaces the mildest.
    """
    entry = ledger.entries[int(ledger.state[_OPEN])]
    if entry["drone"] == NOBODY or span[0] > entry["end"] + _EPISODE_GAP:
        slot = _mildest(ledger)
        ledger.state[_OPEN], entry = slot, ledger.entries[slot]
        entry["drone"], entry["other"] = subject
        entry["begin"], entry["end"], entry["worst"] = span[0], span[1], -math.inf
    entry["end"] = max(entry["end"], span[1])
    if value > entry["worst"]:
        entry["worst"], entry["time"] = value, time
    worst: float = entry["worst"]
    return worst + ledger.precision


@kernel
def settle(ledger: BoundRecord, subject: ReportData, span: Span, reading: Reading) -> bool:
    """Record a reading, and say whether its stretch needs no closer look."""
    low, high, at_begin, at_end = reading
    value, time = (at_begin, span[0]) if at_begin >= at_end else (at_end, span[1])
    duration = span[1] - span[0]
    # Where subdividing can tell no more, the upper bound counts as reached.
    if high - value <= _ATTAINED or duration <= _INSTANT:
        value = high
    if not ledger.tracing:
        return high <= _rank(ledger, subject, value, time)
    if low > ledger.limit or (value > ledger.limit and duration <= _SPAN_RESOLUTION):
        return high <= _extend(ledger, subject, span, value, time)
    return high <= ledger.limit


@kernel
def note_value(ledger: BoundRecord, drone: int, span: Span, value: float) -> None:
    """Record a quantity that is known exactly, and that a drone reaches as a span ends."""
    if value > bar(ledger):
        settle(ledger, (drone, NOBODY), span, (value, value, -math.inf, value))


@kernel
def next_section(
    ledger: BoundRecord, subject: ReportData, span: Span, begin: float, end: float, reading: Reading
) -> Span:
    """The shares to read after those from `begin` to `end` of a curve that lasts for `span`."""
    duration = span[1] - span[0]
    times = span[0] + begin * duration, span[0] + end * duration
    width = end - begin
    if ledger.widest and reading[1] > bar(ledger):
        reading = _with_errors(ledger.errors, subject, times, reading)
    if reading[1] > ledger.state[_BAR] and not settle(ledger, subject, times, reading):
        return begin, begin + width / 2
    while end < 1.0 and end % (2 * width) == 0.0:
        width *= 2
    return end, end + width
