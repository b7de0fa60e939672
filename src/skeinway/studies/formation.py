"""The formation paper's experiments: its leaders, its followers, and the sweeps of their gains."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from skeinway.core.arrays import Flags, Floats
from skeinway.fields.potential import Gains
from skeinway.fields.total_force import CLASSICAL
from skeinway.learning.recipes import DDQN, Recipe
from skeinway.studies.agents import agent_records, trained_on
from skeinway.studies.baselines import ANY_ANGLE, LATTICE, any_angle_run, baseline_run, lattice_run
from skeinway.studies.followers import classical_update, field_run, published_update, safe_run
from skeinway.studies.measures import route_measures
from skeinway.studies.plots import draw_plan, panels
from skeinway.studies.results import (
    Findings,
    Plot,
    Row,
    Table,
    claim,
    claims_table,
    column,
    reduction_claim,
    select,
)
from skeinway.studies.runs import Record, Run, Runner
from skeinway.studies.scenes import TEN_CYLINDERS, TRIANGLE
from skeinway.studies.statistics import mean_of, share_of
from skeinway.studies.sweeps import sweep, sweep_plot, sweep_table

AGENT, FIELD, ROOMY = "DDQN", "Potential field", "Room for all"
LEADERS = AGENT, FIELD, LATTICE, ANY_ANGLE, ROOMY
FOLLOWERS = "classical", "published", "safe"

_PAPERS_FOLLOWERS = {
    (FIELD, "classical"): ((132.7, 141.5, 129.8), (14.8, 25.1, 13.2)),
    (AGENT, "published"): ((114.2, 114.6, 114.1), (2.5, 2.3, 2.3)),
}
"""L and S of the three followers in its table."""


class FleetRun(NamedTuple):
    leader: str
    seed: int
    followers: str = "none"


def formation_study(
    runner: Runner, seeds: int, *, recipe: Recipe = DDQN, device: str = "cpu"
) -> Findings:
    """Only the agent is random, so the other leaders, and their followers, are run once."""
    scene, offsets = TEN_CYLINDERS, np.array(TRIANGLE, float)
    agents = agent_records(runner, {AGENT: (recipe, [scene] * seeds)}, device)
    runs = {FleetRun(FIELD, 0): partial(baseline_run, scene, "apf", 0)}
    runs[FleetRun(LATTICE, 0)] = partial(lattice_run, scene)
    runs[FleetRun(ANY_ANGLE, 0)] = partial(any_angle_run, scene)
    runs[FleetRun(ROOMY, 0)] = partial(any_angle_run, scene, offsets)
    records = {FleetRun(*key): record for key, record in agents.items()}
    records |= runner.results(runs, "Routing the other leaders")
    routes = {key: np.array(record["route"]) for key, record in records.items() if record["route"]}
    flown = runner.results(_follower_runs(routes, offsets), "Flying the followers")
    rows = [_leader_row(key, record) for key, record in records.items()]
    rows += [_follower_row(key._replace(followers=f), flown) for key in records for f in FOLLOWERS]
    swept = {key[:2]: route for key, route in routes.items() if key.leader in (AGENT, ROOMY)}
    sweeps = sweep(runner, scene, swept, offsets)
    method = (
        f"Seeds of the agent: {seeds}. Trained on: {trained_on(records)}. "
        "The paper gives no scene, so this is ours, at its scale. "
        "Leaders' routes are raw, and count only if found unaided. L is the length and S the "
        "turning; a ± is our 95% interval."
    )
    tables = [_leaders(rows), _followers(rows), sweep_table(sweeps)]
    plots = [_tracks_plot(routes, flown), sweep_plot(sweeps)]
    data = {"runs": rows, "sweep-runs": sweeps}
    return Findings("The formation paper", method, _claims(rows), tables, plots, data)


def _follower_runs(routes: Mapping[FleetRun, Floats], offsets: Floats) -> dict[FleetRun, Run]:
    runs: dict[FleetRun, Run] = {}
    for (leader, seed, _), route in routes.items():
        given = TEN_CYLINDERS, route, offsets
        by_followers = {
            "safe": partial(safe_run, *given),
            "classical": partial(field_run, *given, classical_update, CLASSICAL),
            "published": partial(field_run, *given, published_update, Gains()),
        }
        runs |= {FleetRun(leader, seed, name): run for name, run in by_followers.items()}
    return runs


def _leader_row(key: FleetRun, record: Record) -> Row:
    row: Row = key._asdict() | {"arrived": record["route"] is not None}
    if row["arrived"]:
        row |= route_measures(np.array(record["route"]))
    if "final_route" in record:
        row["final_arrived"] = record["final_route"] is not None
        row["training_s"], row["device"] = record["training_seconds"], record["device"]
    return row


def _follower_row(key: FleetRun, flown: Mapping[FleetRun, Record]) -> Row:
    """Followers with no route to follow have not arrived. Those that are stuck have no L or S."""
    record = flown.get(key, {"arrived": False, "measures": {}})
    measures = record["measures"]
    if not record["arrived"]:
        measures = {k: v for k, v in measures.items() if k in ("clearance", "separation", "hits")}
    return key._asdict() | {"arrived": record["arrived"], **measures}


def _claims(rows: list[Row]) -> Table:
    leaders = [select(rows, leader=leader, followers="none") for leader in (AGENT, FIELD)]
    published = select(rows, leader=AGENT, followers="published")
    followers = [published, select(rows, leader=FIELD, followers="classical")]
    same_leader = [published, select(rows, leader=AGENT, followers="classical")]
    claimed = (
        ("The DDQN leader is {} than the potential field's", leaders, 21.6, 91.2),
        ("Its published followers are {} than the field's classical ones", followers, 21, 84),
        ("They are that much {} with no change of leader", same_leader, 21, 84),
    )
    claims = [
        reduction_claim(words.format(better), percent, *(column(runs, measure) for runs in pair))
        for words, pair, shorter, smoother in claimed
        for better, measure, percent in (
            ("shorter", "length", shorter),
            ("smoother", "turning_per_metre", smoother),
        )
    ]
    flown = [row for row in published if "hits" in row]
    apart = column(flown, "separation") >= TEN_CYLINDERS.limits.separation
    claims.append(_always("Published followers hit nothing", column(flown, "hits") == 0))
    claims.append(_always("They keep their separation", apart))
    return claims_table(claims)


def _always(words: str, kept: Flags) -> Row:
    if not len(kept):
        return claim(f"{words}, in runs", "all", "", "too few runs")
    outcome = "holds" if kept.all() else "does not hold"
    return claim(f"{words}, in runs", "all", share_of(kept), outcome)


def _summary(runs: list[Row]) -> Row:
    """A single run is no sample of anything, so its arrival gets no interval."""
    arrived = column(runs, "arrived")
    return {
        "Arrives": share_of(arrived) if len(runs) > 1 else "yes" if arrived[0] else "no",
        "L, m": mean_of(column(runs, "length")),
        "S, °/m": mean_of(column(runs, "turning_per_metre")),
        "S, °/waypoint": mean_of(column(runs, "turning_per_waypoint")),
    }


def _leaders(rows: list[Row]) -> Table:
    summaries = [
        {"Leader": leader} | _summary(select(rows, leader=leader, followers="none"))
        for leader in LEADERS
    ]
    final = share_of(column(select(rows, leader=AGENT, followers="none"), "final_arrived"))
    note = (
        "The lattice is the agent's own. The agent flies its best round's weights; the last "
        f"round's arrive in {final}. '{ROOMY}' is the shortest route found on which every slot "
        "keeps the clearance: the best case for the paper's followers."
    )
    return Table("leaders", "Leaders", note, summaries)


def _followers(rows: list[Row]) -> Table:
    def summary(leader: str, followers: str) -> Row:
        runs = select(rows, leader=leader, followers=followers)
        row = {"Leader": leader, "Followers": followers} | _summary(runs)
        if flown := [run for run in runs if "hits" in run]:
            row["Least clearance, m"] = column(flown, "clearance").min()
            row["Least separation, m"] = column(flown, "separation").min()
            row["Hit"] = f"{column(flown, 'hits').sum():.0f} of {len(flown) * len(TRIANGLE)}"
        if papers := _PAPERS_FOLLOWERS.get((leader, followers)):
            row["Paper's L"], row["Paper's S"] = np.mean(papers, axis=1)
        return row

    limits = TEN_CYLINDERS.limits
    note = (
        f"Five followers in a triangle, which should keep {limits.clearance:g} m from obstacles "
        f"and {limits.separation:g} m apart. L and S are their means, and Hit counts those that "
        "touch an obstacle. The paper's figures are the means of the three that it lists."
    )
    summaries = [summary(leader, followers) for leader in LEADERS for followers in FOLLOWERS]
    return Table("followers", "Followers", note, summaries)


def _tracks_plot(routes: Mapping[FleetRun, Floats], flown: Mapping[FleetRun, Record]) -> Plot:
    shown = [key for key in routes if key.seed == 0 and key.leader in (AGENT, FIELD, ROOMY)]
    figure, axes = panels(len(shown), len(FOLLOWERS))
    for key, panels_of_leader in zip(shown, axes, strict=True):
        for followers, panel in zip(FOLLOWERS, panels_of_leader, strict=True):
            draw_plan(panel, TEN_CYLINDERS)
            panel.set_title(f"{key.leader}, {followers} followers", fontsize=10)
            panel.plot(*routes[key].T[:2], "k--", linewidth=1, zorder=3)
            if tracks := flown[key._replace(followers=followers)].get("tracks"):
                panel.plot(*np.moveaxis(tracks, -1, 0)[:2], linewidth=0.9)
    caption = "Seed 0 from above, in metres. The dashed line is the virtual leader."
    return Plot("tracks", caption, figure)
