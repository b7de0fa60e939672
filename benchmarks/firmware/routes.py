"""Exported routes, flown in AUTO on ArduCopter's simulator.

    python -m benchmarks.firmware.routes ARDUCOPTER [--seeds 1000 1025]

Each seed is a mission from the ground among towers, walls and low blocks, with goals close to
them. It is planned for the default vehicle, exported as `wpl` and flown. The judge shares nothing
with the check: it projects the true path with PROJ and measures it with Shapely. The exit status is
1 unless every route keeps 97% of the clearance within 1.2 times its planned duration.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyproj
import shapely
import shapely.affinity

import skeinway
from benchmarks.firmware.auto import fly_waypoints

LEAST_CLEARANCE, MOST_TIME = 0.97, 1.2
_SITE = 160.0, 110.0


def random_mission(seed):
    """A mission, and its obstacles as footprints with their heights."""
    rng = np.random.default_rng(seed)
    clearance = float(rng.choice([1.0, 2.0, 2.0, 3.0]))
    blocks = []
    for _ in range(rng.integers(8, 22)):
        width, depth = rng.uniform(1, 22), rng.choice([0.4, rng.uniform(1, 22)])
        outline = shapely.affinity.rotate(shapely.box(0, 0, width, depth), rng.uniform(0, 180))
        outline = shapely.affinity.translate(outline, *rng.uniform((10, 0), _SITE))
        blocks.append((outline, float(rng.choice([rng.uniform(5, 25), 150.0, 150.0]))))
    built = shapely.union_all([outline for outline, _ in blocks])

    def free_spot(west, east, is_close):
        while True:
            spot = rng.uniform((west, 0), (east, _SITE[1])).round(2)
            room = built.distance(shapely.Point(spot)) - clearance
            if room > 0.7 and (room < 1.5 or not is_close):
                return spot.tolist()

    steps = [{"takeoff": {"height": round(rng.uniform(4, 20), 1)}}]
    for goal in range(rng.integers(1, 4)):
        spot = free_spot(*((90, 160), (0, 70))[goal % 2], is_close=rng.random() < 0.5)
        steps.append({"fly": {"to": [*spot, round(rng.uniform(4, 25), 1)]}})
        steps += [{"hold": {"seconds": int(rng.integers(1, 6))}}] * (rng.random() < 0.25)
    prisms = [
        {"prism": {"outline": list(map(list, o.exterior.coords))[:-1], "bottom": 0, "top": top}}
        for o, top in blocks
    ]
    world = {
        "origin": {"lat": round(rng.uniform(-60, 60), 5), "lon": round(rng.uniform(-179, 179), 5)},
        "bounds": [[-20, -20, 0], [_SITE[0] + 20, _SITE[1] + 20, 40]],
        "obstacles": prisms,
    }
    mission = {
        "world": world,
        "limits": {"clearance": clearance, "speed": float(rng.choice([3, 5, 8, 8]))},
        "fleet": {"at": [*free_spot(0, 20, is_close=False), 0]},
        "steps": [*steps, {"land": {"pads": "here"}}],
    }
    return mission, blocks


def least_clearance(flown, origin, blocks):
    plane = pyproj.Proj(proj="aeqd", lat_0=origin["lat"], lon_0=origin["lon"], ellps="WGS84")
    times = np.arange(flown.seconds[0], flown.seconds[-1], 0.01)
    x, y, z = (
        np.interp(times, flown.seconds, each)
        for each in (*plane(flown.lon, flown.lat), flown.height)
    )
    spots = shapely.points(x, y)
    return min(np.hypot(o.distance(spots), (z - top).clip(0)).min() for o, top in blocks)


def plan_and_export(mission):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "route.json")).write_text(json.dumps(mission))
        result = skeinway.plan(path)
    return result.flight.duration, result.with_exports(["wpl"]).exports["wpl"]["flight.waypoints"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="ArduCopter built for its simulator")
    parser.add_argument("--seeds", type=int, nargs=2, default=(1000, 1025), metavar=("FROM", "TO"))
    options = parser.parse_args()
    print("| Seed | Items | Limit, m | Kept, m | Planned, s | Flown, s |\n" + "|---" * 6)
    kept, times, refused = [], [], 0
    for seed in range(*options.seeds):
        mission, blocks = random_mission(seed)
        try:
            planned, wpl = plan_and_export(mission)
        except skeinway.SkeinwayError as error:
            print(f"| {seed} | Refused: {error} |")
            refused += 1
            continue
        flown, limit = fly_waypoints(options.program, wpl), mission["limits"]["clearance"]
        least = least_clearance(flown, mission["world"]["origin"], blocks)
        kept.append(least / limit)
        times.append(flown.seconds[-1] / planned)
        figures = f"{limit:g} | {least:.2f} | {planned:.1f} | {flown.seconds[-1]:.1f}"
        print(f"| {seed} | {len(wpl.splitlines()) - 2} | {figures} |", flush=True)
    print(f"\n{len(kept)} flown, {refused} refused. Least clearance: {min(kept):.1%} of the limit.")
    print(f"Time over that planned: median {np.median(times):.2f}, greatest {max(times):.2f}.")
    sys.exit(bool(refused or min(kept) < LEAST_CLEARANCE or max(times) > MOST_TIME))


if __name__ == "__main__":
    main()
