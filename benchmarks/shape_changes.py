"""Time seeded changes of shape, as `plan` flies them, against the least that the limits allow.

python -m benchmarks.shape_changes [--changes 200] [--first-seed 5000] [--vehicle ideal]

The bound is a bottleneck assignment, found here with a dense matrix and SciPy. Seeds below 5,000
were used in development. The exit status is 1 if a target is missed.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from scipy.spatial.distance import cdist

import skeinway

TOTAL_TARGET, WORST_TARGET = 1.12, 1.3
WORDS = ["HELLO", "2027", "YES", "LOVE", "GO", "PEACE", "SKY", "WOW", "HAPPY", "OK"]
LIMITS = [
    {},
    {"separation": 2.5, "speed": 8, "climb": 2, "ascent": 4, "acceleration": 3},
    {"separation": 2, "speed": 6, "climb": 3, "acceleration": 3, "acceleration_z": 2},
    {"separation": 3, "speed": 10, "climb": 2.5, "ascent": 3, "acceleration": 5},
]
LOWEST = 10.0
"""Metres above the ground of the lowest slot."""


def draw_shape(rng):
    kinds = [
        {"text": str(rng.choice(WORDS))},
        {"text": str(rng.integers(10))},
        {"text": str(rng.integers(100))},
        {"shape": "sphere"},
        {"shape": "cube"},
        {"shape": "helix"},
        {"shape": "circle", "plane": str(rng.choice(["vertical", "horizontal"]))},
        {"shape": "grid", "plane": str(rng.choice(["vertical", "horizontal"]))},
    ]
    shape = kinds[rng.integers(len(kinds))]
    return shape | {"plane": "vertical"} if "text" in shape else shape


def draw_mission(seed, vehicle):
    """One change between two shapes. Text often stays text, and three centres in ten move."""
    rng = np.random.default_rng(seed)
    count = round(100 * 20 ** rng.random())
    first, second = draw_shape(rng), draw_shape(rng)
    stays_text = "text" in first and rng.random() < 0.5
    while second == first or (stays_text and "text" not in second):
        second = draw_shape(rng)
    shift = rng.uniform(-1, 1, 3) * (60, 60, 20) * (rng.random() < 0.3)
    limits = LIMITS[rng.integers(len(LIMITS))] | {"ceiling": 5000}

    def centred(height):
        centre = np.array([0.0, 0.0, height])
        return {
            "vehicle": vehicle,
            "limits": limits,
            "fleet": first | {"count": count, "at": centre.tolist()},
            "steps": [{"form": second | {"at": (centre + shift).tolist()}}],
        }

    return centred(LOWEST - min(slots[:, 2].min() for slots in ends_of(load(centred(0.0)))))


def ends_of(mission):
    (form,) = mission.steps
    return mission.at + mission.offsets, form.at + form.offsets


def rest_to_rest(distances, speed, acceleration):
    cruising = distances / speed + speed / acceleration
    return np.where(
        distances > speed**2 / acceleration, cruising, 2 * np.sqrt(distances / acceleration)
    )


def all_have_a_slot(is_allowed):
    """By a maximum flow from a source, through the drones and the slots, to a sink."""
    count = len(is_allowed)
    drones, slots = np.nonzero(is_allowed)
    each, source, sink = np.arange(count), 2 * count, 2 * count + 1
    tails = np.concatenate([np.full(count, source), drones, count + each]).astype(np.int32)
    heads = np.concatenate([each, count + slots, np.full(count, sink)]).astype(np.int32)
    graph = csr_array((np.ones(len(tails), np.int32), (tails, heads)), shape=(sink + 1,) * 2)
    return maximum_flow(graph, source, sink).flow_value == count


def bottleneck(starts, goals, limits):
    level, vertical = (
        min(limits.acceleration, part or np.inf)
        for part in (limits.acceleration_xy, limits.acceleration_z)
    )
    rises = goals[:, 2] - starts[:, 2, None]
    climbs = np.where(rises > 0, limits.ascent or limits.climb, limits.climb)
    times = np.maximum(
        rest_to_rest(cdist(starts[:, :2], goals[:, :2]), limits.speed, level),
        rest_to_rest(np.abs(rises), climbs, vertical),
    )
    values = np.unique(times)
    low, high = 0, len(values) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (
            (low, middle) if all_have_a_slot(times <= values[middle]) else (middle + 1, high)
        )
    return float(values[low])


def load(document):
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder) / "mission.json").write_text(json.dumps(document))
        return skeinway.load_mission(file)


def measure(seed, vehicle):
    """The seconds that a change takes, and its bound."""
    document = draw_mission(seed, vehicle)
    mission, started = load(document), time.process_time()
    result = skeinway.plan(mission)
    cpu, (step,) = time.process_time() - started, result.summary["steps"]
    bound = bottleneck(*ends_of(mission), mission.limits)
    assert abs(step["bound_s"] - bound) < 0.01, "The summary has another bound."
    first, second = (
        shape.get("text") or shape["shape"]
        for shape in (document["fleet"], document["steps"][0]["form"])
    )
    print(
        f"{seed}: {len(mission.offsets):4} drones, {first:>6} to {second:6} {step['end_s']:7.2f} s,"
        f" {step['end_s'] / bound:.3f} x {bound:6.2f} s, {step['method']}, {cpu:.2f} s of CPU",
        flush=True,
    )
    return step["end_s"], bound


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--changes", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=5000)
    parser.add_argument("--vehicle", default="ideal")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.changes)
    times, bounds = np.array([measure(seed, arguments.vehicle) for seed in seeds]).T
    total, ratios = times.sum() / bounds.sum(), times / bounds
    print(
        f"In all {total:.3f} x the bound (target {TOTAL_TARGET}). Mean {ratios.mean():.3f}, "
        f"median {np.median(ratios):.3f}, worst {ratios.max():.3f} (target {WORST_TARGET})."
    )
    return total > TOTAL_TARGET or ratios.max() > WORST_TARGET


if __name__ == "__main__":
    raise SystemExit(bool(main()))
