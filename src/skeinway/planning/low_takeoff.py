"""A take-off that ends below the height to which the vehicle's firmware climbs by itself.

The firmware stays on the pad until the curve is about to pass that height, and then climbs
straight. It misses whatever the curve has done before.
"""

from collections.abc import Callable
from dataclasses import replace

from skeinway.core.errors import InputError, NoFlightError
from skeinway.mission.model import Mission, Takeoff
from skeinway.planning.result import Result, UnsafeFlightError
from skeinway.planning.sequencer import TooSoonError
from skeinway.verify.firmware.crossings import firmware_times

_PAST = 0.1
"""Metres by which a raised take-off passes the firmware's height, so that no rounding misses it."""


def plan_past_takeoff_height(mission: Mission, plan: Callable[[Mission], Result]) -> Result:
    """Plan a mission, with its take-off raised if the firmware would launch only after it."""
    index = next((n for n, step in enumerate(mission.steps) if isinstance(step, Takeoff)), 0)
    vehicle, step = mission.vehicle, mission.steps[index] if mission.begins_with_takeoff else None
    height = vehicle.takeoff_height + _PAST
    has_firmware = vehicle.takeoff_height and not vehicle.is_ideal
    if not (has_firmware and isinstance(step, Takeoff) and step.height < height):
        return plan(mission)
    steps = *mission.steps[:index], replace(step, height=height), *mission.steps[index + 1 :]
    raised = replace(mission, steps=steps)
    try:
        result = plan(mission)
    except (UnsafeFlightError, TooSoonError) as fault:
        try:
            return plan(raised)
        except InputError as error:
            if isinstance(fault, UnsafeFlightError) and fault.verdict.violations[0].vehicle:
                raise _too_low(index + 1, step, mission, error) from None
            raise fault from None
    crossings = firmware_times(result.flight, vehicle.takeoff_height).crossing
    if not (crossings > result.details["steps"][index]["end_s"]).any():
        return result
    try:
        return plan(raised)
    except (InputError, NoFlightError):  # It is verified, and its summary says what is amiss.
        return result


def _too_low(number: int, step: Takeoff, mission: Mission, error: InputError) -> NoFlightError:
    return NoFlightError(
        f"Step {number} (takeoff) ends at {step.height:g} m, below the take-off height of "
        f"{mission.vehicle.takeoff_height:g} m (SHOW_TAKEOFF_ALT). The firmware waits on the pad "
        "until the flight passes that height, and from there it breaks a limit. Lower the "
        "vehicle's 'takeoff_height' and the drones' parameter alike, or make room to take off "
        f"past it: {error}"
    )
