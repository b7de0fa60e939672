"""skeinway study."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from skeinway.cli.train import Device


class Study(StrEnum):
    RNDQN = "rndqn"
    FORMATION = "formation"


_SEEDS = {Study.RNDQN: 30, Study.FORMATION: 5}
_QUICK_SEEDS = 2
_GPU_WORKERS = 2
_WORKERS_HELP = "How many local processes. By default one for each core; with --device cuda, 2."
_SEEDS_HELP = "How many seeds. By default 30 for rndqn and 5 for formation; with --quick, 2."
_QUICK_HELP = "Fewer seeds; for rndqn also no random scenes and no ablations."


def study(
    name: Annotated[Study, typer.Argument(metavar="NAME", help="The paper: rndqn or formation.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")
    ],
    seeds: Annotated[int | None, typer.Option(min=1, metavar="N", help=_SEEDS_HELP)] = None,
    quick: Annotated[bool, typer.Option("--quick", help=_QUICK_HELP)] = False,
    device: Annotated[Device, typer.Option(help="Where to train the agents.")] = Device.CPU,
    workers: Annotated[int | None, typer.Option(min=1, metavar="N", help=_WORKERS_HELP)] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="A Dask scheduler, instead of this machine's cores."),
    ] = None,
) -> None:
    """Rerun a paper's experiments, and set its figures beside ours.

    Finished runs are kept in the folder, so a study that was stopped goes on where it was.
    """
    from skeinway.cli.console import progress_bars
    from skeinway.studies.executors import open_executor
    from skeinway.studies.formation import formation_study
    from skeinway.studies.rndqn import rndqn_study
    from skeinway.studies.runs import Runner
    from skeinway.studies.saving import PAGE, save_findings

    seeds = seeds or (_QUICK_SEEDS if quick else _SEEDS[name])
    if device is Device.CUDA and scheduler is None:
        workers = workers or _GPU_WORKERS
    with open_executor(scheduler, workers) as executor, progress_bars() as progress:
        runner = Runner(output / "runs", executor, progress)
        if name is Study.RNDQN:
            findings = rndqn_study(runner, seeds, quick=quick, device=device.value)
        else:
            findings = formation_study(runner, seeds, device=device.value)
    save_findings(findings, output)
    for words, paper, ours, verdict in findings.claims.text():
        print(f"{words}: paper {paper}, ours {ours}; {verdict}.")
    print(f"Wrote {output / PAGE}, with its tables and plots beside it.")
