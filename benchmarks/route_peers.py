"""The peers of benchmarks.routes: OMPL's planners and dijkstra3d."""

import math
import multiprocessing
import time

import numba
import numpy as np

from skeinway.core.polylines import path_length
from skeinway.core.vectors import scale
from skeinway.world.geometry.distance import segment_is_clear

OMPL_PLANNERS = ("AORRTC", "BITstar", "InformedRRTstar", "RRTConnect")
SECONDS = 1.0
PATIENCE = 60


def _unit(space):
    """The metres in one of OMPL's units. AORRTC crashes in a space of hundreds of units."""
    return max(np.subtract(space.upper, space.lower)) / 30


def compiled_check(space):
    """Our exact segment query with the map compiled in, so that a call passes six numbers."""
    solids, clearance, unit = space.solids, space.clearance, _unit(space)

    @numba.njit("b1(f8, f8, f8, f8, f8, f8)")
    def is_clear(ax, ay, az, bx, by, bz):
        return segment_is_clear(
            solids, scale((ax, ay, az), unit), scale((bx, by, bz), unit), clearance
        )

    return is_clear.overloads[is_clear.signatures[0]].entry_point


def _solve(name, space, is_clear, start, goal, pipe):
    from ompl import base, geometric, util

    class Exact(base.MotionValidator):
        def checkMotion(self, a, b):
            return is_clear(a[0], a[1], a[2], b[0], b[1], b[2])

    util.setLogLevel(util.LOG_NONE)
    util.RNG.setSeed(1)
    states, bounds = base.RealVectorStateSpace(3), base.RealVectorBounds(3)
    ends = states.allocState(), states.allocState()
    for axis in range(3):
        bounds.setLow(axis, space.lower[axis] / _unit(space))
        bounds.setHigh(axis, space.upper[axis] / _unit(space))
        ends[0][axis], ends[1][axis] = start[axis] / _unit(space), goal[axis] / _unit(space)
    states.setBounds(bounds)
    setup = geometric.SimpleSetup(states)
    information = setup.getSpaceInformation()
    validator = Exact(information)
    setup.setStateValidityChecker(lambda at: is_clear(*(at[0], at[1], at[2]) * 2))
    information.setMotionValidator(validator)
    setup.setStartAndGoalStates(*ends)
    setup.setOptimizationObjective(base.PathLengthOptimizationObjective(information))
    setup.setPlanner(getattr(geometric, name)(information))
    setup.setup()
    began = time.process_time()
    setup.solve(base.PlannerTerminationCondition(lambda: time.process_time() > began + SECONDS))
    paths = []
    if setup.haveExactSolutionPath():
        for _ in ("as found", "simplified"):
            paths.append([[at[0], at[1], at[2]] for at in setup.getSolutionPath().getStates()])
            setup.simplifySolution()
    pipe.send((paths, time.process_time() - began))


def ompl_route(name, space, is_clear, start, goal):
    """The length of OMPL's shortest valid path, or infinity, and its CPU seconds.

    It plans for SECONDS of CPU time and then simplifies, in a child process since it may crash.
    """
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=_solve, args=(name, space, is_clear, start, goal, theirs))
    child.start()
    theirs.close()
    try:
        paths, seconds = ours.recv() if ours.poll(PATIENCE) else ([], math.nan)
    except EOFError:
        paths, seconds = [], math.nan
    child.kill()
    child.join()
    valid = [
        path
        for path in (np.array(each) * _unit(space) for each in paths)
        if is_valid(space, path, start, goal)
    ]
    return min(map(path_length, valid), default=math.inf), seconds


def is_valid(space, path, start, goal):
    """Whether a path joins two ends within the box, and keeps the clearance all the way."""
    inside = (path >= np.subtract(space.lower, 1e-9)) & (path <= np.add(space.upper, 1e-9))
    pairs = zip(map(tuple, path[:-1]), map(tuple, path[1:]), strict=True)
    return (
        inside.all()
        and np.allclose(path[[0, -1]], [start, goal])
        and all(segment_is_clear(space.solids, a, b, space.clearance) for a, b in pairs)
    )


def dijkstra3d_routes(file, queries):
    """Each query's path and CPU seconds, by its A* with true diagonal lengths."""
    import dijkstra3d

    shape = tuple(map(int, file.read_text().split(maxsplit=4)[1:4]))
    field = np.ones(shape, np.float32, order="F")
    field[tuple(np.loadtxt(file, np.int64, skiprows=1).T)] = np.inf
    for start, goal in queries:
        ends = tuple(map(int, start)), tuple(map(int, goal))
        began = time.process_time()
        path = dijkstra3d.dijkstra(field, *ends, compass=True, compass_norm=1, anisotropy=(1, 1, 1))
        yield path.astype(np.float64), time.process_time() - began
