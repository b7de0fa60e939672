"""The runs that train agents and fly them, with no search to help."""

import os
import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import jax

from skeinway.learning.dqn.devices import find_device
from skeinway.learning.dqn.multi_seed import train_seeds
from skeinway.learning.dqn.trainer import Round, Training, train
from skeinway.learning.inference.policy import Policy, roll_out
from skeinway.learning.mdp.tasks import query_tasks
from skeinway.learning.recipes import Recipe
from skeinway.policies.jax_cache import keep_compiled_loops
from skeinway.routing.planners import training_problem
from skeinway.search.multiresolution import LatticeRoute
from skeinway.studies.runs import Record, Runner
from skeinway.studies.scenes import PaperScene

SEEDS_A_BATCH = 30
"""The most seeds that train together on a GPU."""

_Key = TypeVar("_Key")


def agent_records(
    runner: Runner, agents: Mapping[_Key, tuple[Recipe, Sequence[PaperScene]]], device: str
) -> dict[tuple[_Key, int], Record]:
    """The record of each agent and seed. An agent is a recipe, and the scene of each seed from 0.

    On a CPU a run is one seed, and on a GPU a batch of seeds.
    """
    size = 1 if device == "cpu" else SEEDS_A_BATCH
    runs = {
        (key, first): partial(agents_run, scenes[first : first + size], recipe, first, device)
        for key, (recipe, scenes) in agents.items()
        for first in range(0, len(scenes), size)
    }
    return {
        (key, seed): record
        for (key, first), run in runner.results(runs, "Training").items()
        for seed, record in enumerate(run["agents"], first)
    }


def trained_on(records: Mapping[Any, Record]) -> str:
    """The devices that trained the agents among some records, in words."""
    return "; ".join(sorted({r["device"] for r in records.values() if "device" in r}))


def agents_run(
    scenes: Sequence[PaperScene], recipe: Recipe, first_seed: int, device: str
) -> Record:
    """An agent for each scene, with seeds that count up. They share the seconds of training."""
    # JAX would take three quarters of a GPU's memory, and leave the other workers none.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    hardware = f"{find_device(device).device_kind.replace('cpu', 'CPU')}, JAX {jax.__version__}"
    seeds = range(first_seed, first_seed + len(scenes))
    splits = [
        query_tasks(recipe.mdp, *training_problem(scene.query()), seed)
        for scene, seed in zip(scenes, seeds, strict=True)
    ]
    keep_compiled_loops()
    clock = time.process_time if device == "cpu" else time.perf_counter
    began = clock()
    if device == "cpu":
        trainings = list(map(partial(train, recipe), splits, seeds))
    else:
        trainings = train_seeds(recipe, splits, seeds, device)
    shared = {"device": hardware, "training_seconds": (clock() - began) / len(scenes)}
    return {"agents": [shared | _flown(*pair) for pair in zip(scenes, trainings, strict=True)]}


def _flown(scene: PaperScene, training: Training) -> Record:
    """The raw routes of the kept and of the final weights, and the learning curve.

    A route is None where the network does not arrive.
    """
    query = scene.query()
    lattice, start, goal = training_problem(query)

    def fly(policy: Policy) -> Any:
        cells, arrived = roll_out(policy, lattice, start, goal)
        points = LatticeRoute(lattice, cells).points(query.start, query.goal)
        return points.tolist() if arrived else None

    final_route = fly(training.final)  # First, so that loading kernels is not timed.
    began = time.process_time()
    route = fly(training.policy)
    return {
        "route": route,
        "route_seconds": time.process_time() - began,
        "final_route": final_route,
        "curve": dict(zip(Round._fields, zip(*training.curve, strict=True), strict=True)),
    }
