"""What a real vehicle costs: time in the air, and the share of planning that predicts its flight.

    python -m benchmarks.vehicles MISSION... [--vehicles ideal show-drone arducopter]

The time in the air runs from the first lift-off to the last touchdown, the firmware's own included.
"""

import argparse
import time
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import numpy as np

import skeinway
from skeinway.verify.tracking.prediction import predict

CHECK = import_module("skeinway.verify.check")


def seconds_in_the_air(result):
    """A flight that starts and ends in the air counts for as long as its curves."""
    flight, vehicle = result.flight, result.mission.vehicle
    if vehicle.is_ideal or not result.launchable:
        return flight.duration
    prediction = predict(flight, vehicle, np.zeros((2, flight.drones)))
    return prediction.duration - prediction.takeoffs.min() - vehicle.spool_time


def timed_plan(mission):
    """The result, the wall time of planning, and that of each prediction with its check."""
    predictions, check_tracking = [], CHECK.check_tracking

    def timed(*arguments):
        start = time.perf_counter()
        found = check_tracking(*arguments)
        predictions.append(time.perf_counter() - start)
        return found

    with patch.object(CHECK, "check_tracking", timed):
        start = time.perf_counter()
        return skeinway.plan(mission), time.perf_counter() - start, predictions


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("missions", nargs="+", type=Path)
    parser.add_argument("--vehicles", nargs="+", default=["ideal", "show-drone", "arducopter"])
    options = parser.parse_args()
    skeinway.plan(Path(__file__).parents[1] / "examples/formation.yaml")  # Loads the kernels.
    print("| Mission | Vehicle | In the air, s | Ratio | Planning, s | Predictions | Which add |")
    print("|---" * 7 + "|")
    for file in options.missions:
        mission, first = skeinway.load_mission(file), None
        for vehicle in options.vehicles:
            result, seconds, predictions = timed_plan(replace(mission, vehicle=vehicle))
            aloft = seconds_in_the_air(result)
            first, added = first or aloft, sum(predictions) / (seconds - sum(predictions))
            figures = f"{aloft:.1f} | {aloft / first:.2f} | {seconds:.1f} | {len(predictions)}"
            print(f"| {file.stem} | {vehicle} | {figures} | {added:.0%} |", flush=True)


if __name__ == "__main__":
    main()
