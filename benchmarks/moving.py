"""How often a mission arrives among 20 obstacles that move at up to half the drones' speed.

    python -m benchmarks.moving [--missions 2000] [--first-seed 100000] [--kind NAME]
        [--sensed clean|noisy] [--still]

A mission is drawn until it can be flown among its still clutter. The moving obstacles come after,
and eight of them are aimed at that flight. One is drawn again only if it leaves no chance: if it
comes near the fleet's start in the first seconds, or stays for ever where the fleet has to go.
Each written flight is read back and checked, and sampled every 20 ms by code of its own.
With --sensed, the same missions are flown by scans, with no map and no tracks for the leader.
--still leaves the moving obstacles out, which shows what sensing alone costs.
Seeds below 100,000 were used in development.
"""

import argparse
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
from shapely import Polygon

import skeinway
from skeinway import (
    Box,
    Cylinder,
    Fly,
    Form,
    Hold,
    Land,
    Limits,
    Mission,
    Moving,
    Prism,
    Scanner,
    Sphere,
    Spin,
    Takeoff,
    World,
)
from skeinway.planning.result import UnsafeFlightError
from skeinway.shapes.flat_layouts import shape_offsets
from tests.traffic import naive_distances

LIMITS = Limits(clearance=1, separation=1.5, speed=5, acceleration=3, ceiling=20)
SIZE = np.array([100.0, 60.0, 20.0])
KINDS = ["single"] * 11 + ["rigid"] * 4 + ["followers"] * 4 + ["show"]
SCANNERS = {"clean": (50, 0, 0), "noisy": (50, 0.05, 0.1)}
MOVING, CROSSING, HEAD_ON = 20, 6, 2
GRACE = 4.0
"""Seconds, after any take-off, for which the fleet's start is left alone."""
SPARE = 2.0
"""Metres beyond the clearance by which it is."""


def clutter(rng):
    for _ in range(rng.integers(15, 31)):
        (x, y), height = rng.uniform((20, 0), (80, SIZE[1])), rng.uniform(5, 30)
        if rng.random() < 0.5:
            yield Cylinder((x, y, 0), rng.uniform(0.5, 3), height)
        else:
            east, north = rng.uniform(1, 3, 2)
            yield Box((x - east, y - north, 0), (x + east, y + north, height))


def still_mission(rng, kind):
    count = {"single": 1, "rigid": rng.integers(3, 7)}.get(kind, rng.integers(6, 17))
    offsets = shape_offsets("grid", count, 2.5)
    start, goal = (np.array([x, rng.uniform(12, 48), rng.uniform(5, 15)]) for x in (9.0, 91.0))
    steps = [Fly(goal, {"rigid": True, "followers": False}.get(kind))]
    if kind == "show":
        ring = shape_offsets("circle", count, 2.5)
        steps = [Takeoff(start[2]), *steps, Form(ring), Hold(seconds=3), Spin(90), Land()]
        start[2] = 0
    world = World(clutter(rng), [(0, 0, 0), SIZE])
    return Mission(world, LIMITS, start, offsets, tuple(steps), planner="search", vehicle="ideal")


def shape(rng):
    a, b, c = rng.uniform(0.5, 3, 3)
    return [
        Sphere(a),
        Box((-a, -b, -c), (a, b, c)),
        Cylinder((0, 0, -2 * c), a, 4 * c),
        Prism(Polygon([(-a, -b), (a, -b), (a, 0), (0, 0), (0, b), (-a, b)]), -c, c),
    ][rng.integers(4)]


def mover(rng, number, flight):
    """It crosses the still plan's path as the fleet does, or flies it backwards, or roams."""
    speed, repeat = LIMITS.speed * rng.uniform(0.1, 0.5), False
    points, meeting = rng.uniform((0, 0, 2), SIZE, (rng.integers(2, 6), 3)), rng.uniform(0.15, 0.9)
    centres = flight.positions(flight.duration * np.array([meeting, meeting - 0.05])).mean(axis=1)
    if number < CROSSING + HEAD_ON:
        heading = rng.normal(size=3) * (1, 1, 0.2) if number < CROSSING else centres[1] - centres[0]
        heading = (heading + 1e-9) / np.linalg.norm(heading + 1e-9)
        points = centres[0] + np.outer([-60, 60], heading)
    elif repeat := rng.random() < 0.7:
        points = np.vstack([points, points[:1]])
    times = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))) / speed
    if number < CROSSING + HEAD_ON:
        times += meeting * flight.duration - times[-1] / 2
    return Moving(shape(rng), times, points, f"obstacle {number + 1}", repeat=repeat)


def leaves_a_chance(obstacle, result):
    steps = result.details["steps"]
    early = np.arange(0, GRACE + (steps[0]["end_s"] if result.launchable else 0), 0.1)
    held = np.minimum(early, early[-1] - GRACE).clip(0)
    gaps = [naive_distances(obstacle, result.flight.positions(held), early).min()]
    if not obstacle.repeat:
        stops = result.flight.positions([step["end_s"] for step in steps])
        gaps.append(naive_distances(obstacle, stops, np.full(len(stops), 1e5)).min())
    return min(gaps) > LIMITS.clearance + SPARE


def drawn(seed):
    """A mission with moving obstacles, and its plan without them."""
    rng, still = np.random.default_rng(seed), None
    while still is None:
        try:
            still = skeinway.plan(still_mission(rng, KINDS[seed % len(KINDS)]))
        except skeinway.SkeinwayError:
            continue
    moving = []
    while len(moving) < MOVING:
        obstacle = mover(rng, len(moving), still.flight)
        moving += [obstacle] * int(leaves_a_chance(obstacle, still))
    world = still.mission.world.with_moving(moving)
    return replace(still.mission, world=world), still


def holds_as_written(result, folder):
    """Whether the file verifies, and keeps clear when sampled."""
    world = result.mission.world
    flight = skeinway.load_flight(result.save(folder, report=False)[0])
    times = np.arange(0, flight.duration, 0.02)
    points = flight.positions(times)
    gaps = [naive_distances(each, points, times).min() for each in world.moving]
    return skeinway.check(flight, world, LIMITS).verified and all(
        gap >= LIMITS.clearance for gap in gaps
    )


def ends(flight):
    return np.sort(flight.positions(flight.duration)[0], axis=0)


def cause(error):
    if isinstance(error, UnsafeFlightError):
        return "refused by the check"
    return "no route" if isinstance(error, skeinway.NoRouteError) else "no way past"


def measure(seed, scanner, is_still, folder):
    mission, still = drawn(seed)
    mission = still.mission if is_still else mission
    if scanner:
        mission = replace(mission, sensing=scanner, planner="learned")
    row = {"in the way": not skeinway.check(still.flight, mission.world, LIMITS).verified}
    started = time.process_time()
    try:
        result = skeinway.plan(mission)
    except skeinway.NoFlightError as error:
        print(f"seed {seed}: {error}", flush=True)
        seconds = time.process_time() - started
        return row | {"arrived": False, "seconds": seconds, "cause": cause(error)}
    return row | {
        "seconds": time.process_time() - started,
        "arrived": np.allclose(ends(result.flight), ends(still.flight), atol=0.01),
        "holds": holds_as_written(result, folder),
        "longer": result.flight.duration / still.flight.duration,
        "unaided": all(leg["unaided"] is not False for leg in result.summary["legs"]),
        "waited": result.summary["waited_s"],
    }


def report(columns):
    """The figures so far, so that a long run can be cut short."""
    for kind, column in sorted(columns.items()):
        print(
            f"{kind}: {len(column['arrived'])} missions, {sum(column['in the way'])} obstructed, "
            f"{sum(column['arrived'])} arrived, {sum(column['holds'])} of {len(column['holds'])} "
            f"written flights hold, {sum(column['unaided'])} with no fallback; "
            f"failures: {dict(Counter(column['cause']))}; medians: "
            f"{np.median(column['longer']):.2f} times as long, "
            f"{np.median(column['waited']):.1f} s waited, {np.median(column['seconds']):.3f} s "
            f"of CPU (99th percentile {np.percentile(column['seconds'], 99):.2f} s)"
        )
    print(flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--missions", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=100_000)
    parser.add_argument("--kind", choices=sorted(set(KINDS)))
    parser.add_argument("--sensed", choices=SCANNERS)
    parser.add_argument("--still", action="store_true")
    arguments = parser.parse_args()
    scanner = arguments.sensed and Scanner(*SCANNERS[arguments.sensed])
    columns = defaultdict(lambda: defaultdict(list))
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.missions)
    with tempfile.TemporaryDirectory() as folder:
        for seed in seeds:
            if arguments.kind in (None, kind := KINDS[seed % len(KINDS)]):
                for name, value in measure(seed, scanner, arguments.still, folder).items():
                    columns[kind][name].append(value)
                    columns["all"][name].append(value)
            if (seed + 1 - arguments.first_seed) % 100 == 0 or seed == seeds[-1]:
                report(columns)


if __name__ == "__main__":
    main()
