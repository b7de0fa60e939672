"""Seeded missions, planned by skeinway and flown on Skybrush's firmware.

    python -m benchmarks.firmware.shows PATH/TO/arducopter [--first 1000] [--missions 40]

The judge is the true path in the simulator's log, against the geometry from which the mission was
written. Small fleets fly whole. Of a large one, those fly that are predicted nearest.
"""

import argparse
import itertools
import json
import math
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

import skeinway
from benchmarks.firmware.show_flight import fly_drone
from benchmarks.firmware.show_missions import KINDS, Site, write_mission
from benchmarks.firmware.simulator import TUNINGS
from skeinway.verify.tracking.prediction import predict

KEPT = 0.97
"""The share of the clearance and of the separation that true paths must keep."""
MOST_FLOWN = 4
STEP = 0.05
MIN_ALTITUDE, PAD_SEPARATION = 2.5, 1.0


def separations(site: Site, one, other):
    """Distances over time as a share of the separation, or of the pads' while either is low."""
    offsets = one - other
    aloft = np.linalg.norm(offsets, axis=-1) / site.separation
    is_low = np.minimum(site.altitudes(one), site.altitudes(other)) < MIN_ALTITUDE
    sideways = np.linalg.norm(offsets[..., :2], axis=-1) / PAD_SEPARATION
    return np.where(is_low, np.maximum(aloft, sideways), aloft)


def nearest_drones(site, paths):
    """The drones to fly, of predicted paths, (time, drone, 3)."""
    if paths.shape[1] <= MOST_FLOWN:
        return list(range(paths.shape[1]))
    least = {}
    for places in paths[::4]:
        pairs = cKDTree(places).query_pairs(1.5 * site.separation, output_type="ndarray")
        is_aloft = (site.altitudes(places)[pairs] >= MIN_ALTITUDE).all(axis=1)
        for pair in pairs[is_aloft].tolist():
            share = math.dist(*places[pair]) / site.separation
            least[tuple(pair)] = min(share, least.get(tuple(pair), np.inf))
    pairs = sorted(least, key=least.get)[:2]
    by_obstacle = [int(site.distances(paths).min(axis=0).argmin())] * bool(site.obstacles)
    return list(dict.fromkeys([*itertools.chain(*pairs), *by_obstacle]))


def fly_mission(program, tuning, seed):
    """One row of figures. The mission flies on `tuning`, or else on its own."""
    with tempfile.TemporaryDirectory() as folder:
        site = write_mission(seed, Path(folder))
        mission = skeinway.load_mission(site.file)
    result = skeinway.plan(mission)
    flight, tuning = mission.world.placed(result.flight), tuning or mission.vehicle.name
    prediction = predict(flight, skeinway.load_vehicle(tuning), np.zeros((2, flight.drones)))
    times = np.arange(0.0, prediction.duration + 2.0, STEP)
    predicted = prediction.flight.positions(times)
    paths, late, errors, excesses = [], [], [], []
    for drone in nearest_drones(site, predicted):
        flown = fly_drone(program, result.archives[0], drone, TUNINGS[tuning], flight.duration)
        true = flown.local(site.lat, site.lon)
        true[:, 2] += site.ground(true[0])
        paths.append(np.column_stack([np.interp(times, flown.times, axis) for axis in true.T]))
        late.append(abs(flown.takeoff - prediction.takeoffs[drone]))
        error = np.linalg.norm(paths[-1] - predicted[:, drone], axis=1)
        bound = [prediction.off_position.at(drone, time) for time in times]
        is_aloft = site.altitudes(predicted[:, drone]) > 0.5
        errors.append(error[is_aloft])
        excesses.append((error - bound)[is_aloft].max())
    pairs = itertools.combinations(paths, 2)
    errors = np.concatenate(errors)
    return {
        "seed": seed,
        "kind": site.kind,
        "tuning": tuning,
        "lat": round(site.lat),
        "drones": flight.drones,
        "flown": len(paths),
        "seconds": flight.duration,
        "clearance": float(site.distances(np.array(paths)).min() / site.clearance),
        "separation": float(min((separations(site, *two).min() for two in pairs), default=np.inf)),
        "takeoff_s": float(max(late)),
        "rms_m": float(np.sqrt(np.mean(errors**2))),
        "worst_m": float(errors.max()),
        "past_margin_m": float(max(excesses)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("program", type=Path, help="the firmware's simulator")
    parser.add_argument("--first", type=int, default=1000, help="the first seed")
    parser.add_argument("--missions", type=int, default=8 * len(KINDS))
    parser.add_argument("--tuning", choices=TUNINGS, help="fly every mission on this one")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    seeds, rows = range(options.first, options.first + options.missions), []
    with ProcessPoolExecutor(options.jobs) as pool:
        for row in pool.map(partial(fly_mission, options.program, options.tuning), seeds):
            rows.append(row)
            shown = {k: round(v, 3) if isinstance(v, float) else v for k, v in row.items()}
            print(json.dumps(shown), flush=True)
    column = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    kept = np.minimum(column["clearance"], column["separation"]) >= KEPT
    print(
        f"{(kept & (column['takeoff_s'] <= 1)).sum()} of {len(rows)} missions pass, in "
        f"{column['flown'].sum()} flights. Least share of the clearance "
        f"{column['clearance'].min():.3f}, and of the separation {column['separation'].min():.3f}. "
        f"Take-off within {column['takeoff_s'].max():.2f} s. The model's error is "
        f"{np.sqrt(np.mean(column['rms_m'] ** 2)):.3f} m rms, {column['worst_m'].max():.2f} m at "
        f"worst, and at most {column['past_margin_m'].max():.2f} m past its margin."
    )


if __name__ == "__main__":
    main()
