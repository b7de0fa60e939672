"""The check: a flight, a world and limits give a verdict that holds at every instant."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from skeinway.core.arrays import Flags
from skeinway.core.errors import InputError
from skeinway.core.flight import Flight
from skeinway.core.limits import Limits
from skeinway.core.tracks import Tracks, locate, tracks_of
from skeinway.core.vehicle import VehicleLike, flown_by
from skeinway.verify.gauges import extents_of
from skeinway.verify.knots import mark_straight_legs
from skeinway.verify.ledger import NOBODY, SLACK, breaches, new_ledger, peak
from skeinway.verify.limits import resolve_limits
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
from skeinway.verify.verdict import Kind, Verdict, Violation
from skeinway.verify.wobble import drift
from skeinway.world.terrain import FLAT, Terrain
from skeinway.world.world import World

MAX_SUBJECTS = 100
"""For each kind of violation, how many of the worst drones or pairs are listed."""
MAX_EPISODES = 10
"""For each of those, how many of its worst episodes."""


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
    if site.moving and not flight.timed:
        raise InputError(
            "A route of waypoints carries no timing, so it cannot be checked against moving "
            "obstacles. Use a timed flight, such as a .skyc file, or leave them out of the world."
        )
    flight = site.placed(flight)
    tracks = tracks_of(flight)
    whole = min(float(tracks.spans.min()), 0.0), flight.duration
    straight = np.empty(flight.drones, np.bool_)
    mark_straight_legs(tracks, straight)

    extents = extents_of(tracks)
    lacks_terrain = flight.highest_pad is not None and site.terrain.is_flat
    terrain = (
        Terrain([[flight.highest_pad or 0]], FLAT.placement) if lacks_terrain else site.terrain
    )

    rules = list(clearance_rules(tracks, site, limits, rounding))
    rules += encounter_rules(tracks, site, whole, limits, rounding)
    if flight.drones > 1 and flight.timed:
        rules.append(separation_rule(tracks, terrain, whole, limits, rounding))
    if flight.timed:
        rules += motion_rules(tracks, extents, limits)
    if not lacks_terrain:
        rules += altitude_rules(tracks, extents, site, limits)
    if site.bounds is not None:
        ceiling = math.inf if lacks_terrain else limits.ceiling
        rules.append(bounds_rule(tracks, extents, site.bounds, site.terrain, ceiling))
    if limits.endurance is not None and flight.timed and not lacks_terrain:
        rules.append(endurance_rule(tracks, terrain, whole, limits.endurance))
    rules += knot_rules(tracks, straight | (not flight.timed), limits)

    extremes: dict[Kind, float] = {}
    violations: list[Violation] = []
    truncated, nearest_limit = [], limits.clearance
    for rule in rules:
        worst, found, has_more = _judge(flight, tracks, site, limits, rule, MAX_SUBJECTS)
        if math.isfinite(worst) and rule.is_measure:
            before = rule.sign * extremes.get(rule.kind, rule.sign * -math.inf)
            extremes[rule.kind] = rule.sign * max(worst, before) + 0.0
            if rule.kind is Kind.CLEARANCE and worst > before:
                nearest_limit = rule.limit
        violations += found
        truncated += [rule.kind] * has_more
    on_bad_pads = list(
        islice(pad_violations(flight, tracks, site, limits.min_altitude), MAX_SUBJECTS + 1)
    )
    violations += on_bad_pads[:MAX_SUBJECTS]
    truncated += [Kind.PAD] * (len(on_bad_pads) > MAX_SUBJECTS)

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
        max_altitude_m=extremes.get(Kind.CEILING),
        min_altitude_m=extremes.get(Kind.MIN_ALTITUDE),
        max_aloft_s=extremes.get(Kind.ENDURANCE),
        limits=limits,
        rounding_m=float(rounding),
        violations=tuple(violations),
        truncated=tuple(dict.fromkeys(truncated)),
        unchecked=(*_unchecked(flight, world, limits, straight), *flight.unchecked),
    )


def first_encounter(
    move: Flight, world: World, limits: Limits, rounding: float
) -> Violation | None:
    """Where a part of a flight, from its first instant to its last, meets a moving obstacle.

    It is the first episode of the drone that comes nearest, to each group of obstacles.
    """
    tracks = tracks_of(move)
    span = float(tracks.spans.min()), move.duration
    rules = encounter_rules(tracks, world, span, limits, rounding)
    found = [each for rule in rules for each in _judge(move, tracks, world, limits, rule, 1)[1]]
    return min(found, key=lambda violation: violation.start_s, default=None)


def _judge(
    flight: Flight, tracks: Tracks, world: World, limits: Limits, rule: Rule, most: int
) -> tuple[float, list[Violation], bool]:
    """A rule's peak, the violations of its `most` worst subjects, and whether there are more."""
    survey = new_ledger(rule.threshold, most + 1, tracing=False)
    rule.survey(survey)
    subjects = breaches(survey)
    traces = [_trace(rule, subject) for subject in subjects[:most]]
    if not traces:
        return peak(survey), [], False
    episodes = np.concatenate([each[:MAX_EPISODES] for each in traces], dtype=subjects.dtype)
    order = np.lexsort((episodes["drone"], episodes["begin"], -episodes["worst"]))
    violations = list(_violations(flight, tracks, world, limits, rule, episodes[order]))
    has_more = len(subjects) > most or any(len(trace) > MAX_EPISODES for trace in traces)
    return peak(survey), violations, has_more


def _trace(rule: Rule, subject: np.void) -> NDArray[np.void]:
    """The episodes of a drone or pair that a survey found, the worst first."""
    ledger = new_ledger(rule.threshold, MAX_EPISODES + 1, tracing=True)
    rule.trace(ledger, (int(subject["drone"]), int(subject["other"])))
    episodes = breaches(ledger)
    # A trace cuts time at other points, so it can clear a graze that the survey could not.
    return episodes if len(episodes) else np.array([subject])


def _violations(
    flight: Flight,
    tracks: Tracks,
    world: World,
    limits: Limits,
    rule: Rule,
    episodes: NDArray[np.void],
) -> Iterator[Violation]:
    is_pair = episodes["other"][0] != NOBODY
    subjects = np.stack([episodes[key] for key in ("drone", "other")[: 1 + is_pair]], axis=1)
    points = np.empty((*subjects.shape, 3))
    times = np.repeat(episodes["time"], 1 + is_pair)
    locate(tracks, subjects.ravel(), times, points.reshape(-1, 3))
    near_pads = is_pair & (
        world.terrain.altitudes(points).min(axis=1) < limits.min_altitude - SLACK
    )
    if rule.is_held:
        _extend_over_holds(tracks, episodes)
    columns = subjects, points.mean(axis=1), near_pads, episodes[["begin", "end", "worst", "time"]]
    for drones, where, is_low, episode in zip(*(each.tolist() for each in columns), strict=True):
        begin, end, worst, time = episode
        yield Violation(
            kind=rule.kind,
            drones=tuple(drones),
            names=tuple(flight.names[drone] for drone in drones),
            start_s=begin,
            end_s=end,
            time_s=time,
            place=tuple(where),
            worst=rule.sign * worst + 0.0,
            limit=rule.limit,
            margin=rule.margin,
            pad_limit=limits.pad_separation if is_low else None,
            obstacle=rule.obstacle(where, time) if rule.obstacle else None,
            drift_m=drift(flight, drones[0], begin, end)
            if rule.kind is Kind.MIN_ALTITUDE
            else None,
        )


def _extend_over_holds(tracks: Tracks, episodes: NDArray[np.void]) -> None:
    """Let an episode that reaches a drone's first or last instant reach the flight's."""
    begins, ends = episodes["begin"], episodes["end"]
    from_start = begins <= tracks.spans[tracks.first[episodes["drone"]], 0] + 1e-9
    to_end = ends >= tracks.spans[tracks.first[episodes["drone"] + 1] - 1, 1] - 1e-9
    begins[from_start], ends[to_end] = np.minimum(begins[from_start], 0.0), tracks.spans.max()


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
    if not flight.timed:
        names = ["separation"] * (flight.drones > 1) + ["speed", "climb", "acceleration"]
        names += ["endurance"] * (limits.endurance is not None)
        yield from (f"{name}: waypoints carry no timing" for name in names)
    elif straight.any():
        yield (
            f"acceleration: {straight.sum()} of {len(straight)} drones fly straight legs, "
            "which do not say how the velocity changes between them"
        )
