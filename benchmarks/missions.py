"""Time missions through the command, and stage by stage through the Python API.

    python -m benchmarks.missions MISSION... [--planner NAME] [--cold]

Each mission is run with its own planner and an empty cache of trained agents, unless a planner is
named. With --cold, the kernels are compiled afresh too.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import skeinway
from skeinway.core.cache import cache_folder


def command(arguments, cache):
    """Wall seconds, peak megabytes and standard output of one run of the command."""
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "skeinway", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"SKEINWAY_CACHE": str(cache)},
    ) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - started, usage.ru_maxrss / 1024, output


class Stopwatch:
    """A progress callback that charges the time between calls to the innermost open stage."""

    def __init__(self):
        self.seconds, self._open, self._last = Counter(), ["Other"], time.perf_counter()

    def __call__(self, stage, done):
        now = time.perf_counter()
        self.seconds[self._open[-1]] += now - self._last
        self._last = now
        self._open = [name for name in self._open if name != stage] + [stage] * (done < 1)


def stages(path, planner, folder):
    watch = Stopwatch()
    watch("Loading", 0)
    mission = skeinway.load_mission(path)
    mission.world.distances([0, 0, 0])
    watch("Loading", 1)
    result = skeinway.plan(mission, planner=planner, progress=watch)
    watch("Saving", 0)
    result.save(folder)
    watch("Saving", 1)
    return watch.seconds


def measure(path, planner, cold):
    with tempfile.TemporaryDirectory() as scratch:
        cache, folder = Path(scratch, "cache"), Path(scratch, "out")
        stages(path, planner, folder)  # This fills the caches.
        if not cold:
            shutil.copytree(cache_folder("kernels"), cache / "kernels")
        options = ["--planner", planner] if planner else []
        seconds, megabytes, output = command(
            ["plan", path, "-o", folder, "--json", *options], cache
        )
        print(f"{path.name}: {seconds:.2f} s and {megabytes:.0f} MB from the shell")
        summary = json.loads(output)
        print(f"  verified: {summary['verified']}; legs: {summary['legs']}")
        warm = stages(path, planner, Path(scratch, "again"))
        print("  warm:", ", ".join(f"{name} {value:.3f} s" for name, value in warm.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("missions", nargs="+", type=Path)
    parser.add_argument("--planner")
    parser.add_argument("--cold", action="store_true")
    arguments = parser.parse_args()
    print(f"--help: {min(command(['--help'], cache_folder(''))[0] for _ in range(3)):.2f} s")
    for path in arguments.missions:
        measure(path, arguments.planner, arguments.cold)


if __name__ == "__main__":
    main()
