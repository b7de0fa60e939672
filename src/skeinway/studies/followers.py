"""Three kinds of follower behind one leader's route.

The formation paper's two keep no limit and may fly through obstacles. They live here, where
nothing that writes a flight can import them.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.core.errors import NoFlightError
from skeinway.core.motion import Pace
from skeinway.core.polylines import path_length, points_at
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.core.vectors import as_vec, unit
from skeinway.fields.potential import Gains, adaptive_step, repulsion
from skeinway.fields.total_force import resultant
from skeinway.fleet.followers.simulate import follow
from skeinway.fleet.followers.state import FollowerParams, braking_time_for
from skeinway.fleet.reference import travelling
from skeinway.studies.measures import formation_measures
from skeinway.studies.scenes import PaperScene
from skeinway.trajectory.time_parameterisation import time_parameterise
from skeinway.world.free_space import Space
from skeinway.world.geometry.distance import point_distances

Update: TypeAlias = Callable[[Space, Gains, Floats, Floats], Floats]
"""From the drones' positions and their next slots, both (drone, 3), to their next positions."""

_LATE_STEPS = 500
"""How long followers have to reach their slots once the leader has stopped."""
_LEADER_SHARE = 0.85, 0.65
"""Of the speeds and the acceleration. It leaves safe followers the rest for catching up."""
_LAST_STEP = 0.01


def force_directions(space: Space, gains: Gains, positions: Floats, slots: Floats) -> Floats:
    """The direction of F_af = F_att + sum F_rep-obs + sum F_rep for each drone, (drone, 3).

    It is the paper's (cos alpha cos beta, sin alpha cos beta, sin beta). Ours: between drones the
    range is at most the slots' spacing, so that the force is zero in formation.
    """
    reach, directions = min(gains.reach, closest_pair(slots)[0]), []
    for position, slot in zip(positions, slots, strict=True):
        forces = [repulsion(gains, as_vec(position - other), reach) for other in positions]
        forces.append(resultant(space, gains, as_vec(position), as_vec(slot), 1.0))
        directions.append(unit(as_vec(np.sum(forces, axis=0))))
    return np.array(directions)


def classical_update(space: Space, gains: Gains, positions: Floats, slots: Floats) -> Floats:
    """Our reading of the baseline: a step of l_0 along the force, from the drone's own position."""
    return positions + gains.base_step * force_directions(space, gains, positions, slots)


def published_update(space: Space, gains: Gains, positions: Floats, slots: Floats) -> Floats:
    """P_k = P_leader,k + d + l_u F / |F|: the slot itself, shifted by at most l_0.

    Our reading: d_g runs from the drone's last position to its new slot. Inside an obstacle d_min
    is 0, so the shift is the whole of l_0 and the drone chatters.
    """
    distances = np.linalg.norm(slots - positions, axis=1), point_distances(space.solids, positions)
    steps = np.array([adaptive_step(gains, *pair) for pair in zip(*distances, strict=True)])
    shifted: Floats = slots + steps[:, None] * force_directions(space, gains, positions, slots)
    return shifted


def field_tracks(
    space: Space, gains: Gains, update: Update, route: Floats, offsets: Floats
) -> tuple[Floats, bool]:
    """Followers of a leader that moves l_0 a step: (step, drone, 3), and whether all arrive.

    Once the leader has stopped, a drone within l_0 of its slot has arrived and stays still.
    """
    leader = points_at(route, np.arange(0, path_length(route) + gains.base_step, gains.base_step))
    tracks, goals = [leader[0] + offsets], leader[-1] + offsets
    for point in leader[1:]:
        tracks.append(update(space, gains, tracks[-1], point + offsets))
    for _ in range(_LATE_STEPS):
        late = np.linalg.norm(tracks[-1] - goals, axis=1, keepdims=True) > gains.base_step
        if not late.any():
            return np.array(tracks), True
        tracks.append(np.where(late, update(space, gains, tracks[-1], goals), tracks[-1]))
    return np.array(tracks), False


def field_run(
    scene: PaperScene, route: Floats, offsets: Floats, update: Update, gains: Gains
) -> dict[str, Any]:
    """The paper's followers, which know of no clearance."""
    tracks, arrived = field_tracks(scene.world().airspace(0.0).space, gains, update, route, offsets)
    return _record(scene, tracks, arrived)


def safe_run(scene: PaperScene, route: Floats, offsets: Floats) -> dict[str, Any]:
    """The followers that `plan` flies, behind the route as it is: not shortened or smoothed."""
    airspace, pace = scene.query().airspace, Pace.of(scene.limits)
    formation = travelling(time_parameterise(route, pace.share(*_LEADER_SHARE)), offsets)
    rules = FollowerParams(
        pace, braking_time_for(pace), scene.limits.separation, closest_pair(offsets)[0]
    )
    try:
        journey = follow(airspace, formation, rules, airspace.default_step(), _LAST_STEP)
    except NoFlightError:
        return {"arrived": False, "measures": {}}
    return _record(scene, journey.tracks, True)


def _record(scene: PaperScene, tracks: Floats, arrived: bool) -> dict[str, Any]:
    measures = formation_measures(scene.world().solids, tracks)
    return {"arrived": arrived, "measures": measures, "tracks": tracks.round(3).tolist()}
