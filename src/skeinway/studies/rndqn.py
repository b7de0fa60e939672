"""The RNDQN paper's experiments: its Table 3, its learning curves, its routes, and ablations."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from skeinway.core.polylines import path_length
from skeinway.learning.recipes import DQN, RNDQN, TUNED, Recipe
from skeinway.studies.agents import agent_records, trained_on
from skeinway.studies.baselines import ANY_ANGLE, LATTICE, any_angle_run, baseline_run, lattice_run
from skeinway.studies.measures import episodes_to_plateau, route_measures
from skeinway.studies.plots import Band, draw_bands, panels, routes_among_boxes
from skeinway.studies.results import (
    Findings,
    Plot,
    Row,
    Table,
    claims_table,
    column,
    reduction_claim,
    select,
)
from skeinway.studies.runs import Record, Run, Runner
from skeinway.studies.scenes import START_DISTANCES, TEN_BOXES, PaperScene, random_boxes
from skeinway.studies.statistics import mean_of, reduction, share_of

AGENTS = {"DQN": DQN, "RNDQN": RNDQN, "Tuned": TUNED}
QUANTILES = 16
"""Ours: the paper does not define its distribution Z."""

ABLATION_SEEDS = 5
"""The nine ablations would otherwise take most of the study's time."""

FIXED, RANDOM = "fixed query", "random scenes"

_PAPERS_TABLE = {
    "RRT": ("44.16 (1.58)", "24 (1.3)", "420 (50)"),
    "DQN": ("42.48 (1.46)", "22 (1.2)", "250 (30)"),
    "RNDQN": ("37.72 (1.32)", "17 (1.2)", "220 (20)"),
}
"""Its Table 3: the mean and standard deviation of length, waypoints and milliseconds."""
_PAPERS_EPISODES = {"DQN": 400, "RNDQN": 200}
_PAPERS_REDUCTIONS = (
    ("is shorter than", "length", "RRT", 14.6),
    ("is shorter than", "length", "DQN", 11.2),
    ("has fewer waypoints than", "waypoints", "RRT", 29.1),
    ("has fewer waypoints than", "waypoints", "DQN", 22.7),
    ("takes less time than", "route_ms", "RRT", 47.6),
    ("takes less time than", "route_ms", "DQN", 12.0),
)
"""The first four are in its text. The last two follow from its Table 3."""
_CURVE_POINTS = 100


class RouteRun(NamedTuple):
    setting: str
    method: str
    seed: int


def rndqn_study(
    runner: Runner,
    seeds: int,
    *,
    quick: bool = False,
    agents: Mapping[str, Recipe] = AGENTS,
    device: str = "cpu",
    ablation_seeds: int = ABLATION_SEEDS,
) -> Findings:
    """The quick form has the fixed query alone, and no ablations. Those take the first seeds.

    `agents` must have "DQN" and "RNDQN". Any others are measured beside them.
    """
    variants = {} if quick else ablations(agents["RNDQN"], agents["DQN"])
    scenes = {FIXED: [TEN_BOXES] * seeds}
    if not quick:
        scenes[RANDOM] = [*map(random_boxes, range(seeds))]
    trained = {(s, name): (recipe, scenes[s]) for s in scenes for name, recipe in agents.items()}
    ablated = scenes[FIXED][:ablation_seeds]
    trained |= {(FIXED, name): (recipe, ablated) for name, recipe in variants.items()}
    flown = agent_records(runner, trained, device)
    records = {RouteRun(*agent, seed): record for (agent, seed), record in flown.items()}
    records |= runner.results(_reference_runs(scenes), "Routing by RRT and search")
    rows = [_measured(key, records) for key in records]
    curves = [row for key, record in records.items() for row in _curve(key, record)]
    settings = list(scenes)
    tables = [_comparison(rows, s, ["RRT", *agents, LATTICE, ANY_ANGLE]) for s in settings]
    tables.append(_learning(rows, settings, list(agents)))
    if variants:
        paired = [row for row in select(rows, setting=FIXED) if row["seed"] < ablation_seeds]
        tables.append(_ablation_table(paired, list(variants)))
    method = (
        f"Seeds: {seeds}. Trained on: {trained_on(records)}. "
        "Routes are raw, in cells, and count only if found unaided; means are "
        "over those that arrive. A ± is our 95% interval, and brackets after the paper's figures "
        "hold its standard deviations."
    )
    plots = [_curves_plot(select(curves, setting=FIXED), list(agents)), _routes_plot(records)]
    data = {"runs": rows, "curves": curves}
    return Findings("The RNDQN paper", method, _claims(rows, settings), tables, plots, data)


def ablations(full: Recipe, plain: Recipe) -> dict[str, Recipe]:
    """Recipes that each differ from `full` in one part. With no noise, it explores like `plain`."""
    variants = {
        f"No {term.__name__.replace('_', ' ')}": replace(
            full, reward=tuple(other for other in full.reward if other is not term)
        )
        for term in full.reward
    }
    return variants | {
        "No prioritised replay": replace(full, priority_exponent=0.0),
        "No noisy layers": replace(full, noise=None, epsilon=plain.epsilon),
        "With a quantile head": replace(full, design=replace(full.design, quantiles=QUANTILES)),
    }


def _reference_runs(scenes: Mapping[str, Sequence[PaperScene]]) -> dict[RouteRun, Run]:
    runs: dict[RouteRun, Run] = {}
    for setting, by_seed in scenes.items():
        for seed, scene in enumerate(by_seed):
            runs[RouteRun(setting, "RRT", seed)] = partial(baseline_run, scene, "rrt", seed)
            runs[RouteRun(setting, LATTICE, seed)] = partial(lattice_run, scene)
            runs[RouteRun(setting, ANY_ANGLE, seed)] = partial(any_angle_run, scene)
    return runs


def _measured(key: RouteRun, records: Mapping[RouteRun, Record]) -> Row:
    record, optimum = records[key], records[key._replace(method=LATTICE)]["route"]
    row: Row = key._asdict() | {"arrived": record["route"] is not None}
    if row["arrived"]:
        row |= route_measures(np.array(record["route"]))
        row["stretch"] = row["length"] / path_length(np.array(optimum))
        row["route_ms"] = 1000 * record.get("route_seconds", np.nan)
    if curve := record.get("curve"):
        episodes, rewards = np.array([curve["episodes"], curve["episode_reward"]])
        row["device"] = record["device"]
        row["episodes_to_plateau"] = episodes_to_plateau(episodes, rewards)
        row["episodes"], row["training_s"] = episodes[-1], record["training_seconds"]
        row["final_arrived"] = record["final_route"] is not None
        if row["final_arrived"]:
            row["final_length"] = path_length(np.array(record["final_route"]))
    return row


def _curve(key: RouteRun, record: Record) -> list[Row]:
    curve = record.get("curve", {})
    rounds = zip(*curve.values(), strict=True)
    return [key._asdict() | dict(zip(curve, values, strict=True)) for values in rounds]


def _claims(rows: list[Row], settings: list[str]) -> Table:
    def compared(setting: str, words: str, measure: str, baseline: str, percent: float) -> Row:
        ours, theirs = (select(rows, setting=setting, method=m) for m in ("RNDQN", baseline))
        words = f"{setting.capitalize()}: RNDQN {words} {baseline}"
        return reduction_claim(words, percent, column(ours, measure), column(theirs, measure))

    sooner = 100 * (1 - _PAPERS_EPISODES["RNDQN"] / _PAPERS_EPISODES["DQN"])
    claimed = *_PAPERS_REDUCTIONS, ("converges sooner than", "episodes_to_plateau", "DQN", sooner)
    return claims_table([compared(setting, *each) for setting in settings for each in claimed])


def _comparison(rows: list[Row], setting: str, methods: list[str]) -> Table:
    def summary(method: str) -> Row:
        runs = select(rows, setting=setting, method=method)
        is_optimum = method in (LATTICE, ANY_ANGLE)
        if is_optimum and setting == FIXED:
            runs = runs[:1]
        length, waypoints, milliseconds = _PAPERS_TABLE.get(method, ("", "", ""))
        return {
            "Method": method,
            "Arrives": "" if is_optimum else share_of(column(runs, "arrived")),
            "Length": mean_of(column(runs, "length")),
            "Paper's length": length,
            "Over lattice optimum": mean_of(column(runs, "stretch")),
            "Waypoints": "" if is_optimum else mean_of(column(runs, "waypoints")),
            "Paper's waypoints": waypoints,
            "CPU ms": "" if is_optimum else mean_of(column(runs, "route_ms")),
            "Paper's ms": milliseconds,
        }

    scenes = {
        FIXED: "The paper's ten boxes, start and goal.",
        RANDOM: "Each seed stands the ten boxes at random places, draws a start {:g} to {:g} cells "
        "from the goal, and trains its agents there.".format(*START_DISTANCES),
    }
    note = (
        f"{scenes[setting]} The time is that of one episode: finding one route, once trained. RRT "
        "is compiled, and the networks fly in NumPy. The paper's figures are from random scenes "
        "that it does not describe."
    )
    return Table(setting.replace(" ", "-"), setting.capitalize(), note, [*map(summary, methods)])


def _kept_and_last(runs: list[Row]) -> Row:
    return {
        "Kept weights arrive": share_of(column(runs, "arrived")),
        "Kept length": mean_of(column(runs, "length")),
        "Last weights arrive": share_of(column(runs, "final_arrived")),
        "Last length": mean_of(column(runs, "final_length")),
    }


def _learning(rows: list[Row], settings: list[str], agents: list[str]) -> Table:
    def summary(setting: str, agent: str) -> Row:
        runs = select(rows, setting=setting, method=agent)
        return {
            "Setting": setting.capitalize(),
            "Agent": agent,
            **_kept_and_last(runs),
            "Episodes to converge": mean_of(column(runs, "episodes_to_plateau")),
            "Paper's": _PAPERS_EPISODES.get(agent, ""),
            "Episodes in all": mean_of(column(runs, "episodes")),
        }

    note = (
        "The tables above fly the kept weights: those of the round whose route on the query was "
        "shortest. The last round's weights show what training gives with no such choice. An "
        "agent has converged when its reward has made 90% of the rise from its first round to "
        "its last fifth. DQN's reward rises as its exploration falls, on a schedule that is ours."
    )
    return Table("learning", "Learning", note, [summary(s, a) for s in settings for a in agents])


def _ablation_table(fixed: list[Row], variants: list[str]) -> Table:
    full = column(select(fixed, method="RNDQN"), "length")

    def summary(variant: str) -> Row:
        runs = select(fixed, method=variant)
        shorter = "" if variant == "RNDQN" else reduction(column(runs, "length"), full)
        return {
            "Variant": variant,
            **_kept_and_last(runs),
            "Kept is shorter than RNDQN's, %": shorter,
            "Episodes to converge": mean_of(column(runs, "episodes_to_plateau")),
        }

    note = "RNDQN on the fixed query, with one part changed. The paper gives no figures for these."
    return Table("ablations", "Ablations", note, [*map(summary, ["RNDQN", *variants])])


def _band(curves: list[Row], x: str, y: str) -> Band:
    """The seeds' mean, over the range of x that all of them cover."""
    runs = [select(curves, seed=seed) for seed in sorted({row["seed"] for row in curves})]
    grid = np.linspace(
        max(run[0][x] for run in runs), min(run[-1][x] for run in runs), _CURVE_POINTS
    )
    values = np.array([np.interp(grid, column(run, x), column(run, y)) for run in runs])
    return grid, [mean_of(at) for at in values.T]


def _curves_plot(curves: list[Row], agents: list[str]) -> Plot:
    """Only the paper's agents share a reward. They come first, to keep their colours."""
    figure, (axes,) = panels(1, 3)
    papers = list(_PAPERS_EPISODES)
    agents = list(dict.fromkeys([*papers, *agents]))
    views = (
        (papers, "episodes", "episode_reward", "Reward of an episode"),
        (papers, "updates", "episode_reward", "Reward of an episode"),
        (agents, "updates", "trial_arrival", "Share of trial starts that arrive"),
    )
    for panel, (names, x, y, label) in zip(axes, views, strict=True):
        bands = {name: _band(select(curves, method=name), x, y) for name in names}
        draw_bands(panel, bands, x.capitalize(), label)
    axes[-1].set_ylim(0, 1.02)
    figure.legend(axes[-1].lines, agents, loc="outside lower center", ncols=len(agents))
    caption = (
        "Learning on the fixed query: means and their 95% intervals. The reward is earned while "
        "exploring; the trials are flown with exploration off."
    )
    return Plot("curves", caption, figure)


def _routes_plot(records: Mapping[RouteRun, Record]) -> Plot:
    methods = "DQN", "RNDQN", "RRT", LATTICE, ANY_ANGLE
    found = {method: records[RouteRun(FIXED, method, 0)]["route"] for method in methods}
    routes = {method: np.array(route) for method, route in found.items() if route is not None}
    caption = "The raw routes of seed 0 that arrive. From above, some are seen to pass over boxes."
    return Plot("routes", caption, routes_among_boxes(TEN_BOXES, routes))
