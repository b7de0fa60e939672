"""skeinway train."""

import math
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skeinway.core.errors import InputError

if TYPE_CHECKING:
    from skeinway.learning.training import Training

_RECIPE_HELP = (
    "With a mission: rndqn, ddqn, dqn or tuned. Without, on random worlds: learned (sized for a "
    "GPU) or learned-small."
)


class Device(StrEnum):
    CPU = "cpu"
    CUDA = "cuda"


def train(
    recipe: Annotated[str, typer.Option(metavar="NAME", help=_RECIPE_HELP)],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")
    ],
    mission: Annotated[
        Path | None, typer.Argument(help="The mission whose first fly step to train on.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Instead of the mission's, or 0.")
    ] = None,
    device: Annotated[Device, typer.Option(help="Where to train.")] = Device.CPU,
) -> None:
    """Train a policy, and write its weights and its learning curve."""
    from skeinway.cli.console import progress_bars
    from skeinway.learning.course import query_courses, random_courses
    from skeinway.learning.devices import find_device
    from skeinway.learning.recipes import recipe_named
    from skeinway.mission.agents import require_writable, save_training, train_agent

    chosen = recipe_named(recipe)
    if chosen.worlds and mission is not None:
        raise InputError(f"The recipe '{recipe}' trains on random worlds. Leave the mission out.")
    if not chosen.worlds and mission is None:
        raise InputError(f"The recipe '{recipe}' trains on a mission's world. Name a mission file.")
    require_writable(output)
    find_device(device)
    with progress_bars() as progress:
        if mission is None:
            seed = seed or 0
            courses = random_courses(chosen, seed, progress)
        else:
            from skeinway.mission.loading import load_mission
            from skeinway.mission.planning import training_query

            loaded = load_mission(mission)
            seed = loaded.seed if seed is None else seed
            courses = query_courses(chosen, *training_query(loaded), seed)
        training = train_agent(chosen, courses, seed, device, progress)
    written = save_training(training, chosen, seed, output)
    print(_describe(training, on_mission=mission is not None))
    print(f"Wrote {', '.join(map(str, written))}.")


def _describe(training: "Training", *, on_mission: bool) -> str:
    last, kept = training.curve[-1], training.kept
    lines = [
        f"Trained for {last.updates:,} updates and {last.moves:,} moves in {last.seconds:.0f} s.",
        f"The weights after {kept.updates:,} updates arrive on {kept.trial_arrival:.1%} of trials.",
    ]
    if on_mission and math.isfinite(kept.first_trial_length):
        lines.append(f"Their route for the mission is {kept.first_trial_length:.1f} cells long.")
    elif on_mission:
        lines.append("They do not reach the mission's goal. Try another seed or recipe.")
    return "\n".join(lines)
