"""The planner for each kind of segment."""

from collections.abc import Callable
from typing import Any

from skeinway.core.arrays import Floats
from skeinway.fleet.matching import match
from skeinway.mission.leg_heights import leg_floors, plan_highest, stays_high
from skeinway.mission.motions import Motion, Setting, rest, rotation, straight_motion, vertical
from skeinway.mission.moves import Move, Reshape, Rest, Rotation, Travel, Vertical
from skeinway.mission.timeline import FleetState
from skeinway.mission.travel import Trip
from skeinway.routing.planners import PolicySource
from skeinway.world.solids import Pieces


class SegmentPlanners:
    """Plans segments among the still obstacles. Only a `fly` step is routed by `planner`."""

    def __init__(self, setting: Setting, planner: str, policies: PolicySource) -> None:
        self.setting, self._planner, self._policies = setting, planner, policies
        self._floors: dict[Move, float] = {}
        """The least altitude that each routed segment keeps."""

    def plan(self, move: Move, start: FleetState) -> Motion:
        return PLANNERS[type(move)](self, move, start)

    def trip(self, move: Travel | Reshape, planner: str | None = None) -> Trip:
        is_leg = isinstance(move, Travel) and move.is_leg
        planner = planner or (self._planner if is_leg else "search")
        floor = self._floors.get(move, self.floors(move)[0])
        return Trip(self.setting, move.start, move.end, planner, self._policies, floor)

    def floors(self, move: Travel | Reshape) -> list[float]:
        world, limits = self.setting.mission.world, self.setting.mission.limits
        ends = move.start.slots, move.end.slots
        return leg_floors(world, ends, limits.min_altitude, limits.ceiling)

    def route(self, move: Travel | Reshape, plan: Callable[[Trip], Motion]) -> Motion:
        """A segment as high over a terrain as its lower end, or else as high as a route allows."""

        def plan_at(floor: float) -> Motion:
            self._floors[move] = floor
            return plan(self.trip(move))

        return plan_highest(self.setting.mission.world, self.floors(move), plan_at)

    def detour(
        self, move: Travel | Reshape, first: Motion, closed: Pieces, aside: Floats
    ) -> Motion:
        """A segment planned again: after a step aside, (3,), and round some further pieces."""
        trip = self.trip(move, "search").avoiding(closed, aside)
        if isinstance(move, Reshape):
            assert first.slots is not None
            return trip.reshape(first.slots, may_swap=not move.own_pads)
        if first.leg is None or first.leg.track is None:
            return trip.travel(move)
        return trip.behind(move, first.leg)


def _plan_travel(planners: SegmentPlanners, move: Travel, start: FleetState) -> Motion:
    if planners.setting.mission.sensing:
        return planners.route(move, lambda trip: trip.sensed(move, start.time))
    return planners.route(move, lambda trip: trip.travel(move))


def _plan_reshape(planners: SegmentPlanners, move: Reshape, start: FleetState) -> Motion:
    """Straight and synchronised where that verifies, and by the followers where it does not."""
    setting, starts, ends = planners.setting, move.start.slots, move.end.slots
    world, limits = setting.mission.world, setting.mission.limits
    setting.progress("Matching slots", 0.0)
    slots = start.own_pads if move.own_pads else match(*map(limits.squashed, (starts, ends)))
    setting.progress("Matching slots", 1.0)
    motion = straight_motion(setting, starts, ends[slots], slots)
    is_high = stays_high(world, starts, ends[slots], planners.floors(move))
    if not motion.least or (is_high and not setting.first_violation(motion.curves(motion.least))):
        return motion
    return planners.route(move, lambda trip: trip.reshape(slots, may_swap=not move.own_pads))


PLANNERS: dict[type, Callable[[SegmentPlanners, Any, FleetState], Motion]] = {
    Travel: _plan_travel,
    Reshape: _plan_reshape,
    Rotation: lambda planners, move, _: rotation(planners.setting, move),
    Vertical: lambda planners, move, _: vertical(planners.setting, move),
    Rest: lambda planners, move, _: rest(planners.setting, move),
}
