"""Each drone's colour over time. Colours belong to slots, so swaps never scramble a picture."""

import numpy as np

from skeinway.core.arrays import Colours, Floats, Ints
from skeinway.core.flights.lights import Lights
from skeinway.planning.segments.timeline import Timeline


def light_timeline(timeline: Timeline, colours: Colours) -> tuple[Lights, ...]:
    """Each drone's lights for a finished timeline, from its colours at the start, (drone, 3)."""
    keyframes = _Keyframes(colours)
    for entry in timeline.entries:
        kept = keyframes.colours[np.argsort(entry.start.slots)]
        targets = kept if entry.colours is None else entry.colours[entry.end_slots]
        fade = entry.seconds if entry.fade is None else min(entry.fade, entry.seconds)
        begin = entry.start.time
        keyframes.change(begin, begin + entry.seconds, fade, targets, entry.slot_history)
    return keyframes.programs()


class _Keyframes:
    def __init__(self, colours: Colours) -> None:
        self.colours = colours
        """(drone, 3), after the moves so far."""
        self._keys: list[tuple[Ints, Floats, Colours]] = []
        self._add(np.arange(len(colours)), 0.0, colours)

    def change(
        self, begin: float, end: float, fade: float, targets: Colours, slot_history: Ints
    ) -> None:
        """Light a move in which each slot fades from its first drone's colour to its target.

        `targets` is (slot, 3). `slot_history`, (sample, drone), has each drone's slot at even times
        from `begin` to `end`, so with at least two samples.
        """
        first = np.empty(targets.shape)
        first[slot_history[0]] = self.colours
        times = np.linspace(begin, end, len(slot_history))

        def shown(slot: Ints, time: float) -> Colours:
            share = min((time - begin) / fade, 1.0) if fade else 1.0
            return (first[slot] + share * (targets[slot] - first[slot])).round().astype(np.uint8)

        looks = np.unique(np.hstack([first, targets]), axis=0, return_inverse=True)[1]
        fading = (first != targets).any(axis=1)
        self._add(np.flatnonzero(fading[slot_history[0]]), begin, self.colours)
        for sample in range(len(slot_history) - 1):
            (now, later), (before, after) = (
                times[sample : sample + 2],
                slot_history[sample : sample + 2],
            )
            swapped = looks[before] != looks[after]
            if swapped.any():
                self._add(np.flatnonzero(swapped), now, shown(before, now))
                self._add(np.flatnonzero(swapped), later, shown(after, later))
            if now < begin + fade <= later or (sample == 0 and not fade):
                steady = np.flatnonzero(fading[before] & (~swapped | (not fade)))
                self._add(steady, begin + fade, targets[before])
        self.colours = targets[slot_history[-1]]

    def _add(self, drones: Ints, time: float, colours: Colours) -> None:
        self._keys.append((drones, np.full(len(drones), time), colours[drones]))

    def programs(self) -> tuple[Lights, ...]:
        drones, times, colours = (np.concatenate(part) for part in zip(*self._keys, strict=True))
        order = np.lexsort([times, drones])
        cuts = np.flatnonzero(np.diff(drones[order])) + 1
        return tuple(map(Lights, np.split(times[order], cuts), np.split(colours[order], cuts)))
