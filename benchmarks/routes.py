"""Race `find_route` against OMPL and dijkstra3d, and try it on hard and on large maps.

    python -m benchmarks.routes [PART...] [--short] [--seed 1] [--peers FILE]

The parts are exact, race, course, narrow, wide and city; by default all run. --short makes few
queries and a small city. --peers keeps OMPL's results in a file, and reads them from there again.
Times are CPU time, but for the city's. The planner was tuned on the queries of seed 100.
"""

import argparse
import json
import math
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import skeinway
from benchmarks import route_maps as maps
from benchmarks import route_peers as peers
from benchmarks.missions import command
from skeinway.core.cache import cache_folder
from skeinway.core.polylines import path_length

EXACT = {"Simple": 1000, "Complex": 1000, "DB1": 100, "DA1": 100, "A1": 100}


def timed_route(world, start, goal, planner="search", **options):
    """The route, or the NoRouteError, and the CPU seconds."""
    began = time.process_time()
    try:
        answer = skeinway.find_route(world, start, goal, planner=planner, **options)
    except skeinway.NoRouteError as error:
        answer = error
    return answer, time.process_time() - began


def described(answer, seconds):
    if isinstance(answer, skeinway.NoRouteError):
        return f"{'proved cut off' if answer.proven else 'none found'} in {1e3 * seconds:.1f} ms"
    return f"{answer.length:.3f} m in {1e3 * seconds:.1f} ms"


def load_kernels():
    ends = (490, 600, 5), (510, 600, 5)
    for planner in ("search", "astar"):
        timed_route(maps.walled(40), *ends, planner, clearance=1)
    timed_route(maps.walled(0), *ends, clearance=1)


def exact(options):
    for name, count in EXACT.items():
        world = maps.ground(name).world
        queries, costs = maps.scenarios(name, count // (20 if options.short else 1), options.seed)
        runs = [timed_route(world, *ends, "astar", clearance=0, refine=False) for ends in queries]
        lengths, seconds = np.transpose([(route.length, each) for route, each in runs])
        print(
            f"{name}: {(abs(lengths - costs) < 1e-5).sum()} of {len(costs)} optimal; mean "
            f"{1e3 * seconds.mean():.2f} ms, median {1e3 * np.median(seconds):.2f} ms"
        )
        if name == "Complex":
            race_dijkstra3d(name, world, queries, costs, seconds)


def race_dijkstra3d(name, world, queries, costs, ours):
    paths, theirs = zip(*peers.dijkstra3d_routes(maps.voxel_file(name), queries), strict=True)
    space = world.airspace(0).space
    valid = sum(peers.is_valid(space, path, *path[[0, -1]]) for path in paths)
    print(
        f"  dijkstra3d: mean {1e3 * np.mean(theirs):.1f} ms ({np.mean(theirs) / ours.mean():.1f} "
        f"times ours), median {1e3 * np.median(theirs):.1f} ms "
        f"({np.median(theirs) / np.median(ours):.1f} times); {valid} touch no voxel; "
        f"{sum(map(path_length, paths)) / costs.sum():.3f} of the optimal cost"
    )


def set_up(name, ends):
    """In a new process: the seconds from the file to the first route, and the peak megabytes."""
    load_kernels()
    began = time.process_time()
    place = maps.ground(name)
    timed_route(place.world, *ends, **place.limits)
    return time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def ompl_results(name, space, queries, file):
    """By planner, each query's length and seconds."""
    kept = json.loads(file.read_text()) if file and file.exists() else {}
    is_clear, results = peers.compiled_check(space), {}
    for planner in peers.OMPL_PLANNERS:
        keys = [f"{name} {planner} {ends.round(6).tolist()}" for ends in queries]
        for key, ends in zip(keys, queries, strict=True):
            kept[key] = kept.get(key) or peers.ompl_route(planner, space, is_clear, *ends)
        results[planner] = np.transpose([kept[key] for key in keys])
        if file:
            file.write_text(json.dumps(kept))
    return results


def race(options):
    for name in maps.RACED:
        place = maps.ground(name)
        queries = maps.queries(name, place, 30, options.seed)[: 3 if options.short else None]
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            seconds, megabytes = pool.submit(set_up, name, queries[0]).result()
        print(f"{name}: {seconds:.2f} s and {megabytes:.0f} MB from the file to the first route")
        space = place.airspace().space
        runs = [timed_route(place.world, *ends, **place.limits) for ends in queries]
        ours = np.array(
            [
                route.length
                if isinstance(route, skeinway.Route) and peers.is_valid(space, route.points, *ends)
                else math.inf
                for (route, _), ends in zip(runs, queries, strict=True)
            ]
        )
        proved = sum(getattr(answer, "proven", False) for answer, _ in runs)
        times = 1e3 * np.array([seconds for _, seconds in runs])
        print(
            f"  search: {np.isfinite(ours).sum()} of {len(ours)} solved, {proved} proved cut off; "
            f"median {np.median(times):.1f} ms, longest {times.max():.0f} ms"
        )
        results = ompl_results(name, space, queries, options.peers)
        results["The best of them"] = np.min(list(results.values()), axis=0) * [[1], [np.nan]]
        for planner, (theirs, seconds) in results.items():
            both = np.isfinite(theirs) & np.isfinite(ours)
            print(
                f"  {planner}: {np.isfinite(theirs).sum()} solved; "
                f"{theirs[both].sum() / ours[both].sum():.4f} times our length, "
                f"shorter by over 0.1% in {(1.001 * theirs < ours).sum()}"
                + (
                    f"; median {1e3 * np.median(seconds[both]):.1f} ms"
                    if planner[:3] != "The"
                    else ""
                )
            )


def course(_):
    for name, ends in maps.COURSE.items():
        world = skeinway.load_world(maps.MAPS / "boxes" / f"{name}.txt")
        runs = (timed_route(world, *ends, clearance=clearance) for clearance in (0, 0.05))
        print(f"{name}: at 0 and 0.05 m,", " and ".join(described(*run) for run in runs))


def narrow(_):
    for turn in (0, 25):
        for door in (1.0, 0.62, 0.5, 0.0):
            for ends in (((100, 100, 30), (900, 200, 50)), ((400, 560, 5), (560, 560, 5))):
                run = timed_route(maps.walled(door, turn), *ends, clearance=0.3)
                print(
                    f"A door of {door} m in a wall turned by {turn} degrees, ends "
                    f"{math.dist(*ends):.0f} m apart: {described(*run)}"
                )


def wide(options):
    for name in maps.WIDE:
        began, place = time.process_time(), maps.ground(name)
        place.airspace()
        print(f"{name}: set-up {time.process_time() - began:.2f} s")
        queries = maps.queries(name, place, 3 if options.short else 30, options.seed)
        for planner in ("search", "learned"):
            runs = [timed_route(place.world, *ends, planner, **place.limits) for ends in queries]
            routes = [answer for answer, _ in runs if isinstance(answer, skeinway.Route)]
            times = 1e3 * np.array([seconds for _, seconds in runs])
            print(
                f"  {planner}: {len(routes)} of {len(runs)} solved "
                f"({sum(route.unaided for route in routes)} unaided), "
                f"{sum(getattr(answer, 'proven', False) for answer, _ in runs)} proved cut off; "
                f"mean {np.mean([route.length for route in routes]):.1f} m; "
                f"median {np.median(times):.0f} ms, longest {times.max():.0f} ms"
            )


def city(options):
    for buildings in (100, *((1000, 10_000) if options.short else (10_000, 100_000))):
        with tempfile.TemporaryDirectory() as scratch:
            mission = maps.write_city(buildings, Path(scratch))
            for planner in ("search", "auto"):
                arguments = ["plan", mission, "-o", Path(scratch, planner), "--planner", planner]
                seconds, megabytes, output = command([*arguments, "--json"], cache_folder(""))
                summary = json.loads(output)
                (leg,) = summary["legs"]
                print(
                    f"{buildings:,} buildings, {planner}: {seconds:.1f} s and {megabytes:.0f} MB; "
                    f"verified: {summary['verified']}; "
                    f"{leg['length_m']:.1f} m by {leg['planner']}"
                )


def main():
    parts = {part.__name__: part for part in (exact, race, course, narrow, wide, city)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--short", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--peers", type=Path)
    options = parser.parse_args()
    load_kernels()
    for part in options.parts:
        parts[part](options)


if __name__ == "__main__":
    main()
