"""How far ArduCopter's true path lies from the paths that the check predicts for a mission.

    python -m benchmarks.firmware.corners ARDUCOPTER [--seeds 200 224] [--record FOLDER]

The missions are random, as a person might draw them: legs of 2 to 80 m, any turn, climbs, holds
and changes of speed. Every fourth also has splines, a circle, a loiter to a height and a return.
"""

import argparse
from pathlib import Path

import numpy as np
import pyproj
from scipy.spatial import KDTree

from benchmarks.firmware.auto import fly_waypoints
from skeinway.core.flights.flight import Location
from skeinway.core.flights.mavlink import Autopilot
from skeinway.core.polylines import subdivided
from skeinway.core.vehicle import VEHICLES
from skeinway.formats.flights.routes.wpl import decode_wpl
from skeinway.verify.waypoints.prediction import Role, predict_mission
from skeinway.world.ground.terrain import FLAT


def random_mission(seed):
    """The text of a waypoint file, its home, and the name of the vehicle that flies it."""
    rng = np.random.default_rng(seed)
    home = Location(round(rng.uniform(-60, 60), 6), round(rng.uniform(-179, 179), 6))
    plane = pyproj.Proj(proj="aeqd", lat_0=home.lat, lon_0=home.lon, ellps="WGS84")
    place, heading = np.array([0.0, 0.0, rng.uniform(5, 25)]), rng.uniform(0, 360)
    rows = [(0, 16, 0, 0, 0, 0, home.lat, home.lon, 100), (3, 22, 0, 0, 0, 0, 0, 0, place[2])]
    has_curves = seed % 4 == 3
    for leg in range(12):
        if leg == 0 or rng.random() < 0.15:
            rows.append((2, 178, 1, rng.choice([2, 3, 5, 8, 8, 10, 12]), -1, 0, 0, 0, 0))
        heading += rng.choice([-1, 1]) * rng.choice([rng.uniform(0, 45), rng.uniform(0, 180)])
        length = rng.choice([rng.uniform(2, 20), rng.uniform(20, 80)])
        place[:2] += length * np.array([np.cos(np.radians(heading)), np.sin(np.radians(heading))])
        place[2] = np.clip(place[2] + (rng.random() < 0.4) * rng.uniform(-10, 10), 5, 50)
        command = {2: 82, 3: 82, 4: 82, 7: 18, 10: 31}.get(leg, 16) if has_curves else 16
        first, third = (rng.random() < 0.2) * rng.integers(1, 4), 0
        if command == 18:
            first, third = rng.choice([0.5, 1, 2]), rng.choice([-1, 1]) * rng.integers(3, 30)
        lon, lat = plane(*place[:2], inverse=True)
        rows.append((3, command, first, 0, third, 0, round(lat, 7), round(lon, 7), place[2]))
    rows.append((3, 20 if has_curves else 21, 0, 0, 0, 0, 0, 0, 0))
    lines = ("\t".join(f"{v:.10g}" for v in (n, n == 0, *row, 1)) for n, row in enumerate(rows))
    vehicle = "show-drone" if seed % 3 == 2 else "arducopter"
    return "\n".join(["QGC WPL 110", *lines, ""]).encode(), home, vehicle


def true_path(flown, home):
    plane = pyproj.Proj(proj="aeqd", lat_0=home.lat, lon_0=home.lon, ellps="WGS84")
    return np.column_stack([*plane(flown.lon, flown.lat), flown.height])


def overstated_clearance(wpl, vehicle, points, roles=tuple(Role)):
    """The most by which the paths keep further than the true path from a point 1 m beside it.

    The first figure is without their margins. The second is with them, and must be below 0.
    """
    mission = decode_wpl(wpl)._replace(autopilot=Autopilot.ARDUCOPTER)
    paths = predict_mission(mission, Location(*mission.home[:2]), FLAT, VEHICLES[vehicle], 1).paths
    paths = [path for path in paths if path.role in roles]
    directions = np.random.default_rng(0).normal(size=(len(points), 24, 3))
    probes = points[:, None] + directions / np.linalg.norm(directions, axis=2, keepdims=True)
    probes = probes[probes[..., 2] > 0]

    def gaps_from(line):
        return KDTree(subdivided(line[:, :3], 0.05)).query(probes, distance_upper_bound=9)[0]

    gaps = np.array([gaps_from(path.rows) for path in paths]) - gaps_from(points)
    return gaps.min(axis=0).max(), (gaps - [[path.error] for path in paths]).min(axis=0).max()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="ArduCopter built for its simulator")
    parser.add_argument("--seeds", type=int, nargs=2, default=(200, 224), metavar=("FROM", "TO"))
    parser.add_argument("--record", type=Path, help="keep each file and its true path here")
    options = parser.parse_args()
    print("| Seed | Vehicle | Curves | Overstated, m | With the margin, m |\n" + "|---" * 5)
    for seed in range(*options.seeds):
        wpl, home, vehicle = random_mission(seed)
        points = true_path(fly_waypoints(options.program, wpl, vehicle), home)
        if options.record:
            millimetres = np.rint(1000 * points[::2]).astype(np.int32)
            np.savez_compressed(
                options.record / f"route_{seed}.npz", wpl=wpl, vehicle=vehicle, path_mm=millimetres
            )
        off, past = overstated_clearance(wpl, vehicle, points)
        print(f"| {seed} | {vehicle} | {seed % 4 == 3} | {off:.3f} | {past:.3f} |", flush=True)


if __name__ == "__main__":
    main()
