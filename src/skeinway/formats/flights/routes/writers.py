"""The files of `plan` and `wpl` for a flight, the best first."""

from collections.abc import Iterator

from skeinway.core.flights.flight import Flight
from skeinway.core.flights.mavlink import GROUND_SPEED, Command, Item, WaypointMission
from skeinway.formats.flights.routes.fitting import RouteContext, fit_missions
from skeinway.formats.flights.routes.mavlink import ROUNDING
from skeinway.formats.flights.routes.qgc_plan import decode_fence, encode_plan
from skeinway.formats.flights.routes.wpl import encode_wpl
from skeinway.verify.waypoints.prediction import predict_mission
from skeinway.verify.waypoints.sequence import find_autopilots

_SLOWEST = 0.1


def write_wpl(
    flight: Flight, top_speed: float | None, context: RouteContext
) -> Iterator[list[bytes]]:
    return ([encode_wpl(mission)] for mission in _missions(flight, top_speed, context))


def write_plan(
    flight: Flight, top_speed: float | None, context: RouteContext
) -> Iterator[list[bytes]]:
    from skeinway.formats.flights.routes.geofence import fence_round  # Shapely is slow to import.

    for mission in _missions(flight, top_speed, context):
        if mission.fence and mission.plan:
            fence = decode_fence(mission.plan)
        else:
            terrain, clearance = context.world.terrain, context.limits.clearance
            paths = predict_mission(
                mission, context.origin, terrain, context.vehicle, clearance
            ).paths
            clearance += ROUNDING + max(path.error for path in paths) + 0.001
            lines = [path.rows[:, :2] for path in paths]
            fence = fence_round(lines, context.world, clearance, context.origin)
        speeds = (
            item.params[1]
            for item in mission.items
            if item.command == Command.CHANGE_SPEED and item.params[0] <= GROUND_SPEED
            if item.params[1] > 0
        )
        yield [encode_plan(mission, next(speeds, context.vehicle.speed), fence)]


def _missions(
    flight: Flight, top_speed: float | None, context: RouteContext
) -> Iterator[WaypointMission]:
    """A mission that was read keeps its items. Any other flight has some fitted to it."""
    if flight.source and flight.source.missions and (read := flight.source.missions[0]):
        return iter([_name_autopilot(_renumber_items(read))])
    speed = context.limits.speed if top_speed is None else round(top_speed, 2)
    speed = min(max(speed, _SLOWEST), context.limits.speed)
    return fit_missions(flight, speed, context)


def _renumber_items(mission: WaypointMission) -> WaypointMission:
    """The mission with its items numbered from 1, and its jumps to match."""
    numbers: dict[float, int] = {}
    for number, item in enumerate(mission.items, start=1):
        numbers.setdefault(item.number, number)

    def renumber(number: int, item: Item) -> Item:
        target, *others = item.params
        if item.command == Command.JUMP:
            target = numbers.get(target, target)
        return item._replace(number=number, params=[target, *others])

    return mission._replace(items=[renumber(*each) for each in enumerate(mission.items, start=1)])


def _name_autopilot(mission: WaypointMission) -> WaypointMission:
    """The mission, which names its autopilot if only one can fly it."""
    first, *others = find_autopilots(mission)
    return mission if others else mission._replace(autopilot=first)
