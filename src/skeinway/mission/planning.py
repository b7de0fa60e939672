"""Planning a mission: its steps in order, then the check of the very bytes to be written."""

from contextlib import suppress

from skeinway.core.arrays import Ints
from skeinway.core.errors import InputError, NoFlightError, SkeinwayError
from skeinway.core.progress import Progress, silent
from skeinway.formats.flights import join_flights
from skeinway.formats.skyc import decode_skyc, encode_skyc
from skeinway.mission.agents import Weights, planner_and_policies, policy_for
from skeinway.mission.itinerary import Itinerary
from skeinway.mission.legs import peak_jerk
from skeinway.mission.loading import MissionSource, as_mission
from skeinway.mission.model import Mission
from skeinway.mission.motions import Setting
from skeinway.mission.moves import Travel
from skeinway.mission.performance import Performance, TooSoonError
from skeinway.mission.result import Result, UnsafeFlightError
from skeinway.mission.slowdowns import Slowdowns
from skeinway.routing.planners import NarrowWayError, PolicySource, training_problem
from skeinway.verify.check import check
from skeinway.verify.launch import IN_THE_AIR, launch_fault
from skeinway.world.lattice import Lattice

_MOST_SLOWDOWNS = 12


def plan(
    mission: MissionSource,
    *,
    planner: str | None = None,
    weights: Weights | None = None,
    progress: Progress = silent,
) -> Result:
    """Plan a mission, or its file, and check the flight. `planner` overrides its own.

    `weights`, as `train` wrote them, route the leader in the place of the planner's own network.

    Raises InputError if the mission cannot be flown as written, and NoFlightError if no safe
    flight is found. A result is therefore always verified.
    """
    mission = as_mission(mission)
    planner, policies = planner_and_policies(
        planner, mission.planner, weights, mission.seed, progress
    )
    setting = Setting(mission, itinerary := Itinerary(mission), progress)
    if itinerary.tracking_room:
        with suppress(NoFlightError):
            return _performed(setting, planner, policies)
        itinerary.tracking_room = 0.0  # Where room is short, the vehicle flies slowly instead.
    try:
        return _performed(setting, planner, policies)
    except NarrowWayError as error:
        itinerary.ample = itinerary.least
        try:
            return _performed(setting, planner, policies)
        except NarrowWayError:
            raise
        except SkeinwayError:  # The least margins allow for no detour, and need many cubics.
            raise error from None


def _performed(setting: Setting, planner: str, policies: PolicySource) -> Result:
    performance = Performance(setting, planner, policies)
    try:
        return _slowed_until_safe(setting, performance)
    except TooSoonError:
        if setting.mission.vehicle.is_ideal:
            raise
    # The time that a step needs is known only once the whole flight is slow enough.
    performance.slowdowns = Slowdowns()
    with suppress(NoFlightError):
        _slowed_until_safe(setting, performance, untimed=True)
    return _slowed_until_safe(setting, performance)


def _slowed_until_safe(
    setting: Setting, performance: Performance, *, untimed: bool = False
) -> Result:
    for _ in range(_MOST_SLOWDOWNS):
        performance.perform_all(untimed=untimed)
        try:
            return _checked(setting, performance)
        except UnsafeFlightError as error:
            if not performance.slowdowns.respond(error.verdict.violations):
                raise
    performance.perform_all(untimed=untimed)
    return _checked(setting, performance)


def _checked(setting: Setting, performance: Performance) -> Result:
    mission, itinerary, progress = setting.mission, setting.itinerary, setting.progress
    progress("Encoding", 0.0)
    flight, unfit = performance.flight(), None
    try:
        archives = encode_skyc(flight, mission.limits, mission.name, mission.world.terrain)
    except NoFlightError as error:  # Another format may hold it.
        archives, unfit = [], str(error)
    else:
        progress("Encoding", 0.5)
        del flight
        parts = [decode_skyc(archive, mission.name) for archive in archives]
        flight = join_flights(parts, [mission.name] * len(parts))
    progress("Encoding", 1.0)
    progress("Checking", 0.0)
    verdict = check(flight, mission.world, mission.limits)
    progress("Checking", 1.0)
    if not verdict.verified:
        raise UnsafeFlightError(verdict, is_sensed=mission.sensing is not None)
    on_ground = itinerary.starts_on_ground and itinerary.is_on_ground
    fault = launch_fault(flight, mission.world.terrain) if on_ground else IN_THE_AIR
    fault = fault or (unfit and "no show file can hold it. Fly it from another format.")
    waited = sum(step["waited_s"] for step in performance.steps)
    details = {
        "steps": performance.steps,
        "waited_s": waited,
        "max_jerk_m_s3": round(peak_jerk(flight), 2),
    }
    legs = tuple(performance.legs)
    return Result(mission, flight, verdict, legs, fault, tuple(archives), details, show_fault=unfit)


def training_query(mission: Mission) -> tuple[Lattice, Ints, Ints]:
    """The lattice, start and goal on which `plan` trains an agent for the first fly step."""
    itinerary = Itinerary(mission)
    performance = Performance(Setting(mission, itinerary, silent), mission.planner, policy_for)
    for act in itinerary.acts:
        if isinstance(move := act.moves[0], Travel):
            trip = performance.trip(move, mission.planner)
            return training_problem(trip.leaders_query())
    raise InputError("The mission has no fly step to train on. Add one.")
