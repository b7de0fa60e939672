"""Plan seeded missions, and judge what is written and what is refused.

    python -m tests.campaign LOG [--missions 2000] [--first-seed 4000] [--seed N]... [--train]

LOG gains a line for each mission, and a run goes on from what it holds. `--seed` runs one again
and keeps its files beside the log. The exit status is 1 if there is a fault.
Seeds below 4,000 were used in development.
"""

import argparse
import json
import tempfile
import time
import traceback
from collections import Counter, defaultdict
from dataclasses import asdict
from pathlib import Path

from tests.campaign import census
from tests.campaign.trial import Trial, run


def record(seed, folder, trains):
    started = time.process_time()
    try:
        trial = run(seed, folder, trains=trains)
    except Exception:
        trial = Trial(seed, outcome="crashed", faults=[traceback.format_exc(limit=-4)])
    return asdict(trial) | {"seconds": round(time.process_time() - started, 3)}


def report(records):
    counts, verified = defaultdict(Counter), defaultdict(Counter)
    for each in records:
        for heading, names in (each["tags"] | {"outcome": [each["outcome"]]}).items():
            counts[heading].update(names)
            verified[heading].update(names * (each["outcome"] == "verified"))
        for kind in ("faults", "shortfalls"):
            for message in each[kind]:
                print(f"seed {each['seed']}, {kind[:-1]}: {message}")
    print("\nMissions, and in brackets the verified ones where they are fewer")
    for heading, names in counts.items():
        entries = (
            f"{name} {count}"
            + f" ({verified[heading][name]})" * (0 < verified[heading][name] < count)
            for name, count in sorted(names.items())
        )
        print(f"{heading}: {', '.join(entries)}")
    print(f"keys never used: {', '.join(sorted(census.offered() - set(counts['key'])))}")
    faults, seconds = (sum(map(key, records)) for key in (_faults, lambda each: each["seconds"]))
    print(f"{len(records)} missions, {faults} faults, {seconds:.0f} s of CPU")
    return faults


def _faults(each):
    return len(each["faults"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--missions", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=4000)
    parser.add_argument("--seed", type=int, action="append")
    parser.add_argument("--train", action="store_true", help="not the shipped weights")
    arguments = parser.parse_args()
    if arguments.seed:
        folders = {seed: arguments.log.with_name(f"seed-{seed}") for seed in arguments.seed}
        for folder in folders.values():
            folder.mkdir(exist_ok=True)
        return report([record(*each, arguments.train) for each in folders.items()])
    with arguments.log.open("a+") as log:
        log.seek(0)
        records = {each["seed"]: each for each in map(json.loads, log)}
        for seed in range(arguments.first_seed, arguments.first_seed + arguments.missions):
            if seed not in records:
                with tempfile.TemporaryDirectory() as folder:
                    records[seed] = record(seed, Path(folder), arguments.train)
                print(json.dumps(records[seed]), file=log, flush=True)
    return report(list(records.values()))


if __name__ == "__main__":
    raise SystemExit(bool(main()))
