"""Race the followers against ORCA (the `bench` extra) on the same job, on one core.

    python -m benchmarks.followers [--drones 1000]

Both fly a cube of drones 200 m through the open while it turns into a flat grid, with the same
separation, speed and time step. The last rows are ours alone: ORCA knows no obstacles in 3D.
"""

import argparse
import math
import time

import numpy as np

from skeinway import Cylinder, World
from skeinway.core.motion import TICK, Pace
from skeinway.core.spatial.closest_pair import closest_pair
from skeinway.fleet.assignment.matching import match
from skeinway.fleet.followers.simulate import follow
from skeinway.fleet.followers.state import FollowerParams, braking_time_for
from skeinway.fleet.reference import changing, travelling
from skeinway.shapes.flat_layouts import shape_offsets
from skeinway.trajectory.time_parameterisation import time_parameterise

PACE, SEPARATION, SPACING = Pace(8.0, 2.0, 4.0), 3.0, 4.5
BOUNDS = [(-300, -300, 0), (500, 300, 200)]


def job(drones):
    side = math.ceil(drones ** (1 / 3) - 1e-9)
    cube = np.column_stack(np.unravel_index(np.arange(drones), (side,) * 3)) * SPACING
    cube, grid = cube - cube.mean(axis=0), shape_offsets("grid", drones, SPACING)
    pace = PACE.share(0.85, 0.65)
    leader = time_parameterise(np.array([[0, 0, 100], [200, 0, 100.0]]), pace)
    return changing(leader, cube, grid[match(cube, grid)], pace)


def ours(formation, obstacles=()):
    airspace = World(obstacles, BOUNDS).airspace(2.0)
    rules = FollowerParams(PACE, braking_time_for(PACE), SEPARATION, SPACING)
    started = time.process_time()
    tracks = follow(airspace, formation, rules, airspace.default_step(), 0.01).tracks
    return tracks, time.process_time() - started


def orca(formation, ticks):
    """Only its own step is timed: setting the wishes and reading the positions are left out."""
    import rvo23d

    simulator = rvo23d.PyRVOSimulator(
        TICK, 2 * SPACING, 10, braking_time_for(PACE), SEPARATION / 2, PACE.speed
    )
    tracks, seconds = [formation.slots(0)], 0.0
    agents = [simulator.addAgent(tuple(position)) for position in tracks[0]]
    for tick in range(ticks):
        here = formation.slots(tick)
        wishes = (formation.slots(tick + 1) - here) / TICK + (here - tracks[-1])
        for agent, wish in zip(agents, wishes.tolist(), strict=True):
            simulator.setAgentPrefVelocity(agent, tuple(wish))
        started = time.process_time()
        simulator.doStep()
        seconds += time.process_time() - started
        tracks.append(np.array([simulator.getAgentPosition(a) for a in agents]))
    return np.array(tracks), seconds


def report(name, tracks, seconds):
    rate = tracks.shape[0] * tracks.shape[1] / seconds
    least = min(closest_pair(frame)[0] for frame in tracks[::4])
    print(f"{name}: {rate / 1e6:.2f} M drone-steps a second; least separation {least:.2f} m")
    return rate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drones", type=int, default=1000)
    formation = job(parser.parse_args().drones)
    tower = [Cylinder((100, 0, 0), 15, 200)]
    ours(job(64), tower)  # Loads the kernels.
    tracks, seconds = ours(formation)
    ratio = report("skeinway", tracks, seconds) / report("ORCA", *orca(formation, len(tracks)))
    print(f"ratio: {ratio:.1f}")
    flat = travelling(formation.leader, formation.keyframes[-1])
    report("skeinway, a flat grid in the open", *ours(flat))
    report("skeinway, round a tower", *ours(formation, tower))


if __name__ == "__main__":
    main()
