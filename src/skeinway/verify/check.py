"""The check: a flight, a world and limits give a verdict that holds at every instant."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from skeinway.core.arrays import Flags, Floats
from skeinway.core.errors import InputError
from skeinway.core.flights.arrays import FlightArrays, arrays_of
from skeinway.core.flights.flight import Flight
from skeinway.core.limits import Limits
from skeinway.core.vehicle import VehicleLike, flown_by
from skeinway.verify.judging import MAX_SUBJECTS, judge
from skeinway.verify.limit_sources import resolve_limits
from skeinway.verify.pads import pad_violations
from skeinway.verify.rules import (
    Rule,
    altitude_rules,
    bounds_rule,
    clearance_rules,
    encounter_rules,
    endurance_rule,
    knot_rules,
    motion_rules,
    separation_rule,
)
from skeinway.verify.scans.continuity import mark_straight_legs
from skeinway.verify.scans.kinematics import extents_of
from skeinway.verify.show_fence import fence_rules
from skeinway.verify.tracking.check import check_tracking
from skeinway.verify.verdict import Kind, Verdict, Violation
from skeinway.verify.waypoints.check import check_missions
from skeinway.world.ground.terrain import FLAT, Terrain
from skeinway.world.world import World


def check(
    flight: Flight,
    world: World | None = None,
    limits: Limits | None = None,
    *,
    rounding: float | None = None,
    vehicle: VehicleLike | None = None,
) -> Verdict:
    """Check a flight against every limit at every instant.

    A flight with a location of its own is first moved to the world's frame, and onto its ground.
    Without `limits`, those that the flight declares apply, and the defaults for the rest.
    `rounding` is how far a consumer may move any position, in metres; by default the flight's own.
    It is added to the clearance once, and to both separations twice.
    `vehicle` is what flies it; by default the one that its file names.
    """
    flight = flown_by(flight, vehicle)
    rounding = flight.rounding if rounding is None else rounding
    if not 0.0 <= rounding < math.inf:
        raise InputError(f"The rounding must be a number 0 or more, not {rounding:g}.")
    limits = limits or resolve_limits(flight.declared)
    site = world or World()
    if flight.source and flight.source.missions:
        return check_missions(flight, world, limits, rounding, check)
    if site.moving and not flight.timed:
        raise InputError(
            "A route of waypoints carries no timing, so it cannot be checked against moving "
            "obstacles. Use a timed flight, such as a .skyc file, or leave them out of the world."
        )
    flight = site.placed(flight)
    arrays = arrays_of(flight)
    straight = np.empty(flight.drones, np.bool_)
    mark_straight_legs(arrays, straight)

    lacks_terrain = flight.highest_pad is not None and site.terrain.is_flat
    level = Terrain([[flight.highest_pad or 0]], FLAT.placement) if lacks_terrain else None
    rules_of_place = partial(_rules_of_place, site, level, limits, rounding, flight.timed)
    extents = extents_of(arrays)
    rules = rules_of_place(arrays, extents)
    if flight.timed:
        rules += motion_rules(arrays, extents, limits)
    rules += knot_rules(arrays, straight | (not flight.timed), limits)
    rules += fence_rules(flight, arrays, limits, rounding)
    rules.sort(key=lambda rule: list(Kind).index(rule.kind))

    extremes: dict[Kind, float] = {}
    violations: list[Violation] = []
    truncated, nearest_limit = [], limits.clearance
    for rule in rules:
        worst, found, has_more = judge(flight, arrays, site, limits, rule, MAX_SUBJECTS)
        if math.isfinite(worst) and rule.is_measure:
            before = rule.sign * extremes.get(rule.kind, rule.sign * -math.inf)
            extremes[rule.kind] = rule.sign * max(worst, before) + 0.0
            if rule.kind is Kind.CLEARANCE and worst > before:
                nearest_limit = rule.limit
        violations += found
        truncated += [rule.kind] * has_more
    on_bad_pads = list(islice(pad_violations(flight, arrays, site, limits), MAX_SUBJECTS + 1))
    violations += on_bad_pads[:MAX_SUBJECTS]
    truncated += [Kind.PAD] * (len(on_bad_pads) > MAX_SUBJECTS)

    tracking = None
    if flight.timed and flight.vehicle and not flight.vehicle.is_ideal:
        broken = {violation.kind for violation in violations}
        tracking, found, more = check_tracking(flight, site, limits, rules_of_place, broken)
        violations, truncated = violations + found, truncated + more

    climbs = [extremes[kind] for kind in (Kind.CLIMB, Kind.ASCENT) if kind in extremes]
    return Verdict(
        drones=flight.drones,
        duration_s=flight.duration,
        min_separation_m=extremes.get(Kind.SEPARATION),
        min_clearance_m=extremes.get(Kind.CLEARANCE),
        min_clearance_limit_m=nearest_limit,
        max_speed_m_s=extremes.get(Kind.SPEED),
        max_climb_m_s=max(climbs, default=None),
        max_acceleration_m_s2=None if straight.any() else extremes.get(Kind.ACCELERATION),
        max_jerk_m_s3=None if straight.any() else extremes.get(Kind.JERK),
        max_altitude_m=extremes.get(Kind.CEILING),
        min_altitude_m=extremes.get(Kind.MIN_ALTITUDE),
        max_aloft_s=extremes.get(Kind.ENDURANCE),
        limits=limits,
        rounding_m=float(rounding),
        vehicle=flight.vehicle.name if flight.vehicle else None,
        tracking=tracking,
        violations=tuple(violations),
        truncated=tuple(dict.fromkeys(truncated)),
        unchecked=(*_unchecked(flight, world, limits, straight), *flight.unchecked),
    )


def _rules_of_place(
    world: World,
    level: Terrain | None,
    limits: Limits,
    rounding: float,
    is_timed: bool,
    arrays: FlightArrays,
    extents: Floats,
) -> list[Rule]:
    """The rules on where drones may be. `level` stands in for a terrain that was not given."""
    whole = min(float(arrays.spans.min()), 0.0), float(arrays.spans.max())
    rules = list(clearance_rules(arrays, world, limits, rounding))
    rules += encounter_rules(arrays, world, whole, limits, rounding)
    if len(arrays.first) > 2 and is_timed:
        rules.append(separation_rule(arrays, level or world.terrain, whole, limits, rounding))
    if level is None:
        rules += altitude_rules(arrays, extents, world, limits)
    if world.bounds is not None:
        ceiling = limits.ceiling if level is None else math.inf
        rules.append(bounds_rule(arrays, extents, world.bounds, world.terrain, ceiling))
    if limits.endurance is not None and is_timed and level is None:
        rules.append(endurance_rule(arrays, world.terrain, whole, limits.endurance))
    return rules


def first_encounter(
    move: Flight, world: World, limits: Limits, rounding: float
) -> Violation | None:
    """Where a part of a flight, from its first instant to its last, meets a moving obstacle.

    It is the first episode of the drone that comes nearest, to each group of obstacles.
    """
    arrays = arrays_of(move)
    span = float(arrays.spans.min()), move.duration
    rules = encounter_rules(arrays, world, span, limits, rounding)
    found = [each for rule in rules for each in judge(move, arrays, world, limits, rule, 1)[1]]
    return min(found, key=lambda violation: violation.start_s, default=None)


def _unchecked(
    flight: Flight, world: World | None, limits: Limits, straight: Flags
) -> Iterator[str]:
    if world is None:
        yield "clearance: no map was given"
        yield "bounds: no map was given"
    elif not (world.obstacles or world.moving) and world.terrain.is_flat:
        yield "clearance: the world has no obstacles"
    if flight.drones < flight.whole_fleet:
        missing = flight.whole_fleet - flight.drones
        yield f"separation from {missing:,} further drones: give all the files of the show"
    if flight.highest_pad is not None and (world is None or world.terrain.is_flat):
        reason = "the flight was planned over a terrain, which was not given"
        yield f"ceiling, min_altitude, ground{', endurance' * bool(limits.endurance)}: {reason}"
        if world is not None and world.obstacles:
            yield f"clearance from what stands on the ground, which was taken as flat: {reason}"
        if world is not None and world.bounds is not None and world.bounds[0, 2] <= 0:
            yield f"the floor of the bounds: {reason}"
        if flight.drones > 1:
            level = flight.highest_pad + limits.min_altitude
            yield f"separation below z = {level:.1f}, beyond pad_separation: {reason}"
    if flight.timed and flight.vehicle is None:
        yield "tracking: no vehicle was given, so drones are taken to fly their curves exactly"
    if not flight.timed:
        names = ["separation"] * (flight.drones > 1) + ["speed", "climb", "acceleration"]
        names += [name for name in ("jerk", "endurance") if getattr(limits, name) is not None]
        yield from (f"{name}: waypoints carry no timing" for name in names)
    elif straight.any():
        for name in ["acceleration"] + ["jerk"] * (limits.jerk is not None):
            yield (
                f"{name}: {straight.sum()} of {len(straight)} drones fly straight legs, "
                "which do not say how the velocity changes between them"
            )
