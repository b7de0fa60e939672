"""What each drone has been given to fly so far. Appending gives a new timeline."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Colours, Ints
from skeinway.core.curves import Curve, concatenate
from skeinway.core.motion import TICK
from skeinway.planning.script.segments import Segment, Vertical
from skeinway.planning.segments.primitives import PlannedSegment


class FleetState(NamedTuple):
    """The fleet between two segments, where it is at rest."""

    time: float
    slots: Ints
    """(drone,): the slot that each is in."""
    pads: Ints
    """(drone,): the slot that each took off into, which is above its own pad."""

    @property
    def own_pads(self) -> Ints:
        """(slot,): the slot above the pad of the drone that is in each."""
        return self.pads[np.argsort(self.slots)]


class TimelineEntry(NamedTuple):
    """One segment as it is flown."""

    segment: Segment
    start: FleetState
    seconds: float
    curves: list[Curve]
    """Each drone's, from time 0. Empty for a segment that takes no time."""
    slot_history: Ints
    """(sample, drone): the slot, as numbered at the start, that each is in at even intervals."""
    end_slots: Ints
    """(slot,): the number of each such slot afterwards."""
    colours: Colours | None
    """(slot, 3) afterwards, or None if the drones keep theirs."""
    fade: float | None


@dataclass(frozen=True, eq=False)
class Timeline:
    end: FleetState
    entries: tuple[TimelineEntry, ...] = ()

    @classmethod
    def empty(cls, drones: int) -> "Timeline":
        return cls(FleetState(0.0, np.arange(drones), np.arange(drones)))

    def append(
        self,
        segment: Segment,
        planned: PlannedSegment,
        ticks: int,
        colours: Colours | None = None,
        fade: float | None = None,
    ) -> "Timeline":
        """The timeline with a planned segment after it, slowed evenly to last so many ticks."""
        start, seconds = self.end, ticks * TICK
        slots = start.slots
        slot_history = (
            np.array([slots] * 2)
            if planned.slot_history is None
            else planned.slot_history[:, slots]
        )
        end_slots = np.arange(len(slots)) if planned.slots is None else planned.slots
        by_slot = planned.curves(ticks) if ticks else []
        curves = [by_slot[slot] for slot in slots.tolist()] if ticks else []
        entry = TimelineEntry(
            segment, start, seconds, curves, slot_history, end_slots, colours, fade
        )
        pads = slots if isinstance(segment, Vertical) and segment.upward else start.pads
        end = FleetState(start.time + seconds, end_slots[slot_history[-1]], pads)
        return replace(self, end=end, entries=(*self.entries, entry))

    def curves(self) -> list[Curve]:
        """Each drone's whole flight."""
        flown = (entry.curves for entry in self.entries if entry.curves)
        return list(map(concatenate, zip(*flown, strict=True)))
