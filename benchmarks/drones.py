"""The baseline of the PettingZoo environment: every drone flies the shipped policy.

    python -m benchmarks.drones [--mission FILE] [--drones 1,8,64,512] [--flights 2048]

Episodes are seeded from 0. A length is relative to that drone's lattice optimum with no others.
"""

import argparse
import time

import numpy as np

from benchmarks.policy import route_length
from skeinway.envs.parallel import DronesEnv, policy_actions
from skeinway.search.astar import astar


def fly_episode(env, seed):
    """A row for each drone: arrived, relative length, conflicts, steps and its share of seconds."""
    began = time.thread_time()
    observations, infos = env.reset(seed=seed)
    logs = {agent: [info] for agent, info in infos.items()}
    while env.agents:
        observations, *_, infos = env.step(policy_actions(observations, infos))
        for agent, info in infos.items():
            logs[agent].append(info)
    seconds, lattice = (time.thread_time() - began) / len(logs), env.problem.lattice
    for log in logs.values():
        points, ratio = [info["position"] for info in log], np.nan
        if arrived := log[-1]["is_success"]:
            best = astar(lattice, lattice.attach(points[0]), lattice.attach(points[-1]))
            ratio = route_length(points) / route_length(lattice.points(best))
        yield arrived, ratio, sum(info["conflict"] for info in log[1:]), len(log) - 1, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--mission", help="default: the RNDQN paper's ten boxes")
    parser.add_argument("--drones", default="1,8,64,512", help="default: %(default)s")
    parser.add_argument("--flights", type=int, default=2048, help="for each number of drones")
    options = parser.parse_args()
    print("| Drones | Arrival | Mean length | Conflicts in 100 flights | Drone steps a second |")
    print("|---" * 5 + "|")
    for drones in map(int, options.drones.split(",")):
        env, seeds = DronesEnv(options.mission, drones=drones), range(-(-options.flights // drones))
        rows = [row for seed in seeds for row in fly_episode(env, seed)]
        arrived, ratios, conflicts, steps, seconds = np.array(rows).T
        print(
            f"| {drones} | {arrived.mean():.2%} | {np.nanmean(ratios):.3f} | "
            f"{100 * conflicts.mean():.1f} | {steps.sum() / seconds.sum():,.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
