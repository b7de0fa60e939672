"""skeinway train."""

import math
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from skeinway.learning.dqn.trainer import Training

_RECIPE_HELP = (
    "With a mission: rndqn, ddqn, dqn or tuned. Without, on random worlds: learned (sized for a "
    "GPU) or learned-small. Or a recipe file."
)


class Device(StrEnum):
    CPU = "cpu"
    CUDA = "cuda"


def train(
    recipe: Annotated[str, typer.Option(metavar="NAME|FILE", help=_RECIPE_HELP)],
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
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="FIELD=VALUE",
            help="Change a field of the recipe, as in discount=0.95 or 'hidden=[64,64]'.",
        ),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the folder's checkpoint, if it has one.")
    ] = False,
    tensorboard: Annotated[
        bool, typer.Option("--tensorboard", help="Also log the curve for TensorBoard.")
    ] = False,
) -> None:
    """Train a policy, and write its weights and its learning curve."""
    from skeinway.cli.console import progress_bars
    from skeinway.formats.training.recipes import load_recipe, parse_settings
    from skeinway.planning import train as experiments

    chosen = load_recipe(recipe, **parse_settings(settings or ()))
    if resume and not os.path.lexists(output / experiments.CHECKPOINT):
        print(f"'{output}' holds no checkpoint, so this is a new run.", file=sys.stderr)
    with progress_bars() as progress:
        training = experiments.train(
            mission,
            chosen,
            output,
            seed=seed,
            device=device,
            resume=resume,
            tensorboard=tensorboard,
            progress=progress,
        )
    print(_describe(training, on_mission=mission is not None))
    print(f"Wrote {output / experiments.WEIGHTS}, {output / experiments.CURVE}.")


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
