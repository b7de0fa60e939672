"""Planning a mission: its steps in order, then the check of the very bytes to be written."""

from contextlib import suppress
from dataclasses import replace

from skeinway.core.arrays import Ints
from skeinway.core.errors import InputError, NoFlightError, SkeinwayError
from skeinway.core.progress import Progress, silent
from skeinway.formats.flights.load import join_flights
from skeinway.formats.flights.show.skyc import decode_skyc, encode_skyc
from skeinway.mission.load import MissionSource, as_mission
from skeinway.mission.model import Mission
from skeinway.planning.low_takeoff import plan_past_takeoff_height
from skeinway.planning.result import Result, UnsafeFlightError
from skeinway.planning.script.compile import compile_mission
from skeinway.planning.script.pad_flights import with_pad_flights
from skeinway.planning.script.segments import Script, Travel
from skeinway.planning.segments.planners import SegmentPlanners
from skeinway.planning.segments.primitives import PlanningContext
from skeinway.planning.sequencer import Sequence, Sequencer, TooSoonError
from skeinway.planning.slowdowns import Slowdowns
from skeinway.planning.step_bounds import with_bounds
from skeinway.policies.store import Weights, planner_and_policies, policy_for
from skeinway.routing.planners import NarrowWayError, PolicySource, training_problem
from skeinway.verify.check import check
from skeinway.verify.firmware.launch import IN_THE_AIR, launch_fault
from skeinway.world.lattice import Lattice

_MOST_SLOWDOWNS = 12
_MOST_COMPARED = 1000
"""Drones. A larger fleet is not planned both with and without flights from its pads."""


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
    return plan_past_takeoff_height(
        mission, lambda each: _plan_mission(each, planner, policies, progress)
    )


def _plan_mission(
    mission: Mission, planner: str, policies: PolicySource, progress: Progress
) -> Result:
    def attempt(script: Script) -> Result:
        return _plan_script(
            SegmentPlanners(PlanningContext(mission, script, progress), planner, policies)
        )

    script = compile_mission(mission)
    if (direct := with_pad_flights(script, mission)) is not script:
        results: list[Result] = []
        for each in direct, script:
            with suppress(NoFlightError, *[TooSoonError] * bool(results)):
                results.append(attempt(each))
            # A vehicle may have to be slowed so much over the pads that the layers are quicker.
            if mission.vehicle.is_ideal or (results and len(mission.offsets) > _MOST_COMPARED):
                break
        if results:
            return min(results, key=lambda result: result.flight.duration)
    if script.tracking_room:
        with suppress(NoFlightError):
            return attempt(script)
        script = replace(script, tracking_room=0.0)  # The vehicle then flies slowly instead.
    try:
        return attempt(script)
    except NarrowWayError as error:
        try:
            return attempt(replace(script, nominal=script.minimum))
        except NarrowWayError:
            raise
        except SkeinwayError:  # The least margins allow for no detour, and need many cubics.
            raise error from None


def _plan_script(planners: SegmentPlanners) -> Result:
    context, sequencer = planners.context, Sequencer(planners)
    try:
        return _slow_until_safe(context, sequencer)
    except TooSoonError:
        if context.mission.vehicle.is_ideal:
            raise
    # The time that a step needs is known only once the whole flight is slow enough.
    sequencer.slowdowns = Slowdowns(len(context.mission.offsets))
    with suppress(NoFlightError):
        _slow_until_safe(context, sequencer, untimed=True)
    return _slow_until_safe(context, sequencer)


def _slow_until_safe(
    context: PlanningContext, sequencer: Sequencer, *, untimed: bool = False
) -> Result:
    for _ in range(_MOST_SLOWDOWNS):
        try:
            return _encode_and_check(context, sequencer, sequencer.run(untimed=untimed))
        except UnsafeFlightError as error:
            violations = error.verdict.violations
            is_eased = sequencer.joiner.respond(violations)
            if not (sequencer.slowdowns.respond(violations) or is_eased):
                raise
    return _encode_and_check(context, sequencer, sequencer.run(untimed=untimed))


def _encode_and_check(context: PlanningContext, sequencer: Sequencer, sequence: Sequence) -> Result:
    mission, progress = context.mission, context.progress
    progress("Encoding", 0.0)
    flight, unfit = sequencer.flight(sequence), None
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
    on_ground = context.script.is_ground_to_ground
    fault = launch_fault(flight, mission.world.terrain) if on_ground else IN_THE_AIR
    fault = fault or (unfit and "no show file can hold it. Fly it from another format.")
    waited = sum(step["waited_s"] for step in sequence.steps)
    steps = with_bounds(mission, context.script, flight, sequence.steps)
    details = {"steps": steps, "waited_s": waited}
    legs = sequence.legs
    return Result(mission, flight, verdict, legs, fault, tuple(archives), details, show_fault=unfit)


def training_query(mission: Mission) -> tuple[Lattice, Ints, Ints]:
    """The lattice, start and goal on which `plan` trains an agent for the first fly step."""
    context = PlanningContext(mission, compile_mission(mission), silent)
    for compiled in context.script.steps:
        if isinstance(segment := compiled.segments[0], Travel):
            transit = SegmentPlanners(context, mission.planner, policy_for).transit(
                segment, mission.planner
            )
            return training_problem(transit.leaders_query())
    raise InputError("The mission has no fly step to train on. Add one.")
