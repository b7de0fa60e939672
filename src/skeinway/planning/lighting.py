"""Each drone's colour over time. Colours belong to slots, so swaps never scramble a picture."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from skeinway.core.arrays import Colours, Flags
from skeinway.core.flights.lights import Lights
from skeinway.planning.segments.timeline import Timeline, TimelineEntry

Key: TypeAlias = tuple[Flags, float, Colours]
"""Which of a segment's drones get a colour key, its time, and the colours of all, (drone, 3)."""


def light_timeline(timeline: Timeline, colours: Colours) -> tuple[Lights, ...]:
    """Each drone's lights for a finished timeline, from its colours at the start, (drone, 3)."""
    keys, colours = [(timeline.end.drones, np.zeros(len(colours)), colours)], colours.copy()
    for entry in timeline.entries:
        drones = entry.start.drones
        before = colours[drones[np.argsort(entry.start.slots)]]
        after = before if entry.colours is None else entry.colours[entry.end_slots]
        for chosen, time, shown in _fade(entry, before, after):
            keys.append((drones[chosen], np.full(chosen.sum(), time), shown[chosen]))
        colours[drones] = after[entry.slot_history[-1]]
    drones, times, colours = (np.concatenate(part) for part in zip(*keys, strict=True))
    order = np.lexsort([times, drones])
    cuts = np.flatnonzero(np.diff(drones[order])) + 1
    return tuple(map(Lights, np.split(times[order], cuts), np.split(colours[order], cuts)))


def _fade(entry: TimelineEntry, first: Colours, targets: Colours) -> Iterator[Key]:
    """Each slot fades from one colour to another, (slot, 3), whichever drone is in it."""
    begin, history = entry.start.time, entry.slot_history
    fade = entry.seconds if entry.fade is None else min(entry.fade, entry.seconds)
    times, change = np.linspace(begin, begin + entry.seconds, len(history)), 1.0 * targets - first

    def shown(time: float) -> Colours:
        share = min((time - begin) / fade, 1.0) if fade else 1.0
        return (first + share * change).round().astype(np.uint8)

    looks = np.unique(np.hstack([first, targets]), axis=0, return_inverse=True)[1]
    fading = np.abs(change).max(axis=1) > 0
    yield fading[history[0]], begin, first[history[0]]
    for sample in range(len(history) - 1):
        (now, later), (before, after) = times[sample : sample + 2], history[sample : sample + 2]
        swapped = looks[before] != looks[after]
        if swapped.any():
            yield swapped, now, shown(now)[before]
            yield swapped, later, shown(later)[after]
        if now < begin + fade <= later or (sample == 0 and not fade):
            yield fading[before] & (~swapped | (not fade)), begin + fade, targets[before]
