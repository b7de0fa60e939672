"""How soon a route is learned among the ten boxes, by skeinway and by three other libraries.

    python -m benchmarks.training [race] [alone] [finish] [updates] [steps] [--seeds 5]
    python -m benchmarks.training --run sbx --seed 100 --set gamma=0.9

race     CPU seconds until a policy arrives from 99% of 200 starts, at 1.15 times the optimum
alone    the race with no peers
finish   what a whole run of `tuned` ends at, and its time with JAX's cache empty and warm
updates  updates a second of one algorithm, here and in Tianshou
steps    steps a second of the vector environment

Each run has a process of its own, and only `finish` keeps JAX's compiled loops. Imports,
building the environment and judging are off the clock. The peers need skeinway[bench-training].
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from statistics import median

import gymnasium
import numpy as np

from skeinway.envs.base import RouteProblem
from skeinway.envs.registration import ROUTE
from skeinway.formats.training.recipes import parse_settings
from skeinway.learning.mdp.tasks import Purpose, connected_cells, query_tasks
from skeinway.learning.namespace import length
from skeinway.learning.network import best_action, q_values
from skeinway.learning.recipes import RNDQN, TUNED
from skeinway.search.astar import astar

ARRIVAL, STRETCH, STARTS = 0.99, 1.15, 200
JUDGED_EVERY = 100
"""Updates."""
LEAST_LAPS = 6
PEERS = ("stable-baselines3", "sbx", "tianshou")
SAME_ALGORITHM = replace(RNDQN, double=True, batch=128, target_period=500, target_rate=1.0)
"""Double, prioritised and noisy, with a move in each of 32 environments for every update."""


class Judge:
    """Flies a Q-function greedily from unseen starts, with illegal moves masked for everybody."""

    def __init__(self):
        self.problem = RouteProblem(None, TUNED, random_starts=False)
        lattice, tasks = self.problem.lattice, self.problem.tasks
        self.query = lattice, tasks.starts[0], tasks.goals[0]
        goal = lattice.index(tasks.goals[0])
        region = np.setdiff1d(connected_cells(lattice, goal), goal)
        starts = lattice.cells(np.random.default_rng(Purpose.BENCHMARK).choice(region, STARTS))
        self.tasks = tasks._replace(starts=starts.astype(np.int32))
        routes = (astar(lattice, start, tasks.goals[0]) for start in starts)
        self.optima = np.array([length(np.diff(route, axis=0)).sum() for route in routes])

    def __call__(self, values_of):
        """The share of routes that arrive, and their mean length relative to the optimum."""
        episodes, flown = self.problem.start(self.tasks, np.arange(STARTS)), np.zeros(STARTS)
        going, arrived = np.ones(STARTS, bool), np.zeros(STARTS, bool)
        while going.any():
            observation, before = self.problem.observe(self.tasks, episodes), episodes.state.cell
            actions = best_action(np.asarray(values_of(observation.features)), observation.legal)
            episodes, outcome = self.problem.move(self.tasks, episodes, observation, actions)
            flown += going * length(episodes.state.cell - before)
            arrived |= going & outcome.arrived
            going &= ~(outcome.terminated | outcome.truncated)
        stretch = (flown / self.optima)[arrived].mean() if arrived.any() else math.inf
        return {"arrival": arrived.mean(), "stretch": stretch}


def ours(judge, recipe, seed):
    """Like each peer, it gives a function that trains and calls `pause` every so many updates."""
    from skeinway.learning.dqn.trainer import Trainer

    stretches = JUDGED_EVERY // recipe.updates_per_stretch
    recipe = replace(recipe, stretches_per_round=stretches, rounds=recipe.updates // JUDGED_EVERY)
    split = query_tasks(recipe.mdp, *judge.query, seed)

    def learn(pause):
        trainer = Trainer(recipe, split, seed)
        while not trainer.is_finished:
            trainer.run_round()
            if pause(partial(q_values, recipe.design, trainer.policy.layers)):
                return

    return learn


def timed(learn, is_done):
    """The CPU seconds between pauses, until `is_done` of the Q-function and those seconds."""
    laps, began = [], time.process_time()

    def pause(values_of):
        nonlocal began
        laps.append(time.process_time() - began)
        done = is_done(values_of, laps)
        began = time.process_time()
        return done

    learn(pause)
    return laps


def race(judge, learn, limit):
    """Set-up, with any compiling, is what the first lap takes beyond the median of the later ones.

    A run that reaches the mark in fewer than `LEAST_LAPS` goes on, only to give that median.
    """
    scores = {}

    def is_done(values_of, laps):
        if not scores.get("won"):
            scores.update(judge(values_of), updates=len(laps) * JUDGED_EVERY, total=sum(laps))
            scores["won"] = bool(scores["arrival"] >= ARRIVAL and scores["stretch"] <= STRETCH)
        return len(laps) >= LEAST_LAPS and (scores["won"] or sum(laps) > limit)

    laps = timed(learn, is_done)
    return scores | {"setup": max(laps[0] - median(laps[1:]), 0)}


def update_rate(learn):
    laps = timed(learn, lambda _, laps: len(laps) > 5)
    return {"rate": JUDGED_EVERY / median(laps[1:])}


def finish(judge, seed):
    from skeinway.learning.dqn.trainer import train

    began = time.process_time()
    policy = train(TUNED, query_tasks(TUNED.mdp, *judge.query, seed), seed).policy
    total = time.process_time() - began
    return judge(partial(q_values, policy.design, policy.layers)) | {"total": total}


def run(name, seed, limit, settings):
    judge = Judge()
    if name == "finish":
        return finish(judge, seed)
    if name == "tuned":
        return race(judge, ours(judge, replace(TUNED, **settings), seed), limit)
    if name == "updates-skeinway":
        return update_rate(ours(judge, SAME_ALGORITHM, seed))
    from benchmarks import training_peers as peers

    if name == "updates-tianshou":
        return update_rate(peers.tianshou_like(SAME_ALGORITHM, seed, JUDGED_EVERY))
    return race(judge, peers.contestant(name, seed, JUDGED_EVERY, settings), limit)


def in_a_new_process(name, seed, limit, cache=None):
    """`cache` is a folder for JAX's compiled loops."""
    command = [sys.executable, "-m", "benchmarks.training", "--run", name, "--seed", str(seed)]
    one_thread = {"OMP_NUM_THREADS": "1", "PJRT_NPROC": "1"}
    caching = {"JAX_ENABLE_COMPILATION_CACHE": "false"}
    if cache:
        caching = {
            "JAX_COMPILATION_CACHE_DIR": cache,
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0.1",
        }
    environment = os.environ | one_thread | caching
    output = subprocess.check_output([*command, "--limit", str(limit)], env=environment)
    print(name, seed, output.decode().splitlines()[-1], file=sys.stderr, flush=True)
    return json.loads(output.splitlines()[-1])


def report_race(seeds, limit, peers=PEERS):
    """A run that misses the mark counts with the time at which it was stopped."""
    runs = {name: [] for name in ("tuned", *peers)}
    for seed in seeds:
        for name, results in runs.items():
            results.append(in_a_new_process(name, seed, limit))
    print("| Library | Seeds that get there | Updates | Learning, s | With set-up, s |")
    print("|---|---|---|---|---|")
    for name, results in runs.items():
        learning = [result["total"] - result["setup"] for result in results]
        print(
            f"| {name} | {sum(result['won'] for result in results)} of {len(results)} "
            f"| {median(result['updates'] for result in results):,.0f} "
            f"| {spread(learning, 2)} | {spread([result['total'] for result in results])} |"
        )


def report_finish(seeds, limit):
    """The first run fills JAX's cache, and the others are warm."""
    with tempfile.TemporaryDirectory() as cache:
        first, *results = (in_a_new_process("finish", seed, limit, cache) for seed in (0, *seeds))
    print(f"tuned, first run: {first['total']:.1f}")
    for key, digits in (("arrival", 3), ("stretch", 3), ("total", 1)):
        print(f"tuned, {key}: {spread([result[key] for result in results], digits)}")


def report_updates(seeds, limit):
    for name in ("updates-skeinway", "updates-tianshou"):
        rates = [in_a_new_process(name, seed, limit)["rate"] for seed in seeds]
        print(f"{name}: {spread(rates, 0)} a second")


def report_steps(seeds, _):
    for count in (64, 1024, 4096):
        env = gymnasium.make_vec(ROUTE, count)
        rates = [step_rate(env, seed) / 1e6 for seed in seeds]
        print(f"{count} environments: {spread(rates, 2)} million steps a second")


def step_rate(env, seed, steps=500):
    """With random actions, and with the steps that only restart an episode left uncounted."""
    actions = np.random.default_rng(seed).integers(26, size=(steps, env.num_envs))
    env.reset(seed=seed)
    env.step(actions[0])
    began, moves = time.process_time(), actions.size
    for batch in actions:
        _, _, terminated, truncated, _ = env.step(batch)
        moves -= np.count_nonzero(terminated | truncated)
    return moves / (time.process_time() - began)


def spread(values, digits=1):
    return f"{median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


REPORTS = {
    "race": report_race,
    "alone": partial(report_race, peers=()),
    "finish": report_finish,
    "updates": report_updates,
    "steps": report_steps,
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=["race", "finish", "updates", "steps"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--limit", type=float, default=60, help="CPU seconds for a run of the race")
    parser.add_argument(
        "--run", choices=["tuned", *PEERS, "finish", "updates-skeinway", "updates-tianshou"]
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--set", action="append", default=[], metavar="FIELD=VALUE")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(REPORTS):
        parser.error(f"unknown parts: {', '.join(unknown)}")
    if options.run:
        print(
            json.dumps(run(options.run, options.seed, options.limit, parse_settings(options.set)))
        )
        return
    for part in options.parts:
        REPORTS[part](range(options.seeds), options.limit)


if __name__ == "__main__":
    main()
