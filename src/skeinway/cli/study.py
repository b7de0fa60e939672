"""skeinway study."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skeinway.cli.train import Device
from skeinway.core.errors import InputError

if TYPE_CHECKING:
    from skeinway.studies.navigation.tasks import Region


class Study(StrEnum):
    RNDQN = "rndqn"
    FORMATION = "formation"
    NAVIGATION = "navigation"


_SEEDS = {Study.RNDQN: 30, Study.FORMATION: 5}
_QUICK_SEEDS = 2
_GPU_WORKERS = 2
_WORKERS_HELP = "How many local processes. By default one for each core; with --device cuda, 2."
_SEEDS_HELP = "How many seeds. By default 30 for rndqn and 5 for formation; with --quick, 2."
_ABLATION_HELP = "For rndqn: how many of the seeds each ablation gets. By default 5."
_QUICK_HELP = "Fewer seeds or queries; for rndqn also no random scenes and no ablations."
_QUERIES_HELP = "For navigation: how many in each set. By default 2,000; with --quick, 20."
_SET_HELP = "For navigation: clutter, walls, city, moving or a map's name. By default, all."
_MAP_HELP = "For navigation: a further set, flown below 40 m. May be repeated."
_CLEARANCE_HELP = "Metres, for each --map in turn. By default 3."
_MAP_CLEARANCE = 3.0
_PAPER_LINE = "{}: paper {}, ours {}; {}."
_NAVIGATION_LINE = "{}, {}, {} queries: alone {} at {}; with fallback {}, {} hits."


def study(
    name: Annotated[Study, typer.Argument(metavar="NAME", help="rndqn, formation or navigation.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")
    ],
    seeds: Annotated[int | None, typer.Option(min=1, metavar="N", help=_SEEDS_HELP)] = None,
    ablation_seeds: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=_ABLATION_HELP)
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help=_QUICK_HELP)] = False,
    device: Annotated[Device, typer.Option(help="Where to train the agents.")] = Device.CPU,
    workers: Annotated[int | None, typer.Option(min=1, metavar="N", help=_WORKERS_HELP)] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="A Dask scheduler, instead of this machine's cores."),
    ] = None,
    queries: Annotated[int | None, typer.Option(min=1, metavar="N", help=_QUERIES_HELP)] = None,
    sets: Annotated[list[str] | None, typer.Option("--set", metavar="NAME", help=_SET_HELP)] = None,
    maps: Annotated[
        list[Path] | None, typer.Option("--map", metavar="FILE", help=_MAP_HELP)
    ] = None,
    clearance: Annotated[
        list[float] | None, typer.Option(metavar="M", help=_CLEARANCE_HELP)
    ] = None,
) -> None:
    """Rerun a paper's experiments beside its figures, or compare ways to fly by scans.

    Finished runs are kept in the folder, so a study that was stopped goes on where it was.
    """
    from skeinway.cli.console import progress_bars
    from skeinway.studies.executors import open_executor
    from skeinway.studies.formation import formation_study
    from skeinway.studies.navigation.study import QUERIES, QUICK_QUERIES, navigation_study
    from skeinway.studies.rndqn import ABLATION_SEEDS, rndqn_study
    from skeinway.studies.runs import Runner
    from skeinway.studies.saving import PAGE, save_findings

    is_paper = name is not Study.NAVIGATION
    if is_paper and (queries or sets or maps or clearance):
        raise InputError("--queries, --set, --map and --clearance are for the navigation study.")
    if not is_paper and (seeds or device is not Device.CPU):
        raise InputError("The navigation study takes --queries, and no --seeds or --device.")
    if ablation_seeds and (quick or name is not Study.RNDQN):
        raise InputError("--ablation-seeds is for the rndqn study, without --quick.")
    regions = _regions(sets or [], maps or [], clearance or [])
    seeds = seeds or (_QUICK_SEEDS if quick else _SEEDS.get(name, 1))
    if device is Device.CUDA and scheduler is None:
        workers = workers or _GPU_WORKERS
    with open_executor(scheduler, workers) as executor, progress_bars() as progress:
        runner = Runner(output / "runs", executor, progress)
        if name is Study.RNDQN:
            ablated = ablation_seeds or ABLATION_SEEDS
            findings = rndqn_study(
                runner, seeds, quick=quick, device=device.value, ablation_seeds=ablated
            )
        elif name is Study.FORMATION:
            findings = formation_study(runner, seeds, device=device.value)
        else:
            queries = queries or (QUICK_QUERIES if quick else QUERIES)
            findings = navigation_study(runner, regions, queries)
    save_findings(findings, output)
    for cells in findings.claims.text():
        print((_PAPER_LINE if is_paper else _NAVIGATION_LINE).format(*cells))
    print(f"Wrote {output / PAGE}, with its tables and plots beside it.")


def _regions(sets: list[str], maps: list[Path], clearances: list[float]) -> list["Region"]:
    from skeinway.studies.navigation.study import regions_named
    from skeinway.studies.navigation.tasks import Region

    if clearances and len(clearances) != len(maps):
        raise InputError("Give one --clearance for each --map, or none.")
    kept = clearances or [_MAP_CLEARANCE] * len(maps)
    return regions_named(sets, list(map(Region.of_map, maps, kept)))
