"""Race the roadmap search against pymapf's LaCAM on seeded grids, and time it on large ones.

python -m benchmarks.roadmap [--grids 20] [--agents 400] [--no-peer]
python -m benchmarks.roadmap --shape 224 224 20 --agents 2000 --grids 1 --no-peer [--any-goal]

Both times include the tables of distances, and ours the building of its graph. An agent's cost is
the step at which it reaches its goal for good. Only pymapf may rotate agents round a cycle.
"""

import argparse
import resource
import time
from itertools import pairwise

import numpy as np
from scipy import ndimage

from skeinway.fleet.assignment.matching import match
from skeinway.fleet.roadmap.graph import graph_of
from skeinway.fleet.roadmap.lacam import lacam
from skeinway.fleet.roadmap.tswap import tswap

BLOCKED = 0.1
EFFORT = 200_000
"""pymapf's own limit on its expansions."""


def random_grid(seed, shape, agents, blocked=BLOCKED):
    """The free cells that hang together, and starts and goals as numbers of those cells."""
    random = np.random.default_rng(seed)
    cells = np.prod(shape)
    labels, _ = ndimage.label((random.permutation(cells) >= blocked * cells).reshape(shape))
    free = labels == np.bincount(labels[labels > 0]).argmax()
    return free, *(random.choice(free.sum(), agents, replace=False) for _ in range(2))


def grid_graph(free):
    numbers, edges = np.cumsum(free).reshape(free.shape) - 1, []
    for axis in range(free.ndim):
        is_free, number = np.moveaxis(free, axis, 0), np.moveaxis(numbers, axis, 0)
        both = is_free[:-1] & is_free[1:]
        edges.append(np.column_stack([number[:-1][both], number[1:][both]]))
    return graph_of(np.pad(np.argwhere(free), [(0, 0), (0, 3 - free.ndim)]), np.vstack(edges))


def sum_of_costs(configurations):
    away = configurations != configurations[-1]
    return int((away * np.arange(1, len(away) + 1)[:, None]).max(axis=0).sum())


def assert_valid(free, configurations, starts, goals):
    assert (configurations[0] == starts).all() and (configurations[-1] == goals).all()
    cells = np.argwhere(free)
    for now, after in pairwise(configurations):
        assert np.abs(cells[after] - cells[now]).sum(axis=1).max() <= 1
        assert len(set(after)) == len(after)
        moves = {(a, b) for a, b in zip(now, after, strict=True) if a != b}
        assert not any((b, a) in moves for a, b in moves)


def ours(free, starts, goals, seed):
    started = time.process_time()
    outcome = lacam(grid_graph(free), starts, goals, EFFORT, seed)
    return outcome.configurations if outcome.is_solved else None, time.process_time() - started


def theirs(free, starts, goals, seed):
    from pymapf import Agent, GridMap, MAPFProblem
    from pymapf.algorithms.lacam import LaCAM

    cells = [tuple(cell) for cell in np.argwhere(free).tolist()]
    pairs = enumerate(zip(starts, goals, strict=True))
    agents = [Agent(str(name), cells[start], cells[goal]) for name, (start, goal) in pairs]
    problem = MAPFProblem(GridMap((~free).astype(int).tolist()), agents)
    started = time.process_time()
    solution = LaCAM(seed=seed, time_limit=30).solve(problem)
    seconds = time.process_time() - started
    if solution is None:
        return None, seconds
    numbers = {cell: number for number, cell in enumerate(cells)}
    paths = [[numbers[cell] for cell in solution.paths[agent.name]] for agent in agents]
    steps = max(map(len, paths))
    return np.array([path + path[-1:] * (steps - len(path)) for path in paths]).T, seconds


def race(instance, seed, solvers):
    """Each solver's seconds and sum of costs."""
    results = []
    for solver in solvers:
        configurations, seconds = solver(*instance, seed)
        if configurations is None:
            results.append((seconds, np.nan))
        else:
            assert_valid(instance[0], configurations, *instance[1:])
            results.append((seconds, sum_of_costs(configurations)))
    columns = [f"{seconds:.4f} s, sum of costs {cost}" for seconds, cost in results]
    print(f"grid {seed}: " + "; pymapf ".join(columns), flush=True)
    return results


def compare_free_goals(free, starts, goals):
    graph = grid_graph(free)
    goals = goals[match(graph.points[starts], graph.points[goals])]
    started = time.process_time()
    moves, _ = tswap(graph, starts, goals)
    between = time.process_time()
    steps = lacam(graph, starts, goals, EFFORT, 0).configurations
    print(
        f"TSWAP {between - started:.3f} s, {len(moves)} moves; matching and LaCAM"
        f" {time.process_time() - between:.3f} s, {(steps[1:] != steps[:-1]).sum()} moves"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--grids", type=int, default=20)
    parser.add_argument("--first", type=int, default=0, help="The seed of the first grid.")
    parser.add_argument("--shape", type=int, nargs="+", default=[32, 32])
    parser.add_argument("--agents", type=int, default=400)
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("--any-goal", action="store_true", help="Compare TSWAP with our LaCAM.")
    arguments = parser.parse_args()
    free, starts, goals = random_grid(0, (8, 8), 4)
    ours(free, starts, goals, 0), tswap(grid_graph(free), starts, goals)  # Loads the kernels.
    solvers, results = [ours] if arguments.no_peer else [ours, theirs], []
    for seed in range(arguments.first, arguments.first + arguments.grids):
        instance = random_grid(seed, arguments.shape, arguments.agents)
        if arguments.any_goal:
            compare_free_goals(*instance)
        else:
            results.append(race(instance, seed, solvers))
    if results and not arguments.no_peer:
        results = np.array(results)
        solved = ~np.isnan(results[..., 1])
        both = results[solved.all(axis=1)]
        speed, cost = both[:, 1, 0] / both[:, 0, 0], both[:, 0, 1] / both[:, 1, 1]
        print(
            f"Solved: ours {solved[:, 0].sum()}, pymapf {solved[:, 1].sum()}. Where both did, ours"
            f" is {np.median(speed):.0f} times as quick (least {speed.min():.0f}),"
            f" at {np.median(cost):.2f} times the cost (most {cost.max():.2f})."
        )
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
