"""Branch and bound (Land and Doig 1960) by subdivision of Bezier curves, for every limit.

Each limit is put as "this quantity never exceeds that value"; a least distance is negated to fit.
A scan bounds the quantity on a stretch of a curve, and the record says where to look next:

    begin, end = 0.0, 1.0
    while begin < 1.0:
        bounds = those of the quantity on section(curve, begin, end)
        begin, end = next_section(record, subject, span, begin, end, bounds)

A worst-case pass proves the limit, or ranks the drones or pairs that break it worst. An episode
pass then follows one of those through the flight, and lists its episodes.

Where the curves are uncertain, as predicted ones are, the record adds each drone's error at that
time to every bound.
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
_CUTOFF, _PEAK, _OPEN = 0, 1, 2

Subject: TypeAlias = tuple[int, int]
"""Two drones, or a drone and NOBODY."""
Span: TypeAlias = tuple[float, float]
Bounds: TypeAlias = tuple[float, float, float, float]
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
    lists_episodes: bool
    entries: NDArray[np.void]
    """In a worst-case pass one for each subject, in an episode pass one for each episode."""
    state: Floats
    """_CUTOFF, _PEAK, and in an episode pass the entry of the _OPEN episode."""
    errors: ErrorBounds
    widest: float
    """The most that the errors add to a value."""
    precision: float


def new_record(
    limit: float,
    capacity: int,
    *,
    lists_episodes: bool,
    errors: ErrorBounds = EXACT,
    widest: float = 0.0,
) -> BoundRecord:
    entries = np.empty(capacity, _ENTRY)
    entries[:] = (NOBODY, NOBODY, 0.0, 0.0, -math.inf, 0.0)
    state = np.array([limit if lists_episodes else -np.inf, -np.inf, 0.0])
    precision = _UNCERTAIN_PRECISION if widest else PRECISION
    return BoundRecord(limit, lists_episodes, entries, state, errors, widest, precision)


def peak(record: BoundRecord) -> float:
    """The greatest value that a pass met; minus infinity if the quantity never applied."""
    return float(record.state[_PEAK])


def breaches(record: BoundRecord) -> NDArray[np.void]:
    """The entries in use, the worst first."""
    used: NDArray[np.void] = record.entries[record.entries["drone"] != NOBODY]
    return np.take(used, np.argsort(-used["worst"], kind="stable"))


@kernel
def cutoff(record: BoundRecord) -> float:
    """The value that a stretch must exceed to be of interest."""
    value: float = record.state[_CUTOFF] - record.widest
    return value


@kernel
def _error_at(errors: ErrorBounds, drone: int, time: float) -> float:
    place = min(max(time - errors.begin, 0.0), errors.metres.shape[1] - 1.0)
    second = min(int(place), errors.metres.shape[1] - 2)
    before, after = errors.metres[drone, second], errors.metres[drone, second + 1]
    error: float = before + (place - second) * (after - before)
    return error


@rare_kernel
def _with_errors(errors: ErrorBounds, subject: Subject, span: Span, bounds: Bounds) -> Bounds:
    low, high, at_begin, at_end = bounds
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
def _mildest(record: BoundRecord) -> int:
    """The first unused entry, or else the one with the least value."""
    slot, least = 0, math.inf
    for index in range(len(record.entries)):
        if record.entries[index]["worst"] < least:
            slot, least = index, record.entries[index]["worst"]
    return slot


@kernel
def _slot_of(record: BoundRecord, subject: Subject) -> int:
    """A subject's entry in a worst-case pass, or the one that it would replace."""
    for index in range(len(record.entries)):
        if (record.entries[index]["drone"], record.entries[index]["other"]) == subject:
            return index
    return _mildest(record)


@kernel
def _rank(record: BoundRecord, subject: Subject, value: float, time: float) -> float:
    """Enter a value in a worst-case pass. Return the cutoff for this subject from now on."""
    entries = record.entries
    record.state[_PEAK] = max(record.state[_PEAK], value)
    if value <= record.limit:
        raised = min(record.state[_PEAK] + record.precision, record.limit)
        height: float = max(record.state[_CUTOFF], raised)
        record.state[_CUTOFF] = height
        return height
    entry = entries[_slot_of(record, subject)]
    if value > entry["worst"]:
        entry["drone"], entry["other"] = subject
        entry["worst"], entry["time"], entry["begin"], entry["end"] = value, time, time, time
        record.state[_CUTOFF] = max(
            entries[_mildest(record)]["worst"] + record.precision, record.limit
        )
    worst: float = entry["worst"]
    return worst + record.precision


@kernel
def _extend(record: BoundRecord, subject: Subject, span: Span, value: float, time: float) -> float:
    """Enter a broken span in an episode pass. Return the cutoff for the rest of its episode.

    Spans come in time order. Once the record is full, a new episode replaces the mildest.
    """
    entry = record.entries[int(record.state[_OPEN])]
    if entry["drone"] == NOBODY or span[0] > entry["end"] + _EPISODE_GAP:
        slot = _mildest(record)
        record.state[_OPEN], entry = slot, record.entries[slot]
        entry["drone"], entry["other"] = subject
        entry["begin"], entry["end"], entry["worst"] = span[0], span[1], -math.inf
    entry["end"] = max(entry["end"], span[1])
    if value > entry["worst"]:
        entry["worst"], entry["time"] = value, time
    worst: float = entry["worst"]
    return worst + record.precision


@kernel
def settle(record: BoundRecord, subject: Subject, span: Span, bounds: Bounds) -> bool:
    """Record bounds, and say whether their stretch needs no closer look."""
    low, high, at_begin, at_end = bounds
    value, time = (at_begin, span[0]) if at_begin >= at_end else (at_end, span[1])
    duration = span[1] - span[0]
    # Where subdividing can tell no more, the upper bound counts as reached.
    if high - value <= _ATTAINED or duration <= _INSTANT:
        value = high
    if not record.lists_episodes:
        return high <= _rank(record, subject, value, time)
    if low > record.limit or (value > record.limit and duration <= _SPAN_RESOLUTION):
        return high <= _extend(record, subject, span, value, time)
    return high <= record.limit


@kernel
def note_value(record: BoundRecord, drone: int, span: Span, value: float) -> None:
    """Record a quantity that is known exactly, and that a drone reaches as a span ends."""
    if value > cutoff(record):
        settle(record, (drone, NOBODY), span, (value, value, -math.inf, value))


@kernel
def next_section(
    record: BoundRecord, subject: Subject, span: Span, begin: float, end: float, bounds: Bounds
) -> Span:
    """The shares to read after those from `begin` to `end` of a curve that lasts for `span`."""
    duration = span[1] - span[0]
    times = span[0] + begin * duration, span[0] + end * duration
    width = end - begin
    if record.widest and bounds[1] > cutoff(record):
        bounds = _with_errors(record.errors, subject, times, bounds)
    if bounds[1] > record.state[_CUTOFF] and not settle(record, subject, times, bounds):
        return begin, begin + width / 2
    while end < 1.0 and end % (2 * width) == 0.0:
        width *= 2
    return end, end + width
