"""Holding a flight to one rule: its extreme, and the episodes in which the rule is broken."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from skeinway.core.flights.arrays import FlightArrays, locate
from skeinway.core.flights.flight import Flight
from skeinway.core.limits import Limits
from skeinway.verify.rules import Rule
from skeinway.verify.scans.branch_and_bound import NOBODY, SLACK, breaches, peak
from skeinway.verify.verdict import Kind, Violation
from skeinway.verify.wobble import drift
from skeinway.world.world import World

MAX_SUBJECTS = 100
"""For each kind of violation, how many of the worst drones or pairs are listed."""
MAX_EPISODES = 10
"""For each of those, how many of its worst episodes."""


def judge(
    flight: Flight, arrays: FlightArrays, world: World, limits: Limits, rule: Rule, most: int
) -> tuple[float, list[Violation], bool]:
    """A rule's peak, the violations of its `most` worst subjects, and whether there are more."""
    record = rule.new_record(most + 1, lists_episodes=False)
    rule.scan_all(record)
    subjects = breaches(record)
    listed = [_episodes_of(rule, subject) for subject in subjects[:most]]
    if not listed:
        return peak(record), [], False
    episodes = np.concatenate([each[:MAX_EPISODES] for each in listed], dtype=subjects.dtype)
    order = np.lexsort((episodes["drone"], episodes["begin"], -episodes["worst"]))
    violations = list(_violations(flight, arrays, world, limits, rule, episodes[order]))
    has_more = len(subjects) > most or any(len(each) > MAX_EPISODES for each in listed)
    return peak(record), violations, has_more


def _episodes_of(rule: Rule, subject: np.void) -> NDArray[np.void]:
    """The episodes of a drone or pair that a worst-case pass found, the worst first."""
    record = rule.new_record(MAX_EPISODES + 1, lists_episodes=True)
    rule.scan_one(record, (int(subject["drone"]), int(subject["other"])))
    episodes = breaches(record)
    # This pass cuts time at other points, so it can clear a graze that the first could not.
    return episodes if len(episodes) else np.array([subject])


def _violations(
    flight: Flight,
    arrays: FlightArrays,
    world: World,
    limits: Limits,
    rule: Rule,
    episodes: NDArray[np.void],
) -> Iterator[Violation]:
    is_pair = episodes["other"][0] != NOBODY
    subjects = np.stack([episodes[key] for key in ("drone", "other")[: 1 + is_pair]], axis=1)
    points = np.empty((*subjects.shape, 3))
    times = np.repeat(episodes["time"], 1 + is_pair)
    locate(arrays, subjects.ravel(), times, points.reshape(-1, 3))
    near_pads = is_pair & (
        world.terrain.altitudes(points).min(axis=1) < limits.min_altitude - SLACK
    )
    is_low_flight = rule.kind is Kind.MIN_ALTITUDE
    if rule.is_held:
        _extend_over_holds(arrays, episodes)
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
            drift_m=drift(flight, drones[0], begin, end) if is_low_flight else None,
        )


def _extend_over_holds(arrays: FlightArrays, episodes: NDArray[np.void]) -> None:
    """Let an episode that reaches a drone's first or last instant reach the flight's."""
    begins, ends = episodes["begin"], episodes["end"]
    from_start = begins <= arrays.spans[arrays.first[episodes["drone"]], 0] + 1e-9
    to_end = ends >= arrays.spans[arrays.first[episodes["drone"] + 1] - 1, 1] - 1e-9
    begins[from_start], ends[to_end] = np.minimum(begins[from_start], 0.0), arrays.spans.max()
