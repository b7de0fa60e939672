"""The formation paper's sweeps: its published followers, with one gain changed at a time."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Floats
from skeinway.fields.potential import Gains
from skeinway.studies.followers import field_run, published_update
from skeinway.studies.plots import draw_bands, panels
from skeinway.studies.results import Plot, Row, Table, column, select
from skeinway.studies.runs import Runner
from skeinway.studies.scenes import PaperScene
from skeinway.studies.statistics import mean_of, reduction

_TURNING = "turning_per_metre"


class _Sweep(NamedTuple):
    values: tuple[float, ...]
    """They span the paper's range, and include its choice."""
    claimed: str
    """By how many per cent the paper says that its choice lowers S."""


SWEEPS = {
    "mu": _Sweep((4.0, 12.0, 20.0, 28.0, 36.0, 44.0), "78"),
    "eta": _Sweep((1.0, 2.0, 3.0, 4.0, 5.0), "18.3"),
    "xi": _Sweep((1.0, 1.5, 2.0, 2.5, 3.0), "2.1"),
    "rho": _Sweep((0.5, 1.5, 2.5, 3.5, 4.5, 5.0), "minor"),
}


def sweep(
    runner: Runner, scene: PaperScene, routes: Mapping[tuple[str, int], Floats], offsets: Floats
) -> list[Row]:
    """A row of measures for each value of each gain, behind the route of each leader and seed."""
    runs = {
        (*leader, gain, value): partial(
            field_run, scene, route, offsets, published_update, Gains(**{gain: value})
        )
        for leader, route in routes.items()
        for gain, (values, _) in SWEEPS.items()
        for value in values
    }
    return [
        dict(zip(("leader", "seed", "gain", "value"), key, strict=True)) | record["measures"]
        for key, record in runner.results(runs, "Sweeping the gains").items()
    ]


def _leaders(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(row["leader"] for row in rows))


def _samples(rows: list[Row], leader: str, gain: str, measure: str) -> Floats:
    """(value, seed)."""
    runs = [select(rows, leader=leader, gain=gain, value=value) for value in SWEEPS[gain].values]
    return np.array([column(of_value, measure) for of_value in runs])


def sweep_table(rows: list[Row]) -> Table:
    def summary(leader: str, gain: str) -> Row:
        (values, claimed), chosen = SWEEPS[gain], getattr(Gains(), gain)
        turning = _samples(rows, leader, gain, _TURNING)
        means = turning.mean(axis=1)
        return {
            "Leader": leader,
            "Gain": gain,
            "Smoothest at": f"{values[means.argmin()]:g}",
            "Paper's choice": f"{chosen:g}",
            "It lowers S by, %": reduction(turning[values.index(chosen)], turning[means.argmax()]),
            "Paper's %": claimed,
        }

    note = (
        "Published followers, with one gain swept over the paper's range. The paper does not say "
        "what its improvements are measured from; ours are from the roughest value in the range."
    )
    summaries = [summary(leader, gain) for leader in _leaders(rows) for gain in SWEEPS]
    return Table("sweeps", "Sweeps", note, summaries)


def sweep_plot(rows: list[Row]) -> Plot:
    leaders = _leaders(rows)
    figure, axes = panels(2, len(SWEEPS))
    for (measure, label), line in zip(
        ((_TURNING, "S, °/m"), ("length", "L, m")), axes, strict=True
    ):
        for (gain, (values, _)), panel in zip(SWEEPS.items(), line, strict=True):
            bands = {
                leader: (np.array(values), [*map(mean_of, _samples(rows, leader, gain, measure))])
                for leader in leaders
            }
            draw_bands(panel, bands, gain, label)
            panel.axvline(getattr(Gains(), gain), color="black", linestyle=":")
            panel.sharey(line[0])
    figure.legend(axes[0, 0].lines[: len(leaders)], leaders, loc="outside lower center", ncols=2)
    return Plot("sweeps", "Published followers. The dotted lines are the paper's choices.", figure)
