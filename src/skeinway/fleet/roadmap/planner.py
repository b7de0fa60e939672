"""A fleet's flight by way of a roadmap: build it, enter it, search it, leave it, smooth and time.

The search is complete on its roadmap. Where that holds no plan, or none is found within the effort,
other roadmaps are tried.
"""

import numpy as np

from skeinway.core.arrays import Floats, Ints
from skeinway.core.errors import NoFlightError, place
from skeinway.core.motion import TICK, Pace
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.fleet.assignment.matching import match
from skeinway.fleet.followers.calming import Calming
from skeinway.fleet.roadmap.connection import NoPlanError, Problem
from skeinway.fleet.roadmap.construction import Roadmap, legs_of
from skeinway.fleet.roadmap.entry import Entry, enter
from skeinway.fleet.roadmap.graph import NONE, Graph
from skeinway.fleet.roadmap.lacam import lacam
from skeinway.fleet.roadmap.moves import one_at_a_time, without_loops
from skeinway.fleet.roadmap.occupancy import Rules
from skeinway.fleet.roadmap.paths import Paths, paths_of
from skeinway.fleet.roadmap.sampling import Layout
from skeinway.fleet.roadmap.scheduling import schedule
from skeinway.fleet.roadmap.smoothing import smooth, tight_legs
from skeinway.fleet.roadmap.speed_limits import Agility, course_of
from skeinway.fleet.roadmap.tswap import tswap
from skeinway.trajectory.jerk_limiting import moving_average
from skeinway.world.airspace import Airspace

_PITCHES = 1.8, 1.45, 1.01, 1.45, 2.05, 1.2, 1.01, 1.45
"""Of each roadmap in turn, in separations. Crowds flow best on a wide one, and a close one has
more places to pass."""
_CALMING_ROOM = 0.02
"""How far the average may move a drone, in separations."""
_SMALL_FLEET = 50
"""Up to so many drones, the first two roadmaps are both tried, and the quicker flight is taken."""
_FEWEST_VERTICES, _VERTICES_A_DRONE, _MOST_VERTICES = 20_000, 100, 1_000_000
_MOST_DISTANCES = 2_000_000_000
"""Vertices times drones. Each takes two bits."""
_EFFORT = 100_000
"""Steps that LaCAM may propose on one roadmap."""
_REMEDY = "Give the drones more room: lower the separation or the clearance, or widen the bounds."


def plan_on_roadmap(
    airspace: Airspace,
    starts: Floats,
    goals: Floats,
    *,
    any_goal: bool,
    pace: Pace,
    separation: float,
    downwash: float,
    drift: float,
    seed: int,
    must_keep_jerk: bool = False,
) -> tuple[list[Floats], Ints]:
    """Each drone's track from tick 0, and the goal that it takes.

    The starts, (drone, 3), must keep the clearance and the separation, and so must the goals. The
    tracks' polylines keep both, and their splines stay within `drift` metres of them. They keep the
    pace, but its jerk only as far as there is room to, unless they must.
    """
    rules = Rules(airspace.space, float(separation), float(downwash))
    ends = np.vstack([starts, goals]).astype(np.float64)
    calming = _calming(rules, ends, pace, must_keep_jerk)
    agility = Agility.of(calming.pace, drift)
    padded = rules.padded(agility.cut + calming.cut)
    problem = Problem(rules, padded, ends, any_goal, np.random.default_rng(seed))
    problem.find_first_routes()
    flights, failures = [], []
    for attempt in range(len(_PITCHES)):
        try:
            roadmap, pitch = problem.connected_roadmap(_layout(problem, attempt))
            paths, taken = _search(problem, roadmap)
            flights.append((_time(smooth(paths, padded, pitch), padded, calming, agility), taken))
        except NoPlanError as error:
            failures.append(error)
        if flights and (attempt or problem.count > _SMALL_FLEET):
            return min(flights, key=lambda flight: max(map(len, flight[0])))
    # A search that came to its end tells more than a roadmap too coarse to be entered.
    telling = max(failures, key=lambda failure: failure.is_proven)
    raise NoFlightError(f"{telling} {len(failures) - 1} other roadmaps failed too. {_REMEDY}")


def _calming(rules: Rules, ends: Floats, pace: Pace, is_required: bool) -> Calming:
    """The moving average over the tracks. Unless required, it must fit between the ends' drones."""
    room = _CALMING_ROOM * rules.separation
    if not is_required:
        spacing = min(closest_pair(half)[0] for half in np.split(rules.squash(ends), 2))
        room = min(room, max(spacing - rules.separation, 0.0) / 3)
    return Calming.within(pace, room, is_required=is_required)


def _layout(problem: Problem, attempt: int) -> Layout:
    """Each attempt reaches farther, with more vertices, on a lattice in another place."""
    pitch = _PITCHES[attempt] * problem.padded.separation
    most = (_FEWEST_VERTICES + _VERTICES_A_DRONE * problem.count) * max(attempt, 1) ** 2
    most = min(most, _MOST_VERTICES, _MOST_DISTANCES // problem.count)
    margin = pitch * (3 + np.sqrt(problem.count) / 2) * 1.5**attempt
    anchor = problem.ends[0] + (attempt > 1) * problem.random.uniform(-pitch, pitch, 3)
    return Layout(pitch, margin, most, anchor)


def _search(problem: Problem, roadmap: Roadmap) -> tuple[Paths, Ints]:
    """Paths onto the roadmap, along it and off it, and the goal that each drone takes."""
    graph, points, drones = roadmap.graph, roadmap.cells.points, np.arange(problem.count)
    entry = _enter(problem, roadmap, drones, "drone")
    leaving = _enter(problem, roadmap, problem.count + drones, "goal")
    if problem.any_goal:
        moves, taken = _fill_goals(roadmap, entry.vertices, leaving.vertices)
    else:
        moves, taken = _reach_own_goals(problem, graph, entry.vertices, leaving.vertices), drones
    moves = without_loops(entry.vertices, moves, len(graph.points))
    legs = np.vstack([entry.legs, legs_of(roadmap, entry.vertices, moves)])
    from_goals = paths_of(
        points[np.append(problem.count + drones, leaving.legs[:, 1])],
        np.append(drones, leaving.legs[:, 0]),
    )
    to_goals = from_goals.origins()[problem.count :][::-1]
    fliers = np.concatenate([drones, legs[:, 0], np.argsort(taken)[leaving.legs[::-1, 0]]])
    return paths_of(np.vstack([points[drones], points[legs[:, 1]], to_goals]), fliers), taken


def _enter(problem: Problem, roadmap: Roadmap, homes: Ints, what: str) -> Entry:
    entry = enter(roadmap, problem.padded, homes)
    if (entry.vertices == NONE).any():
        entry = enter(roadmap, problem.rules, homes)
    if (entry.vertices == NONE).any():
        index = entry.vertices.argmin()
        raise NoPlanError(
            f"No plan was found: {what} {index} at {place(problem.ends[homes[index]])} is shut in "
            "by its neighbours and the obstacles."
        )
    return entry


def _fill_goals(roadmap: Roadmap, starts: Ints, goals: Ints) -> tuple[Ints, Ints]:
    """Match within each component, and let TSWAP change that as it must."""
    points, matched = roadmap.graph.points, np.empty_like(goals)
    for component in np.unique(roadmap.components[starts]):
        drones = np.flatnonzero(roadmap.components[starts] == component)
        slots = np.flatnonzero(roadmap.components[goals] == component)
        matched[drones] = slots[match(points[starts[drones]], points[goals[slots]])]
    moves, taken = tswap(roadmap.graph, starts, goals[matched])
    return moves, matched[taken]


def _reach_own_goals(problem: Problem, graph: Graph, starts: Ints, goals: Ints) -> Ints:
    outcome = lacam(graph, starts, goals, _EFFORT, int(problem.random.integers(1 << 31)))
    if outcome.is_solved:
        return one_at_a_time(outcome.configurations, len(graph.points))
    nearest = outcome.configurations[0]
    drone = int((nearest != goals).argmax())
    verdict = "exists on the roadmap" if outcome.is_complete else "was found within the effort"
    raise NoPlanError(
        f"No plan {verdict}: drone {drone} cannot get past the others at "
        f"{place(graph.points[nearest[drone]])}, on its way to "
        f"{place(problem.ends[problem.count + drone])}.",
        is_proven=outcome.is_complete,
    )


def _time(paths: Paths, padded: Rules, calming: Calming, agility: Agility) -> list[Floats]:
    """The tracks. Where turns crowd together and break the pace, all are timed more gently."""
    is_tight, (pace, window) = tight_legs(paths, padded), calming
    while True:
        course = course_of(paths, is_tight, pace, agility, window)
        tracks = schedule(paths, course, padded, agility.along)
        changes = (np.diff(track, 2, axis=0) / TICK**2 for track in tracks)
        excess = max(pace.shares_of_acceleration(change).max() for change in changes)
        if excess <= 1.0:
            break
        agility = Agility(*(0.98 / excess * most for most in agility))
    for drone, track in enumerate(tracks):
        tracks[drone] = moving_average(track, window)
    return tracks
