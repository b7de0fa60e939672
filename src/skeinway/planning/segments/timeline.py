"""What each drone has been given to fly so far. Appending gives a new timeline."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Colours, Floats, Ints
from skeinway.core.curves import Curve, concatenate
from skeinway.core.motion import TICK
from skeinway.planning.script.segments import PadFlight, Reshape, Segment, Vertical
from skeinway.planning.segments.primitives import PlannedSegment


class FleetState(NamedTuple):
    """Some drones between two segments. Each array has a row for each of them."""

    drones: Ints
    times: Floats
    """The seconds at which each ends what it has been given."""
    positions: Floats
    velocities: Floats
    slots: Ints
    pads: Ints
    """The slot that each took off into, which is above its own pad."""

    @property
    def time(self) -> float:
        """When all of them are ready."""
        return float(self.times.max())

    def own_slots(self, segment: Segment) -> Ints | None:
        """(slot,): where a segment must take the drone that is in each, if it has no choice."""
        if not (isinstance(segment, Reshape) and (segment.own_pads or segment.own_goals)):
            return None
        drones = np.argsort(self.slots)
        return self.pads[drones] if segment.own_pads else drones

    def of(self, group: Ints | None) -> "FleetState":
        """The drones in some slots, in rising order, which are then numbered from 0."""
        if group is None:
            return self
        part = FleetState._make(each[np.isin(self.slots, group)] for each in self)
        return part._replace(slots=np.searchsorted(group, part.slots))


class TimelineEntry(NamedTuple):
    """One segment as it is flown. Its slots are numbered as in `start`."""

    start: FleetState
    seconds: float
    curves: list[Curve]
    """Each of its drones', from time 0. Empty for a segment that takes no time."""
    slot_history: Ints
    """(sample, drone): the slot that each is in at even intervals."""
    end_slots: Ints
    """(slot,): the number of each afterwards."""
    colours: Colours | None
    """(slot, 3) afterwards, or None if the drones keep theirs."""
    fade: float | None


@dataclass(frozen=True, eq=False)
class Timeline:
    end: FleetState
    entries: tuple[TimelineEntry, ...] = ()

    @classmethod
    def at_rest(cls, positions: Floats) -> "Timeline":
        drones, times = np.arange(len(positions)), np.zeros(len(positions))
        return cls(FleetState(drones, times, positions, 0.0 * positions, drones, drones))

    def append(
        self,
        segment: Segment,
        planned: PlannedSegment,
        ticks: int,
        colours: Colours | None = None,
        fade: float | None = None,
    ) -> "Timeline":
        """The timeline with a segment, slowed evenly to so many ticks, once its drones are free."""
        start, end = self.end.of(segment.group), FleetState._make(map(np.copy, self.end))
        drones, slots, swaps = start.drones, start.slots, planned.slot_history
        history = np.array([slots] * 2) if swaps is None else swaps[:, slots]
        end_slots = np.arange(len(slots)) if planned.slots is None else planned.slots
        by_slot = planned.curves(ticks) if ticks else []
        curves = [by_slot[slot] for slot in slots.tolist()] if ticks else []
        if curves:
            lasts = np.array([curve.controls[-1] for curve in curves])
            spans = np.array([[curve.knots[-1] - curve.knots[-2]] for curve in curves])
            end.positions[drones] = lasts[:, 3]
            end.velocities[drones] = 3 * (lasts[:, 3] - lasts[:, 2]) / spans
            end.times[drones] = start.time + ticks * TICK
        if isinstance(segment, Vertical | PadFlight) and segment.upward:
            end.pads[drones] = end.slots[drones]
        end.slots[drones] = np.sort(end.slots[drones])[end_slots[history[-1]]]
        entry = TimelineEntry(start, ticks * TICK, curves, history, end_slots, colours, fade)
        return Timeline(end, (*self.entries, entry))

    def curves(self) -> list[Curve]:
        """Each drone's whole flight. It stays where it is while it waits for others."""
        flown: list[list[Curve]] = [[] for _ in self.end.drones]
        for entry in (*(each for each in self.entries if each.curves), None):
            start = entry.start if entry else self.end
            waits = start.time - start.times
            for row in np.flatnonzero(waits):
                still = Curve(np.array([0.0, waits[row]]), np.tile(start.positions[row], (1, 4, 1)))
                flown[start.drones[row]].append(still)
            for drone, curve in zip(start.drones, entry.curves if entry else (), strict=False):
                flown[drone].append(curve)
        return list(map(concatenate, flown))
