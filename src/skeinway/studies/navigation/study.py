"""The navigation study: five ways to choose moves, on the same scans and behind the same shield."""

import hashlib
import itertools
import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from skeinway.core.errors import InputError, suggestion
from skeinway.policies.store import SHIPPED
from skeinway.studies.navigation.runs import AIDED, ALONE, FIELD, GREEDY, SEARCH, UNWARY, flights
from skeinway.studies.navigation.tasks import (
    DROPOUT,
    GENERATED,
    MAP_ALTITUDES,
    MAP_CELL,
    MOVERS,
    NOISE,
    QUERIES_A_WORLD,
    RANGE_CELLS,
    Region,
)
from skeinway.studies.plots import panels
from skeinway.studies.results import Findings, Plot, Row, Table, column, select
from skeinway.studies.runs import Runner

QUERIES, QUICK_QUERIES = 2000, 20

_METHODS = ALONE, AIDED, GREEDY, FIELD, SEARCH, UNWARY
_SENSING = {"clean": False, "noisy": True}
_RIVALS_SHARE = 10
"""The rivals fly one query in so many, but no fewer than a quick study's."""
_TIMES = "mapping_us", "deciding_us"
_METHOD = (
    f"The scanner reaches {RANGE_CELLS} cells. Noisy scans have {NOISE:.0%} noise and "
    f"{DROPOUT:.0%} dropout. The set 'moving' is clutter with {MOVERS} obstacles at a quarter to "
    f"half of the drone's speed. Maps are flown below {MAP_ALTITUDES[1]:g} m, in cells of "
    f"{MAP_CELL:g} m. Every query has a route that keeps the navigator's room. A hit is any "
    "instant within the clearance of an obstacle. Length is that of the raw moves of the flights "
    "that arrive, relative to the lattice optimum at the clearance with the whole map known. Times "
    "are CPU time: 'Scan' is charting a scan and judging the moves by it, which every method "
    "shares, and 'Decision' is the rest."
)


def regions_named(names: Sequence[str], maps: Sequence[Region]) -> list[Region]:
    """Some of the generated sets and the maps; all of them if none is named."""
    known = {region.name: region for region in (*GENERATED, *maps)}
    if len(known) < len(GENERATED) + len(maps):
        raise InputError("Two sets would have the same name. Rename one map's file.")
    for name in set(names) - set(known):
        raise InputError(f"There is no set '{name}'. {suggestion(name, known)}")
    return [known[name] for name in dict.fromkeys(names or known)]


def navigation_study(runner: Runner, regions: Sequence[Region], queries: int) -> Findings:
    """`queries` is for each set, and is rounded up to whole worlds."""
    worlds = math.ceil(queries / QUERIES_A_WORLD)
    shared = min(worlds, max(worlds // _RIVALS_SHARE, QUICK_QUERIES // QUERIES_A_WORLD))
    weights = hashlib.sha256(SHIPPED.read_bytes()).hexdigest()
    runs = {
        (region.name, sensing, world, method): partial(
            flights, region, _SENSING[sensing], world, method, weights
        )
        for region, sensing, world in itertools.product(regions, _SENSING, range(worlds))
        for method in _METHODS[1:]
        if (method == AIDED or world < shared) and (method != UNWARY or region.has_movers)
    }
    rows = [
        {"set": name, "sensing": sensing, "world": world} | row
        for (name, sensing, world, _), record in runner.results(runs, "Flying").items()
        for row in record["rows"]
    ]
    common = [row for row in rows if row["world"] < shared]
    comparison = Table(
        "methods", "Every method", "On the first queries of each set.", _by_method(common)
    )
    return Findings(
        "Flying by scans",
        _METHOD,
        Table("policy", "The policy", "On all the queries.", _of_policy(rows)),
        [comparison],
        [_bars(common), _time_curves(common)],
        {"flights": [{k: v for k, v in row.items() if k not in _TIMES} for row in rows]},
    )


def _groups(rows: list[Row]) -> dict[tuple[str, str], list[Row]]:
    keys = dict.fromkeys((row["set"], row["sensing"]) for row in rows)
    return {key: select(rows, set=key[0], sensing=key[1]) for key in keys}


def _succeeded(rows: list[Row]) -> list[Row]:
    return select(rows, arrived=True, hit=False)


def _percent(rows: list[Row]) -> str:
    return f"{len(_succeeded(rows)) / len(rows):.2%}"


def _length(rows: list[Row], heading: str = "length") -> str:
    lengths = column(_succeeded(rows), heading)
    if len(lengths) < 2:
        return "n/a"
    return f"{lengths.mean():.3f} ± {1.96 * lengths.std(ddof=1) / math.sqrt(len(lengths)):.3f}"


def _microseconds(rows: list[Row], heading: str) -> np.ndarray:
    return np.concatenate([row[heading] for row in rows])


def _timing(rows: list[Row], heading: str, label: str) -> Row:
    median, high = np.quantile(_microseconds(rows, heading), [0.5, 0.99]) / 1000
    return {f"{label}, median ms": f"{median:.3f}", f"{label}, 99th percentile": f"{high:.3f}"}


def _of_policy(rows: list[Row]) -> list[Row]:
    table = []
    for (name, sensing), group in _groups(rows).items():
        alone, aided = select(group, method=ALONE), select(group, method=AIDED)
        table.append(
            {"Set": name, "Scans": sensing, "Queries": len(aided)}
            | {"Alone: arrive with no hit": _percent(alone), "Alone: length": _length(alone)}
            | {"With fallback": _percent(aided), "Hits": len(select(aided, hit=True))}
            | {"Length": _length(aided), "Optimum with room": _length(aided, "roomy_optimum")}
            | _timing(aided, "deciding_us", "Decision")
            | {"Longest decision": f"{_microseconds(aided, 'deciding_us').max() / 1000:.1f}"}
            | _timing(aided, "mapping_us", "Scan")
        )
    return table


def _by_method(rows: list[Row]) -> list[Row]:
    return [
        {"Set": name, "Scans": sensing, "Method": method, "Queries": len(own)}
        | {"Arrive with no hit": _percent(own), "Hits": len(select(own, hit=True))}
        | {"Length": _length(own)}
        | _timing(own, "deciding_us", "Decision")
        for (name, sensing), group in _groups(rows).items()
        for method in _METHODS
        if (own := select(group, method=method))
    ]


def _bars(rows: list[Row]) -> Plot:
    groups, methods = _groups(rows), _METHODS[:-1]
    figure, axes = panels(2, 1)
    figure.set_figwidth(max(7.0, 1.5 * len(groups)))
    for index, method in enumerate(methods):
        flown = [select(group, method=method) for group in groups.values()]
        shares = [100 * len(_succeeded(own)) / len(own) for own in flown]
        lengths = [column(_succeeded(own), "length") for own in flown]
        excess = [100 * (each.mean() - 1) if len(each) else math.nan for each in lengths]
        places = np.arange(len(groups)) + 0.16 * (index - len(methods) // 2)
        axes[0, 0].bar(places, shares, 0.16, label=method)
        axes[1, 0].bar(places, excess, 0.16)
    for panel, label in zip(
        axes[:, 0], ("Arrive with no hit, %", "Over the optimum, %"), strict=True
    ):
        panel.set_xticks(range(len(groups)), ["\n".join(key) for key in groups], parse_math=False)
        panel.set_ylabel(label)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    caption = (
        "Arrival and length. A method that fails the hard queries has short routes on the rest."
    )
    return Plot("arrival", caption, figure)


def _time_curves(rows: list[Row]) -> Plot:
    names = list(dict.fromkeys(row["set"] for row in rows))
    figure, axes = panels(math.ceil(len(names) / 3), min(len(names), 3))
    for panel, name in itertools.zip_longest(axes.flat, names):
        if name is None:
            panel.set_axis_off()
            continue
        for method in _METHODS[:-1]:
            times = np.sort(_microseconds(select(rows, set=name, method=method), "deciding_us"))
            slower = np.arange(len(times), 0, -1) / len(times)
            panel.loglog(times / 1000, slower, label=method if name == names[0] else None)
        panel.set(xlabel="ms", ylabel="Share of decisions that take longer")
        panel.set_title(name, parse_math=False)
        panel.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return Plot("times", "The time of a decision, with clean and noisy scans together.", figure)
