"""Which items of a mission are flown, in which order, and by which autopilot.

Messages continue a sentence whose subject is the file.
"""

import math
from collections.abc import Iterator, Sequence

from skeinway.core.errors import InputError
from skeinway.core.flights.mavlink import (
    MAX_ITEMS,
    TERRAIN_FRAMES,
    Autopilot,
    Command,
    Item,
    WaypointMission,
    is_position,
)

_KNOWN = frozenset(Command)
_JUMPS = (Command.JUMP, Command.JUMP_TO_TAG)
POSITIONED = _KNOWN - {
    *_JUMPS,
    Command.TAG,
    Command.CHANGE_SPEED,
    Command.DELAY,
    Command.RETURN_TO_LAUNCH,
}
"""The commands whose last three parameters are a place to fly to."""

_HARMLESS = frozenset(
    (
        *(112, 114, 115, 4501),  # Conditions on later commands, and the heading.
        *(181, 182, 183, 184, 187, 211, 216, 42600),  # Relays, servos, gripper, sprayer, winch.
        *(188, 189, 207, 215, 222),  # Markers and settings for failsafes and other modes.
        *(80, 195, 196, 197, 198, 201),  # Regions of interest.
        *(204, 205, 220, 1000, 1001),  # Gimbals.
        *(200, 202, 203, 206, 214, 260, 530, 531, 532, 534, 2000, 2001, 2003),  # Cameras.
        *(2500, 2501, 2502, 2503),  # Video.
    )
)
"""Values of MAV_CMD that leave the path as it is."""
_PARACHUTE, _DISABLE_OR_ENABLE = 208, (0.0, 1.0)
_NOT_IN_PX4 = (Command.LOITER_TURNS, Command.SPLINE_WAYPOINT, Command.TAG, Command.JUMP_TO_TAG)
_MOST_STEPS = 4 * MAX_ITEMS
_MOST_FLOWN = 20_000
"""An autopilot holds fewer than 5,000, and the check needs 30 kB for each."""


def find_autopilots(mission: WaypointMission) -> tuple[Autopilot, ...]:
    """The autopilot that the file names, or else those that could fly it."""
    if mission.autopilot:
        return (mission.autopilot,)
    if any(map(_needs_ardupilot, mission.items)):
        return (Autopilot.ARDUCOPTER,)
    return tuple(Autopilot)


def _needs_ardupilot(item: Item) -> bool:
    """PX4 refuses some commands and heights above the terrain, and takes 0, 0 for a real place."""
    if item.command in _NOT_IN_PX4:
        return True
    lat, lon, _ = item.params[4:]
    return item.command in POSITIONED and (item.frame in TERRAIN_FRAMES or lat == lon == 0.0)


def require_known(items: Sequence[Item]) -> None:
    """Refuse any command that is neither understood nor known to leave the path alone."""
    for item in items:
        is_idle_parachute = item.command == _PARACHUTE and item.params[0] in _DISABLE_OR_ENABLE
        if not (item.command in _KNOWN or item.command in _HARMLESS or is_idle_parachute):
            raise InputError(
                f"item {item.number} has the command {item.command}, which could move the drone "
                "along a path that is not known. Remove it, or replace it with waypoints."
            )


def has_position(item: Item) -> bool:
    return item.command in POSITIONED and is_position(*item.params[4:6])


def order_as_flown(items: Sequence[Item]) -> Iterator[Item]:
    """The items that bear on the path, with jumps followed, up to a return to launch.

    A loop is left once a lap has used up no other jump, since further laps fly the same legs and
    corners. That holds for an endless one too, since a pilot can move the mission on.
    """
    targets = _find_targets(items)
    left = {at: math.trunc(items[at].params[1]) for at in targets}  # Below 0 is endless.
    last_lap: dict[int, int] = {}
    used = flown = at = 0
    for _ in range(_MOST_STEPS):
        if at == len(items):
            return
        item = items[at]
        if at not in targets:
            if item.command in _KNOWN and item.command not in (*_JUMPS, Command.TAG):
                if (flown := flown + 1) > _MOST_FLOWN:
                    raise InputError(f"it flies too many items; the limit is {_MOST_FLOWN:,}.")
                yield item
            at = len(items) if item.command == Command.RETURN_TO_LAUNCH else at + 1
        elif not left[at] or (targets[at] <= at and last_lap.get(at) == used):
            left[at], at = min(left[at], 0), at + 1
        else:
            used += left[at] > 0
            left[at], last_lap[at], at = left[at] - 1, used, targets[at]
    raise InputError(f"its jumps lead through too many items; the limit is {_MOST_STEPS:,}.")


def _find_targets(items: Sequence[Item]) -> dict[int, int]:
    """For the index of each jump that is ever taken, the index that it leads to."""
    backwards = list(enumerate(items))[::-1]  # Of equal numbers or tags, the first counts.
    numbers: dict[float, int] = {item.number: at for at, item in backwards}
    tags = {item.params[0]: at for at, item in backwards if item.command == Command.TAG}
    targets = {}
    for at, item in enumerate(items):
        if item.command in _JUMPS and abs(item.params[1]) >= 1:
            known, kind = (numbers, "an item") if item.command == Command.JUMP else (tags, "a tag")
            if item.params[0] not in known:
                raise InputError(f"item {item.number} jumps to {kind} that does not exist.")
            targets[at] = known[item.params[0]]
    return targets
